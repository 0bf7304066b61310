"""Read which labelled thing leads to which."""

import math
from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean, mode
from typing import NamedTuple

import numpy as np
from cv2.typing import MatLike

from describe_batch.document.model import Sign
from describe_batch.reader.drawings.looks import looks_at, scale_for
from describe_batch.reader.drawings.maps import STEP, Map
from describe_batch.reader.drawings.routes import sign_of, traced
from describe_batch.reader.drawings.things import things_of
from describe_batch.reader.drawings.web import Route
from describe_batch.reader.geometry import letter_height, rows
from describe_batch.reader.layout.blocks import Block, Cell, Tokens, joined
from describe_batch.reader.runtime import InferenceSession
from describe_batch.reader.shapes import Box, Span, Token

_VOTES = {"->": 4, "<->": 4, "--": 6}  # a plain line is often one whose head was not seen
_CERTAIN = 0.9  # the chance of a diagram
_WORDS_THAT_NAME = 4
_ILLEGIBLE = 0.9  # a word's doubt
_LINES_OF_A_NAME = 4
_FEWEST_PLAIN_LINES = 3  # of a diagram without any arrowhead
# In cap heights:
_TO_A_LABEL = 1.5
_CLEARLY_NEARER = 0.4


class Diagram(NamedTuple):
    block: Block | None
    """One line for each arrow."""
    used: set[Span]
    """The texts that those lines have in full."""
    is_partial: bool
    is_certain: bool
    """Whether it cannot be a screenshot with arrows drawn on it."""


class _Arrow(NamedTuple):
    start: tuple[Span, ...]
    sign: Sign
    end: tuple[Span, ...]

    @property
    def identity(self) -> object:
        """Looks may differ on whether a stray sign or a further line is part of a name."""
        start, end = (max(name, key=lambda span: len(span.text)) for name in (self.start, self.end))
        return (start, end) if self.sign == "->" else (self.sign, frozenset([start, end]))


class _Look(NamedTuple):
    arrows: dict[_Arrow, list[Span]]
    """With the label of each."""
    is_partial: bool
    has_connectors: bool
    chance: float
    """That the page is a diagram."""


def diagram_on(network: InferenceSession, page: MatLike, spans: list[Span]) -> Diagram | None:
    """None if it has no connectors. An arrow counts if enough of the looks agree on it."""
    cap = letter_height(spans)
    scale = scale_for(page, cap)
    looks = [_look(maps, spans, scale / STEP, cap) for maps in looks_at(network, page, scale)]
    if sum(look.has_connectors for look in looks) <= len(looks) / 2:
        return None
    ballots = defaultdict[object, list[_Arrow]](list)
    for arrow in (arrow for look in looks for arrow in look.arrows):
        ballots[arrow.identity].append(arrow)
    labels = {arrow: label for look in reversed(looks) for arrow, label in look.arrows.items()}
    seen = [_identities(look.arrows) for look in looks]
    agreed = {
        arrow: labels[arrow]
        for own in ballots.values()
        if _is_legible(arrow := mode(own))
        and len(own) >= max(_VOTES[arrow.sign], _votes_against(arrow, seen) + 1)
    }
    block, used = _written(agreed)
    written = _identities(agreed)
    has_more = [
        look.is_partial or not own <= written for look, own in zip(looks, seen, strict=True)
    ]
    is_certain = len(agreed) > 1 and fmean(look.chance for look in looks) > _CERTAIN
    return Diagram(block, used, sum(has_more) > len(looks) / 2, is_certain)


def _votes_against(arrow: _Arrow, seen: list[set[object]]) -> int:
    """How many looks have only the opposite arrow. `seen` has the identities of each look."""
    opposite = arrow._replace(start=arrow.end, end=arrow.start).identity
    return sum(opposite in own and arrow.identity not in own for own in seen)


def _identities(arrows: Iterable[_Arrow]) -> set[object]:
    return {arrow.identity for arrow in arrows}


def _look(maps: MatLike, spans: list[Span], to_cells: float, cap: float) -> _Look:
    things = things_of(maps, spans, to_cells, cap)
    (routes, loose_ends), names = traced(maps, things), things.names
    named = [route for route in routes if names[route.start.thing] and names[route.end.thing]]
    loose = sorted(things.bare - {end.thing for route in routes for end in route[:2]})
    labels = _labels(routes, [names[own] for own in loose if names[own]], to_cells, cap)
    ends = [*(route.end for route in routes), *loose_ends]
    has_heads = any(end.has_head and names[end.thing] for end in ends)
    return _Look(
        {_arrow_of(route, names): labels.get(id(route.points), []) for route in named},
        is_partial=bool(loose_ends) or len(named) < len(routes),
        has_connectors=has_heads or len(named) >= _FEWEST_PLAIN_LINES,
        chance=float(maps[Map.DIAGRAM].mean()),
    )


def _is_legible(arrow: _Arrow) -> bool:
    names = ([token for span in name for token in span.tokens] for name in (arrow.start, arrow.end))
    return all(token.doubt < _ILLEGIBLE for name in names for token in name[:_WORDS_THAT_NAME])


def _arrow_of(route: Route, names: dict[int, list[Span]]) -> _Arrow:
    """One without a direction is in reading order."""
    sign = sign_of(route)
    assert sign
    ends = [tuple(names[end.thing]) for end in (route.start, route.end)]
    start, end = ends if sign == "->" else sorted(ends, key=_place)
    return _Arrow(start, sign, end)


def _place(name: tuple[Span, ...]) -> tuple[float, float]:
    return name[0].box.top + name[0].box.left, name[0].box.left


def _labels(
    routes: list[Route], loose: list[list[Span]], to_cells: float, cap: float
) -> dict[int, list[Span]]:
    """By the `id` of each route's points, the text that is clearly nearest to its middle."""
    if not routes:
        return {}
    best: dict[int, tuple[float, list[Span]]] = {}
    for own in loose:
        box = Box.around(span.box for span in own)
        centre, half = (box.centre_x, box.centre_y), (box.width / 2, box.height / 2)
        gaps = []
        for route in routes:
            trim = len(route.points) // 6
            offsets = np.abs(route.points[trim : len(route.points) - trim] / to_cells - centre)
            gap = np.hypot(*np.maximum(offsets - half, 0).T).min() / cap
            gaps.append((gap, gap + np.hypot(*offsets.T).min() / cap / 4, id(route.points)))
        (gap, cost, nearest), *rest = sorted(gaps, key=lambda found: found[1])
        is_clear = not rest or rest[0][1] > cost + _CLEARLY_NEARER
        if gap < _TO_A_LABEL and is_clear and cost < best.get(nearest, (math.inf,))[0]:
            best[nearest] = cost, own
    return {route: own for route, (_, own) in best.items()}


def _written(arrows: dict[_Arrow, list[Span]]) -> tuple[Block | None, set[Span]]:
    def name(own: tuple[Span, ...]) -> Tokens:
        lines = list(rows(own))
        if len(lines) <= _LINES_OF_A_NAME:
            used.update(own)
        else:
            lines = lines[: _LINES_OF_A_NAME // 2]
        return joined([span.tokens for line in lines for span in line])

    used, lines, spans = set[Span](), {}, list[Span]()
    for arrow in sorted(arrows, key=lambda arrow: (_place(arrow.start), _place(arrow.end))):
        start, end, label = name(arrow.start), name(arrow.end), arrows[arrow]
        sign = Token(arrow.sign, Box.around(token.box for token in (*start, *end)))
        cells = start, (sign,), end, Cell(tuple(label)).tokens if label else ()
        lines[tuple(token.text for cell in cells for token in cell)] = cells
        used.update(label)
        spans += [*arrow.start, *arrow.end]
    return Block("diagram", tuple(lines.values()), tuple(spans)) if lines else None, used
