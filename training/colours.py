"""Colours that screens have."""

import colorsys
from random import Random
from typing import NamedTuple

Colour = tuple[int, int, int]


class Theme(NamedTuple):
    paper: Colour
    ink: Colour
    faint: Colour
    accent: Colour


def mixed(a: Colour, b: Colour, share: float) -> Colour:
    red, green, blue = (round(x + (y - x) * share) for x, y in zip(a, b, strict=True))
    return red, green, blue


def any_colour(dice: Random) -> Colour:
    shade = colorsys.hsv_to_rgb(dice.random(), dice.random() ** 0.6, dice.uniform(0.25, 1))
    red, green, blue = (round(255 * part) for part in shade)
    return red, green, blue


def legible_on(dice: Random, paper: Colour) -> Colour:
    """It may be as bright as the paper, and differ only in hue."""
    while True:
        colour = any_colour(dice)
        if sum(abs(a - b) for a, b in zip(colour, paper, strict=True)) > dice.choice([110, 220]):
            return colour


def any_theme(dice: Random, paper: Colour | None = None) -> Theme:
    roll, tint = dice.random(), any_colour(dice)
    white, black = (255, 255, 255), (0, 0, 0)
    if not paper:
        paper = white if roll < 0.35 else mixed(white, tint, dice.uniform(0.02, 0.16))
        paper = mixed(black, tint, dice.uniform(0, 0.3)) if roll > 0.68 else paper
        paper = tint if roll > 0.9 else paper
    is_light = 0.3 * paper[0] + 0.55 * paper[1] + 0.15 * paper[2] > dice.uniform(115, 165)
    ink = mixed(paper, black if is_light else white, dice.choice([1, 1, 0.9, 0.8, 0.65]))
    return Theme(paper, ink, mixed(paper, ink, dice.uniform(0.33, 0.7)), legible_on(dice, paper))
