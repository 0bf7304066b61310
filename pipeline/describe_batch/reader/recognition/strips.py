"""Cut a text out for a recogniser: in colour, level, and with capitals of one height."""

import math

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from describe_batch.reader.shapes import TextBox

HEIGHT = 24
"""Of our own recogniser's input, in pixels. Capitals fill its middle half."""
PADDING = 8
"""Pixels before and after the strip."""
STEP = 2
"""Pixels to one output."""

_LEAST_CONTRAST = 24  # shades


def strip_of(page: MatLike, box: TextBox, height: int = HEIGHT, stretch: float = 1) -> MatLike:
    """The whole length of the box, and two cap heights."""
    scale = height / (2 * box.cap)
    size = max(round(box.length * scale * stretch), 1), height
    around = box._replace(cap=2 * box.cap).box.grown(2 + 1 / scale, 2 + 1 / scale)
    left = min(max(int(around.left), 0), page.shape[1] - 1)
    top = min(max(int(around.top), 0), len(page) - 1)
    near = page[top : max(int(around.bottom), top) + 1, left : max(int(around.right), left) + 1]
    shrink = np.ones(2)
    if scale < 1:  # warping alone would skip pixels
        sides = np.array(near.shape[1::-1])
        shrink = np.maximum(np.round(sides * scale), 1) / sides
        near = cv2.resize(near, np.round(sides * shrink).astype(int), interpolation=cv2.INTER_AREA)
    cos, sin = math.cos(math.radians(box.angle)), math.sin(math.radians(box.angle))
    along, down = box.length / size[0], 1 / scale
    # OpenCV counts from the middle of a pixel, and boxes from its corner.
    x, y = box.point((along - box.length) / 2, down / 2 - box.cap)
    to_near = np.array([[cos * along, -sin * down, x - left], [sin * along, cos * down, y - top]])
    to_near = to_near * shrink[:, None] - [[0, 0, 0.5], [0, 0, 0.5]]
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC
    return cv2.warpAffine(near, to_near, size, None, flags, cv2.BORDER_REPLICATE)


def padded_width(strip: MatLike) -> int:
    return int(-(-strip.shape[1] // (2 * STEP)) * 2 * STEP + 2 * PADDING)


def paper_of(strip: MatLike) -> MatLike:
    sample = np.sort(strip[2:-2:2, :: strip.shape[1] // 32 + 1].reshape(-1, 3), axis=0)
    return np.asarray(sample[len(sample) // 2])


def as_input(strip: MatLike) -> NDArray[np.float32]:
    """Colours count from the background's, up to 1 for the strongest ink. Channels come last."""
    values = np.zeros((HEIGHT, padded_width(strip), 3), np.float32)
    seen = values[:, PADDING : PADDING + strip.shape[1]]
    np.subtract(strip, paper_of(strip), out=seen, dtype=np.float32)
    values /= max(np.abs(seen[HEIGHT // 4 : -HEIGHT // 4]).max(), _LEAST_CONTRAST)
    return np.clip(values, -2, 2, out=values)
