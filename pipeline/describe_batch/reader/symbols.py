"""Tell icons, controls and ticks from letters, with a small network of our own."""

from collections.abc import Iterator
from typing import get_args

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from describe_batch.reader.runtime import InferenceSession
from describe_batch.reader.shapes import Box, Mark, MarkKind
from describe_batch.reader.sheet import Sheet

KINDS: tuple[MarkKind, ...] = get_args(MarkKind)
"""The network's outputs, after the first, which stands for anything else."""
PATCH_WIDTH, PATCH_HEIGHT = 64, 24

_SHAPE_HEIGHT, _WIDE_SHAPE = 15, 1.6  # a shape's pixels in its patch; one so wide is shown smaller
_SMALLEST, _LARGEST = 0.55, 6  # in glyph heights
_FEWEST_PIXELS, _WIDEST, _NARROWEST = 7, 3, 0.4  # the last two are times its height
_UNLIKE_A_LETTER = 0.2  # the share of its outline that no letter explains
_LEAST_CONTRAST = 24
_SURE_OF_ICON, _SURE_OF_CONTROL = 0.97, 0.7
_AT_ONCE = 256


def find_marks(network: InferenceSession, sheet: Sheet, unexplained: MatLike) -> list[Mark]:
    shapes, marks = shapes_on(sheet, unexplained), list[Mark]()
    for start in range(0, len(shapes), _AT_ONCE):
        boxes = shapes[start : start + _AT_ONCE]
        patches = np.stack([patch_of(sheet.page, box) for box in boxes])
        marks += _sure_ones(boxes, network.run(None, {"x": as_input(patches)})[0])
    return marks


def shapes_on(sheet: Sheet, unexplained: MatLike) -> list[Box]:
    """Every outline of about a letter's size, unless hardly any of it is set in `unexplained`."""
    labels, stats = sheet.shapes
    width, height, area = stats[:, 2:].T
    smallest = max(_SMALLEST * sheet.glyph_height, _FEWEST_PIXELS)
    is_sized = (height >= smallest) & (height <= _LARGEST * sheet.glyph_height)
    is_shaped = (width < _WIDEST * height) & (width > _NARROWEST * height)
    is_strange = (
        np.bincount(labels[unexplained.view(bool)], minlength=len(stats)) > _UNLIKE_A_LETTER * area
    )
    return list(sheet.boxes(stats[is_sized & is_shaped & is_strange, :4].tolist()))


def patch_of(page: MatLike, box: Box) -> NDArray[np.uint8]:
    """The shape in the middle of its neighbours, and a fourth channel that marks it."""
    pixel = max(box.height, box.width / _WIDE_SHAPE) / _SHAPE_HEIGHT
    size = max(round(PATCH_WIDTH * pixel), 1), max(round(PATCH_HEIGHT * pixel), 1)
    around = cv2.getRectSubPix(page, size, (box.centre_x, box.centre_y))
    how = cv2.INTER_AREA if pixel > 1 else cv2.INTER_LINEAR
    patch = np.zeros((PATCH_HEIGHT, PATCH_WIDTH, 4), np.uint8)
    patch[..., :3] = cv2.resize(around, (PATCH_WIDTH, PATCH_HEIGHT), interpolation=how)
    left, top = (
        round((PATCH_WIDTH - box.width / pixel) / 2),
        round((PATCH_HEIGHT - box.height / pixel) / 2),
    )
    patch[top:-top, left:-left, 3] = 1
    return patch


def as_input(patches: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Colours count from the background's, up to 1 for the shape's own strongest."""
    values = patches.transpose(0, 3, 1, 2).astype(np.float32, order="C")
    colours, own = values[:, :3], values[:, 3:]
    colours -= np.median(colours[:, :, 1::4, ::4], axis=(2, 3), keepdims=True)
    colours /= np.maximum(
        (np.abs(colours) * own).max(axis=(1, 2, 3), keepdims=True), _LEAST_CONTRAST
    )
    np.clip(colours, -2, 2, out=colours)
    return values


def without(page: MatLike, boxes: list[Box]) -> MatLike:
    """A copy in which each box is painted over with what surrounds it."""
    cleared = page.copy() if boxes else page
    for rows, columns in (box.pixels for box in boxes):
        top, bottom, left, right = rows.start, rows.stop, columns.start, columns.stop
        frame = page[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1]
        rim = np.vstack([frame[0], frame[-1], frame[:, 0], frame[:, -1]])
        cleared[top:bottom, left:right] = np.median(rim, axis=0)
    return cleared


def _sure_ones(boxes: list[Box], likely: NDArray[np.float32]) -> Iterator[Mark]:
    """Taking a letter for an icon would lose text in silence, so that takes the most certainty."""
    for box, (other, *kinds) in zip(boxes, likely.tolist(), strict=True):
        kind = KINDS[kinds.index(best := max(kinds))]
        if kind != "icon" and best > _SURE_OF_CONTROL:
            yield Mark(kind, box, best)
        elif 1 - other > _SURE_OF_ICON:
            yield Mark("icon", box, best)
