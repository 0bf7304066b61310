"""Find what lies near a box without a look at everything else on the page."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Generic, Protocol, TypeVar

from describe_batch.reader.shapes import Box

_SQUARE = 96  # pixels


class Placed(Protocol):
    @property
    def box(self) -> Box: ...


_P = TypeVar("_P", bound=Placed)


class Places(Generic[_P]):
    def __init__(self, items: Iterable[_P] = ()) -> None:
        self._items: dict[_P, None] = {}
        self._squares: defaultdict[tuple[int, int], list[_P]] = defaultdict(list)
        for item in items:
            self.add(item)

    def __iter__(self) -> Iterator[_P]:
        return iter(self._items)

    def add(self, item: _P) -> None:
        self._items[item] = None
        for square in _squares_of(item.box):
            self._squares[square].append(item)

    def remove(self, item: _P) -> None:
        del self._items[item]
        for square in _squares_of(item.box):
            self._squares[square].remove(item)

    def touching(self, box: Box) -> list[_P]:
        near = (item for square in _squares_of(box) for item in self._squares.get(square, ()))
        return [item for item in dict.fromkeys(near) if item.box.touches(box)]


def _squares_of(box: Box) -> Iterator[tuple[int, int]]:
    across = range(int(box.left // _SQUARE), int(box.right // _SQUARE) + 1)
    return product(across, range(int(box.top // _SQUARE), int(box.bottom // _SQUARE) + 1))
