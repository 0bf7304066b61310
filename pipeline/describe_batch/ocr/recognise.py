"""Read one cropped line: quickly first, and again with more care where that leaves doubt."""

import hashlib
import threading
from collections import OrderedDict
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.ocr import marks, spelling
from describe_batch.ocr.crops import Crop
from describe_batch.ocr.networks import Networks
from describe_batch.ocr.pitch import on_grid
from describe_batch.ocr.shapes import Box, Span
from describe_batch.ocr.words import (
    ALONE,
    CLOSE_LOOK,
    GLANCE,
    RAW,
    Word,
    WordReader,
    certainty_of,
    confidence_of,
    moved,
    text_of,
)

_SURE_OF_LINE, _SURE_OF_WORD, _SURE_OF_IDENTIFIER = 0.96, 0.88, 0.95
_BEYOND_DOUBT = 0.985
_DOUBTFUL = 0.75
_HOPELESS = 0.5


class Recogniser:
    def __init__(self, networks: Networks, cache_lines: int) -> None:
        self._quick = WordReader(networks.quick, networks.characters)
        self._exact = WordReader(networks.exact, networks.characters)
        self._cache_lines = cache_lines
        # A reading depends on the key's pixels alone, so the order of a batch cannot change it.
        self._cache: OrderedDict[bytes, tuple[int, list[Word]]] = OrderedDict()
        self._lock = threading.Lock()

    def read(self, crop: Crop, on_texture: bool = False) -> Span:
        """`on_texture` allows that the ink was not cleanly told from its background."""
        indent, words = self._remembered(crop)
        if on_texture and not indent and certainty_of(words) < _DOUBTFUL:
            raw = 255 - cv2.cvtColor(crop.surroundings, cv2.COLOR_RGB2GRAY)
            second = self._exact.read(raw, 0, RAW)
            if len(text_of(second)) >= 0.9 * len(text_of(words)):
                words = max(words, second, key=confidence_of)
        ink, box = crop.ink[:, indent:], replace(crop.box, left=crop.box.left + indent)
        text, pitch = on_grid(text_of(words), ink, crop.rise)
        if box.height < 1.5 * len(ink):
            # Layout compares letter sizes, so a word without tall letters counts as if it had them.
            rise = crop.rise * (1.35 if spelling.is_all_short(text) else 1)
            box = Box(box.left, box.top + crop.rise - rise, box.right, box.top + crop.rise)
        return Span(
            box,
            spelling.mend(text, bool(pitch)),
            confidence_of(words),
            tuple(spelling.mend(word.text) for word in words if word.certainty < _DOUBTFUL),
            marks.stroke_width(ink),
            pitch,
            marks.unread_letters(ink, crop.rise, [(word.left, word.right) for word in words]),
        )

    def legibility(self, crop: Crop, turned: bool) -> float:
        ink = cv2.rotate(crop.ink, cv2.ROTATE_180) if turned else crop.ink
        words = self._quick.read(ink[:, : 12 * len(ink)], 0, CLOSE_LOOK)
        return sum(len(word.text) * word.mean**3 for word in words if word.mean > _DOUBTFUL)

    def _remembered(self, crop: Crop) -> tuple[int, list[Word]]:
        shape = b"%d %d" % (len(crop.ink), crop.rise)
        key = hashlib.blake2b(crop.ink.tobytes(), digest_size=16, salt=shape).digest()
        with self._lock:
            if key in self._cache:
                self._cache.move_to_end(key)
                return self._cache[key]
        reading = self._afresh(crop.ink, crop.rise)
        with self._lock:
            self._cache[key] = reading
            if len(self._cache) > self._cache_lines:
                self._cache.popitem(last=False)
        return reading

    def _afresh(self, ink: MatLike, rise: int) -> tuple[int, list[Word]]:
        """The width of a leading icon, and the words after it."""
        words = self._glance(ink, rise)
        if indent := self._icon_width(ink, rise, words):
            ink = ink[:, indent:]
            words = self._glance(ink, rise)
        if _HOPELESS < confidence_of(words) < _SURE_OF_LINE:
            words = self._quick.read(ink, rise, CLOSE_LOOK)
        if confidence_of(words) <= _HOPELESS:
            return indent, words
        gaps = [
            marks.widest_gap(ink, max(round(before.right), 0), round(after.left) + 1)
            for before, after in pairwise(words)
        ]
        starts = [0, *(max(stop - 1, 0) for _, stop in gaps)]
        stops = [*(start + 1 for start, _ in gaps), ink.shape[1]]
        return indent, [
            moved(new, start)
            for word, start, stop in zip(words, starts, stops, strict=True)
            for new in self._checked(ink[:, start:stop], rise, moved(word, -start))
        ]

    def _glance(self, ink: MatLike, rise: int) -> list[Word]:
        return self._quick.read(ink, rise, ALONE if ink.shape[1] < 2 * len(ink) else GLANCE)

    def _icon_width(self, ink: MatLike, rise: int, words: list[Word]) -> int:
        """An icon stands apart, is about square, and is no character when it is seen alone."""
        parts = marks.separate(ink, 0.35 * rise)
        if len(parts) < 2 or not words or not 0.6 * rise < parts[0][1] < 1.9 * rise:
            return 0
        indent, first = parts[1][0] - 1, words[0]
        is_own_word = first.right < indent and len(words) > 1
        if is_own_word and spelling.is_icon(first.text, first.certainty, words[1].text):
            return indent
        if is_own_word or (first.left < indent and first.certainty > _SURE_OF_WORD):
            return 0
        alone = self._quick.read(ink[:, : parts[0][1] + 1], rise, ALONE)
        is_text = certainty_of(alone) > _DOUBTFUL and first.text.startswith(text_of(alone))
        return 0 if is_text or spelling.has_cjk(first.text[1:]) else indent

    def _checked(self, ink: MatLike, rise: int, word: Word) -> list[Word]:
        """Read a doubtful word again: alone and larger. Full precision settles identifiers."""
        is_exacting = spelling.is_identifier(word.text) or spelling.may_be_capitals(word.text)
        is_sure = word.certainty >= (_SURE_OF_IDENTIFIER if is_exacting else _SURE_OF_WORD)
        is_short_of_letters = marks.has_more_than(
            ink, rise, word.text, word.left, word.right, word.certainty > _BEYOND_DOUBT
        )
        rows = np.flatnonzero(ink.max(axis=1, initial=0) > 56)
        if (is_sure and not is_short_of_letters) or not len(rows):
            return [word]
        if spelling.may_be_capitals(word.text, doubtful=word.certainty < _DOUBTFUL):
            # Capitals in a smaller font pass for lower case until they are seen at their own size.
            own_height = ink[max(rows[0] - 1, 0) : rows[-1] + 2]
            reading = self._quick.read(own_height, len(own_height), CLOSE_LOOK)
            if text_of(reading) == word.text.upper():
                return reading
        if len(word.text) == 1 and word.certainty > _HOPELESS and not is_short_of_letters:
            return [word]  # so short a word is told by its neighbours more than by its shape
        reading = self._quick.read(ink, rise, CLOSE_LOOK)
        if text_of(reading) != word.text and spelling.is_identifier(word.text + text_of(reading)):
            reading = self._exact.read(ink, rise, CLOSE_LOOK)
        finds_letters = is_short_of_letters and len(text_of(reading)) > len(word.text)
        to_beat = min(word.certainty, _DOUBTFUL) if finds_letters else word.certainty
        return reading if certainty_of(reading) > to_beat else [word]
