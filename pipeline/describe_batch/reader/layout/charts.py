"""Bind each category of a bar chart to the values that are printed on its bars."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from statistics import median, pstdev
from typing import NamedTuple

from describe_batch.reader.layout.blocks import Block, is_figure
from describe_batch.reader.layout.flow import joined
from describe_batch.reader.layout.geometry import ByHeight, are_aligned, overlap, rows, split_at
from describe_batch.reader.shapes import Box, Span

_ROUND_NUMBER = re.compile(r"\W?(\d{0,2}[05])[%KMB]?")
_THICKEST_BAR = 6
_NEXT_CATEGORY = 7  # the furthest that it may be
_LABELS_ALIGNED = 0.8
_WRAPPED_LABEL = 2  # the furthest that a line of it may be from the next
_BARS_DIFFER = 0.5
_TALLEST_CHART = 70
_UNDER_ITS_BAR = 0.5
_LABEL_TO_BAR = 9
_BESIDE_TWO_LINES, _AXIS_TO_LABEL, _BAR_TO_VALUE = 1.5, 3, 2.5
_SHARE_WITH_BARS = 0.5


class _Fill(NamedTuple):
    box: Box


class _Category(NamedTuple):
    label: list[Span]
    values: list[Span]

    @property
    def box(self) -> Box:
        return Box.around(span.box for span in (*self.label, *self.values))


def charts_in(spans: Sequence[Span], fills: Sequence[Box]) -> Iterator[Block]:
    """Blocks may share spans; the first has the better claim."""
    lines, by_height, bars = rows(spans), ByHeight(spans), ByHeight(map(_Fill, fills))
    for stack in _stacks(lines):
        if _has_bars_across(stack, bars) and not _is_a_scale(stack):
            yield _block(_with_wrapped_labels(stack, by_height))
    for line in reversed(lines):
        if categories := _under_bars(line, by_height, bars):
            yield _block(categories)


def _block(categories: list[_Category]) -> Block:
    lines = tuple(
        (joined([span.tokens for span in label]), *(value.tokens for value in values))
        for label, values in categories
    )
    return Block("chart", lines, tuple(s for label, values in categories for s in label + values))


def _stacks(lines: list[list[Span]]) -> list[list[_Category]]:
    """Runs of labels, one under the other, that each have only figures to their right."""
    stacks: list[list[_Category]] = []
    for line in lines:
        starts = [n for n, span in enumerate(line) if n == 0 or not is_figure(span)]
        for start in starts:
            label, values = line[start], list(takewhile(is_figure, line[start + 1 :]))
            above = (stack for stack in stacks[-8:] if _is_next(stack[-1].label[0].box, label.box))
            if values and (stack := next(above, None)):
                stack.append(_Category([label], values))
            elif values:
                stacks.append([_Category([label], values)])
    return [stack for stack in stacks if len(stack) > 1]


def _is_a_scale(stack: list[_Category]) -> bool:
    """Round numbers that fall down the page are an axis, and the figures beside them a line's."""
    ticks = [_ROUND_NUMBER.fullmatch(found.label[0].text) for found in stack]
    numbers = [int(tick[1]) for tick in ticks if tick]
    return len(numbers) > max(len(stack) / 2, 2) and numbers == sorted(numbers, reverse=True)


def _is_next(above: Box, label: Box) -> bool:
    is_near = 0 < label.top - above.bottom < _NEXT_CATEGORY * label.height
    return is_near and (are_aligned(above, label, _LABELS_ALIGNED) or overlap(above, label) > 0)


def _has_bars_across(stack: list[_Category], fills: ByHeight[_Fill]) -> bool:
    """A table's cells are filled too, but all to the same length."""
    ends = []
    for (label,), values in stack:
        size, middle = label.box.height, values[0].box.centre_y
        bars = [
            fill.box
            for fill in fills.between(middle - size, middle + size)
            if label.box.right - 1 < fill.box.left < values[-1].box.right + _LABEL_TO_BAR * size
            and size <= fill.box.height < _THICKEST_BAR * size
        ]
        if bars:
            first = min(bars, key=lambda bar: bar.left)
            ends.append((first.left, first.right))
    is_a_form = any(label.text.endswith(":") for (label,), _ in stack[1:])
    if is_a_form or len(ends) < max(_SHARE_WITH_BARS * len(stack), 2):
        return False
    spread: float = max(map(pstdev, zip(*ends, strict=True)))
    return spread > _BARS_DIFFER * stack[0].label[0].box.height


def _with_wrapped_labels(stack: list[_Category], spans: ByHeight[Span]) -> list[_Category]:
    """A label of two lines has its values beside either of them, or between the two."""
    size, extent = stack[0].label[0].box.height, Box.around(found.box for found in stack)
    labels = Box.around(found.label[0].box for found in stack)
    taken = {span for label, values in stack for span in label + values}
    reach = _NEXT_CATEGORY * size
    near = [s for s in spans.between(extent.top - reach, extent.bottom + reach) if s not in taken]
    loose = [s for s in near if s.box.right < labels.right + size and overlap(s.box, labels) > 0]
    found = list(stack)
    for values in rows(s for s in near if is_figure(s) and s.box.left > labels.right):
        lines = [
            s
            for s in loose
            if abs(s.box.centre_y - values[0].box.centre_y) < _BESIDE_TWO_LINES * size
        ]
        if len(lines) > 1 and len(values) <= max(len(other.values) for other in stack):
            found.append(_Category(lines, values))
            loose = [span for span in loose if span not in lines]
    found.sort(key=lambda category: category.box.top)
    pitch = min(b.values[0].box.top - a.values[0].box.top for a, b in pairwise(found))
    for span in loose:
        nearest = min(found, key=lambda other: abs(other.label[0].box.top - span.box.top))
        distance = min(abs(line.box.top - span.box.top) for line in nearest.label)
        if distance < min(_WRAPPED_LABEL * size, pitch / 2):
            nearest.label.append(span)
            nearest.label.sort(key=lambda line: line.box.top)
    return found


def _under_bars(
    labels: list[Span], spans: ByHeight[Span], fills: ByHeight[_Fill]
) -> list[_Category]:
    """Labels in a row, with upright bars standing on them and figures centred on those bars."""
    size, floor = labels[0].box.height, min(label.box.top for label in labels)
    if len(labels) < 2:
        return []
    bars = [
        fill.box
        for fill in fills.between(floor - _TALLEST_CHART * size, floor)
        if 0 <= floor - fill.box.bottom < _AXIS_TO_LABEL * size and fill.box.width > size
    ]
    pitch = median(b.box.centre_x - a.box.centre_x for a, b in pairwise(labels))
    bars = [bar for bar in bars if bar.width < pitch]
    stacks = [_stacked_on(bar, fills, size) for bar in bars]
    if (
        len(bars) < 2
        or max(pstdev(box.top for box in boxes) for boxes in zip(*stacks, strict=False)) < size
    ):
        return []
    bars = list(map(Box.around, stacks))
    gap = Box(labels[0].box.left, max(bar.bottom for bar in bars), labels[-1].box.right, floor)
    if spans.inside(gap):  # then these are not the labels' first lines
        return []
    values = [
        value for bar in sorted(bars, key=lambda bar: bar.left) for value in _on(bar, spans, size)
    ]
    cuts = [(a.box.centre_x + b.box.centre_x) / 2 for a, b in pairwise(labels)]
    found = [
        _Category(_with_lines_below(label, spans, pitch), own)
        for label, near in zip(labels, split_at(dict.fromkeys(values), cuts), strict=True)
        if (own := [v for v in near if abs(v.box.centre_x - label.box.centre_x) < pitch / 2])
    ]
    # With more bars than labels, as on a time axis, a label is not its bars' category.
    is_even = all(
        abs(Box.around(v.box for v in own).centre_x - label[0].box.centre_x) < size
        for label, own in found
    )
    return found if len(found) > 1 and is_even else []


def _stacked_on(bar: Box, fills: ByHeight[_Fill], size: float) -> list[Box]:
    """The bar, and the pieces on top of it."""
    stack = [bar]
    for fill in reversed(fills.between(bar.top - _TALLEST_CHART * size, bar.top)):
        is_in_line = max(abs(fill.box.left - bar.left), abs(fill.box.right - bar.right)) < size / 2
        if is_in_line and abs(stack[-1].top - fill.box.bottom) < _BAR_TO_VALUE * size:
            stack.append(fill.box)
    return stack


def _with_lines_below(label: Span, spans: ByHeight[Span], pitch: float) -> list[Span]:
    lines, size = [label], label.box.height
    for span in spans.between(label.box.bottom, label.box.bottom + _NEXT_CATEGORY * size):
        is_centred = abs(span.box.centre_x - label.box.centre_x) < size and span.box.width < pitch
        if is_centred and span.box.top - lines[-1].box.top < _WRAPPED_LABEL * size:
            lines.append(span)
    return lines


def _on(bar: Box, spans: ByHeight[Span], size: float) -> list[Span]:
    near = reversed(spans.between(bar.top - _BAR_TO_VALUE * size, bar.bottom))
    slack = max(_UNDER_ITS_BAR * size, bar.width / 4)
    return [s for s in near if is_figure(s) and abs(s.box.centre_x - bar.centre_x) < slack]
