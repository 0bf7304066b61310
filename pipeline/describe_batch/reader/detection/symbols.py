"""Tell icons, controls and ticks from letters, with a small network of our own."""

from collections.abc import Iterator
from typing import get_args

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from describe_batch.reader.detection.sheet import Sheet
from describe_batch.reader.runtime import InferenceSession
from describe_batch.reader.shapes import Box, Mark, MarkKind

KINDS: tuple[MarkKind, ...] = get_args(MarkKind)
"""The network's outputs, after the first, which stands for anything else."""
PATCH_HEIGHT = 32
PATCH_WIDTH = 56
SHAPE_HEIGHTS = 22, 6.5
"""In pixels of a patch. A shape is seen twice: from close by, and among its neighbours."""

_WIDE_SHAPE = 1.9  # times its height; a wider one is shown smaller
_SMALLEST = 0.55  # glyph heights
_LARGEST = 7  # glyph heights
_FEWEST_PIXELS = 7
_WIDEST = 3.3  # times its height
_NARROWEST = 0.4  # times its height
_NARROWEST_CONTROL = 0.85  # times its height
_SAME_SHAPE = 4  # pixels
_UNLIKE_A_LETTER = 0.2  # the share of its outline that no letter explains
_LEAST_CONTRAST = 24  # shades
_SURE_OF_ICON = 0.97
_MAYBE_A_CONTROL = 0.4
_AT_ONCE = 128


def find_marks(network: InferenceSession, sheet: Sheet, unexplained: MatLike) -> list[Mark]:
    shapes, marks = shapes_on(sheet, unexplained), list[Mark]()
    for start in range(0, len(shapes), _AT_ONCE):
        boxes = shapes[start : start + _AT_ONCE]
        patches = np.stack([patches_of(sheet.page, box) for box in boxes])
        given = {"patches": as_input(patches), "sizes": sizes_of(boxes, sheet.glyph_height)}
        marks += _sure_ones(boxes, network.run(None, given)[0])
    return marks


def shapes_on(sheet: Sheet, unexplained: MatLike) -> list[Box]:
    """Every outline of about a letter's size, unless hardly any of it is set in `unexplained`.

    A pale control is whole only among the faintest edges, which in a JPEG run into each other.
    """
    labels, stats = sheet.shapes
    strange = np.bincount(labels[unexplained.view(bool)], minlength=len(stats))
    sized = _is_sized(stats, sheet.glyph_height)
    kept = stats[sized & (strange > _UNLIKE_A_LETTER * stats[:, 4]), :4].tolist()
    # One that only grows a little among the faintest edges is the same shape.
    widths = {(left, top): width for left, top, width, *_ in stats[sized].tolist()}
    pale = components(sheet.faintest_edges)[1]
    is_shaped = (pale[:, 2] > _NARROWEST_CONTROL * pale[:, 3]) & (pale[:, 3] > sheet.glyph_height)
    for left, top, width, height, area in pale[_is_sized(pale, sheet.glyph_height) & is_shaped].tolist():
        near = (widths.get((left + x, top + y), 0) for x in range(3) for y in range(3))
        inside = np.s_[top : top + height, left : left + width]
        letters = cv2.countNonZero(sheet.faint_edges[inside]) - cv2.countNonZero(unexplained[inside])
        if max(near) < width - _SAME_SHAPE and letters < _UNLIKE_A_LETTER * area:
            kept.append([left, top, width, height])
    return list(sheet.boxes(kept))


def _is_sized(stats: NDArray[np.intp], glyph_height: float) -> NDArray[np.bool_]:
    width, height = stats[:, 2], stats[:, 3]
    is_tall_enough = height >= max(_SMALLEST * glyph_height, _FEWEST_PIXELS)
    is_shaped = (width < _WIDEST * height) & (width > _NARROWEST * height)
    return np.asarray(is_tall_enough & (height <= _LARGEST * glyph_height) & is_shaped)


def patches_of(page: MatLike, box: Box) -> NDArray[np.uint8]:
    """One for each of `SHAPE_HEIGHTS`, with the shape in its middle."""
    patches = []
    for height in SHAPE_HEIGHTS:
        pixel = max(box.height, box.width / _WIDE_SHAPE) / height
        size = max(round(PATCH_WIDTH * pixel), 1), max(round(PATCH_HEIGHT * pixel), 1)
        left, top = round(box.centre_x - size[0] / 2), round(box.centre_y - size[1] / 2)
        near = page[max(top, 0) : top + size[1], max(left, 0) : left + size[0]]
        before = max(-top, 0), max(-left, 0)
        after = size[1] - before[0] - near.shape[0], size[0] - before[1] - near.shape[1]
        near = cv2.copyMakeBorder(
            near, before[0], after[0], before[1], after[1], cv2.BORDER_REPLICATE
        )
        how = cv2.INTER_AREA if pixel > 1 else cv2.INTER_LINEAR
        patches.append(cv2.resize(near, (PATCH_WIDTH, PATCH_HEIGHT), interpolation=how))
    return np.stack(patches)


def sizes_of(boxes: list[Box], glyph_height: float) -> NDArray[np.float32]:
    """What the patches do not show: each shape's size among the letters, and its proportions."""
    ratios = [(box.height / glyph_height, box.width / box.height) for box in boxes]
    return np.log(np.array(ratios, np.float32))


def as_input(patches: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Colours count from the background's, up to 1 for the shape's own strongest."""
    close = patches[:, 0]
    rim = np.concatenate([close[:, 2, 16:40:3], close[:, -3, 16:40:3]], axis=1)
    paper = np.sort(rim, axis=1)[:, rim.shape[1] // 2].astype(np.float32)
    values = patches.astype(np.float32)
    values -= paper[:, None, None, None]
    strongest = np.abs(values[:, 0, 5:-5, 17:-17]).max(axis=(1, 2, 3))
    values /= np.maximum(strongest, _LEAST_CONTRAST)[:, None, None, None, None]
    return np.clip(values, -2, 2, out=values)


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
        if kind != "icon" and best > _MAYBE_A_CONTROL:
            yield Mark(kind, box, best)
        elif 1 - other > _SURE_OF_ICON:
            yield Mark("icon", box, best)
