"""Train the network that tells icons and controls from letters. Run again, it goes on."""

import multiprocessing
from pathlib import Path
from random import Random

import cv2
import numpy as np
import torch
from torch import nn

from describe_batch.reader import symbols
from describe_batch.reader.shapes import Box
from describe_batch.reader.sheet import Sheet
from training import pages

SEED, SHARDS, PAGES_IN_A_SHARD, EPOCHS, BATCH = 1, 50, 100, 4, 256
CHECKPOINT = Path(__file__).with_name("checkpoint")
WEIGHTS = Path(symbols.__file__).with_name("symbols.onnx")

_FILLINGS = pages.FILLINGS | {
    "form": 50,
    "table": 25,
    "menu": 16,
    "toolbars": 10,
    "prose": 10,
    "headlines": 9,
    "columns_of_japanese": 2,
}
_SHARE_OF_LETTERS = 0.22
_WHOLE_CONTROL = 0.6  # of its area


def label_of(box: Box, marks: list[tuple[str, tuple]]) -> int:
    for kind, area in marks:
        mark = Box(area[0] - 3, area[1] - 3, area[2] + 2, area[3] + 2)
        if (
            mark.left <= box.left
            and box.right <= mark.right
            and mark.top <= box.top
            and box.bottom <= mark.bottom
        ):
            is_whole = box.width * box.height > _WHOLE_CONTROL * (mark.width - 5) * (
                mark.height - 5
            )
            return 1 + symbols.KINDS.index(kind if is_whole else "icon")
    return 0


def draw_shard(number: int) -> Path:
    """The shapes that the reader itself would ask about, on pages whose truth is known."""
    cv2.setNumThreads(1)
    if (path := CHECKPOINT / f"symbols-{number}.npz").exists():
        return path
    dice, patches, labels = Random(number), [], []
    for seed in range(number * PAGES_IN_A_SHARD, (number + 1) * PAGES_IN_A_SHARD):
        page = pages.page(SEED * 10**9 + seed, _FILLINGS)
        for box in symbols.shapes_on(Sheet(page.pixels)):
            if (label := label_of(box, page.marks)) or dice.random() < _SHARE_OF_LETTERS:
                patches.append(symbols.patch_of(page.pixels, box))
                labels.append(label)
    np.savez(draft := path.with_suffix(".tmp.npz"), patches=patches, labels=labels)
    return draft.replace(path)


def network() -> nn.Module:
    layers = [
        layer
        for inputs, outputs, stride in [(4, 16, 2), (16, 32, 2), (32, 48, 2), (48, 48, 1)]
        for layer in (
            nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(),
        )
    ]
    features = 48 * symbols.PATCH_HEIGHT // 8 * symbols.PATCH_WIDTH // 8
    head = nn.Flatten(), nn.Linear(features, 64), nn.ReLU(), nn.Linear(64, 1 + len(symbols.KINDS))
    return nn.Sequential(*layers, *head).to(memory_format=torch.channels_last)


def as_batch(patches: np.ndarray, dice: np.random.Generator | None = None) -> torch.Tensor:
    values = symbols.as_input(patches)
    if dice:  # other hues, and light for dark
        values[:, :3] = values[:, dice.permutation(3)]
        values[: len(values) // 5, :3] *= -1
    return torch.from_numpy(values).contiguous(memory_format=torch.channels_last)


def main() -> None:
    CHECKPOINT.mkdir(exist_ok=True)
    with multiprocessing.Pool() as pool:
        held_out, *shards = map(np.load, pool.map(draw_shard, range(SHARDS), 1))
    patches, labels = (
        np.concatenate([shard[name] for shard in shards]) for name in ("patches", "labels")
    )
    print("Shapes of each kind:", np.bincount(labels), flush=True)
    torch.manual_seed(SEED)
    model, steps = network(), len(labels) // BATCH
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, EPOCHS * steps, pct_start=0.15)
    parts, saved = (model, optimiser, schedule), CHECKPOINT / "symbols.pt"
    for part, state in zip(parts, torch.load(saved) if saved.exists() else (), strict=False):
        part.load_state_dict(state)
    for epoch in range(schedule.last_epoch // steps, EPOCHS):
        dice = np.random.default_rng([SEED, epoch])
        for chosen in dice.permutation(len(labels))[: steps * BATCH].reshape(steps, BATCH):
            optimiser.zero_grad()
            scores = model.train()(as_batch(patches[chosen], dice))
            nn.functional.cross_entropy(scores, torch.from_numpy(labels[chosen])).backward()
            optimiser.step()
            schedule.step()
        torch.save([part.state_dict() for part in parts], draft := saved.with_suffix(".tmp"))
        draft.replace(saved)
        with torch.no_grad():
            is_right = (
                model.eval()(as_batch(held_out["patches"])).argmax(1).numpy() == held_out["labels"]
            )
        shares = np.bincount(held_out["labels"], is_right) / np.bincount(held_out["labels"])
        print(
            f"Epoch {epoch + 1}, right of each kind on unseen pages:", shares.round(3), flush=True
        )
    torch.onnx.export(
        nn.Sequential(model, nn.Softmax(1)).eval(),
        (as_batch(patches[:2]),),
        WEIGHTS,
        input_names=["x"],
        dynamic_axes={"x": {0: "shapes"}},
        opset_version=17,
        dynamo=False,
    )


if __name__ == "__main__":
    main()
