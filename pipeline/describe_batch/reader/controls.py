"""Write check boxes, radio buttons and switches before their labels, and ticks in their cells."""

from collections.abc import Iterator
from dataclasses import replace

from describe_batch.reader.layout.blocks import spaced
from describe_batch.reader.layout.geometry import ByHeight, are_aligned, letter_height, overlap
from describe_batch.reader.places import Places
from describe_batch.reader.shapes import Box, Mark, Span, Token

_WRITTEN = {"on": "[x]", "off": "[ ]", "tick": "✓", "cross": "✗"}
_SURE = 0.93
# In heights of capital letters:
_TO_ITS_LABEL, _BESIDE_A_WORD, _NEXT_ROW, _SMALLEST, _LARGEST = 2.4, 1.6, 9, 0.85, 4.5
_TO_ITS_TITLE, _LARGER = 2.4, 1.04


def with_marks(spans: list[Span], marks: list[Mark]) -> list[Span]:
    by_height = ByHeight(spans)
    controls = ByHeight(mark for mark in marks if mark.kind in ("on", "off"))
    owners: dict[Span, Mark] = {}
    unlabelled = []
    for control in controls:
        if label := _label_after(control, by_height):
            owners.setdefault(label, control)
        else:
            unlabelled.append(control)
    cells = list(_in_cells([m for m in marks if m.kind in ("tick", "cross")], by_height))
    for control in unlabelled:
        before = [s for s in by_height.level_with(control.box) if s.box.right < control.box.left]
        # With no label beside it, it is more often an icon that looks like a control.
        if not before or control.certainty < _SURE or not _suits(control, before[0]):
            continue
        label = _title_of(max(before, key=lambda span: span.box.right), by_height)
        # Under a column's head, the text on its left is another cell and not its label.
        in_a_row = [other for other in controls.level_with(control.box) if other in unlabelled]
        if len(in_a_row) > 1 and _have_nothing_between(in_a_row, by_height):
            cells.append(control)
        else:
            owners.setdefault(label, control)
    size = letter_height(spans)
    labelled = [_labelled(span, owners[span]) if span in owners else span for span in spans]
    return labelled + [_as_span(mark, size) for mark in cells]


def _suits(control: Mark, label: Span) -> bool:
    return _SMALLEST < control.box.height / label.box.height < _LARGEST


def _label_after(control: Mark, spans: ByHeight[Span]) -> Span | None:
    near = [
        span
        for span in spans.level_with(control.box)
        if -span.box.height / 2
        <= span.box.left - control.box.right
        < _TO_ITS_LABEL * span.box.height
    ]
    return next((span for span in near if _suits(control, span)), None)


def _title_of(line: Span, spans: ByHeight[Span]) -> Span:
    """A switch may stand level with an explanation, under the larger title that it is for."""
    upper = line
    for _ in range(3):
        above = spans.above(upper.box, _TO_ITS_TITLE * line.box.height)
        if not above or not are_aligned(above.box, line.box):
            break
        if (upper := above).box.height > _LARGER * line.box.height:
            return upper
    return line


def _have_nothing_between(row: list[Mark], spans: ByHeight[Span]) -> bool:
    boxes = Box.around(control.box for control in row)
    return not spans.inside(boxes)


def _in_cells(marks: list[Mark], spans: ByHeight[Span]) -> Iterator[Mark]:
    """A cross may close a window or delete a row. Only among ticks is it data."""

    def is_a_cell(mark: Mark) -> bool:
        line = spans.level_with(mark.box)
        is_apart = all(-overlap(s.box, mark.box) > _BESIDE_A_WORD * s.box.height for s in line)
        return bool(line) and is_apart

    cells = Places(filter(is_a_cell, marks))
    for mark in cells:
        column = cells.touching(mark.box.grown(0, _NEXT_ROW * mark.box.height))
        if len(column) > 1 and any(other.kind == "tick" for other in column):
            yield mark


def _labelled(label: Span, control: Mark) -> Span:
    tokens = Token(_WRITTEN[control.kind], control.box), *spaced(label.tokens, 1)
    box = replace(label.box, left=min(label.box.left, control.box.left))
    return replace(label, box=box).with_tokens(tokens)


def _as_span(mark: Mark, size: float) -> Span:
    text, middle = _WRITTEN[mark.kind], mark.box.centre_y
    box = replace(mark.box, top=middle - size / 2, bottom=middle + size / 2)
    return Span(box, mark.box, text, (Token(text, mark.box),))
