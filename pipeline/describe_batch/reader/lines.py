"""Find and read every line on a page, whichever way the page lies."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader import straighten, symbols
from describe_batch.reader.controls import with_marks
from describe_batch.reader.crops import cut_out
from describe_batch.reader.detect import Streak, find_streaks
from describe_batch.reader.layout.geometry import ByHeight, letter_height
from describe_batch.reader.networks import Networks
from describe_batch.reader.places import Places
from describe_batch.reader.plain import find_plain_lines
from describe_batch.reader.recognise import Recogniser
from describe_batch.reader.shapes import Box, Ruling, Span
from describe_batch.reader.sheet import Sheet, near
from describe_batch.reader.spelling import has_cjk

_PLAINLY_TEXT = 0.9
_LEGIBLE_ALONE = 0.7
_SURE_ALONE = 0.97
_CLEARLY_BETTER = 1.15  # times as legible
# In heights of capital letters:
_ICON_TO_LABEL, _NARROWEST_ICON, _BORDER = 2.5, 0.9, 2
_SHORTEST_LETTER, _THINNEST_OUTLINE = 6, 2.2  # pixels
_SHAPES = re.compile(r"[\u25a0-\u25ff]+")  # what check boxes and dots are read as


@dataclass(frozen=True, slots=True)
class PageText:
    spans: list[Span]
    ruling: Ruling
    size: tuple[int, int]
    original_size: tuple[int, int]
    to_original: MatLike | None = None
    """The homography from the spans' boxes back to the page as it was given."""


class OtherEngine(Protocol):
    """A recogniser of languages that the default one lacks."""

    def reread(self, page: MatLike, spans: list[Span]) -> list[Span]:
        """The same lines, each with the better of the two readings."""


class LineReader:
    def __init__(self, networks: Networks, cache_lines: int) -> None:
        self._detector, self._symbols = networks.detector, networks.symbols
        self._recogniser = Recogniser(networks, cache_lines)

    def read(
        self,
        page: MatLike,
        other: OtherEngine | None,
        checkpoint: Callable[[], None],
        may_turn: bool = True,
    ) -> PageText:
        """`checkpoint` is called between lines, and may raise to abandon the page."""
        sheet, size = Sheet(page), (page.shape[1], page.shape[0])
        if marks := [] if sheet.is_photo else symbols.find_marks(self._symbols, sheet):
            sheet = Sheet(symbols.without(page, marks))
        spans, unread = self._read_plain_lines(sheet, checkpoint)
        found = find_streaks(self._detector, sheet, unread)
        streaks = [rest for streak in found if (rest := _still_to_read(streak, spans))]
        mostly_unread = sum(s.length for s in streaks) > sum(span.box.width for span in spans)
        if may_turn and mostly_unread:
            turn = self._uprighting(sheet.evenly_lit if sheet.is_photo else page, streaks, [*spans])
            if turn is not None:
                level, back = straighten.warp(page, turn)
                return replace(
                    self.read(level, other, checkpoint, may_turn=False),
                    original_size=size,
                    to_original=back,
                )
        page = sheet.evenly_lit if sheet.is_photo else sheet.page
        for streak in streaks:
            checkpoint()
            for crop in cut_out(page, streak):
                _add(spans, self._recogniser.read(crop, on_texture=True))
        lines = other.reread(page, [*spans]) if other else [*spans]
        return PageText(with_marks(_without_icons(lines), marks), sheet.ruling(), size, size)

    def _read_plain_lines(
        self, sheet: Sheet, checkpoint: Callable[[], None]
    ) -> tuple[Places[Span], MatLike]:
        """The lines that need no detector, and a mask of the ink that they leave."""
        spans = Places[Span]()
        if sheet.is_photo:
            return spans, np.ones_like(sheet.grey)
        unread = sheet.ink.copy()
        for streak in find_plain_lines(sheet):
            checkpoint()
            for crop in cut_out(sheet.page, streak, beyond=0):
                span = self._recogniser.read(crop)
                if _is_plainly_text(span):
                    _add(spans, span)
                    unread[sheet.region(crop.box)] = 0
        rows = near(unread.max(axis=1) > 0, 3)
        if len(rows):
            unread[rows] = _without_specks(unread[rows])
        return spans, unread

    def _uprighting(self, page: MatLike, streaks: list[Streak], read: list[Span]) -> MatLike | None:
        turn = straighten.levelling(streaks, page)
        longest = sorted(streaks, key=lambda streak: streak.length)[-4:]
        crops = [crop for streak in longest for crop in cut_out(page, streak)][-8:]
        as_cut, turned = (
            sum(self._recogniser.legibility(crop, flip) for crop in crops) for flip in (False, True)
        )
        if turn is None:  # what has been read as it lies speaks for leaving the page so
            as_cut += sum(len(span.text) for span in read if len(span.text) > 5)
        # Upright lines were cut as reading upwards, while `levelling` takes them as downwards.
        cut_turned = turn is not None and longest[-1].angle > 60
        if (turned > (1 if cut_turned else _CLEARLY_BETTER) * as_cut) != cut_turned:
            return straighten.half_turn() @ (np.eye(3) if turn is None else turn)
        return turn


def _without_specks(ink: MatLike) -> MatLike:
    """Specks, stray punctuation and the rounded corners of boxes are not worth a look."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    _, _, width, height, area = stats.T
    could_be_text = (height >= _SHORTEST_LETTER) & (
        area > _THINNEST_OUTLINE * np.maximum(width, height)
    )
    could_be_text[0] = False
    return np.asarray(could_be_text.astype(np.uint8).take(labels))


def _is_plainly_text(span: Span) -> bool:
    """Icons pass for single letters, so short proposals are left to the detector."""
    is_sure = span.confidence >= _PLAINLY_TEXT and span.unread <= max(len(span.text), 2)
    return is_sure and (len(span.text) > 2 or not span.text.isalpha())


def _still_to_read(streak: Streak, spans: Places[Span]) -> Streak | None:
    """The streak, drawn out over the spans that it runs into; None if they cover it already."""
    left, right = streak.x - streak.length / 2, streak.x + streak.length / 2
    met = [span.box for span in spans.touching(Box(left, streak.y, right, streak.y))]
    covered = sum(min(right, box.right) - max(left, box.left) for box in met)
    if met and streak.length - covered < (1 + len(met)) * streak.thickness:
        return None
    if not met or streak.is_tilted:
        return streak
    left, right = min(left, *(box.left for box in met)), max(right, *(box.right for box in met))
    return replace(streak, x=(left + right) / 2, length=right - left)


def _add(spans: Places[Span], new: Span) -> None:
    """Add a span; of two readings of the same place, keep the fuller."""
    near = spans.touching(new.box)
    rivals = [span for span in near if span.box.holds(new.box) or new.box.holds(span.box)]
    weight, *theirs = (span.confidence * len(span.text) for span in (new, *rivals))
    if weight > sum(theirs) or (new.unread > 2 and not rivals):
        for rival in rivals:
            spans.remove(rival)
        spans.add(new)


def _without_icons(spans: list[Span]) -> list[Span]:
    usual_height, by_height = letter_height(spans), ByHeight(spans)
    is_cjk_page = any(has_cjk(span.text[1:]) for span in spans)

    def labels(icon: Span, text: Span) -> bool:
        a, b = icon.box, text.box
        beside = (
            0 < b.left - a.right < _ICON_TO_LABEL * b.height
            and a.top < b.centre_y < a.bottom + b.height / 2
        )
        return (
            beside
            and len(text.text) > 2
            and not text.pitch
            and a.width > _NARROWEST_ICON * b.height
        )

    def is_icon(span: Span) -> bool:
        if len(span.text) > 2 or span.unread > 2:
            return False
        is_picture = _SHAPES.fullmatch(span.text) or (has_cjk(span.text) and not is_cjk_page)
        is_border = not span.text.isalnum() and span.box.height > _BORDER * usual_height
        if span.confidence < _LEGIBLE_ALONE or is_border or is_picture:
            return True
        passes_for_text = span.text.isdigit() and span.confidence > _SURE_ALONE
        lone = len(span.text) == 1 or span.confidence < _SURE_ALONE
        beside = by_height.level_with(span.box)
        return lone and not passes_for_text and any(labels(span, other) for other in beside)

    return [span for span in spans if not is_icon(span)]
