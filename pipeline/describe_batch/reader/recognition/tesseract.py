"""Read the languages of --ocr-languages with Tesseract and its makers' models."""

import csv
import os
import re
import subprocess
import tempfile
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.errors import TransientError
from describe_batch.reader.recognition.spelling import COMMAS_BELOW
from describe_batch.reader.shapes import Box, Span, Token

# In pixels of the sheet of lines that Tesseract is shown:
_INK_HEIGHT = 33
_ROW = 84
_MARGIN = 24
_WIDEST = 8000

_ROWS_AT_ONCE = 300
_INK_MARGIN = 0.15  # of a line's height
_LEGIBLE = 0.55  # Tesseract's confidence in a word that is as likely right as wrong
# Doubts:
_CERTAIN = 0.1
_SURE = 0.2
_EVEN = 0.5

_LOOK_ALIKES = "АВЕКМНОРСТХаеорсухІіЈјЅѕΑΒΕΖΗΙΚΜΝΟΡΤΥΧον"
_SYLLABIC = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\uac00-\ud7a3.,!?]")
_OTHER_SCRIPT = re.compile(r"[\u0370-\u1dff\uac00-\ud7a3]")
_MICRO_IN_GREEK = re.compile("µ(?=[ά-ώ])")
_DIRECTION_MARKS = dict.fromkeys([0x200E, 0x200F])
_SECONDS = 300


class Tesseract:
    def __init__(self, packs: Sequence[str]) -> None:
        self._packs = packs

    def reread(self, page: MatLike, spans: list[Span]) -> list[Span]:
        """Every line is tried, as another script can pass for confident nonsense in ours."""
        starts = range(0, len(spans), _ROWS_AT_ONCE)
        batches = [spans[start : start + _ROWS_AT_ONCE] for start in starts]
        return [
            _better(span, tokens)
            for batch in batches
            for span, tokens in zip(batch, self._read(page, batch), strict=True)
        ]

    def _read(self, page: MatLike, spans: list[Span]) -> list[list[Token]]:
        """One process for many lines, laid one under the other, since starting it takes longest."""
        lines = [_black_on_white(page, span.ink) for span in spans]
        width = max(line.shape[1] for line, _, _ in lines) + 2 * _MARGIN
        sheet = np.full((len(lines) * _ROW, width), 255, np.uint8)
        for number, (line, _, _) in enumerate(lines):
            top = number * _ROW + (_ROW - len(line)) // 2
            sheet[top : top + len(line), _MARGIN : _MARGIN + line.shape[1]] = line
        found: list[list[Token]] = [[] for _ in spans]
        for word, spaces in self._words(sheet):
            left, top, wide, tall = (int(word[name]) for name in ("left", "top", "width", "height"))
            number = min((top + tall // 2) // _ROW, len(spans) - 1)
            (_, origin, scale), ink = lines[number], spans[number].ink
            start = origin + (left - _MARGIN) / scale
            box = Box(start, ink.top, start + wide / scale, ink.bottom)
            doubt = np.interp(float(word["conf"]) / 100, [0, _LEGIBLE, 1], [1, _EVEN, 0])
            found[number].append(Token(word["text"], box, float(doubt), spaces))
        return found

    def _words(self, sheet: MatLike) -> Iterator[tuple[dict[str, str], int]]:
        """Each with the spaces before it, which for Thai and Hangul only the plain text has."""
        with tempfile.TemporaryDirectory() as folder:
            options = ["--psm", "6", "--dpi", "300", "-c", "preserve_interword_spaces=1"]
            outputs = ["-c", "tessedit_create_tsv=1", "-c", "tessedit_create_txt=1"]
            try:
                subprocess.run(
                    [
                        "tesseract",
                        "-",
                        f"{folder}/out",
                        "-l",
                        "+".join(self._packs),
                        *options,
                        *outputs,
                    ],
                    input=cv2.imencode(".pgm", sheet)[1].tobytes(),
                    capture_output=True,
                    check=True,
                    timeout=_SECONDS,
                    env=os.environ | {"OMP_THREAD_LIMIT": "1"},
                )
            except (OSError, subprocess.SubprocessError) as error:
                message = f"Tesseract failed ({type(error).__name__})."
                raise TransientError("internal_error", message) from None
            table, text = (
                Path(folder, f"out.{kind}").read_text("utf-8") for kind in ("tsv", "txt")
            )
        end = 0
        for word in csv.DictReader(table.split("\n"), delimiter="\t", quoting=csv.QUOTE_NONE):
            if spelt := (word["text"] or "").translate(_DIRECTION_MARKS).strip():
                start = text.find(spelt, end)
                # Its Romanian has the Turkish cedillas.
                is_romanian = "ron" in self._packs and "tur" not in self._packs
                word["text"] = spelt.translate(COMMAS_BELOW) if is_romanian else spelt
                yield word, int(start != end or not _SYLLABIC.match(spelt))
                end = start + len(spelt) if start >= 0 else end


def _black_on_white(page: MatLike, ink: Box) -> tuple[MatLike, int, float]:
    """The line, the page's column where it starts, and its scale."""
    margin = _INK_MARGIN * ink.height + 1
    left, top = (max(int(edge - margin), 0) for edge in (ink.left, ink.top))
    pixels = page[top : int(ink.bottom + margin) + 1, left : int(ink.right + margin) + 1]
    if not pixels.size:
        return np.full((1, 1), 255, np.uint8), left, 1
    distance = np.abs(pixels - np.median(pixels, axis=(0, 1))).mean(axis=2)
    scale = min(_INK_HEIGHT / max(ink.height, 1), _ROW / len(pixels), _WIDEST / pixels.shape[1])
    size = max(int(pixels.shape[1] * scale), 1), max(int(len(pixels) * scale), 1)
    shade = (255 - distance * (255 / max(distance.max(), 1))).astype(np.uint8)
    return cv2.resize(shade, size, interpolation=cv2.INTER_CUBIC), left, scale


def _better(ours: Span, theirs: list[Token]) -> Span:
    """Theirs, if it has letters that we lack. Even then, we are better at words in ASCII."""
    words = _whole_words(theirs)
    rivals = [[own for own in ours.tokens if _coincide(own.box, word.box)] for word in words]
    keeps = [_keeps_ours(word, own) for word, own in zip(words, rivals, strict=True)]
    taken = [word for word, is_kept in zip(words, keeps, strict=True) if not is_kept]
    is_latin = ours.text and ours.foreign < _CERTAIN
    new = [
        w.doubt
        for w in taken
        if _is_beyond_us(w.text) and not (is_latin and _OTHER_SCRIPT.search(w.text))
    ]
    is_ours_sure = bool(ours.text) and all(max(t.doubt, t.foreign) < _SURE for t in ours.tokens)
    is_ours_sure &= not any(map(_differs_in_accents, words, rivals))
    # Against a line that we are sure of, it takes certainty, and more than one stray word.
    is_outweighed = is_ours_sure and (3 * len(new) < len(words) or np.mean(new or 1) > _CERTAIN)
    if is_outweighed or min(new, default=1) >= _EVEN:
        return ours
    chosen = (
        own if is_kept else [word] for word, own, is_kept in zip(words, rivals, keeps, strict=True)
    )
    tokens = tuple(
        token._replace(text=_MICRO_IN_GREEK.sub("μ", token.text), spaces=1, foreign=0)
        for token in dict.fromkeys(chain(*chosen))
    )
    return replace(ours, tokens=tokens, confidence=1)


def _whole_words(tokens: list[Token]) -> list[Token]:
    words: list[Token] = []
    for token in tokens:
        if words and not token.spaces:
            last = words.pop()
            token = Token(
                last.text + token.text,
                Box.around([last.box, token.box]),
                max(last.doubt, token.doubt),
            )
        words.append(token)
    return words


def _keeps_ours(theirs: Token, ours: list[Token]) -> bool:
    spelt = "".join(token.text for token in ours)
    if ours and theirs.text.isascii() and max(token.doubt for token in ours) < theirs.doubt < _SURE:
        return True  # it drops more accents than we make up
    if not (ours and spelt.isascii() and all(token.doubt < _SURE for token in ours)):
        return False
    if _is_beyond_us(theirs.text):
        return theirs.doubt > max(_SURE, *(token.doubt for token in ours)) and len(spelt) > 2
    # A short word wholly of look-alikes, such as the Russian for "not", belongs to its line.
    is_short_word = theirs.text.strip(".,:").isalpha() and len(theirs.text) < 4
    return theirs.text.isascii() or not (is_short_word or max(theirs.text) <= "ÿ")


def _differs_in_accents(theirs: Token, ours: list[Token]) -> bool:
    """We can be sure of a word, and have its accents wrong."""
    texts = theirs.text, "".join(token.text for token in ours)
    bare = {unicodedata.normalize("NFD", text).encode("ascii", "ignore") for text in texts}
    return _is_beyond_us(theirs.text) and len(bare) == 1 and not texts[1].isascii()


def _is_beyond_us(text: str) -> bool:
    return any(c.isalpha() and c > "ÿ" and c not in _LOOK_ALIKES for c in text)


def _coincide(a: Box, b: Box) -> bool:
    return 2 * (min(a.right, b.right) - max(a.left, b.left)) > min(a.width, b.width)
