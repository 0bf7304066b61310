"""Train the network that finds texts, controls and ticks."""

from collections import deque
from collections.abc import Iterator
from random import Random

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from describe_batch.reader.detection.maps import COARSE_STEP, FINE_STEP, Trait
from training.dataset import examples
from training.fit import Inputs, Network, Tensors, fit, layer
from training.scenes import KINDS, Scene, cut_of

STEPS = 18_000
CUTS = 8
_WIDTHS = 32, 48, 64, 64  # at 4, 8, 16 and 32 pixels to a cell
_BLOCKS = 1, 2, 2, 2
_CORES = 2 * (COARSE_STEP // FINE_STEP) ** 2
_SCENES_HELD = 400
_CUTS_TO_A_SCENE = 4
_WEIGHTS_OF_CORES = 20, 40  # of texts, and of marks
_WEIGHTS_OF_TRAITS = 3, 1, 1


class Detector(Network[Tensors]):
    """The chances of a text's core and of a mark's, and the maps of `Trait`."""

    name = "detector"

    def __init__(self) -> None:
        super().__init__()
        self.stem = layer(3, 16, 4, 2, 1)
        self.down = nn.ModuleList(
            layer(finer, width, 3, 2, 1)
            for finer, width in zip((16, *_WIDTHS), _WIDTHS, strict=False)
        )
        self.blocks = nn.ModuleList(
            nn.ModuleList(layer(width, width, 3, 1, 1) for _ in range(count))
            for width, count in zip(_WIDTHS, _BLOCKS, strict=True)
        )
        self.up = nn.ModuleList([layer(64, 64, 1), layer(64, 48, 3, 1, 1), layer(48, 32, 3, 1, 1)])
        self.head = nn.Sequential(layer(32, 32, 3, 1, 1), nn.Conv2d(32, 16, 1))
        nn.init.constant_(self.head[-1].bias[:_CORES], -4)

    def example(self) -> Inputs:
        return {"x": (torch.zeros(1, 64, 64, 3), {1: "height", 2: "width"})}

    def scores(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x, levels = self.stem(x.permute(0, 3, 1, 2)), []
        for down, blocks in zip(self.down, self.blocks, strict=True):
            x = down(x)
            for block in blocks:
                x = x + block(x)
            levels.append(x)
        for up, finer in zip(self.up, levels[-2::-1], strict=True):
            x = finer + functional.interpolate(up(x), scale_factor=2)
        x = self.head(x).float()
        cores = functional.pixel_shuffle(x[:, :_CORES], COARSE_STEP // FINE_STEP)
        return cores, x[:, _CORES : _CORES + Trait.KINDS + len(KINDS) - 1].permute(0, 2, 3, 1)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        cores, traits = self.scores(x)
        return cores.sigmoid().permute(0, 2, 3, 1), traits

    def loss(self, batch: Tensors, device: str) -> Tensor:
        pixels, true_cores, weights, truth = (part.to(device) for part in batch)
        cores, traits = self.scores(pixels)
        weights = weights * weights.new_tensor(_WEIGHTS_OF_CORES)[:, None, None]
        found = functional.binary_cross_entropy_with_logits(cores, true_cores, weights)
        is_inside = truth[..., 0] > 0
        traits, truth = traits[is_inside], truth[is_inside]
        errors = functional.smooth_l1_loss(
            traits[:, : Trait.KINDS], truth[:, 1:-1], reduction="none", beta=0.03
        )
        errors = (errors * errors.new_tensor(_WEIGHTS_OF_TRAITS)).sum(1)
        errors = errors + 3 * functional.cross_entropy(
            traits[:, Trait.KINDS :], truth[:, -1].long(), ignore_index=-1, reduction="none"
        )
        return found + 10 * (errors * truth[:, 0]).sum() / is_inside.numel()


def batches(seed: int, size: int, is_validation: bool) -> Iterator[Tensors]:
    cv2.setNumThreads(1)
    scenes = [Scene(*e) for e in examples("detector", "validation" if is_validation else "train")]
    dice, held = Random(seed), deque[tuple[np.ndarray, np.ndarray]](maxlen=_SCENES_HELD)
    while True:
        for png, things in dice.choices(scenes, k=size // _CUTS_TO_A_SCENE if held else 50):
            held.append((cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR), things))
        cuts = [cut_of(*scene, dice) for scene in dice.choices(held, k=size)]
        yield tuple(torch.from_numpy(np.stack(parts)) for parts in zip(*cuts, strict=True))


if __name__ == "__main__":
    fit(Detector, batches, STEPS, CUTS)
