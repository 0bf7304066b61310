"""Check each word of a first reading against its ink, and read again those that leave doubt."""

import re
from itertools import pairwise

import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.detection.crops import INKED
from describe_batch.reader.recognition import marks, spelling
from describe_batch.reader.recognition.words import (
    CLOSE_LOOK,
    Word,
    WordReader,
    certainty_of,
    moved,
    text_of,
)

HOPELESS, DOUBTFUL, SURE_OF_WORD = 0.5, 0.75, 0.88
_SURE_OF_IDENTIFIER, _BEYOND_DOUBT = 0.95, 0.985
_SLENDER = 1.6  # a bracket is so many times as tall as it is wide
_AFTER_BULLET, _WIDEST_BULLET = 0.4, 1.6  # in capital heights


class Proofreader:
    def __init__(self, quick: WordReader, exact: WordReader) -> None:
        self._quick, self._exact = quick, exact

    def corrected(self, ink: MatLike, rise: int, words: list[Word]) -> list[Word]:
        gaps = [marks.widest_gap(ink, *_between(*pair)) for pair in pairwise(words)]
        starts = [0, *(max(stop - 1, 0) for _, stop in gaps)]
        stops = [*(start + 1 for start, _ in gaps), ink.shape[1]]
        checked = [
            moved(new, start)
            for word, start, stop in zip(words, starts, stops, strict=True)
            for new in self._checked(ink[:, start:stop], rise, moved(word, -start))
        ]
        return _with_underscores(ink, rise, checked)

    def as_bracket(self, ink: MatLike, rise: int, words: list[Word]) -> Word | None:
        """Alone on its line, a bracket passes for a 1 or a 3. Facing its mirror image it cannot."""
        if len(ink) < _SLENDER * ink.shape[1] or certainty_of(words) > _BEYOND_DOUBT:
            return None
        mirrored, gap = ink[:, ::-1], np.zeros((len(ink), len(ink) // 4), np.uint8)
        for place, pair in enumerate([(ink, gap, mirrored), (mirrored, gap, ink)]):
            reading = self._quick.read(np.hstack(pair), rise, CLOSE_LOOK)
            text, certainty = spelling.mend(text_of(reading)), certainty_of(reading)
            if text in ("{}", "[]", "()") and certainty > HOPELESS:
                return Word(text[place], _BEYOND_DOUBT, _BEYOND_DOUBT, 0, ink.shape[1])
        return None

    def _checked(self, ink: MatLike, rise: int, word: Word) -> list[Word]:
        if re.fullmatch("[Il1|]{1,2}", word.text) and (bars := marks.bars(ink, rise)):
            return [word._replace(text="|" * bars, certainty=1)]
        if parts := _after_bullet(ink, rise, word):
            bullet, start, rest = parts
            return [
                bullet,
                *(moved(new, start) for new in self._checked(ink[:, start:], rise, rest)),
            ]
        if spelling.has_stray_digit(word.text):
            reading = self._exact.read(ink, rise, CLOSE_LOOK)
            if spelling.has_letter_for_digit(text_of(reading), word.text):
                return reading
        is_exacting = spelling.is_identifier(word.text) or spelling.may_be_capitals(word.text)
        is_sure = word.certainty >= (_SURE_OF_IDENTIFIER if is_exacting else SURE_OF_WORD)
        lacks_space = not spelling.is_unspaced(word.text) and marks.has_space(ink, rise)
        is_short = lacks_space or marks.has_more_than(
            ink, rise, word.text, word.left, word.right, word.certainty > _BEYOND_DOUBT
        )
        return [word] if is_sure and not is_short else self._again(ink, rise, word, is_short)

    def _again(self, ink: MatLike, rise: int, word: Word, is_short: bool) -> list[Word]:
        """Read a word alone and larger. Full precision settles identifiers."""
        rows = np.flatnonzero(ink.max(axis=1, initial=0) > INKED)
        if not len(rows):
            return [word]
        is_mixed = spelling.may_be_capitals(word.text, doubtful=word.certainty < DOUBTFUL)
        if is_mixed and marks.has_even_top(ink, rise):
            # Capitals in a smaller font pass for lower case until they are seen at their own size.
            own_height = ink[max(rows[0] - 1, 0) : rows[-1] + 2]
            reading = self._quick.read(own_height, len(own_height), CLOSE_LOOK)
            if text_of(reading) == word.text.upper():
                return reading
        if len(word.text) == 1 and word.certainty > HOPELESS and not is_short:
            return [word]  # so short a word is told by its neighbours more than by its shape
        reading = self._quick.read(ink, rise, CLOSE_LOOK)
        if text_of(reading) != word.text and spelling.is_identifier(word.text + text_of(reading)):
            reading = self._exact.read(ink, rise, CLOSE_LOOK)
        finds_more = is_short and len(text_of(reading)) > len(word.text)
        to_beat = min(word.certainty, DOUBTFUL) if finds_more else word.certainty
        return reading if certainty_of(reading) > to_beat else [word]


def _after_bullet(ink: MatLike, rise: int, word: Word) -> tuple[Word, int, Word] | None:
    """A bullet that was read into the word beside it, the column where that word starts, and it."""
    parts = marks.separate(ink, _AFTER_BULLET * rise) if word.text[0] in "·•—" else []
    if len(parts) < 2 or len(word.text) < 2 or parts[0][1] - parts[0][0] > _WIDEST_BULLET * rise:
        return None
    start = parts[1][0] - 1
    bullet = word._replace(text=word.text[0].replace("·", "•"), certainty=1, right=word.left)
    return bullet, start, word._replace(text=word.text[1:], left=0, right=word.right - start)


def _between(before: Word, after: Word) -> tuple[int, int]:
    return max(round(before.right), 0), round(after.left) + 1


def _with_underscores(ink: MatLike, rise: int, words: list[Word]) -> list[Word]:
    """The network takes an underscore in an underlined link for a space."""
    joined = words[:1]
    for word in words[1:]:
        last = joined[-1]
        is_open = (last.text[-1] + word.text[0]).isalnum()
        if is_open and marks.has_underscore(ink, rise, *_between(last, word)):
            joined[-1] = last.joined("_", word)
        else:
            joined.append(word)
    return joined
