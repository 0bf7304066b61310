"""Whole pictures with their texts and marks, and the cuts of them that the detector learns from."""

import math
from random import Random
from typing import NamedTuple, get_args

import cv2
import numpy as np

from describe_batch.reader.detection import maps
from describe_batch.reader.shapes import Box, MarkKind, TextBox
from training.pages import LabelledPage
from training.relations import items_of
from training.samples import recoloured, spelt
from training.truth import Screen

KINDS = "text", *get_args(MarkKind)
_DECOY = -2  # it is nothing, but passes for a mark or a text
_SOUGHT = [_DECOY, *(KINDS.index(kind) for kind in ("off", "on", "tick"))]
CUT_HEIGHT = 160
CUT_WIDTH = 256
_SHOWN_CAPS = 6.5, 11  # pixels; the reader shrinks a page whose letters are larger
_SHORT = 3  # cap heights
_WEIGHT_OF_SHORT = 3  # a lone digit matters as much as a word


class Scene(NamedTuple):
    png: bytes
    things: np.ndarray
    """For each text or mark, its `TextBox` and then its place in `KINDS`, or -1 if unknown."""


class Cut(NamedTuple):
    pixels: np.ndarray
    cores: np.ndarray
    """How much of each fine cell the core of a text covers, and of a mark."""
    weights: np.ndarray
    """Of each fine cell."""
    traits: np.ndarray
    """For each coarse cell: its weight, `maps.Trait` up to the kinds, and the mark's kind or -1."""


def scene_of_screen(screen: Screen, dice: Random) -> Scene | None:
    if not screen.words:
        return None
    scale = dice.uniform(*_SHOWN_CAPS) / np.median([word.box.height for word in screen.words])
    if scale < 0.95:
        shrunk = cv2.resize(screen.pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        screen = screen.moved(shrunk, scale)
    texts = (item for item in items_of(screen, dice) if item.text)
    things = [_thing(item.box, "text" if spelt(item.text) else "unknown") for item in texts]
    return _scene(screen.pixels, things + [_thing(mark.box, mark.text) for mark in screen.marks])


def scene_of_page(page: LabelledPage) -> Scene | None:
    marks = [_thing(Box(*area), kind) for kind, area in page.marks if kind != "icon"]
    return _scene(page.pixels, [(*line[:5], 0) for line in page.lines] + marks)


def scene_of_screenshot(
    pixels: np.ndarray, things: list[tuple[TextBox, str]], dice: Random
) -> Scene | None:
    if not (caps := [box.cap for box, kind in things if kind == "text"]):
        return None
    scale = min(dice.uniform(*_SHOWN_CAPS) / np.median(caps), 1)
    shrunk = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return _scene(
        shrunk, [(*np.multiply(box[:4], scale), box.angle, _number(kind)) for box, kind in things]
    )


def _thing(box: Box, kind: str) -> tuple[float, ...]:
    return box.centre_x, box.centre_y, box.width, box.height, 0, _number(kind)


def _number(kind: str) -> int:
    return KINDS.index(kind) if kind in KINDS else _DECOY if kind in ("icon", "dashes") else -1


def _scene(pixels: np.ndarray, things: list[tuple[float, ...]]) -> Scene | None:
    if not things:
        return None
    return Scene(cv2.imencode(".png", pixels)[1].tobytes(), np.array(things, np.float32))


def cut_of(pixels: np.ndarray, things: np.ndarray, dice: Random) -> Cut:
    """Most are around a mark or a text, since paper teaches nothing. Some are turned or zoomed."""
    marks = things[np.isin(things[:, 5], _SOUGHT)]
    known = things[things[:, 5] >= 0]
    if len(marks) and dice.random() < 0.55:
        x, y = dice.choice(marks)[:2]
    elif len(known) and dice.random() < 0.7:
        x, y = dice.choice(known)[:2]
    else:
        x, y = dice.uniform(0, pixels.shape[1]), dice.uniform(0, len(pixels))
    zoom = dice.choices([1, dice.uniform(0.8, 1.5), dice.uniform(1.5, 5)], [13, 5, 2])[0]
    turns = [0, dice.gauss(0, 2), dice.choice([90, -90, 180]), dice.uniform(-60, 60)]
    angle = dice.choices(turns, [90, 3, 4.5, 2.5])[0]
    matrix = cv2.getRotationMatrix2D((0, 0), -angle, zoom)
    place = dice.uniform(0.1, 0.9) * CUT_WIDTH, dice.uniform(0.1, 0.9) * CUT_HEIGHT
    matrix[:, 2] = np.round(place - matrix[:, :2] @ (x, y))
    how = cv2.INTER_NEAREST if zoom == 1 and angle % 90 == 0 else cv2.INTER_LINEAR
    shown = cv2.warpAffine(pixels, matrix, (CUT_WIDTH, CUT_HEIGHT), None, how, cv2.BORDER_REPLICATE)
    things = things.copy()
    # OpenCV counts from the middle of a pixel, and boxes from its corner.
    things[:, :2] = (things[:, :2] - 0.5) @ matrix[:, :2].T + matrix[:, 2] + 0.5
    things[:, 2:4] *= zoom
    things[:, 4] += angle
    if abs(angle) > 10:  # a turned switch would show another state
        things[things[:, 5] > 0, 5] = -1
    reach = things[:, 2:4].max(axis=1, keepdims=True) / 2
    middle = np.array([CUT_WIDTH, CUT_HEIGHT]) / 2
    is_near = np.abs(things[:, :2] - middle) < reach + middle
    return Cut(maps.as_input(recoloured(shown, dice)), *_truth_of(things[is_near.all(axis=1)]))


def _truth_of(things: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    fine = CUT_HEIGHT // maps.FINE_STEP, CUT_WIDTH // maps.FINE_STEP
    coarse = CUT_HEIGHT // maps.COARSE_STEP, CUT_WIDTH // maps.COARSE_STEP
    cores, weights = np.zeros((2, *fine), np.float32), np.ones((2, *fine), np.float32)
    traits = np.zeros((*coarse, 2 + maps.Trait.KINDS), np.float32)
    for *place, kind in sorted(things.tolist(), key=lambda thing: thing[5]):
        whole = TextBox(*place)
        if kind == _DECOY:
            weights[:, *_cover(whole, maps.FINE_STEP)[0]] = _WEIGHT_OF_SHORT
            continue
        if kind < 0:
            around = whole._replace(length=whole.length + 4, cap=whole.cap + 4)
            window, cover = _cover(around, maps.FINE_STEP)
            weights[:, *window] *= cover == 0
            continue
        length = max(whole.length - 2 * maps.CORE_INSET * whole.cap, whole.cap / 2)
        core = whole._replace(length=length, cap=maps.CORE_HEIGHT * whole.cap)
        window, cover = _cover(core, maps.FINE_STEP)
        own = int(kind > 0), *window
        cores[own] = np.maximum(cores[own], cover)
        weight = _WEIGHT_OF_SHORT if whole.length < _SHORT * whole.cap else 1
        weights[own] = weight * min(2 * maps.USUAL_HEIGHT / whole.cap, 1)
        window, cover = _cover(core, maps.COARSE_STEP)
        turn, is_inside = math.radians(whole.angle), cover > 0
        height = math.log(whole.cap / maps.USUAL_HEIGHT)
        traits[window][is_inside] = 0, height, math.cos(turn), math.sin(turn), kind - 1
        traits[window][is_inside, 0] = weight * cover[is_inside]
    return cores, weights, traits


def _cover(box: TextBox, step: int) -> tuple[tuple[slice, slice], np.ndarray]:
    """The cells around a box, and about how much of each it covers."""
    around = box.box.grown(1, 1)
    left, right = (min(max(x / step, 0), CUT_WIDTH // step) for x in (around.left, around.right))
    top, bottom = (min(max(y / step, 0), CUT_HEIGHT // step) for y in (around.top, around.bottom))
    window = np.s_[int(top) : math.ceil(bottom), int(left) : math.ceil(right)]
    y, x = ((np.arange(side.start, side.stop, dtype=np.float32) + 0.5) * step for side in window)
    x, y = x - box.x, y[:, None] - box.y
    cos, sin = math.cos(math.radians(box.angle)), math.sin(math.radians(box.angle))
    along, down = (x * cos + y * sin, y * cos - x * sin) if box.angle else (x, y)
    shares = ((box.length / 2 - abs(along)) / step + 0.5, (box.cap / 2 - abs(down)) / step + 0.5)
    return window, np.clip(shares[0], 0, 1) * np.clip(shares[1], 0, 1)
