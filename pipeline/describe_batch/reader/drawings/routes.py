"""Propose the ways along which a diagram's connectors may run. Most are wrong."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.drawings.maps import Map, values_at
from describe_batch.reader.drawings.skeleton import branches_of
from describe_batch.reader.masks import set_in
from describe_batch.reader.shapes import Box

_ROUTES_FROM_AN_END = 7
_MOST_PLACES = 1100  # ends and corners
_PAIRS_AT_ONCE = 20_000
_ROUGH_SAMPLES = 8  # along a straight leg
_FINE_SAMPLES = 48
# Chances:
_AN_END = 0.12
_ON_A_LINE = 0.25
_WHOLLY_A_LINE = 0.6
# In cells of the maps:
_APART = 3  # two ends
_TO_A_TIP = 6  # from a head or a tail that stands for it
_SPUR = 5
_OFF_THE_LINE = 1.2  # for a straight leg
_LONGEST_GAP = 60
# Costs, in cells of a gap:
_BEHIND_TEXT = 0.3  # for each cell
_ALONG_A_LINE = 0.01  # for each cell
_A_LEG = 0.4
_A_RIGHT_ANGLE = 3
_DEAREST = 36


class Tangled(Exception):
    """The lines are too many to be followed."""


@dataclass(frozen=True, eq=False)
class Route:
    ends: tuple[int, int]
    """Their numbers."""
    corners: MatLike
    """From the first end to the second, in cells of the maps."""
    cost: float

    @cached_property
    def points(self) -> MatLike:
        """About one in each cell."""
        lengths = np.append(0, np.hypot(*np.diff(self.corners, axis=0).T).cumsum())
        steps = np.linspace(0, lengths[-1], math.ceil(lengths[-1]) + 1)
        return np.column_stack([np.interp(steps, lengths, own) for own in self.corners.T])


def routes_on(maps: MatLike, texts: list[Box]) -> tuple[MatLike, list[Route]]:
    """The places where a connector may end, and from each the cheapest ways to a few others.

    It raises `Tangled` if the lines are too many.
    """
    branches = branches_of((maps[Map.LINE] > _ON_A_LINE).view(np.uint8))
    tips = [
        branch.points[-side]
        for branch in branches
        for side in (0, 1)
        if len(branch.points) >= _SPUR and not branch.junctions[side]
    ]
    peaks, corners = _peaks(maps), [point for own in branches for point in _corners(own.points)]
    if len(peaks) + len(corners) > _MOST_PLACES:
        raise Tangled
    ends = _with_those_apart(_with_those_apart([], peaks, _APART), tips, _TO_A_TIP)
    if len(ends) < 2:
        return np.zeros((0, 2)), []
    places = np.array(_with_those_apart(ends, corners, 1), np.float32)
    legs, routes = _legs(places, _costs(maps, texts)), dict[frozenset[int], Route]()
    for start in range(len(ends)):
        ways = _ways_from(start, legs)
        to_ends = ((cost, way) for cost, way in ways if len(way) > 1 and way[-1] < len(ends))
        for cost, way in islice(to_ends, _ROUTES_FROM_AN_END):
            route = Route((start, way[-1]), places[way], cost)
            routes.setdefault(frozenset(route.ends), route)
    return places[: len(ends)], list(routes.values())


def _peaks(maps: MatLike) -> list[MatLike]:
    """Of heads and tails, the likeliest first."""
    found: list[tuple[float, MatLike]] = []
    for chances in maps[Map.HEAD], maps[Map.TAIL]:
        smooth = cv2.blur(chances, (3, 3))
        y, x = set_in(
            (smooth > _AN_END) & (smooth == cv2.dilate(smooth, np.ones((5, 5), np.uint8)))
        )
        found += zip(smooth[y, x], np.column_stack([x, y]), strict=True)
    return [point for _, point in sorted(found, key=lambda peak: -peak[0])]


def _corners(points: MatLike) -> MatLike:
    return cv2.approxPolyDP(points.astype(np.float32), _OFF_THE_LINE, False)[:, 0]


def _with_those_apart(kept: list[MatLike], more: list[MatLike], apart: float) -> list[MatLike]:
    places = np.array([*kept, *more], np.float32).reshape(-1, 2)
    is_kept = np.arange(len(places)) < len(kept)
    for number in range(len(kept), len(places)):
        is_kept[number] = (np.hypot(*(places[is_kept] - places[number]).T) > apart).all()
    return list(places[is_kept])


def _costs(maps: MatLike, texts: list[Box]) -> MatLike:
    """Of crossing each cell."""
    costs = (1 - maps[Map.LINE] / _WHOLLY_A_LINE).clip(0)
    for box in texts:
        own = costs[box.grown(2, 3).pixels]
        own.clip(max=_BEHIND_TEXT, out=own)
    return np.asarray(costs + _ALONG_A_LINE, np.float32)


_Legs = dict[int, list[tuple[int, float, float]]]
"""From each place, the straight ways to others, with the cost and the bearing of each."""


def _legs(places: MatLike, costs: MatLike) -> _Legs:
    pairs, legs = np.column_stack(np.triu_indices(len(places), 1)), defaultdict(list)
    for own in np.array_split(pairs, len(pairs) // _PAIRS_AT_ONCE + 1):
        likely = own[_cost_between(places[own], costs, _ROUGH_SAMPLES) < _LONGEST_GAP]
        totals = _cost_between(places[likely], costs, _FINE_SAMPLES)
        is_kept = totals < _DEAREST
        for (a, b), cost in zip(likely[is_kept].tolist(), totals[is_kept].tolist(), strict=True):
            x, y = (places[b] - places[a]).tolist()
            legs[a].append((b, cost + _A_LEG, math.atan2(y, x)))
            legs[b].append((a, cost + _A_LEG, math.atan2(-y, -x)))
    return legs


def _cost_between(pairs: MatLike, costs: MatLike, samples: int) -> MatLike:
    """Of the straight way between each pair of points."""
    starts, steps = pairs[:, :1], pairs[:, 1:] - pairs[:, :1]
    shares = (np.arange(samples, dtype=np.float32)[:, None] + 0.5) / samples
    crossed = values_at(costs, starts + shares * steps)
    return np.asarray(np.hypot(*steps[:, 0].T) * crossed.mean(axis=1))


def _ways_from(start: int, legs: _Legs) -> Iterator[tuple[float, list[int]]]:
    """To each place, the cheapest first, by Dijkstra's method."""
    queue, least = [(0.0, [start], 0.0)], {start: 0.0}
    while queue:
        so_far, way, bearing = heapq.heappop(queue)
        if so_far > least[way[-1]]:
            continue
        yield so_far, way
        for place, cost, onward in legs[way[-1]]:
            if len(way) > 1:
                cost += _A_RIGHT_ANGLE * (1 - math.cos(onward - bearing))
            if so_far + cost < least.get(place, _DEAREST):
                least[place] = so_far + cost
                heapq.heappush(queue, (so_far + cost, [*way, place], onward))
