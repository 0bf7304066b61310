"""Train the finder and the recogniser from nothing. Run again, it goes on where it stopped."""

import argparse
import mmap
import multiprocessing
import os
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from training import networks, pages
from training.pages import CLASSES, DISTANCE_STEPS, HEIGHT, STRIDE, WIDTH
from training.strips import Lines, Strip, lines_of, strip_of

SEED, STEPS = 1, 20_000
_NEW_PAGES, _FINDER_PAGES, _STRIP_PAGES, _STRIP_COLUMNS = 10, 24, 28, 160_000
_LEARNING_RATE, _WARM_UP, _COOL_DOWN = 2.5e-3, 300, 0.5
_CLASS_WEIGHTS = [1, 2, 3, 5, 5, 5, 5]
_AHEAD = 256

# Workers draw straight into memory that they share with the trainer.
_PIXELS, _MAPS = (
    np.frombuffer(mmap.mmap(-1, _AHEAD * int(np.prod(shape))), np.uint8).reshape(_AHEAD, *shape)
    for shape in [(HEIGHT, WIDTH, 3), (3, HEIGHT // STRIDE, WIDTH // STRIDE)]
)


def _draw(number: int) -> Lines:
    page = pages.page(SEED * 10**9 + number)
    _PIXELS[number % _AHEAD], _MAPS[number % _AHEAD] = page.pixels, page.maps
    return lines_of(page)


class Pool:
    """The latest pages. Drawing is slower than learning, so each is seen several times."""

    def __init__(self, size: int, first: int, device: str) -> None:
        self._workers = multiprocessing.get_context("fork").Pool(max(os.cpu_count() - 1, 1))
        self._drawn = self._in_order(first)
        self._pixels, self._maps = (
            torch.empty(size, *shared.shape[1:], dtype=torch.uint8, device=device)
            for shared in (_PIXELS, _MAPS)
        )
        self._lines: dict[int, Lines] = {}
        self._count = 0

    def _in_order(self, first: int) -> Iterator[tuple[int, Lines]]:
        coming = deque(self._workers.apply_async(_draw, [first + n]) for n in range(_AHEAD))
        for number in range(first, 10**9):
            yield number % _AHEAD, coming.popleft().get()
            coming.append(self._workers.apply_async(_draw, [number + _AHEAD]))

    def add(self, count: int) -> None:
        for _ in range(count):
            place, (shared, lines) = self._count % len(self._pixels), next(self._drawn)
            self._pixels[place].copy_(torch.from_numpy(_PIXELS[shared]))
            self._maps[place].copy_(torch.from_numpy(_MAPS[shared]))
            self._lines[place], self._count = lines, self._count + 1

    def sample(self, count: int, dice: np.random.Generator) -> tuple[Tensor, Tensor, list[Lines]]:
        """Recoloured: channels swapped, and sometimes greyed, inverted or faded."""
        chosen, device = dice.integers(len(self._lines), size=count), self._pixels.device
        mix = np.eye(3)[dice.permuted(np.tile([0, 1, 2], (count, 1)), axis=1)]
        mix += (1 / 3 - mix) * (dice.random((count, 1, 1)) < 0.05)
        mix *= dice.choice([1, 1, 1, 1, 1, -1, -1, 0.7, 0.45, -0.6], (count, 1, 1))
        shift = (1 - np.abs(mix.sum(2, keepdims=True))) * dice.uniform(-1, 1, (count, 1, 1))
        mix, shift = (torch.as_tensor(v, dtype=torch.float32).to(device) for v in (mix, shift))
        places = torch.as_tensor(chosen).to(device)
        pixels = (self._pixels[places].flatten(1, 2) / 127.5 - 1) @ mix + shift.transpose(1, 2)
        pixels = pixels.reshape(count, HEIGHT, WIDTH, 3).permute(0, 3, 1, 2)
        return pixels, self._maps[places], [self._lines[place] for place in chosen]


def finder_loss(found: Tensor, maps: Tensor, weights: Tensor) -> Tensor:
    classes, distances = maps[:, 0].long(), maps[:, 1:].float()
    is_text = distances > 0
    error = (found[:, len(CLASSES) :] - (distances.clamp(min=1) / DISTANCE_STEPS).log()).abs()
    classified = functional.cross_entropy(
        found[:, : len(CLASSES)], classes, weights, reduction="none"
    )
    return 4 * classified.mean() + (error * is_text).sum() / is_text.sum().clamp(min=1)


def recogniser_loss(scores: Tensor, strip: Strip) -> Tensor:
    characters, styles = (
        scores[:, : -len(networks.STYLES)].log_softmax(1),
        scores[:, -len(networks.STYLES) :],
    )
    total = 0
    # Lines of like length go together, or padding would be most of the work.
    for group in np.split(np.argsort(strip.widths), [len(strip.widths) * n // 10 for n in (5, 8)]):
        frames = strip.widths[group] // 2
        places = np.minimum(
            strip.starts[group] // 2 + np.arange(frames.max())[:, None], len(scores) - 1
        )
        labels = [strip.labels[line] for line in group]
        targets = torch.as_tensor(np.concatenate(labels)).to(scores.device, non_blocking=True)
        taken = characters.index_select(
            0, torch.as_tensor(places.ravel()).to(scores.device, non_blocking=True)
        )
        lengths = frames.tolist(), list(map(len, labels))
        total += functional.ctc_loss(
            taken.view(*places.shape, -1), targets, *lengths, reduction="sum", zero_infinity=True
        )
    styled = functional.binary_cross_entropy_with_logits(styles, strip.styles, reduction="none")
    styled = 0.4 * styled[:, 0] + 0.05 * styled[:, 1:].sum(1)
    return total / sum(map(len, strip.labels)) + (styled * strip.has_style).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--minutes", type=float, default=float("inf"), help="stop after so long")
    parser.add_argument("--pool", type=int, default=8000, help="pages held, at 1 MB each")
    parser.add_argument("--checkpoint", type=Path, default=Path("training/checkpoint"))
    parser.add_argument(
        "--weights", type=Path, default=Path("pipeline/describe_batch/reader/weights")
    )
    given, started = parser.parse_args(), time.monotonic()
    given.checkpoint.mkdir(parents=True, exist_ok=True)
    saved_at = given.checkpoint / "training.pt"
    saved = torch.load(saved_at, map_location="cpu") if saved_at.exists() else {"step": 0}
    device = "cuda" if torch.cuda.device_count() else "cpu"
    pool = Pool(given.pool, saved["step"] * _NEW_PAGES, device)
    torch.manual_seed(SEED)
    torch.backends.cudnn.benchmark = True
    both = torch.nn.ModuleDict({"finder": networks.Finder(), "recogniser": networks.Recogniser()})
    both.to(device, memory_format=torch.channels_last)
    groups = [
        {
            "params": [p for p in both.parameters() if (p.ndim > 1) == decays],
            "weight_decay": 0.05 * decays,
        }
        for decays in (True, False)
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.97), fused=True)
    if saved["step"]:
        both.load_state_dict(saved["networks"])
        optimiser.load_state_dict(saved["optimiser"])
    class_weights, losses = torch.tensor(_CLASS_WEIGHTS, dtype=torch.float32, device=device), 0
    pool.add(_STRIP_PAGES)
    for step in range(saved["step"] + 1, given.steps + 1):
        dice = np.random.default_rng([SEED, step])
        for group in optimiser.param_groups:
            group["lr"] = _LEARNING_RATE * min(
                step / _WARM_UP, 1, (1.002 - step / given.steps) / _COOL_DOWN
            )
        pool.add(_NEW_PAGES)
        pixels, maps, lines = pool.sample(_STRIP_PAGES, dice)
        strip = strip_of(pixels, lines, _STRIP_COLUMNS, dice)
        with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
            found = both["finder"](pixels[:_FINDER_PAGES])
            scores = both["recogniser"](
                strip.pixels.contiguous(memory_format=torch.channels_last), strip.inside
            )
        loss = torch.stack(
            [
                finder_loss(found.float(), maps[:_FINDER_PAGES], class_weights),
                recogniser_loss(scores.float(), strip),
            ]
        )
        optimiser.zero_grad()
        loss.sum().backward()
        for network in both.values():
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        losses += loss.detach()
        is_last = step == given.steps or time.monotonic() - started > 60 * given.minutes
        if step % 500 == 0 or is_last:
            print(
                step,
                f"{time.monotonic() - started:.0f} s",
                (losses / (step % 500 or 500)).tolist(),
                flush=True,
            )
            state = {
                "step": step,
                "networks": both.state_dict(),
                "optimiser": optimiser.state_dict(),
            }
            torch.save(state, saved_at.with_suffix(".tmp"))
            saved_at.with_suffix(".tmp").replace(saved_at)
            losses = 0
        if is_last:
            break
    given.weights.mkdir(exist_ok=True)
    for name, network in both.items():
        networks.export(network, given.weights / f"{name}.onnx")


if __name__ == "__main__":
    main()
