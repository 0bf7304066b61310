"""Cut a page that is too large for a model, only as far as its text needs, and between panels."""

import math
from itertools import pairwise
from typing import TYPE_CHECKING

from PIL import Image

if TYPE_CHECKING:
    from cv2.typing import MatLike

Edges = tuple[int, int, int, int]

_LEGIBLE_LETTER = 5  # pixels of height, for the median of small and capital letters
_MILDEST_SCALE = 0.66  # nothing is cut if this is enough
_TILE_HEIGHT = 1568  # providers shrink anything taller
_SQUAT = 0.75  # the height of a wide tile, to its width
_GROWTH = 1.15  # of tiles that are too many
_MOST_PIXELS_STUDIED = 20_000_000
_FEWEST_LETTERS = 10
_EDGE = 24  # shades
_FAINT_EDGE = 4
_LETTER_HEIGHTS = 4, 150  # pixels
_CLEARANCE = 4  # pixels on each side of a cut
_BARS_CROSSED = 4  # edges that a cut between panels may cross, as of a title bar and a status bar
_BORDER_REACH = 40  # pixels from a cut to a panel's border


def cut(page: Image.Image, max_side: int, most: int) -> list[Edges]:
    """At most `most` parts in reading order. One that is over `max_side` is to be shrunk."""
    whole = [(0, 0, *page.size)]
    if most == 1 or max_side / max(page.size) >= _MILDEST_SCALE:
        return whole
    import numpy as np

    step = math.ceil(math.sqrt(page.width * page.height / _MOST_PIXELS_STUDIED))
    grey = np.asarray(page.convert("L").reduce(step))
    letter = _letter_height(grey)
    if not letter or letter * step * max_side / max(page.size) >= _LEGIBLE_LETTER:
        return whole
    longest = max_side * max(letter * step / _LEGIBLE_LETTER, 1) / step
    tallest = min(max_side, _TILE_HEIGHT) / step
    while len(parts := _parts(grey, longest, tallest)) > most:
        longest, tallest = longest * _GROWTH, tallest * _GROWTH
    return [
        (left * step, top * step, min(right * step, page.width), min(bottom * step, page.height))
        for left, top, right, bottom in parts
    ]


def _letter_height(grey: "MatLike") -> float | None:
    import cv2
    import numpy as np

    change = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    stats = cv2.connectedComponentsWithStats((change > _EDGE).view(np.uint8))[2][1:]
    width, height = stats[:, 2], stats[:, 3] - 1
    is_lettering = (height >= _LETTER_HEIGHTS[0]) & (height < _LETTER_HEIGHTS[1])
    heights = height[is_lettering & (width < 12 * height) & (width > 2)]
    # A word whose letters touch is as high as its tallest, so the lower ones are the measure.
    return float(np.percentile(heights, 30)) if len(heights) >= _FEWEST_LETTERS else None


def _parts(grey: "MatLike", longest: float, tallest: float) -> list[Edges]:
    """Columns of panels, each in bands, and a band that is still too wide in columns again."""
    parts = []
    for left, right in pairwise(_columns(grey, longest)):
        column = grey[:, left:right]
        # A wide column is shrunk, so more of its height fits.
        height = round(tallest * max(min(right - left, longest) / tallest * _SQUAT, 1))
        rows = [0, len(column)] if len(column) <= longest else _rows(column, height)
        for top, bottom in pairwise(rows):
            inner = pairwise(_columns(column[top:bottom], longest))
            parts += [(left + start, top, left + stop, bottom) for start, stop in inner]
    return parts


def _columns(grey: "MatLike", widest: float) -> list[int]:
    """Edges between panels that stand side by side. A panel that is too wide stays whole."""
    import cv2
    import numpy as np

    height, width = grey.shape
    if width <= widest or height < 2:
        return [0, width]
    crossed = (cv2.absdiff(grey[1:], grey[:-1]) > _FAINT_EDGE).sum(0, dtype=np.float32)
    is_border = (cv2.absdiff(grey[:, 1:], grey[:, :-1]) > _FAINT_EDGE).mean(0) > 0.5
    is_clear = _widened(crossed, _CLEARANCE) <= _BARS_CROSSED
    beside_border = _widened(np.append(is_border, 0).astype(np.float32), _BORDER_REACH) > 0
    places = np.flatnonzero(is_clear & beside_border)
    places = places[(places > width / 8) & (places < width * 7 / 8)]
    if not len(places):
        return [0, width]
    middle = int(places[np.abs(places - width / 2).argmin()])
    first, rest = _columns(grey[:, :middle], widest), _columns(grey[:, middle:], widest)
    return [*first, *(middle + edge for edge in rest[1:])]


def _rows(grey: "MatLike", tallest: int) -> list[int]:
    """Edges at most `tallest` apart, each where the least is crossed, in the widest such gap."""
    import cv2
    import numpy as np

    edges = [0]
    while len(grey) - edges[-1] > tallest:
        start = edges[-1] + tallest // 2
        strip = grey[start : edges[-1] + tallest]
        crossed = (cv2.absdiff(strip[:, 1:], strip[:, :-1]) > _FAINT_EDGE).sum(1, dtype=np.float32)
        crossed = _widened(crossed, _CLEARANCE)
        is_least = (crossed == crossed.min()).view(np.uint8)[:, None]
        gap = cv2.distanceTransform(np.pad(is_least, ((1, 1), (0, 0))), cv2.DIST_C, 3).ravel()[1:-1]
        # Of gaps that are about as wide, the last.
        edges.append(start + int(np.flatnonzero(gap >= 0.8 * gap.max())[-1]))
    return [*edges, len(grey)]


def _widened(values: "MatLike", reach: int) -> "MatLike":
    """Each value becomes the largest within `reach` of it."""
    import cv2
    import numpy as np

    return cv2.dilate(values[:, None], np.ones((2 * reach + 1, 1), np.uint8)).ravel()
