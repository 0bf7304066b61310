"""Show a page to the tracer."""

import math
from collections import deque
from collections.abc import Iterator

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.drawings.maps import CAP, STEP, THUMBNAIL, Map
from describe_batch.reader.runtime import InferenceSession

_STRIDE = 32  # pixels; the tracer's sides are multiples of it
_MOST_PIXELS = 2_500_000
_MOST_ENLARGED = 1.6
_ZOOMS = 0.75, 1.3, 0.93, 0.68, 1.15, 0.85, 1.08, 1.38  # so that neighbours differ much
_AVERAGED = 3  # sizes, in one look
# Mean chances of a diagram:
_WORTH_A_LOOK = 0.5
_A_DIAGRAM = 0.65


def scale_for(page: MatLike, cap: float) -> float:
    """At which the tracer sees it best, if its capitals are so high."""
    return min(CAP / cap, _MOST_ENLARGED, math.sqrt(_MOST_PIXELS / len(page) / page.shape[1]))


def looks_at(network: InferenceSession, page: MatLike, scale: float) -> Iterator[MatLike]:
    """Sets of maps at this scale, each the mean of a few sizes; or none, for a screenshot.

    A thumbnail comes first, which spares most screenshots a look at their full size.
    """
    twice = [max(2 * THUMBNAIL * side // max(page.shape), 1) for side in page.shape[1::-1]]
    if maps_of(network, cv2.resize(page, twice), 1 / 2)[Map.DIAGRAM].mean() < _WORTH_A_LOOK:
        return
    if (first := maps_of(network, page, scale))[Map.DIAGRAM].mean() < _A_DIAGRAM:
        return
    latest, size = deque([first], _AVERAGED), first.shape[:0:-1]
    for zoom in _ZOOMS:
        maps = maps_of(network, page, scale * zoom)
        latest.append(np.stack([cv2.resize(own, size) for own in maps]))
        if len(latest) == _AVERAGED:
            yield np.mean(latest, axis=0)


def maps_of(network: InferenceSession, page: MatLike, scale: float) -> MatLike:
    width, height = (max(round(side * scale / STEP), 1) for side in page.shape[1::-1])
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    pixels = cv2.resize(page, (STEP * width, STEP * height), interpolation=how)
    bottom, right = (-side % _STRIDE for side in pixels.shape[:2])
    pixels = cv2.copyMakeBorder(pixels, 0, bottom, 0, right, cv2.BORDER_REPLICATE)
    maps = network.run(None, {"x": pixels[None].astype(np.float32)})[0][0]
    return np.asarray(maps[:, :height, :width])
