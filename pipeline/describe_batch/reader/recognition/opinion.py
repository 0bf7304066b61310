"""A second reading of a line, by our own recogniser. It sees the page as it is, in colour."""

from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.detection.crops import Crop
from describe_batch.reader.recognition import strips
from describe_batch.reader.recognition.signs import FOREIGN, GAP, STYLES, UNREAD
from describe_batch.reader.runtime import InferenceSession

_MARGIN = 0.9  # in capital heights; it shows a first or last letter that the crop has lost
MAYBE_A_SPACE = 0.06
_SMALLEST_CAP = 5  # pixels
_A_WORD, _LEGIBLE = 3, 0.85  # letters, and their mean certainty


class Letter(NamedTuple):
    text: str
    certainty: float
    column: float
    """Of the crop's ink."""
    space: float = 0
    """How likely a space before it is."""


def spelt(letters: Iterable[Letter], likely_space: float = 0.5) -> str:
    return "".join(" " * (letter.space > likely_space) + letter.text for letter in letters).lstrip()


class Opinion(NamedTuple):
    letters: list[Letter]
    blank: MatLike
    """For each step, how sure it is that nothing is missed there."""
    start: float
    step: float
    """In columns of the crop's ink."""
    mono: float
    foreign: float
    """How likely it is to have a word in a script that neither recogniser reads."""

    @property
    def text(self) -> str:
        """With every space that it thinks possible."""
        return spelt(self.letters, MAYBE_A_SPACE)

    @property
    def is_plainly_western(self) -> bool:
        """Not Chinese, and not an icon, which a recogniser of Chinese tells better."""
        is_word = len(self.letters) >= _A_WORD and all(c.text not in UNREAD for c in self.letters)
        return is_word and fmean(c.certainty for c in self.letters) > _LEGIBLE

    def text_between(self, left: float, right: float) -> str:
        return spelt(letter for letter in self.letters if left <= letter.column <= right)

    def part(self, left: float, right: float, origin: int) -> "Opinion":
        """Of some columns, which count from `origin` afterwards."""
        letters = [
            letter._replace(column=letter.column - origin)
            for letter in self.letters
            if left <= letter.column < right
        ]
        letters[:1] = [letter._replace(space=0) for letter in letters[:1]]
        return self._replace(letters=letters, start=self.start - origin)

    def certainty_between(self, left: float, right: float) -> float:
        first, last = (max(round((x - self.start) / self.step), 0) for x in (left, right))
        return float(self.blank[first : max(first, last) + 1].min(initial=1))


class Glimpse(NamedTuple):
    """A crop's line as the page shows it, with a margin."""

    band: MatLike
    start: float
    """In columns of the crop's ink."""

    def part(self, left: float, right: float, origin: int) -> "Glimpse":
        width = self.band.shape[1]
        first = int(min(max(left - self.start, 0), width - 1))
        last = int(min(max(right - self.start, first + 1), width))
        return Glimpse(self.band[:, first:last], self.start + first - origin)


def glimpse_of(page: MatLike, crop: Crop) -> Glimpse:
    cap = max(crop.rise, _SMALLEST_CAP)
    before, after = (round(min(_MARGIN * cap, room)) for room in crop.room)
    x, y = (a * (1 - before) + b * (1 + crop.rise) + c for a, b, c in crop.to_page)
    course = strips.Course(x, y, crop.ink.shape[1] - 2 + before + after, cap, crop.angle)
    return Glimpse(strips.band_of(page, course), 1 - before)


class SecondReader:
    def __init__(self, network: InferenceSession) -> None:
        self._network = network
        self._characters = ["", *network.get_modelmeta().custom_metadata_map["alphabet"]]
        self._foreign = self._characters.index(FOREIGN)
        self._spaces = [self._characters.index(space) for space in (" ", GAP)]

    def read(self, glimpse: Glimpse) -> Opinion:
        strip = strips.strip_of(glimpse.band)
        scores = self._network.run(None, {"x": strips.as_input(strip)[None]})[0]
        likely = np.exp(scores[:, : -len(STYLES)].clip(-30, 60))  # far less would be subnormal
        likely *= 1 / likely.sum(axis=1, keepdims=True)
        mono = scores[:, STYLES.index("mono") - len(STYLES)]
        spaces = likely[:, self._spaces]
        likely[:, 0] += spaces.sum(axis=1)
        likely[:, self._spaces] = 0
        best, at = likely.argmax(axis=1), np.arange(len(likely))
        # Whether a step is blank or repeats its neighbour makes no difference to the text.
        before, after = best[at - 1], best[at + 1 - len(best)]
        blank = likely[at, best] + likely[:, 0] * (best > 0)
        blank += likely[at, before] * ((best == 0) & (before > 0))
        blank += likely[at, after] * ((best == 0) & (after > 0) & (after != before))
        step = strips.STEP * glimpse.band.shape[1] / strip.shape[1]
        start = glimpse.start - step * (strips.PADDING / strips.STEP - 1 / 2)
        runs = np.flatnonzero(np.diff(best, prepend=-1))
        peaks = np.maximum.reduceat(likely[at, best], runs)[best[runs] > 0]
        steps = runs[best[runs] > 0]
        # The chance of no space between two letters is that of none at each step between them.
        unspaced = np.log1p(-spaces.sum(axis=1).clip(max=1 - 1e-6)).cumsum()[steps]
        space = -np.expm1(np.diff(unspaced, prepend=unspaced[:1]))
        columns = (peaks, start + step * steps, space)
        foreign = float(1 - np.prod(1 - likely[:, self._foreign]))
        texts = [self._characters[index] for index in best[steps]]
        letters = list(map(Letter, texts, *(column.tolist() for column in columns)))
        return Opinion(letters, blank, start, step, float(np.mean(mono > 0)), foreign)
