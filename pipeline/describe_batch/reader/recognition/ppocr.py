"""PP-OCR's recogniser. It reads scans, photos, Chinese and Japanese, and checks ours."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.recognition.ctc import Alphabet, Lattice
from describe_batch.reader.recognition.spelling import ALIKE
from describe_batch.reader.recognition.strips import paper_of, strip_of
from describe_batch.reader.runtime import InferenceSession
from describe_batch.reader.shapes import TextBox

# In pixels of its input:
_STEP = 8
_PADDING = 6
_NARROWEST = 32

_LOWERED = 0.08  # cap heights, to make room for descenders
_FULL_INK = 0.985  # the quantile of a strip's pixels that becomes black
_MOSTLY = 0.2  # the quantile of a row that only a line through it inks
_FAINT = 0.15  # of the ink of that line
_LEAST_CONTRAST = 24  # shades
_SPELT_OUT = str.maketrans({"℃": "°C", "℉": "°F"})


class Look(NamedTuple):
    """How a text is shown to it."""

    height: int
    """In pixels."""
    caps: float
    """How many cap heights that is."""
    stretch: float
    is_struck: bool = False
    """If so, the line through it is taken out."""


GLANCE = Look(32, 1.65, 1.15)
CLOSE_LOOK = Look(48, 1.8, 1)


class PPOCR:
    def __init__(self, load: Callable[[], InferenceSession]) -> None:
        self._load = load

    @cached_property
    def _alphabet(self) -> Alphabet:
        listed = self._load().get_modelmeta().custom_metadata_map["character"]
        return Alphabet([*listed.translate(_SPELT_OUT).splitlines(), " "], ALIKE)

    def read(self, page: MatLike, box: TextBox, start: float, stop: float, look: Look) -> Lattice:
        """The stretch of the box between two places."""
        x, y = box.point((start + stop) / 2, _LOWERED * box.cap)
        shown = TextBox(x, y, stop - start, box.cap * look.caps / 2, box.angle)
        strip = strip_of(page, shown, look.height, look.stretch)
        width = max(-(-(strip.shape[1] + 2 * _PADDING) // _STEP) * _STEP, _NARROWEST)
        line = np.ones((1, 1, look.height, width), np.float32)
        ink = _without_strike(ink_of(strip)) if look.is_struck else ink_of(strip)
        line[0, 0, :, _PADDING : _PADDING + strip.shape[1]] -= 2 * ink
        (chances,) = self._load().run(None, {"x": line})[0]
        pixel = shown.length / strip.shape[1]
        return Lattice(
            chances, self._alphabet, start + (_STEP / 2 - _PADDING) * pixel, _STEP * pixel
        )


def ink_of(strip: MatLike) -> MatLike:
    """From 0 for the background's colour to 1, so that every theme is black on white."""
    away = cv2.absdiff(strip, tuple(paper_of(strip).tolist()))
    shades = cv2.transform(away, np.full((1, 3), 1 / 3))
    sample = np.sort(shades[len(shades) // 4 : -len(shades) // 4 : 2], axis=None)
    full = max(sample[int(_FULL_INK * len(sample))], _LEAST_CONTRAST)
    return np.asarray(np.minimum(shades / np.float32(full), 1))


def _without_strike(ink: MatLike) -> MatLike:
    """A letter's stroke goes on above and below the line."""
    solid = np.quantile(ink, _MOSTLY, axis=1)
    if (
        len(rows := np.flatnonzero(solid > _FAINT * solid.max()))
        and 0 < rows[0] <= rows[-1] < len(ink) - 1
    ):
        ink[rows[0] : rows[-1] + 1] = np.minimum(ink[rows[0] - 1], ink[rows[-1] + 1])
    return ink
