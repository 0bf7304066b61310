"""Measure a line's ink. The recogniser can pass over a letter, or a whole script, without doubt."""

from itertools import pairwise

import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.masks import runs

_FAINT, _SOLID = 72, 112
# In capital heights:
_WIDEST_HALF, _READ_AROUND, _LETTER_HEIGHT, _EVEN_TOP = 0.8, 1.2, 0.5, 0.15
_SPACE, _WIDEST_BAR, _SHORTEST_UNDERSCORE = 0.4, 0.25, 0.45
_SPACE_TO_GAP = 1.6
_MOST, _NEARLY_ALL, _LITTLE = 0.6, 0.8, 0.4  # shares
_SHAPES_OF_A_SCRIPT = 4  # a row of dots or stars has fewer


def separate(ink: MatLike, bridge: float = 0) -> list[tuple[int, int]]:
    """The columns of each mark that blank columns part from its neighbours."""
    return runs(ink.max(axis=0, initial=0) >= _SOLID, bridge)


def widest_gap(ink: MatLike, start: int, stop: int) -> tuple[int, int]:
    middle = max(stop - start, 0) // 2
    gaps = runs(ink[:, start:stop].max(axis=0) < _SOLID) or [(middle, middle)]
    left, right = max(gaps, key=lambda gap: gap[1] - gap[0])
    return start + left, start + right


def gap_between(ink: MatLike, last: float, first: float) -> tuple[int, int]:
    """The blank columns between one word's last character and the next one's first."""
    start = min(max(round(last), 0), ink.shape[1] - 1)
    return widest_gap(ink, start, max(round(first), start) + 1)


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


def has_space(ink: MatLike, rise: int) -> bool:
    """Whether one gap in a word is as wide as a space, and far wider than the others."""
    parts = separate(ink)
    widths = sorted(after[0] - before[1] for before, after in pairwise(parts))
    return len(widths) > 3 and widths[-1] >= max(_SPACE * rise, _SPACE_TO_GAP * widths[-2])


def count_tall(ink: MatLike, rise: int) -> int:
    """How many of a word's marks reach its full height, as capitals do."""
    solid = ink >= _SOLID
    first_row = solid.argmax(axis=0) + len(ink) * ~solid.any(axis=0)
    tops = np.array([first_row[start:stop].min() for start, stop in separate(ink)], int)
    return int(np.sum(tops <= tops.min(initial=len(ink)) + _EVEN_TOP * rise))


def has_even_top(ink: MatLike, rise: int) -> bool:
    return count_tall(ink, rise) >= max(_MOST * len(separate(ink)), 1)


def bars(ink: MatLike, rise: int) -> int:
    """How many upright bars the ink is made of, if they reach below the line as no letter's do."""
    below = rise + 1 + max(rise // 8, 1)
    if below > len(ink) - 1 or ink[below - 1].max(initial=0) < _SOLID:
        return 0
    parts = separate(ink)
    return len(parts) * all(stop - start <= _WIDEST_BAR * rise + 1 for start, stop in parts)


def has_underscore(ink: MatLike, rise: int, start: int, stop: int) -> bool:
    """Whether a stroke below the line, other than a link's underline, bridges two words."""
    left, right = widest_gap(ink[: rise + 1], start, stop)
    below = ink[rise + 1 :] >= _FAINT
    if right - left < _SHORTEST_UNDERSCORE * rise or left < 1 or right >= ink.shape[1]:
        return False
    around = np.hstack([below[:, max(left - rise, 0) : left], below[:, right : right + rise]])
    bridges = below[:, left:right].mean(axis=1) >= _NEARLY_ALL
    return bool((bridges & (around.mean(axis=1) < _LITTLE)).any())


def unread_letters(ink: MatLike, rise: int, read: list[tuple[float, float]]) -> int:
    """How many marks, as tall and as varied as letters, lie away from the columns in `read`."""
    rest, reach = ink.copy(), _READ_AROUND * rise
    for left, right in read:
        rest[:, max(round(left - reach), 0) : max(round(right + reach), 0)] = 0
    shapes = [
        (stop - start, np.count_nonzero(rest[:, start:stop].max(axis=1) >= _SOLID))
        for start, stop in separate(rest)
    ]
    tall = [shape for shape in shapes if shape[1] >= _LETTER_HEIGHT * rise]
    return len(tall) if len(set(tall)) >= _SHAPES_OF_A_SCRIPT else 0


def stroke_width(ink: MatLike) -> float:
    solid = ink > 127
    strokes = int(np.count_nonzero(solid[:, 1:] > solid[:, :-1]))
    return float(ink.sum()) / 255 / max(strokes, 1)
