"""Show a page to the tracer."""

import math

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.drawings.maps import CAP, STEP, THUMBNAIL, Map
from describe_batch.reader.runtime import InferenceSession

ZOOMS = 0.75, 1, 1.3
_STRIDE = 32  # pixels; the tracer's sides are multiples of it
_MOST_PIXELS = 2_500_000
_MOST_ENLARGED = 1.6
# Mean chances of a diagram:
_WORTH_A_LOOK = 0.5
_A_DIAGRAM = 0.65


def scale_for(page: MatLike, cap: float) -> float:
    """At which the tracer sees it best, if its capitals are so high."""
    return min(CAP / cap, _MOST_ENLARGED, math.sqrt(_MOST_PIXELS / len(page) / page.shape[1]))


def maps_on(network: InferenceSession, page: MatLike, scale: float) -> MatLike | None:
    """The mean of its maps at a few sizes around this scale; or None, for a screenshot.

    A thumbnail comes first, which spares most screenshots a look at their full size.
    """
    twice = [max(2 * THUMBNAIL * side // max(page.shape), 1) for side in page.shape[1::-1]]
    if _maps_of(network, cv2.resize(page, twice), 1 / 2)[Map.DIAGRAM].mean() < _WORTH_A_LOOK:
        return None
    sizes = (maps_at(network, page, scale, zoom) for zoom in ZOOMS)
    if (first := next(sizes))[Map.DIAGRAM].mean() < _A_DIAGRAM:
        return None
    return sum(sizes, first) / len(ZOOMS)


def maps_at(network: InferenceSession, page: MatLike, scale: float, zoom: float) -> MatLike:
    """At `scale`, though the tracer is shown the page `zoom` times as large."""
    size = _cells_of(page, scale)
    return np.stack([cv2.resize(own, size) for own in _maps_of(network, page, scale * zoom)])


def _cells_of(page: MatLike, scale: float) -> list[int]:
    return [max(round(side * scale / STEP), 1) for side in page.shape[1::-1]]


def _maps_of(network: InferenceSession, page: MatLike, scale: float) -> MatLike:
    width, height = _cells_of(page, scale)
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    pixels = cv2.resize(page, (STEP * width, STEP * height), interpolation=how)
    bottom, right = (-side % _STRIDE for side in pixels.shape[:2])
    pixels = cv2.copyMakeBorder(pixels, 0, bottom, 0, right, cv2.BORDER_REPLICATE)
    maps = network.run(None, {"x": pixels[None].astype(np.float32)})[0][0]
    return np.asarray(maps[:, :height, :width])
