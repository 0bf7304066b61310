"""Put items in reading order, telling columns that are read one by one from a table's."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median, median_low

from describe_batch.reader.layout.blocks import Block, Item, Panel, spans_of
from describe_batch.reader.layout.flow import Row, flow
from describe_batch.reader.layout.geometry import (
    ByHeight,
    are_aligned,
    bands,
    gaps,
    letter_height,
    rows,
    split_at,
)
from describe_batch.reader.layout.tables import as_table
from describe_batch.reader.shapes import Box, Span

Band = list[Item]
Gap = tuple[float, float]

_STRAY_ROW = 1.4  # times the usual step between rows
_TITLE = 1.3
_CELL_GOES_ON = 1.5
_SAME_BASELINE = 0.3
_FEW_LEVEL, _ALL_LEVEL, _ROWS_OF_A_TABLE = 0.7, 0.8, 4
_FEW_RULES_CROSS = 0.25
_UNDERLINE = 1.2  # times its text's width
_WORDS_OF_PROSE, _CHARACTERS_OF_PROSE = 4, 15
_NEIGHBOURS = 8  # columns on either side of a gutter that have a say in it
_CARDS_LEVEL = 8  # pixels


def arrange(items: Sequence[Item], rules: Sequence[Box]) -> list[Block]:
    return flow(list(_top_to_bottom(_with_card_rows_fused(bands(items)), rules)))


def _top_to_bottom(stack: list[Band], rules: Sequence[Box]) -> Iterator[Block | Row]:
    done = 0
    for start, stop in _gutter_runs(stack, rules):
        for band in stack[done:start]:
            yield from _one_by_one(band)
        yield from _side_by_side(stack[start:stop], rules)
        done = stop
    for band in stack[done:]:
        yield from _one_by_one(band)


def _one_by_one(band: Band) -> Iterator[Block | Row]:
    pieces: list[tuple[float, Sequence[Block | Row]]] = [
        (row[0].box.top, [row]) for row in rows(spans_of(band))
    ]
    pieces += [(item.box.top, item.blocks) for item in band if isinstance(item, Panel)]
    for _, piece in sorted(pieces, key=lambda piece: piece[0]):
        yield from piece


def _with_card_rows_fused(stack: list[Band]) -> list[Band]:
    """A grid of cards is read row by row, but a board, whose columns have titles, is not."""
    fused: list[Band] = []
    titles = 0
    for band in stack:
        cards = [item for item in band if isinstance(item, Panel)]
        if not cards:
            titles = len(band)
        elif len(cards) == len(band) > max(titles * (titles > 1), 1):
            tops, bottoms = [card.box.top for card in cards], [card.box.bottom for card in cards]
            if max(max(tops) - min(tops), max(bottoms) - min(bottoms)) < _CARDS_LEVEL:
                blocks = tuple(block for card in cards for block in card.blocks)
                band = [Panel(Box.around(card.box for card in cards), blocks)]
        fused.append(band)
    return fused


def _narrowest(items: Sequence[Item]) -> float:
    return 1.0 if any(isinstance(item, Panel) for item in items) else letter_height(items)


def _gutter_runs(stack: list[Band], rules: Sequence[Box]) -> list[tuple[int, int]]:
    """Stretches of bands through which a strip of white runs.

    Where they overlap, one that parts regions comes before a table's, and then the fullest.
    """
    found: list[tuple[tuple[bool, int], int, int, Gap]] = []
    current: list[tuple[int, Gap]] = []
    for index, band in enumerate(stack):
        narrowest, current = _narrowest(band), [run for run in current if run[0] > index]
        for gap in gaps(band, narrowest):
            if any(gap[0] < known[1] and known[0] < gap[1] for _, known in current):
                continue
            below, gap = _follow(stack[index + 1 :], gap, narrowest)
            above, gap = _follow(stack[:index][::-1], gap, narrowest)
            start, stop = index - above, index + 1 + below
            astride = [b for b in stack[start:stop] if b[0].box.left < gap[0] < b[-1].box.left]
            sides = _beside(stack[start:stop], gap[0])
            parts_regions = min(map(len, sides)) > 3 and _divides(sides, 0, gap, rules)
            found.append(((parts_regions, sum(map(len, astride))), start, stop, gap))
            current.append((stop, gap))
    chosen: list[tuple[int, int]] = []
    for _, start, stop, _ in sorted(found, reverse=True):
        for taken_start, taken_stop in chosen:
            if taken_start <= start < taken_stop:
                start = taken_stop
            elif start < taken_start < stop:
                stop = taken_start
        if start < stop and not any(a < stop and start < b for a, b in chosen):
            chosen = sorted([*chosen, (start, stop)])
    return chosen


def _beside(run: list[Band], x: float) -> list[list[Item]]:
    """The nearest items of each band on the left of `x`, and those on its right."""
    left: list[Item] = []
    right: list[Item] = []
    for band in run:
        place = bisect_right(band, x, key=lambda item: item.box.left)
        left += band[max(place - _NEIGHBOURS, 0) : place]
        right += band[place : place + _NEIGHBOURS]
    return [left, right]


def _follow(stack: list[Band], gap: Gap, narrowest: float) -> tuple[int, Gap]:
    """How many bands a gap stays open through, and what is left of it."""
    for count, band in enumerate(stack):
        narrowed = gap
        for box in (item.box for item in band):
            left, right = narrowed
            if box.left < right and left < box.right:
                sides = (left, min(box.left, right)), (max(box.right, left), right)
                narrowed = max(sides, key=lambda side: side[1] - side[0])
        if narrowed[1] - narrowed[0] < narrowest:
            return count, gap
        gap = narrowed
    return len(stack), gap


def _side_by_side(run: list[Band], rules: Sequence[Box]) -> Iterator[Block | Row]:
    # Titles and footers of one item share the gutter by accident, and may hide other gutters.
    crowded = [index for index, band in enumerate(run) if len(band) > 1] or [0]
    core = [item for band in run[crowded[0] : crowded[-1] + 1] for item in band]
    gutters = gaps(core, _narrowest(core))
    columns = split_at(core, [(left + right) / 2 for left, right in gutters])
    dividing = [gap for n, gap in enumerate(gutters) if _divides(columns, n, gap, rules)]
    if dividing and not _has_rows_across(run, dividing[0], rules):
        above = _follow(run[: crowded[0]][::-1], dividing[0], 1)[0]
        below = _follow(run[crowded[-1] + 1 :], dividing[0], 1)[0]
        start, stop = crowded[0] - above, crowded[-1] + 1 + below
        while start < crowded[0] and _is_title(run[start], core):
            start += 1
        sides = split_at(
            [item for band in run[start:stop] for item in band], [dividing[0][1] - 0.5]
        )
        middle: list[Block | Row] = [block for side in sides for block in arrange(side, rules)]
    elif cut := _end_of_stray_row(run, crowded):
        yield from _top_to_bottom(run[:cut], rules)
        yield from _top_to_bottom(run[cut:], rules)
        return
    elif cuts := _around_panels(run):
        for start, stop in pairwise(cuts):
            yield from _top_to_bottom(run[start:stop], rules)
        return
    else:
        start, stop = crowded[0], crowded[-1] + 1
        while stop < len(run) and _continues_cell(run[stop], run[stop - 1], gutters):
            core, stop = core + run[stop], stop + 1
        table = len(spans_of(core)) == len(core) and as_table(spans_of(core), rules)
        middle = list(table or (piece for band in run[start:stop] for piece in _one_by_one(band)))
    for band in run[:start]:
        yield from _one_by_one(band)
    yield from middle
    for band in run[stop:]:
        yield from _one_by_one(band)


def _has_rows_across(run: list[Band], gutter: Gap, rules: Sequence[Box]) -> bool:
    """Whether only panels make a gutter divide, while a table runs across it above or below."""
    for start, stop in pairwise(_around_panels(run)):
        sides = _beside(run[start:stop], gutter[0])
        is_plain = len(spans_of(run[start])) == len(run[start])
        is_ample = stop - start >= max(_ROWS_OF_A_TABLE, len(run) / 2) and all(sides)
        if is_plain and is_ample and not _divides(sides, 0, gutter, rules):
            return True
    return False


def _around_panels(run: list[Band]) -> list[int]:
    """Where to cut plain rows off from those with panels, such as a filter above a table."""
    has_panel = [len(spans_of(band)) < len(band) for band in run]
    cuts = [n for n, (above, below) in enumerate(pairwise(has_panel), 1) if above != below]
    return [0, *cuts, len(run)] if cuts else []


def _end_of_stray_row(run: list[Band], crowded: list[int]) -> int:
    """Where to cut off a menu bar above a table, or a pager below it; 0 if there is neither."""
    if len(crowded) < 4:
        return 0
    steps = [run[b][0].box.centre_y - run[a][0].box.centre_y for a, b in pairwise(crowded)]
    for end, cut in (0, crowded[0] + 1), (-1, crowded[-1]):
        if steps[end] <= _STRAY_ROW * median(steps):
            continue
        row = [item.box for item in run[crowded[end]]]
        others = [item.box for index in crowded if index != crowded[end] for item in run[index]]
        if sum(any(are_aligned(box, other) for other in others) for box in row) <= len(row) / 2:
            return cut
    return 0


def _is_title(band: Band, body: Sequence[Item]) -> bool:
    return (
        len(band) == 1
        and bool(spans_of(band))
        and band[0].box.height > _TITLE * letter_height(body)
    )


def _continues_cell(band: Band, previous: Band, gutters: list[Gap]) -> bool:
    box = band[0].box
    indented = bool(gutters) and box.left > gutters[0][0]
    return (
        indented
        and isinstance(band[0], Span)
        and box.top - previous[0].box.bottom < _CELL_GOES_ON * box.height
    )


def _divides(columns: list[list[Item]], index: int, gutter: Gap, rules: Sequence[Box]) -> bool:
    """Whether the gutter after `columns[index]` parts two regions, not two columns of a table."""
    before = [
        item for column in columns[max(index - _NEIGHBOURS, 0) : index + 1] for item in column
    ]
    after = [item for column in columns[index + 1 :][:_NEIGHBOURS] for item in column]
    left, right = spans_of(columns[index]), spans_of(columns[index + 1])
    is_paneled = len(left) < len(columns[index]) or len(right) < len(columns[index + 1])
    if is_paneled and min(len(left), len(right)) < _ROWS_OF_A_TABLE:
        return True
    if len(rows(left + right)) < 2 and len(rows(spans_of(before + after))) < 2:
        return False
    first = spans_of(columns[0])
    repeats_header = index > 0 and bool(_top_texts(first) & _top_texts(right))
    are_texts = repeats_header or (is_prose(left) and is_prose(right))
    if _leads_to(left, right):
        return False
    fewer, more = sorted([left, right], key=len)
    is_ample = len(fewer) >= max(_ROWS_OF_A_TABLE, len(more) / 3)
    if is_ample and not are_texts and _share_level_with(fewer, more) >= _ALL_LEVEL:
        return False
    extent = Box.around(item.box for item in before + after)
    between = [rule for rule in rules if extent.top < rule.centre_y < extent.bottom]
    near = [r for r in between if r.left < gutter[1] + 2 and r.right > gutter[0] - 2]
    crossing = [rule for rule in near if rule.left < gutter[0] and rule.right > gutter[1]]
    if is_paneled:
        return len(crossing) < _ROWS_OF_A_TABLE
    if len(near) >= 3:
        return len(crossing) < _FEW_RULES_CROSS * len(near) and not _underlines(near, left + right)
    level = max(
        _share_level_with(left, spans_of(after)), _share_level_with(right, spans_of(before))
    )
    return level < _FEW_LEVEL or are_texts


def _leads_to(labels: list[Span], values: list[Span]) -> bool:
    """Whether a column is mostly labels that end in a colon, with something on their lines."""
    by_height = ByHeight(values)
    open_ended = [label for label in labels if label.text.endswith((":", "："))]
    answered = sum(bool(by_height.level_with(label.box)) for label in open_ended)
    return answered > 1 and 2 * len(open_ended) >= len(labels) and 2 * answered >= len(open_ended)


def _underlines(rules: list[Box], spans: list[Span]) -> bool:
    """Whether these are the lines under links, not a table's."""
    return median(rule.width for rule in rules) < _UNDERLINE * max(span.box.width for span in spans)


def _share_level_with(spans: list[Span], others: list[Span]) -> float:
    """Values may sit a little off their labels' line, but then all by the same amount."""
    by_height = ByHeight(others)
    offsets = [
        min(level, key=abs)
        for span in spans
        if (level := [o.box.bottom - span.box.bottom for o in by_height.level_with(span.box)])
    ]
    usual, slack = median_low(offsets or [0]), _SAME_BASELINE * letter_height(spans)
    return sum(abs(offset - usual) < slack for offset in offsets) / max(len(spans), 1)


def _top_texts(column: list[Span]) -> set[str]:
    titles = [row[0].text for row in rows(column)[:2]]
    return {title for title in titles if len(column) > 2 and title[:1].isalpha() and len(title) > 3}


def is_prose(column: list[Span]) -> bool:
    long = [
        span
        for span in column
        if len(span.tokens) >= _WORDS_OF_PROSE
        or (len(span.text) >= _CHARACTERS_OF_PROSE and not span.text.isascii())
    ]
    return len(long) >= max(len(column) / 2, 2)
