"""A rendered picture with its truth, as it is stored and as it looks after some wear.

Beside each PNG lies a JSON object. Its lengths times `scale` are pixels.

    nodes   [parent, kind, of]: the tree of elements. `of` is the label of a value or control.
    words   [text, left, top of capitals, right, baseline, node]
    marks   [kind, left, top, right, bottom, node]: on, off, tick, cross, or unknown for a
            region whose truth is not known. A control lies somewhere within its box.
    is_exact  whether every pair of label and value is marked as one
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from describe_batch.reader.shapes import Box
from training.gather import MATERIAL
from training.render.catalogue import SOURCES, Split

SCREENS = MATERIAL / "screens"
_LEGIBLE_CAP = 6.2  # pixels
_FAINTEST_TEXT = 22  # shades
_FAINTEST_CONTROL = 10  # shades
_WIDEST_CONTROL = 4  # times its height


class Node(NamedTuple):
    parent: int
    kind: str
    of: int


class Placed(NamedTuple):
    """A word or a mark."""

    text: str
    box: Box
    node: int


@dataclass(frozen=True)
class Screen:
    pixels: np.ndarray
    nodes: list[Node]
    words: list[Placed]
    marks: list[Placed]
    is_exact: bool

    def moved(self, pixels: np.ndarray, scale: float, left: float = 0, top: float = 0) -> "Screen":
        """On other pixels. What is no longer mostly on them goes."""
        page = Box(0, 0, pixels.shape[1], pixels.shape[0])

        def kept(items: list[Placed]) -> Iterator[Placed]:
            for text, box, node in items:
                edges = box.left * scale - left, box.top * scale - top
                box = Box(*edges, edges[0] + box.width * scale, edges[1] + box.height * scale)
                inner = Box(
                    max(box.left, 0),
                    max(box.top, 0),
                    min(box.right, page.right),
                    min(box.bottom, page.bottom),
                )
                if inner.width > box.width / 2 and inner.height > 0.75 * box.height:
                    yield Placed(text, inner, node)
                elif min(inner.width, inner.height) > 0 and items is self.marks:
                    yield Placed("unknown", inner, node)

        return replace(
            self, pixels=pixels, words=list(kept(self.words)), marks=list(kept(self.marks))
        )


def paths_of(split: Split) -> list[Path]:
    return [
        p for s in SOURCES if s.split == split for p in sorted(SCREENS.glob(f"{s.name}/*.json"))
    ]


def load(path: Path) -> Screen:
    """The truth is checked against the pixels: what cannot be seen goes, and controls get tight."""
    stored = json.loads(path.read_text("utf-8"))
    words, marks = (
        [Placed(t, Box(*box), n) for t, *box, n in stored[k]] for k in ("words", "marks")
    )
    pixels = cv2.cvtColor(cv2.imread(str(path.with_suffix(".png"))), cv2.COLOR_BGR2RGB)
    nodes = [Node(*node) for node in stored["nodes"]]
    screen = Screen(pixels, nodes, words, marks, stored["is_exact"]).moved(pixels, stored["scale"])
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    words = [word for word in screen.words if word.box.height > 3 and _shows(grey, word.box)]
    return replace(screen, words=words, marks=[_tight(pixels, mark) for mark in screen.marks])


def _shows(grey: np.ndarray, box: Box) -> bool:
    inside = grey[box.grown(0, 1).pixels]
    return bool(inside.size) and int(inside.max()) - int(inside.min()) > _FAINTEST_TEXT


def _tight(pixels: np.ndarray, mark: Placed) -> Placed:
    if mark.text == "unknown":
        return mark
    rows, columns = mark.box.pixels
    inside = pixels[rows, columns].astype(np.int16)
    corners = inside[[0, 0, -1, -1], [0, -1, 0, -1]]
    ink = np.abs(inside - np.median(corners, axis=0)).max(axis=2) > _FAINTEST_CONTROL
    left, top, width, height = cv2.boundingRect(ink.astype(np.uint8))
    if not 0.7 * height < width < _WIDEST_CONTROL * height or height < 6:
        return mark._replace(text="unknown")
    left, top = left + columns.start, top + rows.start
    return mark._replace(box=Box(left, top, left + width, top + height))


def worn(screen: Screen, dice: Random, least_cap: float = _LEGIBLE_CAP) -> Screen:
    """Cropped, scaled, blurred and compressed, as pictures in manuals and tickets are."""
    height, width = screen.pixels.shape[:2]
    if dice.random() < 0.3:
        left, right = (round(width * dice.choice([0, dice.random() * 0.3])) for _ in range(2))
        top, bottom = (round(height * dice.choice([0, dice.random() * 0.33])) for _ in range(2))
        screen = screen.moved(
            screen.pixels[top : height - bottom, left : width - right], 1, left, top
        )
    if screen.words and dice.random() < 0.5:
        cap = np.median([word.box.height for word in screen.words])
        screen = resized(screen, min(dice.uniform(least_cap, 2 * least_cap) / cap, 1.3), dice)
    pixels = screen.pixels
    if dice.random() < 0.1:
        pixels = cv2.GaussianBlur(pixels, (0, 0), dice.uniform(0.3, 0.8))
    if dice.random() < 0.06:
        pixels = 255 - pixels
    if dice.random() < 0.15:
        margin, shade = dice.randint(4, 60), dice.choice([0, 255, 255, dice.randrange(256)])
        pixels = cv2.copyMakeBorder(pixels, *[margin] * 4, cv2.BORDER_CONSTANT, value=[shade] * 3)
        screen = screen.moved(pixels, 1, -margin, -margin)
    if dice.random() < 0.22:
        quality = [cv2.IMWRITE_JPEG_QUALITY, dice.randint(50, 92)]
        pixels = cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], cv2.IMREAD_COLOR)
    return replace(screen, pixels=np.ascontiguousarray(pixels))


def resized(screen: Screen, scale: float, dice: Random) -> Screen:
    how = dice.choice([cv2.INTER_AREA, cv2.INTER_CUBIC if scale > 0.6 else cv2.INTER_AREA])
    return screen.moved(
        cv2.resize(screen.pixels, None, fx=scale, fy=scale, interpolation=how), scale
    )
