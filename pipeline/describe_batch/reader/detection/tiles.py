"""Run a network over only the busy parts of a page, and in tiles that leave no seam."""

import math
from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.masks import runs

Patch = tuple[slice, slice]
_CELL = 4  # pixels, at whose multiples every patch and tile starts
_DEEPEST = 8  # cuts


class Tile(NamedTuple):
    shown: Patch
    kept: Patch
    """Without the margins that it shares with other tiles."""


def patches_of(mask: MatLike, down: float, across: float, call: float) -> list[Patch]:
    """Rectangles that cover a mask with these margins. One more is as dear as `call` pixels."""
    height, width = mask.shape
    cells = cv2.dilate(mask, np.ones((_CELL, _CELL), np.uint8), anchor=(0, 0))[::_CELL, ::_CELL]
    reach = [2 * round(margin / _CELL) + 1 for margin in (down, across)]
    cells = cv2.dilate(cells, np.ones(reach, np.uint8))

    def cost(patches: list[Patch]) -> float:
        return sum(cells[patch].size * _CELL**2 + call for patch in patches)

    def cut(patch: Patch, depth: int) -> list[Patch]:
        rows, columns = (
            [slice(side.start + a, side.start + b) for a, b in runs(cells[patch].any(axis=1 - n))]
            for n, side in enumerate(patch)
        )
        if not rows:
            return []
        whole = slice(rows[0].start, rows[-1].stop), slice(columns[0].start, columns[-1].stop)
        parts = [(r, whole[1]) for r in rows] if rows[1:] else [(whole[0], c) for c in columns]
        if len(parts) == 1 or depth == _DEEPEST:
            return [whole]
        return min([whole], [found for part in parts for found in cut(part, depth + 1)], key=cost)

    return [
        np.s_[
            rows.start * _CELL : min(rows.stop * _CELL, height),
            columns.start * _CELL : min(columns.stop * _CELL, width),
        ]
        for rows, columns in cut(np.s_[0 : len(cells), 0 : cells.shape[1]], 0)
    ]


def tiles_of(patch: Patch, side: int, margin: int) -> Iterator[Tile]:
    """Of like size, so that none is a sliver that is mostly margin."""

    def parts(whole: slice) -> Iterator[tuple[slice, slice]]:
        length = whole.stop - whole.start
        step = math.ceil(length / math.ceil(length / side) / _CELL) * _CELL
        for start, stop in pairwise([*range(whole.start, whole.stop, step), whole.stop]):
            shown = slice(max(start - margin, whole.start), min(stop + margin, whole.stop))
            yield shown, slice(start, stop)

    for rows, columns in product(*map(parts, patch)):
        yield Tile((rows[0], columns[0]), (rows[1], columns[1]))


def paste(tile: Tile, result: MatLike, whole: MatLike, step: int = 1) -> None:
    """Both have a cell for every `step` pixels."""
    rows, columns = (slice(side.start // step, -(-side.stop // step)) for side in tile.kept)
    top, left = (side.start // step for side in tile.shown)
    target = whole[rows, columns]
    target[:] = result[rows.start - top :, columns.start - left :][: len(target), : target.shape[1]]
