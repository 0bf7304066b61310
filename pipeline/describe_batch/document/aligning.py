"""Pair the words of two readings of one picture, whichever order each took its panels in."""

from collections.abc import Sequence
from difflib import SequenceMatcher, get_close_matches

from describe_batch.document.identifiers import bare, is_identifier

_SHORTEST_RUNS = 3, 3, 3, 3, 2, 2, 1, 1  # of equal words, in each pass
_ALIKE_BESIDE_A_PAIR = 0.5
_ALIKE_ANYWHERE = 0.74
_LONGEST_COMPARED = 200  # characters


def partners(theirs: Sequence[str], ours: Sequence[str]) -> dict[int, int]:
    """For the place of each of their words that has a partner, the place of ours."""
    pairing = _Pairing(list(map(bare, theirs)), list(map(bare, ours)))
    for shortest in _SHORTEST_RUNS:
        pairing.pair_equal_runs(shortest)
    pairing.pair_neighbours(1)
    pairing.pair_neighbours(-1)
    pairing.pair_similar_identifiers()
    return pairing.pairs


class _Pairing:
    def __init__(self, theirs: list[str], ours: list[str]) -> None:
        self.pairs: dict[int, int] = {}
        self._theirs, self._ours = theirs, ours
        self._free = dict.fromkeys(range(len(ours)))

    def pair_equal_runs(self, shortest: int) -> None:
        theirs, ours = self._unpaired(), list(self._free)
        words = [self._theirs[n] for n in theirs], [self._ours[n] for n in ours]
        for start, first, size in SequenceMatcher(None, *words, False).get_matching_blocks():
            if size >= shortest:
                for n in range(size):
                    self._pair(theirs[start + n], ours[first + n])

    def pair_neighbours(self, step: int) -> None:
        """Words that follow a pair, if they are alike or another pair follows them."""
        # The readings' ends count as pairs.
        ends = {-1: -1, len(self._theirs): len(self._ours)}
        for place in self._unpaired()[::step]:
            before, after = (self.pairs.get(n, ends.get(n)) for n in (place - step, place + step))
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

    def _unpaired(self) -> list[int]:
        return [place for place in range(len(self._theirs)) if place not in self.pairs]

    def _pair(self, theirs: int, ours: int) -> None:
        self.pairs[theirs] = ours
        del self._free[ours]


def differ_only_in_spacing(
    theirs: Sequence[str], ours: Sequence[str], pair: tuple[int, int]
) -> bool:
    """Whether one reading has as one word what the other has as several."""
    near = [
        "".join(words[max(place - 3, 0) : place + 4])
        for words, place in zip((theirs, ours), pair, strict=True)
    ]
    return bare(theirs[pair[0]]) in bare(near[1]) and bare(ours[pair[1]]) in bare(near[0])
