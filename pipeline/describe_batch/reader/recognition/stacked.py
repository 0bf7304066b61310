"""Lay a column of Chinese or Japanese, which was cut out on its side, in a row."""

from itertools import pairwise

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.detection.crops import Crop
from describe_batch.reader.recognition import marks, strips
from describe_batch.reader.recognition.opinion import Glimpse

_FULL_STOP, _PITCHES = 0.45, (0.9, 1.35)  # of a character's size


def in_a_row(crop: Crop, glimpse: Glimpse) -> MatLike:
    top = max(len(glimpse.band) * 3 // 4 - crop.rise - 1, 0)
    ink = strips.ink_of(glimpse.band)[top : top + len(crop.ink)]
    size, cells = len(ink), list(pairwise(_cuts(ink)))
    row = np.zeros((size + 2, max(len(cells), 1) * (size + 1)), np.uint8)
    for number, (start, stop) in enumerate(cells):
        inked = marks.separate(ink[:, start:stop]) or [(0, 1)]
        cell = ink[:, start + max(inked[0][0] - 1, 0) : start + inked[-1][1] + 1]
        upright = cv2.rotate(cell[:, : size + 2], cv2.ROTATE_90_CLOCKWISE)
        (left, _), *_ = parts = marks.separate(upright) or [(0, size)]
        above = (len(row) - len(upright)) // 2
        if max(len(upright), parts[-1][1] - left) < _FULL_STOP * size and left > size / 3:
            # A column has its commas and stops at the top right, and a row at the bottom left.
            upright, above = upright[:, left:], len(row) - len(upright) - 1
        row[above:, number * (size + 1) :][: len(upright), : upright.shape[1]] = upright
    return row


def _cuts(ink: MatLike) -> list[int]:
    """Between the characters: they are evenly spaced, so the grid that cuts least ink is theirs."""
    profile, size = ink.sum(axis=0), len(ink)
    grids = (
        np.arange(start, len(profile), pitch).astype(int)
        for pitch in size * np.linspace(*_PITCHES, 90)
        for start in range(min(size, len(profile)))
    )
    best = min(grids, key=lambda cuts: profile[cuts].mean())
    return sorted({0, *best.tolist(), len(profile)})
