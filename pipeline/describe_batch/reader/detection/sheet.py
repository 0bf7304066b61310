"""A page prepared for detection: its empty stretches squeezed out, and its letters measured."""

import math
from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from describe_batch.reader.masks import components
from describe_batch.reader.shapes import Box, TextBox

# In shades:
_SAME_SHADE = 4
_INK_CONTRAST = 24
_PHOTO_CONTRAST = 32
# In pixels:
_KEPT_GAP = 64
_USUAL_GLYPH_HEIGHT = 10
_SHORTEST_LETTER = 5
_BAND = 512
_MOST_SHOWN = 16e6
# Times a shape's height:
_NARROWEST_LETTER = 0.3
_SHORTEST_DASH = 1.5
_LONGEST_WORD = 12

_INKED_LETTER = 0.15  # of its box
_NOISY_PAGE = 0.6  # of its pixels
_SMALL_LETTERS = 0.4  # the quantile of all letters that stands for them
_MOST_ENLARGED = 1.5
_NEARLY_THE_SAME = 0.08  # of a scale; resizing by less would only blur
_SHADE_OF_COLOUR = np.array([[0.3, 0.45, 0.25]])  # by brightness alone, blue on black is lost

_Place = tuple[slice, slice]


class View(NamedTuple):
    """A sheet as a detector is shown it."""

    pixels: MatLike
    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    """Those of the page that it has."""

    @property
    def scale(self) -> float:
        return int(max(self.pixels.shape[:2])) / max(len(self.rows), len(self.columns))

    def shrunk(self, scale: float) -> "View":
        return self._replace(pixels=_resized(self.pixels, scale))

    def on_page(self, box: TextBox) -> TextBox:
        height, width = self.pixels.shape[:2]
        (left, top), (right, bottom) = (
            (_on_page(x / width, self.columns), _on_page(y / height, self.rows))
            for x, y in (box.point(-box.length / 2), box.point(box.length / 2))
        )
        length = math.hypot(right - left, bottom - top)
        return TextBox(
            (left + right) / 2, (top + bottom) / 2, length, box.cap / self.scale, box.angle
        )


class Sheet:
    def __init__(self, page: MatLike, is_photo: bool | None = None) -> None:
        self.page = page
        grey = cv2.transform(page, _SHADE_OF_COLOUR)
        self._rows = _near(_changes_down(grey))
        self._columns = _near(_changes_across(grey))
        grey = _kept(grey, self._rows, self._columns)
        contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        is_noisy = cv2.countNonZero(contrast) > _NOISY_PAGE * contrast.size
        self.is_photo = is_noisy if is_photo is None else is_photo
        """A camera or scanner leaves noise everywhere; rendered pages are mostly flat."""
        # JPEG leaves ripples around letters, which are faint beside the letters' own edges.
        ripple = cv2.dilate(contrast, np.ones((9, 9), np.uint8)) >> 2
        least = _PHOTO_CONTRAST if self.is_photo else _INK_CONTRAST
        self.edges = (contrast > cv2.max(ripple, least)).view(np.uint8)
        self.shapes = components(self.edges)[1][1:]
        """The left, top, width, height and area of each connected outline."""
        self.glyph_height = _glyph_height(self.shapes)
        """Of the smaller letters on the page."""

    def view(self, glyph_height: float, most_pixels: float = math.inf) -> View:
        """With letters of about this height."""
        pixels = _kept(self.page, self._rows, self._columns)
        most = min(math.sqrt(_MOST_SHOWN / len(pixels) / pixels.shape[1]), _MOST_ENLARGED)
        scale = min(glyph_height / self.glyph_height, max(most, 1))
        scale = min(scale, math.sqrt(most_pixels / len(pixels) / pixels.shape[1]))
        view = View(pixels, self._rows, self._columns)
        return view.shrunk(scale) if abs(scale - 1) > _NEARLY_THE_SAME else view

    def region(self, box: Box) -> _Place:
        """Where a box of the page lies on the sheet, with room for its outline."""
        top, bottom = np.searchsorted(self._rows, [box.top - 2, box.bottom + 2])
        left, right = np.searchsorted(self._columns, [box.left - 2, box.right + 2])
        return np.s_[top:bottom, left:right]

    def box_of(self, shape: list[int]) -> Box:
        """The way back to the page."""
        left, top, width, height = shape
        x, y = self._columns, self._rows
        return Box(int(x[left]), int(y[top]), int(x[left + width - 1]), int(y[top + height - 1]))


def _glyph_height(shapes: NDArray[np.intp]) -> float:
    width, height, area = _with_dashes_once(shapes[:, 2:]).T
    lettered = (height >= _SHORTEST_LETTER) & (width < _LONGEST_WORD * height)
    lettered &= area > _INKED_LETTER * width * height
    if not lettered.any():
        return _USUAL_GLYPH_HEIGHT
    letters = np.clip(width / height, _NARROWEST_LETTER, None)[lettered]
    return float(
        np.quantile(height[lettered], _SMALL_LETTERS, weights=letters, method="inverted_cdf")
    )


def _with_dashes_once(sizes: NDArray[np.intp]) -> NDArray[np.intp]:
    """A dashed line has more shapes than a diagram has letters, but they are all alike."""
    is_lying = sizes[:, 0] > _SHORTEST_DASH * sizes[:, 1]
    return np.vstack([sizes[~is_lying], np.unique(sizes[is_lying], axis=0)])


def _resized(pixels: MatLike, scale: float) -> MatLike:
    """Halving is several times as fast as any other way of shrinking that skips no pixel."""
    height, width = (max(round(side * scale), 1) for side in pixels.shape[:2])
    while len(pixels) >= 2 * height and pixels.shape[1] >= 2 * width:
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    how = cv2.INTER_LINEAR if scale < 1 else cv2.INTER_CUBIC
    return cv2.resize(pixels, (width, height), interpolation=how)


def _on_page(share: float, kept: NDArray[np.intp]) -> float:
    place = share * len(kept)
    nearest = min(max(int(place), 0), len(kept) - 1)
    return int(kept[nearest]) + place - nearest


def _near(flags: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The indexes within half of the kept gap of a set flag."""
    column = flags.astype(np.uint8)[:, None]
    return np.flatnonzero(cv2.dilate(column, np.ones((_KEPT_GAP | 1, 1), np.uint8)))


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
