"""Write each category of a chart with the values that are printed for it."""

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from statistics import median

from describe_batch.reader import geometry
from describe_batch.reader.geometry import letter_height, overlap
from describe_batch.reader.layout.blocks import Block, Cell, Row
from describe_batch.reader.layout.links import Links, Role
from describe_batch.reader.places import Places
from describe_batch.reader.shapes import Box, Span

_LIKELY = 0.5
_TALLEST_PLOT = 90  # cap heights
_WIDEST_PLOT = 240  # cap heights
_SAME_AXIS = 1.5  # cap heights, between the tops of two categories
_OFF_CATEGORY = 0.5  # of the distance between categories
_BESIDE_AN_END = 2  # cap heights, from the first or last category to a value beyond it
_NEXT_BAR = 3.5  # cap heights, from a category's middle to a value of its group
_TURNED = 1.6  # cap heights: how tall a turned label is, and how near its neighbours' top
_LABELS_OF_AN_AXIS = 3


def hung(spans: list[Span]) -> list[Span]:
    """Turned labels that hang from one axis take the places that level ones would have."""
    cap = letter_height(span for span in spans if not span.angle)
    turned = [span for span in spans if span.angle and span.box.height > _TURNED * cap]

    def levelled(span: Span) -> Span:
        tops = [s.box.top for s in turned if abs(s.box.top - span.box.top) < _TURNED * cap]
        if len(tops) < _LABELS_OF_AN_AXIS:
            return span
        x = span.box.right - cap / 2 if span.angle < 0 else span.box.left + cap / 2
        return replace(span, box=Box(x - cap / 2, min(tops), x + cap / 2, min(tops) + cap))

    changed = {span: levelled(span) for span in turned}
    return [changed.get(span, span) for span in spans]


def upright_charts(cells: list[Cell], links: Links) -> tuple[list[Block], list[Cell]]:
    """Those of columns or lines over an axis; and the cells that are in none."""
    categories = Places(c for c in cells if links.chance(c.spans, Role.COLUMN_CATEGORY) > _LIKELY)
    values = defaultdict[Cell, list[Cell]](list)
    axes = {category: _axis_of(category, categories) for category in categories}
    for cell in cells:
        if links.chance(cell.spans, Role.COLUMN_VALUE) > _LIKELY and (
            category := _category_of(cell, categories, axes)
        ):
            values[category].append(cell)
    blocks, taken = [], set[Cell]()
    for category in values:
        if category not in taken:
            axis = [own for own in axes[category] if own not in taken]
            lines = [(own, *_in_series_order(own, values.get(own, []))) for own in axis]
            taken.update(cell for line in lines for cell in line)
            blocks.append(_block(lines))
    return blocks, [cell for cell in cells if cell not in taken]


def _axis_of(category: Cell, categories: Places[Cell]) -> list[Cell]:
    cap = category.spans[0].box.height
    near = categories.touching(category.box.grown(_WIDEST_PLOT * cap, cap))
    level = (cell for cell in near if abs(cell.box.top - category.box.top) < _SAME_AXIS * cap)
    return sorted(level, key=lambda cell: cell.box.left)


def _category_of(
    value: Cell, categories: Places[Cell], axes: dict[Cell, list[Cell]]
) -> Cell | None:
    """On the first axis below it, or else above. A value between two categories has none."""
    box, cap = value.box, value.spans[0].box.height
    near = categories.touching(box.grown(_TALLEST_PLOT * cap / 6, _TALLEST_PLOT * cap))
    if not (facing := [cell for cell in near if cell.box.top > box.centre_y] or near):
        return None
    axis = axes[min(facing, key=lambda cell: abs(cell.box.top - box.centre_y))]
    nearest = min(axis, key=lambda cell: abs(cell.box.centre_x - box.centre_x))
    steps = [b.box.centre_x - a.box.centre_x for a, b in pairwise(axis)]
    reach = _OFF_CATEGORY * median(steps) if steps else nearest.box.width
    if not axis[0].box.centre_x < box.centre_x < axis[-1].box.centre_x:
        reach = max(reach, _BESIDE_AN_END * cap + box.width / 2)
    return nearest if abs(nearest.box.centre_x - box.centre_x) < reach else None


def _in_series_order(category: Cell, values: list[Cell]) -> list[Cell]:
    """Bars side by side go from left to right, and all else from the bottom up.

    Lines may have points between two labels of the axis. Those values belong to neither.
    """
    across = sorted(values, key=lambda cell: cell.box.centre_x)
    if all(b.box.centre_x - a.box.centre_x > 0.6 * a.box.width for a, b in pairwise(across)):
        return across
    nearest = min(values, key=lambda cell: abs(cell.box.centre_x - category.box.centre_x)).box
    own = (cell for cell in values if overlap(cell.box, nearest) > 0)
    return sorted(own, key=lambda cell: -cell.box.centre_y)


def lying_charts(rows: list[Row], links: Links) -> tuple[list[Block], list[Row]]:
    """A block for each category whose bars lie; and the other rows."""

    def count(row: Row, role: Role) -> int:
        return sum(links.chance(cell.spans, role) > _LIKELY for cell in row.cells)

    named = {row: list(row.cells) for row in rows if count(row, Role.ROW_CATEGORY)}
    places, taken = Places(named), set[Row]()
    for row in rows:
        if row not in named and count(row, Role.ROW_VALUE) == len(row.cells):
            cap = row.spans[0].box.height
            near = places.touching(row.box.grown(_TALLEST_PLOT * cap, _NEXT_BAR * cap))
            if before := [other for other in near if other.cells[0].box.right < row.box.left]:
                nearest = min(before, key=lambda r: abs(r.cells[0].box.centre_y - row.box.centre_y))
                named[nearest] += row.cells
                taken.add(row)
    charted = {row: cells for row, cells in named.items() if len(cells) > 1}
    blocks = [_block([_category_first(cells, links)]) for cells in charted.values()]
    return blocks, [row for row in rows if row not in taken and row not in charted]


def _category_first(cells: list[Cell], links: Links) -> tuple[Cell, ...]:
    first = next(cell for cell in cells if links.chance(cell.spans, Role.ROW_CATEGORY) > _LIKELY)
    bars = geometry.rows(cell for cell in cells if cell is not first)
    return first, *(cell for bar in bars for cell in bar)


def _block(lines: list[tuple[Cell, ...]]) -> Block:
    spans = tuple(span for line in lines for cell in line for span in cell.spans)
    return Block("chart", tuple(tuple(cell.tokens for cell in line) for line in lines), spans)
