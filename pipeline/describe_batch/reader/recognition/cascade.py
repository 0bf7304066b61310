"""Decide which stretches of a line our small recogniser may settle alone."""

import math
import re
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.detection.crops import INKED
from describe_batch.reader.masks import runs
from describe_batch.reader.recognition import lexicon, marks
from describe_batch.reader.recognition.opinion import Letter, Opinion, spelt
from describe_batch.reader.recognition.signs import UNREAD
from describe_batch.reader.recognition.words import Word

# How sure it must be of every step. On real pages, it is then wrong in under 3 words of 1,000.
_OF_ENGLISH, _OF_A_NUMBER, _OF_ANY_OTHER, _OF_NOTHING = 0.85, 0.93, 0.97, 0.9
_OF_A_TRAP, _OF_PLAIN_ENGLISH = 0.99, 0.7
_TELLS_ITS_CASE = 3  # letters; a shorter stretch is read with its neighbours
_LONG_WORD, _SHORTEST_PIECE, _CONTEXT = 20, 7, 2  # letters
# It is too confident of doubled letters, of I for l, and of letters among digits.
_TRAP = re.compile(r"([a-z])\1|[a-z][I1A-Z]\b|\b[I1][a-z]|[a-z][I1][a-z]|\d[A-Za-z]|[A-Za-z]\d")
_IN_TWO_PARTS, _NARROW = set('"%“”«»'), set("fijlrtI1")
_ICON = 3  # times as wide as it is tall, at most
_OUTSIDE = 0.3  # in capital heights


class Stretch(NamedTuple):
    start: int
    stop: int
    """Columns of the line's ink."""
    words: list[Word] | None
    """None if the large recogniser has to look."""
    opening: str = ""
    closing: str = ""
    """Where it starts or ends inside a word: its letters there, which are sure."""


class _Piece(NamedTuple):
    first: int
    last: int
    """Of the line's letters, the last not included."""
    is_sure: bool


def stretches_of(opinion: Opinion, ink: MatLike, rise: int, cuts_words: bool) -> list[Stretch]:
    letters, width = opinion.letters, ink.shape[1]
    if not letters:
        is_an_icon = width < _ICON * len(ink) and opinion.blank.min() > _OF_NOTHING
        return [Stretch(0, width, [] if is_an_icon else None)]
    if any(letter.text in UNREAD for letter in letters):
        return [Stretch(0, width, None)]
    sureness = _sureness(opinion, width, rise)
    starts = [n for n, letter in enumerate(letters) if not n or 2 * letter.space > 1]
    has_accents = any(letter.text.isalpha() and not letter.text.isascii() for letter in letters)
    pieces = []
    for first, last in pairwise([*starts, len(letters)]):
        needed = _OF_A_TRAP if has_accents else _needed_for(spelt(letters[first:last]))
        if _has_unread_marks(letters[first:last], ink, rise):
            pieces.append(_Piece(first, last, False))
        elif not cuts_words:
            pieces.append(_Piece(first, last, min(sureness[first:last]) >= needed))
        else:
            pieces += _pieces_of_word(letters, sureness, ink, _Piece(first, last, True), needed)
    found: list[Stretch] = []
    start = 0
    for run in _runs(_with_context(pieces)):
        first, last = run[0].first, run[-1].last
        stop, following = width, width
        if last < len(letters):
            stop, following = _gap_before(ink, letters, last)
        bounds = [first, *(n for n in starts if first < n < last), last]
        words = [_word(letters[a:b], min(sureness[a:b])) for a, b in pairwise(bounds)]
        opening = spelt(letters[first:][:_CONTEXT]) * (first not in starts)
        closing = spelt(letters[:last][-_CONTEXT:]) * (last not in [*starts, len(letters)])
        found.append(Stretch(start, stop + 1, words if run[0].is_sure else None, opening, closing))
        start = max(following - 1, start)
    return found


def _sureness(opinion: Opinion, width: int, rise: int) -> list[float]:
    """For each letter, the least that it is sure of from the letter before to the one after."""
    letters = opinion.letters
    steps = [round((letter.column - opinion.start) / opinion.step) for letter in letters]
    between = np.minimum.reduceat(opinion.blank, [0, *steps]).tolist()
    spaces = [*(max(letter.space, 1 - letter.space) for letter in letters), 1]
    reach = _OUTSIDE * rise
    return [
        min(letter.certainty, *between[n : n + 2], *spaces[n : n + 2])
        * (-reach < letter.column < width + reach)
        for n, letter in enumerate(letters)
    ]


def _pieces_of_word(
    letters: list[Letter], sureness: list[float], ink: MatLike, word: _Piece, needed: float
) -> list[_Piece]:
    """Of a long address or hash, only the part in doubt is worth the time."""
    first, last, _ = word
    if (is_sure := min(sureness[first:last]) >= needed) or last - first < _LONG_WORD:
        return [_Piece(first, last, is_sure)]
    cuts = [first]
    for n in range(first + _SHORTEST_PIECE, last - _SHORTEST_PIECE):
        around = slice(n - _CONTEXT, n + _CONTEXT)
        is_plain = spelt(letters[around]).isalnum() and min(sureness[around]) >= _OF_ANY_OTHER
        # Between narrow letters, the place that it gives is not exact enough to cut at.
        is_plain &= not _NARROW.issuperset(spelt(letters[n - 1 : n + 1]))
        if is_plain and n - cuts[-1] >= _SHORTEST_PIECE:
            start, stop = _gap_before(ink, letters, n)
            cuts += [n] * (start < stop)
    return [
        _Piece(a, b, min(sureness[a:b]) >= _needed_in_part(spelt(letters[a:b])))
        for a, b in pairwise([*cuts, last])
    ]


def _needed_for(word: str) -> float:
    if not any(map(str.isalpha, word)):
        return _OF_A_NUMBER
    if len(word) > _TELLS_ITS_CASE - 1 and lexicon.is_known(word):
        return _OF_PLAIN_ENGLISH if _is_plain(word) else _OF_ENGLISH
    # A plain word that is not known is likely to be a misreading.
    return max(_OF_A_TRAP * _is_plain(word), _needed_in_part(word))


def _is_plain(word: str) -> bool:
    return word.isalpha() and word[1:].islower() and len(word) > _TELLS_ITS_CASE


def _needed_in_part(text: str) -> float:
    if lexicon.is_a_slip(text):
        return math.inf
    return _OF_A_TRAP if _TRAP.search(text) else _OF_ANY_OTHER


def _has_unread_marks(letters: list[Letter], ink: MatLike, rise: int) -> bool:
    """It can pass over an apostrophe with no doubt at all."""
    start, stop = (max(round(letters[end].column), 0) for end in (0, -1))
    inked = ink[:rise, start : stop + 1] > INKED
    parts, text = runs(inked.any(axis=0)), spelt(letters)
    if len(parts) <= len(letters) + sum(letter in _IN_TWO_PARTS for letter in text):
        return False
    # Faint letters fall apart too, but no part of them lies only in the upper half.
    is_high = (not inked[rise // 2 :, left:right].any() for left, right in parts)
    return not lexicon.is_known(text) or any(is_high)


def _with_context(pieces: list[_Piece]) -> list[_Piece]:
    pieces = pieces.copy()
    for n, piece in enumerate(pieces):
        if not piece.is_sure and piece.last - piece.first < _TELLS_ITS_CASE:
            beside = [m for m in (n - 1, n + 1) if 0 <= m < len(pieces)]
            if beside and all(pieces[m].is_sure for m in beside):
                shortest = min(beside, key=lambda m: pieces[m].last - pieces[m].first)
                pieces[shortest] = pieces[shortest]._replace(is_sure=False)
    return pieces


def _runs(pieces: list[_Piece]) -> list[list[_Piece]]:
    return [list(run) for _, run in groupby(pieces, key=lambda piece: piece.is_sure)]


def _gap_before(ink: MatLike, letters: list[Letter], n: int) -> tuple[int, int]:
    return marks.gap_between(ink, letters[n - 1].column, letters[n].column)


def _word(letters: list[Letter], sureness: float) -> Word:
    mean = sum(letter.certainty for letter in letters) / len(letters)
    # It underrates itself: a word that passes is wrong far less often than its weakest step says.
    return Word(spelt(letters), sureness**0.1, mean, letters[0].column, letters[-1].column)
