"""Lay out a page from the inside out: each drawn card or pane first, then what holds it."""

from collections import defaultdict
from collections.abc import Callable

from describe_batch.reader.layout.blocks import Block, Item, Panel, letter_height, rows, spans_of
from describe_batch.reader.layout.pairs import pair_up
from describe_batch.reader.layout.regions import arrange
from describe_batch.reader.shapes import Box, Ruling, Span

_MAX_AREAS = 3000  # beyond this, the "areas" are the texture of a picture


def lay_out(spans: list[Span], ruling: Ruling) -> list[Block]:
    border = max(0.45 * letter_height(spans), 5)
    areas = list(ruling.areas) if len(ruling.areas) < _MAX_AREAS else []
    items: list[Item] = pair_up(spans, areas)
    for area in sorted(_whole_areas(areas, border), key=lambda box: box.width * box.height):
        inside = [item for item in items if _encloses(area, item.box, border)]
        texts = spans_of(inside)
        if len(inside) > 1 and (len(texts) < len(inside) or len(rows(texts)) > 1):
            taken = set(map(id, inside))
            items = [item for item in items if id(item) not in taken]
            items.append(Panel(area, tuple(arrange(inside, ruling.rules))))
    return arrange(items, ruling.rules)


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
    for box in boxes:
        chain = next((chain for chain in reversed(chains) if follows(chain[-1], box)), None)
        if chain:
            chain.append(box)
        else:
            chains.append([box])
    return chains
