"""Read one cropped line: quickly first, and again with more care where that leaves doubt."""

import hashlib
import threading
from dataclasses import replace

import cv2
from cachetools import LRUCache
from cv2.typing import MatLike

from describe_batch.reader import marks, spelling
from describe_batch.reader.crops import Crop
from describe_batch.reader.networks import Networks
from describe_batch.reader.pitch import on_grid
from describe_batch.reader.proofread import DOUBTFUL, HOPELESS, SURE_OF_WORD, Proofreader
from describe_batch.reader.shapes import Box, Span
from describe_batch.reader.tokens import tokens_of
from describe_batch.reader.words import (
    ALONE,
    CLOSE_LOOK,
    GLANCE,
    RAW,
    Word,
    WordReader,
    certainty_of,
    confidence_of,
    text_of,
)

_SURE_OF_LINE = 0.96


class Recogniser:
    def __init__(self, networks: Networks, cache_lines: int) -> None:
        self._quick = WordReader(networks.quick, networks.characters)
        self._exact = WordReader(networks.exact, networks.characters)
        self._proofreader = Proofreader(self._quick, self._exact)
        # A reading depends on the key's pixels alone, so the order of a batch cannot change it.
        self._cache: LRUCache[bytes, tuple[int, list[Word]]] = LRUCache(max(cache_lines, 1))
        self._lock = threading.Lock()

    def read(self, crop: Crop, on_texture: bool = False) -> Span:
        """`on_texture` allows that the ink was not cleanly told from its background."""
        indent, words = self._remembered(crop)
        if on_texture and not indent and certainty_of(words) < DOUBTFUL:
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
        text = spelling.mend(text)
        return Span(
            box,
            crop.box,
            text,
            tokens_of(text, words, crop, indent),
            confidence_of(words),
            marks.stroke_width(ink),
            pitch,
            marks.unread_letters(ink, crop.rise, [(word.left, word.right) for word in words]),
        )

    def legibility(self, crop: Crop, turned: bool) -> float:
        ink = cv2.rotate(crop.ink, cv2.ROTATE_180) if turned else crop.ink
        words = self._quick.read(ink[:, : 12 * len(ink)], 0, CLOSE_LOOK)
        return sum(len(word.text) * word.mean**3 for word in words if word.mean > DOUBTFUL)

    def _remembered(self, crop: Crop) -> tuple[int, list[Word]]:
        shape = b"%d %d" % (len(crop.ink), crop.rise)
        key = hashlib.blake2b(crop.ink.tobytes(), digest_size=16, salt=shape).digest()
        with self._lock:
            if key in self._cache:
                return self._cache[key]
        reading = self._afresh(crop.ink, crop.rise)
        with self._lock:
            self._cache[key] = reading
        return reading

    def _afresh(self, ink: MatLike, rise: int) -> tuple[int, list[Word]]:
        """The width of a leading icon, and the words after it."""
        words = self._glance(ink, rise)
        if bracket := self._proofreader.as_bracket(ink, rise, words):
            return 0, [bracket]
        if indent := self._icon_width(ink, rise, words):
            ink = ink[:, indent:]
            words = self._glance(ink, rise)
        if HOPELESS < confidence_of(words) < _SURE_OF_LINE:
            words = self._quick.read(ink, rise, CLOSE_LOOK)
        if confidence_of(words) <= HOPELESS:
            return indent, words
        return indent, self._proofreader.corrected(ink, rise, words)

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
        if is_own_word or (first.left < indent and first.certainty > SURE_OF_WORD):
            return 0
        alone = self._quick.read(ink[:, : parts[0][1] + 1], rise, ALONE)
        is_text = certainty_of(alone) > DOUBTFUL and first.text.startswith(text_of(alone))
        return 0 if is_text or spelling.has_cjk(first.text[1:]) else indent
