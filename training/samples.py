"""Cut the lines out of a page as the reader would, with its errors."""

import math
import re
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import numpy as np

from describe_batch.reader.recognition.signs import GAP, UPSIDE_DOWN
from describe_batch.reader.recognition.strips import Course, band_of, strip_of
from training import pages
from training.alphabet import ALPHABET
from training.canvas import TrueLine
from training.relations import texts_of
from training.truth import Screen

_CLASS_OF = {character: place for place, character in enumerate(ALPHABET, 1)}
_ALL_SHORT = re.compile(r"[acegmnopqrsuvwxyz\s.,:_=+-]+")
_SMALLEST_CAP = 4.5  # pixels
_FILLINGS = pages.FILLINGS | {"prose": 14, "code": 17, "toolbars": 10, "bars_across": 9, "columns_of_japanese": 2}


class Sample(NamedTuple):
    strip: np.ndarray
    label: list[int]
    struck: list[tuple[float, float]]
    """As shares of the strip's width."""
    is_mono: bool = False
    is_bold: bool = False


def drawn_page(seed: int) -> pages.LabelledPage:
    return pages.page(seed, _FILLINGS)


def samples_of(page: pages.LabelledPage, dice: Random) -> list[Sample]:
    pixels = recoloured(page.pixels, dice)
    found = [_sample(pixels, run, page.lines, dice) for run in _runs(page.lines, dice)]
    for _, (left, top, right, bottom) in dice.sample(page.marks, len(page.marks) // 6):
        cap = max((bottom - top) * dice.uniform(0.6, 1), 5)
        course = Course(left - 0.3 * cap, top + cap, right - left + 0.6 * cap, cap)
        found.append(Sample(strip_of(band_of(pixels, course)), [], []))
    return found


def samples_on(screen: Screen, dice: Random, most: int) -> list[Sample]:
    """Of a rendered screen's lines, those that differ, up to `most`."""
    lines = list(_true_lines(screen))
    runs = {tuple(line.label for line in run): run for run in _runs(lines, dice)}
    legible = [run for labels, run in runs.items() if set("".join(labels)) <= _CLASS_OF.keys()]
    chosen = dice.sample(legible, min(most, len(legible)))
    return [_sample(screen.pixels, run, lines, dice) for run in chosen]


def _true_lines(screen: Screen) -> Iterator[TrueLine]:
    def is_code(node: int) -> bool:
        return node >= 0 and (screen.nodes[node].kind == "code" or is_code(screen.nodes[node].parent))

    for text, box, node, _ in texts_of(screen, Random(0)):
        if box.left > 0 and box.right < screen.pixels.shape[1]:  # or the edge has cut it
            place = box.centre_x, box.centre_y, box.width, box.height
            yield TrueLine(*place, 0, text.replace("…", "..."), (0, 0), is_code(node), False)


def recoloured(pixels: np.ndarray, dice: Random) -> np.ndarray:
    pixels = np.ascontiguousarray(pixels[..., dice.choice([[0, 1, 2], [2, 1, 0], [1, 2, 0]])])
    return 255 - pixels if dice.random() < 0.15 else pixels


def _runs(lines: list[TrueLine], dice: Random) -> Iterator[list[TrueLine]]:
    """Neighbours that stand close together are often cut out as one."""
    run: list[TrueLine] = []
    for line in sorted(lines, key=lambda line: (round(line.y + line.cap / 2), line.x)):
        if line.cap < _SMALLEST_CAP:
            continue
        if run and not _follows(run[-1], line, dice.choice([0, 1.7, 1.7, 1.7, 3.5])):
            yield run
            run = []
        run.append(line)
    yield from filter(None, [run])


def _follows(a: TrueLine, b: TrueLine, widest_gap: float) -> bool:
    is_alike = a.angle == b.angle == 0 and abs(a.y - b.y) < 1 and abs(a.cap - b.cap) < 0.2 * a.cap
    return is_alike and 0 < b.x - a.x - (a.length + b.length) / 2 < widest_gap * a.cap


def _room(line: TrueLine, others: list[TrueLine], side: int) -> float:
    rooms = [
        side * (other.x - line.x) - (other.length + line.length) / 2
        for other in others
        if side * (other.x - line.x) > 0 and abs(other.y - line.y) < line.cap + other.cap / 2
    ]
    return max(min(rooms, default=99), 0) * (line.angle == 0)


def _sample(pixels: np.ndarray, run: list[TrueLine], lines: list[TrueLine], dice: Random) -> Sample:
    first, last, label = run[0], run[-1], GAP.join(line.label for line in run)
    before, after = (
        min(first.cap * dice.uniform(0.1, dice.choice([*[0.6] * 5, 2.5])), room + 0.3 * first.cap)
        for room in (0.8 * _room(first, lines, -1), 0.8 * _room(last, lines, 1))
    )
    start = -first.length / 2 - before
    length = last.x - first.x + last.length / 2 + after - start
    error = dice.choice([*[1] * 7, 2.2])
    # The reader measures from the baseline to the top of the ink, whatever the letters are.
    is_short = _ALL_SHORT.fullmatch(label) and dice.random() < 0.5
    cap = first.cap * math.exp(dice.gauss(0.05, 0.065 * error)) * (0.73 if is_short else 1)
    along, down, angle = start, first.cap * (0.5 + dice.gauss(0, 0.04 * error)), first.angle
    if len(label) > 3 and dice.random() < (0.4 if abs(angle) > 60 else 0.012):
        along, down, angle, label = start + length, -down, angle + 180, UPSIDE_DOWN
    cos, sin = math.cos(math.radians(first.angle)), math.sin(math.radians(first.angle))
    x, y = first.x + cos * along - sin * down, first.y + sin * along + cos * down
    strip = strip_of(
        band_of(pixels, Course(x, y, length, cap, angle)), math.exp(dice.gauss(0, 0.07))
    )
    struck = [
        tuple((line.x - first.x + (share - 0.5) * line.length - start) / length for share in ends)
        for line in run
        if any(ends := line.struck) and label != UPSIDE_DOWN
    ]
    classes = [_CLASS_OF[character] for character in label if character in _CLASS_OF]
    return Sample(strip, classes, struck, first.is_mono, first.is_bold)
