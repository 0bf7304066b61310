"""Read which labelled thing leads to which."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.drawings.arrows import Arrow, arrows_among
from describe_batch.reader.drawings.features import proposals_on
from describe_batch.reader.drawings.looks import maps_on, scale_for
from describe_batch.reader.drawings.maps import STEP, Map, values_at
from describe_batch.reader.drawings.routes import Route, Tangled
from describe_batch.reader.drawings.things import LINES_OF_A_NAME, Name
from describe_batch.reader.geometry import letter_height, rows
from describe_batch.reader.layout.blocks import Block, Tokens, joined
from describe_batch.reader.networks import Networks
from describe_batch.reader.shapes import Box, Span, Token

_WORDS_THAT_NAME = 4
# In arrows, as the sum of their chances:
_FEWEST_HEADED = 0.5
_FEWEST_PLAIN_LINES = 1.5  # of a diagram without any arrowhead
_MOST_LEFT_OUT = 0.5  # of a diagram that is read whole
# Chances:
_SURE_ARROW = 0.7
_PLAINLY_A_DIAGRAM = 0.9
_A_HEAD = 0.7
_ILLEGIBLE = 0.9  # that a word is misread
# In cells of the maps:
_TO_A_HEAD = 6
_TO_A_LABEL = 7
_CLEARLY_NEARER = 2


class Diagram(NamedTuple):
    arrows: list[Arrow]
    block: Block | None
    """One line for each arrow."""
    used: set[Span]
    """The texts that those lines have in full."""
    is_partial: bool
    is_certain: bool
    """Whether it cannot be a screenshot with arrows drawn on it."""


def diagram_on(networks: Networks, page: MatLike, spans: list[Span]) -> Diagram | None:
    """None if it has no connectors."""
    scale = scale_for(page, letter_height(spans))
    if (maps := maps_on(networks.tracer, page, scale)) is None:
        return None
    is_plain = bool(maps[Map.DIAGRAM].mean() > _PLAINLY_A_DIAGRAM)
    try:
        proposals = proposals_on(page, maps, spans, scale / STEP)
    except Tangled:  # as a map or a photo is too
        return Diagram([], None, set(), is_partial=True, is_certain=False) if is_plain else None
    if not proposals:
        return None
    arrows = list(arrows_among(networks.arrows, proposals))
    sure = list(filter(_is_sure, arrows))
    headed = sum(arrow.chance for arrow in arrows if arrow.sign != "--")
    if headed < _FEWEST_HEADED and sum(arrow.chance for arrow in arrows) < _FEWEST_PLAIN_LINES:
        return None
    things = {name.spans for arrow in sure for name in (arrow.start, arrow.end)}
    labels = _labels(sure, [name for name in proposals.names if name.spans not in things])
    left_out = sum(arrow.chance for arrow in arrows if not _is_sure(arrow))
    is_partial = left_out > _MOST_LEFT_OUT or _has_a_stray_head(maps, proposals.routes, sure)
    return Diagram(
        sure, *_written(sure, labels, proposals.names), is_partial, is_plain and len(sure) > 1
    )


def _is_sure(arrow: Arrow) -> bool:
    """An arrow to a name that could not be read would be false too."""
    names = (
        [word for span in own.spans for word in span.tokens] for own in (arrow.start, arrow.end)
    )
    is_legible = all(word.doubt < _ILLEGIBLE for own in names for word in own[:_WORDS_THAT_NAME])
    return is_legible and arrow.chance > _SURE_ARROW


def _has_a_stray_head(maps: MatLike, routes: list[Route], arrows: list[Arrow]) -> bool:
    """Whether a route ends in a head that none of the arrows comes near."""
    ends = np.vstack([route.corners[[0, -1]] for route in routes])
    heads = np.unique(ends[values_at(maps[Map.HEAD], ends) > _A_HEAD], axis=0)
    return not all(
        any(np.abs(arrow.route.points - head).max(axis=1).min() < _TO_A_HEAD for arrow in arrows)
        for head in heads
    )


def _labels(arrows: list[Arrow], texts: list[Name]) -> dict[int, Name]:
    """By the number of each arrow, the text that is clearly nearest to its middle."""
    middles = [arrow.route.points for arrow in arrows]
    middles = [points[len(points) // 6 : len(points) - len(points) // 6] for points in middles]
    best: dict[int, tuple[float, Name]] = {}
    for text in texts if arrows else ():
        box, gaps = text.box, []
        for number, points in enumerate(middles):
            offsets = np.abs(points - (box.centre_x, box.centre_y))
            gap = np.hypot(*(offsets - (box.width / 2, box.height / 2)).clip(0).T).min()
            gaps.append((gap + np.hypot(*offsets.T).min() / 4, gap, number))
        (cost, gap, nearest), *rest = sorted(gaps)
        is_clear = not rest or rest[0][0] > cost + _CLEARLY_NEARER
        if gap < _TO_A_LABEL and is_clear and cost < best.get(nearest, (math.inf,))[0]:
            best[nearest] = cost, text
    return {number: text for number, (_, text) in best.items()}


def _written(
    arrows: list[Arrow], labels: dict[int, Name], names: list[Name]
) -> tuple[Block | None, set[Span]]:
    def words_of(name: Name) -> Tokens:
        lines = rows(name.spans)
        if len(lines) > LINES_OF_A_NAME:
            lines = lines[: LINES_OF_A_NAME // 2]
        elif not name.node or in_nodes[name.node] == 1:  # or it may be the label of a value there
            used.update(name.spans)
        return joined([span.tokens for line in lines for span in line])

    in_nodes = Counter(name.node for name in names)
    used, lines, spans = set[Span](), {}, list[Span]()
    for number, arrow in enumerate(arrows):
        start, end = words_of(arrow.start), words_of(arrow.end)
        sign = Token(arrow.sign, Box.around(token.box for token in (*start, *end)))
        cells = start, (sign,), end, words_of(labels[number]) if number in labels else ()
        lines[tuple(token.text for cell in cells for token in cell)] = cells
        spans += [*arrow.start.spans, *arrow.end.spans]
    return Block("diagram", tuple(lines.values()), tuple(spans)) if lines else None, used
