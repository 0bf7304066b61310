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
from describe_batch.reader.recognition.strips import HEIGHT, PADDING, STEP
from training.dataset import examples
from training.samples import Sample, recoloured

_COLUMNS = 2048
_BETWEEN_LINES = 8  # columns
_TRIES_IN_A_ROW = 28
_GROUPS = 3
_MORE_OF_REAL = 0.16  # times all lines; by their number, those of real screenshots are too few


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
    split = "validation" if is_validation else "train"
    held = [Sample(*own) for own in examples("recogniser", split)]
    if real := [Sample(*own) for own in examples("recogniser", split, "real-.*")]:
        held += real * round(_MORE_OF_REAL * len(held) / len(real))
    dice = Random(seed)
    while True:
        yield _batch(held, rows, dice)


def _varied(strip: np.ndarray, dice: Random) -> np.ndarray:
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
    return recoloured(strip, dice)


def _batch(held: list[Sample], rows: int, dice: Random) -> Batch:
    pixels = np.zeros((rows, HEIGHT, _COLUMNS, 3), np.float32)
    truth, placed = np.zeros((rows, _COLUMNS, 3), np.float32), []
    for row in range(rows):
        start = 0
        for sample in dice.choices(held, k=_TRIES_IN_A_ROW):
            if start + sample.strip.shape[1] > _COLUMNS:
                continue
            strip = _varied(sample.strip, dice)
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
