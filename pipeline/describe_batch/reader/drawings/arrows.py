"""Ask the arrow model which of the proposed routes are connectors, and what they join."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from describe_batch.document.model import Sign
from describe_batch.reader.drawings.features import NO_NAME, Proposals
from describe_batch.reader.drawings.routes import Route
from describe_batch.reader.drawings.things import Name
from describe_batch.reader.runtime import InferenceSession

SIGNS: tuple[Sign, ...] = "->", "<->", "--"
INPUTS = "ends", "passes", "sides", "things", "named"
_NEGLIGIBLE = 0.01  # a chance


class Arrow(NamedTuple):
    start: Name
    sign: Sign
    end: Name
    route: Route
    """The likeliest of those that join them."""
    chance: float


def arrows_among(network: InferenceSession, proposals: Proposals) -> Iterator[Arrow]:
    """Each once, in reading order. So are the ends of one that has no direction."""
    names, routes, named = proposals.names, proposals.routes, proposals.named
    chances = network.run(None, {name: getattr(proposals, name) for name in INPUTS})[0]
    found = defaultdict[tuple[int, Sign, int], list[tuple[float, int]]](list)
    for route, side, kind, first, second in np.argwhere(chances > _NEGLIGIBLE).tolist():
        start, sign, end = named[route, side, first], SIGNS[kind], named[route, 1 - side, second]
        if NO_NAME not in (start, end) and (sign == "->" or start <= end):
            found[start, sign, end].append((chances[route, side, kind, first, second], route))
    for (start, sign, end), own in sorted(found.items()):
        chance = 1 - np.prod([1 - chance for chance, _ in own])
        yield Arrow(names[start], sign, names[end], routes[max(own)[1]], float(chance))
