"""Find and read every line on a page, whichever way the page lies."""

from dataclasses import dataclass

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.ocr import straighten
from describe_batch.ocr.crops import Crop, cut_out
from describe_batch.ocr.detect import Streak, find_streaks
from describe_batch.ocr.networks import Networks
from describe_batch.ocr.plain import find_plain_lines
from describe_batch.ocr.recognise import Recogniser
from describe_batch.ocr.shapes import Ruling, Span
from describe_batch.ocr.sheet import Sheet

_PLAINLY_TEXT = 0.9


@dataclass(frozen=True, slots=True)
class PageText:
    spans: list[Span]
    ruling: Ruling
    size: tuple[int, int]
    to_original: MatLike
    """The homography from the spans' boxes back to the page as it was given."""


class LineReader:
    def __init__(self, networks: Networks, cache_lines: int) -> None:
        self._detector = networks.detector
        self._recogniser = Recogniser(networks, cache_lines)

    def read(self, page: MatLike, to_original: MatLike | None = None) -> PageText:
        sheet = Sheet(page)
        spans, unread = self._read_plain_lines(sheet)
        streaks = [
            streak
            for streak in find_streaks(self._detector, sheet, unread)
            if not _is_read(streak, spans)
        ]
        mostly_unread = sum(s.length for s in streaks) > sum(span.box.width for span in spans)
        if to_original is None and mostly_unread:
            turn = self._uprighting(page, streaks)
            if turn is not None:
                return self.read(*straighten.warp(page, turn))
        for streak in streaks:
            for crop in cut_out(page, streak):
                if not any(_overlap(crop, span) for span in spans):
                    spans.append(self._recogniser.read(crop))
        back = np.eye(3) if to_original is None else to_original
        size = page.shape[1], page.shape[0]
        return PageText([span for span in spans if span.text], sheet.ruling(), size, back)

    def _read_plain_lines(self, sheet: Sheet) -> tuple[list[Span], MatLike]:
        """The lines that need no detector, and a mask of the ink that they leave."""
        if sheet.is_photo:
            return [], np.ones_like(sheet.grey)
        spans: list[Span] = []
        unread = sheet.ink.copy()
        for line in find_plain_lines(sheet):
            found = [self._recogniser.read(crop) for crop in cut_out(sheet.page, line.streak)]
            if found and all(map(_is_plainly_text, found)):
                spans += found
                unread[line.region] = 0
        _, labels, stats, _ = cv2.connectedComponentsWithStats(unread)
        _, _, width, height, area = stats.T
        # Specks, stray punctuation and the rounded corners of boxes are not worth a look.
        could_be_text = (height >= 6) & (area > 2.2 * np.maximum(width, height))
        could_be_text[0] = False
        return spans, could_be_text.astype(np.uint8).take(labels)

    def _uprighting(self, page: MatLike, streaks: list[Streak]) -> MatLike | None:
        turn = straighten.levelling(streaks, page)
        longest = sorted(streaks, key=lambda streak: streak.length)[-4:]
        crops = [crop for streak in longest for crop in cut_out(page, streak)][-8:]
        as_cut, turned = (
            sum(self._recogniser.legibility(crop, flip) for crop in crops) for flip in (False, True)
        )
        # Upright lines were cut as reading upwards, while `levelling` takes them as downwards.
        cut_turned = turn is not None and longest[-1].angle > 60
        if (turned > (1 if cut_turned else 1.15) * as_cut) != cut_turned:
            return straighten.half_turn() @ (np.eye(3) if turn is None else turn)
        return turn


def _is_plainly_text(span: Span) -> bool:
    """Icons pass for single letters, so short proposals are left to the detector."""
    return span.confidence >= _PLAINLY_TEXT and (len(span.text) > 2 or span.text.isdigit())


def _is_read(streak: Streak, spans: list[Span]) -> bool:
    left, right = streak.x - streak.length / 2, streak.x + streak.length / 2
    covered = sum(
        max(min(right, span.box.right) - max(left, span.box.left), 0)
        for span in spans
        if span.box.top <= streak.y <= span.box.bottom
    )
    return covered > 0.7 * streak.length


def _overlap(crop: Crop, span: Span) -> bool:
    return span.box.holds(crop.box) or crop.box.holds(span.box)
