"""Find where text is, running the detector on as few pixels as will show it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from describe_batch.reader.detection.sheet import Sheet
from describe_batch.reader.detection.tiles import Patch, in_tiles, patches_of
from describe_batch.reader.networks import Networks
from describe_batch.reader.places import Places
from describe_batch.reader.runtime import InferenceSession
from describe_batch.reader.shapes import Box

_GLYPH_HEIGHT = 9.5  # what the detector is shown, in pixels
_PHOTO_GLYPH_HEIGHT = 13
_MAX_PHOTO_PIXELS, _A_PICTURE, _A_CALL = 6e6, 1e5, 3000  # pixels shown
_AROUND_A_LETTER = 20  # pixels shown for each of its own
_MOST_ENLARGED = 1.5
_LEVEL_DEGREES, STEEP_DEGREES = 3, 60
_AROUND_INK = 1.6  # in glyph heights; twice as much from side to side
_LONG, _DRIFT, _WIDEST_BREAK, _OFF_LINE, _THICKER = 5, 0.5, 3, 0.6, 1.8  # in thicknesses
_LONG_IF_UPRIGHT = 2.5
_TILE, _TILE_MARGIN = 1280, 64
_TEXT_LIKELIHOOD, _MIN_LINE_LIKELIHOOD = 0.25, 0.45


@dataclass(frozen=True, slots=True, eq=False)
class Streak:
    """The core of a text line as the detector marks it: about half as thick as the letters."""

    x: float
    y: float
    length: float
    thickness: float
    angle: float
    """Degrees clockwise. The detector gives -45 to 135, as it cannot tell start from end."""

    @property
    def box(self) -> Box:
        """As if it were level."""
        return Box(self.x, self.y, self.x, self.y).grown(self.length / 2, self.thickness / 2)

    @property
    def is_upright(self) -> bool:
        return abs(self.angle) > STEEP_DEGREES and self.length > _LONG_IF_UPRIGHT * self.thickness

    @property
    def is_long(self) -> bool:
        """Whether it is long enough for its angle to be trusted."""
        return self.length > _LONG * self.thickness

    @property
    def is_tilted(self) -> bool:
        if self.is_upright:
            return True
        drift = abs(math.sin(math.radians(self.angle))) * self.length
        return self.is_long and (
            abs(self.angle) > _LEVEL_DEGREES or drift > _DRIFT * self.thickness
        )


def find_streaks(
    networks: Networks, sheet: Sheet, letters: MatLike, unexplained: MatLike
) -> list[Streak]:
    """Look for text near unread `letters` and other ink. Both are masks of the sheet."""
    gap = _AROUND_INK * sheet.glyph_height
    wanted = _PHOTO_GLYPH_HEIGHT if sheet.is_photo else _GLYPH_HEIGHT
    scale, streaks = min(wanted / sheet.glyph_height, _MOST_ENLARGED), []
    for patch in patches_of(letters | unexplained, gap, 2 * gap, _A_CALL / scale**2):
        # In a picture on a screen, only large print can have escaped the search for letters.
        affordable = _A_PICTURE + _AROUND_A_LETTER * cv2.countNonZero(letters[patch]) * scale**2
        affordable = _MAX_PHOTO_PIXELS if sheet.is_photo else affordable
        own_scale = min(scale, math.sqrt(affordable / letters[patch].size))
        streaks += _streaks_on(networks.detector, sheet, patch, own_scale)
    return _joined(streaks)


def _streaks_on(
    detector: InferenceSession, sheet: Sheet, patch: Patch, scale: float
) -> list[Streak]:
    rows, columns = sheet.rows[patch[0]], sheet.columns[patch[1]]
    pixels = sheet.page[rows].take(columns, axis=1)
    size = max(round(len(columns) * scale), 1), max(round(len(rows) * scale), 1)
    shown = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    likelihood = in_tiles(lambda tile: _run(detector, tile), shown, _TILE, _TILE_MARGIN)

    page_x = _page_positions(columns, size[0])
    page_y = _page_positions(rows, size[1])
    marked = (likelihood > _TEXT_LIKELIHOOD).astype(np.uint8)
    streaks = []
    for outline in cv2.findContours(marked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(outline)
        inside = np.s_[top : top + height, left : left + width]
        if (
            min(width, height) >= 2
            and likelihood[inside][marked[inside] > 0].mean() > _MIN_LINE_LIKELIHOOD
        ):
            points = np.stack([page_x[outline[:, 0, 0]], page_y[outline[:, 0, 1]]], axis=1)
            streaks.append(_streak_around(points, 1 / scale))
    return streaks


def _joined(streaks: list[Streak]) -> list[Streak]:
    """Join the level pieces of one line: the detector often breaks at a monospaced space."""
    joined = Places[Streak]()
    for streak in sorted(streaks, key=lambda streak: streak.box.left):
        near = joined.touching(streak.box.grown(_WIDEST_BREAK * _THICKER * streak.thickness))
        if other := next((other for other in near if _goes_on(other, streak)), None):
            joined.remove(other)
            whole = Box.around([other.box, streak.box])
            longer = max(streak, other, key=lambda piece: piece.length)
            streak = Streak(whole.centre_x, longer.y, whole.width, longer.thickness, 0)
        joined.add(streak)
    return sorted(joined, key=lambda streak: streak.box.left)


def _goes_on(first: Streak, second: Streak) -> bool:
    thinner, thicker = sorted([first.thickness, second.thickness])
    is_near = second.box.left - first.box.right < _WIDEST_BREAK * first.thickness
    is_in_line = abs(first.y - second.y) < _OFF_LINE * thinner and thicker < _THICKER * thinner
    return is_near and is_in_line and not (first.is_tilted or second.is_tilted)


def _streak_around(points: NDArray[np.float32], pixel: float) -> Streak:
    (x, y), (length, thickness), angle = cv2.minAreaRect(points)
    if thickness > length:
        length, thickness, angle = thickness, length, angle + 90
    return Streak(x, y, length + pixel, thickness + pixel, (angle + 45) % 180 - 45)


def _run(detector: InferenceSession, tile: MatLike) -> NDArray[np.float32]:
    edge = 4  # text that touches the border is often missed
    below, right = (edge + -(side + 2 * edge) % 32 for side in tile.shape[:2])
    padded = cv2.copyMakeBorder(tile, edge, below, edge, right, cv2.BORDER_REPLICATE)
    blob = cv2.dnn.blobFromImage(padded, 1 / 127.5, mean=(127.5,) * 3, swapRB=True)
    return np.asarray(detector.run(None, {"x": blob})[0][0, 0, edge:, edge:])


def _page_positions(kept: NDArray[np.intp], shown: int) -> NDArray[np.float32]:
    centres = (np.arange(shown) + 0.5) * len(kept) / shown
    return np.asarray(np.interp(centres, np.arange(len(kept)) + 0.5, kept + 0.5), np.float32)
