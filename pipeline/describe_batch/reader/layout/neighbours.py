"""Choose the pairs of boxes that the link model is asked about."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indexes = NDArray[np.intp]

_AT_ONCE = 192  # boxes, so that time and memory grow with their number and not its square
_SHARED_HEIGHT = 0.25  # of the lower box, for two to be level
_OFF_LEVEL = 2.6  # heights of the taller box, between their middles
_FURTHEST_DOWN = 22  # in the page's usual cap heights
_SIDEWAYS_COST = 0.4  # of a step down
_NEAR = 9  # cap heights, within which other boxes can be aligned with one
_ALIGNED = 0.35  # cap heights
ALIGNMENTS = 5


class Neighbours(NamedTuple):
    first: Indexes
    second: Indexes
    """It is to the right of the first, or below it."""
    is_below: NDArray[np.bool_]
    alignments: Floats
    """For each box: how many share its left, middle, right and level; and the room on its right."""


def neighbours_of(boxes: Floats, is_mark: NDArray[np.bool_], cap: float) -> Neighbours:
    """`boxes` has a row of left, top, right and bottom for each."""
    middles = (boxes[:, 1] + boxes[:, 3]) / 2
    order, reach = np.argsort(middles, kind="stable"), _FURTHEST_DOWN * cap
    pairs, alignments = [], np.zeros((len(boxes), ALIGNMENTS), np.float32)
    for start in range(0, len(boxes), _AT_ONCE):
        own = order[start : start + _AT_ONCE]
        ends = np.searchsorted(middles[order], [middles[own[0]] - reach, middles[own[-1]] + reach])
        others = order[ends[0] : ends[1] + 1]
        a, b = boxes[own].T[:, :, None], boxes[others].T[:, None, :]
        alignments[own] = _alignments(a, b, cap)
        for is_below, sign in (0, 1), (0, -1), (1, 1), (1, -1):
            for cost in (
                _downwards(a, b, sign, reach) if is_below else _sideways(a, b, sign, is_mark[own])
            ):
                is_found = np.isfinite(cost.min(axis=1))
                pair = own[is_found], others[cost.argmin(axis=1)[is_found]]
                pairs.append((pair[::sign][0] * len(boxes) + pair[::sign][1]) * 2 + is_below)
    joined, is_below_ = np.divmod(np.unique(np.concatenate(pairs)), 2)
    first, second = np.divmod(joined, len(boxes))
    return Neighbours(first, second, is_below_.astype(bool), alignments)


def _sideways(a: Floats, b: Floats, sign: int, is_mark: NDArray[np.bool_]) -> list[Floats]:
    """The nearest that is level, and any nearer one that is a little higher or lower.

    A control also gets the second on its left, as a word such as "Off" may stand before it.
    """
    heights = a[3] - a[1], b[3] - b[1]
    gap = b[0] - a[2] if sign > 0 else a[0] - b[2]
    drop = (b[1] + b[3] - a[1] - a[3]) / 2
    is_ahead = (gap > -np.minimum(*heights)) & (sign * (b[0] + b[2] - a[0] - a[2]) > 0)
    is_level = _shared(a, b, 1) > _SHARED_HEIGHT * np.minimum(*heights)
    level = np.where(is_ahead & is_level, gap + np.abs(drop), np.inf)
    is_off = is_ahead & ~is_level & (np.abs(drop) < _OFF_LEVEL * np.maximum(*heights))
    is_off &= gap < level.min(axis=1, keepdims=True) - 2 * heights[0]
    cost = gap + 2 * np.abs(drop)
    is_second = (level > level.min(axis=1, keepdims=True)) & is_mark[:, None] & (sign < 0)
    return [
        level,
        np.where(is_second, level, np.inf),
        *(np.where(is_off & side, cost, np.inf) for side in (drop < 0, drop > 0)),
    ]


def _downwards(a: Floats, b: Floats, sign: int, reach: float) -> list[Floats]:
    """The nearest in line, and on each side any that is nearer, as a tile's title may be."""
    heights = a[3] - a[1], b[3] - b[1]
    gap = b[1] - a[3] if sign > 0 else a[1] - b[3]
    is_ahead = (gap > -_SHARED_HEIGHT * np.minimum(*heights)) & (gap < reach)
    apart = -_shared(a, b, 0)
    in_line = np.where(is_ahead & (apart < 0), gap + np.abs(b[0] - a[0]) / 1000, np.inf)
    cost = gap + _SIDEWAYS_COST * apart
    is_aside = is_ahead & (apart >= 0) & (cost < reach)
    is_aside &= gap < in_line.min(axis=1, keepdims=True) - heights[0] / 2
    return [in_line, *(np.where(is_aside & s, cost, np.inf) for s in (b[0] < a[0], b[0] > a[0]))]


def _alignments(a: Floats, b: Floats, cap: float) -> Floats:
    is_near = np.abs(b[3] - a[3]) < _NEAR * cap
    offsets = b[0] - a[0], (b[0] + b[2] - a[0] - a[2]) / 2, b[2] - a[2]
    aligned = [is_near & (np.abs(offset) < _ALIGNED * cap) for offset in offsets]
    counts = [own.sum(axis=1) for own in (*aligned, np.abs(b[3] - a[3]) < _ALIGNED * cap)]
    room = np.where(aligned[0], offsets[2], 0).max(axis=1) / cap
    return np.asarray(np.log1p(np.stack([*counts, room], axis=1)), np.float32)


def _shared(a: Floats, b: Floats, axis: int) -> Floats:
    return np.asarray(np.minimum(a[axis + 2], b[axis + 2]) - np.maximum(a[axis], b[axis]))
