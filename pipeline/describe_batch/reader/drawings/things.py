"""Find the things of a diagram that a connector can end at, and the texts that name them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.drawings.maps import Map
from describe_batch.reader.shapes import Box, Span

_SQUARE = np.ones((3, 3), np.uint8)
# Chances:
_IN_A_NODE = 0.5
_ON_A_FRAME = 0.35
_PARTLY_A_NODE = 0.2
_MOSTLY_A_NODE = 0.4
_A_TITLE = 0.2
_WHOLLY = 0.8
_AT_THE_TOP = 0.2  # what it adds to that of a title
_AT_THE_BOTTOM = 0.15
_SURE = 0.1  # a word's doubt
_LETTERS_OF_AN_ICON = 3
# In cells of the maps:
_SMALLEST_NODE = 30
_AROUND_A_TEXT = 4
_RIM = 5
_ALONG_A_FRAME = 20
# In cap heights:
_TO_A_CAPTION = 2.4
_TO_A_TITLE = 1.5
_AT_AN_EDGE = 2.5
_BETWEEN_LINES = 1.1


class _Frame(NamedTuple):
    """A closed one, in cells."""

    outline: MatLike
    box: Box
    inside: MatLike
    """Whether each cell of its box is."""

    def depth_of(self, box: Box) -> float:
        """How far inside it the box's middle is."""
        return float(cv2.pointPolygonTest(self.outline, (box.centre_x, box.centre_y), True))

    def holds(self, box: Box) -> bool:
        return self.box.holds(box) and box.width < self.box.width and self.depth_of(box) > 0

    def mean(self, chances: MatLike) -> float:
        return float(chances[self.box.pixels][self.inside].mean())


class Things(NamedTuple):
    """Each has a number from 1."""

    nodes: MatLike
    """The node that covers each cell, or 0."""
    others: MatLike
    """The container whose frame covers each cell, or the text that stands alone there, or 0."""
    names: dict[int, list[Span]]
    loose: list[list[Span]]
    """The paragraphs that are in no node, and name nothing else either."""


def things_of(maps: MatLike, spans: list[Span], to_cells: float, cap: float) -> Things:
    def in_cells(own: list[Span]) -> Box:
        return Box(*(edge * to_cells for edge in Box.around(span.box for span in own).edges))

    paragraphs = list(map(in_cells, _paragraphs(spans, cap)))
    is_node = _with_whole_texts(maps[Map.NODE], paragraphs)
    is_node, containers = _with_whole_shapes(is_node, maps, paragraphs)
    nodes, stats = nodes_of(is_node)
    names = defaultdict[int, list[Span]](list)
    for span in spans:
        under = nodes[in_cells([span]).pixels].ravel()
        if _is_wording(span):
            names[int(np.bincount(under).argmax()) if under.size else 0].append(span)
    loose = _paragraphs(names.pop(0, []), cap)
    others, number = np.zeros_like(nodes), len(stats)
    for frame in sorted(containers, key=lambda frame: frame.inside.size):
        number += 1
        cv2.polylines(others, [frame.outline], True, number, _RIM)
        chances = [_chance_of_title(in_cells(own), frame, maps, cap * to_cells) for own in loose]
        if max(chances, default=0) > _A_TITLE:
            names[number] = loose.pop(int(np.argmax(chances)))
    for node in np.unique(nodes[nodes > 0]).tolist():
        if not names[node]:
            left, top, width, height = stats[node, :4] / to_cells
            names[node] = _caption(Box(left, top, left + width, top + height), loose, cap)
            loose = [own for own in loose if own is not names[node]]
    for own in loose:
        number += 1
        others[in_cells(own).grown(1, 1).pixels], names[number] = number, own
    return Things(nodes, others, names, loose)


def nodes_of(is_node: MatLike) -> tuple[MatLike, MatLike]:
    """The number of the node that covers each cell, and each node's left, top, width and height."""
    opened = cv2.morphologyEx(is_node.view(np.uint8), cv2.MORPH_OPEN, _SQUARE)
    _, nodes, stats, _ = cv2.connectedComponentsWithStats(opened, connectivity=4)
    nodes[stats[nodes, cv2.CC_STAT_AREA] < _SMALLEST_NODE] = 0
    return nodes, stats


def _is_wording(span: Span) -> bool:
    """An icon is sometimes read as a sign or a few letters, but seldom surely."""
    letters, doubt = sum(map(str.isalnum, span.text)), min(token.doubt for token in span.tokens)
    return letters > _LETTERS_OF_AN_ICON or (letters > 0 and doubt < _SURE)


def _with_whole_texts(chances: MatLike, paragraphs: list[Box]) -> MatLike:
    """A text without a shape can be a node, and the tracer then marks only a part of it."""
    is_node = chances > _IN_A_NODE
    for box in paragraphs:
        inside = chances[box.grown(1, 1).pixels]
        around = chances[box.grown(_AROUND_A_TEXT, _AROUND_A_TEXT).pixels]
        rim = (around.sum() - inside.sum()) / max(around.size - inside.size, 1)
        if inside.size and inside.mean() > _PARTLY_A_NODE and rim < _IN_A_NODE:
            is_node[box.grown(1, 1).pixels] = True
    return is_node


def _with_whole_shapes(
    is_node: MatLike, maps: MatLike, paragraphs: list[Box]
) -> tuple[MatLike, list[_Frame]]:
    """Each closed frame is that of one node, or of a container. The containers are also given."""
    is_node, containers, shapes = is_node.copy(), [], []
    frames = list(_frames(maps[Map.FRAME] > _ON_A_FRAME))
    labelled = [frame.box for frame in frames if any(map(frame.holds, paragraphs))]
    for frame in frames:
        texts, node = sum(map(frame.holds, paragraphs)), frame.mean(maps[Map.NODE])
        has_members = any(map(frame.holds, labelled))
        is_plain = (
            texts == 1
            and frame.mean(maps[Map.TITLE]) < min(node + 0.05, 0.15)
            and frame.mean(maps[Map.LINE]) < 0.02
        )
        if node > _WHOLLY or (not has_members and (node > _MOSTLY_A_NODE or is_plain)):
            shapes.append(frame)
        elif texts:
            containers.append(frame)
            _clear_along(frame, is_node)
    for frame in shapes:
        is_node[frame.box.pixels] |= frame.inside
    return is_node, containers


def _frames(is_frame: MatLike) -> Iterator[_Frame]:
    outlines, tree = cv2.findContours(
        is_frame.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE
    )
    for number, outline in enumerate(outlines):
        is_a_hole = tree[0, number, 3] >= 0
        if is_a_hole and cv2.contourArea(outline) > _SMALLEST_NODE:
            left, top, width, height = cv2.boundingRect(outline)
            inside = np.zeros((height, width), np.uint8)
            cv2.fillPoly(inside, [outline], 1, offset=(-left, -top))
            box = Box(left, top, left + width - 1, top + height - 1)
            yield _Frame(cv2.convexHull(outline), box, inside > 0)


def _clear_along(container: _Frame, is_node: MatLike) -> None:
    """The tracer sees too little of a large container to be sure that it is no node."""
    own, inside = is_node[container.box.pixels], container.inside
    edge = inside & (cv2.erode(inside.view(np.uint8), _SQUARE, iterations=2, borderValue=0) == 0)
    count, patches = cv2.connectedComponents((own & inside).view(np.uint8), connectivity=4)
    own[(np.bincount(patches[edge], minlength=count) > _ALONG_A_FRAME)[patches] & inside] = False


def _chance_of_title(text: Box, container: _Frame, maps: MatLike, cap: float) -> float:
    if container.depth_of(text) < -_TO_A_TITLE * cap:
        return 0
    chance, box = _mean(maps[Map.TITLE], text), container.box
    if box.left < text.left and text.right < box.right:
        if 0 < text.top - box.top < _AT_AN_EDGE * cap:
            return chance + _AT_THE_TOP
        if 0 < box.bottom - text.bottom < _AT_AN_EDGE * cap:
            return chance + _AT_THE_BOTTOM
    return chance


def _mean(chances: MatLike, box: Box) -> float:
    return float(inside.mean()) if (inside := chances[box.pixels]).size else 0


def _caption(box: Box, loose: list[list[Span]], cap: float) -> list[Span]:
    """Of a node with no text in it."""
    reach = box.grown(0, _TO_A_CAPTION * cap)
    near = [
        own
        for own in loose
        if any(reach.touches(s.box) and box.left < s.box.centre_x < box.right for s in own)
    ]
    below = [own for own in near if own[0].box.centre_y > box.centre_y]
    return next(iter(below or near), [])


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
