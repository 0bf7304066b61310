"""From cells to rows: a label over its value, or cells side by side."""

from itertools import pairwise

from describe_batch.reader.layout.blocks import Cell, Row
from describe_batch.reader.layout.groups import chances_between, likeliest, matched, merged
from describe_batch.reader.layout.links import Links, Relation, Role

_LIKELY_PAIR = 0.4
_LIKELY_ROW = 0.45
_LIKELY_ROW_OF_CODE = 0.1  # a terminal's columns have nothing but space between them
_LIKELY_CODE = 0.5
_MAY_OVERLAP = 0.5  # cap heights, as a wrapped cell may reach under its neighbour's edge
_ON_ONE_LINE = Relation.NEXT, Relation.CELL, Relation.LABEL, Relation.CAPTION, Relation.CONTROL


def rows_of(cells: list[Cell], links: Links) -> list[Row]:
    pairs = _labels_over_values([cell for cell in cells if not cell.spans[0].mark], links)
    taken = {cell for pair in pairs for cell in pair}
    rest = [cell for cell in cells if cell not in taken]
    chances = chances_between(rest, links.sideways, *_ON_ONE_LINE, pool=_pooled)
    labels = chances_between(rest, links.sideways, Relation.LABEL, pool=max)
    joined = [
        (a, b)
        for a, b in likeliest(chances, _LIKELY_ROW_OF_CODE)
        if chances[a, b] > _LIKELY_ROW or links.chance(a.spans + b.spans, Role.CODE) > _LIKELY_CODE
    ]
    rows = [Row(pair, is_labelled=True) for pair in pairs]
    for group in merged(rest, joined, _fit_side_by_side):
        own = sorted(group, key=lambda cell: cell.box.left)
        is_labelled = len(own) > 1 and labels.get((own[0], own[1]), 0) > _LIKELY_PAIR
        rows.append(Row(tuple(own), is_labelled and _names_something(own[0])))
    return rows


def _names_something(label: Cell) -> bool:
    """Whether it has a letter or a digit, unlike a diff's sign."""
    return any(character.isalnum() for span in label.spans for character in span.text)


def _pooled(chances: list[float]) -> float:
    """Of the lines of two wrapped cells, some are level and tell more than the others."""
    return (max(chances) + sum(chances) / len(chances)) / 2


def _labels_over_values(cells: list[Cell], links: Links) -> list[tuple[Cell, Cell]]:
    """Or under them, as on some tiles. The label comes first."""
    chances = chances_between(cells, links.downwards, Relation.LABEL, pool=max)
    captions = chances_between(cells, links.downwards, Relation.CAPTION, pool=max)
    chances |= {(label, value): chance for (value, label), chance in captions.items()}
    return matched(likeliest(chances, _LIKELY_PAIR))


def _fit_side_by_side(first: list[Cell], second: list[Cell]) -> bool:
    cells = sorted(first + second, key=lambda cell: cell.box.left)
    return all(
        a.box.right - b.box.left < _MAY_OVERLAP * a.spans[0].box.height for a, b in pairwise(cells)
    )
