"""From rows whose cells are linked in columns to tables."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import median

from describe_batch.reader.geometry import overlap
from describe_batch.reader.layout.blocks import Block, Cell, Row, Tokens
from describe_batch.reader.layout.cells import is_control
from describe_batch.reader.layout.groups import chances_between, likeliest, merged
from describe_batch.reader.layout.links import Links, Relation, Role
from describe_batch.reader.places import Places
from describe_batch.reader.shapes import Box

_LIKELY_COLUMN = 0.5
_LIKELY_HEADER = 0.4
_LIKELY_SECOND_HEADER = 0.5
_LIKELY_GROUPS = 0.1
_TO_GROUPS = 2.5  # cap heights
_LEAST_FILLED = 0.35  # of a grid's cells

Grid = list[list[Cell | None]]


def tables_among(rows: list[Row], links: Links) -> tuple[list[Block], list[Row]]:
    """The tables, and the rows that are in none."""
    chances = chances_between(rows, links.downwards, Relation.COLUMN, pool=_upper_mean)
    cells = [cell for row in rows for cell in row.cells]
    columns = chances_between(cells, links.downwards, Relation.COLUMN, pool=max)
    stacks = merged(rows, likeliest(chances, _LIKELY_COLUMN))
    stack_of = {cell: n for n, stack in enumerate(stacks) for row in stack for cell in row.cells}
    pairs = [list[tuple[Cell, Cell]]() for _ in stacks]
    for a, b in likeliest(columns, _LIKELY_COLUMN):
        if stack_of[a] == stack_of[b]:
            pairs[stack_of[a]].append((a, b))
    tables, rest = list[Block](), list[Row]()
    alone = Places(stack[0] for stack in stacks if len(stack) == 1)
    for stack, own in zip(stacks, pairs, strict=True):
        lines = _rejoined(stack)
        groups = _groups_over(lines[0], alone, links) if len(lines) > 2 else None
        if sum(len(row.cells) > 1 for row in lines) > 1 and (
            table := _table(lines, groups, own, links)
        ):
            tables.append(table)
            if groups:
                alone.remove(groups)
        elif len(stack) > 1:
            rest += stack
    return tables, [*rest, *alone]


def _rejoined(rows: list[Row]) -> list[Row]:
    """From the top down. Parts of one table that are level with each other are one row."""
    lines = list[Row]()
    for row in sorted(rows, key=lambda row: row.box.centre_y):
        last = lines[-1].box if lines else None
        if (
            last
            and abs(last.centre_y - row.box.centre_y) < row.spans[0].box.height / 2
            and overlap(last, row.box) < 0
        ):
            row = Row(tuple(sorted(lines.pop().cells + row.cells, key=lambda cell: cell.box.left)))
        lines.append(row)
    return lines


def _groups_over(heads: Row, rows: Places[Row], links: Links) -> Row | None:
    """The headings of groups of columns stand between columns, so no link leads down from them."""
    if links.chance(heads.spans, Role.HEADER) < _LIKELY_SECOND_HEADER:
        return None
    box, cap = heads.box, heads.spans[-1].box.height
    line = heads.spans[-1].box.top
    above = Box(box.left, line - _TO_GROUPS * cap, box.right, line - cap / 2)
    fitting = (
        row
        for row in rows.touching(above)
        if 1 < len(row.cells) <= len(heads.cells) / 2 and row.box.left > heads.cells[0].box.right
    )
    return next(
        (row for row in fitting if links.chance(row.spans, Role.HEADER) > _LIKELY_GROUPS), None
    )


def _upper_mean(chances: list[float]) -> float:
    """Links to the next column over are asked about too, and say nothing against a table."""
    best = sorted(chances)[len(chances) // 2 :]
    return sum(best) / len(best)


def _table(
    rows: list[Row], groups: Row | None, pairs: list[tuple[Cell, Cell]], links: Links
) -> Block | None:
    grid = _with_labelled_controls(_without_stray_marks(_grid(rows, pairs)))
    if not grid or len(grid[0]) < 2:
        return None
    has_header = links.chance(rows[0].spans, Role.HEADER) > _LIKELY_HEADER
    filled = sum(cell is not None for line in grid for cell in line)
    if filled < _LEAST_FILLED * len(grid) * len(grid[0]):
        return None
    spans = tuple(span for row in (*rows, groups) if row for span in row.spans)
    has_two_headers = (
        has_header and links.chance(rows[1].spans, Role.HEADER) > _LIKELY_SECOND_HEADER
    )
    header_rows = 0
    if groups:
        grid, header_rows = [_spread([None, *groups.cells], grid[0]), *grid], 2
    elif has_two_headers and len(grid) > 2 and not _has_controls_first(grid[:1]):
        grid[0], header_rows = _spread(grid[0], grid[1]), 2
    lines = tuple(tuple(_tokens(cell) for cell in line) for line in grid)
    if has_header or len(grid[0]) > 2:
        return Block("table", lines, spans, header_rows)
    return Block("text" if _has_controls_first(grid) else "fields", lines, spans)


def _tokens(cell: Cell | None) -> Tokens:
    return cell.tokens if cell else ()


def _has_controls_first(grid: Grid) -> bool:
    return any(line[0] and line[0].control for line in grid)


def _grid(rows: list[Row], pairs: list[tuple[Cell, Cell]]) -> Grid:
    row_of = {cell: number for number, row in enumerate(rows) for cell in row.cells}

    def share_no_row(first: list[Cell], second: list[Cell]) -> bool:
        return {row_of[cell] for cell in first}.isdisjoint(row_of[cell] for cell in second)

    pieces = merged(list(row_of), pairs, share_no_row)
    columns = list[list[Cell]]()
    for piece in sorted(pieces, key=len, reverse=True):
        box = _typical(piece)
        near = [
            (overlap(box, _typical(c)), n) for n, c in enumerate(columns) if share_no_row(c, piece)
        ]
        if near and max(near)[0] > 0:
            columns[max(near)[1]] += piece
        else:
            columns.append(piece)
    columns.sort(key=lambda column: _typical(column).centre_x)
    column_of = {cell: number for number, column in enumerate(columns) for cell in column}
    grid: Grid = [[None] * len(columns) for _ in rows]
    for line, row in zip(grid, rows, strict=True):
        # A wrong link may put a cell in another column, but must not change its row's order.
        for number, cell in zip(sorted(column_of[c] for c in row.cells), row.cells, strict=True):
            line[number] = cell
    return grid


def _typical(cells: list[Cell]) -> Box:
    return Box(*map(median, zip(*(cell.box.edges for cell in cells[:16]), strict=True)))


def _without_stray_marks(grid: Grid) -> Grid:
    """A cross may delete its row. Only among ticks is it data."""

    def kept(column: tuple[Cell | None, ...]) -> Iterator[Cell | None]:
        kinds = [
            cell.spans[0].mark.kind if cell and cell.spans[0].mark else None for cell in column
        ]
        for cell, kind in zip(column, kinds, strict=True):
            yield None if kind == "cross" and "tick" not in kinds else cell

    columns = [own for column in zip(*grid, strict=True) if any(own := list(kept(column)))]
    return [list(line) for line in zip(*columns, strict=True) if any(line)]


def _with_labelled_controls(grid: Grid) -> Grid:
    """The boxes that select rows have no heading, and are written before each row's name."""
    firsts = [line[0] for line in grid if line[0]]
    if not (firsts and len(grid[0]) > 1 and all(map(is_control, firsts))):
        return grid
    return [_with_control(rest, box) for box, *rest in grid]


def _with_control(line: list[Cell | None], box: Cell | None) -> list[Cell | None]:
    name = next((cell for cell in line if cell and not cell.spans[0].mark), None)
    return [
        replace(cell, control=box.spans[0]) if box and cell and cell is name else cell
        for cell in line
    ]


def _spread(groups: list[Cell | None], heads: list[Cell | None]) -> list[Cell | None]:
    """Each heading of a group of columns, repeated over those that are nearest to it."""
    corner, named = groups[0], list(filter(None, groups[1:])) or list(filter(None, groups))
    nearest = (
        head and min(named, key=lambda g: abs(g.box.centre_x - head.box.centre_x))
        for head in heads[1:]
    )
    return [corner, *nearest]
