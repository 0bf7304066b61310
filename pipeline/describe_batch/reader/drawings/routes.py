"""Follow connectors from end to end, going on at each crossing or fork as straight as can be."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from cv2.typing import MatLike

from describe_batch.document.model import Sign
from describe_batch.reader.drawings.ends import End, values_at
from describe_batch.reader.drawings.maps import Map
from describe_batch.reader.drawings.things import Things
from describe_batch.reader.drawings.web import HUB, Route, Web

_SURE_LINE = 0.65  # its mean chance
_A_TRACE_OF_A_TAIL = 0.05  # its chance
# Chances of a head:
_NO_HEAD = 0.15
_SURE_HEAD = 0.85
_LIKELIER = 0.25
_SHORTEST_LOOP = 25  # cells of the maps
# In degrees:
_STRAIGHT = 35
# What it costs that both ends have a head, or neither. It outweighs the right angle of a fork.
_ALIKE_ENDS = 120
_CLEARLY_BETTER = 25


class Traced(NamedTuple):
    routes: list[Route]
    """From thing to thing. One with one head has it at its end."""
    loose_ends: list[End]
    """Of connectors that could not be followed."""


def traced(maps: MatLike, things: Things) -> Traced:
    web, chosen = Web(maps, things), dict[frozenset[End], Route]()
    for tip in web.ends:
        if route := _best(list(web.routes_from(tip))):
            is_backward = route.start.head > route.end.head
            chosen.setdefault(frozenset(route[:2]), route.reversed if is_backward else route)
    routes, loose = [], list(set(web.ends.values()).difference(*chosen))
    for route in _through_labels(_with_plain_fans(list(chosen.values())), things.bare):
        if _is_sure(route, maps, things.bare):
            routes.append(route)
        else:
            loose.append(route.end)
    return Traced(routes, [end for end in loose if end.is_sure])


def sign_of(route: Route) -> Sign | None:
    """None if it is unclear which ends have a head."""
    start, end = route.start, route.end
    if min(start.head, end.head) > _SURE_HEAD:
        return "<->"
    if max(start.head, end.head) < _NO_HEAD:
        return "--" if start.is_sure and end.is_sure else None
    return "->" if end.has_head and end.head - start.head > _LIKELIER else None


def _best(routes: list[Route]) -> Route | None:
    """None if one to another thing is about as good."""

    def cost(route: Route) -> float:
        is_alike = route.start.has_head == route.end.has_head
        return route.turns + (_ALIKE_ENDS if is_alike else 0)

    if not routes:
        return None
    best, *rest = sorted(routes, key=cost)
    rivals = (route for route in rest if route.end.thing != best.end.thing)
    return None if any(cost(rival) < cost(best) + _CLEARLY_BETTER for rival in rivals) else best


def _with_plain_fans(routes: list[Route]) -> list[Route]:
    """Where several arrows leave from one point, their lines together look like a head."""
    arrows = [route for route in routes if route.end.has_head]
    starts = np.array([route.points[0] for route in arrows]).reshape(-1, 2)
    targets = np.array([route.end.thing for route in arrows])

    def is_in_a_fan(route: Route) -> bool:
        is_beside = np.hypot(*(starts - route.points[0]).T) < HUB
        has_others = bool((is_beside & (targets != route.end.thing)).any())
        return has_others and route.start.tail > _A_TRACE_OF_A_TAIL

    return [
        route._replace(start=replace(route.start, head=0)) if is_in_a_fan(route) else route
        for route in routes
    ]


def _through_labels(routes: list[Route], bare: set[int]) -> list[Route]:
    """A plain line to a text, and an arrow on from there, are one arrow with that label."""
    for label in sorted(bare):
        own = [route for route in routes if label in (route.start.thing, route.end.thing)]
        if len(own) != 2:
            continue
        plain, arrow = sorted(own, key=lambda route: route.end.head)
        if arrow.start.thing == label and arrow.end.has_head and not plain.end.has_head:
            routes = [route for route in routes if route is not plain and route is not arrow]
            plain = plain if plain.end.thing == label else plain.reversed
            points = np.vstack([plain.points, arrow.points])
            routes.append(arrow._replace(start=plain.start, points=points))
    return routes


def _is_sure(route: Route, maps: MatLike, bare: set[int]) -> bool:
    start, end, sign = route.start, route.end, sign_of(route)
    is_a_loop = start.thing == end.thing
    if not (start.thing and end.thing and sign):
        return False
    if is_a_loop and (route.has_forks or len(route.points) < _SHORTEST_LOOP):
        return False
    if sign != "->" and (route.has_forks or route.turns > _STRAIGHT or is_a_loop):
        return False
    # A line that fades out at a text may go on behind it.
    if any(own.thing in bare and (sign == "--" or not own.is_sure) for own in (start, end)):
        return False
    return bool(values_at(maps[Map.LINE], route.points).mean() > _SURE_LINE)
