"""Tell the dots that lead to a page number from those that end a sentence."""

import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.masks import runs
from describe_batch.reader.recognition.ctc import Letters, spelt
from describe_batch.reader.recognition.strips import HEIGHT, as_input, strip_of
from describe_batch.reader.shapes import TextBox

_BEYOND = 3.5  # cap heights
_LEAST_DOTS = 3
_INKED = 0.4
_ABOVE_DOTS = slice(HEIGHT // 4, HEIGHT // 2)
_DOTS = slice(HEIGHT * 5 // 8, HEIGHT * 7 // 8)


def without_leaders(letters: Letters, page: MatLike, box: TextBox) -> Letters:
    """Dots at either end go if more of them follow beyond the box."""
    text, end, reach = spelt(letters), box.length / 2, _BEYOND * box.cap
    start, stop = len(text) - len(text.lstrip(". ")), len(text.rstrip(". "))
    if not (start and _is_dotted(page, box.part(-end - reach, -end))):
        start = 0
    if not (stop < len(text) and _is_dotted(page, box.part(end, end + reach))):
        stop = len(text)
    return letters[start:stop]


def _is_dotted(page: MatLike, box: TextBox) -> bool:
    is_ink = np.abs(as_input(strip_of(page, box))).max(axis=2) > _INKED
    return len(runs(is_ink[_DOTS].any(axis=0))) >= _LEAST_DOTS and not is_ink[_ABOVE_DOTS].any()
