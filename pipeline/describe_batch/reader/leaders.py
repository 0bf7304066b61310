"""Find rows of dots, such as lead from a chapter's title to its page number."""

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.sheet import Sheet

_LARGEST_DOT, _WIDEST_GAP, _HALF_A_LETTER = 0.3, 0.9, 0.4  # in glyph heights
_FEWEST_DOTS = 6


def leaders_on(sheet: Sheet) -> MatLike:
    """A mask of the sheet."""
    size = sheet.glyph_height
    _, labels, stats, centres = cv2.connectedComponentsWithStats(sheet.faint_edges)
    is_dot = stats[:, 2:4].max(axis=1) <= _LARGEST_DOT * size + 2
    if np.count_nonzero(is_dot) < _FEWEST_DOTS:
        return np.zeros_like(sheet.faint_edges)
    dots = is_dot.view(np.uint8).take(labels) & sheet.faint_edges
    gap, tall = (
        np.ones((1, round(_WIDEST_GAP * size) | 1)),
        np.ones((round(_HALF_A_LETTER * size) | 1, 1)),
    )
    # Anything else between two dots breaks the row, as the digits of an address do.
    rows = cv2.morphologyEx(dots, cv2.MORPH_CLOSE, gap) > cv2.dilate(sheet.faint_edges - dots, tall)
    count, row_of = cv2.connectedComponents(rows.view(np.uint8))
    x, y = centres[is_dot].round().astype(int).T
    is_leader = np.bincount(row_of[y, x], minlength=count) >= _FEWEST_DOTS
    is_leader[0] = False
    return cv2.dilate(is_leader.view(np.uint8).take(row_of), np.ones((3, 5)))
