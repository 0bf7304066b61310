"""Tell a screen's own coloured borders from boxes that were drawn on it.

Focus rings, invalid fields and outlined buttons are thin, fit one line of text as a widget does,
and have a colour that the screen uses elsewhere. In real manuals, nearly every other red box is
drawn, and nearly every blue one is not.
"""

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.drawings.strokes import Ring, Strokes
from describe_batch.reader.geometry import letter_height, rows
from describe_batch.reader.shapes import Box, Span

PEN_HUES = "red", "purple"
_OVAL = 0.87  # the most of its box that one covers
_FRAME = 0.6  # of the page
_EDGE = 14  # shades
_RULED = 0.7  # of a box's width
_INKED = 0.06  # of a text's box
_LINES_OF_A_PANEL = 12
_PURE = 40  # shades from the nearest colour of a pen's palette
_ELSEWHERE = 0.6  # times the area of its own wall
_TINTED = 0.15  # of the saturation of its border
# In cap heights:
_THIN = 0.23
_BOLD = 0.36
_WIDGET_HEIGHTS = 1.7, 5.5
_PADDING = 3.5
_TO_A_MESSAGE = 2.5


def is_part_of_the_screen(
    ring: Ring, inside: list[Span], spans: list[Span], page: MatLike, strokes: Strokes
) -> bool:
    box, cap = ring.box, letter_height(inside or spans)
    if not inside or box.width * box.height > _FRAME * len(page) * page.shape[1]:
        return True
    if all(strokes.share_of(ring.hue, span.box) > _INKED for span in inside):
        return True  # an outlined button, an alert, or a numbered badge
    is_oval = cv2.contourArea(ring.outline) < _OVAL * (box.width - 1) * (box.height - 1)
    if is_oval and not _is_a_pill(ring):
        return False
    is_thin = ring.wall < max(_THIN * cap, 2)
    if ring.wall < 2 and len(rows(inside)) > _LINES_OF_A_PANEL:
        return True
    fits = _fits_as_a_widget(box, inside, cap) and not _holds_a_border(box, page)
    is_pure = np.minimum(ring.colour, 255 - ring.colour).max() < _PURE
    if ring.hue in PEN_HUES:
        is_flagged = _has_message(ring, spans, strokes, cap) or _has_twin(ring, page)
        return fits and (is_thin if is_flagged else ring.wall < _THIN * cap * 0.6 and not is_pure)
    if is_thin and _is_a_card(ring, page):
        return True
    is_an_accent = _is_an_accent([ring], strokes)
    if ring.hue in ("blue", "cyan"):
        return fits or is_thin or is_an_accent
    return (
        ring.wall < 2
        or (fits and not is_pure and ring.wall < _BOLD * cap)
        or (is_an_accent and is_thin)
    )


def is_one_of_a_pens(ring: Ring, rings: list[Ring], cap: float, strokes: Strokes) -> bool:
    """Only one thing has the focus, so several thick rings in a colour of their own are drawn."""
    alike = [other for other in rings if np.abs(other.colour - ring.colour).max() < _EDGE]
    if len(alike) < 2 or any(other.wall < max(_THIN * cap, 2) for other in alike):
        return False
    widths = [other.box.width for other in alike]
    return max(widths) - min(widths) > cap and not _is_an_accent(alike, strokes)


def _is_an_accent(rings: list[Ring], strokes: Strokes) -> bool:
    """Whether the screen has their colour elsewhere too."""
    walls = sum(ring.wall * 2 * (ring.box.width + ring.box.height) for ring in rings)
    return strokes.area_like(rings[0].colour, _PURE // 2) > (1 + _ELSEWHERE) * walls


def _is_a_card(ring: Ring, page: MatLike) -> bool:
    """Whether it is filled with a tint of its own colour."""
    fill = np.median(page[ring.box.pixels][::2, ::2], axis=(0, 1))
    tint, colour = fill - fill.mean(), ring.colour - ring.colour.mean()
    return bool(tint @ colour > _TINTED * colour @ colour)


def _is_a_pill(ring: Ring) -> bool:
    """Its top is straight for much of its length."""
    x, y = ring.outline.T
    return bool(np.ptp(x[y <= y.min() + 1]) > 0.45 * ring.box.width)


def _fits_as_a_widget(box: Box, inside: list[Span], cap: float) -> bool:
    if not _WIDGET_HEIGHTS[0] < box.height / cap < _WIDGET_HEIGHTS[1] or len(rows(inside)) > 1:
        return False
    text = Box.around(token.box for span in inside for token in span.tokens)
    left, right = text.left - box.left, box.right - text.right
    is_placed = min(left, right) < _PADDING * cap or abs(left - right) < cap
    is_one_text = len([span for span in inside if len(span.text) > 1]) < 2
    return is_one_text and is_placed and abs(inside[0].box.centre_y - box.centre_y) < 0.35 * cap


def _holds_a_border(box: Box, page: MatLike) -> bool:
    """Of a widget that it was drawn around."""
    inner = page[box.grown(-box.width / 8, -3).pixels]
    return bool(len(inner) > 1 and _ruled_rows(inner).any())


def _has_twin(ring: Ring, page: MatLike) -> bool:
    """Whether another field above or below it starts and ends where it does."""
    box, reach = ring.box, round(ring.wall) + 1
    top, bottom = round(box.top) - 2 * reach, round(box.bottom) + 2 * reach
    sides = [
        page[:, max(round(x) - reach, 0) : round(x) + reach + 1] for x in (box.left, box.right)
    ]
    has_sides = np.all([np.ptp(side[..., 1], axis=1) > _EDGE for side in sides], axis=0)
    has_sides[max(top, 0) : bottom] = False
    edges = np.flatnonzero(np.diff(has_sides, prepend=False, append=False))
    return bool((np.abs(edges[1::2] - edges[::2] - box.height) < 0.25 * box.height).any())


def _has_message(ring: Ring, spans: list[Span], strokes: Strokes, cap: float) -> bool:
    """Whether small print in its colour starts under or over its left end."""
    near = ring.box.grown(0, _TO_A_MESSAGE * cap)
    return any(
        near.touches(span.box)
        and abs(span.box.left - ring.box.left) < _TO_A_MESSAGE * cap
        and span.box.height < 1.15 * cap
        and strokes.share_of(ring.hue, span.box) > _INKED
        for span in spans
    )


def _ruled_rows(pixels: MatLike) -> MatLike:
    changes = cv2.absdiff(pixels[1:], pixels[:-1]).max(axis=2) > _EDGE
    return np.asarray(changes.mean(axis=1) > _RULED)
