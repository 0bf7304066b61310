"""Tell underscores from underlines, which the network that finds letters confuses."""

import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.detection.crops import INKED
from describe_batch.reader.detection.sheet import Sheet
from describe_batch.reader.masks import set_in
from describe_batch.reader.shapes import Box

_THICKEST, _SHORTEST, _LONGEST, _BESIDE, _ABOVE = 0.2, 0.5, 4, 0.7, 0.6  # in glyph heights
_FLANK, _UNDERLINED = 3, 0.72  # in glyph heights, and the share of that


def remove_underlines(letters: MatLike, sheet: Sheet) -> None:
    """Between words, what is left of one would be read as an underscore."""
    rows, columns = set_in(sheet.lines_across)
    y, x = sheet.rows[rows], sheet.columns[columns]
    above, below = np.maximum(y - 2, 0), np.minimum(y + 2, len(letters) - 1)
    is_bare = np.minimum(letters[above, x], letters[below, x]) > 255 - INKED
    letters[y[is_bare], x[is_bare]] = 255


def restore_underscores(letters: MatLike, sheet: Sheet) -> None:
    """An underscore has letters beside it and higher up, but none over it."""
    size = sheet.glyph_height
    stats = sheet.shapes[1][1:, :4]
    width, height = stats[:, 2:].T
    is_flat = (
        (height <= _THICKEST * size + 2) & (width > _SHORTEST * size) & (width < _LONGEST * size)
    )
    for box in sheet.boxes(stats[is_flat].tolist()):
        over = Box(box.left + 2, box.top - _ABOVE * size, box.right - 2, box.top - 2)
        under = Box(box.left, box.bottom + 1, box.right, box.bottom + _THICKEST * size)
        has_over, has_beside, has_below = (
            (letters[place.pixels] < 255 - 2 * INKED).any()
            for place in (over, over.grown(_BESIDE * size), under.grown(_BESIDE * size))
        )
        flanks = (
            sheet.faint_edges[sheet.region(Box(x, box.top + 3, x + _FLANK * size, box.bottom - 1))]
            for x in (box.left - _FLANK * size, box.right)
        )
        # An underline breaks around the tails of letters, and goes on beyond them.
        goes_on = any(f.size and f.mean(axis=1).max() > _UNDERLINED for f in flanks)
        if has_beside and not goes_on and not (has_over or has_below):
            pixels = sheet.page[box.grown(0, 1).pixels].astype(np.float32)
            distance = np.abs(pixels - pixels[0]).mean(axis=2)
            letters[box.grown(0, 1).pixels] = 255 - 255 * distance / max(distance.max(), 1)
