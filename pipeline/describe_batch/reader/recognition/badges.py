"""Read a number that fills a small box, such as a chart's short bar: it passes for an icon."""

import re
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.detection.crops import cut_out
from describe_batch.reader.detection.detect import Streak
from describe_batch.reader.detection.sheet import Sheet
from describe_batch.reader.places import Places
from describe_batch.reader.recognition.opinion import glimpse_of, spelt
from describe_batch.reader.recognition.recognise import Recogniser
from describe_batch.reader.shapes import Box, Span

_NUMBER = re.compile(r"\d[\d.,]*%?")
_SURE = 0.97
# In glyph heights:
_LOWEST, _TALLEST, _NARROWEST, _WIDEST, _CORE, _MARGIN = 1.3, 4.5, 0.9, 4, 0.6, 2
_DIGITS = 0.7, 1.5
_OUTLINE, _SAME_COLOUR, _OF_THE_RIM = 2, 32, 0.75  # pixels, shades, and a share


def numbers_in_boxes(sheet: Sheet, read: Places[Span], recogniser: Recogniser) -> Iterator[Span]:
    size, stats = sheet.glyph_height, sheet.shapes[1][1:, :4]
    width, height = stats[:, 2:].T / size
    is_sized = (height > _LOWEST) & (height < _TALLEST) & (width > _NARROWEST) & (width < _WIDEST)
    for box in sheet.boxes(stats[is_sized].tolist()):
        inside = box.grown(-_OUTLINE, -_OUTLINE)
        if any(span.confidence > _SURE for span in read.touching(inside)):
            continue
        margin = round(_MARGIN * size)
        alone = _on_its_own_colour(sheet.page[inside.pixels], margin)
        if alone is not None and (span := _number_on(alone, size, recogniser)):
            yield _moved(span, inside.left - margin, inside.top - margin)


def _on_its_own_colour(pixels: MatLike, margin: int) -> MatLike | None:
    if not pixels.size:
        return None
    rim = np.vstack([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    colour = np.median(rim, axis=0)
    if np.mean(np.abs(rim - colour).max(axis=1) < _SAME_COLOUR) < _OF_THE_RIM:
        return None
    return cv2.copyMakeBorder(pixels, *[margin] * 4, cv2.BORDER_CONSTANT, value=colour.tolist())


def _number_on(page: MatLike, size: float, recogniser: Recogniser) -> Span | None:
    height, width = page.shape[:2]
    crops = cut_out(page, Streak(width / 2, height / 2, width - _MARGIN * size, _CORE * size, 0), 0)
    if len(crops) != 1 or not _DIGITS[0] < crops[0].rise / size < _DIGITS[1]:
        return None
    # Most are icons after all, which are not worth the large recogniser's time.
    if not _NUMBER.fullmatch(spelt(recogniser.second.read(glimpse_of(page, crops[0])).letters)):
        return None
    span = recogniser.read(crops[0], page)
    return span if span.confidence > _SURE and _NUMBER.fullmatch(span.text) else None


def _moved(span: Span, across: float, down: float) -> Span:
    def moved(box: Box) -> Box:
        return Box(box.left + across, box.top + down, box.right + across, box.bottom + down)

    tokens = tuple(token._replace(box=moved(token.box)) for token in span.tokens)
    return replace(span, box=moved(span.box), ink=moved(span.ink), tokens=tokens)
