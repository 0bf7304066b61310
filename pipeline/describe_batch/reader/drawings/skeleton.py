"""Thin a mask of lines into branches that meet at junctions."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

# Clockwise from the top, each neighbour of a pixel has one bit of its code.
_BITS = np.array([[128, 1, 2], [64, 0, 4], [32, 16, 8]], np.float32)
_STEPS = (0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)
_MOST_PASSES = 12
_STUB = 6  # pixels
_JUNCTION = np.ones((5, 5), np.uint8)  # forks that lie within this of each other are one


class Branch(NamedTuple):
    points: MatLike
    junctions: tuple[int, int]
    """At its first and last point. 0 is none."""


def branches_of(mask: MatLike) -> list[Branch]:
    skeleton = _thinned(mask)
    forks = _tables()[2][_codes(skeleton)] & skeleton
    zones = cv2.dilate(forks, _JUNCTION)
    junctions = cv2.connectedComponents(zones)[1]
    beside = cv2.dilate(junctions.astype(np.float32), np.ones((3, 3), np.uint8)).astype(int)
    skeleton &= 1 - zones
    is_end = _tables()[3][_codes(skeleton)] & skeleton
    left = set(map(tuple, np.argwhere(skeleton)[:, ::-1].tolist()))
    branches = []
    for x, y in np.argwhere(is_end)[:, ::-1].tolist():
        if (x, y) in left:
            points = _walked((x, y), left)
            first, last = (int(beside[y, x]) for x, y in (points[0], points[-1]))
            branches.append(Branch(np.array(points, float), (first, last)))
    return _with_near_junctions_merged(branches)


def _with_near_junctions_merged(branches: list[Branch]) -> list[Branch]:
    """Two lines that cross at a small angle thin into two forks and a stub between them."""
    merged: dict[int, int] = {}

    def root(junction: int) -> int:
        while junction in merged:
            junction = merged[junction]
        return junction

    kept = []
    for branch in branches:
        first, last = map(root, branch.junctions)
        if not (first and last and len(branch.points) < _STUB):
            kept.append(branch)
        elif first != last:
            merged[first] = last
    return [Branch(points, (root(first), root(last))) for points, (first, last) in kept]


def _walked(start: tuple[int, int], left: set[tuple[int, int]]) -> list[tuple[int, int]]:
    """It takes its points out of `left`."""
    points, place = [], start
    while place in left:
        left.remove(place)
        points.append(place)
        near = ((place[0] + across, place[1] + down) for across, down in _STEPS)
        place = next((point for point in near if point in left), place)
    return points


def _thinned(mask: MatLike) -> MatLike:
    """By Zhang and Suen's method."""
    skeleton = mask.copy()
    for _ in range(_MOST_PASSES):
        before = cv2.countNonZero(skeleton)
        for is_needless in _tables()[:2]:
            skeleton &= 1 - cv2.LUT(_codes(skeleton), is_needless)
        if cv2.countNonZero(skeleton) == before:
            break
    return skeleton


def _codes(mask: MatLike) -> MatLike:
    return cv2.filter2D(mask, -1, _BITS, borderType=cv2.BORDER_CONSTANT)


@cache
def _tables() -> list[MatLike]:
    """By a pixel's code: whether each half of a pass removes it, and whether it forks or ends."""
    bits = (np.arange(256)[:, None] >> np.arange(8)) & 1
    count, runs = bits.sum(1), (bits < np.roll(bits, -1, 1)).sum(1)
    top, right, bottom, left = bits[:, ::2].T
    # With two neighbours it stays, or a diagonal of two pixels' width would be eaten away.
    is_outer = (count > 2) & (count < 7) & (runs == 1)
    tables = (
        is_outer & (right * bottom * (top | left) == 0),
        is_outer & (top * left * (right | bottom) == 0),
        runs > 2,
        runs < 2,
    )
    return [table.astype(np.uint8) for table in tables]
