"""Bind labels to values that stand above or below them: form fields, figures, chart bars."""

import re
from bisect import bisect_left
from statistics import pstdev

from describe_batch.reader.layout.blocks import Block, Item, Panel, rows
from describe_batch.reader.shapes import Box, Span

_FIGURE = re.compile(r"[^\w\s]{0,2} ?\d[\d.,: ]*(?:[^\W\d]|[%/€]){0,5}(?: ?\d+[a-z]{1,3})?")
_MAX_LABEL_WORDS = 6


def pair_up(spans: list[Span], areas: list[Box]) -> list[Item]:
    free = sorted(spans, key=lambda span: span.box.bottom)
    panels: list[Item] = []

    def bind(box: Box, block: Block) -> None:
        if all(span in free for span in block.spans):
            panels.append(Panel(box, (block,)))
            for span in block.spans:
                free.remove(span)

    for row in rows(spans):
        if chart := _bar_chart(row, free):
            bind(chart.box, chart)
    for area in areas:
        if field := _form_field(area, free):
            bind(Box.around([area, field.box]), field)
    for span in list(free):
        if figure := _headline_figure(span, free):
            bind(figure.box, figure)
    return [*free, *panels]


def _above(box: Box, spans: list[Span], reach: float) -> Span | None:
    """The nearest span over `box`; `spans` are sorted by their baselines."""
    index = bisect_left(spans, box.top + 1, key=lambda span: span.box.bottom)
    for span in reversed(spans[max(index - 200, 0) : index]):
        if span.box.bottom < box.top - reach:
            break
        if span.box.left < box.right and box.left < span.box.right:
            return span
    return None


def _is_label(span: Span) -> bool:
    short = len(span.text.split()) <= _MAX_LABEL_WORDS
    return short and any(map(str.isalpha, span.text)) and not span.text.endswith((".", "!", "。"))


def _form_field(area: Box, spans: list[Span]) -> Block | None:
    inside = [span for span in spans if area.holds(span.box)]
    if len(inside) != 1:
        return None
    value, size = inside[0], inside[0].box.height
    padding = value.box.left - area.left
    is_button = area.right - value.box.right < padding + size
    label = _above(area, spans, 1.8 * size)
    if is_button or area.height > 5 * size or padding > 2.5 * size or not label:
        return None
    flush = abs(label.box.left - area.left) < 0.6 * padding
    if not (flush and _is_label(label) and label.box.height < 1.25 * size):
        return None
    return Block("fields", ((label.tokens, value.tokens),), (label, value))


def _headline_figure(value: Span, spans: list[Span]) -> Block | None:
    """A large number under a small caption, as dashboards show them."""
    label = _FIGURE.fullmatch(value.text) and _above(value.box, spans, 2 * value.box.height)
    if not label or not _is_label(label) or _FIGURE.fullmatch(label.text):
        return None
    a, b = label.box, value.box
    aligned = min(abs(a.left - b.left), abs(a.centre_x - b.centre_x)) < a.height
    if not (aligned and b.height > 1.4 * a.height):
        return None
    return Block("fields", ((label.tokens, value.tokens),), (label, value))


def _bar_chart(labels: list[Span], spans: list[Span]) -> Block | None:
    """Evenly spaced labels, each with a number centred somewhere over it at the end of its bar."""
    if len(labels) < 3:
        return None
    bars = []
    for label in labels:
        size = label.box.height
        value = _above(label.box, spans, 70 * size)
        centred = value and abs(value.box.centre_x - label.box.centre_x) < 0.5 * size
        if value and centred and _FIGURE.fullmatch(value.text):
            bars.append((value, label))
    if len(bars) < max(3, 0.6 * len(labels)):
        return None
    if pstdev(value.box.bottom for value, _ in bars) < labels[0].box.height:
        return None
    lines = tuple((value.tokens, label.tokens) for value, label in bars)
    return Block("chart", lines, tuple(span for bar in bars for span in bar))
