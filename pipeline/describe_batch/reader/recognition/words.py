"""One pass of the recogniser over a line's ink, and the words that it yields."""

from collections.abc import Callable
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.recognition.marks import widest_gap
from describe_batch.reader.runtime import InferenceSession

_STEP, _MARGIN = 8, 6  # input pixels to one output step, and beside the ink
_STROKE_ROOM = 9.2  # input pixels to one upright stroke
_MAX_WIDTH = 2400  # attention costs the square of the width
_WORTH_A_SECOND_LOOK = 0.76
_WITH_TAILS, _SPACE = 1.25, 0.3  # in capital heights
_STRETCHES = 0.9, 1.25
_SOLID = 96
_SPELT_OUT = str.maketrans({"℃": "°C", "℉": "°F"})


class View(NamedTuple):
    """How a line is shown to the network, in pixels."""

    height: int
    ink_height: int
    stretch: float | None
    """None suits it to the font."""


GLANCE = View(32, 28, None)
CLOSE_LOOK = View(48, 36, 1.1)
ALONE = View(48, 32, 1)  # a character or two have no neighbours to go by


class Word(NamedTuple):
    text: str
    certainty: float
    """That of its least certain step."""
    mean: float
    left: float
    right: float
    """The columns of the ink where the network placed its first and last character."""
    foreign: float = 0
    """How sure the second recogniser is that it is in a script that neither reads."""

    def joined(self, between: str, other: "Word") -> "Word":
        certainty, mean = min(self.certainty, other.certainty), min(self.mean, other.mean)
        return Word(self.text + between + other.text, certainty, mean, self.left, other.right)


class WordReader:
    def __init__(self, load: Callable[[], InferenceSession]) -> None:
        self._load = load

    @cached_property
    def _characters(self) -> list[str]:
        listed = self._load().get_modelmeta().custom_metadata_map["character"]
        return ["", *listed.translate(_SPELT_OUT).splitlines(), " "]

    @cached_property
    def _is_narrow(self) -> MatLike:
        return np.isin(self._characters, ["l", "r"])

    def read(self, ink: MatLike, rise: int, view: View) -> list[Word]:
        scale = view.ink_height / max(len(ink), rise * _WITH_TAILS + 2)
        across = scale * (view.stretch or _stretch(ink, rise, scale))
        if ink.shape[1] * across > _MAX_WIDTH:
            return self._in_halves(ink, rise, view)
        scores = self._load().run(None, {"x": _network_input(ink, across, scale, view)})[0][0]
        groups = [
            list(group)
            for _, group in groupby(self._steps(scores, view), key=lambda step: step[0] == " ")
        ]
        words = []
        for index, group in enumerate(groups):
            if letters := [step for step in group if step[0].strip()]:
                chars, peaks, places = zip(*letters, strict=True)
                left, right = ((place - _MARGIN) / across for place in (places[0], places[-1]))
                # The spaces on either side count too, as one may hide a first or last letter.
                around = groups[max(index - 1, 0) : index + 2]
                weakest = min(step[1] for steps in around for step in steps)
                words.append(Word("".join(chars), weakest, sum(peaks) / len(peaks), left, right))
        return words

    def _steps(self, scores: MatLike, view: View) -> list[tuple[str, float, float]]:
        """Each character or blank, with its certainty and its place in the input."""
        best = scores.argmax(axis=1)
        at = np.arange(len(best))
        certainty = scores[at, best]
        is_space = best == len(self._characters) - 1
        is_letter = (best != 0) & ~is_space
        certainty += scores[:, 0] * is_space
        for neighbour in best[at - 1], best[at + 1 - len(best)]:
            # Whether a step is blank or repeats its neighbour makes no difference to the text.
            certainty += scores[at, neighbour] * (
                ~is_letter & (neighbour != 0) & (neighbour != best)
            )
        starts = np.flatnonzero(np.diff(best, prepend=-1))
        # A letter counts at its best step. A blank counts at its worst: it may hide a letter.
        peaks, dips = np.maximum.reduceat(certainty, starts), np.minimum.reduceat(certainty, starts)
        if view is GLANCE:
            # A narrow letter that lasts two steps may be two of them with no step left between.
            lasting = np.diff(starts, append=len(best)) > 1
            peaks[lasting & self._is_narrow[best[starts]]] = _WORTH_A_SECOND_LOOK
        characters = [self._characters[index] for index in best[starts].tolist()]
        certainties = np.where(is_letter[starts], peaks, dips).tolist()
        return list(zip(characters, certainties, ((starts + 0.5) * _STEP).tolist(), strict=True))

    def _in_halves(self, ink: MatLike, rise: int, view: View) -> list[Word]:
        third = ink.shape[1] // 3
        start, stop = widest_gap(ink, third, 2 * third)
        first = self.read(ink[:, : start + 1], rise, view)
        second = [moved(word, stop - 1) for word in self.read(ink[:, stop - 1 :], rise, view)]
        if first and second and stop - start < _SPACE * rise:
            first.append(first.pop().joined("", second.pop(0)))
        return first + second


def moved(word: Word, columns: float) -> Word:
    return word._replace(left=word.left + columns, right=word.right + columns)


def text_of(words: list[Word]) -> str:
    return " ".join(word.text for word in words)


def certainty_of(words: list[Word]) -> float:
    return min((word.certainty for word in words), default=0)


def confidence_of(words: list[Word]) -> float:
    letters = sum(len(word.text) for word in words)
    return sum(word.mean * len(word.text) for word in words) / max(letters, 1)


def _stretch(ink: MatLike, rise: int, scale: float) -> float:
    """Time goes by width. Narrow fonts need more of it or lose letters; wide ones need less."""
    solid = ink[rise * 11 // 20 : rise * 17 // 20 + 1] > _SOLID
    strokes = np.count_nonzero(solid[:, 1:] > solid[:, :-1], axis=1).max(initial=0)
    return float(np.clip(_STROKE_ROOM * strokes / (ink.shape[1] * scale), *_STRETCHES))


def _network_input(ink: MatLike, across: float, scale: float, view: View) -> MatLike:
    size = max(round(ink.shape[1] * across), 1), max(round(len(ink) * scale), 1)
    scaled = cv2.resize(ink, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    top = (view.height - view.ink_height) // 2
    width = max(-(-(size[0] + 2 * _MARGIN) // _STEP) * _STEP, 32)
    line = np.ones((1, 1, view.height, width), np.float32)
    line[0, :, top : top + size[1], _MARGIN : _MARGIN + size[0]] -= scaled / np.float32(127.5)
    return line
