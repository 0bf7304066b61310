"""Find level lines among a page's letters without the detector, which costs ten times as much.

These lines are only proposals: the reader keeps those that the recognisers are sure of, and hands
whatever ink is left to the detector.
"""

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.detection.detect import Streak
from describe_batch.reader.detection.sheet import Sheet
from describe_batch.reader.masks import components

# In glyph heights:
_MAX_LINE_HEIGHT, _REACH, _OFF_MIDDLE, _LONGEST_DASH, _CAPITAL = 8, 1.4, 0.65, 4, 1.1
_LETTER_HEIGHTS = 0.75, 0.5  # a mark between these is punctuation, unless no line is near
# In heights of a line's own letters:
_TWO_LINES, _CORE = 1.6, 0.55
_SHORTEST_LETTER = 5  # pixels
_QUIET_RIM = 0.06  # the share of the row above or below a line that may be inked


def find_plain_lines(sheet: Sheet) -> list[Streak]:
    left, top, width, height, _ = components(sheet.edges)[1][1:].T
    marks = np.stack([left, top, left + width, top + height], axis=1)
    lettered = (height >= _SHORTEST_LETTER) & (height <= _MAX_LINE_HEIGHT * sheet.glyph_height)
    is_small = (height < _SHORTEST_LETTER) & (width < _LONGEST_DASH * sheet.glyph_height)
    lines = (_line(sheet, group) for group in _side_by_side(marks[lettered | is_small], sheet))
    return [line for line in lines if line]


def _side_by_side(marks: MatLike, sheet: Sheet) -> list[MatLike]:
    """Group marks (left, top, right, bottom) that follow each other."""
    size, heights = sheet.glyph_height, marks[:, 3] - marks[:, 1]
    canvas = np.zeros(sheet.edges.shape, np.uint8)
    x, y = ((marks[:, :2] + marks[:, 2:]) // 2).T
    # Full stops and underscores lie below the middle of their line, quotation marks above.
    offsets = sorted(range(-round(_OFF_MIDDLE * size), round(_OFF_MIDDLE * size) + 1), key=abs)
    nearby = np.clip(y[:, None] + offsets, 0, len(canvas) - 1)
    waiting = np.ones(len(marks), bool)
    for least in _LETTER_HEIGHTS:
        letters = waiting & (heights >= least * size)
        waiting &= ~letters
        for left, top, right, bottom in marks[letters].tolist():
            # Each mark reaches sideways through its middle, so lines above and below stay apart.
            reach, trim = round(_REACH * max(bottom - top, size)), (bottom - top) // 4
            canvas[top + trim : bottom - trim, max(left - reach, 0) : right + reach] = 1
        while True:
            is_reached = canvas[nearby, marks[:, :1]] | canvas[nearby, marks[:, 2:3] - 1]
            rows = nearby[np.arange(len(marks)), is_reached.argmax(axis=1)]
            joining = waiting & is_reached.any(axis=1)
            if not joining.any():
                break
            # Small marks pass the reach on, or a line would lose the far end of "--" or "...".
            reach = round(_REACH * size)
            for (left, _, right, _), row in zip(marks[joining], rows[joining], strict=True):
                canvas[max(row - 1, 0) : row + 2, max(left - reach, 0) : right + reach] = 1
            waiting &= ~joining
    rows = nearby[np.arange(len(marks)), canvas[nearby, x[:, None]].argmax(axis=1)]
    line_of = cv2.connectedComponents(canvas, connectivity=4)[1][rows, x]
    order = np.argsort(line_of, kind="stable")
    starts = np.flatnonzero(np.diff(line_of[order], prepend=0))
    return list(np.split(marks[order], starts)[1:])


def _line(sheet: Sheet, marks: MatLike) -> Streak | None:
    left, top = marks[:, :2].min(axis=0).tolist()
    right, bottom = marks[:, 2:].max(axis=0).tolist()
    tallest = int((marks[:, 3] - marks[:, 1]).max())
    if (
        bottom - top > _TWO_LINES * max(tallest, _CAPITAL * sheet.glyph_height) + 2
        or tallest <= _SHORTEST_LETTER
    ):
        return None  # tilted, or two lines that touch
    rim = [row for row in (top - 2, bottom + 1) if 0 <= row < len(sheet.edges)]
    if rim and sheet.edges[rim, left:right].mean(axis=1).min() > _QUIET_RIM:
        return None  # part of a picture
    x0, x1 = sheet.columns[[left, right - 1]].tolist()
    y0, y1 = sheet.rows[[top, bottom - 1]].tolist()
    return Streak((x0 + x1) / 2, (y0 + y1) / 2, x1 - x0 + 1, _CORE * (y1 - y0), 0)
