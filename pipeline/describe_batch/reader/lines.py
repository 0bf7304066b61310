"""Find and read every line on a page, whichever way the page lies."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.document.model import Sight
from describe_batch.reader.detection import straighten
from describe_batch.reader.detection.crops import INKED, Crop, cut_out
from describe_batch.reader.detection.detect import STEEP_DEGREES, Streak, find_streaks
from describe_batch.reader.detection.leftovers import could_be_text
from describe_batch.reader.detection.plain import find_plain_lines
from describe_batch.reader.detection.scene import Scene
from describe_batch.reader.detection.scenery import sights_of
from describe_batch.reader.detection.sheet import Sheet
from describe_batch.reader.networks import Networks
from describe_batch.reader.places import Places
from describe_batch.reader.recognition.badges import numbers_in_boxes
from describe_batch.reader.recognition.recognise import Recogniser
from describe_batch.reader.recognition.sifting import doubting_accents
from describe_batch.reader.recognition.spelling import has_cjk
from describe_batch.reader.recognition.strays import without_icons
from describe_batch.reader.recognition.turned import facing_its_way, hung, uprighting
from describe_batch.reader.shapes import Box, Mark, Span

_PLAINLY_TEXT, _LEGIBLE = 0.9, 0.7
_NARROW_LETTER, _WIDE_SPACE = 0.7, 2  # in a streak's thicknesses
_WORTH_MORE = 0.3  # letters

_Read = Callable[[Crop], Span]


@dataclass(frozen=True, slots=True)
class PageText:
    spans: list[Span]
    marks: list[Mark]
    pixels: MatLike
    """The page, turned so that the spans lie level on it."""
    original_size: tuple[int, int]
    sights: Collection[Sight] = ()
    to_original: MatLike | None = None
    """The homography from the spans' boxes back to the page as it was given."""


class _Unread(NamedTuple):
    """Masks of the sheet."""

    letters: MatLike
    ink: MatLike


class OtherEngine(Protocol):
    """A recogniser of languages that the default one lacks."""

    def reread(self, page: MatLike, spans: list[Span]) -> list[Span]:
        """The same lines, each with the better of the two readings."""


class LineReader:
    def __init__(self, networks: Networks, cache_lines: int) -> None:
        self._networks = networks
        self._recogniser = Recogniser(networks, cache_lines)

    def read(
        self,
        page: MatLike,
        other: OtherEngine | None,
        checkpoint: Callable[[], None],
        turned_by: MatLike | None = None,
    ) -> PageText:
        """`checkpoint` is called between lines, and may raise to abandon the page."""
        is_sideways = turned_by is not None and abs(turned_by[0, 1]) > abs(turned_by[0, 0])
        scene, size = Scene(page, self._networks, is_sideways), (page.shape[1], page.shape[0])

        def read(crop: Crop) -> Span:
            checkpoint()
            stands = is_sideways or abs(crop.angle) > STEEP_DEGREES
            return self._recogniser.read(crop, scene.page, stands)

        spans, unsure, unread = _read_plain_lines(scene, read)
        found = find_streaks(self._networks, scene.sheet, *unread)
        streaks = [rest for streak in found if (rest := _still_to_read(streak, spans))]
        turn = (
            uprighting(self._recogniser, scene.page, streaks, [*spans])
            if turned_by is None
            else None
        )
        if turn is not None:
            level, back = straighten.warp(page, turn)
            text = self.read(level, other, checkpoint, turn)
            return replace(text, original_size=size, to_original=back)
        for streak in streaks:
            if streak.is_upright:
                streak = facing_its_way(self._recogniser, scene.page, streak)
            for span in _read_streak(scene, streak, read):
                _add(spans, span)
        for span in unsure:
            _add(spans, span)
        if scene.letters is not None:
            for span in numbers_in_boxes(scene.sheet, spans, self._recogniser):
                for scrap in spans.touching(span.box):
                    spans.remove(scrap)
                spans.add(span)
        lines = other.reread(scene.page, [*spans]) if other else doubting_accents([*spans])
        lines = hung(without_icons(lines))
        pixels = scene.page if scene.sheet.is_photo else page
        return PageText(lines, scene.marks, pixels, size, sights_of(scene, lines))


def _read_plain_lines(scene: Scene, read: _Read) -> tuple[Places[Span], list[Span], _Unread]:
    """The lines that need no detector, those that are in doubt, and the ink that is left."""
    spans, unsure = Places[Span](), list[Span]()
    if scene.letters is None:
        return spans, unsure, _Unread(scene.unexplained, scene.unexplained)
    unread = (scene.letters < 255 - INKED).view(np.uint8)
    for streak in find_plain_lines(Sheet(scene.letters)):
        for span in map(read, cut_out(scene.letters, streak, 0, scene.walls)):
            if _is_plainly_text(span):
                _add(spans, span)
                unread[span.ink.grown(1, 1).pixels] = 0
            elif span.confidence > _LEGIBLE or 2 * span.foreign > 1:
                unsure.append(span)
    unread = cv2.dilate(scene.sheet.squeezed(unread), np.ones((2, 2), np.uint8))
    kept = could_be_text(unread | scene.unexplained, unread, scene.sheet.glyph_height)
    return spans, unsure, _Unread(unread & kept, kept)


def _read_streak(scene: Scene, streak: Streak, read: _Read) -> list[Span]:
    """From the letters alone if that goes well, and else from the page as well."""
    clean: list[Span] = []
    if scene.letters is not None:
        crops = cut_out(scene.letters, streak, scene=scene.walls)
        clean = list(map(read, crops))
        is_whole = streak.is_tilted or _covers([crop.box for crop in crops], streak)
        if clean and is_whole and all(map(_is_plainly_text, clean)):
            return clean
    whole = list(map(read, cut_out(scene.page, streak)))
    if _letters_of(whole) == _letters_of(clean):
        return whole if scene.walls is None else clean
    return whole if sum(map(_worth, whole)) > sum(map(_worth, clean)) + _WORTH_MORE else clean


def _letters_of(spans: list[Span]) -> str:
    return "".join(token.text for span in spans for token in span.tokens)


def _is_plainly_text(span: Span) -> bool:
    """Strokes of Chinese characters are often taken for frames, so they are read twice."""
    is_sure = span.confidence >= _PLAINLY_TEXT and not has_cjk(span.text)
    return is_sure and span.unread <= max(len(span.text), 2)


def _worth(span: Span) -> float:
    """How many more of its letters are likely to be right than wrong."""
    return sum(len(token.text) * max(span.confidence - token.doubt, 0) for token in span.tokens)


def _still_to_read(streak: Streak, spans: Places[Span]) -> Streak | None:
    """The streak, drawn out over the spans that it runs into; None if they cover it already."""
    if streak.is_upright:
        return streak
    left, right = streak.x - streak.length / 2, streak.x + streak.length / 2
    met = [span.box for span in spans.touching(Box(left, streak.y, right, streak.y))]
    if _covers(met, streak):
        return None
    if not met or streak.is_tilted:
        return streak
    left, right = min(left, *(box.left for box in met)), max(right, *(box.right for box in met))
    return replace(streak, x=(left + right) / 2, length=right - left)


def _covers(boxes: list[Box], streak: Streak) -> bool:
    """Whether no letter can hide at its ends, and none but a narrow one between the boxes."""
    if not boxes:
        return False
    whole, size = Box.around(boxes), streak.thickness
    at_ends = max(whole.left - streak.box.left, streak.box.right - whole.right)
    between = whole.width - sum(box.width for box in boxes)
    return at_ends < _NARROW_LETTER * size and between <= _WIDE_SPACE * (len(boxes) - 1) * size


def _add(spans: Places[Span], new: Span) -> None:
    """Add a span; of two readings of the same place, keep the fuller."""
    near = spans.touching(new.box)
    rivals = [span for span in near if span.box.holds(new.box) or new.box.holds(span.box)]
    is_something = new.text or new.unread > 2 or 2 * new.foreign > 1
    if _worth(new) > sum(map(_worth, rivals)) + _WORTH_MORE if rivals else is_something:
        for rival in rivals:
            spans.remove(rival)
        spans.add(new)
