"""Deal with text that is not level: a whole page, or single labels."""

from dataclasses import replace

import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.detection import straighten
from describe_batch.reader.detection.crops import Crop, cut_out
from describe_batch.reader.detection.detect import Streak
from describe_batch.reader.geometry import letter_height
from describe_batch.reader.recognition.recognise import Recogniser
from describe_batch.reader.shapes import Box, Span

_CLEARLY_BETTER = 1.15  # times as legible
_LEVEL_SHARE = 0.15  # of the upright lines' length
_LETTERS_OF_A_LINE, _LABELS_OF_AN_AXIS = 6, 3
_TURNED = (
    1.6  # in capital heights: how tall a label's box must be, and how near its neighbours' top
)


def uprighting(
    recogniser: Recogniser, page: MatLike, streaks: list[Streak], read: list[Span]
) -> MatLike | None:
    """The homography that makes a page upright, given what could be read as it lies."""
    unread = sum(streak.length for streak in streaks)
    if unread <= sum(span.box.width for span in read if len(span.text) >= _LETTERS_OF_A_LINE):
        return None
    turn, level = (
        straighten.levelling(streaks, page),
        [s for s in read if len(s.text) >= _LETTERS_OF_A_LINE],
    )
    longest = sorted(streaks, key=lambda streak: streak.length)[-4:]
    if longest[-1].is_upright and sum(span.box.width for span in level) > _LEVEL_SHARE * unread:
        return None
    as_cut, turned = _legibilities(recogniser, [c for s in longest for c in cut_out(page, s)][-8:])
    if turn is None:  # what has been read as it lies speaks for leaving the page so
        as_cut += sum(len(span.text) for span in level)
    if turned > (1 if longest[-1].is_upright else _CLEARLY_BETTER) * as_cut:
        return straighten.half_turn() @ (np.eye(3) if turn is None else turn)
    return turn


def facing_its_way(recogniser: Recogniser, page: MatLike, streak: Streak) -> Streak:
    downwards, upwards = _legibilities(recogniser, cut_out(page, streak))
    return streak if downwards > upwards else replace(streak, angle=streak.angle - 180)


def _legibilities(recogniser: Recogniser, crops: list[Crop]) -> tuple[float, float]:
    """As they are, and turned over."""
    as_cut, turned = (sum(recogniser.legibility(c, flip) for c in crops) for flip in (False, True))
    return as_cut, turned


def hung(spans: list[Span]) -> list[Span]:
    """Turned labels that hang from one axis take the places that level ones would have."""
    size = letter_height(span for span in spans if not span.angle)
    turned = [span for span in spans if span.angle and span.box.height > _TURNED * size]

    def levelled(span: Span) -> Span:
        tops = [s.box.top for s in turned if abs(s.box.top - span.box.top) < _TURNED * size]
        if len(tops) < _LABELS_OF_AN_AXIS:
            return span
        x = span.box.right - size / 2 if span.angle < 0 else span.box.left + size / 2
        return replace(span, box=Box(x - size / 2, min(tops), x + size / 2, min(tops) + size))

    return [levelled(span) if span in turned else span for span in spans]
