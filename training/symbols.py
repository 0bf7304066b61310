"""Train the network that tells controls, ticks and icons from each other and from letters."""

from collections import deque
from collections.abc import Iterator
from itertools import count
from random import Random

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import IterableDataset, get_worker_info

from describe_batch.reader import symbols
from describe_batch.reader.shapes import Box
from describe_batch.reader.sheet import Sheet
from describe_batch.reader.symbols import KINDS, PATCH_HEIGHT, PATCH_WIDTH
from training import pages
from training.fit import Network, fit, layer
from training.samples import recoloured

STEPS, SHAPES = 13_000, 96
_FILLINGS = pages.FILLINGS | {
    "form": 60,
    "table": 35,
    "menu": 18,
    "toolbars": 10,
    "prose": 4,
    "code": 4,
    "columns_of_japanese": 2,
}
_SHAPES_HELD, _FIRST_PAGES, _SHAPES_TO_A_PAGE = 100_000, 100, 400
_SHARE_OF_LETTERS = 0.1
_WHOLE_CONTROL = 0.6  # of its area


class Symbols(Network):
    name, example, free_axes = "symbols", (2, 4, PATCH_HEIGHT, PATCH_WIDTH), (0,)

    def __init__(self) -> None:
        super().__init__()
        sizes = (4, 16, 2), (16, 32, 2), (32, 48, 2), (48, 48, 1)
        self.scores = nn.Sequential(
            *(layer(inputs, outputs, 3, stride, 1) for inputs, outputs, stride in sizes),
            layer(48, 64, (PATCH_HEIGHT // 8, PATCH_WIDTH // 8)),
            nn.Flatten(),
            nn.Linear(64, 1 + len(KINDS)),
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.scores(x).softmax(1)

    def loss(self, batch: tuple, device: str) -> Tensor:
        patches, labels = (part.to(device) for part in batch)
        return nn.functional.cross_entropy(self.scores(patches), labels)


class Shapes(IterableDataset):
    """Those that the reader itself might ask about."""

    def __init__(self, seed: int, size: int) -> None:
        self._seed, self._size = seed, size

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        cv2.setNumThreads(1)
        worker = get_worker_info()
        dice = Random(f"symbols {self._seed} {worker.id if worker else 0}")
        held, drawn = deque[tuple[np.ndarray, int]](maxlen=_SHAPES_HELD), 0
        for step in count():
            while drawn < _FIRST_PAGES + step * self._size / _SHAPES_TO_A_PAGE:
                held += _shapes_of(pages.page(dice.getrandbits(48), _FILLINGS), dice)
                drawn += 1
            patches, labels = zip(*dice.choices(held, k=self._size), strict=True)
            patches = np.stack([np.dstack([recoloured(p, dice), p[..., 3]]) for p in patches])
            yield torch.from_numpy(symbols.as_input(patches)), torch.tensor(labels)


def _shapes_of(page: pages.LabelledPage, dice: Random) -> Iterator[tuple[np.ndarray, int]]:
    sheet = Sheet(page.pixels)
    for box in symbols.shapes_on(sheet, sheet.faint_edges):
        if (label := _label_of(box, page.marks)) or dice.random() < _SHARE_OF_LETTERS:
            yield symbols.patch_of(page.pixels, box), label


def _label_of(box: Box, marks: list[tuple[str, tuple]]) -> int:
    for kind, area in marks:
        if Box.around([roomy := Box(*area).grown(3, 3), box]) == roomy:
            is_whole = (
                box.width * box.height > _WHOLE_CONTROL * Box(*area).width * Box(*area).height
            )
            return 1 + KINDS.index(kind if is_whole else "icon")
    return 0


if __name__ == "__main__":
    fit(Symbols, Shapes, STEPS, SHAPES)
