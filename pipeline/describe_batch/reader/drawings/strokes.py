"""Find what may have been drawn on a screenshot: rings, arrows and highlighter in vivid colours."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.shapes import Box

HUES = "red", "orange", "yellow", "green", "cyan", "blue", "purple"
_HUE_ENDS = 7, 21, 35, 84, 98, 128, 166  # in OpenCV's half degrees; red has the rest too
_HUE_OF = np.append(np.arange(1, len(HUES) + 1), 1)[np.searchsorted(_HUE_ENDS, np.arange(256))]
_VIVID = (0, 105, 110), (255, 255, 255)  # hue, saturation and value
_WORKING_CAP = 8  # pixels; a page with larger print is looked at in steps
_MOST_SHAPES = 60  # of one hue

# In cap heights:
_SMALLEST_HOLE = 2, 1.15
_THICKEST_WALL = 0.9
_SHORTEST_ARROW = 2.6
_NARROWEST_HEAD = 0.6
_HIGHLIGHTER = 1.1, 3.2

_SLICES = 96  # the most, of an arrow
_SAME_COLOUR = 16  # shades
_FLAT = 0.4  # the share of an arrow that has its colour
_WALLED = 0.8  # of a ring's length


class Ring(NamedTuple):
    """A box or an oval."""

    outline: MatLike
    """Its inner edge."""
    box: Box
    hue: str
    wall: float
    """Its thickness."""
    colour: MatLike


class Arrow(NamedTuple):
    tail: MatLike
    tip: MatLike
    hue: str
    colour: MatLike


class Patch(NamedTuple):
    """A filled band, about one line high."""

    box: Box
    hue: str
    colour: MatLike


class Strokes:
    """All places and lengths are the page's."""

    def __init__(self, page: MatLike, cap: float) -> None:
        self._step = max(int(cap / _WORKING_CAP), 1)
        self._cap = cap / self._step
        share = 1 / self._step
        self._pixels = (
            page
            if self._step == 1
            else cv2.resize(page, None, fx=share, fy=share, interpolation=cv2.INTER_NEAREST)
        )
        hsv = cv2.cvtColor(self._pixels, cv2.COLOR_RGB2HSV)
        self._hues = cv2.LUT(cv2.extractChannel(hsv, 0), _HUE_OF.astype(np.uint8))
        self._hues &= cv2.inRange(hsv, *_VIVID)

    def shapes(self) -> Iterator[Ring | Arrow | Patch]:
        counts = cv2.calcHist([self._hues], [0], self._hues, [len(HUES) + 1], [0, len(HUES) + 1])
        for number in np.flatnonzero(counts.ravel() > 3 * self._cap):
            mask = (self._hues == number).view(np.uint8)
            left, top, width, height = cv2.boundingRect(mask)
            own = mask[top : top + height, left : left + width]
            outlines, _ = cv2.findContours(
                own, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(left, top)
            )
            cornered = (outline for outline in outlines if len(outline) > 3)
            large = (o for o in cornered if max(cv2.boundingRect(o)[2:]) > 2 * self._cap)
            for _, outline in zip(range(_MOST_SHAPES), large, strict=False):
                if shape := self._shape(outline, mask, HUES[number - 1]):
                    yield shape

    def share_of(self, hue: str, box: Box) -> float:
        """Of the box's pixels."""
        own = self._hues[box.scaled(1 / self._step).pixels]
        return float(np.mean(own == HUES.index(hue) + 1)) if own.size else 0

    def area_like(self, colour: MatLike, tolerance: int) -> float:
        """Of all that has this colour."""
        low, high = (np.clip(colour + shift, 0, 255).tolist() for shift in (-tolerance, tolerance))
        count: int = cv2.countNonZero(cv2.inRange(self._pixels, tuple(low), tuple(high)))
        return count * self._step**2

    def _shape(self, outline: MatLike, mask: MatLike, hue: str) -> Ring | Arrow | Patch | None:
        if cv2.contourArea(outline, oriented=True) > 0:  # a hole
            return self._ring(outline, mask, hue)
        left, top, width, height = cv2.boundingRect(outline)
        filled = np.zeros((height, width), np.uint8)
        cv2.drawContours(filled, [outline], 0, 1, cv2.FILLED, offset=(-left, -top))
        own = filled & mask[top : top + height, left : left + width]
        area, inside = cv2.countNonZero(own), cv2.countNonZero(filled)
        if area < inside / 2:  # its hole is the ring
            return None
        is_a_line_high = _HIGHLIGHTER[0] < height / self._cap < _HIGHLIGHTER[1]
        is_a_patch = is_a_line_high and inside > 0.7 * width * height and area < inside
        if not is_a_patch and area > 0.62 * width * height:
            return None
        points = cv2.findNonZero(own).reshape(-1, 2) + np.array([left, top])
        if is_a_patch:
            return Patch(self._box(outline), hue, self._colour(points))
        return self._arrow(points, hue) or self._open_ring(outline, mask, hue, area)

    def _ring(self, outline: MatLike, mask: MatLike, hue: str) -> Ring | None:
        width, height = cv2.boundingRect(outline)[2:]
        hull = cv2.convexHull(outline).reshape(-1, 2)
        is_small = width < _SMALLEST_HOLE[0] * self._cap or height < _SMALLEST_HOLE[1] * self._cap
        if is_small or cv2.contourArea(outline) < 0.6 * width * height:
            return None
        rays = rays_across(hull, round(_THICKEST_WALL * self._cap) + 2)
        is_inked = _sampled(mask, rays)
        walls = is_inked.sum(1)
        if np.mean((walls > 0) & ~is_inked[:, -1] & ~is_inked[:, 0]) < _WALLED:
            return None
        wall, colour = float(np.median(walls)) * self._step, self._colour(rays[is_inked])
        return Ring(hull * self._step, self._box(outline), hue, wall, colour)

    def _open_ring(self, outline: MatLike, mask: MatLike, hue: str, area: int) -> Ring | None:
        """As drawn by hand, or with a gap where it crosses another colour."""
        hull = cv2.convexHull(outline)
        return self._ring(hull, mask, hue) if area < 0.3 * cv2.contourArea(hull) else None

    def _arrow(self, points: MatLike, hue: str) -> Arrow | None:
        """A shaft, then a head that is wider and comes to a point."""
        centre = points.mean(0)
        axes = np.linalg.eigh(np.cov((points - centre).T))[1]
        across, along = ((points - centre) @ axes).T
        if (length := float(np.ptp(along))) < _SHORTEST_ARROW * self._cap:
            return None
        count = int(min(max(length / 3, 8), length / 1.5, _SLICES))
        slices = np.minimum(((along - along.min()) / length * count).astype(int), count - 1)
        high, low = np.full(count, -np.inf), np.full(count, np.inf)
        np.maximum.at(high, slices, across)
        np.minimum.at(low, slices, across)
        widths = np.maximum(high - low + 1, 0)
        if is_turned := (widest := int(widths.argmax())) < count / 2:
            widths, along, widest = widths[::-1], -along, count - 1 - widest
        head, head_length = widths[widest], (count - widest) * length / count
        shaft = widths[: max(min(widest - count // 10, count // 2), 1)]
        is_pointed = widths[-1] < 0.55 * head and 0.35 * head < head_length < 2.6 * head
        middles = (high + low)[np.isfinite(high)] / 2
        middles = (middles[::-1] if is_turned else middles)[max(2 * widest - count, 0) :]
        sway = np.abs(middles - np.linspace(middles[0], middles[-1], len(middles))).max()
        taper = np.abs(widths[widest:] - np.linspace(head, widths[-1], count - widest)).max()
        is_regular = sway < 0.13 * head + 1 and taper < 0.3 * head
        is_slender = np.median(shaft) < 0.6 * head and shaft.max() < 0.75 * head < length / 1.6
        if not (is_pointed and is_regular and is_slender and head > _NARROWEST_HEAD * self._cap):
            return None
        tail, tip = (points[place] * self._step for place in (along.argmin(), along.argmax()))
        colour = self._colour(points)
        is_flat = np.abs(self._pixels[points[:, 1], points[:, 0]] - colour).max(1) < _SAME_COLOUR
        return Arrow(tail, tip, hue, colour) if is_flat.mean() > _FLAT else None

    def _box(self, outline: MatLike) -> Box:
        left, top, width, height = cv2.boundingRect(outline)
        return Box(left, top, left + width, top + height).scaled(self._step)

    def _colour(self, points: MatLike) -> MatLike:
        """Of the most vivid of them, since the others are blends with the ground."""
        colours = self._pixels[points[:, 1], points[:, 0]].astype(np.int16)
        vividness = np.ptp(colours, axis=1)
        return np.asarray(np.median(colours[vividness >= np.median(vividness)], axis=0))


def rays_across(hull: MatLike, reach: int) -> MatLike:
    """At even steps along a convex outline, the pixels from `reach` inside it to as far outside."""
    closed = np.vstack([hull, hull[:1]]).astype(float)
    lengths = np.append(0, np.cumsum(np.hypot(*np.diff(closed, axis=0).T)))
    steps = np.linspace(0, lengths[-1], 60, endpoint=False)
    before, at, after = (
        np.stack([np.interp((steps + n) % lengths[-1], lengths, axis) for axis in closed.T], 1)
        for n in (-2, 0, 2)
    )
    normals = (after - before)[:, ::-1] * [1, -1]
    normals /= np.maximum(np.hypot(*normals.T), 1e-6)[:, None]
    inward = min(reach, int(np.ptp(hull, axis=0).min() / 2))
    offsets = np.arange(-inward, reach + 1)[None, :, None]
    return np.round(at[:, None] + offsets * normals[:, None]).astype(int)


def _sampled(mask: MatLike, places: MatLike) -> MatLike:
    """Nothing is set beyond its edges."""
    x, y = places[..., 0], places[..., 1]
    is_inside = (x >= 0) & (y >= 0) & (x < mask.shape[1]) & (y < len(mask))
    return np.asarray(is_inside & (mask[y * is_inside, x * is_inside] > 0))
