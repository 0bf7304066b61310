"""The one entry to the local reader."""

from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np
from cv2.typing import MatLike
from msgspec.structs import replace
from PIL import Image

from describe_batch.document.model import Reading
from describe_batch.images.decode import Picture
from describe_batch.reader.lines import LineReader
from describe_batch.reader.networks import Networks
from describe_batch.reader.packs import check_installed, packs_for
from describe_batch.reader.recognition.tesseract import Tesseract
from describe_batch.reader.transcript import transcribe


class Reader:
    """Give each core a thread and an image of its own: that beats splitting one image's work."""

    def __init__(self, networks: Networks, cache_lines: int) -> None:
        self._networks, self._lines = networks, LineReader(networks, cache_lines)

    def read(
        self, picture: Picture, languages: Sequence[str], checkpoint: Callable[[], None]
    ) -> Reading:
        packs = packs_for(languages)
        check_installed(packs)
        other = Tesseract(packs) if packs else None
        pages = (
            (number, self._lines.read(_pixels_taken_from(page), other, checkpoint))
            for number, page in picture.pages()
        )
        reading = transcribe(pages, self._networks)
        return replace(reading, warnings=(*picture.warnings, *reading.warnings))


def _pixels_taken_from(page: Image.Image) -> MatLike:
    with closing(page):
        return np.asarray(page)
