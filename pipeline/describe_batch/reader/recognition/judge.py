"""Settle each difference between our reading and PP-OCR's.

Both recognisers say how likely each version is, and the lexicon whether it is English. The
weighted sum of these logarithms decides, and its size says how sure the decision is.
"""

import math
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

_OF_SPACES = 0.4  # of the trust in PP-OCR, which often drops a space
_OF_UNDERSCORES = 0.04
_OF_RARE_SIGNS = 0.2  # which it drops
_RARE_SIGNS = frozenset("₺₹₩₽₱₪₫₴฿⌘⌥⇧")
# Our recogniser tells the case of these by the detector's cap height, which short texts mislead.
_SAME_IN_BOTH_CASES = frozenset("cosuvwxz")
_OF_SIZES = 0.3  # of the trust in it
_MOST_EVIDENCE = 9  # from one recogniser
_OF_ENGLISH = 4
_EVEN = 2.8  # evidence with which a decision is as likely wrong as right
_AGREED = 0.15  # times the doubt that both have of a letter on which they agree


class Difference(NamedTuple):
    ours: slice
    theirs: slice


def judged(ours: Letters, own: Lattice, other: Lattice, trust: Trust) -> Letters:
    """`ours` is the best of `own`. Each letter's certainty is the chance that it is right."""
    theirs = other.best()
    settled = [letter._replace(certainty=1 - _AGREED * (1 - letter.certainty)) for letter in ours]
    for difference in reversed(list(_differences(ours, theirs))):
        was, becomes = ours[difference.ours], theirs[difference.theirs]
        evidence = _evidence_for_theirs(difference, (ours, theirs), (own, other), trust)
        certainty = 1 / (1 + math.exp(_EVEN - abs(evidence)))
        chosen = becomes if evidence > 0 else was
        start, stop = difference.ours.start, difference.ours.stop
        if len(was) == len(becomes):  # our places are the finer
            chosen = [a._replace(text=b.text) for a, b in zip(was, chosen, strict=True)]
        settled[start:stop] = (letter._replace(certainty=certainty) for letter in chosen)
        if not chosen:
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
    difference: Difference,
    letters: tuple[Letters, Letters],
    lattices: tuple[Lattice, Lattice],
    trust: Trust,
) -> float:
    ours, theirs = letters
    was, becomes = spelt(ours[difference.ours]), spelt(theirs[difference.theirs])
    against = _cost_of(becomes, difference.ours, ours, lattices[0])
    in_favour = _cost_of(was, difference.theirs, theirs, lattices[1])
    before = spelt(ours[: difference.ours.start]).rpartition(" ")[2]
    after = spelt(ours[difference.ours.stop :]).partition(" ")[0]
    if was.strip(" _") == becomes.strip(" _"):
        # PP-OCR takes an underscore for a space, or for nothing.
        in_favour *= _OF_UNDERSCORES if "_" in before[-1:] + was + after[:1] else _OF_SPACES
    if not becomes and _RARE_SIGNS.issuperset(was):
        in_favour *= _OF_RARE_SIGNS
    if was.lower() == becomes.lower() and was.lower() in _SAME_IN_BOTH_CASES:
        against *= _OF_SIZES
    english = lexicon.plausibility(before + becomes + after) - lexicon.plausibility(
        before + was + after
    )
    return trust.other * in_favour - trust.own * against + _OF_ENGLISH * english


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
