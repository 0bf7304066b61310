"""What strikes and underlines have in common: a level line in a band, and taking it off."""

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.masks import runs

LINE = 110  # shades of ink

Dash = tuple[int, int, int, int]
"""Top, bottom, start and stop."""


def longer_than(length: float, is_inked: MatLike) -> MatLike:
    """Set in the middle of each level run of ink that is so long."""
    return cv2.erode(
        is_inked.view(np.uint8), np.ones((1, int(length) + 1), np.uint8), borderValue=0
    )


def rows_of(ink: MatLike, row: int) -> tuple[int, int]:
    """The top and bottom of the line that crosses all of `ink` at `row`."""
    return next(run for run in runs(ink.min(axis=1) > LINE / 3) if run[0] <= row < run[1])


def painted_out(band: MatLike, ink: MatLike, dashes: list[Dash]) -> MatLike:
    """Each takes the colour of its paler side, so a stroke that crosses it stays whole."""
    band = band.copy()
    for top, bottom, start, stop in dashes:
        above, below = np.s_[top - 1, start:stop], np.s_[min(bottom, len(ink) - 1), start:stop]
        band[top:bottom, start:stop] = np.where(
            (ink[above] < ink[below])[:, None], band[above], band[below]
        )
    return band
