"""A page that is being drawn, and the truth about what is on it."""

import math
from random import Random
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from training import typeset
from training.alphabet import RAISED
from training.colours import Colour, Theme, legible_on, mixed
from training.typeset import ASCENT, PAD, Face

Area = tuple[float, float, float, float]
_THIRD = 1 / 3


class Piece(NamedTuple):
    """Part of a line that is set in one way."""

    text: str
    face: Face
    colour: Colour
    effect: str = ""
    """struck, underlined, raised, marked or mnemonic"""
    label: str | None = None


class TrueLine(NamedTuple):
    x: float
    y: float
    """The middle of the box from the capitals' top to the baseline."""
    length: float
    cap: float
    angle: float
    """Degrees clockwise."""
    label: str
    struck: tuple[float, float] = (0, 0)
    """As shares of its length."""


class Canvas:
    def __init__(self, dice: Random, size: tuple[int, int], paper: Colour) -> None:
        self.dice, self.image = dice, Image.new("RGB", size, paper)
        self.pen = ImageDraw.Draw(self.image)
        self.lines: list[TrueLine] = []
        self.marks: list[tuple[str, Area]] = []
        """Controls, ticks, crosses, icons and dashed lines."""
        self._taken: list[Area] = []
        self._has_fringes = dice.random() < 0.25
        gamma = dice.choice([1, 1, 0.65, 0.8, 1.25])
        self._weight = (255.49 * np.linspace(0, 1, 256) ** gamma).astype(np.uint8)

    def claim(self, area: Area) -> bool:
        left, top, right, bottom = area
        if left < 0 or top < 0 or right > self.image.width or bottom > self.image.height:
            return False
        if any(a < right and left < c and b < bottom and top < d for a, b, c, d in self._taken):
            return False
        self._taken.append(area)
        return True

    def colour_at(self, x: int, y: int) -> Colour:
        pixel = self.image.getpixel((x, y))
        assert isinstance(pixel, tuple)
        red, green, blue = pixel
        return red, green, blue

    def stamp(self, kind: str, image: Image.Image, x: float, middle: float) -> float:
        """Returns where it ends."""
        left, top = round(x), round(middle - image.height / 2)
        area = left, top, left + image.width, top + image.height
        if self.claim(area):
            self.image.paste(image, (left, top), image)
            self.marks.append((kind, area))
        return area[2]

    def write(self, pieces: list[Piece], x: float, baseline: float) -> float:
        """Returns where it ends. A line that would touch another is left out."""
        face = pieces[0].face
        cap, x, baseline = typeset.cap_height(face), round(x), round(baseline)
        end = x + sum(typeset.width_of(piece.text, piece.face) for piece in pieces)
        if end <= x or not self.claim((x, baseline - cap, end, baseline + 0.2 * cap)):
            return end
        inked, struck = list[int](), (0.0, 0.0)
        for piece in pieces:
            run = typeset.set_run(piece.text, piece.face)
            lift = round(cap * self.dice.uniform(0.4, 0.6)) * (piece.effect == "raised")
            left = round(x) - round(PAD * piece.face.size)
            self._decorate(piece, x, x + run.advance, baseline, cap)
            self._paint(
                run.mask, piece.colour, left, baseline - lift - round(ASCENT * piece.face.size)
            )
            if box := run.mask.getbbox():
                inked += left + box[0], left + box[2]
            struck = (x, x + run.advance) if piece.effect == "struck" else struck
            x += run.advance
        if inked:
            start, length = min(inked), max(inked) - min(inked)
            label = " ".join("".join(map(_label, pieces)).split())
            if any(struck):
                struck = (struck[0] - start) / length, (struck[1] - start) / length
            middle = start + length / 2, baseline - cap / 2
            self.lines.append(TrueLine(*middle, length, cap, 0, label, struck))
        return end

    def write_turned(
        self, piece: Piece, x: float, y: float, angle: float, is_stacked: bool = False
    ) -> None:
        """About its middle. Stacked characters stay upright, as Japanese is set."""
        face, mask = piece.face, typeset.set_run(piece.text, piece.face).mask
        cap, baseline = typeset.cap_height(face), round(ASCENT * face.size)
        for place in range(len(piece.text) * is_stacked):
            left = round(PAD * face.size + place * typeset.width_of(piece.text[0], face))
            top, side = round(baseline - 0.88 * face.size), round(face.size)
            mask.paste(mask.crop((left, top, left + side, top + side)).rotate(90), (left, top))
        if not (box := mask.getbbox()):
            return
        middle = round(baseline - cap / 2)
        mask = mask.crop((box[0], middle - round(1.2 * cap), box[2], middle + round(1.2 * cap)))
        turned = mask.rotate(-angle, Image.Resampling.BICUBIC, expand=True)
        left, top = round(x - turned.width / 2), round(y - turned.height / 2)
        inset = 0.5 * cap if angle % 90 == 0 else 0.3 * min(turned.size)
        if self.claim(
            (
                left + inset,
                top + inset * (angle % 90 > 0),
                left + turned.width - inset,
                top + turned.height,
            )
        ):
            self._paint(turned, piece.colour, left, top)
            centre = left + turned.width / 2, top + turned.height / 2
            self.lines.append(TrueLine(*centre, mask.width, cap, angle, _label(piece)))

    def box(
        self, area: Area, fill: Colour | None, rim: Colour | None = None, radius: float = 0
    ) -> None:
        left, top, right, bottom = map(round, area)
        if right > left and bottom > top:
            radius = min(radius, (min(right - left, bottom - top) - 2) // 2)
            self.pen.rounded_rectangle((left, top, right, bottom), max(radius, 0), fill, rim)

    def button(self, area: Area, fill: Colour, rim: Colour | None, radius: float) -> None:
        """It may be shaded, bevelled or ringed."""
        dice, (left, top, right, bottom) = self.dice, map(round, area)
        roll, white, black = dice.random(), (255, 255, 255), (0, 0, 0)
        if roll < 0.15:
            ring = mixed(fill, dice.choice([black, legible_on(dice, fill)]), dice.uniform(0.2, 0.7))
            self.box((left - 2, top - 2, right + 2, bottom + 2), ring, None, radius + 2)
        self.box(area, fill, rim, radius)
        if roll > 0.7 and radius < 9:
            shade, depth = dice.choice([white, black]), dice.uniform(0.05, 0.3)
            for y in range(top + 1, bottom):
                colour = mixed(fill, shade, depth * (y - top) / (bottom - top))
                self.pen.line((left + 1, y, right - 1, y), colour)
        elif roll > 0.58 and not radius:
            for corner, shade in ((left, top), white), ((right, bottom), black):
                edge = [(left, bottom), corner, (right, top)]
                self.pen.line(edge, mixed(fill, shade, 0.6), dice.randint(1, 2))

    def dashed(
        self, start: tuple[float, float], end: tuple[float, float], colour: Colour, dash: int
    ) -> None:
        """A `dash` of 0 makes it solid."""
        places = np.linspace(start, end, round(math.dist(start, end)) + 1).round().tolist()
        self.pen.point(
            [tuple(p) for n, p in enumerate(places) if not dash or n // dash % 2], colour
        )

    def _decorate(self, piece: Piece, left: float, right: float, baseline: int, cap: float) -> None:
        dice, thickness = self.dice, max(round(cap / self.dice.uniform(8, 16)), 1)
        if piece.effect == "marked":
            ground = self.colour_at(min(round(left), self.image.width - 1), baseline - 1)
            ground = mixed(ground, legible_on(dice, piece.colour), dice.uniform(0.3, 1))
            self.box((left - 1, baseline - 1.35 * cap, right, baseline + 0.35 * cap), ground)
        elif piece.effect in ("struck", "underlined", "mnemonic"):
            below = math.ceil(cap * dice.uniform(0.05, 0.22))
            y = baseline + (
                -round(cap * dice.uniform(0.32, 0.5)) if piece.effect == "struck" else below
            )
            right = (
                left + typeset.width_of(piece.text[0], piece.face)
                if piece.effect == "mnemonic"
                else right
            )
            stroke = left, y, max(right - 1, left), y + thickness - 1
            self.pen.rectangle(stroke, piece.colour)

    def _paint(self, mask: Image.Image, colour: Colour, left: int, top: int) -> None:
        mask = Image.fromarray(self._weight[np.asarray(mask)])
        area = left, top, left + mask.width, top + mask.height
        if not self._has_fringes:
            self.image.paste(colour, (left, top), mask)
            return
        # Subpixel rendering lights a pixel's red and blue a third of it to either side.
        bands = self.image.crop(area).split()
        for band, shade, shift in zip(bands, colour, (-_THIRD, 0, _THIRD), strict=True):
            moved = mask.transform(mask.size, Image.Transform.AFFINE, (1, 0, shift, 0, 1, 0), 2)
            band.paste(shade, (0, 0), moved)
        self.image.paste(Image.merge("RGB", bands), area)


def _label(piece: Piece) -> str:
    if piece.effect == "raised":
        return "".join(RAISED.get(character, character) for character in piece.text)
    return typeset.label_of(piece.text) if piece.label is None else piece.label


class Panel(NamedTuple):
    area: Area
    theme: Theme
    face: Face
