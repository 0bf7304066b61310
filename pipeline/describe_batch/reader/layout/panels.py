"""Lay out a page from the inside out: charts and pairs, each drawn card or pane, then the rest."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import chain

from describe_batch.reader.layout.blocks import Block, Item, Panel, spans_of
from describe_batch.reader.layout.charts import charts_in
from describe_batch.reader.layout.geometry import ByHeight, letter_height, overlap, rows
from describe_batch.reader.layout.pairs import pairs_in
from describe_batch.reader.layout.regions import arrange, is_prose
from describe_batch.reader.layout.tables import as_table
from describe_batch.reader.shapes import Box, Ruling, Span

_BORDER, _THINNEST_BORDER = 0.45, 5  # the second is in pixels
_SAME_BASELINE, _HEADS_REACH = 0.3, 8
_ROWS_OF_A_TABLE, _SHARE_OF_ROWS, _SHARE_BESIDE = 3, 0.75, 0.6
_OPEN_CHAINS = 200


def lay_out(spans: list[Span], ruling: Ruling) -> list[Block]:
    border, by_height = max(_BORDER * letter_height(spans), _THINNEST_BORDER), ByHeight(spans)
    holder: dict[Span, Item] = {span: span for span in spans}

    def gather(panel: Panel) -> None:
        holder.update((span, panel) for block in panel.blocks for span in block.spans)

    charts = ((chart.box, chart) for chart in charts_in(spans, ruling.fills))
    for box, block in chain(charts, pairs_in(spans, ruling.areas)):
        if all(holder[span] is span for span in block.spans):
            gather(Panel(box, (block,)))
    for area in sorted(_whole_areas(list(ruling.areas), border), key=lambda b: b.width * b.height):
        near = dict.fromkeys(holder[span] for span in by_height.inside(area))
        inside = [item for item in near if _encloses(area, item.box, border)]
        texts = spans_of(inside)
        holds_several = len(inside) > 1 and (len(texts) < len(inside) or len(rows(texts)) > 1)
        if holds_several and not _is_part_of_a_table(area, texts, by_height):
            blocks = arrange(inside, ruling.rules)
            heads = [s for s in _heads_over(area, blocks, by_height) if holder[s] is s]
            if heads and (headed := as_table(texts + heads, ruling.rules)):
                area, blocks = Box.around([area, *(head.box for head in heads)]), headed
            gather(Panel(area, tuple(blocks)))
    return arrange(list(dict.fromkeys(holder.values())), ruling.rules)


def _heads_over(area: Box, blocks: list[Block], everything: ByHeight[Span]) -> list[Span]:
    """A table's body may have a frame of its own, with the names of its columns above it."""
    if [block.kind for block in blocks] != ["table"]:
        return []
    body = blocks[0].spans
    size, count = letter_height(body), len(blocks[0].lines[0])
    above = everything.inside(replace(area, top=area.top - _HEADS_REACH * size, bottom=area.top))
    heads: list[Span] = []
    for line in reversed(rows(above)):
        if heads and heads[-1].box.top - line[0].box.bottom > size:
            break
        heads += line
    first = rows(body)[0]
    placed = [h for h in heads if sum(overlap(h.box, cell.box) > 0 for cell in first) == 1]
    is_one_each = len(placed) >= _SHARE_OF_ROWS * max(count, len(heads))
    return heads if count > 2 and is_one_each else []


def _is_part_of_a_table(area: Box, inside: list[Span], everything: ByHeight[Span]) -> bool:
    """A shaded or ruled column has the same rows as its neighbours; a sidebar or card has not."""
    lines = rows(inside)
    if len(lines) < _ROWS_OF_A_TABLE or is_prose(inside):
        return False
    own, neighbours = set(inside), []
    for line in lines:
        box = line[0].box
        beside = [
            other
            for other in everything.level_with(box)
            if other not in own and abs(other.box.bottom - box.bottom) < _SAME_BASELINE * box.height
        ]
        neighbours.append(bool(beside))
    beside_area = [span for span in everything.between(area.top, area.bottom) if span not in own]
    is_level = sum(neighbours) >= max(
        _SHARE_OF_ROWS * len(lines), _SHARE_BESIDE * len(rows(beside_area))
    )
    return is_level and not _is_one_of_like_cards(lines, beside_area)


def _is_one_of_like_cards(lines: list[list[Span]], beside: list[Span]) -> bool:
    """Cards in a row are level too, but their lines differ in size or repeat each other's."""
    sizes, said = [line[0].box.height for line in lines], {span.text for span in beside}
    repeated = sum(line[0].text in said and line[0].text[:1].isalpha() for line in lines)
    return max(sizes) > (1 + _SAME_BASELINE) * min(sizes) or repeated > len(lines) / 2


def _encloses(outer: Box, inner: Box, slack: float) -> bool:
    across = outer.left - slack <= inner.left and inner.right <= outer.right + slack
    return across and outer.top - slack <= inner.top and inner.bottom <= outer.bottom + slack


def _whole_areas(areas: list[Box], border: float) -> list[Box]:
    """Rejoin what rules and stripes divide: a table's rows and cells, a menu's entries."""
    stacks = _chains(
        sorted(areas, key=lambda box: box.top),
        lambda a, b: (
            0 <= b.top - a.bottom <= border
            and max(abs(a.left - b.left), abs(a.right - b.right)) <= border
        ),
    )
    columns = defaultdict(list)
    for stack in stacks:
        columns[len(stack)].append(Box.around(stack))
    whole = columns.pop(1, [])
    for alike in columns.values():
        grids = _chains(
            sorted(alike, key=lambda box: box.left),
            lambda a, b: (
                0 <= b.left - a.right <= border
                and max(abs(a.top - b.top), abs(a.bottom - b.bottom)) <= border
            ),
        )
        whole += [Box.around(grid) for grid in grids]
    return whole


def _chains(boxes: list[Box], follows: Callable[[Box, Box], bool]) -> list[list[Box]]:
    chains: list[list[Box]] = []
    recent: list[list[Box]] = []
    for box in boxes:
        place = next((n for n, found in enumerate(recent) if follows(found[-1], box)), None)
        if place is None:
            chains.append([])
        recent.append(chains[-1] if place is None else recent.pop(place))
        recent[-1].append(box)
        del recent[:-_OPEN_CHAINS]
    return chains
