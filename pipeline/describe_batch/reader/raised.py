"""Write exponents and note marks as raised digits, so that they join no number."""

import re

import numpy as np
from cv2.typing import MatLike

from describe_batch.reader import marks
from describe_batch.reader.crops import INKED

_RAISED = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")
_ENDS_IN_DIGITS = re.compile(r"(.*?)([-−]?\d+)([.,;:)]?)", re.ASCII)
_LIFT, _SHORTEST_DIGIT, _WIDEST_DIGIT = 0.2, 0.4, 0.55  # in heights of the line above its baseline


def with_raised_digits(word: str, ink: MatLike, rise: int) -> str:
    """`ink` has the word's columns, and the line's rows."""
    if not (match := _ENDS_IN_DIGITS.fullmatch(word)):
        return word
    stem, digits, punctuation = match.groups()
    parts, count, tallest = marks.separate(ink), 0, 0
    for start, stop in reversed(parts[: len(parts) - len(punctuation)]):
        rows = np.flatnonzero(ink[:, start:stop].max(axis=1) > 2 * INKED)
        if not len(rows) or rows[-1] > (1 - _LIFT) * rise - 1:
            break
        count += max(round((stop - start) / (_WIDEST_DIGIT * rise)), 1)
        tallest = max(tallest, rows[-1] - rows[0] + 1)
    if tallest < _SHORTEST_DIGIT * rise or count > len(digits):
        return word
    return f"{stem}{digits[:-count]}{digits[-count:].translate(_RAISED)}{punctuation}"
