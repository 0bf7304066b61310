"""Show a line to our own recogniser: in colour, level, and with capitals of one height."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

HEIGHT, PADDING, STEP = 24, 8, 2  # pixels; capitals fill the middle half of the height
_LEAST_CONTRAST = 24


class Course(NamedTuple):
    """Where a line runs on its page."""

    x: float
    y: float
    """Its start, on the baseline."""
    length: float
    cap: float
    angle: float = 0
    """Degrees clockwise."""


def band_of(page: MatLike, course: Course) -> MatLike:
    """Level, at the page's own size, and two capitals tall."""
    x, y, length, cap, angle = course
    size = max(round(length), 1), max(round(2 * cap), 2)
    cos, sin, above = math.cos(math.radians(angle)), math.sin(math.radians(angle)), 3 * size[1] / 4
    to_page = np.array([[cos, -sin, round(x + sin * above)], [sin, cos, round(y - cos * above)]])
    # Warping is limited to 32,767 pixels a side, so it gets only the part that it needs.
    corners = to_page @ [[0, size[0]] * 2, [0, 0, size[1], size[1]], [1] * 4]
    last = np.array(page.shape[1::-1]) - 1
    left, top = np.clip(corners.min(axis=1) - 2, 0, last).astype(int)
    right, bottom = np.clip(corners.max(axis=1) + 2, 0, last).astype(int) + 1
    to_page[:, 2] -= left, top
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_CUBIC if angle % 90 else cv2.INTER_NEAREST)
    near = page[top:bottom, left:right]
    return cv2.warpAffine(near, to_page, size, None, flags, cv2.BORDER_REPLICATE)


def strip_of(band: MatLike, stretch: float = 1, height: int = HEIGHT) -> MatLike:
    width = max(round(band.shape[1] * stretch * height / len(band)), 1)
    how = cv2.INTER_AREA if len(band) > height else cv2.INTER_CUBIC
    return cv2.resize(band, (width, height), interpolation=how)


def padded_width(strip: MatLike) -> int:
    return int(-(-strip.shape[1] // (2 * STEP)) * 2 * STEP + 2 * PADDING)


def as_input(strip: MatLike) -> NDArray[np.float32]:
    """Colours count from the background's, up to 1 for the strongest ink. Channels come last."""
    sample = np.sort(strip[2:-2:2, :: strip.shape[1] // 32 + 1].reshape(-1, 3), axis=0)
    values = np.zeros((HEIGHT, padded_width(strip), 3), np.float32)
    seen = values[:, PADDING : PADDING + strip.shape[1]]
    np.subtract(strip, sample[len(sample) // 2], out=seen, dtype=np.float32)
    values /= max(np.abs(seen[HEIGHT // 4 : -HEIGHT // 4]).max(), _LEAST_CONTRAST)
    return np.clip(values, -2, 2, out=values)


def ink_of(band: MatLike) -> MatLike:
    """How far each pixel is from the background, up to 255 for the line's own strongest."""
    sample = np.sort(band[::2, :: band.shape[1] // 32 + 1].reshape(-1, 3), axis=0)
    distance = cv2.absdiff(band, np.array([*sample[len(sample) // 2], 0], np.float64))
    ink = cv2.transform(distance, np.full((1, 3), 1 / 3))
    strongest = ink[len(ink) // 4 : -(len(ink) // 4) or None].max()
    return cv2.convertScaleAbs(ink, alpha=255 / max(strongest, _LEAST_CONTRAST / 2))
