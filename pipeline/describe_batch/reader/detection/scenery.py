"""Notice what a page shows besides text: pictures, plots, diagrams, and colours with a meaning."""

import re
from collections import defaultdict
from itertools import pairwise

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.document.model import Sight
from describe_batch.reader.detection.sheet import Sheet
from describe_batch.reader.masks import components
from describe_batch.reader.places import Places
from describe_batch.reader.shapes import Box, Span

_TICK = re.compile(r"[$€£]?([-−]?\d[\d,]*(?:\.\d+)?) ?(?:%|°?[A-Za-z/]{0,5})")
# In glyph heights:
_LARGER_THAN_AN_ICON = 4.5
_THINNEST_SHAPE = 1.2
_BETWEEN_TICKS = 1.8
_SWATCH = 0.5, 2.5
# In glyph heights for each letter of the page:
_MANY_CURVES = 0.25
# In shades:
_COLOURFUL = 24
_SAME_COLOUR = 14
_TEXTURED = 3
_NEARLY_ALL = 230
_PAPER = 128
# In shares of a page:
_MUCH_TEXTURE = 0.15
_SOME_SHAPES = 0.03
_MANY_SHAPES = 0.15
_A_SERIES = 0.002, 0.35

_FEW_LETTERS = 200
_PATCH = 9, 9  # pixels
_SAMPLED = 4000  # pixels


def scenery_of(sheet: Sheet, spans: list[Span], has_controls: bool) -> set[Sight]:
    """On a page with controls, curves and patches of colour are those of switches and icons."""
    spans = [span for span in spans if span.text]
    letters = sum(len(span.text) for span in spans)
    size, step = sheet.glyph_height, max(round(sheet.glyph_height / 3), 1)
    small = np.ascontiguousarray(sheet.page[::step, ::step])
    is_text = np.zeros(small.shape[:2], np.uint8)
    for box in (span.ink for span in spans):
        is_text[Box(*(edge / step for edge in box.edges)).grown(1, 1).pixels] = 1
    change = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    change = cv2.cvtColor(change, cv2.COLOR_RGB2GRAY)
    texture = _texture(change, is_text)
    shapes = float(_coloured_shapes(small, is_text, size / step).mean())
    is_paper = sheet.is_photo and small.mean() > _PAPER
    is_a_scan = is_paper and letters > _FEW_LETTERS and shapes < _SOME_SHAPES
    is_flat = (change < _TEXTURED) & (is_text == 0)
    found: dict[Sight, bool] = {
        "picture": texture > _MUCH_TEXTURE and not is_a_scan,
        "plot": _has_axis(spans, size),
        "legend": not has_controls and _has_legend(sheet, spans, small[is_flat]),
        "drawing": not has_controls
        and (shapes > _MANY_SHAPES or _curves(sheet, spans) > _MANY_CURVES * letters),
    }
    return {sight for sight, is_seen in found.items() if is_seen}


def _texture(change: MatLike, is_text: MatLike) -> float:
    """The share of the page that is neither flat nor text."""
    is_rough = cv2.blur(((change > 0) & (is_text == 0)) * np.uint8(255), _PATCH) > _NEARLY_ALL
    return float((is_rough & (cv2.blur(change, _PATCH) > _TEXTURED)).mean())


def _curves(sheet: Sheet, spans: list[Span]) -> float:
    """The length of large strokes that are neither letters nor rules, in glyph heights."""
    if sheet.is_photo:
        return 0
    size, strokes = sheet.glyph_height, sheet.edges.copy()
    length = round(_LARGER_THAN_AN_ICON * size) | 1
    across, down = (
        cv2.morphologyEx(strokes, cv2.MORPH_OPEN, np.ones(shape, np.uint8))
        for shape in ((1, length), (length, 1))
    )
    strokes = cv2.subtract(strokes, cv2.dilate(across | down, np.ones((3, 3), np.uint8)))
    for span in spans:
        strokes[sheet.region(span.ink)] = 0
    width, height, _ = components(strokes)[1][:, 2:].T
    is_large = (np.maximum(width, height) > _LARGER_THAN_AN_ICON * size) & (
        np.minimum(width, height) > _THINNEST_SHAPE * size
    )
    return float(np.hypot(width, height)[is_large].sum() / size)


def _coloured_shapes(small: MatLike, is_text: MatLike, size: float) -> MatLike:
    """Not bars along the page's edges, nor buttons and rows, which their text fills."""
    red, green, blue = cv2.split(small)
    chroma = cv2.max(cv2.max(red, green), blue) - cv2.min(cv2.min(red, green), blue)
    labels, stats = components((chroma > _COLOURFUL).view(np.uint8))
    width, height, area = stats[:, 2:].T
    is_inner = (width < 0.9 * small.shape[1]) & (height < 0.9 * len(small))
    is_bare = np.bincount(labels[is_text > 0], minlength=len(stats)) < 0.25 * area
    is_large = np.minimum(width, height) > _LARGER_THAN_AN_ICON * size
    return np.asarray((is_inner & is_bare & is_large).take(labels))


def _has_axis(spans: list[Span], size: float) -> bool:
    """Numbers that fall by equal steps at equal distances, down one edge."""
    columns = defaultdict(list)
    for span in spans:
        if match := _TICK.fullmatch(span.text):
            value = float(match[1].replace(",", "").replace("−", "-"))
            for shift in 0, 0.5:
                columns[shift, int(span.box.right / size + shift)].append((span.box.bottom, value))
    for ticks in columns.values():
        steps = [(y - top, above - value) for (top, above), (y, value) in pairwise(sorted(ticks))]
        for (gap, fall), (next_gap, next_fall) in pairwise(steps):
            is_even = gap > _BETWEEN_TICKS * size and abs(gap - next_gap) < size / 3
            if is_even and fall > 0 and abs(fall - next_fall) < fall / 1000:
                return True
    return False


def _has_legend(sheet: Sheet, spans: list[Span], flat: MatLike) -> bool:
    """Small patches of two or more colours, beside labels, whose colours large areas have too."""
    stats, size = sheet.shapes[:, :4], sheet.glyph_height
    width, height = stats[:, 2:].T
    is_patch = (height > _SWATCH[0] * size) & (height < _SWATCH[1] * size) & (height > 4)
    is_patch &= (width > 0.7 * height) & (width < 3 * height)
    sample, colours = flat[:: len(flat) // _SAMPLED + 1].astype(np.int16), set()
    labels = Places(span for span in spans if sum(map(str.isalpha, span.text)) > 2)
    for box in map(sheet.box_of, stats[is_patch].tolist()):
        inside = sheet.page[box.grown(-box.width / 4, -box.height / 4).pixels]
        colour, beside = inside[0, 0], Box(box.right, box.top, box.right + 2 * size, box.bottom)
        is_flat = len(sample) and np.ptp(inside[..., 1]) <= _SAME_COLOUR
        if not (is_flat and labels.touching(beside)):
            continue
        share = np.mean(np.abs(sample - colour).max(axis=1) < _SAME_COLOUR)
        if _A_SERIES[0] < share < _A_SERIES[1]:
            colours.add(tuple(colour // (2 * _SAME_COLOUR)))
    return len(colours) > 1
