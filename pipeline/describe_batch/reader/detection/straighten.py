"""Turn a skewed, sideways or photographed page level."""

import math

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.detection.detect import Streak
from describe_batch.reader.shapes import Box

_MAX_PIXELS = 24e6
_TILTED_SHARE = 0.3  # of all the lines' length
_ALIKE_DEGREES = 12
_LINES_OF_A_FAN, _HEIGHT_OF_A_FAN = 4, 8  # the second is in a streak's thicknesses
_STEEPEST_FAN = 0.5  # the change of slope across the page
_TRUST_IN_LENGTH = 1.5  # a line's angle counts by this power of it


def levelling(streaks: list[Streak], page: MatLike) -> MatLike | None:
    """The homography that levels the lines of text, or None if they are level already."""
    long = [streak for streak in streaks if streak.is_long]
    if not long:
        return None
    angles, lengths = np.array([(streak.angle, streak.length) for streak in long]).T
    angle = float(np.quantile(angles, 0.5, weights=lengths, method="inverted_cdf"))
    if sum(streak.length for streak in long if streak.is_tilted) < _TILTED_SHARE * lengths.sum():
        return None
    centre = np.average([(streak.x, streak.y) for streak in long], axis=0, weights=lengths)
    matrix = np.vstack([cv2.getRotationMatrix2D(centre.tolist(), angle, 1), [0, 0, 1]])
    matrix[:2, 2] -= centre
    alike = [streak for streak in long if abs(streak.angle - angle) < _ALIKE_DEGREES]
    return _perspective(alike, angle, matrix, max(page.shape[:2])) @ matrix


def half_turn() -> MatLike:
    return np.diag([-1.0, -1.0, 1.0])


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


def _perspective(streaks: list[Streak], angle: float, turn: MatLike, extent: int) -> MatLike:
    """Lines that fan out meet at a vanishing point; send that point to infinity."""
    heights = (turn @ np.array([(streak.x, streak.y, 1) for streak in streaks]).T)[1]
    if len(streaks) < _LINES_OF_A_FAN or np.ptp(heights) < _HEIGHT_OF_A_FAN * streaks[0].thickness:
        return np.eye(3)
    slopes = np.tan(np.radians([streak.angle - angle for streak in streaks]))
    trust = [streak.length**_TRUST_IN_LENGTH for streak in streaks]
    fan, slope = np.polyfit(heights, slopes, 1, w=trust)
    fan = float(np.clip(fan, -_STEEPEST_FAN / extent, _STEEPEST_FAN / extent))
    return np.array([[1, 0, 0], [-slope, 1, 0], [fan, 0, 1]])
