"""Propose the things that a diagram's connectors may end at, and the texts that may name them."""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.drawings.frames import Frame, Frames, frames_on
from describe_batch.reader.drawings.maps import Map
from describe_batch.reader.geometry import letter_height, rows
from describe_batch.reader.shapes import Box, Span

LINES_OF_A_NAME = 4
_SQUARE = np.ones((3, 3), np.uint8)
_SURE = 0.1  # a word's doubt
_LETTERS_OF_AN_ICON = 3
_NAMES_OF_A_SHAPE = 3
_BETWEEN_LINES = 1.1  # cap heights
# Chances:
_IN_A_NODE = 0.5
_PARTLY_A_NODE = 0.2
# In cells of the maps:
_SMALLEST_NODE = 30
_AROUND_A_TEXT = 4
_ALONG_A_FRAME = 20
_TO_A_CAPTION = 30
_WORTH_OF_A_TITLE = 40  # how much nearer a text counts, if it is surely a container's title


class Name(NamedTuple):
    spans: tuple[Span, ...]
    """In reading order."""
    box: Box
    """In cells of the maps."""
    node: int
    """The number of the node that it stands in, or 0."""
    chances: MatLike
    """The mean of each map under it."""

    @property
    def text(self) -> str:
        return " ".join(span.text for span in self.spans)


class Kind(IntEnum):
    NODE = 0
    CONTAINER = 1
    TEXT = 2


class Shape(NamedTuple):
    kind: Kind
    outline: MatLike
    """In cells of the maps."""
    names: list[int]
    """The numbers of those that it may go by, the likeliest first."""
    node: int = 0

    @property
    def box(self) -> Box:
        left, top, width, height = cv2.boundingRect(self.outline)
        return Box(left, top, left + width, top + height)

    def distance_of(self, x: float, y: float) -> float:
        """A connector ends at a container's frame, but anywhere in another shape."""
        depth = self.depth_of(x, y)
        return abs(depth) if self.kind is Kind.CONTAINER else max(-depth, 0)

    def depth_of(self, x: float, y: float) -> float:
        """How far inside it a point is."""
        return float(cv2.pointPolygonTest(self.outline, (x, y), True))


def things_on(maps: MatLike, spans: list[Span], to_cells: float) -> tuple[list[Name], list[Shape]]:
    """The names are in reading order, and a span is in one of them at most.

    `to_cells` is the scale from the spans' boxes to the maps.
    """
    cap, spans = letter_height(spans), list(filter(_is_wording, spans))
    texts = [_box_of(own, to_cells) for own in _paragraphs(spans, cap)]
    frames = frames_on(maps, texts)
    nodes = _nodes_of(maps[Map.NODE], texts, frames)
    names = sorted(_names(maps, nodes, spans, to_cells, cap), key=_place)
    shapes = [Shape(Kind.CONTAINER, frame.outline, []) for frame in frames.of_containers]
    is_node = (nodes > 0).view(np.uint8)
    for outline in cv2.findContours(is_node, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if cv2.contourArea(outline, oriented=True) < 0:  # and so no hole
            shapes.append(Shape(Kind.NODE, outline, [], nodes[outline[0, 0, 1], outline[0, 0, 0]]))
    shapes = [shape._replace(names=_names_of(shape, names)) for shape in shapes]
    in_nodes = [name.node for name in names]
    for number, name in enumerate(names):
        if not name.node or in_nodes.count(name.node) > 1:
            left, top, right, bottom = name.box.edges
            outline = np.array([[left, top], [right, top], [right, bottom], [left, bottom]], "f4")
            shapes.append(Shape(Kind.TEXT, outline, [number]))
    return names, shapes


def _names(
    maps: MatLike, nodes: MatLike, spans: list[Span], to_cells: float, cap: float
) -> Iterator[Name]:
    """The few lines in a node are one name. Elsewhere, each paragraph is."""
    in_nodes = defaultdict[int, list[Span]](list)
    for span in spans:
        if (under := nodes[span.box.scaled(to_cells).pixels]).size:
            in_nodes[int(np.bincount(under.ravel()).argmax())].append(span)
    for node, own in in_nodes.items():
        is_one = node and len(rows(own)) <= LINES_OF_A_NAME
        for text in [own] if is_one else _paragraphs(own, cap):
            box, ordered = _box_of(text, to_cells), (span for row in rows(text) for span in row)
            yield Name(tuple(ordered), box, node, maps[:, *box.pixels].mean(axis=(1, 2)))


def _place(name: Name) -> tuple[float, float]:
    return name.box.top + name.box.left, name.box.left


def _names_of(shape: Shape, names: list[Name]) -> list[int]:
    """Its own texts, and then the nearest others."""

    def distance_of(number: int) -> float:
        box = names[number].box
        points = [(x, box.centre_y) for x in (box.left, box.centre_x, box.right)]
        depths = [shape.depth_of(*point) for point in points]
        if shape.kind is Kind.NODE:
            return -max(depths)
        return abs(min(depths)) - _WORTH_OF_A_TITLE * float(names[number].chances[Map.TITLE])

    own = [number for number, name in enumerate(names) if 0 < shape.node == name.node]
    if sum(len(names[number].text) for number in own) > _LETTERS_OF_AN_ICON:
        return own[:_NAMES_OF_A_SHAPE]
    others = sorted((distance_of(n), n) for n in range(len(names)) if n not in own)
    return [*own, *(n for distance, n in others if distance < _TO_A_CAPTION)][:_NAMES_OF_A_SHAPE]


def _box_of(spans: list[Span], to_cells: float) -> Box:
    return Box.around(span.box for span in spans).scaled(to_cells)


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


def _is_wording(span: Span) -> bool:
    """An icon is sometimes read as a sign or a few letters, but seldom surely."""
    letters, doubt = sum(map(str.isalnum, span.text)), min(token.doubt for token in span.tokens)
    return letters > _LETTERS_OF_AN_ICON or (letters > 0 and doubt < _SURE)


def _nodes_of(chances: MatLike, texts: list[Box], frames: Frames) -> MatLike:
    """The number of the node that covers each cell, or 0."""
    is_node = _with_whole_texts(chances, texts)
    for frame in frames.of_containers:
        _clear_along(frame, is_node)
    for frame in frames.of_nodes:
        is_node[frame.box.pixels] |= frame.inside
    opened = cv2.morphologyEx(is_node.view(np.uint8), cv2.MORPH_OPEN, _SQUARE)
    _, nodes, stats, _ = cv2.connectedComponentsWithStats(opened)
    nodes[stats[nodes, cv2.CC_STAT_AREA] < _SMALLEST_NODE] = 0
    return nodes


def _with_whole_texts(chances: MatLike, texts: list[Box]) -> MatLike:
    """A text without a shape can be a node, and the tracer then marks only a part of it."""
    is_node = chances > _IN_A_NODE
    for box in texts:
        inside = chances[box.grown(1, 1).pixels]
        around = chances[box.grown(_AROUND_A_TEXT, _AROUND_A_TEXT).pixels]
        rim = (around.sum() - inside.sum()) / max(around.size - inside.size, 1)
        if inside.size and inside.mean() > _PARTLY_A_NODE and rim < _IN_A_NODE:
            is_node[box.grown(1, 1).pixels] = True
    return is_node


def _clear_along(container: Frame, is_node: MatLike) -> None:
    """The tracer sees too little of a large container to be sure that it is no node."""
    own, inside = is_node[container.box.pixels], container.inside
    edge = inside & (cv2.erode(inside.view(np.uint8), _SQUARE, iterations=2, borderValue=0) == 0)
    count, patches = cv2.connectedComponents((own & inside).view(np.uint8), connectivity=4)
    own[(np.bincount(patches[edge], minlength=count) > _ALONG_A_FRAME)[patches] & inside] = False
