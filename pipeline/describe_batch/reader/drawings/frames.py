"""Find the closed frames of a diagram, and tell those of nodes from those of containers."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.drawings.maps import Map
from describe_batch.reader.shapes import Box

_MOST_FRAMES = 400
# Chances:
_ON_A_FRAME = 0.35
_ON_A_FAINT_FRAME = 0.12
# Mean chances of a node, inside a frame:
_MOSTLY_A_NODE = 0.4
_WHOLLY_A_NODE = 0.8
# In cells of the maps:
_SMALLEST = 30
_SIDE = 9  # the shortest stretch of a frame that is carried on
_GAP = 21
_ALIKE = 5


class Frame(NamedTuple):
    """In cells of the maps."""

    outline: MatLike
    box: Box
    inside: MatLike
    """Whether each cell of its box is."""

    def depth_of(self, box: Box) -> float:
        """How far inside it the box's middle is."""
        return float(cv2.pointPolygonTest(self.outline, (box.centre_x, box.centre_y), True))

    def is_like(self, other: "Frame") -> bool:
        return all(
            abs(a - b) < _ALIKE for a, b in zip(self.box.edges, other.box.edges, strict=True)
        )

    def holds(self, box: Box) -> bool:
        return self.box.holds(box) and box.width < self.box.width and self.depth_of(box) > 0


class Frames(NamedTuple):
    of_nodes: list[Frame]
    of_containers: list[Frame]
    """The smallest first."""


def frames_on(maps: MatLike, texts: list[Box]) -> Frames:
    """One that has no text and is no node is left out."""
    masks = (maps[Map.FRAME] > _ON_A_FRAME).view(np.uint8), _mended(maps)
    frames, mended = (list(islice(_closed(mask), _MOST_FRAMES)) for mask in masks)
    mended = [own for own in mended if not any(map(own.is_like, frames))]
    frames = sorted([*frames, *mended], key=lambda frame: frame.inside.size)
    found, labelled = Frames([], []), list[Box]()
    for frame in frames:
        has_members, has_text = any(map(frame.holds, labelled)), any(map(frame.holds, texts))
        chance = maps[Map.NODE][frame.box.pixels][frame.inside].mean()
        if chance > (_WHOLLY_A_NODE if has_members else _MOSTLY_A_NODE):
            found.of_nodes.append(frame)
        elif has_text:
            found.of_containers.append(frame)
        if has_text:
            labelled.append(frame.box)
    return found


def _mended(maps: MatLike) -> MatLike:
    """With faint frames, over the gaps where lines cross them, and along the page's edges."""
    mask = (maps[Map.FRAME] > _ON_A_FAINT_FRAME).view(np.uint8)
    mask[[0, -1]] = mask[:, [0, -1]] = 1
    for level in True, False:
        side, gap = (np.ones((1, n) if level else (n, 1), np.uint8) for n in (_SIDE, _GAP))
        mask |= cv2.morphologyEx(cv2.morphologyEx(mask, cv2.MORPH_OPEN, side), cv2.MORPH_CLOSE, gap)
    return mask


def _closed(mask: MatLike) -> Iterator[Frame]:
    outlines, tree = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for number, outline in enumerate(outlines):
        is_a_hole = tree[0, number, 3] >= 0
        if is_a_hole and cv2.contourArea(outline) > _SMALLEST:
            left, top, width, height = cv2.boundingRect(outline)
            inside = np.zeros((height, width), np.uint8)
            cv2.fillPoly(inside, [outline], 1, offset=(-left, -top))
            box = Box(left, top, left + width - 1, top + height - 1)
            yield Frame(cv2.convexHull(outline), box, inside > 0)
