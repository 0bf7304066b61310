"""Settle each dispute between the recognisers, and say how likely each word then is to be right.

Both decisions are made by small models that `training/judge.py` fits.
"""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from describe_batch.reader.networks import OWN_WEIGHTS
from describe_batch.reader.recognition import lexicon
from describe_batch.reader.recognition.disputes import (
    Comparison,
    Dispute,
    Readings,
    comparable,
    compare,
    odds,
)
from describe_batch.reader.recognition.opinion import Letter, spelt
from describe_batch.reader.recognition.signs import CJK, FOREIGN
from describe_batch.reader.recognition.words import Word

_LIKELY = 0.8
_PICTURE = re.compile(r"[\u2460-\u24ff\u25a0-\u25ce\u25d0-\u25ff]")  # what icons are read as


class Settled(NamedTuple):
    letter: Letter
    partner: Letter | None
    verdict: float = 1
    """How sure the judge was, if there was a dispute."""


class Judge:
    @cached_property
    def _weights(self) -> dict[str, NDArray[np.float32]]:
        with np.load(OWN_WEIGHTS / "judge.npz") as arrays:
            return dict(arrays)

    def words_of(self, readings: Readings) -> list[Word]:
        """Their certainty is the chance that they are right."""
        comparison = compare(readings)
        verdicts = self._likely("dispute", [dispute.evidence for dispute in comparison.disputes])
        for place, dispute in enumerate(comparison.disputes):
            if _mends_a_stray_one(comparison, dispute):
                verdicts[place] = max(verdicts[place], _LIKELY)
        words = settled(comparison, verdicts)
        evidence = [evidence_of(word, readings, comparison) for word in words]
        likely = self._likely("word", evidence)
        judged = (_word(*found, readings.first) for found in zip(words, likely, strict=True))
        return [word for word in judged if not _PICTURE.fullmatch(word.text)]

    def _likely(self, model: str, evidence: list[list[float]]) -> list[float]:
        if not evidence:
            return []
        inner, outer = self._weights[f"{model}_inner"], self._weights[f"{model}_outer"]
        scores = np.tanh(np.array(evidence) @ inner[:-1] + inner[-1]) @ outer[:-1] + outer[-1]
        return list((1 / (1 + np.exp(-scores))).tolist())


def _mends_a_stray_one(comparison: Comparison, dispute: Dispute) -> bool:
    """Drawn pages are full of random identifiers. Real words seldom have a lone 1 in them."""
    if [(c.text, c.certainty > _LIKELY) for c in dispute.letters] != [("l", True)]:
        return False
    before, after = comparison.letters[: dispute.start], comparison.letters[dispute.start :]
    is_lone = not (before and before[-1].text.isdigit())
    return dispute.stop > dispute.start and bool(
        is_lone and re.match("1[g-z][a-z]", spelt(after[:3]))
    )


def settled(comparison: Comparison, verdicts: Sequence[float]) -> list[list[Settled]]:
    """The letters of each word. A verdict is the chance that the second reading is the better."""
    line = list(map(Settled, comparison.letters, comparison.partners))
    judged = zip(comparison.disputes, verdicts, strict=True)
    for dispute, verdict in sorted(judged, key=lambda d: (d[0].is_about_a_space, d[0][:2]))[::-1]:
        start, stop, letters = dispute[:3]
        if 2 * verdict > 1 and dispute.is_about_a_space:
            line[start] = line[start]._replace(
                letter=line[start].letter._replace(space=not comparison.letters[start].space)
            )
        elif 2 * verdict > 1:
            line[start : stop + 1] = _replaced(line[start:stop], line[stop : stop + 1], letters)
            stop = start + len(letters)
        is_between = start == stop
        for n in range(max(start - is_between, 0), min(stop + is_between, len(line))):
            line[n] = line[n]._replace(verdict=min(line[n].verdict, max(verdict, 1 - verdict)))
    words: list[list[Settled]] = []
    for entry in line:
        if not words or 2 * entry.letter.space > 1:
            words.append([])
        words[-1].append(entry)
    return words


def _replaced(old: list[Settled], after: list[Settled], letters: list[Letter]) -> list[Settled]:
    """With the letter after them. Unless one letter takes another's place, spaces change too."""
    if len(old) == len(letters):
        return [Settled(old[0].letter._replace(text=letters[0].text), letters[0]), *after]
    if after and (partner := after[0].partner):
        after = [after[0]._replace(letter=after[0].letter._replace(space=partner.space))]
    return [*(Settled(letter, letter) for letter in letters), *after]


def evidence_of(word: list[Settled], readings: Readings, comparison: Comparison) -> list[float]:
    text = "".join(entry.letter.text for entry in word)
    partners = [entry.partner for entry in word if entry.partner]
    agreed = [
        e for e in word if e.partner and comparable(e.letter.text) == comparable(e.partner.text)
    ]
    left, right = word[0].letter.column, word[-1].letter.column
    return [
        2 * odds(min(entry.letter.certainty for entry in word)),
        2 * odds(min((partner.certainty for partner in partners), default=0)),
        2
        * odds(
            readings.second.certainty_between(left - readings.rise / 2, right + readings.rise / 2)
        ),
        2 * odds(min(entry.verdict for entry in word)),
        len(agreed) / len(word),
        len(agreed) == len(word),
        comparable(text) in comparable(readings.witness).split(),
        comparison.agreement,
        math.log(len(text)) / 2,
        1 / (len(comparison.letters) + 1),
        math.log2(max(readings.rise, 1) / 12),
        readings.second.mono,
        lexicon.is_known(comparable(text)),
        lexicon.known_share(text),
        text.isalpha(),
        text[1:].islower() or text.isupper(),
        text.isdigit(),
        text.isascii(),
        CJK in comparable(text),
        not any(map(str.isalnum, text)),
    ]


def _word(word: list[Settled], likely: float, first: list[Word]) -> Word:
    letters = [entry.letter for entry in word]
    partners = [entry.partner for entry in word if entry.partner]
    left, right = letters[0].column, letters[-1].column
    return Word(
        "".join(letter.text for letter in letters),
        likely,
        max([likely, *(word.mean for word in first if word.left <= right and left <= word.right)]),
        left,
        right,
        foreign=max((p.certainty for p in partners if p.text == FOREIGN), default=0),
    )
