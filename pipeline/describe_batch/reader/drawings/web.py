"""The lines of a diagram as a graph, and the ways through it from one end to another."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.drawings.ends import BEARING, End, Ends, bearing_of, values_at
from describe_batch.reader.drawings.maps import Map
from describe_batch.reader.drawings.skeleton import Branch, branches_of
from describe_batch.reader.drawings.things import Things

HUB = 7
"""The cells from a node to where several of its connectors meet."""
_ON_A_LINE = 0.4  # its chance
_MOST_BRANCHES = 400
_MOST_JUNCTIONS = 6  # on a route
# In cells of the maps:
_CLEAR_OF_NODES = 2
_SPUR = 5
_APPROACH = 2.5  # by which a line comes nearer to a node, over `BEARING`
_LONGEST_GAP = 45
# In degrees:
_SHARPEST_TURN = 105
_BRIDGED = 22
_BRIDGED_AT_A_LABEL = 75

_Tip = tuple[int, int]
"""A branch's number, and 0 for its first point or 1 for its last."""


class Route(NamedTuple):
    start: End
    end: End
    points: MatLike
    turns: float
    """At its junctions, in degrees."""
    has_forks: bool

    @property
    def reversed(self) -> "Route":
        return self._replace(start=self.end, end=self.start, points=self.points[::-1])


class Web:
    """It is empty if the lines are too many to be a diagram's."""

    def __init__(self, maps: MatLike, things: Things) -> None:
        self._things, self._ends = things, Ends(maps, things)
        self._distance = cv2.distanceTransform((things.nodes == 0).view(np.uint8), cv2.DIST_L2, 3)
        is_line = (maps[Map.LINE] > _ON_A_LINE) & (self._distance > _CLEAR_OF_NODES)
        if len(branches := branches_of(is_line.view(np.uint8))) > _MOST_BRANCHES:
            branches = []
        self._branches = [part for own in branches for part in _split_at_nodes(own, self._distance)]
        self._meeting = defaultdict[int, list[_Tip]](list)
        self._junction_of: dict[_Tip, int] = {}
        self.ends: dict[_Tip, End] = {}
        for number, branch in enumerate(self._branches):
            free = {
                (number, side): self._end((number, side))
                for side, junction in enumerate(branch.junctions)
                if not junction
            }
            if len(branch.points) >= _SPUR or all(end.thing for end in free.values()):
                self.ends |= free
                for side, junction in enumerate(branch.junctions):
                    if junction:
                        self._join(junction, (number, side))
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
            x, y = np.mean([self._outward(tip)[-1] for tip in tips], axis=0).round().astype(int)
            near = self._things.nodes[max(y - HUB, 0) : y + HUB + 1, max(x - HUB, 0) : x + HUB + 1]
            if len(tips) == 1:
                self.ends[tips[0]] = self._end(tips[0])
            elif len(nodes := np.unique(near[near > 0])) == 1:
                inward = {
                    tip: replace(end, thing=int(nodes[0]))
                    for tip in tips
                    if (end := self._end(tip)).thing == nodes[0] or self._approaches(tip)
                }
                stubs = [tip for tip in tips if len(self._outward(tip)) < HUB + _SPUR]
                if len(inward) > 1 and inward.keys() | stubs == set(tips):
                    self.ends |= inward

    def _approaches(self, tip: _Tip) -> bool:
        distances = values_at(self._distance, self._outward(tip)[-BEARING:])
        return bool(distances[0] - distances[-1] > _APPROACH)

    def _bridge_gaps(self) -> None:
        """Between lines that fade out and face each other. Behind a label, a line may bend."""
        bare, gaps = self._things.bare, []
        loose = [
            tip
            for tip, end in self.ends.items()
            if not (end.is_sure if end.thing in bare else end.thing or end.has_head)
        ]
        for a, b in combinations(loose, 2):
            first, last = self._outward(a)[-1], self._outward(b)[-1]
            if a[0] == b[0] or (length := math.dist(first, last)) >= _LONGEST_GAP:
                continue
            bend = max(
                _angle(self._bearing(a), last - first), _angle(self._bearing(b), first - last)
            )
            is_at_a_label = values_at(self._things.others, (first + last)[None] / 2)[0] in bare
            if length < _SPUR or bend < (_BRIDGED_AT_A_LABEL if is_at_a_label else _BRIDGED):
                gaps.append((length + bend, a, b))
        for number, (_, *tips) in enumerate(sorted(gaps), 1):
            if all(tip in self.ends for tip in tips):
                for tip in tips:
                    del self.ends[tip]
                    self._join(-number, tip)

    def _end(self, tip: _Tip) -> End:
        is_other_free = not self._branches[tip[0]].junctions[1 - tip[1]]
        return self._ends.at_last(self._outward(tip), is_other_free)

    def _outward(self, tip: _Tip) -> MatLike:
        """The branch's points, ending at this tip."""
        points = self._branches[tip[0]].points
        return points if tip[1] else points[::-1]

    def _bearing(self, tip: _Tip) -> MatLike:
        return bearing_of(self._outward(tip))


def _split_at_nodes(branch: Branch, distance: MatLike) -> list[Branch]:
    """Two connectors that leave a node from one point look like one line with a sharp bend."""
    points, distances = branch.points, values_at(distance, branch.points)
    inner = distances[BEARING:-BEARING]
    if not inner.size or inner.min() > HUB:
        return [branch]
    n = BEARING + int(inner.argmin())
    if min(distances[n - BEARING], distances[n + BEARING]) - distances[n] < _APPROACH:
        return [branch]
    first = Branch(points[:n], (branch.junctions[0], 0))
    return [first, *_split_at_nodes(Branch(points[n:], (0, branch.junctions[1])), distance)]


def _angle(a: MatLike, b: MatLike) -> float:
    return abs(math.degrees(math.atan2(a[0] * b[1] - a[1] * b[0], float(a @ b))))
