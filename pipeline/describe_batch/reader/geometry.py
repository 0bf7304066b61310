"""Lines, bands and gaps. Here and in all of layout, distances are in heights of capital letters."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median
from typing import TypeVar

from describe_batch.reader.places import Placed
from describe_batch.reader.shapes import Box, Span

_SHARED_HEIGHT = 0.25  # the least that two spans of one line have in common
_BAND_OVERLAP = 0.2
_MOST_BAND_OVERLAP = 3  # pixels
_USUAL_HEIGHT = 10  # pixels


_P = TypeVar("_P", bound=Placed)


def letter_height(items: Iterable[Placed]) -> float:
    heights = [item.box.height for item in items if isinstance(item, Span)]
    return max(median(heights), 1) if heights else _USUAL_HEIGHT


def bands(items: Iterable[_P]) -> list[list[_P]]:
    """Split wherever a level line can pass between the items."""
    groups: list[list[_P]] = []
    bottom = float("-inf")
    for item in sorted(items, key=lambda item: item.box.top):
        slack = min(_BAND_OVERLAP * item.box.height, _MOST_BAND_OVERLAP)
        if item.box.top >= bottom - slack:
            groups.append([])
        groups[-1].append(item)
        bottom = max(bottom, item.box.bottom)
    return [sorted(group, key=lambda item: item.box.left) for group in groups]


def rows(items: Iterable[_P]) -> list[list[_P]]:
    """Group those that stand on one line, each line from left to right."""
    groups: list[list[_P]] = []
    for item in sorted(items, key=lambda item: item.box.centre_y):
        if not groups or not same_line(groups[-1][0].box, item.box):
            groups.append([])
        groups[-1].append(item)
    return [sorted(group, key=lambda item: item.box.left) for group in groups]


def same_line(a: Box, b: Box) -> bool:
    return min(a.bottom, b.bottom) - max(a.top, b.top) > _SHARED_HEIGHT * min(a.height, b.height)


def overlap(a: Box, b: Box) -> float:
    """From side to side. It is negative for a gap."""
    return min(a.right, b.right) - max(a.left, b.left)


def gaps(items: Iterable[Placed], narrowest: float) -> list[tuple[float, float]]:
    """The stretches of x between the items that none of them covers."""
    covered: list[list[float]] = []
    for box in sorted((item.box for item in items), key=lambda box: box.left):
        if covered and box.left - covered[-1][1] < narrowest:
            covered[-1][1] = max(covered[-1][1], box.right)
        else:
            covered.append([box.left, box.right])
    return [(before[1], after[0]) for before, after in pairwise(covered)]


def split_at(items: Iterable[_P], cuts: Sequence[float]) -> list[list[_P]]:
    columns: list[list[_P]] = [[] for _ in range(len(cuts) + 1)]
    for item in items:
        columns[bisect_right(cuts, item.box.centre_x)].append(item)
    return columns


def baseline(row: Sequence[Span]) -> float:
    return max(row, key=lambda span: len(span.text)).box.bottom
