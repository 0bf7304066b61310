"""Lay out one page: ask the link model, and build cells, rows and blocks from what it says."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from cv2.typing import MatLike

from describe_batch.reader.geometry import letter_height
from describe_batch.reader.layout.blocks import Block, Row
from describe_batch.reader.layout.cells import cells_of, is_control, spans_of_marks
from describe_batch.reader.layout.charts import hung, lying_charts, upright_charts
from describe_batch.reader.layout.links import Links, Relation, Role, links_of
from describe_batch.reader.layout.order import in_reading_order
from describe_batch.reader.layout.rows import rows_of
from describe_batch.reader.layout.tables import tables_among
from describe_batch.reader.layout.text import blocks_of
from describe_batch.reader.layout.title import title_among
from describe_batch.reader.networks import Networks
from describe_batch.reader.places import Places
from describe_batch.reader.shapes import Mark, Span

Piece = Block | Row
_NARROWEST_GUTTER = 0.8  # cap heights
_ICONS = set("?<>‹›«»|")
_LIKELY_CODE = 0.5
_LIKELY_HEADING = 0.5
_SAME_PANEL = 0.5


class Layout(NamedTuple):
    blocks: list[Block]
    title: tuple[Span, ...] = ()


def lay_out(networks: Networks, page: MatLike, texts: list[Span], marks: list[Mark]) -> Layout:
    """Every text but a lone icon is in exactly one block. A mark needs a label or a cell."""
    if not (texts := [span for span in texts if span.tokens]):
        return Layout([])
    spans = _without_doubles(hung(texts), spans_of_marks(marks))
    links = links_of(networks.links, page, spans)
    spans = [span for span in spans if not _is_an_icon(span, links)]
    cells = cells_of(spans, links)
    title = title_among(cells, networks.titles, page, links)
    upright, cells = upright_charts(cells, links)
    lying, rows = lying_charts(list(map(_as_a_setting, rows_of(cells, links))), links)
    tables, rows = tables_among(rows, links)
    pieces: list[Piece] = [
        *upright,
        *lying,
        *tables,
        *filter(None, map(_without_loose_marks, rows)),
    ]
    narrowest = _NARROWEST_GUTTER * letter_height(texts)
    in_order = list(in_reading_order(pieces, narrowest, _panel_ends(links)))
    return Layout(blocks_of(in_order, links), title)


def _without_doubles(texts: list[Span], marks: list[Span]) -> list[Span]:
    """A lone cross or tick can be read as a letter, and a letter in a word taken for one."""
    words = Places(text for text in texts if len(text.text) > 1)
    kept = Places(
        mark
        for mark in marks
        if mark.tokens[0].control
        or not any(w.box.holds(mark.box) for w in words.touching(mark.box))
    )
    apart = [
        t
        for t in texts
        if len(t.text) > 1 or not any(m.box.holds(t.box) for m in kept.touching(t.box))
    ]
    return [*(apart or texts), *kept]


def _is_an_icon(span: Span, links: Links) -> bool:
    """Help buttons, chevrons and dividers are drawn as these signs. In code they are text."""
    return span.text in _ICONS and links.chance([span], Role.CODE) < _LIKELY_CODE


def _as_a_setting(row: Row) -> Row:
    """In a row of one text and then one control, that is its label, however far off it stands."""
    if len(row.cells) != 2 or not is_control(row.cells[1]):
        return row
    label, control = row.cells
    if label.control or label.spans[0].mark:
        return row
    return Row((replace(label, control=control.spans[0]),), is_labelled=False)


def _without_loose_marks(row: Row) -> Row | None:
    """Outside a table, a control with no label takes the text after it, or a nearer one before."""
    cells = list(row.cells)
    for place, (loose, after) in enumerate(pairwise(row.cells)):
        gap_before = loose.box.left - cells[place - 1].box.right if place else math.inf
        n = place - 1 if gap_before < after.box.left - loose.box.right else place + 1
        if is_control(loose) and not (cells[n].control or cells[n].spans[0].mark):
            cells[n] = replace(cells[n], control=loose.spans[0])
    cells = [cell for cell in cells if not cell.spans[0].mark]
    return Row(tuple(cells), row.is_labelled and len(cells) == len(row.cells)) if cells else None


def _panel_ends(links: Links) -> Callable[[Sequence[Piece]], bool]:
    below = defaultdict[Span, list[tuple[Span, float]]](list)
    for first, second, chances in links.downwards:
        below[first].append((second, chances[Relation.APART]))

    def ends_panels(upper: Sequence[Piece]) -> bool:
        """Whether no panel that these pieces are in goes on below them, as a heading's does."""
        own = {span for piece in upper for span in piece.spans}
        if links.chance(list(own), Role.HEADING) > _LIKELY_HEADING:
            return False
        chances = [chance for span in own for other, chance in below[span] if other not in own]
        return bool(chances) and min(chances) > _SAME_PANEL

    return ends_panels
