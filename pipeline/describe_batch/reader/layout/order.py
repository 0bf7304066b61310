"""Put a page's pieces in reading order: down the page, and column by column where it has them."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from describe_batch.reader.geometry import bands, gaps, split_at
from describe_batch.reader.places import Placed

_P = TypeVar("_P", bound=Placed)
_Gutters = list[tuple[float, float]]


def in_reading_order(
    pieces: Sequence[_P], narrowest: float, ends_panels: Callable[[Sequence[_P]], bool]
) -> Iterator[_P]:
    """`ends_panels` says of a band whether every panel that it is in ends with it."""
    waiting = [list(pieces)]
    while waiting:
        own = waiting.pop()
        if len(parts := _runs(own, narrowest, ends_panels)) == 1:
            parts = split_at(own, [(left + right) / 2 for left, right in gaps(own, narrowest)])
        if len(parts) == 1:
            yield from sorted(own, key=lambda piece: (piece.box.top, piece.box.left))
        else:
            waiting += reversed(parts)


def _runs(
    pieces: list[_P], narrowest: float, ends_panels: Callable[[Sequence[_P]], bool]
) -> list[list[_P]]:
    """The pieces in stretches from top to bottom, each with one gutter that runs all through it."""
    runs: list[list[_P]] = []
    gutters: _Gutters = []
    above: list[_P] = []
    for band in bands(pieces):
        gutters = _left_open(gutters, band, narrowest)
        if gutters and not ends_panels(above):
            runs[-1] += band
        else:
            gutters = gaps(band, narrowest)
            runs.append(_taken_back(runs, gutters, narrowest, ends_panels) + band)
            gutters = _left_open(gutters, runs[-1], narrowest)
        above = band
    return runs


def _taken_back(
    runs: list[list[_P]],
    gutters: _Gutters,
    narrowest: float,
    ends_panels: Callable[[Sequence[_P]], bool],
) -> list[_P]:
    """A column may start higher than its neighbour, with lines that stand alone."""
    taken: list[_P] = []
    while runs and len(runs[-1]) == 1 and not ends_panels(runs[-1]):
        if not (gutters := _left_open(gutters, runs[-1], narrowest)):
            break
        taken[:0] = runs.pop()
    return taken


def _left_open(gutters: _Gutters, pieces: Sequence[Placed], narrowest: float) -> _Gutters:
    for box in (piece.box for piece in pieces):
        sides = (
            own
            for left, right in gutters
            for own in ((left, min(right, box.left)), (max(left, box.right), right))
        )
        gutters = [(left, right) for left, right in sides if right - left >= narrowest]
    return gutters
