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
from describe_batch.reader.drawings.maps import CAP, STEP, Map
from describe_batch.reader.drawings.routes import Route, traced
from describe_batch.reader.geometry import letter_height, rows
from describe_batch.reader.layout.blocks import Block, Cell, Tokens, joined
from describe_batch.reader.runtime import InferenceSession
from describe_batch.reader.shapes import Box, Span, Token

_STRIDE = 32  # pixels; the tracer's sides are multiples of it
_MOST_PIXELS = 2_500_000
_MOST_ENLARGED = 1.6
_ZOOMS = 0.72, 0.8, 0.9, 0.95, 1.06, 1.12, 1.25, 1.38
_VOTES = {"->": 3, "<->": 5, "--": 7}  # a plain line is often one whose head was not seen
_IN_A_NODE = 0.5
_SURE_OF_A_LETTER = 0.1  # its doubt
_SQUARE = np.ones((3, 3), np.uint8)
_PARTLY_A_NODE = 0.2  # its mean chance
_SMALLEST_NODE = 30  # cells
_AROUND_A_TEXT = 4  # cells
_WORDS_THAT_NAME = 4
_DOUBTFUL = 0.5
_LINES_OF_A_NAME = 4
_FEWEST_PLAIN_LINES = 3  # of a diagram without any arrowhead
_MOST_LOOSE = 0.8  # the share of a diagram's texts that may stand outside its nodes
# In cap heights:
_TO_A_CAPTION = 2.4
_TO_A_LABEL = 1.5
_BETWEEN_LINES = 1.1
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
    nodes, stats = nodes_of(_with_whole_texts(maps, _paragraphs(spans, cap), to_cells))
    names, loose = _names(spans, nodes, to_cells)
    if len(loose) > _MOST_LOOSE * len(spans):
        return None
    routes, loose_ends = traced(maps, nodes)
    linked = {end.node for route in routes for end in route[:2]}
    free = loose + [span for node in names.keys() - linked for span in names[node]]
    for node in linked:
        if not _is_a_name(names.get(node, [])):
            left, top, width, height = stats[node, :4] / to_cells
            names[node] = _caption(Box(left, top, left + width, top + height), free, cap)
    named = [r for r in routes if _is_a_name(names[r.start.node]) and _is_a_name(names[r.end.node])]
    has_heads = any(route.end.has_head for route in routes)
    if not (has_heads or len(named) >= _FEWEST_PLAIN_LINES):
        return None
    captions = {span for node in linked for span in names[node]}
    labels = _labels(routes, [span for span in loose if span not in captions], to_cells, cap)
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


def nodes_of(maps: MatLike) -> tuple[MatLike, MatLike]:
    """The number of the node that covers each cell, and each node's left, top, width and height."""
    is_node = (maps[Map.NODE] > _IN_A_NODE).view(np.uint8)
    is_node = cv2.morphologyEx(is_node, cv2.MORPH_OPEN, _SQUARE)
    _, nodes, stats, _ = cv2.connectedComponentsWithStats(is_node, connectivity=4)
    nodes[stats[nodes, cv2.CC_STAT_AREA] < _SMALLEST_NODE] = 0
    return nodes, stats


def _with_whole_texts(maps: MatLike, paragraphs: list[list[Span]], to_cells: float) -> MatLike:
    """A text without a shape can be a node, and the tracer then marks only a part of it."""
    maps = maps.copy()
    for spans in paragraphs:
        box = Box(*(edge * to_cells for edge in Box.around(span.box for span in spans).edges))
        inside = maps[Map.NODE][box.grown(1, 1).pixels]
        around = maps[Map.NODE][box.grown(_AROUND_A_TEXT, _AROUND_A_TEXT).pixels]
        rim = (around.sum() - inside.sum()) / max(around.size - inside.size, 1)
        if inside.size and inside.mean() > _PARTLY_A_NODE and rim < _IN_A_NODE:
            inside[:] = 1
    return maps


def _names(
    spans: list[Span], nodes: MatLike, to_cells: float
) -> tuple[dict[int, list[Span]], list[Span]]:
    """The texts of each node, and those that are in none."""
    names, loose = defaultdict[int, list[Span]](list), list[Span]()
    for span in spans:
        under = nodes[Box(*(edge * to_cells for edge in span.box.edges)).pixels].ravel()
        node = int(np.bincount(under).argmax()) if under.size else 0
        (names[node] if node else loose).append(span)
    return dict(names), loose


def _caption(box: Box, loose: list[Span], cap: float) -> list[Span]:
    """Of a node with no text in it."""
    reach = box.grown(0, _TO_A_CAPTION * cap)
    near = [s for s in loose if reach.touches(s.box) and box.left < s.box.centre_x < box.right]
    below = [span for span in near if span.box.centre_y > box.centre_y]
    return next((own for own in _paragraphs(loose, cap) if {*own} & {*(below or near)[:1]}), [])


def _is_a_name(spans: list[Span]) -> bool:
    """An icon is sometimes read as a sign or a letter, but seldom surely."""
    tokens = [token for span in spans for token in span.tokens if any(map(str.isalnum, token.text))]
    return any(len(token.text) > 1 or token.doubt < _SURE_OF_A_LETTER for token in tokens)


def _paragraphs(spans: list[Span], cap: float) -> list[list[Span]]:
    """Lines that stand close under each other are one text."""
    found: list[list[Span]] = []
    for span in sorted(spans, key=lambda span: span.box.top):
        reach = span.box.grown(0, _BETWEEN_LINES * cap)
        above = (own for own in found if own[-1].box.touches(reach))
        if own := next((own for own in above if not (span.angle or own[-1].angle)), None):
            own.append(span)
        else:
            found.append([span])
    return found


def _labels(
    routes: list[Route], loose: list[Span], to_cells: float, cap: float
) -> dict[int, list[Span]]:
    """By the `id` of each route's points, the text that is clearly nearest to its middle."""
    best: dict[int, tuple[float, list[Span]]] = {}
    for own in filter(_is_a_name, _paragraphs(loose, cap)):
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
