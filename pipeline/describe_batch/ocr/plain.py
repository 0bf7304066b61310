"""Find level text on a flat background without the detector, which costs ten times as much.

These lines are only proposals: the reader keeps those that the recogniser is sure of, and hands
whatever ink is left to the detector.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.ocr.detect import Streak
from describe_batch.ocr.sheet import Sheet

_MAX_LINE_HEIGHT = 8  # in glyph heights
_QUIET_RIM = 0.06


@dataclass(frozen=True, slots=True)
class PlainLine:
    streak: Streak
    region: tuple[slice, slice]
    """Where it is on the squeezed sheet."""


def find_plain_lines(sheet: Sheet) -> list[PlainLine]:
    count, labels, stats, _ = cv2.connectedComponentsWithStats(sheet.ink)
    boxes = [
        (left, top, left + width, top + height)
        for left, top, width, height, _ in stats[1:count].tolist()
        if 5 <= height <= _MAX_LINE_HEIGHT * sheet.glyph_height or (height < 5 and width < 40)
    ]
    canvas = np.zeros(labels.shape, np.uint8)
    for left, top, right, bottom in boxes:
        # Each mark reaches sideways through its middle, so lines above and below stay apart.
        height = bottom - top
        reach, trim = round(0.62 * max(height, sheet.glyph_height)), height // 4
        if height >= 0.55 * sheet.glyph_height:
            canvas[top + trim : bottom - trim, max(left - reach, 0) : right + reach] = 1
    canvas[sheet.lines_down > 0] = 0
    _, line_of = cv2.connectedComponents(canvas, connectivity=4)

    members: dict[int, list[tuple[int, int, int, int]]] = {}
    for box in boxes:
        left, top, right, bottom = box
        members.setdefault(int(line_of[(top + bottom) // 2, (left + right) // 2]), []).append(box)
    members.pop(0, None)
    lines = (_line(sheet, np.array(marks)) for marks in members.values())
    return [line for line in lines if line]


def _line(sheet: Sheet, marks: MatLike) -> PlainLine | None:
    left, top = marks[:, :2].min(axis=0).tolist()
    right, bottom = marks[:, 2:].max(axis=0).tolist()
    tallest = int((marks[:, 3] - marks[:, 1]).max())
    if bottom - top > 1.45 * tallest + 1 or tallest < 6:
        return None  # tilted, or two lines that touch
    rim = [row for row in (top - 2, bottom + 1) if 0 <= row < len(sheet.ink)]
    if rim and sheet.ink[rim, left:right].mean(axis=1).min() > _QUIET_RIM:
        return None  # part of a picture
    x0, x1 = sheet.columns[[left, right - 1]].tolist()
    y0, y1 = sheet.rows[[top, bottom - 1]].tolist()
    streak = Streak((x0 + x1) / 2, (y0 + y1) / 2, x1 - x0 + 1, 0.55 * (y1 - y0), 0)
    pad = 2 + (bottom - top) // 5
    region = np.s_[max(top - 2, 0) : bottom + 2, max(left - pad, 0) : right + pad]
    return PlainLine(streak, region)
