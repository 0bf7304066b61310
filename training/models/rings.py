"""Train the network that tells a box that was drawn on a screenshot from the screen's own."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from training.dataset import examples
from training.fit import Inputs, Network, Tensors, fit

STEPS = 1500
RINGS = 128
_WIDTH = 48
_MEMBERS = 6
_NOISE = 0.15
_SHARES = {"real-.*": 0.65, "made-.*": 0.2, "forms": 0.1, "diagrams": 0.05}  # by their shards


class Rings(Network[Tensors]):
    """The chance that each was drawn. It is the mean of several small networks."""

    name = "rings"

    def __init__(self) -> None:
        super().__init__()
        self._inputs = len(next(examples("rings", "validation"))[0])
        self.members = nn.ModuleList(
            nn.Sequential(
                nn.Linear(self._inputs, _WIDTH),
                nn.ReLU(),
                nn.Dropout(0.2),
                nn.Linear(_WIDTH, _WIDTH),
                nn.ReLU(),
                nn.Linear(_WIDTH, 1),
            )
            for _ in range(_MEMBERS)
        )

    def example(self) -> Inputs:
        return {"features": (torch.zeros(2, self._inputs), {0: "rings"})}

    def scores(self, features: Tensor) -> Tensor:
        return torch.cat([member(features) for member in self.members], 1)

    def forward(self, features: Tensor) -> Tensor:
        return self.scores(features).sigmoid().mean(1)

    def loss(self, batch: Tensors, device: str) -> Tensor:
        features, is_drawn = (part.to(device) for part in batch)
        if self.training:
            features = features + _NOISE * torch.randn_like(features)
        scores = self.scores(features).float()
        truth = is_drawn[:, None].expand_as(scores).float()
        return functional.binary_cross_entropy_with_logits(scores, truth)


def batches(seed: int, size: int, is_validation: bool) -> Iterator[Tensors]:
    shares, rings, chances = {"real-.*": 1.0} if is_validation else _SHARES, [], []
    for names, share in shares.items():
        rings += (own := list(examples("rings", "validation" if is_validation else "train", names)))
        chances += [share / len(own)] * len(own)
    parts = [torch.tensor(np.array(part)) for part in zip(*rings, strict=True)]
    dice = np.random.default_rng(seed)
    while True:
        chosen = dice.choice(len(rings), size, p=chances)
        yield tuple(part[chosen] for part in parts)


if __name__ == "__main__":
    fit(Rings, batches, STEPS, RINGS)
