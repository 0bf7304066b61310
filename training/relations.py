"""Turn a screen's tree into what the link model has to say: texts, their relations and roles."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from random import Random
from typing import NamedTuple

import numpy as np

from describe_batch.reader.layout.features import is_figure
from describe_batch.reader.layout.links import Relation, Role
from describe_batch.reader.layout.neighbours import Neighbours
from describe_batch.reader.shapes import Box
from training.truth import Placed, Screen

UNKNOWN = -100
"""PyTorch's losses pass over it."""

_WIDE_GAP = 1.6  # cap heights, at which the reader parts a line
_NARROW_GAP = 0.4  # cap heights; from here on, a frame between two words parts them
_OWN_GAP = 0.9  # cap heights; from here on, the words of two elements are two texts
_SAME_PITCH = 0.12  # of a character's width
_TOUCHING = 0.08  # cap heights, as two pieces of one word are
_ONE_LINE = 1.7  # heights of its tallest text
_WALL_CONTRAST = 8  # shades
_UNITS = "cell", "head", "label", "value", "category", "column", "heading", "button"
_OF_A_CHART = "figure", "column"  # each is a text of its own, however near the next
_ROLES = {
    "heading": Role.HEADING,
    "head": Role.HEADER,
    "code": Role.CODE,
    "category": Role.ROW_CATEGORY,
    "column": Role.COLUMN_CATEGORY,
    "tick": Role.TICK,
}


class Item(NamedTuple):
    """A text as the reader would find it, or a control, which has no text."""

    text: str
    box: Box
    first: int
    last: int
    """The nodes of its first and last word."""


def texts_of(screen: Screen, dice: Random) -> list[Item]:
    """Each line of each node, parted at wide gaps."""
    texts = []
    for _, words in groupby(screen.words, lambda word: (word.node, round(word.box.bottom))):
        texts += _joined([Item(w.text, w.box, w.node, w.node) for w in words], screen, dice)
    return texts


def items_of(screen: Screen, dice: Random) -> list[Item]:
    """Words that stand close are one text, even where the tree has them apart."""
    texts = texts_of(screen, dice)
    lines = defaultdict[int, list[Item]](list)
    baseline = -9.0
    for item in sorted(texts, key=lambda item: item.box.bottom):
        if item.box.bottom - baseline > 0.3 * item.box.height:
            baseline = item.box.bottom
        lines[round(baseline)].append(item)
    ordered = (sorted(line, key=lambda item: item.box.left) for line in lines.values())
    marks = [m for m in screen.marks if m.text in ("on", "off") or _is_in_a_cell(screen, m)]
    controls = [Item("", mark.box, mark.node, mark.node) for mark in marks]
    return [item for line in ordered for item in _joined(line, screen, dice)] + controls


def _is_in_a_cell(screen: Screen, mark: Placed) -> bool:
    return mark.text != "unknown" and screen.nodes[screen.nodes[mark.node].parent].kind == "cell"


def _joined(line: list[Item], screen: Screen, dice: Random) -> list[Item]:
    joined = line[:1]
    for item in line[1:]:
        last, cap = joined[-1], max(item.box.height, joined[-1].box.height)
        if _is_one_text(screen, last, item, dice):
            is_touching = item.box.left - last.box.right < _TOUCHING * cap
            text = f"{last.text}{'' if is_touching else ' '}{item.text}"
            joined[-1] = Item(text, Box.around([last.box, item.box]), last.first, item.last)
        else:
            joined.append(item)
    return joined


def _is_one_text(screen: Screen, a: Item, b: Item, dice: Random) -> bool:
    blank, cap = b.box.left - a.box.right, max(a.box.height, b.box.height)
    gap = blank / cap + 0.15  # ink is narrower than its advance
    if not -0.5 < gap < _WIDE_GAP * dice.uniform(0.92, 1.08):
        return False
    if gap < _NARROW_GAP or a.last == b.first:
        return True
    if screen.nodes[screen.nodes[b.first].parent].kind in _OF_A_CHART:
        return False
    pitches = (item.box.width / len(item.text) for item in (a, b))
    is_a_fixed_space = all(abs(blank - pitch) < _SAME_PITCH * pitch for pitch in pitches)
    return (gap < _OWN_GAP or is_a_fixed_space) and not _has_wall(screen, a.box, b.box)


def _has_wall(screen: Screen, a: Box, b: Box) -> bool:
    gap = screen.pixels[Box(a.right, a.top, b.left, a.bottom).grown(0, a.height / 4).pixels]
    if min(gap.shape[:2]) < 2:
        return False
    steps = np.abs(np.diff(gap.astype(np.int16), axis=1))
    return bool(steps.max(axis=(1, 2)).min() > _WALL_CONTRAST)


class Tree:
    def __init__(self, screen: Screen, items: list[Item]) -> None:
        self._nodes, self._is_exact, self._items = screen.nodes, screen.is_exact, items
        self._lineage = cache(self._lineage_of)
        self._inside, self._cells = defaultdict[int, list[Item]](list), defaultdict(list)
        for item in items:
            for node in {*self._lineage(item.first), *self._lineage(item.last)}:
                self._inside[node].append(item)
        for number, (parent, kind, _) in enumerate(self._nodes):
            if kind in ("cell", "head"):
                self._cells[parent].append(number)
        self._is_one_line = cache(self._has_one_line)

    def roles(self) -> list[int]:
        return [self._role(item) for item in self._items]

    def relations(self, neighbours: Neighbours) -> list[int]:
        pairs = [
            (self._items[a], self._items[b], is_below)
            for a, b, is_below in zip(*(part.tolist() for part in neighbours[:3]), strict=True)
        ]
        found = [self._downwards(a, b) if below else self._sideways(a, b) for a, b, below in pairs]
        if not self._is_exact:
            self._add_labels_above(pairs, found)
        return found

    def _lineage_of(self, node: int) -> tuple[int, ...]:
        """From the node itself up to the root."""
        return (node, *self._lineage(self._nodes[node].parent)) if node >= 0 else ()

    def _nearest(self, node: int, *kinds: str) -> int | None:
        return next((n for n in self._lineage(node) if self._nodes[n].kind in kinds), None)

    def _owner(self, node: int) -> int:
        """The label of the value or control that it is in."""
        return next((of for n in self._lineage(node) if (of := self._nodes[n].of) >= 0), -1)

    def _unit(self, node: int) -> int:
        """What is written as one cell. A cell that holds a whole layout is none."""
        unit = self._nearest(node, "cell", "head") or self._nearest(node, *_UNITS)
        return unit if unit and len({i.first for i in self._inside[unit]}) <= 4 else node

    def _branches(self, a: int, b: int) -> tuple[list[int], list[int], tuple[int, ...]]:
        """What each has of its own, from the bottom up, and what they share."""
        first, second = self._lineage(a), self._lineage(b)
        shared = tuple(node for node in first if node in second)
        return (
            list(first[: len(first) - len(shared)]),
            list(second[: len(second) - len(shared)]),
            shared,
        )

    def _kinds(self, nodes: Iterable[int]) -> set[str]:
        return {self._nodes[node].kind for node in nodes}

    def _has_one_line(self, node: int) -> bool:
        boxes = [item.box for item in self._inside[node]]
        return Box.around(boxes).height < _ONE_LINE * max(box.height for box in boxes)

    def _role(self, item: Item) -> int:
        kinds = self._kinds(self._lineage(item.first))
        if "unknown" in kinds or not item.text:
            return UNKNOWN
        if "figure" in kinds:
            is_upright = self._nodes[self._owner(item.first)].kind == "column"
            return Role.COLUMN_VALUE if is_upright else Role.ROW_VALUE
        return next((role for kind, role in _ROLES.items() if kind in kinds), Role.TEXT)

    def _named(self, a: Item, b: Item, first: int, second: int) -> int | None:
        """What the tree says outright."""
        if "unknown" in self._kinds((*self._lineage(first), *self._lineage(second))):
            return UNKNOWN
        is_label = self._owner(second) in self._lineage(first)
        is_caption = self._owner(first) in self._lineage(second)
        if (is_label and a.text and not b.text) or (is_caption and b.text and not a.text):
            return Relation.CONTROL
        if a.text and b.text and self._unit(first) == self._unit(second):
            return Relation.CELL
        if (is_label or is_caption) and "figure" not in self._kinds(
            self._lineage(second if is_label else first)
        ):
            return Relation.LABEL if is_label else Relation.CAPTION
        return None

    def _sideways(self, a: Item, b: Item) -> int:
        if (named := self._named(a, b, a.last, b.first)) is not None:
            return named
        left, right, shared = self._branches(a.last, b.first)
        own, is_level = (
            self._kinds(left + right),
            abs(a.box.centre_y - b.box.centre_y) < a.box.height,
        )
        if own & {"panel", "table", "chart"} or not (left and right):
            return Relation.APART
        is_label = not self._is_exact and is_level and "label" in self._kinds(left) and a.text
        if is_label and (
            "value" in self._kinds(right) or (not b.text and self._owner(b.first) < 0)
        ):
            return Relation.LABEL if b.text else Relation.CONTROL
        common = self._nodes[shared[0]].kind if shared else ""
        if common == "row" or (common in ("cell", "head") and is_level):
            return Relation.NEXT
        lines = self._is_one_line(left[-1]), self._is_one_line(right[-1])
        if "row" in own or not is_level or not any(lines) or common in ("chart", "table"):
            return Relation.APART
        if all(lines):
            return Relation.NEXT
        return Relation.APART if self._is_exact else UNKNOWN

    def _downwards(self, a: Item, b: Item) -> int:
        if (named := self._named(a, b, a.first, b.first)) is not None:
            return named
        upper, lower, _ = self._branches(a.first, b.first)
        if "panel" in self._kinds(upper + lower):
            return Relation.APART
        cells = [cell for item in (a, b) if (cell := self._nearest(item.first, "cell", "head"))]
        tables = {self._nearest(item.first, "table") for item in (a, b)}
        if len(cells) == 2 and len(tables) == 1 and cells[0] != cells[1]:
            rows = [self._cells[self._nodes[cell].parent] for cell in cells]
            if rows[0].index(cells[0]) == rows[1].index(cells[1]):
                return Relation.COLUMN
        is_a_tile = is_figure(a.text) != is_figure(b.text) and not cells
        is_a_tile &= max(a.box.height, b.box.height) > 1.2 * min(a.box.height, b.box.height)
        return UNKNOWN if is_a_tile and not self._is_exact else Relation.NEXT

    def _add_labels_above(self, pairs: list[tuple[Item, Item, bool]], found: list[int]) -> None:
        """Where the source does not say: a label with nothing beside it, right over a field."""
        linked = zip(pairs, found, strict=True)
        taken = {
            item
            for (a, b, _), r in linked
            if r in (Relation.LABEL, Relation.CONTROL)
            for item in (a, b)
        }
        for number, (a, b, is_below) in enumerate(pairs):
            is_close = b.box.top - a.box.bottom < 4 * a.box.height
            is_close &= abs(b.box.left - a.box.left) < 2 * a.box.height
            is_a_pair = self._nearest(a.first, "label") and self._nearest(b.first, "value")
            if is_below and is_close and is_a_pair and not taken & {a, b}:
                found[number] = Relation.LABEL
