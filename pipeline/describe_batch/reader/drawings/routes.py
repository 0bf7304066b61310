"""Follow connectors from end to end, going on at each crossing or fork as straight as can be."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.document.model import Sign
from describe_batch.reader.drawings.maps import Map
from describe_batch.reader.drawings.skeleton import Branch, branches_of
from describe_batch.reader.drawings.things import Things

_ON_A_LINE = 0.4
_SURE_LINE = 0.75  # its mean chance
# Chances of a head:
_HEAD = 0.5
_A_TRACE = 0.05
_NO_HEAD = 0.3
_SURE_HEAD = 0.85
_LIKELIER = 0.5
_A_TAIL = 0.5
_AN_END = 0.35  # of a head or a tail
# In cells of the maps:
_CLEAR_OF_NODES = 2
_SPUR = 5
_BEARING = 8  # over which a direction is measured
_AHEAD = 10  # from where a line stops to its node
_FAR_AHEAD = 24  # from a head or a tail
_TO_OTHERS = 14
_NEARER = 3
_CONE = 8
_ASIDE = 1.6
_BESIDE = 5
_TO_A_HEAD = 6
_APPROACH = 2.5  # by which a line comes nearer to a node, over `_BEARING`
_HUB = 7  # from a node to where several of its connectors meet
_LONGEST_GAP = 45
_SHORTEST_LOOP = 25
_MOST_BRANCHES = 400
_MOST_JUNCTIONS = 6  # on a route
# In degrees:
_SHARPEST_TURN = 105
_STRAIGHT = 35
_BRIDGED = 22
# What it costs that both ends have a head, or neither. It outweighs the right angle of a fork.
_ALIKE_ENDS = 120
_CLEARLY_BETTER = 25


@dataclass(frozen=True, eq=False)
class End:
    node: int
    """0 if it ends at none."""
    head: float
    tail: float
    """The chances that it has a head, and that the connector ends without one."""

    @property
    def has_head(self) -> bool:
        return self.head > _HEAD


class Route(NamedTuple):
    start: End
    end: End
    points: MatLike
    turns: float
    has_forks: bool

    @property
    def sign(self) -> Sign | None:
        """None if it is unclear which ends have a head, or if only its start has one."""
        if min(self.start.head, self.end.head) > _SURE_HEAD:
            return "<->"
        if max(self.start.head, self.end.head) < _NO_HEAD:
            return "--" if min(self.start.tail, self.end.tail) > _A_TAIL else None
        return "->" if self.end.has_head and self.end.head - self.start.head > _LIKELIER else None


class Traced(NamedTuple):
    routes: list[Route]
    """From node to node. One with one head has it at its end."""
    loose_ends: int
    """Of connectors that could not be followed."""


_Tip = tuple[int, int]
"""A branch's number, and 0 for its first point or 1 for its last."""


def traced(maps: MatLike, things: Things) -> Traced:
    distance = cv2.distanceTransform((things.nodes == 0).view(np.uint8), cv2.DIST_L2, 3)
    lines = (maps[Map.LINE] > _ON_A_LINE) & (distance > _CLEAR_OF_NODES)
    branches = branches_of(lines.view(np.uint8))
    if len(branches) > _MOST_BRANCHES:
        return Traced([], 0)
    parts = [part for branch in branches for part in _split_at_nodes(branch, distance)]
    web = _Web(parts, maps, things, distance)
    chosen: dict[frozenset[End], Route] = {}
    for tip in web.ends:
        if route := _best(list(web.routes_from(tip))):
            chosen.setdefault(frozenset([route.start, route.end]), route)
    routes = [route for route in map(_forward, chosen.values()) if _is_sure(route, maps)]
    used = {end for route in routes for end in route[:2]}
    loose = [end for end in web.ends.values() if end not in used and (end.node or end.has_head)]
    return Traced(routes, len(loose))


class _Web:
    def __init__(
        self, branches: list[Branch], maps: MatLike, things: Things, distance: MatLike
    ) -> None:
        self._branches, self._nodes, self._others = branches, things.nodes, things.others
        self._distance = distance
        self._heads, self._tails = _peaks_of(maps[Map.HEAD]), _peaks_of(maps[Map.TAIL])
        self._meeting = defaultdict[int, list[_Tip]](list)
        self._junction_of: dict[_Tip, int] = {}
        self.ends: dict[_Tip, End] = {}
        for number, branch in enumerate(branches):
            ends = [self._end((number, side)) for side in (0, 1)]
            free = [end for end, own in zip(ends, branch.junctions, strict=True) if not own]
            if len(branch.points) < _SPUR and free and not all(end.node for end in free):
                continue
            for side, junction in enumerate(branch.junctions):
                if junction:
                    self._join(junction, (number, side))
                else:
                    self.ends[number, side] = ends[side]
        self._open_junctions()
        self._bridge_gaps()

    def routes_from(self, start: _Tip) -> Iterator[Route]:
        stack: list[tuple[list[_Tip], float, bool]] = [([start], 0, False)]
        for _ in range(_MOST_BRANCHES):
            if not stack:
                return
            entered, turns, has_forks = stack.pop()
            leaving = entered[-1][0], 1 - entered[-1][1]
            if leaving in self.ends:
                points = np.vstack([self._outward(tip)[::-1] for tip in entered])
                yield Route(self.ends[start], self.ends[leaving], points, turns, has_forks)
            elif len(entered) <= _MOST_JUNCTIONS:
                meeting = self._meeting[self._junction_of[leaving]]
                for tip in (t for t in meeting if t[0] not in {number for number, _ in entered}):
                    turn = _angle(self._bearing(leaving), -self._bearing(tip))
                    if len(meeting) == 2:
                        stack.append(([*entered, tip], turns, has_forks))
                    elif turn < _SHARPEST_TURN:
                        is_a_fork = len(meeting) % 2 == 1
                        stack.append(([*entered, tip], turns + turn, has_forks or is_a_fork))

    def _join(self, junction: int, tip: _Tip) -> None:
        self._meeting[junction].append(tip)
        self._junction_of[tip] = junction

    def _open_junctions(self) -> None:
        """Branches end where they all come together at a node, and where the others were spurs."""
        for tips in self._meeting.values():
            ends = {tip: self._end(tip) for tip in tips}
            x, y = np.mean([self._outward(tip)[-1] for tip in tips], axis=0).round().astype(int)
            near = self._nodes[max(y - _HUB, 0) : y + _HUB + 1, max(x - _HUB, 0) : x + _HUB + 1]
            if len(tips) == 1:
                self.ends |= ends
            elif len(nodes := np.unique(near[near > 0])) == 1:
                inward = {
                    tip: replace(end, node=int(nodes[0]))
                    for tip, end in ends.items()
                    if end.node == nodes[0] or self._approaches(tip)
                }
                stubs = [tip for tip in tips if len(self._outward(tip)) < _HUB + _SPUR]
                if len(inward) > 1 and inward.keys() | stubs == set(tips):
                    self.ends |= inward

    def _approaches(self, tip: _Tip) -> bool:
        distances = _at(self._distance, self._outward(tip)[-_BEARING:])
        return bool(distances[0] - distances[-1] > _APPROACH)

    def _bridge_gaps(self) -> None:
        """Between ends at no node that face each other, as across a label."""
        loose = [tip for tip, end in self.ends.items() if not end.node and not end.has_head]
        gaps = []
        for a, b in combinations(loose, 2):
            gap = self._outward(b)[-1] - self._outward(a)[-1]
            bend = max(_angle(self._bearing(a), gap), _angle(self._bearing(b), -gap))
            length = float(np.hypot(*gap))
            if a[0] != b[0] and (length < _BESIDE or (length < _LONGEST_GAP and bend < _BRIDGED)):
                gaps.append((length + bend, a, b))
        for number, (_, *tips) in enumerate(sorted(gaps), 1):
            if all(tip in self.ends for tip in tips):
                for tip in tips:
                    del self.ends[tip]
                    self._join(-number, tip)

    def _end(self, tip: _Tip) -> End:
        head, tail = self._peak_at(tip, self._heads), self._peak_at(tip, self._tails)
        is_an_end = head + tail > _AN_END
        node, to_node = self._ahead(tip, self._nodes, _FAR_AHEAD if is_an_end else _AHEAD)
        other, to_other = self._ahead(tip, self._others, _TO_OTHERS)
        if is_an_end and other and to_node > max(to_other + _NEARER, _BESIDE):
            node = other
        return End(node, head, tail)

    def _peak_at(self, tip: _Tip, peaks: MatLike) -> float:
        """On a short line, that of the other end is near too."""
        points = self._outward(tip)
        own, other = (np.hypot(*(peaks[:, :2] - points[n]).T) for n in (-1, 0))
        is_free = not self._branches[tip[0]].junctions[1 - tip[1]]
        return float(peaks[(own < _TO_A_HEAD) & ((own <= other) | (not is_free)), 2].max(initial=0))

    def _ahead(self, tip: _Tip, things: MatLike, reach: int) -> tuple[int, float]:
        """The first thing that it points at, or 0, and how far off that is."""
        bearing, steps = self._bearing(tip), np.arange(reach)[:, None]
        aside = np.array([-bearing[1], bearing[0]]) * np.minimum(steps, _BESIDE - 1 + steps / _CONE)
        rays = (
            self._outward(tip)[-1] + bearing * steps + np.array([0, -1, 1])[:, None, None] * aside
        )
        met = _at(things, rays.reshape(-1, 2))
        distances = (steps.T * np.array([[1], [_ASIDE], [_ASIDE]])).ravel()
        nearest = int(np.where(met > 0, distances, math.inf).argmin())
        return (int(met[nearest]), distances[nearest]) if met.any() else (0, math.inf)

    def _outward(self, tip: _Tip) -> MatLike:
        """The branch's points, ending at this tip."""
        points = self._branches[tip[0]].points
        return points if tip[1] else points[::-1]

    def _bearing(self, tip: _Tip) -> MatLike:
        points = self._outward(tip)[-_BEARING:]
        step = points[-1] - points[0]
        return np.asarray(step / (np.hypot(*step) or 1))


def _peaks_of(heads: MatLike) -> MatLike:
    """The x, y and chance of each arrowhead."""
    is_peak = (heads > _A_TRACE) & (heads == cv2.dilate(heads, np.ones((5, 5), np.uint8)))
    y, x = np.nonzero(is_peak)
    return np.column_stack([x, y, heads[y, x]])


def _split_at_nodes(branch: Branch, distance: MatLike) -> list[Branch]:
    """Two connectors that leave a node from one point look like one line with a sharp bend."""
    points, distances = branch.points, _at(distance, branch.points)
    inner = distances[_BEARING:-_BEARING]
    if not inner.size or inner.min() > _HUB:
        return [branch]
    n = _BEARING + int(inner.argmin())
    if min(distances[n - _BEARING], distances[n + _BEARING]) - distances[n] < _APPROACH:
        return [branch]
    first = Branch(points[:n], (branch.junctions[0], 0))
    return [first, *_split_at_nodes(Branch(points[n:], (0, branch.junctions[1])), distance)]


def _best(routes: list[Route]) -> Route | None:
    """None if one to another node is about as good."""

    def cost(route: Route) -> float:
        is_alike = route.start.has_head == route.end.has_head
        return route.turns + (_ALIKE_ENDS if is_alike else 0)

    if not routes:
        return None
    best, *rest = sorted(routes, key=cost)
    rivals = (route for route in rest if route.end.node != best.end.node)
    return None if any(cost(rival) < cost(best) + _CLEARLY_BETTER for rival in rivals) else best


def _forward(route: Route) -> Route:
    is_backward = route.start.head > route.end.head
    return route._replace(start=route.end, end=route.start) if is_backward else route


def _is_sure(route: Route, maps: MatLike) -> bool:
    start, end, is_a_loop = route.start, route.end, route.start.node == route.end.node
    if not (start.node and end.node and route.sign):
        return False
    if is_a_loop and (route.has_forks or len(route.points) < _SHORTEST_LOOP):
        return False
    if route.sign != "->" and (route.has_forks or route.turns > _STRAIGHT or is_a_loop):
        return False
    return bool(_at(maps[Map.LINE], route.points).mean() > _SURE_LINE)


def _at(cells: MatLike, points: MatLike) -> MatLike:
    x, y = np.round(points).astype(int).T
    return np.asarray(cells[y.clip(0, len(cells) - 1), x.clip(0, cells.shape[1] - 1)])


def _angle(a: MatLike, b: MatLike) -> float:
    return abs(math.degrees(math.atan2(a[0] * b[1] - a[1] * b[0], float(a @ b))))
