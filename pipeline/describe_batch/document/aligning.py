"""Pair the words of two readings of one picture, whichever order each took its panels in."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher, get_close_matches

from describe_batch.document.identifiers import bare, is_identifier

_SHORTEST_RUNS = 3, 3, 3, 3, 2, 2  # of equal words, in each pass
_ALIKE_BESIDE_A_PAIR = 0.5
_ALIKE_ANYWHERE = 0.74
_LONGEST_COMPARED = 200  # characters
_LONGEST_SPLIT = 4  # spaces in what the other reading has as one word


def partners(theirs: Sequence[str], ours: Sequence[str]) -> dict[int, int]:
    """For the place of each of their words that has a partner, the place of ours."""
    pairing = _Pairing(list(map(bare, theirs)), list(map(bare, ours)))
    for shortest in _SHORTEST_RUNS:
        pairing.pair_equal_runs(shortest)
    # A lone number is placed by the words around it, or two that are swapped would both be found.
    pairing.pair_equal_runs(1, with_identifiers=False)
    pairing.pair_enclosed()
    pairing.pair_equal_runs(1)
    pairing.pair_equal_runs(1)
    pairing.pair_neighbours(1)
    pairing.pair_neighbours(-1)
    pairing.pair_similar_identifiers()
    return pairing.pairs


class _Pairing:
    def __init__(self, theirs: list[str], ours: list[str]) -> None:
        self.pairs: dict[int, int] = {}
        self._theirs, self._ours = theirs, ours
        self._free = dict.fromkeys(range(len(ours)))
        self._ends = {-1: -1, len(theirs): len(ours)}  # they count as pairs

    def pair_equal_runs(self, shortest: int, with_identifiers: bool = True) -> None:
        theirs, ours = self._unpaired(), list(self._free)
        if not with_identifiers:
            theirs = [place for place in theirs if not is_identifier(self._theirs[place])]
        words = [self._theirs[n] for n in theirs], [self._ours[n] for n in ours]
        for start, first, size in SequenceMatcher(None, *words, False).get_matching_blocks():
            if size >= shortest:
                for n in range(size):
                    self._pair(theirs[start + n], ours[first + n])

    def pair_enclosed(self) -> None:
        """Identifiers that stand alone between the same two words in both readings."""
        for place in self._unpaired():
            before, after = self._beside(place, 1)
            if before is None or after != before + 2 or before + 1 not in self._free:
                continue
            if is_identifier(self._theirs[place]) and is_identifier(self._ours[before + 1]):
                self._pair(place, before + 1)

    def pair_neighbours(self, step: int) -> None:
        """Words that follow a pair, if they are alike or another pair follows them."""
        for place in self._unpaired()[::step]:
            before, after = self._beside(place, step)
            if before is None or (own := before + step) not in self._free:
                continue
            words = self._theirs[place][:_LONGEST_COMPARED], self._ours[own][:_LONGEST_COMPARED]
            if after == own + step or SequenceMatcher(None, *words).ratio() >= _ALIKE_BESIDE_A_PAIR:
                self._pair(place, own)

    def pair_similar_identifiers(self) -> None:
        free = {self._ours[n]: n for n in self._free if len(self._ours[n]) <= _LONGEST_COMPARED}
        for place in self._unpaired():
            word = self._theirs[place]
            if is_identifier(word) and (close := get_close_matches(word, free, 1, _ALIKE_ANYWHERE)):
                self._pair(place, free.pop(close[0]))

    def _beside(self, place: int, step: int) -> list[int | None]:
        return [self.pairs.get(n, self._ends.get(n)) for n in (place - step, place + step)]

    def _unpaired(self) -> list[int]:
        return [place for place in range(len(self._theirs)) if place not in self.pairs]

    def _pair(self, theirs: int, ours: int) -> None:
        self.pairs[theirs] = ours
        del self._free[ours]


def differ_only_in_spacing(
    theirs: Sequence[str], ours: Sequence[str], pair: tuple[int, int]
) -> bool:
    """Whether one reading has as one word what the other has as several."""
    return bool(_runs_through(theirs, pair[0]) & _runs_through(ours, pair[1]))


def unspaced(words: Sequence[str]) -> str:
    """A space between digits stays, since it parts two numbers."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words))


def _runs_through(words: Sequence[str], place: int) -> set[str]:
    """Without their spaces."""
    starts = range(max(place - _LONGEST_SPLIT, 0), place + 1)
    stops = range(place + 1, place + _LONGEST_SPLIT + 2)
    runs = (unspaced(words[start:stop]) for start in starts for stop in stops)
    return {bare(run) for run in runs}
