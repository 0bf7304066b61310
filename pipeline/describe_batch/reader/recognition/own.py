"""Our own recogniser, which is small, and reads every line."""

from typing import NamedTuple

import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from describe_batch.reader.masks import runs
from describe_batch.reader.recognition import strips
from describe_batch.reader.recognition.ctc import Alphabet, Lattice
from describe_batch.reader.recognition.spelling import ALIKE
from describe_batch.reader.runtime import InferenceSession
from describe_batch.reader.shapes import TextBox

MARGIN = 0.4
"""Cap heights that a recogniser is shown beyond each end of a text."""

# In pixels of a strip:
_WIDEST = 4096
_OVERLAP = 128
_BODY = slice(strips.HEIGHT // 4, strips.HEIGHT * 3 // 4)
_BELOW = slice(strips.HEIGHT * 3 // 4 + 1, strips.HEIGHT - 1)

_INKED = 0.3


class OwnReading(NamedTuple):
    lattice: Lattice
    struck: NDArray[np.bool_]
    """Whether a line runs through each step."""
    ink: NDArray[np.float32]
    """The strongest in each column of the strip."""
    is_scored: NDArray[np.bool_]
    """Whether each column has ink just below the baseline."""

    def bare_share(self, start: float, stop: float) -> float:
        """Of the stretch between two places, that has nothing just below the baseline."""
        own = self.is_scored[self._columns(start, stop)]
        return 1 - float(own.mean()) if len(own) else 1

    def _columns(self, start: float, stop: float) -> slice:
        pixel, origin = self.lattice.step / strips.STEP, self.lattice.start - self.lattice.step / 2
        return slice(*(max(round((place - origin) / pixel), 0) for place in (start, stop)))

    def gap_between(self, start: float, stop: float) -> tuple[float, float] | None:
        """The widest stretch without ink between two places."""
        columns, pixel = self._columns(start, stop), self.lattice.step / strips.STEP
        if not (blanks := runs(self.ink[columns] < _INKED)):
            return None
        left, right = max(blanks, key=lambda blank: blank[1] - blank[0])
        origin = self.lattice.start - self.lattice.step / 2 + columns.start * pixel
        return origin + left * pixel, origin + right * pixel

    def chance_of(self, sign: str) -> float:
        """At the step where it is likeliest."""
        return float(self.lattice.chances[:, self.lattice.alphabet.classes_like(sign)].max())

    def is_struck(self, start: float, stop: float) -> bool:
        first, last = (
            max(round((x - self.lattice.start) / self.lattice.step), 0) for x in (start, stop)
        )
        own = self.struck[first : last + 1]
        return 2 * int(own.sum()) > len(own)


class OwnRecogniser:
    def __init__(self, network: InferenceSession) -> None:
        self._network = network
        self._alphabet = Alphabet(network.get_modelmeta().custom_metadata_map["alphabet"], ALIKE)

    def read(self, page: MatLike, box: TextBox) -> OwnReading:
        box = box._replace(length=box.length + 2 * MARGIN * box.cap)
        strip = strips.strip_of(page, box)
        scores = self._scores(values := strips.as_input(strip))
        odds = np.exp(scores[:, :-1] - scores[:, :-1].max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        pixel = box.length / strip.shape[1]
        start = (strips.STEP / 2 - strips.PADDING) * pixel - box.length / 2
        body, below = (np.abs(values[rows]).max(axis=0).max(axis=1) for rows in (_BODY, _BELOW))
        lattice = Lattice(odds, self._alphabet, start, strips.STEP * pixel)
        return OwnReading(lattice, scores[:, -1] > 0, body, below > _INKED)

    def _scores(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        """A very long line goes in parts, so that memory is bounded."""
        parts = []
        for start in range(0, values.shape[1], _WIDEST):
            before = min(start, _OVERLAP)
            shown = values[None, :, start - before : start + _WIDEST + _OVERLAP]
            (scores,) = self._network.run(None, {"x": shown})
            parts.append(scores[before // strips.STEP :][: _WIDEST // strips.STEP])
        return np.concatenate(parts)
