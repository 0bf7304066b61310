"""Lay the characters of a column of Chinese or Japanese upright in a row, as PP-OCR reads best."""

from itertools import pairwise

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.recognition.ctc import Letters
from describe_batch.reader.recognition.ppocr import CLOSE_LOOK, PPOCR, ink_of
from describe_batch.reader.recognition.strips import strip_of
from describe_batch.reader.shapes import TextBox

_CELL = 40  # pixels
_FEWEST = 4  # characters, to tell their pitch
_SEARCHED = 0.06  # of a rough pitch, either way
_TRIES = 25
_IN_THE_CORNER = 0.75  # of a character's ink


def read_upright(reader: PPOCR, page: MatLike, box: TextBox, sideways: Letters) -> Letters:
    """`sideways` is what was read as the column lies. It shows roughly where the characters are."""
    if len(sideways) < _FEWEST:
        return sideways
    rough = (sideways[-1].place - sideways[0].place) / (len(sideways) - 1)
    around = box._replace(length=box.length + 3 * rough, cap=rough / 2)
    ink = ink_of(strip := strip_of(page, around, _CELL))
    cuts = _cuts(ink.sum(axis=0))
    row = np.hstack([_upright(ink[:, start:stop]) for start, stop in pairwise(cuts)])
    picture = cv2.cvtColor(
        np.pad(255 - 255 * row, _CELL, constant_values=255).astype(np.uint8), cv2.COLOR_GRAY2RGB
    )
    line = TextBox(picture.shape[1] / 2, len(picture) / 2, row.shape[1], _CELL * 2 / 3)
    letters = reader.read(picture, line, -line.length / 2, line.length / 2, CLOSE_LOOK).best()
    shares = ((letter.place + line.length / 2) / _CELL for letter in letters)
    places = np.interp(list(shares), range(len(cuts)), cuts) / strip.shape[1] - 0.5
    return [
        c._replace(place=place * around.length)
        for c, place in zip(letters, places.tolist(), strict=True)
    ]


def _cuts(profile: MatLike) -> list[int]:
    """Characters are evenly spaced, so the grid that cuts the least ink is theirs."""
    grids = (
        np.arange(start, len(profile) - 1, pitch).astype(int)
        for pitch in _CELL * np.linspace(1 - _SEARCHED, 1 + _SEARCHED, _TRIES)
        for start in range(_CELL)
    )
    return list(min(grids, key=lambda cuts: profile[cuts].mean()).tolist())


def _upright(cell: MatLike) -> MatLike:
    """A column has its commas and stops at the top right, and a row at the bottom left."""
    cell = cv2.resize(cv2.rotate(cell, cv2.ROTATE_90_CLOCKWISE), (_CELL, _CELL))
    half = _CELL // 2
    is_a_stop = cell[:half, half:].sum() > _IN_THE_CORNER * cell.sum()
    return np.roll(cell, half, axis=(0, 1)) if is_a_stop else cell
