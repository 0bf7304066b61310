"""What our detector is shown, and what its maps mean. Training uses this as it is."""

from enum import IntEnum

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

MULTIPLE = 32
"""Of which each side of the input is one."""
FINE_STEP = 2
"""Pixels to a cell of the two maps of cores: that of texts, and that of marks."""
COARSE_STEP = 4
"""Pixels to a cell of the maps of `Trait`."""
CORE_HEIGHT = 0.6
"""The share of a text's cap height, or of a mark's height, that its core has."""
CORE_INSET = 0.1
"""How far inside each of its ends the core stops, in its heights."""
USUAL_HEIGHT = 10
"""Pixels."""

_SURROUNDINGS = 17, 17  # pixels
_FAINTEST = 6  # shades


class Trait(IntEnum):
    """What the network says of the text or mark in whose core a cell lies."""

    HEIGHT = 0
    """The logarithm of its height over `USUAL_HEIGHT`."""
    COSINE = 1
    SINE = 2
    """Of the way it reads."""
    KINDS = 3
    """From here on, the score of each kind of mark."""


def as_input(page: MatLike) -> NDArray[np.float32]:
    """Each pixel against its surroundings, so that faint and dark themes look like any other."""
    mean = cv2.blur(page, _SURROUNDINGS)
    spread = cv2.blur(cv2.cvtColor(cv2.absdiff(page, mean), cv2.COLOR_RGB2GRAY), _SURROUNDINGS)
    spread = cv2.convertScaleAbs(spread, alpha=1.5, beta=_FAINTEST)
    difference = cv2.subtract(page, mean, dtype=cv2.CV_32F)
    return np.asarray(cv2.divide(difference, cv2.merge([spread] * 3), dtype=cv2.CV_32F))
