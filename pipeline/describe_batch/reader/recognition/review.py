"""Read the words that the recognisers differ on again: from their ink, and from the page itself."""

import re
from difflib import SequenceMatcher
from itertools import accumulate, groupby, pairwise

import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.recognition import lexicon, marks, strips
from describe_batch.reader.recognition.disputes import Readings, comparable
from describe_batch.reader.recognition.opinion import Glimpse, Opinion, spelt
from describe_batch.reader.recognition.proofread import DOUBTFUL, HOPELESS, Proofreader
from describe_batch.reader.recognition.spelling import has_cjk
from describe_batch.reader.recognition.words import (
    View,
    Word,
    WordReader,
    certainty_of,
    confidence_of,
    moved,
    text_of,
)

_SMALL, _LARGE = (32, 44), (48, 56)  # pixels shown, of a strip that is so tall with its margins
_TELLS_ITS_CASE = 4  # letters; a shorter word is read with its neighbours
_ALL_BUT_SURE, _CONFIRMS = 0.98, 0.8
_A_GUESS = 0.7
_PLAIN = re.compile(r"(?:(?:[A-Z]?[a-z]{2,}|[\d.,:%-]{2,})[.,:]?(?: |$))+")
_A_FEW_LETTERS = 2  # times as wide as it is tall
_BESIDE_A_WORD = 0.25  # in capital heights


class Reviewer:
    def __init__(self, quick: WordReader, exact: WordReader) -> None:
        self._quick, self._proofreader = quick, Proofreader(quick, exact)

    def reviewed(self, readings: Readings, glimpse: Glimpse) -> Readings:
        """With the better new reading of each such stretch first, and the other as a witness."""
        words, second, ink, rise, _ = readings
        if bracket := self._proofreader.as_bracket(ink, rise, words):
            return readings._replace(first=[bracket])
        if _is_hopeless(readings) or _is_settled(readings):
            return readings
        gaps = [marks.gap_between(ink, a.right, b.left) for a, b in pairwise(words)]
        starts = [0, *(max(stop - 1, 0) for _, stop in gaps)]
        stops = [*(start + 1 for start, _ in gaps), ink.shape[1]]
        first, witness, end = list[Word](), list[Word](), 0
        for is_disputed, group in groupby(_disputed(words, second) or [True]):
            begin, end = end, end + len(list(group))
            best = other = words[begin:end]
            if is_disputed:
                start, stop = starts[begin], stops[end - 1]
                left = start - _BESIDE_A_WORD * rise if begin else -np.inf
                right = stop + _BESIDE_A_WORD * rise if end < len(words) else np.inf
                again, rival = (
                    self._from_page(glimpse, left, right),
                    second.text_between(left, right),
                )
                is_confirmed = text_of(again) == text_of(best) and certainty_of(again) > _CONFIRMS
                if comparable(text_of(again)) != comparable(rival) and not is_confirmed:
                    best = self._from_ink(ink[:, start:stop], rise, best, start)
                best, other = _ranked((best, again), rival)
            first, witness = first + best, witness + other
        return readings._replace(first=first, witness=text_of(witness))

    def _from_ink(self, ink: MatLike, rise: int, words: list[Word], start: int) -> list[Word]:
        if confidence_of(words) <= HOPELESS or (
            len(text_of(words)) == 1 and text_of(words) not in "Il1|"
        ):
            return words
        checked = self._proofreader.corrected(ink, rise, [moved(word, -start) for word in words])
        return [moved(word, start) for word in checked]

    def _from_page(self, glimpse: Glimpse, left: float, right: float) -> list[Word]:
        band, origin = glimpse.part(left, right, 0)
        # A few characters have no neighbours to go by, and cost little to show larger.
        height, with_margins = _LARGE if band.shape[1] < _A_FEW_LETTERS * len(band) else _SMALL
        trim = (with_margins - height) // 2
        strip = strips.strip_of(strips.ink_of(band), height=with_margins)[trim:-trim]
        words = self._quick.read(strip, 0, View(height, height, 1))
        pixel = band.shape[1] / strip.shape[1]
        return [
            moved(w._replace(left=w.left * pixel, right=w.right * pixel), origin) for w in words
        ]


def _is_hopeless(readings: Readings) -> bool:
    """A scrap of a picture, in which neither recogniser sees a word, is not worth a third look."""
    words, second, ink, *_ = readings
    letters = [c for c in second.letters if c.text.isalnum() and c.certainty > HOPELESS]
    is_short = ink.shape[1] < _A_FEW_LETTERS * len(ink) and not has_cjk(text_of(words)[1:])
    ours, theirs = comparable(text_of(words)), comparable(second.text)
    is_a_muddle = len(ours) > 2 and SequenceMatcher(None, ours, theirs, False).ratio() < HOPELESS
    is_a_muddle &= confidence_of(words) < DOUBTFUL and not has_cjk(text_of(words))
    return is_a_muddle or (not letters and (is_short or confidence_of(words) < HOPELESS))


def _is_settled(readings: Readings) -> bool:
    """Only the small recogniser is in doubt, and of nothing that the large one is known to miss."""
    words, second, *_ = readings
    is_english = all(len(w.text) > 2 and lexicon.is_known(w.text) for w in words)
    if certainty_of(words) > _ALL_BUT_SURE and (
        is_english or text_of(words) == spelt(second.letters)
    ):
        return "_" not in second.text
    is_plain = bool(_PLAIN.fullmatch(text_of(words))) and "_" not in second.text
    doubts = any(letter.certainty < _A_GUESS for letter in second.letters)
    return is_plain and doubts and certainty_of(words) > _ALL_BUT_SURE


def _disputed(words: list[Word], second: Opinion) -> list[bool]:
    ours, theirs = comparable(text_of(words)), comparable(second.text)
    differs = np.zeros(len(ours) + 2, bool)
    for tag, start, stop, _, _ in SequenceMatcher(None, ours, theirs, False).get_opcodes():
        differs[start : max(stop, start + 1)] |= tag != "equal"
    ends = accumulate(len(word.text) + 1 for word in words)
    flags = [
        bool(differs[max(end - len(word.text) - 2, 0) : end].any())
        or (has_cjk(word.text) and word.certainty < _ALL_BUT_SURE)
        for word, end in zip(words, ends, strict=True)
    ]
    short = [
        False,
        *(f and len(w.text) < _TELLS_ITS_CASE for f, w in zip(flags, words, strict=True)),
        False,
    ]
    return [flag or short[n] or short[n + 2] for n, flag in enumerate(flags)]


def _ranked(choices: tuple[list[Word], ...], second: str) -> list[list[Word]]:
    def merit(words: list[Word]) -> float:
        agreement = SequenceMatcher(None, comparable(text_of(words)), comparable(second), False)
        return agreement.ratio() + confidence_of(words)

    return sorted(choices, key=merit, reverse=True)
