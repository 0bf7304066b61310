"""Say of the end of a line which thing it points at, and whether it has a head."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.drawings.maps import Map
from describe_batch.reader.drawings.things import Things
from describe_batch.reader.masks import set_in

BEARING = 8
"""The cells over which a direction is measured."""
# Chances:
_HEAD = 0.3
_TAIL = 0.5
_A_TRACE = 0.05
_AN_END = 0.2  # of a head or a tail
# In cells of the maps:
_TO_A_PEAK = 6
_AHEAD = 10  # from where a line fades out to its node
_FAR_AHEAD = 24  # from a head or a tail to its node
_TO_A_FRAME = 14
_BESIDE = 5
_NEARER = 3
_WIDENING = 1 / 8  # of the cone in which it looks ahead
_ASIDE = 1.6  # times as far, for a thing that is not straight ahead


@dataclass(frozen=True, eq=False)
class End:
    thing: int
    """0 if it ends at none."""
    head: float
    tail: float
    """The chances that it has a head, and that the connector ends without one."""

    @property
    def has_head(self) -> bool:
        return self.head > _HEAD

    @property
    def is_sure(self) -> bool:
        """Whether the connector ends here, and does not only fade out."""
        return self.has_head or self.tail > _TAIL


class Ends:
    def __init__(self, maps: MatLike, things: Things) -> None:
        self._things = things
        self._heads, self._tails = _peaks_of(maps[Map.HEAD]), _peaks_of(maps[Map.TAIL])

    def at_last(self, points: MatLike, is_first_an_end: bool) -> End:
        """The end of a line at its last point."""
        head, tail = (_peak_at(points, is_first_an_end, own) for own in (self._heads, self._tails))
        is_an_end = head + tail > _AN_END
        node, to_node = _ahead(points, self._things.nodes, _FAR_AHEAD if is_an_end else _AHEAD)
        other, to_other = _ahead(points, self._things.others, _TO_A_FRAME)
        is_other_nearer = to_node > max(to_other + _NEARER, _BESIDE)
        return End(other if is_an_end and is_other_nearer else node, head, tail)


def bearing_of(points: MatLike) -> MatLike:
    """At the last point, as a unit vector."""
    step = points[-1] - points[-BEARING:][0]
    return np.asarray(step / (np.hypot(*step) or 1))


def values_at(cells: MatLike, points: MatLike) -> MatLike:
    x, y = np.round(points).astype(int).T
    return np.asarray(cells[y.clip(0, len(cells) - 1), x.clip(0, cells.shape[1] - 1)])


def _peaks_of(chances: MatLike) -> MatLike:
    """The x, y and chance of each."""
    is_peak = (chances > _A_TRACE) & (chances == cv2.dilate(chances, np.ones((5, 5), np.uint8)))
    y, x = set_in(is_peak)
    return np.column_stack([x, y, chances[y, x]])


def _peak_at(points: MatLike, is_first_an_end: bool, peaks: MatLike) -> float:
    """On a short line, that of the other end is near too."""
    own, other = (np.hypot(*(peaks[:, :2] - points[n]).T) for n in (-1, 0))
    is_own = own < _TO_A_PEAK
    if is_first_an_end:
        is_own &= own <= other
    return float(peaks[is_own, 2].max(initial=0))


def _ahead(points: MatLike, things: MatLike, reach: int) -> tuple[int, float]:
    """The first thing that the line points at, or 0, and how far off that is."""
    bearing, steps = bearing_of(points), np.arange(reach)[:, None]
    straight = points[-1] + bearing * steps
    aside = np.array([-bearing[1], bearing[0]]) * np.minimum(steps, _BESIDE - 1 + _WIDENING * steps)
    met = values_at(things, np.vstack([straight, straight - aside, straight + aside]))
    distances = np.where(met > 0, np.vstack([steps, *[_ASIDE * steps] * 2]).ravel(), math.inf)
    return int(met[distances.argmin()]), float(distances.min())
