"""Read one cropped line with both recognisers, and again with more care where they differ."""

import hashlib
import threading
from typing import NamedTuple

import cv2
from cachetools import LRUCache
from cv2.typing import MatLike

from describe_batch.reader import lexicon, marks, spelling
from describe_batch.reader.crops import Crop
from describe_batch.reader.disputes import Readings
from describe_batch.reader.judge import Judge
from describe_batch.reader.networks import Networks
from describe_batch.reader.opinion import (
    MAYBE_A_SPACE,
    Glimpse,
    Letter,
    Opinion,
    SecondReader,
    glimpse_of,
    spelt,
)
from describe_batch.reader.pitch import on_grid
from describe_batch.reader.proofread import DOUBTFUL
from describe_batch.reader.review import Reviewer
from describe_batch.reader.shapes import Box, Span, text_of_tokens
from describe_batch.reader.stacked import in_a_row
from describe_batch.reader.strikes import without_strikes
from describe_batch.reader.tokens import tokens_of
from describe_batch.reader.words import (
    ALONE,
    CLOSE_LOOK,
    GLANCE,
    Word,
    WordReader,
    confidence_of,
    text_of,
)

_BEYOND_DISPUTE, _LETTERS_OF_A_LABEL = 0.93, 4
_PLAINLY_STACKED, _PLAINLY_CHINESE = 0.85, 0.95
_TILTED, _CAPITAL_TO_SHORT = 1.5, 1.35  # in heights of a line's letters


class _Line(NamedTuple):
    words: list[Word]
    foreign: float


class Recogniser:
    def __init__(self, networks: Networks, cache_lines: int) -> None:
        self._quick = WordReader(networks.quick, networks.characters)
        self._exact = WordReader(networks.exact, networks.characters)
        self._reviewer = Reviewer(self._quick, self._exact)
        self.second, self._judge = SecondReader(networks.own), Judge()
        # A reading depends on the key's pixels alone, so the order of a batch cannot change it.
        self._cache: LRUCache[bytes, _Line] = LRUCache(max(cache_lines, 1))
        self._lock = threading.Lock()

    def read(self, crop: Crop, page: MatLike, is_sideways: bool = False) -> Span:
        """`page` is in colour, whatever the crop was cut from."""
        crop, glimpse, struck = without_strikes(crop, glimpse_of(page, crop))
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

    def readings(self, crop: Crop, glimpse: Glimpse) -> Readings:
        ink, rise = crop.ink, crop.rise
        second = self.second.read(glimpse)
        if words := _beyond_dispute(second):
            return Readings(words, second, ink, rise, text_of(words))
        words = self._quick.read(ink, rise, ALONE if ink.shape[1] < 2 * len(ink) else GLANCE)
        both = Readings(words, second, ink, rise, text_of(words))
        return self._reviewer.reviewed(both, glimpse)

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
        readings = self.readings(crop, glimpse)
        words, foreign = self._judge.words_of(readings), readings.second.foreign
        chinese = [word for word in readings.first if spelling.has_cjk(word.text)]
        if confidence_of(chinese) > _PLAINLY_CHINESE:  # the second knows too few of its characters
            words, foreign = [word._replace(foreign=0) for word in words], 0
        elif confidence_of(words) < DOUBTFUL:
            # Marks above the letters, as Thai has, make a line seem taller than it is.
            lower = glimpse._replace(
                band=glimpse.band[len(glimpse.band) // 4 :][: len(glimpse.band) * 2 // 3]
            )
            foreign = max(foreign, self.second.read(lower).foreign)
        line = _Line(words, foreign)
        with self._lock:
            self._cache[key] = line
        return line


def _beyond_dispute(second: Opinion) -> list[Word]:
    """English words that the small recogniser is sure of need no look by the large one."""
    letters, groups = second.letters, list[list[Letter]]()
    sure = min(
        [second.blank.min(), *(min(c.certainty, max(c.space, 1 - c.space)) for c in letters)]
    )
    is_plain = len(letters) >= _LETTERS_OF_A_LABEL and all(
        map(lexicon.is_known, second.text.split())
    )
    if sure < _BEYOND_DISPUTE or not is_plain:
        return []
    for letter in letters:
        groups += [[]] * (not groups or letter.space > MAYBE_A_SPACE)
        groups[-1] = [*groups[-1], letter]
    return [Word(spelt(group), sure, sure, group[0].column, group[-1].column) for group in groups]
