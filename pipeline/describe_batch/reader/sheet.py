"""A page prepared for analysis: squeezed, with its ink, rules and letter size measured."""

from functools import cached_property

import cv2
import numpy as np
from cv2.typing import MatLike, Rect
from numpy.typing import NDArray

from describe_batch.reader.shapes import Box, Ruling

_SAME_SHADE = 4
_INK_CONTRAST = 24
_KEPT_GAP = 64
_USUAL_GLYPH_HEIGHT = 10
_BAND = 512
_SHADE_OF_COLOUR = np.array([[0.3, 0.45, 0.25]])  # by brightness alone, blue on black is lost


class Sheet:
    """A page with its long empty stretches squeezed out, and the way back to the full page."""

    def __init__(self, page: MatLike) -> None:
        self.page = page
        grey = cv2.transform(page, _SHADE_OF_COLOUR)
        self.rows = near(_changes_down(grey), _KEPT_GAP)
        grey = grey[self.rows]
        self.columns = near(_changes_down(cv2.transpose(grey)), _KEPT_GAP)
        self.grey = grey.take(self.columns, axis=1)
        self.contrast = cv2.morphologyEx(self.grey, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        # JPEG leaves ripples around letters, which are faint beside the letters' own edges.
        ripple = cv2.dilate(self.contrast, np.ones((9, 9), np.uint8)) >> 2
        self._edges = _above(self.contrast, _INK_CONTRAST) & (self.contrast > ripple).view(np.uint8)

    @cached_property
    def is_photo(self) -> bool:
        """A camera or scanner leaves noise everywhere; rendered pages are mostly flat."""
        return bool(cv2.countNonZero(self.contrast) > 0.6 * self.contrast.size)

    @cached_property
    def glyph_height(self) -> float:
        """The height of the smaller letters on the page."""
        edges = _above(self.contrast, 32) if self.is_photo else self._edges
        width, height, area = cv2.connectedComponentsWithStats(edges)[2][1:, 2:].T
        lettered = (height >= 5) & (width < 12 * height) & (area > 0.15 * width * height)
        if not lettered.any():
            return _USUAL_GLYPH_HEIGHT
        letters = np.clip(width / height, 0.3, None)[lettered]
        return float(np.quantile(height[lettered], 0.4, weights=letters, method="inverted_cdf"))

    @cached_property
    def lines_down(self) -> MatLike:
        length = round(4.5 * self.glyph_height) | 1
        return _opened(_above(self.contrast, _SAME_SHADE) & self._still(0), (length, 1))

    @cached_property
    def lines_across(self) -> MatLike:
        length = round(4.5 * self.glyph_height) | 1
        return _opened(_above(self.contrast, _SAME_SHADE) & self._still(1), (1, length))

    @cached_property
    def ink(self) -> MatLike:
        """The outlines of everything but long straight lines."""
        lines = cv2.dilate(self.lines_across | self.lines_down, np.ones((3, 3), np.uint8))
        return cv2.subtract(self._edges, lines)

    @cached_property
    def evenly_lit(self) -> MatLike:
        """The page with its shadows levelled out, so that paper is one shade as a screen is."""
        shrink = max(round(self.glyph_height / 2), 1)
        height, width = self.page.shape[:2]
        size = max(width // shrink, 1), max(height // shrink, 1)
        light = cv2.medianBlur(cv2.resize(self.page, size, interpolation=cv2.INTER_AREA), 15)
        return cv2.addWeighted(self.page, 0.6, cv2.resize(light, (width, height)), -0.6, 128)

    def region(self, box: Box) -> tuple[slice, slice]:
        """Where a box of the page lies on the sheet, with room for its outline."""
        top, bottom = np.searchsorted(self.rows, [box.top - 2, box.bottom + 2])
        left, right = np.searchsorted(self.columns, [box.left - 2, box.right + 2])
        return np.s_[top:bottom, left:right]

    def ruling(self) -> Ruling:
        if self.is_photo:
            return Ruling()
        rules = self._boxes(_outlines(self.lines_across))
        flat = 1 - _above(self.contrast, _SAME_SHADE)
        areas = cv2.connectedComponentsWithStats(flat, connectivity=4)[2][1:]
        width, height, filled = areas[:, 2:].T
        roomy = (np.minimum(width, height) > 1.5 * self.glyph_height) & (
            filled > 0.3 * width * height
        )
        solid = (height >= 0.8 * self.glyph_height) & (width > 2) & (filled > 0.4 * width * height)
        panels = self._boxes(areas[roomy, :4].tolist()) + self._side_panes(rules)
        return Ruling(rules, panels, self._boxes(areas[solid, :4].tolist()))

    def _side_panes(self, rules: tuple[Box, ...]) -> tuple[Box, ...]:
        """What lies left of each line that runs down most of the page and that no rule crosses."""
        return tuple(
            Box(0, line.top, line.left, line.bottom)
            for line in self._boxes(_outlines(self.lines_down))
            if line.height > 0.7 * len(self.page)
            and not any(
                r.left < line.left - 8
                and r.right > line.right + 8
                and line.top + 8 < r.top < line.bottom - 8
                for r in rules
            )
        )

    def _still(self, axis: int) -> MatLike:
        """Where the shade stays the same along an axis, as it does in a line but not in text."""
        kernel = np.ones((2, 1) if axis == 0 else (1, 2), np.uint8)
        return 1 - _above(cv2.morphologyEx(self.grey, cv2.MORPH_GRADIENT, kernel), 3 * _SAME_SHADE)

    def _boxes(self, rectangles: list[Rect]) -> tuple[Box, ...]:
        x, y = self.columns, self.rows
        return tuple(
            Box(int(x[left]), int(y[top]), int(x[left + width - 1]), int(y[top + height - 1]))
            for left, top, width, height in rectangles
        )


def near(flags: NDArray[np.bool_], longest_gap: int) -> NDArray[np.intp]:
    """The indexes within half of `longest_gap` of a set flag."""
    column = flags.astype(np.uint8)[:, None]
    return np.flatnonzero(cv2.dilate(column, np.ones((longest_gap | 1, 1), np.uint8)))


def _changes_down(grey: MatLike) -> NDArray[np.bool_]:
    """Which rows differ from the one above. The first and last always count."""
    changes = np.ones(len(grey), bool)
    for top in range(0, len(grey) - 2, _BAND):
        band = grey[top : min(top + _BAND + 1, len(grey) - 1)]
        changes[top + 1 : top + len(band)] = (
            cv2.absdiff(band[1:], band[:-1]).max(axis=1) > _SAME_SHADE
        )
    return changes


def _outlines(mask: MatLike) -> list[Rect]:
    """In a mask that is nearly empty, tracing is ten times as fast as labelling."""
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return [cv2.boundingRect(contour) for contour in reversed(contours)]


def _above(values: MatLike, threshold: int) -> MatLike:
    return cv2.threshold(values, threshold, 1, cv2.THRESH_BINARY)[1]


def _opened(mask: MatLike, shape: tuple[int, int]) -> MatLike:
    kernel = np.ones(shape, np.uint8)
    return cv2.morphologyEx(
        mask, cv2.MORPH_OPEN, kernel, borderType=cv2.BORDER_CONSTANT, borderValue=0
    )
