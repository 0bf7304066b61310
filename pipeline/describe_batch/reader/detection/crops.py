"""Cut each line out of the full-size page, trimmed to its own ink and split at wide gaps."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.detection.detect import Streak
from describe_batch.reader.masks import runs
from describe_batch.reader.shapes import Box

_WIDE_GAP = 1.6  # in capital heights; one space of a monospaced font stays below it
_PATCH_HEIGHT, _HALF_CORE, _BEYOND_ENDS = 3.2, 0.35, 1.5  # in a streak's thicknesses
# In heights of the line's ink:
_ACCENT_TOP, _ACCENT_BOTTOM, _UNDERSCORE_TOP, _TALLEST_STRAY = 0.45, 0.25, 0.3, 1.2
_NARROW_GAP, _WALL_REACH = 0.4, 0.25  # in capital heights
_FLAT = 2.5  # an underscore is so many times as wide as it is tall
_ABOVE_BASELINE = 0.4  # of the most strokes that any row has
_MIN_CONTRAST, _WALL_CONTRAST, INKED = 12, 8, 56  # shades


@dataclass(frozen=True, slots=True)
class Crop:
    ink: MatLike
    """How far each pixel is from the background, from 0 to 255. Its rim is one blank pixel."""
    rise: int
    """Pixels from the top of the ink down to the baseline."""
    box: Box
    """Where the ink is on the page."""
    to_page: tuple[tuple[float, ...], ...]
    """The affine map from the ink's pixels to the page's."""
    room: tuple[float, float] = (math.inf, math.inf)
    """Pixels before and after it that belong to no neighbour."""

    @property
    def angle(self) -> float:
        (cos, _, _), (sin, _, _) = self.to_page
        return round(math.degrees(math.atan2(sin, cos)), 3)

    def box_of(self, start: float, stop: float) -> Box:
        """Where some of the ink's columns are on the page."""
        corners = [(x, y) for x in (start, stop) for y in (1, len(self.ink) - 1)]
        xs, ys = ([a * x + b * y + c for x, y in corners] for a, b, c in self.to_page)
        return Box(min(xs), min(ys), max(xs), max(ys))


def cut_out(
    page: MatLike, streak: Streak, beyond: float = _BEYOND_ENDS, scene: MatLike | None = None
) -> list[Crop]:
    """`beyond` is how far past its ends, in thicknesses, the streak's text may reach.

    If `page` has only letters on it, `scene` shows the frames and icons that part them.
    """
    thickness = streak.thickness
    size = round(streak.length + 2 * beyond * thickness + 6), round(_PATCH_HEIGHT * thickness + 4)
    patch, to_page = _patch(page, streak, size)
    half = max(round(_HALF_CORE * thickness), 1)
    middle, side = size[1] // 2, max(int((size[0] - streak.length) / 2), 0)
    core = np.s_[middle - half : middle + half + 1, side : size[0] - side]
    ink = _ink(patch, core)
    if ink is None:
        return []
    solid = _own_marks(ink, core)
    rows = np.flatnonzero(solid.any(axis=1))
    if not len(rows):
        return []
    ink[cv2.dilate(solid, np.ones((3, 3), np.uint8)) == 0] = 0
    top, cap = int(rows[0]), _baseline(solid) - int(rows[0])
    parts = runs(solid.any(axis=0), (_WIDE_GAP if scene is None else _NARROW_GAP) * cap)
    if scene is not None and len(parts) > 1:
        reach = math.ceil(_WALL_REACH * cap)
        band = _patch(scene, streak, size)[0][max(top - reach, 0) : top + cap + reach]
        parts = _joined_unless_parted(parts, band, _WIDE_GAP * cap)
    rooms = [math.inf, *((b[0] - a[1]) / 2 for a, b in pairwise(parts)), math.inf]
    return [
        replace(_crop(ink, solid, slice(*part), to_page), room=room)
        for part, room in zip(parts, pairwise(rooms), strict=True)
    ]


def _joined_unless_parted(
    parts: list[tuple[int, int]], band: MatLike, widest_space: float
) -> list[tuple[int, int]]:
    """A wall has an edge in every row, from above the letters to below them."""

    def has_wall(gap: MatLike) -> bool:
        if gap.shape[1] < 2:
            return False
        change = cv2.absdiff(gap[:, 1:], gap[:, :-1]).reshape(len(gap), -1)
        return bool(change.max(axis=1).min() > _WALL_CONTRAST)

    joined = parts[:1]
    for start, stop in parts[1:]:
        first, end = joined[-1]
        if start - end > widest_space or has_wall(band[:, end:start]):
            joined.append((start, stop))
        else:
            joined[-1] = first, stop
    return joined


def _patch(page: MatLike, streak: Streak, size: tuple[int, int]) -> tuple[MatLike, MatLike]:
    """The pixels around a streak, turned level, and the matrix from them back to the page."""
    tilted = streak.is_tilted
    angle = math.radians(streak.angle) if tilted else 0
    cos, sin = math.cos(angle), math.sin(angle)
    left = round(streak.x - (cos * size[0] - sin * size[1]) / 2)
    top = round(streak.y - (sin * size[0] + cos * size[1]) / 2)
    to_page = np.array([[cos, -sin, left], [sin, cos, top]], np.float64)
    if not tilted and min(left, top) >= 0:
        patch = page[top : top + size[1], left : left + size[0]]
        if patch.shape[1::-1] == size:
            return patch, to_page
    # Warping is limited to 32,767 pixels a side, so it gets only the part that it needs.
    reach = math.ceil(math.hypot(*size) / 2) + 2
    rise = reach if tilted else size[1]
    x, y = max(int(streak.x) - reach, 0), max(int(streak.y) - rise, 0)
    nearby = page[y : int(streak.y) + rise, x : int(streak.x) + reach]
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_CUBIC if tilted else cv2.INTER_NEAREST)
    matrix = to_page - [[0, 0, x], [0, 0, y]]
    outside = np.median(nearby[::4, ::4], axis=(0, 1)).tolist()
    return cv2.warpAffine(nearby, matrix, size, None, flags, cv2.BORDER_CONSTANT, outside), to_page


def _ink(patch: MatLike, core: tuple[slice, slice]) -> MatLike | None:
    if patch.ndim == 2:  # a page of letters, whose paper is white
        return _at_full_strength(255 - patch, core)
    rows, columns = core
    margin = rows.stop - rows.start
    near = patch[max(rows.start - margin, 0) : rows.stop + margin, columns]
    sample = near[:, :: max(near.shape[1] // 48, 1)].reshape(-1, 3)
    background = np.sort(sample, axis=0)[len(sample) // 2]
    distance = cv2.absdiff(patch, np.array([*background, 0], np.float64))
    return _at_full_strength(cv2.cvtColor(distance, cv2.COLOR_RGB2GRAY), core)


def _at_full_strength(ink: MatLike, core: tuple[slice, slice]) -> MatLike | None:
    strongest = int(ink[core].max(initial=0))
    return cv2.convertScaleAbs(ink, alpha=255 / strongest) if strongest >= _MIN_CONTRAST else None


def _own_marks(ink: MatLike, core: tuple[slice, slice]) -> MatLike:
    """Mask the marks of this line, leaving out borders and the lines above and below."""
    solid = cv2.threshold(ink, INKED, 1, cv2.THRESH_BINARY)[1]
    borders_down, borders_across = solid.all(axis=0), solid.all(axis=1)
    solid[:, borders_down] = 0
    solid[borders_across] = 0
    count, labels, stats, _ = cv2.connectedComponentsWithStats(solid)
    left, top, width, height = stats[:, :4].T
    right, bottom = left + width, top + height
    own = np.zeros(count, bool)
    own[labels[core]] = True
    own[0] = False
    if own.any():
        # Dots, accents, underscores and end punctuation miss the core but stay close to it.
        line_top, line_bottom = top[own].min(), bottom[own].max()
        size = line_bottom - line_top
        clear_of_edge = (top > 0) & (bottom < len(ink)) & (left > 0) & (right < ink.shape[1])
        lowest = line_bottom + np.where(width > _FLAT * height, _UNDERSCORE_TOP * size, -1)
        close = (
            (top >= line_top - _ACCENT_TOP * size)
            & (bottom >= line_top - _ACCENT_BOTTOM * size)
            & (top <= lowest)
        )
        own |= clear_of_edge & close & (height <= _TALLEST_STRAY * size + 1)
    if borders_down.any() and borders_across.any():
        # What fills the corners around a badge's round ends is no letter.
        beside, over = np.pad(borders_down, 1), np.pad(borders_across, 1)
        own[1:] &= ~(
            (beside[left[1:]] | beside[right[1:] + 1]) & (over[top[1:]] | over[bottom[1:] + 1])
        )
    return np.asarray(own.astype(np.uint8).take(labels))


def _baseline(solid: MatLike) -> int:
    """The row below the last one that many strokes cross; tails and underlines are few."""
    strokes = np.count_nonzero(solid[:, 1:] > solid[:, :-1], axis=1) + solid[:, 0]
    return int(np.flatnonzero(strokes >= _ABOVE_BASELINE * strokes.max())[-1]) + 1


def _crop(ink: MatLike, solid: MatLike, columns: slice, to_page: MatLike) -> Crop:
    rows = np.flatnonzero(solid[:, columns].any(axis=1))
    top, bottom, left, right = int(rows[0]), int(rows[-1]) + 1, columns.start, columns.stop
    corners = np.array([[left, top, 1], [right, top, 1], [left, bottom, 1], [right, bottom, 1]])
    xs, ys = (to_page @ corners.T).tolist()
    return Crop(
        ink=cv2.copyMakeBorder(ink, 1, 1, 1, 1, cv2.BORDER_CONSTANT)[
            top : bottom + 2, left : right + 2
        ],
        rise=_baseline(solid[:, columns]) - top,
        box=Box(min(xs), min(ys), max(xs), max(ys)),
        to_page=tuple((a, b, c + a * (left - 1) + b * (top - 1)) for a, b, c in to_page.tolist()),
    )
