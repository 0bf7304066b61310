"""Bind labels to values that stand under them: form fields and headline figures."""

from collections.abc import Iterator, Sequence

from describe_batch.reader.layout.blocks import Block, is_figure
from describe_batch.reader.layout.geometry import ByHeight
from describe_batch.reader.shapes import Box, Span

_MAX_LABEL_WORDS = 6
_TALLEST_INPUT, _WIDEST_PADDING, _LABEL_TO_INPUT = 5, 2.5, 2.4
_GRID = 4  # pixels
_FLUSH = 0.6  # of the input's padding
_LARGEST_LABEL = 1.25
_CAPTION_TO_FIGURE, _HEADLINE = 2.4, 1.4


def pairs_in(spans: Sequence[Span], areas: Sequence[Box]) -> Iterator[tuple[Box, Block]]:
    """Each with the room that it takes. They may share spans; the first has the better claim."""
    by_height = ByHeight(spans)
    floors = {(round(area.left / _GRID), round(area.bottom / _GRID)) for area in areas}
    for area in areas:
        # A box right under another one is a table's cell, not an input.
        is_cell = any(
            (round(area.left / _GRID), round(area.top / _GRID) - n) in floors for n in (0, 1)
        )
        if not is_cell and (field := _form_field(area, by_height)):
            yield Box.around([area, field.box]), field
    for span in filter(is_figure, spans):
        if figure := _headline_figure(span, by_height):
            yield figure.box, figure


def is_label(span: Span) -> bool:
    short = len(span.tokens) <= _MAX_LABEL_WORDS and not span.text.startswith(("[x] ", "[ ] "))
    is_wordy = any(map(str.isalpha, span.text)) and not is_figure(span)
    return short and is_wordy and not span.text.endswith((".", "!", "。"))


def _form_field(area: Box, spans: ByHeight[Span]) -> Block | None:
    inside = spans.inside(area)
    if len(inside) != 1:
        return None
    value, size = inside[0], inside[0].box.height
    padding = value.box.left - area.left
    is_button = area.right - value.box.right < padding + size
    if is_button or area.height > _TALLEST_INPUT * size or padding > _WIDEST_PADDING * size:
        return None
    label = spans.above(area, _LABEL_TO_INPUT * size)
    if not label or not is_label(label) or label.box.height > _LARGEST_LABEL * size:
        return None
    is_flush = abs(label.box.left - area.left) < _FLUSH * padding
    return _pair(label, value) if is_flush else None


def _headline_figure(value: Span, spans: ByHeight[Span]) -> Block | None:
    """A large number under a small caption, as dashboards show them."""
    label = spans.above(value.box, _CAPTION_TO_FIGURE * value.box.height)
    if not label or not is_label(label):
        return None
    a, b = label.box, value.box
    is_aligned = min(abs(a.left - b.left), abs(a.centre_x - b.centre_x)) < a.height
    return _pair(label, value) if is_aligned and b.height > _HEADLINE * a.height else None


def _pair(label: Span, value: Span) -> Block:
    return Block("fields", ((label.tokens, value.tokens),), (label, value))
