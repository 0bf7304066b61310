"""What the arrow model is told of a diagram's routes and things. Training uses it as it is."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import ArrayLike

from describe_batch.reader.drawings.maps import Map, values_at
from describe_batch.reader.drawings.routes import Route, routes_on
from describe_batch.reader.drawings.things import Kind, Name, Shape, things_on
from describe_batch.reader.shapes import Span

NO_NAME = -1
_THINGS_AT_AN_END = 8
_LOCAL = slice(Map.TITLE)  # the maps of what is drawn
_A_GAP = 0.3  # the chance of a line
_FAINTEST = 30  # shades, of ink
# In cells of the maps:
_UNIT = 4
_BEARING = 8  # over which the direction at an end is measured
_BEHIND = np.array([16, 10, 6, 3])  # an end
_AHEAD = np.array([0, 2, 4, 7, 11])
_APPROACH = np.array([-7, 0, 4, 9, 16, 28])
_ALONG_A_HEAD = np.array([-11, -8, -6, -4.5, -3, -2, -1, 0, 1, 2, 3, 5])
_ACROSS_A_HEAD = np.linspace(-4, 4, 25)
_RINGS = 1.5, 5, 10  # around an end
_PAST_A_CORNER = 6
_THROUGH_AN_END = 3
_NEAR_AN_END = 6
_BY_RANK = 3  # how much further off a shape counts, under each less likely name


class Proposals(NamedTuple):
    """Each array has a row for each route. Most have in that one for each of its two sides."""

    names: list[Name]
    routes: list[Route]
    ends: MatLike
    """The number of the side's end."""
    passes: MatLike
    """For each end of the diagram, whether the route runs through it."""
    sides: MatLike
    """Its features."""
    things: MatLike
    """The features of each thing that it may end at."""
    named: MatLike
    """The number of each such thing's name, or `NO_NAME`."""


def proposals_on(
    page: MatLike, maps: MatLike, spans: list[Span], to_cells: float
) -> Proposals | None:
    """None if there is no route. `to_cells` is the scale from the page to the maps."""
    places, routes = routes_on(maps, [span.box.scaled(to_cells) for span in spans])
    names, shapes = things_on(maps, spans, to_cells) if routes else ([], [])
    if not names:
        return None
    local, ends = maps[_LOCAL], np.array([route.ends for route in routes])
    along, bearings = map(np.array, zip(*(_along(route, local) for route in routes), strict=True))
    tips = places[ends]
    ahead = values_at(local, _beyond(tips, bearings, _AHEAD))
    sides = [
        along,
        np.moveaxis(ahead, 0, -1).reshape(*ends.shape, -1),
        bearings,
        np.abs(bearings),
        _rivalry(ends, np.array([route.cost for route in routes])),
        _around(places, local)[ends],
        _ink(page, tips, bearings, to_cells),
    ]
    things, named = _Things(shapes, names, maps).at(places, ends, bearings)
    passes = np.array([_passes(route, places) for route in routes])
    features = np.dstack(sides).astype(np.float32)
    return Proposals(names, routes, ends, passes, features, things, named)


def _size(cells: ArrayLike) -> MatLike:
    return np.asarray(np.arcsinh(np.divide(cells, _UNIT)) / 2)


def _unit(steps: MatLike) -> MatLike:
    return np.asarray(steps / (np.hypot(steps[..., :1], steps[..., 1:]) + 1e-6))


def _beyond(tips: MatLike, bearings: MatLike, cells: MatLike) -> MatLike:
    return np.asarray(tips[..., None, :] + cells[:, None] * bearings[..., None, :])


def _along(route: Route, maps: MatLike) -> tuple[MatLike, MatLike]:
    """For each side: the maps under the route and how it turns, and its bearing at that end."""
    under = values_at(maps, points := route.points)
    inner, line = under[:, _NEAR_AN_END:-_NEAR_AN_END], under[Map.LINE]
    legs = route.corners[1:] - route.corners[:-1]
    whole = [
        *under.mean(axis=1),
        *inner.max(axis=1, initial=0),
        *_size([*inner.sum(axis=1), (line < _A_GAP).sum(), len(line), route.cost]),
        line.min(),
        math.log(len(legs)),
        math.dist(points[0], points[-1]) / len(line),
        np.abs(legs).min(axis=1).sum() / len(line),  # how slanted it is
    ]
    behind, lengths = np.minimum(_BEHIND, len(line) - 1), _size(np.hypot(*legs.T))
    turns = _turns(route.corners, _unit(legs), maps[Map.LINE])
    first = [*whole, *under[:, behind].ravel(), *turns[0], lengths[0]]
    last = [*whole, *under[:, -1 - behind].ravel(), *turns[1], lengths[-1]]
    steps = [points[0] - points[:_BEARING][-1], points[-1] - points[-_BEARING:][0]]
    return np.array([first, last]), _unit(np.array(steps))


def _turns(corners: MatLike, bearings: MatLike, line: MatLike) -> tuple[list[float], list[float]]:
    """Towards each side: in all, and where another line goes straight on, joins it, or both."""
    turns = np.arccos((bearings[:-1] * bearings[1:]).sum(axis=1).clip(-1, 1))
    past = corners[1:-1] + _PAST_A_CORNER * np.array([bearings[:-1], -bearings[1:]])
    on, back = values_at(line, past)
    kinds = np.array([turns, turns * np.minimum(on, back), turns * on, turns * back])
    sums = np.column_stack([kinds.max(axis=1, initial=0), np.log1p(kinds.sum(axis=1))])
    return [*sums[[0, 1, 3, 2]].ravel(), turns[:1].sum()], [*sums.ravel(), turns[-1:].sum()]


def _passes(route: Route, places: MatLike) -> MatLike:
    offsets = np.abs(route.points[::2, None] - places)
    is_near = (np.maximum(offsets[..., 0], offsets[..., 1]) < _THROUGH_AN_END).any(axis=0)
    is_near[list(route.ends)] = False
    return np.asarray(is_near)


def _rivalry(ends: MatLike, costs: MatLike) -> MatLike:
    """How many routes to the same end are cheaper, and by how much."""
    shares_it = (ends[..., None] == ends[:, 0]) | (ends[..., None] == ends[:, 1])
    savings = np.where(shares_it, costs[:, None, None] - costs, 0)
    return np.log1p(np.dstack([(savings > 0).sum(axis=2), savings.max(axis=2)]))


def _around(places: MatLike, maps: MatLike) -> MatLike:
    """The maps on rings around each end, and the heads and tails of the other ends nearby."""
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    rings = [values_at(maps, places[:, None] + radius * circle) for radius in _RINGS]
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    nearness = np.exp(-distances / _NEAR_AN_END) * (distances > 0)
    own = rings[0].max(axis=2)
    others = (nearness * own[[Map.HEAD, Map.TAIL], None]).max(axis=2)
    return np.vstack([own, 2 * others, *(2 * ring.mean(axis=2) for ring in rings)]).T


def _ink(page: MatLike, tips: MatLike, bearings: MatLike, to_cells: float) -> MatLike:
    """How wide the ink is towards each end, and how unlike that at the other end.

    The tracer sees the page too coarsely for the smallest heads.
    """
    across = (bearings[..., ::-1] * (1, -1))[..., None, :]
    points = _beyond(_beyond(tips, bearings, _ALONG_A_HEAD), across, _ACROSS_A_HEAD)
    pixels = values_at(np.moveaxis(page, 2, 0), (points + 0.5) / to_cells - 0.5).astype(np.float32)
    ink = pixels - np.median(pixels[..., :6, [0, -1]], axis=(3, 4), keepdims=True)
    contrast = np.abs(ink).max(axis=0)
    shaft = contrast[:, :, :4].max(axis=(2, 3), keepdims=True)
    widths = np.log1p((contrast / np.maximum(shaft, _FAINTEST)).clip(max=1).sum(axis=3))
    colour = np.moveaxis(ink[:, :, :, :4].mean(axis=(3, 4)), 0, -1)
    hue = colour / (np.abs(colour).sum(axis=2, keepdims=True) + 1)
    unlike = np.abs(hue - hue[:, ::-1]).sum(axis=2)
    return np.dstack(
        [
            widths - widths[..., :3].mean(2, keepdims=True),
            widths[..., 1],
            unlike,
            shaft[..., 0] / 128,
        ]
    )


class _Things:
    """Each shape, under each name that it may go by."""

    def __init__(self, shapes: list[Shape], names: list[Name], maps: MatLike) -> None:
        self._shapes, rows, things = shapes, [], []
        for number, shape in enumerate(shapes):
            own = _of_a_shape(shape, names, maps)
            for rank, name in enumerate(shape.names or [NO_NAME]):
                of_its_name = _of_a_name(names[name], shape) * (name != NO_NAME)
                rows.append([*own, rank, *of_its_name])
                things.append((number, rank, name))
        self._features = np.array(rows)
        self._shape_of, self._rank_of, self._name_of = np.array(things).T
        self._boxes = np.array([names[name].box.edges for name in self._name_of])

    def at(self, places: MatLike, ends: MatLike, bearings: MatLike) -> tuple[MatLike, MatLike]:
        """The features and names of those nearest to each side."""
        distances = np.array([[s.distance_of(*p) for s in self._shapes] for p in places.tolist()])
        distances = distances[:, self._shape_of] + _BY_RANK * self._rank_of
        near = distances.argsort(axis=1, kind="stable")[:, :_THINGS_AT_AN_END][ends]
        points = _beyond(places[ends], bearings, _APPROACH).reshape(ends.size, -1, 2).tolist()
        depths = [
            self._shapes[shape].depth_of(x, y)
            for own, shapes in zip(points, self._shape_of[near].reshape(ends.size, -1), strict=True)
            for shape in shapes
            for x, y in own
        ]
        starts, stops = np.split(self._boxes[near] - np.tile(places[ends], 2)[:, :, None], 2, -1)
        gaps = np.linalg.norm(np.maximum(starts, -stops).clip(0), axis=-1)
        (x, y), (right, down) = (
            np.moveaxis((starts + stops) / 2, -1, 0),
            np.moveaxis(bearings, -1, 0)[..., None],
        )
        to_names = np.stack([x * right + y * down, np.abs(x * down - y * right), y, gaps], -1)
        features = [
            np.log1p(np.indices(near.shape)[2, ..., None]),
            _size(depths).reshape(*near.shape, -1),
            _size(to_names) * (self._name_of[near, None] != NO_NAME),
            self._features[near],
        ]
        return np.concatenate(features, -1, dtype=np.float32), self._name_of[near]


def _of_a_shape(shape: Shape, names: list[Name], maps: MatLike) -> list[float]:
    box = shape.box
    held = [name for name in names if box.holds(name.box)]
    return [
        *(shape.kind is kind for kind in Kind),
        *_size([box.width, box.height]),
        cv2.contourArea(shape.outline) / (box.width * box.height),
        *(cv2.mean(maps[own][box.pixels])[0] for own in (Map.NODE, Map.FRAME)),
        values_at(maps[Map.FRAME], shape.outline.reshape(-1, 2)).mean(),
        math.log1p(len(held)),
        math.log1p(sum(len(name.text) for name in held)) / 2,
    ]


def _of_a_name(name: Name, shape: Shape) -> MatLike:
    """It says nothing of what the words mean."""
    text, own, box = name.text, name.box, shape.box
    doubts = [token.doubt for span in name.spans for token in span.tokens]
    sizes = [
        *np.subtract(own.edges, box.edges) * (1, 1, -1, -1),
        own.width,
        own.height,
        own.height / len(name.spans),
        abs(own.centre_x - box.centre_x),
        abs(own.centre_y - box.centre_y),
        shape.depth_of(own.centre_x, own.centre_y),
    ]
    wording = [
        math.log(len(text)) / 2,
        math.log(len(name.spans)),
        text[0].isupper(),
        text[0].isdigit(),
        sum(map(str.isalpha, text)) / len(text),
        name.spans[0].angle != 0,
        min(doubts),
        max(doubts),
    ]
    nodes = name.node > 0, 0 < name.node == shape.node
    return np.array([1, *name.chances[: Map.DIAGRAM], *_size(sizes), *nodes, *wording])
