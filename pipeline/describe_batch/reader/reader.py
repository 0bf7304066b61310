"""The one entry to the local reader."""

from collections.abc import Callable

import cv2
import numpy as np

from describe_batch.document.model import Page, Reading
from describe_batch.images.decode import Picture
from describe_batch.reader.lines import LineReader
from describe_batch.reader.networks import Networks
from describe_batch.reader.transcript import transcribe


class Reader:
    """Give each core a thread and an image of its own: that beats splitting one image's work."""

    def __init__(self, gpu: bool, cache_lines: int) -> None:
        cv2.setNumThreads(1)
        self._lines = LineReader(Networks(gpu), cache_lines)

    def read(self, picture: Picture, checkpoint: Callable[[], None]) -> Reading:
        reading = transcribe(
            (number, self._lines.read(np.asarray(page), checkpoint))
            for number, page in picture.pages()
        )
        pages = reading.pages
        if picture.is_animation:
            first_with_text = {page.text: page.number for page in reversed(pages)}
            pages = tuple(
                p if first_with_text[p.text] == p.number else Page(p.number, ()) for p in pages
            )
        return Reading(pages, (*picture.warnings, *reading.warnings), reading.is_incomplete)
