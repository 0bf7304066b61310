"""From the letters of a line to its words, each with its place and its doubt."""

from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from describe_batch.reader.recognition import lexicon, spelling
from describe_batch.reader.recognition.ctc import Letters, spelt, split
from describe_batch.reader.recognition.own import OwnReading
from describe_batch.reader.recognition.signs import CJK, FOREIGN, UPSIDE_DOWN
from describe_batch.reader.shapes import Span, TextBox, Token

# In cap heights:
_WIDE_LETTER = 1.15
_WIDEST_LETTER = 1.4

_OF_A_WRONG_BRACKET = 0.6
_OF_A_CAPITAL_I = 0.15  # that was read as l; a model may put it right
_PLAINLY_LATIN = 0.93  # the certainty of a word that stands in a line of another script
MAYBE_FOREIGN = 0.15
_PLAINLY_READ = 0.88
_MOSTLY = 0.6  # of its letters
_LOOKS_LATIN = 3  # letters that a foreign word may share with an English one
_UNWRITTEN = dict.fromkeys(map(ord, CJK + FOREIGN + UPSIDE_DOWN))


class Word(NamedTuple):
    text: str
    start: float
    stop: float
    """Along the text's box, from its middle."""
    doubt: float
    confidence: float
    foreign: float
    is_struck: bool


def words_of(letters: Letters, box: TextBox, own: OwnReading, as_first_read: Letters) -> list[Word]:
    if not (words := split(letters)):
        return []
    # Where something runs through a gap, the words meet in its middle.
    gaps = [
        own.gap_between(a[-1].place, b[0].place) or ((a[-1].place + b[0].place) / 2,) * 2
        for a, b in pairwise(words)
    ]
    starts = [-box.length / 2, *(stop for _, stop in gaps)]
    stops = [*(start for start, _ in gaps), box.length / 2]
    english = sum(len(word) for word in words if _is_english(spelt(word)))
    is_latin = english > _MOSTLY * sum(map(len, words)) or _is_wholly_read(letters, box)
    foreign = 0 if is_latin else own.chance_of(FOREIGN)
    sure = {
        spelt(word)
        for word in split(as_first_read)
        if min(c.certainty for c in word) > _PLAINLY_LATIN
    }
    found = []
    for word, start, stop in zip(words, starts, stops, strict=True):
        text, certainties = spelt(word).translate(_UNWRITTEN), [letter.certainty for letter in word]
        strangeness = 0 if _is_english(text) or (text and text in sure) else foreign
        if foreign < MAYBE_FOREIGN:  # or its letters tell nothing of where a word ends
            start = max(start, word[0].place - _WIDEST_LETTER * box.cap)
            stop = min(stop, word[-1].place + _WIDEST_LETTER * box.cap)
        doubt, confidence = 1 - min(certainties), fmean(certainties) if text else 0
        is_struck = own.is_struck(start, stop)
        found.append(
            Word(text, start, max(stop, start + 1), doubt, confidence, strangeness, is_struck)
        )
    return found


def _is_wholly_read(letters: Letters, box: TextBox) -> bool:
    """An odd font can pass for another script, but PP-OCR then reads all of it with ease."""
    read = [letter.certainty for letter in letters if letter.text.isascii()]
    return len(read) * _WIDE_LETTER * box.cap > box.length and fmean(read) > _PLAINLY_READ


def _is_english(text: str) -> bool:
    return len(text) > _LOOKS_LATIN and lexicon.is_known(text)


def span_of(words: list[Word], box: TextBox, certainty: float) -> Span:
    """`certainty` is that of the whole line. Words that are struck through stand between `~~`."""
    if not words:
        return Span(box.box, (), 0, box.angle)
    line = lexicon.with_capital_i(" ".join(word.text for word in words))
    texts = spelling.consistent(line).split(" ")
    unpaired = spelling.unpaired_brackets(texts)
    is_worded = any(map(str.isalnum, "".join(texts)))
    struck = [False, *(word.is_struck and is_worded for word in words), False]
    tokens = []
    for n, (word, text) in enumerate(zip(words, texts, strict=True)):
        if struck[n + 1]:
            text = f"{'' if struck[n] else '~~'}{text}{'' if struck[n + 2] else '~~'}"
        doubt = max(word.doubt, _OF_A_WRONG_BRACKET) if n in unpaired else word.doubt
        if text.count("I") > word.text.count("I"):
            doubt = max(doubt, _OF_A_CAPITAL_I)
        place = box.part(word.start, word.stop).with_tails.box
        tokens.append(Token(text, place, doubt, foreign=word.foreign))
    confidence = fmean((word.confidence for word in words), [len(word.text) or 1 for word in words])
    # A dispute, as over a space, makes a word doubtful but not illegible.
    confidence = max(confidence, certainty)
    return Span(box.part(words[0].start, words[-1].stop).box, tuple(tokens), confidence, box.angle)
