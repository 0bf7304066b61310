"""Find and read every line on a page, whichever way the page lies."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Protocol

from cv2.typing import MatLike

from describe_batch.document.model import Sight
from describe_batch.reader.detection import photos, screens, straighten
from describe_batch.reader.detection.scenery import sights_of
from describe_batch.reader.detection.sheet import Sheet
from describe_batch.reader.networks import Networks
from describe_batch.reader.recognition.recognise import Recogniser
from describe_batch.reader.recognition.sifting import doubting_accents
from describe_batch.reader.recognition.words import span_of
from describe_batch.reader.shapes import Mark, Span, TextBox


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
            lines, marks = self._lines_on(sheet, checkpoint)
        spans = [span for _, span in lines]
        spans = other.reread(sheet.page, spans) if other else doubting_accents(spans)
        size = page.shape[1], page.shape[0]
        return PageText(spans, marks, sheet.page, size, sights_of(sheet, spans), back)

    def _lines_on(
        self, sheet: Sheet, checkpoint: Callable[[], None]
    ) -> tuple[list[tuple[TextBox, Span]], list[Mark]]:
        if sheet.is_photo:
            texts, marks = photos.detect(self._networks.ppocr_detector, sheet), list[Mark]()
        else:
            texts, marks = screens.detect(self._networks.detector, sheet)
        lines = []
        for text in texts:
            checkpoint()
            words, is_overturned = self._recogniser.read(sheet.page, text, sheet.is_photo)
            box = text.turned_over if is_overturned else text
            lines.append((box, span_of(words, box)))
        return lines, marks
