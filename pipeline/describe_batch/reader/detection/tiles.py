"""Run a network over only the busy parts of a page, and in tiles that leave no seam."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.masks import runs

Patch = tuple[slice, slice]
_CELL, _DEEPEST = 4, 8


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


def in_tiles(
    work: Callable[[MatLike], MatLike], pixels: MatLike, side: int, margin: int
) -> MatLike:
    """`work` gives a result for each pixel of a tile, and may give more below and to the right."""
    height, width = pixels.shape[:2]
    # Tiles of like size leave no sliver that is mostly margin.
    tall, wide = (math.ceil(length / math.ceil(length / side)) for length in (height, width))

    def done(top: int, left: int) -> MatLike:
        above, beside = min(top, margin), min(left, margin)
        whole = work(
            pixels[top - above : top + tall + margin, left - beside : left + wide + margin]
        )
        return whole[above:, beside:][: min(tall, height - top), : min(wide, width - left)]

    rows = (
        np.hstack([done(top, left) for left in range(0, width, wide)])
        for top in range(0, height, tall)
    )
    return np.vstack(list(rows))
