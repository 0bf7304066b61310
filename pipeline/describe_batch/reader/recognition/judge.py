"""Settle each difference between our reading and PP-OCR's.

Both recognisers say how likely each version is, and the lexicon whether it is English. The
weighted sum of these logarithms decides, and its size says how sure the decision is.
"""

import math
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from describe_batch.reader.recognition import lexicon
from describe_batch.reader.recognition.ctc import Lattice, Letter, Letters, spelt
from describe_batch.reader.recognition.spelling import ALIKE


class Trust(NamedTuple):
    """The weights of what our recogniser says, and of what PP-OCR says."""

    own: float
    other: float


ON_SCREENS = Trust(0.9, 0.9)
ON_PHOTOS = Trust(0.25, 1)

# Of the trust in PP-OCR:
_OF_SPACES = 0.4  # which it often drops
_OF_UNDERSCORES = 0.04  # which it takes for spaces, or for nothing
_OF_RARE_CHARACTERS = 0.2  # which it drops, or takes for commoner ones
# Of the trust in our recogniser:
_OF_SIZES = 0.3  # it tells case by the detector's cap height, which short texts mislead

_RARE = re.compile("[₺₹₩₽₱₪₫₴฿⌘⌥⇧\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u021b\u1ea0-\u1ef9]")
_SAME_IN_BOTH_CASES = frozenset("cosuvwxz")
_CAMEL_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
_TERM = re.compile(r"[-+.<>~$¢-¥₠-₿]?\d(?:[\d.,:]*\d)?%?|\w+")  # a number has its signs
_BETWEEN_TERMS = 0.7  # the least certainty of a sign or space that changes no word or number
_MOST_EVIDENCE = 9  # from one recogniser
_OF_ENGLISH = 4
_EVEN = 2.8  # evidence with which a decision is as likely wrong as right
_AGREED = 0.15  # times the doubt that both have of a letter on which they agree


class Difference(NamedTuple):
    ours: slice
    theirs: slice


class _Versions(NamedTuple):
    """The two readings of a difference, with the rest of the words that it touches."""

    before: str
    ours: str
    theirs: str
    after: str

    @property
    def wholes(self) -> tuple[str, str]:
        return self.before + self.ours + self.after, self.before + self.theirs + self.after

    @property
    def is_between_terms(self) -> bool:
        """Whether one has a sign or a space more, and the same words and numbers."""
        ours, theirs = map(_TERM.findall, self.wholes)
        return ours == theirs and not (self.ours.strip() and self.theirs.strip())

    @property
    def stands_apart(self) -> bool:
        """Whether it is a word of its own, as an icon beside a label is."""
        shorter, longer = sorted((whole.split() for whole in self.wholes), key=len)
        return len(shorter) < len(longer) and set(shorter) <= set(longer)


def judged(ours: Letters, own: Lattice, other: Lattice, trust: Trust) -> Letters:
    """`ours` is the best of `own`. Each letter's certainty is the chance that it is right."""
    theirs = other.best()
    settled = [letter._replace(certainty=1 - _AGREED * (1 - letter.certainty)) for letter in ours]
    for difference in reversed(list(_differences(ours, theirs))):
        was, becomes = ours[difference.ours], theirs[difference.theirs]
        start, stop = difference.ours.start, difference.ours.stop
        before, after = spelt(ours[:start]).rpartition(" ")[2], spelt(ours[stop:]).partition(" ")[0]
        versions = _Versions(before, spelt(was), spelt(becomes), after)
        against = _cost_of(versions.theirs, difference.ours, ours, own)
        in_favour = _cost_of(versions.ours, difference.theirs, theirs, other)
        evidence = _evidence_for_theirs(versions, against, in_favour, trust)
        certainty = 1 / (1 + math.exp(_EVEN - abs(evidence)))
        if versions.is_between_terms:
            certainty = max(certainty, _BETWEEN_TERMS)
        chosen = becomes if evidence > 0 else was
        if len(was) == len(becomes):  # our places are the finer
            chosen = [a._replace(text=b.text) for a, b in zip(was, chosen, strict=True)]
        settled[start:stop] = (letter._replace(certainty=certainty) for letter in chosen)
        if not chosen and not versions.stands_apart:
            for n in range(max(start - 1, 0), min(start + 1, len(settled))):
                if settled[n].text != " ":
                    settled[n] = settled[n]._replace(certainty=min(settled[n].certainty, certainty))
    return settled


def _differences(ours: Letters, theirs: Letters) -> Iterator[Difference]:
    """Letter by letter, where both have as many."""
    a, b = (spelt(letters).translate(ALIKE) for letters in (ours, theirs))
    for kind, start, stop, first, last in SequenceMatcher(None, a, b, False).get_opcodes():
        if stop - start != last - first:
            yield Difference(slice(start, stop), slice(first, last))
        elif kind != "equal":
            for n, m in zip(range(start, stop), range(first, last), strict=True):
                yield Difference(slice(n, n + 1), slice(m, m + 1))


def _evidence_for_theirs(
    versions: _Versions, against: float, in_favour: float, trust: Trust
) -> float:
    """From what our recogniser has `against` their version, and PP-OCR `in_favour` of it."""
    before, ours, theirs, after = versions
    if ours.strip(" _") == theirs.strip(" _"):
        in_favour *= _OF_UNDERSCORES if "_" in before[-1:] + ours + after[:1] else _OF_SPACES
    if _RARE.search(ours):
        in_favour *= _OF_RARE_CHARACTERS
    if ours.strip() == theirs.strip().swapcase() and ours.strip().lower() in _SAME_IN_BOTH_CASES:
        against *= _OF_SIZES
    near = _CAMEL_HUMP.split(before)[-1]  # an identifier's earlier parts would dilute the evidence
    as_ours, as_theirs = (lexicon.plausibility(near + own + after) for own in (ours, theirs))
    return trust.other * in_favour - trust.own * against + _OF_ENGLISH * (as_theirs - as_ours)


def _cost_of(text: str, place: slice, letters: Letters, lattice: Lattice) -> float:
    """How much less likely a recogniser finds this text than the letters that it read there."""
    first, last = max(place.start - 2, 0), min(place.stop + 2, len(letters))
    start = _between(letters[first - 1], letters[first]) if first else lattice.start
    end = lattice.start + lattice.step * len(lattice.chances)
    stop = _between(letters[last - 1], letters[last]) if last < len(letters) else end
    near = lattice.between(start + lattice.step / 4, stop - lattice.step / 4)
    before, after = spelt(letters[first : place.start]), spelt(letters[place.stop : last])
    own, changed = (
        near.log_likelihood((before + middle + after).strip())
        for middle in (spelt(letters[place]), text)
    )
    return min(own - changed, _MOST_EVIDENCE)


def _between(a: Letter, b: Letter) -> float:
    return (a.place + b.place) / 2
