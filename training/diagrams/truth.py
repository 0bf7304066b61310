"""A diagram with its truth, and what the diagrams of every source are made of."""

import colorsys
import json
import textwrap
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from training.gather import MATERIAL
from training.render.wording import Dice, Wording

DIAGRAMS = MATERIAL / "diagrams"
COUNTS = {"composed": 3000, "drawio": 700, "graphviz": 500, "mermaid": 250, "mermaid-states": 40}
HELD_OUT = "mermaid-states"
Points = list[tuple[float, float]]


class Connector(NamedTuple):
    points: Points
    """From end to end, through any label that lies on it."""
    has_first_head: bool
    has_last_head: bool


class Diagram(NamedTuple):
    png: bytes
    cap: float
    """The height of its capitals."""
    nodes: list[Points]
    """The outline of each thing that holds no other, with its label."""
    connectors: list[Connector]
    frames: list[Points]
    """The outlines that are drawn, of nodes and of the containers around them."""
    titles: list[Points]
    """The outline of each container's name."""

    def save(self, path: Path) -> None:
        path.with_suffix(".png").write_bytes(self.png)
        (draft := path.with_suffix(".tmp")).write_text(json.dumps(self[1:]))
        draft.replace(path.with_suffix(".json"))  # it comes last, and stands for both

    @classmethod
    def load(cls, path: Path) -> "Diagram":
        cap, nodes, connectors, frames, titles = json.loads(path.with_suffix(".json").read_text())
        png = path.with_suffix(".png").read_bytes()
        return cls(png, cap, nodes, [Connector(*own) for own in connectors], frames, titles)


def pairs_among(dice: Dice, count: int) -> list[tuple[int, int]]:
    """A tree, and a few more."""
    pairs = [(dice.randrange(max(n - 3, 0), n), n) for n in range(1, count)]
    more = (dice.sample(range(count), 2) for _ in range(dice.randint(0, count // 2)))
    return list(dict.fromkeys([*pairs, *((a, b) for a, b in more)]))


def label_lines(dice: Dice, is_short: bool = False) -> list[str]:
    words = Wording(dice)
    makers = {words.word: 3, words.name: 5, words.identifier: 1, words.option: 0 if is_short else 2}
    text = "".join(
        c for c in dice.weighted(makers)() if c.isascii() and (c.isalnum() or c in " _./")
    )
    return textwrap.wrap(text[:48], dice.one(10, 14, 22, 30)) or ["Item"]


def colour(dice: Dice, lightness: tuple[float, float], grey: float = 0.25) -> str:
    saturation = 0 if dice.chance(grey) else dice.uniform(0.3, 1)
    parts = colorsys.hls_to_rgb(dice.random(), dice.uniform(*lightness), saturation)
    return "#" + "".join(f"{round(255 * part):02x}" for part in parts)


def bezier(points: Points) -> Points:
    """Along cubic curves that follow each other."""
    along = [points[0]]
    for start in range(0, len(points) - 3, 3):
        for t in (step / 12 for step in range(1, 13)):
            weights = (1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3
            weighted = list(zip(weights, points[start : start + 4], strict=True))
            x, y = (sum(w * point[axis] for w, point in weighted) for axis in (0, 1))
            along.append((x, y))
    return along


def rectangle(left: float, top: float, right: float, bottom: float) -> Points:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def hull(points: Points) -> Points:
    return [(x, y) for x, y in cv2.convexHull(np.array(points, np.float32))[:, 0].tolist()]
