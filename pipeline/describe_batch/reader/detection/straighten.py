"""Turn a skewed, sideways or photographed page level."""

import math
from itertools import compress

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.shapes import Box, TextBox

_MAX_PIXELS = 24e6
_TILTED_SHARE = 0.3  # of the length of all lines
_TURNED_SHARE = 0.85  # of the same; a chart has upright labels, and yet is not on its side
_ALIKE_DEGREES = 12
_LINES_OF_A_FAN = 4
_STEEPEST_FAN = 0.5  # the change of slope across the page
_TRUST_IN_LENGTH = 1.5  # a line's angle counts by this power of it
# In cap heights:
_LONG = 4
_HEIGHT_OF_A_FAN = 6


def levelling(lines: list[TextBox], page: MatLike) -> MatLike | None:
    """The homography that levels the lines of text, or None if they are level already."""
    if not (long := [line for line in lines if line.length > _LONG * line.cap]):
        return None
    angles, lengths = np.array([((line.angle + 45) % 360 - 45, line.length) for line in long]).T
    angle = float(np.quantile(angles, 0.5, weights=lengths, method="inverted_cdf"))
    is_alike = np.abs(angles - angle) < _ALIKE_DEGREES
    needed = _TILTED_SHARE if abs(angle) < _ALIKE_DEGREES else _TURNED_SHARE
    if lengths[is_alike & (angles != 0)].sum() < needed * lengths.sum():
        return None
    centre = np.average([(line.x, line.y) for line in long], axis=0, weights=lengths)
    matrix = np.vstack([cv2.getRotationMatrix2D(centre.tolist(), angle, 1), [0, 0, 1]])
    matrix[:2, 2] -= centre
    alike = list(compress(long, is_alike))
    return _perspective(alike, angle, matrix, max(page.shape[:2])) @ matrix


def warp(page: MatLike, matrix: MatLike) -> tuple[MatLike, MatLike]:
    """The whole page under `matrix`, and the matrix that leads back from it."""
    height, width = page.shape[:2]
    box = moved(Box(0, 0, width - 1, height - 1), matrix)
    scale = min(math.sqrt(_MAX_PIXELS / ((box.width + 1) * (box.height + 1))), 1)
    framed = np.array([[scale, 0, -box.left * scale], [0, scale, -box.top * scale], [0, 0, 1]])
    size = round(box.width * scale) + 1, round(box.height * scale) + 1
    matrix = framed @ matrix
    level = cv2.warpPerspective(page, matrix, size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    return level, np.linalg.inv(matrix)


def moved(box: Box, matrix: MatLike) -> Box:
    corners = [[(x, y) for x in (box.left, box.right) for y in (box.top, box.bottom)]]
    xs, ys = cv2.perspectiveTransform(np.array(corners, np.float64), matrix)[0].T.tolist()
    return Box(min(xs), min(ys), max(xs), max(ys))


def _perspective(lines: list[TextBox], angle: float, turn: MatLike, extent: int) -> MatLike:
    """Lines that fan out meet at a vanishing point; send that point to infinity."""
    heights = (turn @ np.array([(line.x, line.y, 1) for line in lines]).T)[1]
    if len(lines) < _LINES_OF_A_FAN or np.ptp(heights) < _HEIGHT_OF_A_FAN * lines[0].cap:
        return np.eye(3)
    slopes = np.tan(np.radians([line.angle - angle for line in lines]))
    trust = [line.length**_TRUST_IN_LENGTH for line in lines]
    fan, slope = np.polyfit(heights, slopes, 1, w=trust)
    fan = float(np.clip(fan, -_STEEPEST_FAN / extent, _STEEPEST_FAN / extent))
    return np.array([[1, 0, 0], [-slope, 1, 0], [fan, 0, 1]])
