"""Find what a picture calls itself: its window's title, its main heading, or its breadcrumb."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import median
from typing import NamedTuple

from describe_batch.document.markdown import cell_text
from describe_batch.document.model import Block, Box, Word, around

_CLOCK = re.compile(r"\d\d?:\d\d")
_BREADCRUMB = re.compile(r"\w (›|>|») \w")
_LONGEST = 100  # characters
_MOST_WORDS = 16
_FEWEST_LETTERS = 3
_FEWEST_PHRASES = 3  # of a picture that has a title apart from its text
_MOST_IN_A_BAR = 4  # phrases
_OFF_CENTRE = 0.015  # of the page's width
_TURNED = 0.12  # of the usual width of a letter, for its height
_LARGE = 1.2  # times the usual print
_VERY_LARGE = 1.55
_ABOUT_AS_LARGE = 0.87
# In shares of the page's height, from its first text:
_HEAD = 0.3
_TITLE_BAR = 0.12


class _Phrase(NamedTuple):
    text: str
    box: Box
    size: float
    """The height of its print."""
    is_heading: bool
    is_a_name: bool
    """Whether it is short and legible, and no label, sentence or control."""
    is_in_text: bool
    """Whether it stands outside code, tables and the like."""

    @property
    def may_be_a_title(self) -> bool:
        return self.is_a_name and self.is_in_text


def own_title(blocks: Sequence[Block]) -> str | None:
    """Words that the picture shows, or None."""
    level = _without_turned(list(_phrases(blocks)))
    phrases = _below_the_status_bar(sorted(level, key=lambda p: p.box.top))
    wordy = [p for p in phrases if sum(map(str.isalpha, p.text)) >= _FEWEST_LETTERS]
    if len(wordy) < _FEWEST_PHRASES and not any(phrase.is_heading for phrase in wordy):
        return None
    top, usual = wordy[0].box.top, median(phrase.size for phrase in wordy)
    names = [p for p in wordy if p.may_be_a_title or (p.is_a_name and p.size > _VERY_LARGE * usual)]
    bar, heading = _title_bar(wordy), _main_heading(names, top, usual)
    if any(block.kind == "diagram" for block in blocks):  # it has no bars, only callouts
        return heading.text if heading else None
    if heading and heading.box.top < wordy[0].box.bottom + heading.size and heading is not bar:
        # It is a product's name in a bar, and the page has a heading of its own.
        below = [phrase for phrase in names if phrase.box.top > heading.box.bottom]
        if own := _main_heading(below, top, usual):
            return f"{heading.text}: {own.text}"
    trails = (p for p in names if _BREADCRUMB.search(p.text) and p.box.top < top + _TITLE_BAR)
    if trail := next(trails, None):
        return trail.text
    if bar and heading and heading.text.lower() not in bar.text.lower():
        is_larger = heading.size > _LARGE * bar.size or heading.is_heading
        return f"{bar.text}: {heading.text}" if is_larger else bar.text
    found = bar or heading or _leftmost_of_a_bar(wordy, usual)
    return found.text if found else None


def _phrases(blocks: Sequence[Block]) -> Iterator[_Phrase]:
    for block in blocks:
        if block.kind in ("mark", "barcode", "time", "diagram"):
            continue
        for words in (run for line in block.lines for cell in line.cells for run in _runs(cell)):
            if box := around(word.box for word in words):
                sizes = [word.box.bottom - word.box.top for word in words if word.box]
                words = _without_icons(words)
                text = cell_text(words)
                is_plain = all(word.is_sure and not word.control for word in words)
                is_short = len(text) <= _LONGEST and len(words) <= _MOST_WORDS
                is_a_name = text[-1:] not in ":,;" and not (text.endswith(".") and len(words) > 4)
                is_a_name &= not re.search(r"\w:\w", text)
                yield _Phrase(
                    text,
                    box,
                    median(sizes),
                    block.kind == "heading",
                    is_plain and is_short and is_a_name,
                    block.kind in ("text", "heading"),
                )


def _without_turned(phrases: list[_Phrase]) -> list[_Phrase]:
    """The words of a sideways tab or an axis are tall, and would pass for large print."""

    def letter_shape(phrase: _Phrase) -> float:
        return (phrase.box.right - phrase.box.left) / len(phrase.text) / max(phrase.size, 1e-6)

    usual = median(map(letter_shape, phrases)) if phrases else 0
    return [phrase for phrase in phrases if letter_shape(phrase) > _TURNED * usual]


def _runs(cell: Sequence[Word]) -> Iterator[list[Word]]:
    """Two spaces part texts that stand side by side."""
    gaps = 0
    numbered = [(gaps := gaps + (1 if word.spaces > 1 else 0), word) for word in cell]
    return ([word for _, word in run] for _, run in groupby(numbered, key=lambda pair: pair[0]))


def _without_icons(words: list[Word]) -> list[Word]:
    places = [n for n, word in enumerate(words) if len(word.text) > 1 or word.text.isdigit()]
    first = 0 if words[0].text.isalpha() and words[0].is_sure else min(places, default=0)
    return words[first : max(places, default=len(words)) + 1]


def _below_the_status_bar(phrases: list[_Phrase]) -> list[_Phrase]:
    """A phone's has a clock at the very top."""
    clocks = (p for p in phrases[:6] if _CLOCK.match(p.text) and p.box.top < _TITLE_BAR / 3)
    clock = next(clocks, None)
    return [p for p in phrases if not clock or p.box.top > clock.box.bottom]


def _title_bar(wordy: list[_Phrase]) -> _Phrase | None:
    """The text of the first line that is alone on it, or in the middle between a few buttons."""
    line = _first_line(wordy)
    if len(line) > _MOST_IN_A_BAR or line[0].box.top > 2 * _TITLE_BAR:
        return None
    centred = (p for p in line if abs((p.box.left + p.box.right) / 2 - 0.5) < _OFF_CENTRE)
    own = next(centred, None) if line[1:] else line[0]
    return own if own and own.may_be_a_title else None


def _first_line(phrases: list[_Phrase]) -> list[_Phrase]:
    first = phrases[0]
    return [p for p in phrases if p is first or p.box.top <= first.box.bottom - first.size / 2]


def _main_heading(phrases: list[_Phrase], top: float, usual: float) -> _Phrase | None:
    """The first of the largest."""

    def stands_out(phrase: _Phrase) -> bool:
        is_high = phrase.box.top < top + _HEAD
        least = (1.05 if phrase.is_heading else _LARGE) if is_high else _VERY_LARGE
        is_a_figure = sum(map(str.isalpha, phrase.text)) < len(phrase.text) / 2
        return phrase.size > least * usual and (is_high or phrase.is_heading) and not is_a_figure

    def has_a_peer(phrase: _Phrase) -> bool:
        """Headings side by side are those of panels."""
        level = (p for p in phrases if abs(p.box.top - phrase.box.top) < phrase.size / 2)
        return sum(p.size > _ABOUT_AS_LARGE * phrase.size for p in level) > 1

    large = [phrase for phrase in phrases if stands_out(phrase) and not has_a_peer(phrase)]
    largest = max((phrase.size for phrase in large), default=0)
    return next((phrase for phrase in large if phrase.size > _ABOUT_AS_LARGE * largest), None)


def _leftmost_of_a_bar(wordy: list[_Phrase], usual: float) -> _Phrase | None:
    """A bar with one text on the left, and little else, far to the right."""
    left, *rest = sorted(_first_line(wordy), key=lambda phrase: phrase.box.left)
    is_apart = all(phrase.box.left > 0.7 for phrase in rest)
    return left if left.may_be_a_title and is_apart and left.size >= usual else None
