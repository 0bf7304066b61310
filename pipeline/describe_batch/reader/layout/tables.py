"""Write aligned columns as a Markdown table, or as labels with their values."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median

from describe_batch.reader.layout.blocks import (
    Block,
    Cell,
    Cells,
    is_bolder,
    is_figure,
    is_monospaced,
)
from describe_batch.reader.layout.flow import joined
from describe_batch.reader.layout.geometry import (
    are_aligned,
    baseline,
    gaps,
    letter_height,
    rows,
    split_at,
)
from describe_batch.reader.layout.pairs import is_label
from describe_batch.reader.shapes import Box, Span

_MARKER = re.compile(r"\W{1,2}|\w{1,2}[.)]")
_NARROWEST_GUTTER = 0.6
_WRAPPED = 0.85  # of the usual step between rows
_TIGHT_LEADING = 2
_CENTRED, _LINED_UP, _SAME_BASELINE = 1.5, 0.8, 0.35
_FILLED, _MOST, _MOST_FIT = 0.45, 0.6, 0.7  # shares
_BEARINGS, _FITS_THE_GRID = 0.25, 0.6  # of a character's width

Record = list[list[Span]]
"""The spans of each cell of a row."""


def as_table(spans: list[Span], rules: Sequence[Box]) -> list[Block]:
    """Nothing, if the spans are better read as plain lines: code, a list, a single row."""
    lines = rows(spans)
    columns = _columns(spans, lines)
    if len(lines) < 2 or len(columns) < 2:
        return []
    extent = Box.around(span.box for span in spans)
    ruled = sorted(rule.centre_y for rule in rules if rule.left < extent.centre_x < rule.right)
    ruled = [y for y in ruled if extent.top < y < extent.bottom]
    is_list = len(columns) == 2 and all(_MARKER.fullmatch(span.text) for span in columns[0])
    if is_list or (is_monospaced(spans) and len(ruled) < 2 and not _has_proportional(columns)):
        return []
    if not ruled and _are_wrapped_labels(lines, columns):
        return [Block("text", ((_cell(column),),), tuple(column)) for column in columns]
    groups = _group_headers(lines, columns)
    column_of = {span: index for index, column in enumerate(columns) for span in column}
    records: list[Record] = []
    for merged in _records(lines[bool(groups) :], ruled, len(columns)):
        records.append([[] for _ in columns])
        for span in merged:
            records[-1][column_of[span]].append(span)
    if len(records) < 2 or sum(sum(map(bool, r)) > 1 for r in records) < max(len(records) / 2, 2):
        return []
    if not _is_regular(records) or (len(columns) > 2 and not _share_baselines(lines)):
        return []
    if groups:
        return [Block("table", tuple(map(_cells, [groups, *records])), tuple(spans), 2)]
    if _are_captioned_figures(records):
        return [Block("fields", tuple(map(_cells, zip(*records, strict=True))), tuple(spans))]
    if len(records) == len(columns) == 2 and not ruled and not _are_flush(records):
        return []
    if not _has_header(records) and (len(columns) == 2 or _alternates_labels(records)):
        return list(_fields(records, is_ruled=len(ruled) > 1))
    return [Block("table", tuple(map(_cells, records)), tuple(spans))]


def _are_flush(records: list[Record]) -> bool:
    return all(are_aligned(a[0].box, b[0].box) for a, b in zip(*records, strict=True))


def _share_baselines(lines: list[list[Span]]) -> bool:
    """The figures along a chart's lines are only roughly level."""
    is_level = [
        abs(a.box.bottom - b.box.bottom) < _SAME_BASELINE * max(a.box.height, b.box.height)
        for line in lines
        for a, b in pairwise(line)
    ]
    return sum(is_level) >= _MOST_FIT * len(is_level)


def _is_regular(records: list[Record]) -> bool:
    """A menu over a toolbar, or a chart's two axes, only happen to leave the same gaps."""
    cells = [
        [Box.around(s.box for s in cell) for cell in column if cell]
        for column in zip(*records, strict=True)
    ]
    filled = sum(map(len, cells))
    lined_up = sum(
        any(
            are_aligned(a, b, _LINED_UP)
            for b in (*column[max(n - 3, 0) : n], *column[n + 1 : n + 4])
        )
        for column in cells
        for n, a in enumerate(column)
    )
    heads = sum(map(bool, records[0])) * (len(records) > 2)
    return filled > _FILLED * len(records) * len(cells) and lined_up >= _MOST * (filled - heads)


def _cell(spans: list[Span]) -> Cell:
    return joined([span.tokens for line in rows(spans) for span in line])


def _cells(record: Sequence[list[Span]]) -> Cells:
    return tuple(map(_cell, record))


def _has_header(records: list[Record]) -> bool:
    def has_digit(spans: list[Span]) -> bool:
        return any(char.isdigit() for span in spans for char in span.text)

    top, *rest = ([span for cell in record for span in cell] for record in records)
    if top[0].text.endswith((":", "：")):
        return False
    return is_bolder(top[-1:], [span for row in rest for span in row]) or (
        not has_digit(top) and len(rest) > 1 and all(has_digit(row[-1]) for row in records[1:])
    )


def _fields(records: list[Record], is_ruled: bool) -> Iterator[Block]:
    """Two things side by side are a label and its value only if something tells them apart."""
    pairs = [
        row[n : n + 2] for row in records for n in range(0, len(row), 2) if any(row[n : n + 2])
    ]

    def is_told_apart(label: list[Span], value: list[Span]) -> bool:
        if not (label and value) or label[0].text.startswith(("[x]", "[ ]")):
            return False
        has_digit = any(map(str.isdigit, value[0].text)) and not any(
            map(str.isdigit, label[0].text)
        )
        differs = has_digit or is_ruled or is_bolder(label, value) or is_bolder(value, label)
        return label[-1].text.endswith((":", "：", "=")) or (is_label(label[0]) and differs)

    told = [is_told_apart(*pair) for pair in pairs]
    is_a_form = sum(told) >= max(len(pairs) / 2, 2)
    for is_pair, group in groupby(
        zip(pairs, told, strict=True),
        key=lambda found: is_a_form and (found[1] or all(map(is_label, found[0][0]))),
    ):
        alike = [pair for pair, _ in group]
        spans = tuple(span for pair in alike for cell in pair for span in cell)
        yield Block("fields" if is_pair else "text", tuple(map(_cells, alike)), spans)


def _are_captioned_figures(records: list[Record]) -> bool:
    """A row of captions over a row of larger figures, as on gauges."""
    return len(records) == 2 and all(
        len(caption) == len(figure) == 1
        and is_label(caption[0])
        and is_figure(figure[0])
        and figure[0].box.height > _CENTRED * caption[0].box.height
        for caption, figure in zip(*records, strict=True)
    )


def _are_wrapped_labels(lines: list[list[Span]], columns: list[list[Span]]) -> bool:
    """A legend or a chart's column heads: a few tight lines, each column of which reads on."""
    size = letter_height(lines[0])
    is_tight = all(baseline(b) - baseline(a) < _TIGHT_LEADING * size for a, b in pairwise(lines))
    later = [
        span.text for column in columns for span in sorted(column, key=lambda s: s.box.top)[1:]
    ]
    reads_on = all(text[0].isalpha() for text in later) and (
        sum(text[0].islower() for text in later) >= len(later) / 2 or "".join(later).isupper()
    )
    is_open = not any(span.text.endswith(":") for span in lines[0])
    return len(lines) <= 3 and is_tight and reads_on and is_open


def _group_headers(lines: list[list[Span]], columns: list[list[Span]]) -> Record:
    """The top line, each cell repeated in the columns that it spans; nothing unless one spans."""
    top = set(lines[0])
    below = [[span.box for span in column if span not in top] for column in columns]
    if len(lines) < 3 or len(top) >= len(columns) or not all(below):
        return []
    extents, record = list(map(Box.around, below)), [list[Span]() for _ in columns]
    for span in lines[0]:
        free = next(n for n in range(len(columns), -1, -1) if n == 0 or record[n - 1])
        ranges = [
            (a, b) for a in range(free, len(columns)) for b in range(a, min(a + 8, len(columns)))
        ]
        offsets = {
            r: abs((extents[r[0]].left + extents[r[1]].right) / 2 - span.box.centre_x)
            for r in ranges
        }
        centred = [r for r in ranges if offsets[r] < _CENTRED * 2 * span.box.height]
        if not centred:
            return []
        first, last = min(centred, key=lambda r: (r[0] > max(free, 1), r[1] - r[0]))
        record[first : last + 1] = [[span]] * (last + 1 - first)
    is_over_heads = not any(map(is_figure, lines[0])) and all(record[1:])
    return record if is_over_heads and sum(map(len, record)) > len(top) > 1 else []


def _has_proportional(columns: list[list[Span]]) -> bool:
    """A table may have one column of identifiers in a fixed font; code is fixed throughout."""
    return any(
        sum(len(span.text) > 4 for span in column) > _MOST * len(column)
        and not _fits_pitch(column, columns)
        for column in columns
    )


def _fits_pitch(column: list[Span], columns: list[list[Span]]) -> bool:
    pitch = median(span.pitch for other in columns for span in other if span.pitch)
    fitting = [
        abs(span.box.width / pitch + _BEARINGS - len(span.text)) < _FITS_THE_GRID for span in column
    ]
    return sum(fitting) > _MOST_FIT * len(fitting)


def _alternates_labels(records: list[Record]) -> bool:
    labels = [cell[-1].text for row in records for cell in row[::2] if cell]
    return len(records[0]) % 2 == 0 and all(label.endswith((":", "：")) for label in labels)


def _columns(spans: list[Span], lines: list[list[Span]]) -> list[list[Span]]:
    # A caption or a merged cell may lie across gutters, so the fullest lines decide them.
    fullest = max(map(len, lines))
    deciding = [
        span
        for line in lines
        if 2 * len(line) > fullest
        and (line is not lines[0] or len(line) == fullest or len(lines) < 3)
        for span in line
    ]
    cuts = [
        (left + right) / 2
        for left, right in gaps(deciding, _NARROWEST_GUTTER * letter_height(spans))
    ]
    line_of = {id(span): index for index, line in enumerate(lines) for span in line}
    columns: list[list[Span]] = []
    for column in split_at(spans, cuts):
        # A centred header over left-aligned cells looks like a column of its own.
        used = {line_of[id(span)] for span in columns[-1]} if columns else set()
        mine = {line_of[id(span)] for span in column}
        if columns and not used & mine and {0} in (used, mine):
            columns[-1] += column
        else:
            columns.append(column)
    return columns


def _records(lines: list[list[Span]], ruled: list[float], width: int) -> list[list[Span]]:
    """Merge the lines of wrapped cells, which lie closer than rows do and have no rule between."""
    steps = [(baseline(a), baseline(b)) for a, b in pairwise(lines)]
    parted = [bisect_left(ruled, below) > bisect_right(ruled, above) for above, below in steps]
    distances = [below - above for above, below in steps]
    between_rows = [d for d, is_parted in zip(distances, parted, strict=True) if is_parted]
    usual = min(between_rows) if len(between_rows) > 1 else sorted(distances)[len(steps) * 4 // 5]
    records = [list(lines[0])]
    for (above, line), distance, is_parted in zip(pairwise(lines), distances, parted, strict=True):
        incomplete = min(len(above), len(line)) < width or len(between_rows) > 2
        starts_the_body = len(line) == width > 2 and all(map(is_figure, line[1:]))
        if incomplete and not (is_parted or starts_the_body) and distance < _WRAPPED * usual:
            records[-1] += line
        else:
            records.append(list(line))
    return records
