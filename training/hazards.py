"""Fill a panel with what readers get wrong: accents, strikes, displays, and ink that is no text."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from training import typeset
from training.canvas import Piece, TrueLine
from training.colours import Colour, any_colour, any_theme, legible_on, mixed
from training.figures import Figures

_ACCENTED = "vi vi vi vi hu hu ro ro cs pl tr lt hr fr de pt sv".split()
_FINER = 3  # times the page's resolution, at which shapes are drawn to smooth their edges
_SEGMENTS: dict[str, tuple[tuple[float, float], ...]] = {
    "a": ((0, 0), (1, 0)),
    "b": ((1, 0), (1, 0.5)),
    "c": ((1, 0.5), (1, 1)),
    "d": ((0, 1), (1, 1)),
    "e": ((0, 0.5), (0, 1)),
    "f": ((0, 0), (0, 0.5)),
    "g": ((0, 0.5), (1, 0.5)),
}
_LIT = dict(
    zip(
        "0123456789-",
        "abcdef bc abdeg abcdg bcfg acdfg acdefg abc abcdefg abcdfg g".split(),
        strict=True,
    )
)
_DOTS: dict[str, list[float]] = {
    ".": [1],
    ":": [0.3, 0.7],
}  # their places, from a digit's top to its foot
_DISPLAYS = [
    ((175, 190, 165), (25, 30, 25)),
    ((200, 205, 200), (40, 40, 45)),
    ((20, 5, 5), (255, 50, 40)),
    ((5, 15, 10), (80, 255, 130)),
    ((30, 70, 200), (230, 240, 255)),
    ((255, 165, 40), (40, 20, 0)),
]


class Hazards(Figures):
    def accents(self) -> None:
        self.texts.language, self.script = self.dice.choice(_ACCENTED), None
        for y in self.baselines(self.dice.uniform(1.35, 2)):
            self.put(self.texts.prose(), self.left, y)

    def revisions(self) -> None:
        """Struck words among others, and amounts with fractions."""
        dice = self.dice
        for y in self.baselines(dice.uniform(1.4, 2)):
            words = self.texts.prose().split()
            if dice.random() < 0.35:
                amount = dice.choice(["", "1", "1", "2", str(dice.randrange(3, 20))])
                words.insert(dice.randrange(3), amount + dice.choice("½¼¼¾¾⅓"))
                self.put(" ".join(words), self.left, y)
                continue
            text = typeset.settable(" ".join(words), self.face)
            words = typeset.fitted(text, self.face, self.right - self.left).split()
            start = dice.choice([0, dice.randrange(len(words) or 1)])
            stop = dice.choice([start + 1, start + 2, len(words)])
            before, after = " ".join([*words[:start], ""]), " ".join(["", *words[stop:]])
            parts = (before, ""), (" ".join(words[start:stop]), "struck"), (after, "")
            if pieces := [Piece(own, self.face, self.theme.ink, how) for own, how in parts if own]:
                self.canvas.write(pieces, self.left, y)

    def displays(self) -> None:
        dice, top = self.dice, self.top
        paper, ink = dice.choice([*_DISPLAYS, (self.theme.paper, self.theme.ink)])
        while (height := dice.choice([12, 16, 22, 30, 44, 60])) * 1.4 < self.bottom - top:
            x = self.left
            while x < self.right - 3 * height:
                if dice.random() < 0.5:
                    x = self.put(self.texts.word(), x, top + height, 5 * self.em) + self.em
                x = self._display(x, top, height, paper, ink) + dice.uniform(1, 3) * self.em
            top += height * dice.uniform(1.6, 2)

    def _display(self, left: float, top: float, height: int, paper: Colour, ink: Colour) -> float:
        """Seven segments to a digit, of which the unlit may show. Returns where it ends."""
        dice, size = self.dice, height * _FINER
        number = f"{dice.uniform(-0.2, 1) * 10 ** dice.randrange(4):.{dice.randrange(4)}f}"
        text = dice.choice([*[number] * 5, f"{dice.randrange(24)}:{dice.randrange(60):02}"])
        stroke, slant = size * dice.uniform(0.07, 0.16), dice.choice([0, dice.uniform(0.04, 0.16)])
        width, gap = size * dice.uniform(0.38, 0.55), stroke + size * dice.uniform(0.13, 0.3)
        unlit, margin = mixed(paper, ink, dice.choice([0, dice.uniform(0.03, 0.14)])), size // 4
        cells = " " * dice.choice([0, 0, 1]) + text
        digits = sum(cell not in _DOTS for cell in cells)
        image = Image.new(
            "RGB", (round(digits * (width + gap) + 3 * margin), size + 2 * margin), paper
        )
        pen, x, inked = ImageDraw.Draw(image), margin + stroke / 2, list[float]()
        chink = stroke * dice.uniform(0.05, 0.35)

        def place(across: float, down: float) -> np.ndarray:
            y = margin + stroke / 2 + down * (size - stroke)
            return np.array([x + across + slant * size * (1 - down), y])

        for cell in cells:
            for down in _DOTS.get(cell, []):
                pen.circle(tuple(place(-gap / 2, down)), 0.55 * stroke, ink)
            if cell in _DOTS:
                continue
            for name, ends in _SEGMENTS.items():
                start, stop = (place(across * width, down) for across, down in ends)
                is_lit = name in _LIT.get(cell, "")
                pen.polygon(_segment(start, stop, stroke, chink), ink if is_lit else unlit)
                if is_lit:
                    inked += start[0], stop[0]
            x += width + gap
        image, left, top = image.reduce(_FINER), round(left), round(top)
        right = left + image.width
        if right < self.right and self.canvas.claim((left, top, right, top + image.height)):
            self.canvas.image.paste(image, (left, top))
            middle = left + (min(inked) + max(inked)) / 2 / _FINER, top + image.height / 2
            length = (max(inked) - min(inked) + stroke) / _FINER
            self.canvas.lines.append(TrueLine(*middle, length, height, 0, text))
        return right

    def dashed_frames(self) -> None:
        """A dash can be as tall and as thick as the letters beside it."""
        dice, paths = self.dice, []
        for _ in range(dice.randint(1, 4)):
            left, right = sorted(dice.uniform(self.left, self.right) for _ in range(2))
            top, bottom = sorted(dice.uniform(self.top, self.bottom) for _ in range(2))
            corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
            dash = self.em * dice.uniform(0.25, 1.1)
            pitch = dash * dice.uniform(1.4, 2.4)
            for start, stop in pairwise(np.array(corners)):
                way = (stop - start) / (length := math.dist(start, stop))
                paths += [
                    [start + way * far, start + way * min(far + dash, length)]
                    for far in np.arange(0, length, pitch)
                ]
            for edge in left, right:
                self.canvas.claim((edge - 2, top, edge + 2, bottom))
                self.canvas.marks.append(("dashes", (edge - 3, top, edge + 3, bottom)))
        colour = dice.choice([self.theme.ink, self.theme.ink, legible_on(dice, self.theme.paper)])
        self._strokes(paths, colour, dice.uniform(0.06, 0.2) * self.em)
        for _ in range(dice.randint(3, 10)):
            text = dice.choice([self.texts.label(), self.texts.label(), "1", self.figure()])
            x, y = dice.uniform(self.left, self.right), dice.uniform(self.top, self.bottom)
            self.put(text, x, y, min(9 * self.em, self.right - x))

    def traces(self) -> None:
        """The dense curves of a monitor, whose peaks pass for `W`, `M` and `V`."""
        dice, top = self.dice, self.top
        noise = np.random.default_rng(dice.randrange(2**32))
        while (height := self.em * dice.uniform(1, 6)) + 2 * self.em < self.bottom - top:
            self.put(self.texts.label(), self.left, top + self.em, 12 * self.em)
            top += 1.6 * self.em
            self.put(self.figure(), self.left, top + self.cap, 3 * self.em, 1)
            xs = np.arange(self.left + 3.6 * self.em, self.right, self.em * dice.uniform(0.1, 0.6))
            for _ in range(dice.randint(1, 3)):
                jitter = noise.random(len(xs)) ** dice.choice([1, 1, 3, 8])
                values = jitter * self.em * dice.uniform(0.4, 2) + dice.uniform(0, height)
                points = np.column_stack([xs, top + np.maximum(height - values, 0)])
                paths: list[ArrayLike] = [points]
                if dice.random() < 0.2:
                    paths = [[(x, y), (x, top + height)] for x, y in points]
                colour = any_theme(dice, self.theme.paper).ink
                colour = dice.choice([colour, any_colour(dice), any_colour(dice)])
                self._strokes(paths, colour, dice.uniform(0.8, 2))
            top += height + self.em / 2

    def _strokes(self, paths: Sequence[ArrayLike], colour: Colour, width: float) -> None:
        mask = Image.new("L", [side * _FINER for side in self.canvas.image.size])
        for path in paths:
            points = (np.ravel(path) * _FINER).tolist()
            ImageDraw.Draw(mask).line(points, 255, max(round(width * _FINER), 1))
        self.canvas.image.paste(colour, (0, 0), mask.reduce(_FINER))


def _segment(start: np.ndarray, stop: np.ndarray, stroke: float, chink: float) -> list[float]:
    """A bar with pointed ends, which stop short by `chink`."""
    way = (stop - start) / math.dist(start, stop)
    start, stop = start + way * chink, stop - way * chink
    along, aside = way * stroke / 2, way[::-1] * (stroke / 2, -stroke / 2)
    corners = [start, start + along + aside, stop - along + aside]
    corners += stop, stop - along - aside, start + along - aside
    return list(map(float, np.ravel(corners)))
