"""One labelled page for each seed: panels of widgets, worn as screenshots and scans get worn."""

import io
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from random import Random
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from training import typeset
from training.canvas import Area, Canvas, Panel, TrueLine
from training.colours import any_colour, any_theme, mixed
from training.hazards import Hazards
from training.texts import Texts
from training.typeset import Face

WIDTH, HEIGHT = 640, 384

FILLINGS = {
    "prose": 20, "code": 14, "table": 15, "form": 15, "menu": 9, "toolbars": 8, "headlines": 5,
    "bars_across": 7, "plot": 7, "picture": 6, "diagram": 2, "columns_of_japanese": 0.6,
}  # fmt: skip
Marks = list[tuple[str, Area]]


class LabelledPage(NamedTuple):
    pixels: np.ndarray
    lines: list[TrueLine]
    marks: Marks
    """Controls, ticks, crosses, icons and dashed lines."""


def page(seed: int, fillings: Mapping[str, float] = FILLINGS) -> LabelledPage:
    dice = Random(seed)
    while True:
        with suppress(ValueError):  # Pillow refuses a shape that chance has left without a size
            return _drawn(dice, fillings)


def _drawn(dice: Random, fillings: Mapping[str, float]) -> LabelledPage:
    zoom = dice.choice([1, 1, 1, 1, 1, 1, 0.8, 1.15, 1.3, 1.5, 2, 2])
    theme, face = any_theme(dice), _face(dice, zoom)
    canvas = Canvas(dice, (round(WIDTH * zoom), round(HEIGHT * zoom)), theme.paper)
    if dice.random() < 0.07:
        _watermark(
            canvas,
            mixed(theme.paper, dice.choice([theme.ink, any_colour(dice)]), dice.uniform(0.1, 0.33)),
        )
    for area in _areas(dice, (0, 0, canvas.image.width - 1, canvas.image.height - 1), 150 * zoom):
        own = theme if dice.random() < 0.55 else any_theme(dice)
        rim = dice.choice([None, None, own.faint])
        canvas.box(area, None if own is theme else own.paper, rim, dice.choice([0, 0, 8]))
        pad = zoom * dice.choice([2, 5, 10, 20])
        inner = area[0] + pad, area[1] + pad, area[2] - pad, area[3] - pad
        (filling,) = dice.choices(list(fillings), list(fillings.values()))
        getattr(
            Hazards(canvas, Panel(inner, own, face if dice.random() < 0.4 else _face(dice, zoom))),
            filling,
        )()
    if dice.random() < 0.05:
        _stamp(canvas)
    image = canvas.image.resize(
        (WIDTH, HEIGHT), dice.choice([1, 2, 3, 4, 4] if zoom > 1 else [2, 3])
    )
    lines = [
        line._replace(
            x=line.x / zoom, y=line.y / zoom, length=line.length / zoom, cap=line.cap / zoom
        )
        for line in canvas.lines
    ]
    marks = [
        (kind, (left / zoom, top / zoom, right / zoom, bottom / zoom))
        for kind, (left, top, right, bottom) in canvas.marks
    ]
    if dice.random() < 0.07:
        angle = dice.choice([dice.gauss(0, 1), dice.gauss(0, 6), 180, dice.gauss(0, 1)])
        image, lines, marks = _tilted(image, lines, marks, angle)
    return LabelledPage(np.asarray(_worn(dice, image)), lines, marks)


def _face(dice: Random, zoom: float) -> Face:
    (group,) = dice.choices(["sans", "serif", "mono", "display"], [72, 16, 7, 5])
    (style,) = dice.choices(["regular", "bold", "italic", "light"], [70, 15, 8, 7])
    size = dice.choice(
        [9, 10, 10, 11, 11, 11, 12, 12, 12, 13, 13, 13, 14, 14, 15, 16, 16, 18, 20, 24]
    )
    family, is_mono = dice.choice(typeset.families(group)), group == "mono"
    tracking = 0 if is_mono else dice.choice([0, 0, 0, 0, 0, -0.03, -0.015, 0.02, 0.08])
    word_space = 1 if is_mono else dice.choice([1, 1, 1, 1, 0.8, 1.3, 1.8])
    is_aliased = zoom <= 1.15 and family[0] in "tLD" and size > 10 and dice.random() < 0.25
    return Face(
        family, style, round(size * max(zoom, 0.95)), is_mono, tracking, word_space, is_aliased
    )


def _areas(dice: Random, area: Area, least: float) -> Iterator[Area]:
    left, top, right, bottom = area
    share = dice.uniform(0.3, 0.7)
    if right - left > 2.4 * least and dice.random() < 0.55:
        cut = left + share * (right - left)
        halves = (left, top, cut, bottom), (cut, top, right, bottom)
    elif bottom - top > 1.2 * least and dice.random() < 0.65:
        cut = top + share * (bottom - top)
        halves = (left, top, right, cut), (left, cut, right, bottom)
    else:
        yield area
        return
    for half in halves:
        yield from _areas(dice, half, least)


def _watermark(canvas: Canvas, colour: tuple[int, int, int]) -> None:
    dice = canvas.dice
    face = Face(dice.choice(typeset.families("sans")), "bold", dice.choice([48, 64, 90]))
    mask = typeset.set_run(typeset.settable(Texts(dice).label().upper()[:14], face), face).mask
    mask = mask.rotate(dice.choice([1, -1]) * dice.uniform(20, 50), Image.Resampling.BILINEAR, True)
    canvas.image.paste(colour, (dice.randrange(200), dice.randrange(-100, 100)), mask)


def _stamp(canvas: Canvas) -> None:
    """Its ink lets the text beneath it show."""
    dice = canvas.dice
    face = Face(dice.choice(typeset.families("sans")), "bold", dice.choice([32, 48, 64]))
    mask = typeset.set_run(typeset.settable(Texts(dice).word().upper(), face), face).mask
    ImageDraw.Draw(mask).rectangle((0, 0, mask.width - 1, mask.height - 1), outline=255, width=3)
    mask = mask.rotate(dice.choice([1, -1]) * dice.uniform(10, 30), Image.Resampling.BILINEAR, True)
    ink = Image.new("RGB", canvas.image.size, "white")
    colour = dice.choice([(220, 70, 70), (90, 110, 220), (150, 90, 190)])
    ink.paste(colour, (dice.randrange(400), dice.randrange(250)), mask)
    canvas.image.paste(ImageChops.multiply(canvas.image, ink))


def _tilted(
    image: Image.Image, lines: list[TrueLine], marks: Marks, angle: float
) -> tuple[Image.Image, list[TrueLine], Marks]:
    """It shrinks as it turns, so that nothing is cut off."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    scale = 1 / (abs(cos) + abs(sin) * WIDTH / HEIGHT)

    def moved(x: float, y: float) -> tuple[float, float]:
        x, y = scale * (x - WIDTH / 2), scale * (y - HEIGHT / 2)
        return WIDTH / 2 + cos * x - sin * y, HEIGHT / 2 + sin * x + cos * y

    a, b = cos / scale, sin / scale
    back = a, b, (WIDTH - a * WIDTH - b * HEIGHT) / 2, -b, a, (HEIGHT + b * WIDTH - a * HEIGHT) / 2
    paper = image.getpixel((0, 0))
    image = image.transform(image.size, Image.Transform.AFFINE, back, 3, fillcolor=paper)
    lines = [
        TrueLine(
            *moved(*line[:2]), line.length * scale, line.cap * scale, line.angle + angle, *line[5:]
        )
        for line in lines
    ]
    centres = [
        (kind, moved((x0 + x1) / 2, (y0 + y1) / 2), (x1 - x0) * scale / 2, (y1 - y0) * scale / 2)
        for kind, (x0, y0, x1, y1) in marks
    ]
    # Turned over, a switch would show its other state.
    return (
        image,
        lines,
        [
            ("icon" if angle == 180 else kind, (x - w, y - h, x + w, y + h))
            for kind, (x, y), w, h in centres
        ],
    )


def _worn(dice: Random, image: Image.Image) -> Image.Image:
    roll = dice.random()
    if roll < 0.08:  # a scan
        noise = np.random.default_rng(dice.randrange(2**32))
        grey = np.asarray(
            image.convert("L").filter(ImageFilter.GaussianBlur(dice.uniform(0.2, 0.7))), np.float32
        )
        light = Image.fromarray(noise.uniform(0.8, 1.1, (3, 4)).astype(np.float32)).resize(
            image.size, 3
        )
        grey = grey * np.asarray(light) + noise.standard_normal(
            grey.shape, np.float32
        ) * dice.uniform(1, 9)
        image = Image.fromarray(grey.clip(0, 255).astype(np.uint8)).convert("RGB")
    elif roll < 0.14:
        image = image.filter(ImageFilter.GaussianBlur(dice.uniform(0.3, 0.7)))
    elif roll < 0.2:
        image = image.filter(ImageFilter.UnsharpMask(1, dice.randint(40, 120), 0))
    elif roll < 0.25:
        image = image.quantize(dice.choice([32, 64, 128]), Image.Quantize.FASTOCTREE).convert("RGB")
    elif roll < 0.28:  # the moire in a photograph of a screen
        y, x = np.indices(image.size[::-1])
        wave = (
            dice.uniform(0.1, 2.4) * x
            + dice.uniform(-0.6, 0.6) * y
            + x * y / dice.uniform(500, 4000)
        )
        bands = 1 - dice.uniform(0.04, 0.14) * (1 + np.sin(wave[..., None] + np.array([0, 2, 4])))
        image = Image.fromarray((np.asarray(image) * bands).astype(np.uint8))
    if dice.random() < 0.25:
        image.save(
            file := io.BytesIO(),
            "JPEG",
            quality=dice.randint(35, 92),
            subsampling=dice.choice([0, 2]),
        )
        image = Image.open(file)
    return image
