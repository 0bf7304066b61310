"""From texts to cells: unwrap them, and give each control to its label."""

from collections.abc import Iterator
from dataclasses import replace

from describe_batch.document.model import Control
from describe_batch.reader.layout.blocks import Cell
from describe_batch.reader.layout.groups import chances_between, likeliest, matched, merged
from describe_batch.reader.layout.links import Links, Relation, Role
from describe_batch.reader.places import Places
from describe_batch.reader.shapes import Box, Mark, Span, Token

_WRITTEN = {"on": "[x]", "off": "[ ]", "tick": "✓", "cross": "✗"}
_STATES: dict[str, Control] = {"on": "on", "off": "off"}
_SURE_OF_CONTROL = 0.98
_SURE_OF_TICK = 0.4  # or of a cross; either is written only in a table
# A strange way of drawing "on" passes for "off" more often than the other way round.
_LIKELY_AMONG_OPTIONS = {"on": 0.3, "off": 0.85}
_LIKELY_CELL = 0.5
_LIKELY_CODE = 0.5
_LIKELY_CONTROL = 0.5
# In the heights of a control:
_IN_LINE = 0.3
_TO_THE_NEXT_OPTION = 8


def spans_of_marks(marks: list[Mark]) -> list[Span]:
    """The controls and ticks that are likely enough to be written, if they find a place."""
    outer = Places(marks)
    own = [m for m in marks if not any(_encloses(other, m) for other in outer.touching(m.box))]
    sure = list(filter(_is_sure, own))
    kept = (mark for mark in own if _is_sure(mark) or _is_among_options(mark, sure))
    return [Span(mark.box, (_token(mark),), mark=mark) for mark in kept]


def sure_controls(marks: list[Mark]) -> list[Box]:
    return [span.box for span in spans_of_marks(marks) if span.tokens[0].control]


def _is_sure(mark: Mark) -> bool:
    return mark.certainty > (_SURE_OF_CONTROL if mark.kind in _STATES else _SURE_OF_TICK)


def _is_among_options(mark: Mark, sure: list[Mark]) -> bool:
    """What may be a control is one, if it stands in line with a sure one of its size."""
    if mark.certainty < _LIKELY_AMONG_OPTIONS.get(mark.kind, 1):
        return False
    own, slack = mark.box, _IN_LINE * mark.box.height
    for box in (other.box for other in sure if other.kind in _STATES):
        steps = abs(box.centre_x - own.centre_x), abs(box.centre_y - own.centre_y)
        is_as_large = max(abs(box.width - own.width), abs(box.height - own.height)) < slack
        if is_as_large and min(steps) < slack and max(steps) < _TO_THE_NEXT_OPTION * own.height:
            return True
    return False


def _token(mark: Mark) -> Token:
    return Token(_WRITTEN[mark.kind], mark.box, control=_STATES.get(mark.kind))


def _encloses(outer: Mark, inner: Mark) -> bool:
    return outer.box.holds(inner.box) and outer.box.width > inner.box.width


def cells_of(spans: list[Span], links: Links) -> list[Cell]:
    """A mark with no label is a cell of its own."""
    texts = {span for span in spans if not span.mark}
    labels = {label.spans[0] for _, label in _bindings([Cell((span,)) for span in spans], links)}

    def may_be_one(a: Span, b: Span) -> bool:
        are_two_options = {a, b} <= labels
        if are_two_options or not {a, b} <= texts:
            return False
        return links.chance([a, b], Role.CODE) < _LIKELY_CODE

    chances = {(a, b): own[Relation.CELL] for a, b, own in links.both_ways() if may_be_one(a, b)}
    cells = [Cell(tuple(own)) for own in merged(spans, likeliest(chances, _LIKELY_CELL))]
    changed: dict[Cell, Cell | None] = {}
    for control, label in _bindings(cells, links):
        changed |= {control: None, label: replace(label, control=control.spans[0])}
    return [kept for cell in cells if (kept := changed.get(cell, cell))]


def _bindings(cells: list[Cell], links: Links) -> Iterator[tuple[Cell, Cell]]:
    """Each control with its label. No cell is in two of these."""
    bonds = chances_between(cells, links.both_ways(), Relation.CONTROL, pool=max)
    pairs = (pair for pair in likeliest(bonds, _LIKELY_CONTROL) if _is_a_binding(*pair))
    return ((a, b) if is_control(a) else (b, a) for a, b in matched(pairs))


def is_control(cell: Cell) -> bool:
    return bool(cell.spans[0].tokens[0].control)


def _is_a_binding(a: Cell, b: Cell) -> bool:
    return (is_control(a) and not b.spans[0].mark) or (is_control(b) and not a.spans[0].mark)
