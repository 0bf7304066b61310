"""What layout produces, and the geometry that its steps share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import TypeVar

from describe_batch.document.model import Kind
from describe_batch.reader.shapes import Box, Span, Token

Cell = tuple[Token, ...]
Cells = tuple[Cell, ...]


@dataclass(frozen=True, slots=True)
class Block:
    kind: Kind
    lines: tuple[Cells, ...]
    spans: tuple[Span, ...]

    @property
    def box(self) -> Box:
        return Box.around(span.box for span in self.spans)


@dataclass(frozen=True, slots=True)
class Panel:
    """Text that is already laid out and stays together, such as a card or a sidebar."""

    box: Box
    blocks: tuple[Block, ...]


Item = Span | Panel
_Item = TypeVar("_Item", bound=Item)


def spans_of(items: Iterable[Item]) -> list[Span]:
    return [item for item in items if isinstance(item, Span)]


def letter_height(items: Iterable[Item]) -> float:
    heights = [span.box.height for span in spans_of(items)]
    return max(median(heights), 1) if heights else 10


def bands(items: Iterable[_Item]) -> list[list[_Item]]:
    """Split wherever a level line can pass between the items."""
    groups: list[list[_Item]] = []
    bottom = float("-inf")
    for item in sorted(items, key=lambda item: item.box.top):
        if item.box.top >= bottom - (0.2 * item.box.height if isinstance(item, Span) else 0):
            groups.append([])
        groups[-1].append(item)
        bottom = max(bottom, item.box.bottom)
    return [sorted(group, key=lambda item: item.box.left) for group in groups]


def rows(spans: Iterable[Span]) -> list[list[Span]]:
    """Group spans that stand on one line, each line from left to right."""
    groups: list[list[Span]] = []
    for span in sorted(spans, key=lambda span: span.box.centre_y):
        if not groups or not same_line(groups[-1][0].box, span.box):
            groups.append([])
        groups[-1].append(span)
    return [sorted(group, key=lambda span: span.box.left) for group in groups]


def same_line(a: Box, b: Box) -> bool:
    return min(a.bottom, b.bottom) - max(a.top, b.top) > 0.25 * min(a.height, b.height)


def gaps(items: Iterable[Item], narrowest: float) -> list[tuple[float, float]]:
    """The stretches of x between the items that none of them covers."""
    covered: list[list[float]] = []
    for box in sorted((item.box for item in items), key=lambda box: box.left):
        if covered and box.left - covered[-1][1] < narrowest:
            covered[-1][1] = max(covered[-1][1], box.right)
        else:
            covered.append([box.left, box.right])
    return [(before[1], after[0]) for before, after in pairwise(covered)]


def split_at(items: Sequence[_Item], cuts: Sequence[float]) -> list[list[_Item]]:
    edges = [float("-inf"), *cuts, float("inf")]
    return [[item for item in items if a <= item.box.centre_x < b] for a, b in pairwise(edges)]


def baseline(row: Sequence[Span]) -> float:
    return max(row, key=lambda span: len(span.text)).box.bottom


def is_monospaced(spans: Sequence[Span]) -> bool:
    """Short spans cannot show their pitch, so they do not count against it."""
    fixed = sum(len(span.text) for span in spans if span.pitch)
    telling = sum(len(span.text) for span in spans if len(span.text.replace(" ", "")) > 7)
    return fixed > 0.55 * telling


def is_bolder(spans: Sequence[Span], others: Sequence[Span]) -> bool:
    return median(span.stroke for span in spans) > 1.22 * median(span.stroke for span in others)


def spaced(tokens: Sequence[Token], spaces: int) -> Cell:
    """With so many spaces before the first."""
    return (tokens[0]._replace(spaces=spaces), *tokens[1:]) if tokens else ()
