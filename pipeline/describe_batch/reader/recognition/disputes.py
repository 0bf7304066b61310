"""Find where the two recognisers differ, and measure what speaks for each."""

import math
import re
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.recognition import lexicon, marks
from describe_batch.reader.recognition.opinion import MAYBE_A_SPACE, Letter, Opinion, spelt
from describe_batch.reader.recognition.signs import CJK, FOREIGN, UNREAD
from describe_batch.reader.recognition.words import Word

_PLAIN = str.maketrans("‘’“”–—−·●，：；（）！？［］｛｝｜µΩ∆", "''\"\"---••,:;()!?[]{}|μΩΔ")
_IDEOGRAPH = re.compile(r"[\u3000-\u30ff\u3400-\u9fff]")
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_COMPARABLE = _PLAIN | _RAISED
_LOOK_ALIKES = set("lI1|i!"), set("Oo0")
_ALL_BUT_SURE = 1e-4
_EASILY_MERGED = set("_ilt")
_NEAR_GAPS = 6  # on either side, which set the standard for one


class Readings(NamedTuple):
    """Of one line."""

    first: list[Word]
    second: Opinion
    ink: MatLike
    rise: int
    witness: str
    """A third reading, where the others differ."""


class Dispute(NamedTuple):
    start: int
    stop: int
    """Of the first reading's letters."""
    letters: list[Letter]
    """What the second reading has in their place. Of a space: the letter after it."""
    is_about_a_space: bool
    evidence: list[float]


class Comparison(NamedTuple):
    letters: list[Letter]
    """The first reading's."""
    partners: list[Letter | None]
    """For each of them, what the second reading has there."""
    disputes: list[Dispute]
    agreement: float


def odds(certainty: float) -> float:
    """As a logarithm, scaled to lie between -1 and 1."""
    certainty = min(max(certainty, _ALL_BUT_SURE), 1 - _ALL_BUT_SURE)
    return math.log(certainty / (1 - certainty)) / -math.log(_ALL_BUT_SURE)


def comparable(text: str) -> str:
    """Without the differences that neither recogniser can be trusted with."""
    return _IDEOGRAPH.sub(CJK, text.translate(_COMPARABLE))


def compare(readings: Readings) -> Comparison:
    ours, theirs = _letters_of(readings.first), readings.second.letters
    a, b = (comparable("".join(letter.text for letter in side)) for side in (ours, theirs))
    matcher = SequenceMatcher(None, a, b, autojunk=False)
    partners: list[Letter | None] = [None] * len(ours)
    found, agreement = [], matcher.ratio()
    for start, stop, first, last in _pieces(matcher):
        was, becomes = a[start:stop], b[first:last]
        if len(was) == len(becomes) or FOREIGN in becomes:
            partners[start:stop] = [theirs[first + max(becomes.find(FOREIGN), 0)]] * len(was)
        if was != becomes and not UNREAD & set(becomes):
            near = ours[max(start - (not was), 0) : stop + (not was)]
            around = theirs[max(first - 1, 0) : last + 1] or near
            certainties = [c.certainty for c in theirs[first:last]]
            certainties.append(
                readings.second.certainty_between(around[0].column, around[-1].column)
            )
            sure = min((c.certainty for c in near), default=0), min(certainties), 0
            evidence = _evidence(was, becomes, a[start - 1 : start], a[stop : stop + 1], sure)
            found.append(Dispute(start, stop, theirs[first:last], False, evidence))
    found += _about_spaces(readings, ours, partners, a)
    line = [
        agreement,
        readings.second.mono,
        math.log2(max(readings.rise, 1) / 12),
        1 / (len(a) + 1),
    ]
    witness = comparable(readings.witness)
    found = [
        d._replace(evidence=d.evidence + line + _testimony(witness, ours, d) + _sense(ours, d))
        for d in found
    ]
    found = [d for d in found if not _is_a_stutter(ours, d, witness)]
    return Comparison(ours, partners, found, agreement)


def _is_a_stutter(ours: list[Letter], dispute: Dispute, witness: str) -> bool:
    """The second recogniser reads a wide letter twice. It is believed only with a witness."""
    start, stop, letters, is_about_a_space, _ = dispute
    if is_about_a_space:
        return False
    before, after = (spelt(side) for side in (ours[:start], ours[stop:]))
    was, becomes = (
        before.rpartition(" ")[2] + spelt(middle) + after.partition(" ")[0]
        for middle in (ours[start:stop], letters)
    )
    if len(was) != len(becomes) and lexicon.is_a_slip(becomes) and not lexicon.is_a_slip(was):
        return True
    if start < stop or letters[0].text in _EASILY_MERGED:
        return False
    beside = {letter.text for letter in ours[max(start - 1, 0) : start + 1]}
    return {c.text for c in letters} <= beside and not _testimony(witness, ours, dispute)[1]


def _testimony(witness: str, ours: list[Letter], dispute: Dispute) -> list[float]:
    """Whether the third reading has what the first has there, and whether what the second has."""
    start, stop, letters, is_about_a_space, _ = dispute
    before = comparable("".join(c.text for c in ours[max(start - 2, 0) : start]))
    after = comparable("".join(c.text for c in ours[stop : stop + 2]))
    before, after = "\n" * (start < 2) + before, after + "\n" * (len(after) < 2)
    if is_about_a_space:
        choices = [" ", ""] if ours[start].space else ["", " "]
        ends = [" ?".join(map(re.escape, side)) for side in (before, after)]
        return [float(bool(re.search(space.join(ends), f"\n{witness}\n"))) for space in choices]
    choices = [comparable("".join(c.text for c in side)) for side in (ours[start:stop], letters)]
    return [float(before + text + after in f"\n{witness}\n".replace(" ", "")) for text in choices]


def _sense(ours: list[Letter], dispute: Dispute) -> list[float]:
    """How far the words that it touches are English, by each reading."""
    start, stop, letters, is_about_a_space, _ = dispute
    first = next((n for n in range(start - 1, 0, -1) if ours[n].space), 0)
    last = next((n for n in range(stop + 1, len(ours)) if ours[n].space), len(ours))
    if is_about_a_space:
        stop, letters = start + 1, [ours[start]._replace(space=not ours[start].space)]
    elif len(letters) == stop - start:
        first = start if ours[start].space else first
        last = stop if stop < len(ours) and ours[stop].space else last
        letters = [letters[0]._replace(space=ours[start].space)]
    choices = ours[first:last], [*ours[first:start], *letters, *ours[stop:last]]
    texts = [comparable(spelt(choice)) for choice in choices]
    are_known = [all(map(lexicon.is_known, text.split())) for text in texts]
    return [*map(lexicon.known_share, texts), *map(float, are_known)]


def _letters_of(words: list[Word]) -> list[Letter]:
    return [
        Letter(text, word.certainty, word.left + n * step, space=n == 0 and word is not words[0])
        for word in words
        for step in [(word.right - word.left) / max(len(word.text) - 1, 1)]
        for n, text in enumerate(word.text)
    ]


def _pieces(matcher: SequenceMatcher[str]) -> Iterator[tuple[int, int, int, int]]:
    """Letter by letter, where both readings have as many."""
    for _, start, stop, first, last in matcher.get_opcodes():
        if stop - start == last - first:
            yield from (
                (start + n, start + n + 1, first + n, first + n + 1) for n in range(stop - start)
            )
        else:
            yield start, stop, first, last


def _about_spaces(
    readings: Readings, ours: list[Letter], partners: list[Letter | None], text: str
) -> Iterator[Dispute]:
    for n, (own, before, after) in enumerate(
        zip(ours[1:], partners, partners[1:], strict=False), 1
    ):
        if not (before and after) or before is after or CJK in text[n - 1 : n + 1]:
            continue
        if 2 * after.space > 1 if own.space else after.space < MAYBE_A_SPACE:
            continue
        was, becomes = (" ", "") if own.space else ("", " ")
        certainty = min(own.certainty, ours[n - 1].certainty)
        sure = (
            certainty,
            1 - after.space if own.space else after.space,
            _gap_at(readings, before, after),
        )
        yield Dispute(n, n, [after], True, _evidence(was, becomes, text[n - 1], text[n], sure))


def _gap_at(readings: Readings, before: Letter, after: Letter) -> float:
    """How much wider it is than those near it, in capital heights."""
    left, right = marks.gap_between(readings.ink, before.column, after.column + readings.rise / 4)
    parts = np.array(marks.separate(readings.ink)).reshape(-1, 2)
    place = int(np.searchsorted(parts[:, 1], left))
    near = (parts[1:, 0] - parts[:-1, 1])[max(place - _NEAR_GAPS, 0) : place + _NEAR_GAPS]
    usual = np.quantile(near, 1 / 3) if len(near) > 2 else readings.rise / 8
    return float(min((right - left - usual) / max(readings.rise, 1), 1))


def _evidence(
    was: str, becomes: str, before: str, after: str, sure: tuple[float, ...]
) -> list[float]:
    first, second, gap = sure
    both, bare = set(was + becomes), unicodedata.normalize("NFD", becomes)
    is_swap = len(was) == len(becomes) == 1
    facts = [
        was == " ",
        becomes == " ",
        not was,
        not becomes,
        *(is_swap and both <= alike for alike in _LOOK_ALIKES),
        is_swap and was.lower() == becomes.lower(),
        bare != becomes,
        is_swap and unicodedata.normalize("NFD", was)[0] == bare[0] and bare != becomes,
        any(unicodedata.category(c) == "Sc" for c in becomes),
        "_" in becomes,
        "|" in becomes,
        not was.isascii(),
        not before,
        not after,
        *(test(text) for text in (was, becomes, before, after) for test in _CLASSES),
    ]
    sizes = [min(len(text), 4) / 2 for text in (was, becomes)]
    return [2 * odds(first), 2 * odds(second), 3 * gap, *sizes, *map(float, facts)]


_CLASSES = str.islower, str.isupper, str.isdigit, lambda text: text in list(".,:'")
