"""Read one cropped line: quickly first, and again with more care where that leaves doubt."""

import hashlib
import threading
from collections import OrderedDict
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike
from onnxruntime import InferenceSession

from describe_batch.ocr import spelling
from describe_batch.ocr.crops import Crop, runs
from describe_batch.ocr.networks import Networks
from describe_batch.ocr.pitch import on_grid
from describe_batch.ocr.shapes import Box, Span

_STEP, _MARGIN = 8, 6  # input pixels to one output step, and beside the ink
_STROKE_ROOM = 9.2  # input pixels to one upright stroke
_MAX_WIDTH = 2400  # attention costs the square of the width


class _View(NamedTuple):
    """How a line is shown to the network, in pixels."""

    height: int
    ink_height: int
    stretch: float | None
    """None suits it to the font."""


_GLANCE = _View(32, 28, None)
_CLOSE_LOOK = _View(48, 36, 1.1)
_ALONE = _View(48, 32, 1)  # a character or two have no neighbours to go by
_RAW = _View(48, 48, 1)
_SURE_OF_LINE, _SURE_OF_WORD, _SURE_OF_IDENTIFIER = 0.96, 0.8, 0.95
_DOUBTFUL = 0.75
_HOPELESS = 0.5


class _Word(NamedTuple):
    text: str
    certainty: float
    """That of its least certain step."""
    mean: float
    left: float
    right: float
    """The columns of the ink where the network placed its first and last character."""


class Recogniser:
    def __init__(self, networks: Networks, cache_lines: int) -> None:
        self._networks = networks
        self._narrow = networks.characters.index("l")
        self._cache_lines = cache_lines
        # A reading depends on the key's pixels alone, so the order of a batch cannot change it.
        self._cache: OrderedDict[bytes, list[_Word]] = OrderedDict()
        self._lock = threading.Lock()

    def read(self, crop: Crop, on_texture: bool = False) -> Span:
        """`on_texture` allows that the ink was not cleanly told from its background."""
        words = self._remembered(crop)
        if on_texture and min((word.certainty for word in words), default=0) < _SURE_OF_WORD:
            raw = 255 - cv2.cvtColor(crop.surroundings, cv2.COLOR_RGB2GRAY)
            second = self._words(self._networks.exact, raw, 0, _RAW)
            if len(_text(second)) >= 0.9 * len(_text(words)):
                words = max(words, second, key=_confidence)
        if len(words) > 1 and spelling.is_icon(words[0].text, words[0].certainty, words[1].text):
            indent = _gap_between(crop.ink, words[0], words[1])[1]
            box = replace(crop.box, left=crop.box.left + indent)
            words, crop = words[1:], replace(crop, box=box, ink=crop.ink[:, max(indent - 1, 0) :])
        text, pitch = on_grid(" ".join(word.text for word in words), crop.ink, crop.rise)
        solid = cv2.threshold(crop.ink, 127, 1, cv2.THRESH_BINARY)[1]
        strokes = np.count_nonzero(solid[:, 1:] > solid[:, :-1])
        stroke = cv2.sumElems(crop.ink)[0] / 255 / max(int(strokes), 1)
        box = crop.box
        if box.height < 1.5 * len(crop.ink):
            # Layout compares letter sizes, so a word without tall letters counts as if it had them.
            rise = crop.rise * (1.35 if spelling.is_all_short(text) else 1)
            box = Box(box.left, box.top + crop.rise - rise, box.right, box.top + crop.rise)
        doubtful = tuple(spelling.mend(word.text) for word in words if word.certainty < _DOUBTFUL)
        return Span(
            box, spelling.mend(text, bool(pitch)), _confidence(words), doubtful, stroke, pitch
        )

    def legibility(self, crop: Crop, turned: bool) -> float:
        ink = cv2.rotate(crop.ink, cv2.ROTATE_180) if turned else crop.ink
        words = self._words(self._networks.quick, ink[:, : 12 * len(ink)], 0, _CLOSE_LOOK)
        return sum(len(word.text) * word.mean**3 for word in words)

    def _remembered(self, crop: Crop) -> list[_Word]:
        shape = b"%d %d" % (len(crop.ink), crop.rise)
        key = hashlib.blake2b(crop.ink.tobytes(), digest_size=16, salt=shape).digest()
        with self._lock:
            if key in self._cache:
                self._cache.move_to_end(key)
                return self._cache[key]
        is_short = crop.ink.shape[1] < 2 * len(crop.ink)
        words = self._words(
            self._networks.quick, crop.ink, crop.rise, _ALONE if is_short else _GLANCE
        )
        if _HOPELESS < _confidence(words) < _SURE_OF_LINE:
            words = self._words(self._networks.quick, crop.ink, crop.rise, _CLOSE_LOOK)
        if _confidence(words) > _HOPELESS:
            words = [new for n in range(len(words)) for new in self._checked(crop, words, n)]
        with self._lock:
            self._cache[key] = words
            if len(self._cache) > self._cache_lines:
                self._cache.popitem(last=False)
        return words

    def _checked(self, crop: Crop, words: list[_Word], index: int) -> list[_Word]:
        """Read a doubtful word again: alone and larger. Full precision settles identifiers."""
        word = words[index]
        is_exacting = spelling.is_identifier(word.text) or spelling.may_be_capitals(
            word.text, False
        )
        if word.certainty >= (_SURE_OF_IDENTIFIER if is_exacting else _SURE_OF_WORD):
            return [word]
        start = _gap_between(crop.ink, words[index - 1], word)[1] - 1 if index else 0
        stop = _gap_between(crop.ink, word, words[index + 1])[0] + 1 if words[index + 1 :] else None
        ink = crop.ink[:, max(start, 0) : stop]
        rows = np.flatnonzero(ink.max(axis=1, initial=0) > 56)
        if not len(rows):
            return [word]
        if spelling.may_be_capitals(word.text, word.certainty < _DOUBTFUL):
            # Capitals in a smaller font pass for lower case until they are seen at their own height.
            own_height = ink[max(rows[0] - 1, 0) : rows[-1] + 2]
            reading = self._words(self._networks.quick, own_height, len(own_height), _CLOSE_LOOK)
            if _text(reading) == word.text.upper():
                return reading
        if len(word.text) == 1 and word.certainty > _HOPELESS:
            return [word]  # so short a word is told by its neighbours more than by its shape
        reading = self._words(self._networks.quick, ink, crop.rise, _CLOSE_LOOK)
        if _text(reading) != word.text and spelling.is_identifier(word.text + _text(reading)):
            reading = self._words(self._networks.exact, ink, crop.rise, _CLOSE_LOOK)
        return (
            reading
            if min((new.certainty for new in reading), default=0) > word.certainty
            else [word]
        )

    def _words(
        self, network: InferenceSession, ink: MatLike, rise: int, view: _View
    ) -> list[_Word]:
        scale = view.ink_height / max(len(ink), rise * 1.25 + 2)
        across = scale * (view.stretch or _stretch(ink, rise, scale))
        if ink.shape[1] * across > _MAX_WIDTH:
            return self._in_halves(network, ink, rise, view)
        scores = network.run(None, {"x": _network_input(ink, across, scale, view)})[0][0]
        best = scores.argmax(axis=1)
        at = np.arange(len(best))
        certainty = scores[at, best]
        for neighbour in np.roll(best, 1), np.roll(best, -1):
            # Whether a step is blank or repeats its neighbour makes no difference to the text.
            certainty += scores[at, neighbour] * ((best == 0) & (neighbour != 0))
        starts = np.flatnonzero(np.diff(best, prepend=-1))
        # A character counts at its best step. A blank counts at its worst: it may hide a letter.
        peaks, dips = np.maximum.reduceat(certainty, starts), np.minimum.reduceat(certainty, starts)
        if view is _GLANCE:
            # An l that lasts two steps may be two of them with no step left between.
            lasting = np.diff(starts, append=len(best)) > 1
            peaks[lasting & (best[starts] == self._narrow)] = _DOUBTFUL + 0.01
        steps = [
            (self._networks.characters[index], peak if index else dip, (start + 0.5) * _STEP)
            for index, peak, dip, start in zip(
                best[starts].tolist(), peaks.tolist(), dips.tolist(), starts.tolist(), strict=True
            )
        ]
        words = []
        for is_space, group in groupby(steps, key=lambda step: step[0] == " "):
            word = list(group)
            letters = [step for step in word if step[0]]
            if letters and not is_space:
                chars, peaks, places = zip(*letters, strict=True)
                left, right = ((place - _MARGIN) / across for place in (places[0], places[-1]))
                weakest = min(step[1] for step in word)
                words.append(_Word("".join(chars), weakest, sum(peaks) / len(peaks), left, right))
        return words

    def _in_halves(
        self, network: InferenceSession, ink: MatLike, rise: int, view: _View
    ) -> list[_Word]:
        third = ink.shape[1] // 3
        start, stop = _widest_gap(ink, third, 2 * third)
        first = self._words(network, ink[:, : start + 1], rise, view)
        second = [
            word._replace(left=word.left + stop - 1, right=word.right + stop - 1)
            for word in self._words(network, ink[:, stop - 1 :], rise, view)
        ]
        if first and second and stop - start < 0.3 * rise:
            a, b = first.pop(), second.pop(0)
            certainty, mean = min(a.certainty, b.certainty), min(a.mean, b.mean)
            first.append(_Word(a.text + b.text, certainty, mean, a.left, b.right))
        return first + second


def _text(words: list[_Word]) -> str:
    return " ".join(word.text for word in words)


def _confidence(words: list[_Word]) -> float:
    return sum(word.mean * len(word.text) for word in words) / max(
        sum(len(w.text) for w in words), 1
    )


def _gap_between(ink: MatLike, before: _Word, after: _Word) -> tuple[int, int]:
    return _widest_gap(ink, max(round(before.right), 0), round(after.left) + 1)


def _widest_gap(ink: MatLike, start: int, stop: int) -> tuple[int, int]:
    middle = max(stop - start, 0) // 2
    gaps = runs(ink[:, start:stop].max(axis=0) < 112) or [(middle, middle)]
    left, right = max(gaps, key=lambda gap: gap[1] - gap[0])
    return start + left, start + right


def _stretch(ink: MatLike, rise: int, scale: float) -> float:
    """Time goes by width. Narrow fonts need more of it or lose letters; wide ones can spare some."""
    solid = ink[rise * 11 // 20 : rise * 17 // 20 + 1] > 96
    strokes = np.count_nonzero(solid[:, 1:] > solid[:, :-1], axis=1).max(initial=0)
    return float(np.clip(_STROKE_ROOM * strokes / (ink.shape[1] * scale), 0.9, 1.25))


def _network_input(ink: MatLike, across: float, scale: float, view: _View) -> MatLike:
    size = max(round(ink.shape[1] * across), 1), max(round(len(ink) * scale), 1)
    scaled = cv2.resize(ink, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    top = (view.height - view.ink_height) // 2
    width = max(-(-(size[0] + 2 * _MARGIN) // _STEP) * _STEP, 32)
    line = np.ones((1, 3, view.height, width), np.float32)
    line[0, :, top : top + size[1], _MARGIN : _MARGIN + size[0]] -= scaled / np.float32(127.5)
    return line
