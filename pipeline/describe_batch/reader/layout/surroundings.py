"""Measure what is drawn around and between boxes: rules, frames, fills and other ink."""

import math

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.layout.neighbours import Floats

_LARGEST_CAP = 15  # pixels; a page with larger letters is measured at a smaller size
_MOST_PIXELS = 6e6
_FAINTEST_RULE = 2  # shades
_FAINTEST_INK = 20  # shades
_SHORTEST_UPRIGHT = 1.4  # cap heights
_SHORTEST_LEVEL = 2.6  # cap heights
_TAILS = 0.33  # of a text's cap height, below its baseline
_SHADE_OF_COLOUR = np.array([[0.3, 0.45, 0.25]])
_SAMPLES_ACROSS = np.linspace(0.02, 0.98, 41, dtype=np.float32)
_SAMPLES_DOWN = np.linspace(0.15, 0.9, 4, dtype=np.float32)


class Surroundings:
    def __init__(self, page: MatLike, boxes: Floats, cap: float) -> None:
        self._page = page
        too_large = math.sqrt(page.shape[0] * page.shape[1] / _MOST_PIXELS)
        self._shrink = math.ceil(min(max(cap / _LARGEST_CAP, too_large, 1), *page.shape[:2]))
        grey = cv2.transform(page, _SHADE_OF_COLOUR)
        if self._shrink > 1:
            height, width = (side // self._shrink for side in grey.shape)
            whole = grey[: height * self._shrink, : width * self._shrink]
            grey = cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)
        self._sums = cv2.integral(_drawn(grey, boxes / self._shrink, cap / self._shrink))

    def in_grids(self, xs: Floats, ys: Floats) -> Floats:
        """For each grid and cell: the upright rules, the level rules, and the share of other ink.

        `xs` and `ys` have a row of rising cuts for each grid.
        """
        height, width = self._sums.shape[:2]
        columns = np.clip(np.rint(xs / self._shrink), 0, width - 1).astype(np.intp)[:, None, :]
        rows = np.clip(np.rint(ys / self._shrink), 0, height - 1).astype(np.intp)[:, :, None]
        corners = self._sums.reshape(-1, 3).take(rows * width + columns, axis=0)
        sums = np.diff(np.diff(corners, axis=1), axis=2).astype(np.float32)
        wide, tall = np.maximum(np.diff(columns, axis=2), 1), np.maximum(np.diff(rows, axis=1), 1)
        sums[..., 0] /= tall
        sums[..., 1] /= wide
        sums[..., 2] *= 10 / (wide * tall)
        return np.asarray(np.log1p(sums))

    def colours(self, boxes: Floats) -> tuple[Floats, Floats, Floats]:
        """Each box's background and ink, from 0 to 1, and how much of it is ink."""
        left, top, right, bottom = boxes.T[:, :, None]
        height, width = self._page.shape[:2]
        xs = np.clip(left + (right - left) * _SAMPLES_ACROSS, 0, width - 1).astype(np.intp)
        ys = np.clip(top + (bottom - top) * _SAMPLES_DOWN, 0, height - 1).astype(np.intp)
        above = np.clip(top - 0.3 * (bottom - top) - 1, 0, height - 1).astype(np.intp)
        paper = np.sort(self._page[above, xs[:, ::4]], axis=1)[:, 5].astype(np.float32) / 255
        inside = self._page[ys[:, :, None], xs[:, None, :]].reshape(len(boxes), -1, 3) / np.float32(
            255
        )
        distance = np.abs(inside - paper[:, None]).sum(axis=2)
        ink = inside[np.arange(len(boxes)), distance.argmax(axis=1)]
        return paper, ink, distance.mean(axis=1) / np.maximum(distance.max(axis=1), 0.05)


def _drawn(grey: MatLike, boxes: Floats, cap: float) -> MatLike:
    """Three masks of what is not in any box: upright edges, level edges and the rest."""
    is_free = np.ones_like(grey)
    for left, top, right, bottom in boxes.tolist():
        rows = slice(max(int(top - 1), 0), max(int(bottom + _TAILS * (bottom - top) + 1), 0))
        is_free[rows, max(int(left), 0) : max(int(right + 1), 0)] = 0
    padded = cv2.copyMakeBorder(grey, 1, 0, 1, 0, cv2.BORDER_REPLICATE)
    kernels = (round(_SHORTEST_UPRIGHT * cap) | 1, 1), (1, round(_SHORTEST_LEVEL * cap) | 1)
    masks, ink = [], np.zeros_like(grey)
    for before, kernel in zip((padded[1:, :-1], padded[:-1, 1:]), kernels, strict=True):
        edges = np.zeros_like(grey)
        # Along a rule the step keeps its sign, which the ripples of JPEG do not.
        for step in cv2.subtract(grey, before), cv2.subtract(before, grey):
            is_step = (step > _FAINTEST_RULE).view(np.uint8) & is_free
            edges |= cv2.morphologyEx(is_step, cv2.MORPH_OPEN, np.ones(kernel, np.uint8))
            ink |= (step > _FAINTEST_INK).view(np.uint8)
        masks.append(edges)
    return cv2.merge([*masks, ink & is_free & (1 - (masks[0] | masks[1]))])
