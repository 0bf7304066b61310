"""From texts to cells: unwrap them, and give each control to its label."""

from collections.abc import Iterator
from dataclasses import replace

from describe_batch.document.model import Control
from describe_batch.reader.layout.blocks import Cell
from describe_batch.reader.layout.groups import chances_between, likeliest, matched, merged
from describe_batch.reader.layout.links import Links, Relation, Role
from describe_batch.reader.places import Places
from describe_batch.reader.shapes import Mark, Span, Token

_WRITTEN = {"on": "[x]", "off": "[ ]", "tick": "✓", "cross": "✗"}
_STATES: dict[str, Control] = {"on": "on", "off": "off"}
_SURE_OF_CONTROL = 0.98
_SURE_OF_TICK = 0.4  # or of a cross; either is written only in a table
_SURE_AMONG_CONTROLS = 0.95
_SURE_BESIDE_THE_OTHER = 0.9
_LIKELY_MARK = 0.65
_SIBLINGS_WITHIN = 12  # times its height
_LIKELY_CELL = 0.5
_LIKELY_CODE = 0.5
_LIKELY_CONTROL = 0.5


def spans_of_marks(marks: list[Mark]) -> list[Span]:
    """The controls and ticks that are likely enough to be written, if they find a place."""
    outer = Places(marks)
    own = [m for m in marks if not any(_encloses(other, m) for other in outer.touching(m.box))]
    likely = Places(mark for mark in own if mark.certainty > _LIKELY_MARK)
    sure = Places(mark for mark in own if _is_sure(mark) or _has_other_state(mark, likely))
    heights = {round(mark.box.height) for mark in sure if mark.kind in _STATES}

    def is_written(mark: Mark) -> bool:
        is_like_one = not heights.isdisjoint(round(mark.box.height * s) for s in (0.9, 1, 1.1))
        if mark.certainty > _SURE_AMONG_CONTROLS and is_like_one:
            return True
        return _is_sure(mark) or (mark.certainty > _LIKELY_MARK and any(_siblings(mark, sure)))

    return [Span(mark.box, (_token(mark),), mark=mark) for mark in own if is_written(mark)]


def _has_other_state(mark: Mark, likely: Places[Mark]) -> bool:
    """Icons in a row do not look like one control that is on and one that is off."""
    is_control = mark.kind in _STATES and mark.certainty > _SURE_BESIDE_THE_OTHER
    return is_control and any(other.kind != mark.kind for other in _siblings(mark, likely))


def _is_sure(mark: Mark) -> bool:
    return mark.certainty > (_SURE_OF_CONTROL if mark.kind in _STATES else _SURE_OF_TICK)


def _token(mark: Mark) -> Token:
    return Token(_WRITTEN[mark.kind], mark.box, control=_STATES.get(mark.kind))


def _encloses(outer: Mark, inner: Mark) -> bool:
    return outer.box.holds(inner.box) and outer.box.width > inner.box.width


def _siblings(mark: Mark, among: Places[Mark]) -> Iterator[Mark]:
    """Controls come in columns or rows, each as large as the next."""
    box, slack, reach = mark.box, mark.box.height / 5, _SIBLINGS_WITHIN * mark.box.height
    return (
        other
        for other in among.touching(box.grown(reach, reach))
        if (other.kind in _STATES) == (mark.kind in _STATES)
        and min(abs(other.box.left - box.left), abs(other.box.top - box.top)) < slack
        and max(abs(other.box.width - box.width), abs(other.box.height - box.height)) < slack
    )


def cells_of(spans: list[Span], links: Links) -> list[Cell]:
    """A mark with no label is a cell of its own."""

    texts = {span for span in spans if not span.mark}

    def may_be_one(a: Span, b: Span) -> bool:
        return {a, b} <= texts and links.chance([a, b], Role.CODE) < _LIKELY_CODE

    chances = {(a, b): own[Relation.CELL] for a, b, own in links.both_ways() if may_be_one(a, b)}
    cells = [Cell(tuple(own)) for own in merged(spans, likeliest(chances, _LIKELY_CELL))]
    bonds = chances_between(cells, links.both_ways(), Relation.CONTROL, pool=max)
    pairs = (pair for pair in likeliest(bonds, _LIKELY_CONTROL) if _is_a_binding(*pair))
    changed: dict[Cell, Cell | None] = {}
    for pair in matched(pairs):
        control, label = sorted(pair, key=lambda cell: not cell.spans[0].mark)
        changed |= {control: None, label: replace(label, control=control.spans[0])}
    return [kept for cell in cells if (kept := changed.get(cell, cell))]


def is_control(cell: Cell) -> bool:
    return bool(cell.spans[0].tokens[0].control)


def _is_a_binding(a: Cell, b: Cell) -> bool:
    return (is_control(a) and not b.spans[0].mark) or (is_control(b) and not a.spans[0].mark)
