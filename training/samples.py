"""Cut the lines out of a page as the reader would, with its errors."""

import math
from random import Random
from typing import NamedTuple

import numpy as np

from describe_batch.reader.recognition.signs import UPSIDE_DOWN
from describe_batch.reader.recognition.strips import strip_of
from describe_batch.reader.shapes import Box, TextBox
from training import pages
from training.alphabet import ALPHABET
from training.canvas import TrueLine
from training.relations import items_of
from training.truth import Screen

_CLASS_OF = {character: place for place, character in enumerate(ALPHABET, 1)}
_WRITTEN_AS = str.maketrans({"…": "...", "−": "-", "µ": "μ", "\xa0": " "})
_SMALLEST_CAP = 4.5  # pixels
_WIDEST = 70  # cap heights
_FILLINGS = pages.FILLINGS | {
    "prose": 16,
    "code": 8,
    "toolbars": 10,
    "bars_across": 9,
    "plot": 12,
    "diagram": 4,
    "columns_of_japanese": 2,
}
_FILLINGS_FROM: dict[int, dict[str, float]] = {
    6800: {"revisions": 1},
    6000: {"dashed_frames": 4, "traces": 1},
    3600: {"accents": 5, "displays": 2, "dashed_frames": 2, "traces": 2},
    3000: {"close_calls": 1},
    2400: {"other_script": 1},
    0: _FILLINGS,
}  # by seed


class Sample(NamedTuple):
    strip: np.ndarray
    label: list[int]
    struck: tuple[float, float] = (0, 0)
    """As shares of the strip's width."""


def spelt(text: str) -> list[int]:
    """Its classes, or none if the alphabet lacks one of its characters."""
    classes = [_CLASS_OF.get(character, 0) for character in text.translate(_WRITTEN_AS)]
    return classes if all(classes) else []


def drawn_page(seed: int) -> pages.LabelledPage:
    return pages.page(seed, next(own for first, own in _FILLINGS_FROM.items() if seed >= first))


def samples_of(page: pages.LabelledPage, dice: Random) -> list[Sample]:
    found = samples_among(page.pixels, page.lines, dice, len(page.lines))
    # What the detector wrongly takes for a text has to be read as nothing.
    areas = [area for kind, area in page.marks if kind != "dashes"]
    for area in dice.sample(areas, len(areas) // 4):
        box = Box(*area)
        cap = max(box.height * dice.uniform(0.6, 1), _SMALLEST_CAP)
        place = TextBox(box.centre_x, box.centre_y, box.width + cap, cap)
        found.append(Sample(strip_of(page.pixels, place), []))
    return found


def samples_on(screen: Screen, dice: Random, most: int) -> list[Sample]:
    lines = [
        TrueLine(box.centre_x, box.centre_y, box.width, box.height, 0, text)
        for text, box, *_ in items_of(screen, dice)
        if text and box.left > 0 and box.right < screen.pixels.shape[1]  # or the edge has cut it
    ]
    return samples_among(screen.pixels, lines, dice, most)


def samples_among(
    pixels: np.ndarray, lines: list[TrueLine], dice: Random, most: int
) -> list[Sample]:
    """Of the lines that differ, up to `most`."""
    legible = {
        line.label: line
        for line in lines
        if spelt(line.label) and line.cap > _SMALLEST_CAP and line.length < _WIDEST * line.cap
    }
    chosen = dice.sample(list(legible.values()), min(most, len(legible)))
    return [_sample(pixels, line, lines, dice) for line in chosen]


def recoloured(pixels: np.ndarray, dice: Random) -> np.ndarray:
    pixels = np.ascontiguousarray(pixels[..., dice.choice([[0, 1, 2], [2, 1, 0], [1, 2, 0]])])
    return 255 - pixels if dice.random() < 0.15 else pixels


def _room(line: TrueLine, others: list[TrueLine], side: int) -> float:
    rooms = [
        side * (other.x - line.x) - (other.length + line.length) / 2
        for other in others
        if side * (other.x - line.x) > 0 and abs(other.y - line.y) < line.cap + other.cap / 2
    ]
    return max(min(rooms, default=math.inf), 0) if line.angle == 0 else 0.3 * line.cap


def _sample(pixels: np.ndarray, line: TrueLine, lines: list[TrueLine], dice: Random) -> Sample:
    before, after = (
        min(line.cap * dice.uniform(0.15, dice.choice([*[0.8] * 7, 2.2])), room + 0.2 * line.cap)
        for room in (_room(line, lines, -1), _room(line, lines, 1))
    )
    true, label = TextBox(*line[:5]), line.label
    box = true.part(-line.length / 2 - before, line.length / 2 + after)
    error = dice.choice([*[1] * 9, 2.5])
    x, y = box.point(0, line.cap * dice.gauss(0, 0.035 * error))
    box = box._replace(x=x, y=y, cap=line.cap * math.exp(dice.gauss(0, 0.05 * error)))
    if len(label) > 3 and dice.random() < (0.3 if abs(line.angle) > 60 else 0.01):
        return Sample(strip_of(pixels, box._replace(angle=box.angle + 180)), spelt(UPSIDE_DOWN))
    start, stop = ((before + share * line.length) / box.length for share in line.struck)
    return Sample(strip_of(pixels, box), spelt(label), (start, stop))
