"""Draw check boxes, radio buttons, switches, ticks and icons, in the manner of many toolkits."""

import re
from functools import cache
from random import Random

from PIL import Image, ImageDraw

from training.colours import Colour, Theme, any_colour, mixed
from training.gather import MATERIAL
from training.texts import material
from training.typeset import font

_FINE = 4  # shapes are drawn this many times too large, for smooth edges
_NAMED = {
    "off": r"checkbox-blank(-circle)?-outline|radiobox-blank"
    r"|toggle-switch-off(-outline)?|toggle2?-off",
    "on": r"checkbox-(marked|outline|marked-outline)|radiobox-marked|toggle-switch(-outline)?"
    r"|toggle2?-on|check2?-square(-fill)?|square-check",
    "tick": r"check(-bold|-lg|2)?|check-circle(-fill|-outline)?|circle-check",
    "cross": r"close(-thick)?|xmark|x(-lg)?|x-circle(-fill)?|circle-xmark|close-circle(-outline)?",
}


@cache
def _named(kind: str) -> list[tuple[str, int]]:
    found = [
        (icons["file"], code)
        for icons in material()["icons"]
        for name, code in icons["marks"].items()
        if re.fullmatch(_NAMED[kind], name)
    ]
    written = {"tick": "✓✔", "cross": "✗✘✕✖", "on": "☑☒◉", "off": "☐"}[kind]
    return found + [("DejaVuSans.ttf", ord(sign)) for sign in written * 2]


def _glyph(file: str, code: int, size: int, colour: Colour) -> Image.Image:
    loaded = font(file, 64)
    left, top, right, bottom = map(round, loaded.getbbox(chr(code)))
    mask = Image.new("L", (max(right - left, 1), max(bottom - top, 1)))
    ImageDraw.Draw(mask).text((-left, -top), chr(code), 255, loaded)
    mask = mask.crop(mask.getbbox())
    scale = size / max(mask.height, 0.6 * mask.width)
    mask = mask.resize([max(round(side * scale), 1) for side in mask.size], Image.Resampling.BOX)
    image = Image.new("RGBA", mask.size, colour)
    image.putalpha(mask)
    return image


def named(dice: Random, kind: str, size: int, colour: Colour) -> Image.Image:
    return _glyph(*dice.choice(_named(kind)), size, colour)


def icon(dice: Random, size: int, theme: Theme) -> Image.Image:
    def plain(side: int, colour: Colour) -> Image.Image:
        icons = dice.choice(material()["icons"])
        # The first codes of a set are its oldest icons, which are the most used.
        pool = icons["plain"][: dice.choice([400, None])]
        return _glyph(icons["file"], dice.choice(pool), side, colour)

    if dice.random() < 0.22:
        picture = Image.open(MATERIAL / "pictures" / dice.choice(material()["pictures"]))
        return picture.convert("RGBA").resize((size + 2, size + 2), Image.Resampling.BICUBIC)
    roll = dice.random()
    if roll < 0.58:
        return plain(size, dice.choice([theme.ink, theme.accent, theme.faint, any_colour(dice)]))
    image = Image.new("RGBA", (size * _FINE, size * _FINE))
    pen, side, colour = ImageDraw.Draw(image), size * _FINE - 1, any_colour(dice)
    if roll < 0.66:  # an arrow, as on a list that drops down
        points = [(0.15, 0.35), (0.5, 0.7), (0.85, 0.35)]
        points = [(x * side, y * side) for x, y in points]
        if dice.random() < 0.5:
            pen.polygon(points, theme.ink)
        else:
            pen.line(points, theme.ink, max(side // dice.randint(6, 12), 3))
        image = image.rotate(dice.choice([0, 0, 90, 180]))
    elif roll < 0.9:  # a legend's swatch, a status dot, or the ground of a picture
        pen.rounded_rectangle((0, 0, side, side), dice.choice([0, 0, side // 5, side // 2]), colour)
    image = image.reduce(_FINE)
    for _ in range(0 if roll < 0.76 else 1 if roll < 0.86 else 3):
        part = plain(max(round(size * dice.uniform(0.55, 0.95)), 2), any_colour(dice))
        room = (max(size - side, 0) for side in part.size)
        image.alpha_composite(
            part, tuple(r // 2 if roll < 0.86 else dice.randint(0, r) for r in room)
        )
    return image


def control(dice: Random, style: int, is_on: bool, size: int, theme: Theme) -> Image.Image:
    """Controls of one `style` look alike."""
    look = Random(style)
    shape = look.choice(["box", "box", "box", "radio", "radio", "switch", "switch", "glyph"])
    if shape == "glyph":
        return named(dice, "on" if is_on else "off", size, theme.accent if is_on else theme.ink)
    image = (_switch if shape == "switch" else _button)(look, shape, is_on, size * _FINE, theme)
    image = image.reduce(_FINE)
    if dice.random() < 0.12:  # disabled
        image.putalpha(image.getchannel("A").point(lambda alpha: alpha * 0.55))
    return image


def _button(look: Random, shape: str, is_on: bool, side: int, theme: Theme) -> Image.Image:
    pen = ImageDraw.Draw(image := Image.new("RGBA", (side, side)))
    radius = side // 2 if shape == "radio" else look.choice([0, 0, side // 8, side // 4])
    rim = mixed(theme.paper, theme.ink, look.choice([0.18, 0.3, 0.45, 0.7, 1]))
    inside = look.choice([theme.paper, (255, 255, 255), mixed(theme.paper, theme.ink, 0.08)])
    width = look.choice([_FINE, _FINE, max(side // 12, _FINE), max(side // 8, _FINE)])
    dark = (30, 30, 30) if sum(inside) > 380 else (235, 235, 235)
    mark, is_filled = (
        look.choice([dark, theme.accent, mixed(inside, dark, 0.6)]),
        look.random() < 0.45,
    )
    rim_takes_colour, is_sunken, dot, tick = (look.random() for _ in range(4))
    if is_on and is_filled:
        inside = rim = theme.accent
        mark = (255, 255, 255) if sum(inside) < 560 else (20, 20, 20)
    elif is_on and rim_takes_colour < 0.4:
        rim = mark
    pen.rounded_rectangle((0, 0, side - 1, side - 1), radius, inside, rim, width)
    if is_sunken < 0.2 and shape == "box":
        pen.line(
            [(width, side - width), (width, width), (side - width, width)],
            mixed(rim, inside, 0.4),
            width,
        )
    if is_on and shape == "radio":
        inset = side * (0.2 + 0.15 * dot)
        pen.ellipse((inset, inset, side - 1 - inset, side - 1 - inset), mark)
    elif is_on:
        points = [(0.22, 0.52), (0.42, 0.73), (0.8, 0.27) if tick < 0.75 else (0.98, 0.08)]
        strokes = (
            [points]
            if tick > 0.07
            else [[(0.25, 0.25), (0.75, 0.75)], [(0.25, 0.75), (0.75, 0.25)]]
        )
        for stroke in strokes:
            pen.line(
                [(x * side, y * side) for x, y in stroke],
                mark,
                round(side * (0.08 + 0.1 * dot)),
                "curve",
            )
    return image


def _switch(look: Random, shape: str, is_on: bool, side: int, theme: Theme) -> Image.Image:
    length = round(side * look.uniform(1.6, 2.2) / _FINE) * _FINE
    pen = ImageDraw.Draw(image := Image.new("RGBA", (length, side)))
    grey = mixed(theme.paper, theme.ink, look.uniform(0.15, 0.5))
    track, knob = theme.accent if is_on else grey, (look.randint(235, 255),) * 3
    kind, inset, rim, thin = look.random(), side * look.uniform(0.05, 0.2), None, 0.0
    if kind < 0.3:  # a thin track under a large knob
        thin, inset = side * look.uniform(0.12, 0.3), 0
        track, knob = (
            (mixed(theme.paper, theme.accent, 0.5), theme.accent) if is_on else (grey, knob)
        )
    elif kind < 0.5 and not is_on:
        track, rim, knob, inset = theme.paper, theme.faint, theme.faint, side * 0.22
    elif kind > 0.85:
        knob = theme.paper if is_on else mixed(theme.paper, theme.ink, 0.7)
    radius = side // 2 if look.random() < 0.88 else side // 8
    pen.rounded_rectangle(
        (thin, thin, length - 1 - thin, side - 1 - thin), radius, track, rim, _FINE
    )
    left = length - side if is_on else 0
    shadow = mixed(knob, (0, 0, 0), 0.18) if thin else None
    box = left + inset, inset, left + side - 1 - inset, side - 1 - inset
    pen.rounded_rectangle(box, radius, knob, shadow, _FINE)
    return image
