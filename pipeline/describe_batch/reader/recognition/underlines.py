"""Take a link's underline off its line. Beside a letter's tail, a piece of it reads as . or _"""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.detection.crops import Crop
from describe_batch.reader.masks import runs
from describe_batch.reader.recognition.dashes import LINE, Dash, longer_than, painted_out, rows_of
from describe_batch.reader.recognition.opinion import Glimpse
from describe_batch.reader.recognition.strips import ink_of

# In capital heights:
_HIGHEST, _LOWEST = 0.2, 0.35  # the line itself is often taken for the baseline
_SHORTEST, _THICKEST, _WIDEST_BREAK, _A_TAIL = 1.5, 0.15, 2, 0.8
_UNDER_LETTERS, _UNDER_ITS_LETTER, _TOUCHED = 0.5, 0.6, 0.2  # shares of its length
_TRACE = 60  # shades


def without_underlines(crop: Crop, glimpse: Glimpse) -> tuple[Crop, Glimpse, MatLike]:
    """With the ink of the glimpse as it is then."""
    ink, cap = ink_of(glimpse.band), len(glimpse.band) / 2
    baseline = round(3 * cap / 2)
    if not (pieces := list(_pieces(ink, baseline, cap))):
        return crop, glimpse, ink
    band = painted_out(glimpse.band, ink, pieces)
    ink = ink_of(band)
    # On the page of letters, their feet are smeared where the line was taken for paper.
    shift = np.array([[1, 0, round(glimpse.start)], [0, 1, crop.rise + 1 - baseline]], np.float32)
    clean, letters = cv2.warpAffine(ink, shift, crop.ink.shape[::-1]), crop.ink.copy()
    for *_, start, stop in pieces:
        columns = slice(*(max(round(x + glimpse.start), 1) for x in (start, stop)))
        letters[1:-1, columns] = clean[1:-1, columns]
    return replace(crop, ink=letters), glimpse._replace(band=band), ink


def _pieces(ink: MatLike, baseline: int, cap: float) -> Iterator[Dash]:
    """Browsers break an underline around every tail."""
    first = baseline - round(_HIGHEST * cap)
    is_inked = ink[first : baseline + round(_LOWEST * cap) + 1] > LINE
    counts = longer_than(_SHORTEST * cap, is_inked).sum(axis=1)
    if not counts.any():
        return
    row = first + int(counts.argmax())
    parts = runs(is_inked[row - first])
    for left, right in runs(is_inked[row - first], _WIDEST_BREAK * cap):
        own = [part for part in parts if left <= part[0] < right]
        longest = ink[:, slice(*max(own, key=lambda part: part[1] - part[0]))]
        top, bottom = rows_of(longest, row)
        is_a_line = longest.shape[1] > _SHORTEST * cap and bottom - top <= _THICKEST * cap + 1
        if not (is_a_line and _lies_under_letters(longest[len(ink) // 4 : top] > LINE)):
            continue
        for start, stop in own:
            over = ink[len(ink) // 4 : top, start:stop] > _TRACE
            hangs_from_a_letter = over[-1].any() and over.any(axis=0).mean() > _UNDER_ITS_LETTER
            if stop - start >= _A_TAIL * cap or not hangs_from_a_letter:
                yield top, bottom, max(start - 1, 0), stop + 1


def _lies_under_letters(above: MatLike) -> bool:
    """Nothing stands over an underscore, and letters stand right on their own feet."""
    return bool(
        above.size and above.any(axis=0).mean() > _UNDER_LETTERS and above[-1].mean() < _TOUCHED
    )
