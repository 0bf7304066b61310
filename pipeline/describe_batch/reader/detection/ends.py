"""Take in the underscores at a text's ends, which a detector passes over as it does a rule."""

import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from describe_batch.reader.shapes import TextBox

# In cap heights:
_REACH = 2.6  # what runs on farther is a rule
_DEPTH = 0.45
_WIDEST_BREAK = 0.3
_SHORTEST = 0.4

_INKED = 0.25  # of the text's strongest ink
_UNDERLINED = 0.7  # of its length


def with_its_ends(box: TextBox, grey: MatLike) -> TextBox:
    """The recogniser still decides whether what is taken in is an underscore."""
    reach = round(_REACH * box.cap)
    left, top, right, baseline = (round(edge) for edge in box.box.edges)
    first = max(left - reach, 0)
    near = grey[max(top, 0) : baseline + round(_DEPTH * box.cap) + 1, first : right + reach]
    height, own = baseline - max(top, 0), slice(max(left - first, 0), right - first)
    if box.angle or not 1 < height < len(near) or not near[:, own].size:
        return box
    contrast = np.abs(near - np.median(near[::2, ::4]))
    is_ink = contrast > _INKED * contrast[:height, own].max()
    is_below, is_above = is_ink[height:].any(axis=0), is_ink[: height - 1].any(axis=0)
    if is_below[own].mean() > _UNDERLINED:
        return box
    is_scored = is_below & ~is_above
    before, after = (
        _scored_length(side, box.cap)
        for side in (is_scored[: own.start][::-1], is_scored[own.stop :])
    )
    return box.part(-box.length / 2 - before, box.length / 2 + after)


def _scored_length(is_scored: NDArray[np.bool_], cap: float) -> int:
    """Of the stroke that starts at the first column, or 0 if that is no underscore."""
    length = 0
    for column in np.flatnonzero(is_scored).tolist():
        if column - length > _WIDEST_BREAK * cap:
            break
        length = column + 1
    return length if _SHORTEST * cap < length < len(is_scored) - _WIDEST_BREAK * cap else 0
