"""A page prepared for analysis: squeezed, with its ink, rules and letter size measured."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise, product

import cv2
import numpy as np
from cv2.typing import MatLike, Rect
from numpy.typing import NDArray

from describe_batch.reader.masks import components
from describe_batch.reader.shapes import Box

_SAME_SHADE = 4
_FAINT_CONTRAST, _INK_CONTRAST = 12, 24
_KEPT_GAP = 64
_USUAL_GLYPH_HEIGHT = 10
_BAND = 512
# In glyph heights:
_SHORTEST_RULE = 4.5
# Shares of a shape's box, or of the page:
_INKED_LETTER = 0.15
_NOISY_PAGE = 0.6
_SMALL_LETTERS = 0.4  # the quantile of all letters that stands for them
_NARROWEST_LETTER, _LONGEST_WORD = 0.3, 12  # times its height
_SHORTEST_LETTER = 5  # pixels
_PHOTO_CONTRAST, _PHOTO_GAIN = 32, 0.6
_SHADE_OF_COLOUR = np.array([[0.3, 0.45, 0.25]])  # by brightness alone, blue on black is lost

_Place = tuple[slice, slice]


class Sheet:
    """A page with its long empty stretches squeezed out, and the way back to the full page."""

    def __init__(self, page: MatLike) -> None:
        self.page = page
        grey = page if page.ndim == 2 else cv2.transform(page, _SHADE_OF_COLOUR)
        self.rows = near(_changes_down(grey), _KEPT_GAP)
        self.columns = near(_changes_across(grey), _KEPT_GAP)
        self.grey = self.squeezed(grey)
        self.contrast = cv2.morphologyEx(self.grey, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        # JPEG leaves ripples around letters, which are faint beside the letters' own edges.
        ripple = cv2.dilate(self.contrast, np.ones((9, 9), np.uint8)) >> 2
        self.faint_edges = _above(self.contrast, _FAINT_CONTRAST) & (self.contrast > ripple).view(
            np.uint8
        )
        self.edges = _above(self.contrast, _INK_CONTRAST) & self.faint_edges

    @cached_property
    def is_photo(self) -> bool:
        """A camera or scanner leaves noise everywhere; rendered pages are mostly flat."""
        return bool(cv2.countNonZero(self.contrast) > _NOISY_PAGE * self.contrast.size)

    @cached_property
    def glyph_height(self) -> float:
        """The height of the smaller letters on the page."""
        edges = _above(self.contrast, _PHOTO_CONTRAST) if self.is_photo else self.edges
        width, height, area = components(edges)[1][1:, 2:].T
        lettered = (height >= _SHORTEST_LETTER) & (width < _LONGEST_WORD * height)
        lettered &= area > _INKED_LETTER * width * height
        if not lettered.any():
            return _USUAL_GLYPH_HEIGHT
        letters = np.clip(width / height, _NARROWEST_LETTER, None)[lettered]
        return float(
            np.quantile(height[lettered], _SMALL_LETTERS, weights=letters, method="inverted_cdf")
        )

    @cached_property
    def shapes(self) -> tuple[MatLike, MatLike]:
        """Of the faint edges: each pixel's label, and each label's box and area."""
        return components(self.faint_edges)

    @property
    def faintest_edges(self) -> MatLike:
        return _above(self.contrast, _SAME_SHADE)

    @cached_property
    def lines_down(self) -> MatLike:
        length = round(_SHORTEST_RULE * self.glyph_height) | 1
        return _opened(_above(self.contrast, _SAME_SHADE) & self._still(0), (length, 1))

    @cached_property
    def lines_across(self) -> MatLike:
        length = round(_SHORTEST_RULE * self.glyph_height) | 1
        return _opened(_above(self.contrast, _SAME_SHADE) & self._still(1), (1, length))

    @cached_property
    def ink(self) -> MatLike:
        """The outlines of everything but long straight lines."""
        return cv2.subtract(self.edges, self._near_lines)

    @property
    def marked(self) -> MatLike:
        """The same, however faint."""
        return cv2.subtract(_above(self.contrast, 2 * _SAME_SHADE), self._near_lines)

    @cached_property
    def _near_lines(self) -> MatLike:
        return cv2.dilate(self.lines_across | self.lines_down, np.ones((3, 3), np.uint8))

    @cached_property
    def evenly_lit(self) -> MatLike:
        """The page with its shadows levelled out, so that paper is one shade as a screen is."""
        shrink = max(round(self.glyph_height / 2), 1)
        height, width = self.page.shape[:2]
        size = max(width // shrink, 1), max(height // shrink, 1)
        light = cv2.medianBlur(cv2.resize(self.page, size, interpolation=cv2.INTER_AREA), 15)
        light = cv2.resize(light, (width, height))
        return cv2.addWeighted(self.page, _PHOTO_GAIN, light, -_PHOTO_GAIN, 128)

    def squeezed(self, pixels: MatLike) -> MatLike:
        """What lies on the sheet, of pixels that cover the page."""
        return _kept(pixels, self.rows, self.columns)

    def spread(self, mask: MatLike) -> MatLike:
        """The way back, with zeros in the stretches that were squeezed out."""
        whole = np.zeros(self.page.shape[:2], np.uint8)
        for on_page, on_sheet in _blocks(self.rows, self.columns):
            whole[on_page] = mask[on_sheet]
        return whole

    def region(self, box: Box) -> tuple[slice, slice]:
        """Where a box of the page lies on the sheet, with room for its outline."""
        top, bottom = np.searchsorted(self.rows, [box.top - 2, box.bottom + 2])
        left, right = np.searchsorted(self.columns, [box.left - 2, box.right + 2])
        return np.s_[top:bottom, left:right]

    def _still(self, axis: int) -> MatLike:
        """Where the shade stays the same along an axis, as it does in a line but not in text."""
        kernel = np.ones((2, 1) if axis == 0 else (1, 2), np.uint8)
        return 1 - _above(cv2.morphologyEx(self.grey, cv2.MORPH_GRADIENT, kernel), 3 * _SAME_SHADE)

    def boxes(self, rectangles: list[Rect]) -> tuple[Box, ...]:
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


def _changes_across(grey: MatLike) -> NDArray[np.bool_]:
    changes = np.ones(grey.shape[1], bool)
    if len(changes) > 2:
        changes[1:-1] = cv2.absdiff(grey[:, 1:-1], grey[:, :-2]).max(axis=0) > _SAME_SHADE
    return changes


def _blocks(rows: MatLike, columns: MatLike) -> Iterator[tuple[_Place, _Place]]:
    """Each unbroken block of these indexes, and its place among them. Blocks copy fast."""

    def stretches(indexes: MatLike) -> list[tuple[slice, slice]]:
        ends = [0, *(np.flatnonzero(np.diff(indexes) > 1) + 1).tolist(), len(indexes)]
        return [(slice(indexes[a], indexes[b - 1] + 1), slice(a, b)) for a, b in pairwise(ends)]

    for down, across in product(stretches(rows), stretches(columns)):
        yield (down[0], across[0]), (down[1], across[1])


def _kept(pixels: MatLike, rows: MatLike, columns: MatLike) -> MatLike:
    kept = np.empty((len(rows), len(columns), *pixels.shape[2:]), pixels.dtype)
    for source, target in _blocks(rows, columns):
        kept[target] = pixels[source]
    return kept


def _above(values: MatLike, threshold: int) -> MatLike:
    return cv2.threshold(values, threshold, 1, cv2.THRESH_BINARY)[1]


def _opened(mask: MatLike, shape: tuple[int, int]) -> MatLike:
    kernel = np.ones(shape, np.uint8)
    return cv2.morphologyEx(
        mask, cv2.MORPH_OPEN, kernel, borderType=cv2.BORDER_CONSTANT, borderValue=0
    )
