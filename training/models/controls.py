"""Train the network that tells a control or a tick from an icon, and says its state."""

from collections import defaultdict
from collections.abc import Iterator
from random import Random

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from describe_batch.reader.detection.controls import CROP_HEIGHT, CROP_WIDTH
from describe_batch.reader.detection.maps import as_input
from training.crops import NO_MARK, Surroundings, worn_crop
from training.dataset import examples
from training.fit import Inputs, Network, Tensors, fit, layer
from training.render.catalogue import Split

STEPS = 8_000
CROPS = 64
_REAL = 0.45  # of the crops
_SHARES = 3, 3, 0.5, 0.5, 5  # of each class
_SMOOTHING = 0.01


class Controls(Network[Tensors]):
    """The chance of each kind of mark, and of none."""

    name = "controls"

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            layer(3, 24, 4, 2, 1),
            layer(24, 32, 3, 2, 1),
            layer(32, 32, 3, 1, 1),
            layer(32, 64, 3, 2, 1),
            layer(64, 64, 3, 1, 1),
            layer(64, 64, 3, 2, 1),
            layer(64, 96, (3, 6)),
            nn.Flatten(),
            nn.Dropout(0.1),
            nn.Linear(96, NO_MARK + 1),
        )

    def example(self) -> Inputs:
        return {"x": (torch.zeros(2, CROP_HEIGHT, CROP_WIDTH, 3), {0: "crops"})}

    def forward(self, x: Tensor) -> Tensor:
        return self.body(x.permute(0, 3, 1, 2)).softmax(1)

    def loss(self, batch: Tensors, device: str) -> Tensor:
        crops, kinds = (part.to(device) for part in batch)
        scores = self.body(crops.permute(0, 3, 1, 2)).float()
        return functional.cross_entropy(scores, kinds, label_smoothing=_SMOOTHING)


def _by_kind(model: str, split: Split) -> dict[int, list[Surroundings]]:
    groups = defaultdict(list)
    for example in map(Surroundings._make, examples(model, split)):
        groups[example.kind].append(example)
    return groups


def batches(seed: int, size: int, is_validation: bool) -> Iterator[Tensors]:
    cv2.setNumThreads(1)
    dice = Random(seed)
    rendered = _by_kind("controls", "validation" if is_validation else "train")
    real = {} if is_validation else _by_kind("real-controls", "train")
    while True:
        kinds = dice.choices(range(NO_MARK + 1), _SHARES, k=size)
        chosen = [
            dice.choice((real if real and dice.random() < _REAL else rendered)[kind])
            for kind in kinds
        ]
        crops = np.stack([as_input(worn_crop(example, dice)) for example in chosen])
        yield torch.from_numpy(crops), torch.tensor(kinds)


if __name__ == "__main__":
    fit(Controls, batches, STEPS, CROPS)
