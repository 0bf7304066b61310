"""Train the network that tells the pixels of letters from all others."""

from collections import deque
from collections.abc import Iterator
from itertools import count
from random import Random

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import IterableDataset, get_worker_info

from describe_batch.reader.detection import ink
from training import pages
from training.fit import Network, fit, layer, of_drawn_pages
from training.samples import recoloured

STEPS, CUTS = 10_000, 6
_CUT_HEIGHT, _CUT_WIDTH = 112, 208
_PAGES_HELD, _FIRST_PAGES, _CUTS_TO_A_PAGE = 600, 40, 12
_FILLINGS = pages.FILLINGS | {
    "prose": 10,
    "toolbars": 14,
    "menu": 12,
    "bars_across": 11,
    "plot": 11,
    "picture": 8,
    "diagram": 4,
}
_WHOLLY_INKED = 110  # a pixel that is covered so much, of 255, counts fully


class Ink(Network):
    """For each pixel, the scores of being a letter and of being a line through letters."""

    name = "ink"

    def example(self) -> dict:
        return {"x": (torch.zeros(1, 64, 64, 3), {1: "height", 2: "width"})}

    def __init__(self) -> None:
        super().__init__()
        widths = 24, 32, 48, 48
        self.down = nn.ModuleList(
            [layer(3, 24, 4, 2, 1), layer(24, 32, 2, 2), layer(32, 48, 2, 2), layer(48, 48, 2, 2)]
        )
        self.blocks = nn.ModuleList(
            nn.ModuleList(layer(width, width, 3, 1, n, dilation=n) for n in dilations)
            for width, dilations in zip(widths, [(), (1,), (1, 1), (1, 2)], strict=True)
        )
        self.up = nn.ModuleList([layer(48, 48, 1), layer(48, 32, 3, 1, 1), layer(32, 24, 3, 1, 1)])
        self.head = nn.Sequential(layer(24, 16, 3, 1, 1), nn.Conv2d(16, 8, 1))
        nn.init.constant_(self.head[-1].bias, -3)

    def forward(self, x: Tensor) -> Tensor:
        x, levels = x.permute(0, 3, 1, 2), []
        for down, blocks in zip(self.down, self.blocks, strict=True):
            x = down(x)
            for block in blocks:
                x = x + block(x)
            levels.append(x)
        for up, finer in zip(self.up, levels[-2::-1], strict=True):
            x = finer + functional.interpolate(up(x), scale_factor=2)
        return functional.pixel_shuffle(self.head(x), 2)

    def loss(self, batch: tuple, device: str) -> Tensor:
        pixels, truth = (part.to(device) for part in batch)
        truth = (truth.permute(0, 3, 1, 2) / _WHOLLY_INKED).clamp(max=1)
        return 10 * functional.binary_cross_entropy_with_logits(self(pixels), truth)


class Cuts(IterableDataset):
    def __init__(self, seed: int, size: int) -> None:
        self._seed, self._size = seed, size

    def __iter__(self) -> Iterator[tuple[Tensor, ...]]:
        cv2.setNumThreads(1)
        worker = get_worker_info()
        dice = Random(f"ink {self._seed} {worker.id if worker else 0}")
        held, drawn = deque[pages.LabelledPage](maxlen=_PAGES_HELD), 0
        for step in count():
            while drawn < _FIRST_PAGES + step * self._size / _CUTS_TO_A_PAGE:
                held.append(pages.page(dice.getrandbits(48), _FILLINGS))
                drawn += 1
            cuts = [_cut(page, dice) for page in dice.choices(held, k=self._size)]
            yield tuple(torch.from_numpy(np.stack(parts)) for parts in zip(*cuts, strict=True))


def _cut(page: pages.LabelledPage, dice: Random) -> tuple[np.ndarray, np.ndarray]:
    """The busier of two places, since paper teaches nothing. Some are enlarged."""
    zoom = dice.choice([1, 1, 1, 1, dice.uniform(1, 1.8)])
    height, width = round(_CUT_HEIGHT / zoom), round(_CUT_WIDTH / zoom)
    corners = [
        (dice.randint(0, pages.HEIGHT - height), dice.randint(0, pages.WIDTH - width))
        for _ in range(2)
    ]
    places = [np.s_[top : top + height, left : left + width] for top, left in corners]
    place = max(places, key=lambda at: np.count_nonzero(np.diff(page.pixels[at][::4, :, 1])))
    pixels, truth = (
        cv2.resize(part, (_CUT_WIDTH, _CUT_HEIGHT), interpolation=cv2.INTER_CUBIC)
        for part in (recoloured(page.pixels[place], dice), np.ascontiguousarray(page.ink[place]))
    )
    return ink.as_input(pixels), truth


if __name__ == "__main__":
    fit(Ink, of_drawn_pages(Cuts), STEPS, CUTS)
