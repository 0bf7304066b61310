"""Read one cropped line: with the small recogniser, and what that doubts with the large one."""

import hashlib
import threading
from itertools import pairwise
from math import inf
from typing import NamedTuple

import cv2
from cachetools import LRUCache
from cv2.typing import MatLike

from describe_batch.reader.detection.crops import Crop
from describe_batch.reader.networks import Networks
from describe_batch.reader.recognition import marks, spelling
from describe_batch.reader.recognition.cascade import stretches_of
from describe_batch.reader.recognition.disputes import Readings
from describe_batch.reader.recognition.judge import Judge
from describe_batch.reader.recognition.opinion import (
    Glimpse,
    Opinion,
    SecondReader,
    glimpse_of,
)
from describe_batch.reader.recognition.pitch import on_grid
from describe_batch.reader.recognition.proofread import DOUBTFUL
from describe_batch.reader.recognition.review import Reviewer
from describe_batch.reader.recognition.stacked import in_a_row
from describe_batch.reader.recognition.strikes import without_strikes
from describe_batch.reader.recognition.tokens import tokens_of
from describe_batch.reader.recognition.underlines import without_underlines
from describe_batch.reader.recognition.words import (
    ALONE,
    CLOSE_LOOK,
    GLANCE,
    Word,
    WordReader,
    confidence_of,
    moved,
    text_of,
)
from describe_batch.reader.shapes import Box, Span, text_of_tokens

_PLAINLY_STACKED, _PLAINLY_CHINESE = 0.85, 0.95
_TILTED, _CAPITAL_TO_SHORT = 1.5, 1.35  # in heights of a line's letters


class _Line(NamedTuple):
    words: list[Word]
    foreign: float


class Recogniser:
    def __init__(self, networks: Networks, cache_lines: int) -> None:
        self._quick = WordReader(lambda: networks.quick)
        self._exact = WordReader(lambda: networks.exact)
        self._western = WordReader(lambda: networks.western)
        self.second, self._judge = SecondReader(networks.own), Judge()
        # A reading depends on the key's pixels alone, so the order of a batch cannot change it.
        self._cache: LRUCache[bytes, _Line] = LRUCache(max(cache_lines, 1))
        self._lock = threading.Lock()

    def read(self, crop: Crop, page: MatLike, is_sideways: bool = False) -> Span:
        """`page` is in colour, whatever the crop was cut from."""
        crop, glimpse, struck = without_strikes(*without_underlines(crop, glimpse_of(page, crop)))
        words, foreign = self._remembered(crop, glimpse)
        if is_sideways and spelling.has_cjk(text_of(words)):
            upright = self._exact.read(in_a_row(crop, glimpse), 0, CLOSE_LOOK)
            if confidence_of(upright) > _PLAINLY_STACKED:
                words, foreign = upright, 0
        ink, box = crop.ink, crop.box
        text, pitch = on_grid(text_of(words), ink, crop.rise)
        if box.height < _TILTED * len(ink):
            # Layout compares letter sizes, so a word without tall letters counts as if it had them.
            rise = crop.rise * (_CAPITAL_TO_SHORT if spelling.is_all_short(text) else 1)
            box = Box(box.left, box.top + crop.rise - rise, box.right, box.top + crop.rise)
        tokens = tokens_of(spelling.mend(text), words, crop, struck)
        return Span(
            box,
            crop.box,
            text_of_tokens(tokens),
            tokens,
            confidence_of(words),
            marks.stroke_width(ink),
            pitch,
            marks.unread_letters(ink, crop.rise, [(word.left, word.right) for word in words]),
            foreign,
            crop.angle,
        )

    def readings(self, ink: MatLike, rise: int, glimpse: Glimpse, second: Opinion) -> Readings:
        quick = self._western if second.is_plainly_western else self._quick
        words = quick.read(ink, rise, ALONE if ink.shape[1] < 2 * len(ink) else GLANCE)
        both = Readings(words, second, ink, rise, text_of(words))
        return Reviewer(quick, self._exact).reviewed(both, glimpse)

    def legibility(self, crop: Crop, turned: bool) -> float:
        ink = cv2.rotate(crop.ink, cv2.ROTATE_180) if turned else crop.ink
        words = self._quick.read(ink[:, : 12 * len(ink)], 0, CLOSE_LOOK)
        return sum(len(word.text) * word.mean**3 for word in words if word.mean > DOUBTFUL)

    def _remembered(self, crop: Crop, glimpse: Glimpse) -> _Line:
        shape = repr((crop.ink.shape, crop.rise, glimpse.start, glimpse.band.shape)).encode()
        key = hashlib.blake2b(shape + crop.ink.tobytes() + glimpse.band.tobytes()).digest()
        with self._lock:
            if known := self._cache.get(key):
                return known
        line = self._line(crop, glimpse)
        with self._lock:
            self._cache[key] = line
        return line

    def _line(self, crop: Crop, glimpse: Glimpse) -> _Line:
        second = self.second.read(glimpse)
        words, chinese = self._words(crop, glimpse, second)
        if confidence_of(chinese) > _PLAINLY_CHINESE:  # the second knows too few of its characters
            return _Line([word._replace(foreign=0) for word in words], 0)
        if confidence_of(words) >= DOUBTFUL or crop.ink.shape[1] < 2 * len(crop.ink):
            return _Line(words, second.foreign)
        # Marks above the letters, as Thai has, make a line seem taller than it is.
        lower = glimpse.band[len(glimpse.band) // 4 :][: len(glimpse.band) * 2 // 3]
        again = self.second.read(glimpse._replace(band=lower))
        return _Line(words, max(second.foreign, again.foreign))

    def _words(
        self, crop: Crop, glimpse: Glimpse, second: Opinion, cuts_words: bool = True
    ) -> tuple[list[Word], list[Word]]:
        """And those that the large recogniser took for Chinese, before they were judged."""
        words, chinese = list[Word](), list[Word]()
        stretches = stretches_of(second, crop.ink, crop.rise, cuts_words)
        middles = ((a.stop + b.start) / 2 for a, b in pairwise(stretches))
        for stretch, ends in zip(stretches, pairwise([-inf, *middles, inf]), strict=True):
            start, stop, found, opening, closing = stretch
            if found is None:
                seen = glimpse.part(*ends, start), second.part(*ends, start)
                readings = self.readings(crop.ink[:, start:stop], crop.rise, *seen)
                found = [moved(word, start) for word in self._judge.words_of(readings)]
                if not (text_of(found).startswith(opening) and text_of(found).endswith(closing)):
                    return self._words(crop, glimpse, second, False)  # a cut went through a letter
                chinese += [word for word in readings.first if spelling.has_cjk(word.text)]
            if opening and words and found:
                found = [words.pop().joined("", found[0]), *found[1:]]
            words += found
        return words, chinese
