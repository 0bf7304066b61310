"""Train the network that tells controls, ticks and icons from each other and from letters."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from describe_batch.reader.detection.symbols import KINDS, PATCH_HEIGHT, PATCH_WIDTH, as_input
from training.dataset import examples
from training.fit import Network, fit, layer

STEPS = 9000
SHAPES = 192
_CELLS = PATCH_HEIGHT // 8, PATCH_WIDTH // 8


class Symbols(Network):
    name = "symbols"

    def __init__(self) -> None:
        super().__init__()
        self.close = self._view([(3, 16, 2), (16, 32, 2), (32, 32, 1), (32, 64, 2)], 96)
        self.wide = self._view([(3, 16, 2), (16, 32, 2), (32, 48, 2)], 48)
        self.head = nn.Sequential(
            nn.Linear(96 + 48 + 2, 96), nn.ReLU(), nn.Linear(96, 1 + len(KINDS))
        )

    @staticmethod
    def _view(sizes: list[tuple[int, int, int]], features: int) -> nn.Module:
        layers = (layer(inputs, outputs, 3, stride, 1) for inputs, outputs, stride in sizes)
        whole = nn.Linear(sizes[-1][1] * _CELLS[0] * _CELLS[1], features, bias=False)
        return nn.Sequential(*layers, nn.Flatten(), whole, nn.BatchNorm1d(features), nn.ReLU())

    def example(self) -> dict:
        patches = torch.zeros(2, 2, PATCH_HEIGHT, PATCH_WIDTH, 3)
        return {"patches": (patches, {0: "shapes"}), "sizes": (torch.zeros(2, 2), {0: "shapes"})}

    def scores(self, patches: Tensor, sizes: Tensor) -> Tensor:
        close, wide = (patches[:, view].permute(0, 3, 1, 2) for view in (0, 1))
        return self.head(torch.cat([self.close(close), self.wide(wide), sizes], 1))

    def forward(self, patches: Tensor, sizes: Tensor) -> Tensor:
        return self.scores(patches, sizes).softmax(1)

    def loss(self, batch: tuple, device: str) -> Tensor:
        patches, sizes, labels = (part.to(device) for part in batch)
        return nn.functional.cross_entropy(
            self.scores(patches, sizes).float(), labels, label_smoothing=0.002
        )


def batches(seed: int, size: int, is_validation: bool) -> Iterator[tuple]:
    own = list(examples("symbols", "validation" if is_validation else "train"))
    places = np.array([(n, m) for n, (_, _, labels) in enumerate(own) for m in range(len(labels))])
    dice = np.random.default_rng(seed)
    while True:
        chosen = places[dice.integers(len(places), size=size)].tolist()
        patches, sizes, labels = (
            np.stack([own[n][part][m] for n, m in chosen]) for part in range(3)
        )
        patches = torch.from_numpy(as_input(patches))
        if not is_validation:
            # Any hue, and either theme, for a part of the batch. The letters' size is not exact.
            patches[: size // 4] = patches[: size // 4, ..., dice.permutation(3).tolist()]
            patches[size // 5 : size // 3] *= -1
            sizes[:, 0] += dice.normal(0, 0.12, size)
        yield patches, torch.from_numpy(sizes), torch.from_numpy(labels)


if __name__ == "__main__":
    fit(Symbols, batches, STEPS, SHAPES)
