"""Lay lines end to end, as the recogniser is trained on them."""

from collections import deque
from collections.abc import Iterator
from itertools import count
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import IterableDataset, get_worker_info

from describe_batch.reader import strips
from describe_batch.reader.signs import STYLES
from describe_batch.reader.strips import HEIGHT, PADDING, STEP
from training.samples import Sample, samples_of

_COLUMNS, _BETWEEN_LINES, _TRIES_IN_A_ROW = 2048, 24, 28
_LINES_HELD, _FIRST_PAGES, _ROWS_TO_A_PAGE = 60_000, 60, 12
_GROUPS = 3


class Spelling(NamedTuple):
    """What some lines say. They are of like length, or padding would be most of the work."""

    places: Tensor
    """Of each line's outputs among the batch's."""
    targets: Tensor
    frames: Tensor
    lengths: Tensor


class Batch(NamedTuple):
    pixels: Tensor
    truth: Tensor
    """Of each column: whether it is in a line, whether it shows the page, and its `STYLES`."""
    spellings: list[Spelling]


class Batches(IterableDataset):
    """Drawing is slow, so each line is held for a while and seen about twice."""

    def __init__(self, seed: int, rows: int) -> None:
        self._seed, self._rows = seed, rows

    def __iter__(self) -> Iterator[Batch]:
        cv2.setNumThreads(1)
        worker = get_worker_info()
        dice = Random(f"{self._seed} {worker.id if worker else 0}")
        held, pages = deque[Sample](maxlen=_LINES_HELD), 0
        for step in count():
            while pages < _FIRST_PAGES + step * self._rows / _ROWS_TO_A_PAGE:
                held += samples_of(dice.getrandbits(48))
                pages += 1
            yield _batch(held, self._rows, dice)


def _batch(held: deque[Sample], rows: int, dice: Random) -> Batch:
    pixels = np.zeros((rows, HEIGHT, _COLUMNS, 3), np.float32)
    truth, placed = np.zeros((rows, _COLUMNS, 2 + len(STYLES)), np.float32), []
    for row in range(rows):
        start = 0
        for sample in dice.choices(held, k=_TRIES_IN_A_ROW):
            if (stop := start + strips.padded_width(sample.strip)) > _COLUMNS:
                continue
            pixels[row, :, start:stop] = strips.as_input(sample.strip)
            truth[row, start:stop, 0] = 1
            seen = truth[row, start + PADDING :][: sample.strip.shape[1]]
            seen[:, 1], seen[:, 3:] = 1, (sample.is_mono, sample.is_bold)
            for left, right in sample.struck:
                seen[max(round(left * len(seen)), 0) : round(right * len(seen)), 2] = 1
            placed.append(((stop - start) // STEP, (row * _COLUMNS + start) // STEP, sample.label))
            start = stop + _BETWEEN_LINES
    placed.sort()
    spellings = [
        _spelling([placed[n] for n in group], rows * _COLUMNS // STEP)
        for group in np.array_split(np.arange(len(placed)), _GROUPS)
    ]
    return Batch(torch.from_numpy(pixels).half(), torch.from_numpy(truth), spellings)


def _spelling(lines: list[tuple[int, int, list[int]]], outputs: int) -> Spelling:
    frames, starts, labels = zip(*lines, strict=True)
    return Spelling(
        (torch.tensor(starts) + torch.arange(max(frames))[:, None]) % outputs,
        torch.tensor([n for label in labels for n in label], dtype=torch.long),
        torch.tensor(frames),
        torch.tensor(list(map(len, labels))),
    )
