"""Measure a line's ink. The recogniser can pass over a letter, or a whole script, without doubt."""

import numpy as np
from cv2.typing import MatLike

from describe_batch.ocr.crops import runs

_FAINT, _SOLID = 72, 112
_WIDEST_HALF = 0.8  # of a letter, in capital heights
_SHAPES_OF_A_SCRIPT = 4  # a row of dots or stars has fewer


def separate(ink: MatLike, bridge: float = 0) -> list[tuple[int, int]]:
    """The columns of each mark that blank columns part from its neighbours."""
    return runs(ink.max(axis=0, initial=0) >= _SOLID, bridge)


def widest_gap(ink: MatLike, start: int, stop: int) -> tuple[int, int]:
    middle = max(stop - start, 0) // 2
    gaps = runs(ink[:, start:stop].max(axis=0) < _SOLID) or [(middle, middle)]
    left, right = max(gaps, key=lambda gap: gap[1] - gap[0])
    return start + left, start + right


def has_more_than(
    ink: MatLike, rise: int, text: str, left: float, right: float, beyond_doubt: bool
) -> bool:
    """Whether a word has more marks than `text` has, or goes on past its outer characters.

    Without its baseline row and faint pixels, a word falls apart where letters only touch, but a
    "u" may too. For a reading that is `beyond_doubt`, only clear gaps count.
    """
    rows, shade = (rise + 1, _FAINT) if beyond_doubt else (rise, _SOLID)
    inked = ink[:rows].max(axis=0, initial=0) >= shade  # above the underscores, which join marks
    columns = np.flatnonzero(inked)
    if not len(columns):
        return False
    most = sum(3 if char > "\u2000" else 2 if char in '"%' else char != "_" for char in text)
    overhang = max(left - columns[0], columns[-1] - right)
    return bool(np.count_nonzero(inked[1:] > inked[:-1]) > most or overhang > _WIDEST_HALF * rise)


def unread_letters(ink: MatLike, rise: int, read: list[tuple[float, float]]) -> int:
    """How many marks, as tall and as varied as letters, lie away from the columns in `read`."""
    rest = ink.copy()
    for left, right in read:
        rest[:, max(round(left - 1.2 * rise), 0) : max(round(right + 1.2 * rise), 0)] = 0
    shapes = [
        (stop - start, np.count_nonzero(rest[:, start:stop].max(axis=1) >= _SOLID))
        for start, stop in separate(rest)
    ]
    tall = [shape for shape in shapes if shape[1] >= 0.5 * rise]
    return len(tall) if len(set(tall)) >= _SHAPES_OF_A_SCRIPT else 0


def stroke_width(ink: MatLike) -> float:
    solid = ink > 127
    strokes = int(np.count_nonzero(solid[:, 1:] > solid[:, :-1]))
    return float(ink.sum()) / 255 / max(strokes, 1)
