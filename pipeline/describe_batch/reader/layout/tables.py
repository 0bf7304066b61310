"""Write aligned columns as a Markdown table, or as labels with their values."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from describe_batch.reader.layout.blocks import (
    Block,
    baseline,
    gaps,
    is_bolder,
    is_monospaced,
    letter_height,
    rows,
    split_at,
)
from describe_batch.reader.layout.flow import joined
from describe_batch.reader.shapes import Box, Span, text_of_tokens

_MARKER = re.compile(r"\W{1,2}|\w{1,2}[.)]")


def as_table(spans: list[Span], rules: Sequence[Box]) -> list[Block]:
    """Nothing, if the spans are better read as plain lines: code, a list, a single row."""
    lines = rows(spans)
    columns = _columns(spans, lines)
    if len(lines) < 2 or len(columns) < 2:
        return []
    extent = Box.around(span.box for span in spans)
    ruled = [rule.centre_y for rule in rules if rule.left < extent.centre_x < rule.right]
    ruled = [y for y in ruled if extent.top < y < extent.bottom]
    is_list = len(columns) == 2 and all(_MARKER.fullmatch(span.text) for span in columns[0])
    if is_list or (is_monospaced(spans) and len(ruled) < 2 and not _has_proportional(columns)):
        return []
    column_of = {id(span): index for index, column in enumerate(columns) for span in column}
    records = _records(lines, ruled, len(columns))
    cells = [
        tuple(
            joined([s.tokens for s in record if column_of[id(s)] == n]) for n in range(len(columns))
        )
        for record in records
    ]
    grid = [list(map(text_of_tokens, row)) for row in cells]
    if len(grid) < 2 or sum(len(record) > 1 for record in records) < max(0.5 * len(grid), 2):
        return []
    body = [span for record in records[1:] for span in record]
    has_header = is_bolder(records[0][-1:], body) or (
        not any(char.isdigit() for char in "".join(grid[0]))
        and len(grid) > 2
        and all(any(char.isdigit() for char in row[-1]) for row in grid[1:])
    )
    if not has_header and (len(columns) == 2 or _alternates_labels(grid)):
        pairs = (row[n : n + 2] for row in cells for n in range(0, len(row), 2))
        return [Block("fields", tuple(filter(any, pairs)), tuple(spans))]
    return [Block("table", tuple(cells), tuple(spans))]


def _has_proportional(columns: list[list[Span]]) -> bool:
    """A table may have one column of identifiers in a fixed font; code is fixed throughout."""
    return any(
        sum(len(span.text) > 4 for span in column) > 0.6 * len(column)
        and not _fits_pitch(column, columns)
        for column in columns
    )


def _fits_pitch(column: list[Span], columns: list[list[Span]]) -> bool:
    pitch = median(span.pitch for other in columns for span in other if span.pitch)
    fitting = [abs(span.box.width / pitch + 0.25 - len(span.text)) < 0.6 for span in column]
    return sum(fitting) > 0.7 * len(fitting)


def _alternates_labels(grid: list[list[str]]) -> bool:
    labels = [cell for row in grid for cell in row[::2] if cell]
    return len(grid[0]) % 2 == 0 and all(label.endswith((":", "：")) for label in labels)


def _columns(spans: list[Span], lines: list[list[Span]]) -> list[list[Span]]:
    # A caption or a merged cell may lie across gutters, so the fullest lines decide them.
    fullest = max(map(len, lines))
    deciding = [span for line in lines if 2 * len(line) > fullest for span in line]
    cuts = [(left + right) / 2 for left, right in gaps(deciding, 0.6 * letter_height(spans))]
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
    parted = [any(above < y < below for y in ruled) for above, below in steps]
    distances = [below - above for above, below in steps]
    between_rows = [d for d, is_parted in zip(distances, parted, strict=True) if is_parted]
    usual = min(between_rows) if len(between_rows) > 1 else sorted(distances)[len(steps) * 4 // 5]
    records = [list(lines[0])]
    for (above, line), distance, is_parted in zip(pairwise(lines), distances, parted, strict=True):
        incomplete = min(len(above), len(line)) < width or len(between_rows) > 2
        if incomplete and not is_parted and distance < 0.85 * usual:
            records[-1] += line
        else:
            records.append(list(line))
    return records
