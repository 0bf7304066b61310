"""The ways that connectors take between the things of our own diagrams."""

import math
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from training.diagrams.groups import Group
from training.diagrams.shapes import Node
from training.diagrams.truth import Points, bezier
from training.render.wording import Dice

Thing = Node | Group
Vectors = NDArray[np.float64]
_KINDS = "level", "straight", "fan", "elbow", "curve"
_ATTEMPTS = 6
_SHORTEST = 11  # pixels
_STEP = 2  # pixels between its points


class Ways:
    """Those of one diagram are alike, so that they leave a side together, as forks and fans do."""

    def __init__(self, dice: Dice, nodes: list[Node]) -> None:
        self._dice = dice
        self._kinds = {kind: dice.random() ** 3 for kind in _KINDS}
        self._axis, self._stub = dice.randrange(2), dice.one(0, dice.uniform(12, 30))
        self._gap = dice.one(0, 0, 0, 1, 1, dice.uniform(2, 9), dice.uniform(4, 16))
        self._is_rounded = dice.chance(0.3)
        self._boxes = {node: _box(node) for node in nodes}

    def between(self, a: Thing, b: Thing, aside: float) -> Points | None:
        """None if every try runs through a node. `aside` shifts one of a pair, there and back."""
        dice, kind = self._dice, self._dice.weighted(self._kinds)
        others = np.array([box for node, box in self._boxes.items() if node not in (a, b)])
        for attempt in range(_ATTEMPTS):
            corners = self._corners(a, b, kind, attempt)
            if aside:
                step = corners[-1] - corners[0]
                corners = corners + np.array([-step[1], step[0]]) / np.hypot(*step) * aside
            points = self._along(corners, kind)
            is_outside = ~(_is_near(points, a, self._gap) | _is_near(points, b, self._gap))
            kept = np.flatnonzero(is_outside)
            is_one_run = len(kept) * _STEP > _SHORTEST and kept[-1] - kept[0] < len(kept)
            if is_one_run and (dice.chance(0.02) or not _crosses(points[kept], others)):
                return [(x, y) for x, y in points[kept].round(1).tolist()]
            kind = dice.one(kind, "elbow")
        return None

    def _corners(self, a: Thing, b: Thing, kind: str, attempt: int) -> Vectors:
        dice, first, last = self._dice, np.array(a.anchor), np.array(b.anchor)
        box_a, box_b = _box(a), _box(b)
        lows, highs = np.maximum(box_a, box_b)[:2], np.minimum(box_a, box_b)[2:]
        apart = lows - highs
        axis = self._axis if apart[self._axis] > 24 and attempt < 2 else int(apart.argmax())
        across = 1 - axis
        if kind != "fan" and apart[across] < -16 and attempt < 2 and dice.chance(0.7):
            middle = (lows[across] + highs[across]) / 2
            anywhere = dice.uniform(lows[across] + 6, highs[across] - 6)
            first[across] = last[across] = dice.one(middle, middle, anywhere)
            return np.array([first, last])
        if kind in ("level", "straight"):
            return np.array([first, last])
        onward = np.sign(last - first)[axis] or 1
        ports = np.array([first, last])
        ports[:, axis] = (
            box_a[axis + 2 if onward > 0 else axis],
            box_b[axis if onward > 0 else axis + 2],
        )
        if kind == "fan":
            return ports
        bends = ports.copy()
        if attempt > 2:  # around the others
            side = dice.one(
                min(box_a[across], box_b[across]), max(box_a[across + 2], box_b[across + 2])
            )
            bends = np.array([first, last])
            bends[:, across] = side + np.sign(side - first[across]) * dice.uniform(14, 45)
            return np.array([first, *bends, last])
        if attempt == 2 or dice.chance(0.2):  # with one bend
            bend = first.copy()
            bend[axis] = last[axis]
            return np.array([first, bend, bend, last])
        stub = self._stub if kind == "elbow" else 0
        bends[:, axis] = ports[0, axis] + onward * stub if stub else ports[:, axis].mean()
        return np.array([ports[0], *bends, ports[1]])

    def _along(self, corners: Vectors, kind: str) -> Vectors:
        if kind == "curve" and len(corners) == 4:
            corners = np.array(bezier(corners.tolist()))
        steps = (
            np.linspace(a, b, math.ceil(math.dist(a, b) / _STEP) + 1)[1:]
            for a, b in pairwise(corners)
        )
        points = np.concatenate([corners[:1], *steps])
        if len(corners) > 2 and self._is_rounded:
            points[1:-1] = cv2.blur(points, (1, 7), borderType=cv2.BORDER_REPLICATE)[1:-1]
        return points


def _box(thing: Thing) -> Vectors:
    outline = np.array(thing.outline())
    return np.concatenate([outline.min(axis=0), outline.max(axis=0)])


def _is_near(points: Vectors, thing: Thing, gap: float) -> NDArray[np.bool_]:
    box, outline = _box(thing), np.array(thing.outline(), np.float32)
    is_near = np.asarray(((points > box[:2] - gap) & (points < box[2:] + gap)).all(axis=1))
    depths = [cv2.pointPolygonTest(outline, point, True) for point in points[is_near].tolist()]
    is_near[is_near] = np.array(depths) > -gap
    return is_near


def _crosses(points: Vectors, boxes: Vectors) -> bool:
    boxes, own = boxes.reshape(-1, 4), points[::3, None]
    return bool(((own > boxes[:, :2] - 3) & (own < boxes[:, 2:] + 3)).all(axis=2).any())
