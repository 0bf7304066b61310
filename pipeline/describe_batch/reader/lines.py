"""Find and read every line on a page, whichever way the page lies."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from cv2.typing import MatLike

from describe_batch.document.model import Sight
from describe_batch.reader.detection import controls, photos, screens, straighten
from describe_batch.reader.detection.scenery import scenery_of
from describe_batch.reader.detection.sheet import Sheet
from describe_batch.reader.drawings.codes import codes_on
from describe_batch.reader.layout.blocks import Block
from describe_batch.reader.layout.cells import sure_controls
from describe_batch.reader.networks import Networks
from describe_batch.reader.recognition.candidates import are_unfamiliar, is_text, without_rivals
from describe_batch.reader.recognition.recognise import Line, Recogniser
from describe_batch.reader.recognition.sifting import doubting_accents
from describe_batch.reader.recognition.spelling import has_cjk
from describe_batch.reader.recognition.words import span_of
from describe_batch.reader.shapes import Mark, Span, TextBox

_UPRIGHT = 90  # degrees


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
    codes: Sequence[Block] = ()


class OtherEngine(Protocol):
    """A recogniser of languages that the default one lacks."""

    def reread(self, page: MatLike, spans: list[Span]) -> list[Span]:
        """The same lines, each with the better of the two readings."""


class LineReader:
    def __init__(self, networks: Networks, cache_lines: int) -> None:
        self._networks = networks
        self._recogniser = Recogniser(networks, cache_lines)

    def read(
        self, page: MatLike, other: OtherEngine | None, checkpoint: Callable[[], None]
    ) -> PageText:
        """`checkpoint` is called between lines, and may raise to abandon the page."""
        sheet, back = Sheet(page), None
        lines, marks = self._lines_on(sheet, checkpoint)
        if (
            turn := straighten.levelling([box for box, span in lines if span.tokens], page)
        ) is not None:
            level, back = straighten.warp(page, turn)
            sheet = Sheet(level, sheet.is_photo)
            if any(has_cjk(span.text) and abs(span.angle) == _UPRIGHT for _, span in lines):
                # The characters of a column are upright as it is, and are best found so.
                lines, marks = [(box, _moved(span, np.linalg.inv(back))) for box, span in lines], []
            else:
                lines, marks = self._lines_on(sheet, checkpoint)
        spans = [span for _, span in lines]
        spans = other.reread(sheet.page, spans) if other else doubting_accents(spans)
        size = page.shape[1], page.shape[0]
        sights = scenery_of(sheet, spans, bool(sure_controls(marks)))
        return PageText(spans, marks, sheet.page, size, sights, back, codes_on(sheet, spans))

    def _lines_on(
        self, sheet: Sheet, checkpoint: Callable[[], None]
    ) -> tuple[list[tuple[TextBox, Span]], list[Mark]]:
        def read(texts: dict[TextBox, float], is_photo: bool) -> dict[TextBox, Line]:
            lines = {}
            for text, chance in texts.items():
                checkpoint()
                if is_text(line := self._recogniser.read(sheet.page, text, is_photo), chance):
                    lines[text.turned_over if line.is_overturned else text] = line
            return lines

        # A screenshot of a translucent window passes for a photo, and has controls all the same.
        texts, proposed = screens.detect(self._networks.detector, sheet)
        marks = controls.classified(self._networks, sheet.page, proposed)
        found = {} if sheet.is_photo else read(texts, is_photo=False)
        if sheet.is_photo or are_unfamiliar(found.values()):
            found = read(photos.detect(self._networks.ppocr_detector, sheet), is_photo=True)
        lines = [(box, span_of(line.words, box, line.certainty)) for box, line in found.items()]
        kept = without_rivals([span for _, span in lines])
        return [(box, span) for box, span in lines if span in kept], marks


def _moved(span: Span, matrix: MatLike) -> Span:
    tokens = (token._replace(box=straighten.moved(token.box, matrix)) for token in span.tokens)
    return Span(straighten.moved(span.box, matrix), tuple(tokens), span.confidence)
