"""Find the figures that a PDF's page draws as paths: charts, diagrams and outlined lettering.

Paths that lie close together are a group. A table or a note's frame is one too, but all of its
shapes are rules or hold text. A figure has shapes that stand for something themselves.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from describe_batch.sources.documents.pdf_page import Edges, common, sides

# In points:
_CELL = 3
_NEAR = 12
_THICKEST_RULE = 3
_SMALLEST_FIGURE = 90, 50
_TO_A_LABEL = 22
_MARGIN = 4

_MOST_CELLS = 1500  # along a side of the page
_A_BACKGROUND = 0.7  # of the page's area
_MOST_TEXT = 0.2  # of a figure's area
_SEGMENTS_OF_A_BOX = 5
_SEGMENTS_OF_A_CURVE = 24
_SHAPES_OF_A_FIGURE = 3


class Path(NamedTuple):
    edges: Edges
    segments: int


def figures_among(paths: list[Path], texts: list[Edges], whole: Edges) -> Iterator[Edges]:
    """Each with the labels around it."""
    paths = [path for path in paths if _area(path.edges) < _A_BACKGROUND * _area(whole)]
    middles = np.array([_middle(text) for text in texts]).reshape(-1, 2)
    for group in _groups(paths, whole):
        edges = around([path.edges for path in group])
        width, height = sides(edges)
        is_large = width > _SMALLEST_FIGURE[0] and height > _SMALLEST_FIGURE[1]
        written = sum(_area(text) for text in texts if _holds(edges, _middle(text)))
        if is_large and written < _MOST_TEXT * _area(edges) and _is_drawn(group, middles):
            near = _grown(edges, _TO_A_LABEL)
            labels = [t for t in texts if _area(common(near, t)) and sides(t)[0] < width / 2]
            yield common(_grown(around([edges, *labels]), _MARGIN), whole)


def _groups(paths: list[Path], whole: Edges) -> list[list[Path]]:
    cell = max(_CELL, max(sides(whole)) / _MOST_CELLS)

    def cells(edges: Edges) -> list[int]:
        return [max(int((edge - whole[n % 2]) / cell), 0) for n, edge in enumerate(edges)]

    mask = np.zeros([int(side / cell) + 1 for side in sides(whole)][::-1], np.uint8)
    for path in paths:
        left, bottom, right, top = cells(_grown(path.edges, _NEAR))
        mask[bottom : top + 1, left : right + 1] = 1
    labels = cv2.connectedComponents(mask)[1]
    groups: dict[int, list[Path]] = {}
    for path in paths:
        left, bottom, *_ = cells(path.edges)
        groups.setdefault(int(labels[bottom, left]), []).append(path)
    return list(groups.values())


def _is_drawn(group: list[Path], text_middles: np.ndarray) -> bool:
    def holds_text(path: Path) -> bool:
        return bool(
            ((text_middles > path.edges[:2]) & (text_middles < path.edges[2:])).all(axis=1).any()
        )

    shapes = [path for path in group if min(sides(path.edges)) > _THICKEST_RULE]
    boxes = {path for path in shapes if path.segments < _SEGMENTS_OF_A_CURVE and holds_text(path)}
    rows = {_row(box) for box in boxes}
    # An empty cell of a table is level with cells that have text.
    bare = [
        p
        for p in shapes
        if p not in boxes and not (p.segments <= _SEGMENTS_OF_A_BOX and _row(p) in rows)
    ]
    has_curve = any(path.segments >= _SEGMENTS_OF_A_CURVE for path in bare)
    return has_curve or (bool(bare) and len(bare) + len(boxes) >= _SHAPES_OF_A_FIGURE)


def _row(path: Path) -> tuple[int, int]:
    return round(path.edges[1]), round(path.edges[3])


def around(places: list[Edges]) -> Edges:
    lefts, bottoms, rights, tops = zip(*places, strict=True)
    return min(lefts), min(bottoms), max(rights), max(tops)


def _holds(edges: Edges, point: tuple[float, float]) -> bool:
    return edges[0] <= point[0] <= edges[2] and edges[1] <= point[1] <= edges[3]


def overlaps(a: Edges, b: Edges) -> float:
    """The share of `a` that `b` covers."""
    return _area(common(a, b)) / _area(a)


def _middle(edges: Edges) -> tuple[float, float]:
    return (edges[0] + edges[2]) / 2, (edges[1] + edges[3]) / 2


def _grown(edges: Edges, by: float) -> Edges:
    return edges[0] - by, edges[1] - by, edges[2] + by, edges[3] + by


def _area(edges: Edges) -> float:
    return math.prod(max(side, 0) for side in sides(edges))
