"""Controls, ticks and the icons that pass for them, each with its surroundings."""

from functools import cache
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from describe_batch.reader.detection import screens
from describe_batch.reader.detection.controls import KINDS, crop_of
from describe_batch.reader.detection.sheet import Sheet
from describe_batch.reader.networks import Networks
from describe_batch.reader.places import Places
from describe_batch.reader.shapes import Box
from training.samples import recoloured
from training.truth import Screen

NO_MARK = len(KINDS)
_TALLEST = 24  # pixels of a mark that is kept
_KEPT_AROUND = 4.6, 1.3  # times its height, across and down
_MOST_ICONS = 8
_SMALLEST_SHOWN = 9  # pixels


class Surroundings(NamedTuple):
    pixels: np.ndarray
    box: tuple[float, float, float, float]
    kind: int
    """Its place in `KINDS`, or `NO_MARK`."""


def surroundings_of(page: np.ndarray, box: Box, kind: str) -> Surroundings:
    rows, columns = box.grown(*(box.height * reach for reach in _KEPT_AROUND)).pixels
    pixels, scale = page[rows, columns].copy(), min(_TALLEST / box.height, 1)
    if scale < 1:
        pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    edges = (np.array(box.edges) - [columns.start, rows.start] * 2) * scale
    return Surroundings(pixels, tuple(edges), KINDS.index(kind) if kind in KINDS else NO_MARK)


def surroundings_on(screen: Screen, dice: Random, most: int) -> list[Surroundings]:
    """Up to `most` of each kind of mark, and what the detector wrongly proposes.

    Some are framed as the detector frames them, which is less exact than their truth.
    """
    proposed = Places(screens.detect(shipped_networks().detector, Sheet(screen.pixels)).marks)
    chosen: list[tuple[Box, str]] = []
    for kind in KINDS:
        own = [mark.box for mark in screen.marks if mark.text == kind]
        for box in dice.sample(own, min(len(own), most)):
            found = (mark.box for mark in proposed.touching(box) if _frames(mark.box, box))
            chosen.append((dice.choice([box, *found]), kind))
    truth = Places(screen.marks)
    wrong = [mark.box for mark in proposed if not truth.touching(mark.box)]
    chosen += [(box, "icon") for box in dice.sample(wrong, min(len(wrong), _MOST_ICONS))]
    return [surroundings_of(screen.pixels, box, kind) for box, kind in chosen if box.height > 4]


def _frames(proposed: Box, true: Box) -> bool:
    return true.holds(proposed) and proposed.height > true.height / 2


def worn_crop(example: Surroundings, dice: Random) -> np.ndarray:
    """As small, as blurred and as badly framed as the reader may meet it."""
    pixels, box = example.pixels, Box(*example.box)
    if dice.random() < 0.3 and box.height > _SMALLEST_SHOWN + 1:
        scale = dice.uniform(_SMALLEST_SHOWN / box.height, 1)
        pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        box = box.scaled(scale)
    x, y = (dice.gauss(middle, 0.07 * box.height) for middle in (box.centre_x, box.centre_y))
    half = box.height / 2 * dice.lognormvariate(0, 0.1)
    crop = crop_of(pixels, Box(x - half, y - half, x + half, y + half))
    crop = recoloured(crop, dice) if dice.random() < 0.5 else crop
    if dice.random() < 0.3:  # as when it is disabled, or under a dialog
        crop = cv2.convertScaleAbs(
            crop, None, gain := dice.uniform(0.45, 1), dice.uniform(0, 255 - 255 * gain)
        )
    return np.asarray(crop)


@cache
def shipped_networks() -> Networks:
    """Each process loads them once."""
    return Networks()
