"""Write exponents and note marks as raised digits, so that they join no number."""

import re

import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.detection.crops import INKED
from describe_batch.reader.recognition import marks

_RAISED = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")
_ENDS_IN_DIGITS = re.compile(r"(.*?)([-−]?\d+)([.,;:)]?)", re.ASCII)
_LIFT, _SHORTEST_DIGIT, _WIDEST_DIGIT = 0.25, 0.4, 0.55  # in heights of the line's capitals


def with_raised_digits(word: str, ink: MatLike, rise: int) -> str:
    """`ink` has the word's columns, and the line's rows."""
    if not (match := _ENDS_IN_DIGITS.fullmatch(word)):
        return word
    stem, digits, punctuation = match.groups()
    parts = marks.separate(ink)
    parts = parts[: len(parts) - len(punctuation)]
    rows = [np.flatnonzero(ink[:, start:stop].max(axis=1) > INKED) for start, stop in parts]
    raised = 0
    while raised < len(parts) and rows[-1 - raised][-1] < (1 - _LIFT) * rise:
        raised += 1
    if not 0 < raised < len(parts):
        return word
    base, own = rows[-1 - raised], np.concatenate(rows[-raised:])
    is_above = own.min() < base[0] and base[-1] - own.max() >= _LIFT * rise
    count = sum(
        max(round((stop - start) / (_WIDEST_DIGIT * rise)), 1) for start, stop in parts[-raised:]
    )
    if not is_above or np.ptp(own) < _SHORTEST_DIGIT * rise or count > len(digits) - (not stem):
        return word
    return f"{stem}{digits[:-count]}{digits[-count:].translate(_RAISED)}{punctuation}"
