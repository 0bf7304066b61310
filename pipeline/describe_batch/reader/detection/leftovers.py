"""Choose what the detector should look at, of the ink that no line has accounted for."""

from typing import NamedTuple

import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.masks import components, set_in
from describe_batch.reader.places import Places
from describe_batch.reader.shapes import Box

_SHORTEST_LETTER, _THINNEST_OUTLINE = 6, 2.2  # pixels
_LARGEST_LETTER = 12  # in glyph heights
_NEXT_LETTER, _A_WORD = 0.35, 1.5  # in a shape's own heights
_INKED_WORD = 0.15  # of its box


class _Shape(NamedTuple):
    label: int
    box: Box


def could_be_text(ink: MatLike, letters: MatLike, size: float) -> MatLike:
    """Specks, curves, frames and lone icons are not worth a look."""
    kept, places = np.zeros_like(ink), set_in(ink)
    labels, stats = components(ink)
    left, top, width, height, area = stats.T
    own = labels[places]
    has_letters = np.bincount(own, letters[places], len(stats)) > _SHORTEST_LETTER
    is_solid = (height >= _SHORTEST_LETTER) & (area > _THINNEST_OUTLINE * np.maximum(width, height))
    is_sized = (np.maximum(width, height) < _LARGEST_LETTER * size) | (
        area > _INKED_WORD * width * height
    )
    candidates = np.flatnonzero(is_solid & (is_sized | has_letters))
    shapes = Places[_Shape]()
    for n in candidates[candidates > 0].tolist():
        shapes.add(_Shape(n, Box(left[n], top[n], left[n] + width[n], top[n] + height[n])))
    is_kept = np.zeros(len(stats), bool)
    for n, box in shapes:
        reach = _NEXT_LETTER * box.height
        is_kept[n] = (
            has_letters[n]
            or box.width > _A_WORD * box.height
            or any(
                other.label != n and box.height / 2 < other.box.height < 2 * box.height
                for other in shapes.touching(box.grown(reach, reach))
            )
        )
    kept[places] = is_kept[own]
    return kept
