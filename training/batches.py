"""Lay lines end to end, as the recogniser is trained on them."""

import math
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from describe_batch.reader.recognition import strips
from describe_batch.reader.recognition.ppocr import ink_of
from describe_batch.reader.recognition.strips import HEIGHT, PADDING, STEP
from training.dataset import examples
from training.render.catalogue import Split
from training.samples import Sample, recoloured

_COLUMNS = 2048
_BETWEEN_LINES = 8  # columns
_TRIES_IN_A_ROW = 28
_GROUPS = 3
_STAMPED = 0.03  # of the lines
_CUT_OFF = 0.015  # of the lines
_INKS = (0.9, 0.3, 0.3), (0.35, 0.45, 0.9), (0.6, 0.35, 0.8), (0.3, 0.7, 0.4)
_TIMES_SHOWN = {
    ("recogniser", "(?!real-|terminal-|listing-).*"): 1,
    ("recogniser", "(real|terminal|listing)-.*"): 3,
    ("hard", "drawn-.*"): 1,
    ("hard", "(?!drawn-).*"): 3,
}  # by the kind of shard and its name


class Spelling(NamedTuple):
    """What some lines say. They are of like length, or padding would be most of the work."""

    places: Tensor
    """Of each line's outputs among the batch's."""
    classes: Tensor
    """The blank, and those that the lines have."""
    targets: Tensor
    """As places in `classes`."""
    frames: Tensor
    lengths: Tensor


class Batch(NamedTuple):
    pixels: Tensor
    truth: Tensor
    """Of each column: whether it is in a line, shows the page, and is struck."""
    spellings: list[Spelling]


def batches(seed: int, rows: int, is_validation: bool) -> Iterator[Batch]:
    split: Split = "validation" if is_validation else "train"
    held = [
        sample
        for (kind, names), times in _TIMES_SHOWN.items()
        for sample in [Sample(*own) for own in examples(kind, split, names)] * times
    ]
    dice = Random(seed)
    while True:
        yield _batch(held, rows, dice)


def _varied(strip: np.ndarray, held: list[Sample], dice: Random) -> np.ndarray:
    """A line is seen several times, and never quite the same."""
    width = max(round(strip.shape[1] * math.exp(dice.gauss(0, 0.06))), 2)
    tall, shift = dice.gauss(1, 0.025), dice.gauss(0, 0.3)
    matrix = np.array(
        [
            [width / strip.shape[1], 0, dice.uniform(-1, 1)],
            [0, tall, HEIGHT / 2 * (1 - tall) + shift],
        ]
    )
    if dice.random() < 0.6:
        strip = cv2.warpAffine(
            strip, matrix, (width, HEIGHT), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
        )
    if dice.random() < _STAMPED:
        strip = _stamped(strip, dice.choice(held).strip, dice)
    if dice.random() < _CUT_OFF:
        strip = _cut_off(strip, dice)
    return recoloured(strip, dice)


def _stamped(strip: np.ndarray, other: np.ndarray, dice: Random) -> np.ndarray:
    """With the other's letters and a stroke across it, in a coloured ink that lets it show."""
    size, place = strip.shape[1::-1], dice.uniform(0, strip.shape[1])
    middle = other.shape[1] / 2, HEIGHT / 2
    matrix = cv2.getRotationMatrix2D(middle, dice.uniform(15, 165), dice.uniform(0.9, 3))
    matrix[0, 2] += place - middle[0]
    mask = cv2.warpAffine(ink_of(other), matrix, size)
    ends = [(round(place + dice.uniform(-40, 40)), y) for y in (0, HEIGHT)]
    cv2.line(mask, *ends, 1, dice.randint(1, 3))
    mask = cv2.GaussianBlur(mask, (0, 0), 0.6)[..., None] * dice.uniform(0.5, 1)
    return np.asarray(strip * (1 - mask * (1 - np.array(dice.choice(_INKS)))), np.uint8)


def _cut_off(strip: np.ndarray, dice: Random) -> np.ndarray:
    """As by the edge of a list that scrolls. The upper part of the letters stays."""
    strip, edge = strip.copy(), round(HEIGHT * dice.uniform(0.6, 0.72))
    paper = strips.paper_of(strip)
    strip[edge:] = dice.choice([paper, paper * dice.uniform(0.7, 1)])
    strip[edge] = dice.choice([paper, paper / 2 + 64])
    return strip


def _batch(held: list[Sample], rows: int, dice: Random) -> Batch:
    pixels = np.zeros((rows, HEIGHT, _COLUMNS, 3), np.float32)
    truth, placed = np.zeros((rows, _COLUMNS, 3), np.float32), []
    for row in range(rows):
        start = 0
        for sample in dice.choices(held, k=_TRIES_IN_A_ROW):
            if start + sample.strip.shape[1] > _COLUMNS:
                continue
            strip = _varied(sample.strip, held, dice)
            if (stop := start + strips.padded_width(strip)) > _COLUMNS:
                continue
            pixels[row, :, start:stop] = strips.as_input(strip)
            truth[row, start:stop, 0] = 1
            seen = truth[row, start + PADDING :][: strip.shape[1]]
            left, right = (round(share * len(seen)) for share in sample.struck)
            seen[:, 1], seen[left:right, 2] = 1, 1
            placed.append(((stop - start) // STEP, (row * _COLUMNS + start) // STEP, sample.label))
            start = stop + _BETWEEN_LINES
    placed.sort()
    spellings = [
        _spelling([placed[n] for n in group], rows * _COLUMNS // STEP)
        for group in np.array_split(np.arange(len(placed)), _GROUPS)
    ]
    return Batch(torch.from_numpy(pixels), torch.from_numpy(truth), spellings)


def _spelling(lines: list[tuple[int, int, list[int]]], outputs: int) -> Spelling:
    frames, starts, labels = zip(*lines, strict=True)
    classes, targets = np.unique([0, *(n for label in labels for n in label)], return_inverse=True)
    return Spelling(
        (torch.tensor(starts) + torch.arange(max(frames))[:, None]) % outputs,
        torch.from_numpy(classes),
        torch.from_numpy(targets[1:]),
        torch.tensor(frames),
        torch.tensor(list(map(len, labels))),
    )
