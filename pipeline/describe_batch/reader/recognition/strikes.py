"""Find the lines that strike words out, and take them off so that the words can be read."""

from dataclasses import replace

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.detection.crops import Crop
from describe_batch.reader.masks import runs
from describe_batch.reader.recognition.dashes import LINE, longer_than, painted_out, rows_of
from describe_batch.reader.recognition.opinion import Glimpse

# In capital heights:
_LOWEST, _HIGHEST, _SHORTEST, _THICKEST, _BETWEEN_STROKES = 0.2, 0.62, 1.8, 0.2, 2
_FEWEST_STROKES, _ON_BARE_PAPER = 3, 0.15  # the second is a share of its length
_STROKE = 90  # shades

Stretch = tuple[float, float]


def without_strikes(
    crop: Crop, glimpse: Glimpse, ink: MatLike
) -> tuple[Crop, Glimpse, list[Stretch]]:
    """With the columns of the crop that were struck. `ink` is that of the glimpse."""
    cap = len(ink) / 2
    baseline, found = round(3 * cap / 2), []
    first, last = round(baseline - _HIGHEST * cap), round(baseline - _LOWEST * cap)
    is_inked = ink[first:last] > LINE
    if not is_inked.size or not longer_than(_SHORTEST * cap, is_inked).any():
        return crop, glimpse, []
    for row in range(first, last):
        for start, stop in runs(is_inked[row - first]):
            # One that runs on past both ends belongs to a chart's grid.
            if not _SHORTEST * cap < stop - start < ink.shape[1]:
                continue
            top, bottom = rows_of(ink[:, start:stop], row)
            if bottom - top <= _THICKEST * cap + 1 and _is_crossed(
                ink[:, start:stop], top, bottom, cap
            ):
                found.append((top, bottom, start, stop))
                is_inked[:, start:stop] = False
    if not found:
        return crop, glimpse, []
    band = painted_out(glimpse.band, ink, found)
    letters, lift = crop.ink.copy(), baseline - crop.rise - 1
    for top, bottom, start, stop in found:
        if lift < top and bottom - lift < len(letters):
            columns = slice(*(max(round(x + glimpse.start), 0) for x in (start, stop)))
            kept = letters[[top - lift - 1, bottom - lift], columns].min(axis=0)
            letters[top - lift : bottom - lift, columns] = kept
    struck = [(start + glimpse.start, stop + glimpse.start) for *_, start, stop in found]
    return replace(crop, ink=letters), glimpse._replace(band=band), struck


def _is_crossed(ink: MatLike, top: int, bottom: int, cap: float) -> bool:
    """Dashes and arrows have no strokes through them."""
    if top < 1 or bottom >= len(ink):
        return False
    strokes = runs(np.minimum(*cv2.dilate(ink[[top - 1, bottom]], np.ones((1, 3)))) > _STROKE)
    edges = np.array([0, *(edge for stroke in strokes for edge in stroke), ink.shape[1]])
    widest = (edges[1::2] - edges[::2]).max()
    is_thin = np.mean(np.maximum(ink[top - 1], ink[bottom]) < LINE / 3) > _ON_BARE_PAPER
    return bool(is_thin and len(strokes) >= _FEWEST_STROKES and widest < _BETWEEN_STROKES * cap)
