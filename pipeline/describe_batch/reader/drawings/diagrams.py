"""Read which labelled thing leads to which."""

import math
from collections import defaultdict
from collections.abc import Iterable
from statistics import mode
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.document.model import Sign
from describe_batch.reader.drawings.maps import CAP, STEP, THUMBNAIL, Map
from describe_batch.reader.drawings.routes import Route, traced
from describe_batch.reader.drawings.things import things_of
from describe_batch.reader.geometry import letter_height, rows
from describe_batch.reader.layout.blocks import Block, Cell, Tokens, joined
from describe_batch.reader.runtime import InferenceSession
from describe_batch.reader.shapes import Box, Span, Token

_STRIDE = 32  # pixels; the tracer's sides are multiples of it
_MOST_PIXELS = 2_500_000
_MOST_ENLARGED = 1.6
_ZOOMS = 0.72, 0.8, 0.9, 0.95, 1.06, 1.12, 1.25, 1.38
_VOTES = {"->": 3, "<->": 5, "--": 7}  # a plain line is often one whose head was not seen
_WORDS_THAT_NAME = 4
_DOUBTFUL = 0.5
_LINES_OF_A_NAME = 4
_FEWEST_PLAIN_LINES = 3  # of a diagram without any arrowhead
# Mean chances of a diagram:
_WORTH_A_LOOK = 0.5
_A_DIAGRAM = 0.7
# In cap heights:
_TO_A_LABEL = 1.5
_CLEARLY_NEARER = 0.4


class Diagram(NamedTuple):
    block: Block | None
    """One line for each arrow."""
    used: set[Span]
    """The texts that those lines have in full."""
    is_partial: bool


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


def diagram_on(network: InferenceSession, page: MatLike, spans: list[Span]) -> Diagram | None:
    """It is looked at in nine sizes, and an arrow counts if the looks agree on it."""
    if _chance_of_a_diagram(network, page) < _WORTH_A_LOOK:
        return None
    largest = math.sqrt(_MOST_PIXELS / len(page) / page.shape[1])
    scale = min(CAP / letter_height(spans), _MOST_ENLARGED, largest)
    if not (first := _look(network, page, spans, scale)):
        return None
    looks = [first, *filter(None, (_look(network, page, spans, scale * z) for z in _ZOOMS))]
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
    return Diagram(block, used, first.is_partial or bool(seen[0] - _identities(agreed)))


def _chance_of_a_diagram(network: InferenceSession, page: MatLike) -> float:
    """From a thumbnail, which spares an ordinary screenshot a look at its full size."""
    step = max(max(page.shape) // (2 * THUMBNAIL), 1)
    small = np.ascontiguousarray(page[::step, ::step]) if _FAST else page
    return float(maps_of(network, small, THUMBNAIL / max(small.shape))[Map.DIAGRAM].mean())


_FAST = False


def _votes_against(arrow: _Arrow, seen: list[set[object]]) -> int:
    """How many looks have only the opposite arrow. `seen` has the identities of each look."""
    opposite = arrow._replace(start=arrow.end, end=arrow.start).identity
    return sum(opposite in own and arrow.identity not in own for own in seen)


def _identities(arrows: Iterable[_Arrow]) -> set[object]:
    return {arrow.identity for arrow in arrows}


def _look(
    network: InferenceSession, page: MatLike, spans: list[Span], scale: float
) -> _Look | None:
    """None if it is no diagram."""
    maps, to_cells, cap = maps_of(network, page, scale), scale / STEP, letter_height(spans)
    if maps[Map.DIAGRAM].mean() < _A_DIAGRAM:
        return None
    things = things_of(maps, spans, to_cells, cap)
    routes, loose_ends = traced(maps, things)
    names = things.names
    named = [r for r in routes if names[r.start.node] and names[r.end.node]]
    has_heads = any(route.end.has_head for route in routes)
    if not (has_heads or len(named) >= _FEWEST_PLAIN_LINES):
        return None
    ends = [names[end.node] for route in routes for end in route[:2]]
    labels = _labels(routes, [own for own in things.loose if own not in ends], to_cells, cap)
    arrows = {_arrow_of(route, names): labels.get(id(route.points), []) for route in named}
    return _Look(arrows, loose_ends > 0 or len(named) < len(routes))


def _is_legible(arrow: _Arrow) -> bool:
    names = ([token for span in name for token in span.tokens] for name in (arrow.start, arrow.end))
    return all(token.doubt < _DOUBTFUL for name in names for token in name[:_WORDS_THAT_NAME])


def _arrow_of(route: Route, names: dict[int, list[Span]]) -> _Arrow:
    """One without a direction is in reading order."""
    assert route.sign
    ends = [tuple(names[end.node]) for end in (route.start, route.end)]
    start, end = ends if route.sign == "->" else sorted(ends, key=_place)
    return _Arrow(start, route.sign, end)


def _place(name: tuple[Span, ...]) -> tuple[float, float]:
    return name[0].box.top + name[0].box.left, name[0].box.left


def maps_of(network: InferenceSession, page: MatLike, scale: float) -> MatLike:
    size = [max(round(side * scale), 1) for side in page.shape[1::-1]]
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    pixels = cv2.resize(page, size, interpolation=how)
    right, bottom = (-side % _STRIDE for side in size)
    pixels = cv2.copyMakeBorder(pixels, 0, bottom, 0, right, cv2.BORDER_REPLICATE)
    return np.asarray(network.run(None, {"x": pixels[None].astype(np.float32)})[0][0])


def _labels(
    routes: list[Route], loose: list[list[Span]], to_cells: float, cap: float
) -> dict[int, list[Span]]:
    """By the `id` of each route's points, the text that is clearly nearest to its middle."""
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
