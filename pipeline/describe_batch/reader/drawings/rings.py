"""Ask the ring model which boxes were drawn, and which are focus rings, cards or fields' borders.

Training uses its input as it is.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.drawings.maps import values_at
from describe_batch.reader.drawings.strokes import HUES, Ring, Strokes, rays_across
from describe_batch.reader.geometry import letter_height, rows
from describe_batch.reader.runtime import InferenceSession
from describe_batch.reader.shapes import Box, Span, Token

_DRAWN = 0.35  # its chance
_EDGE = 14  # shades
_SAME_COLOUR = 20  # shades
_RULED = 0.7  # of a box's width
_COLUMNS = 40  # that are sampled across it
_INKED = 0.06  # of a text's box
_CLEAR_OF_A_WALL = 2  # pixels
_TO_A_MESSAGE = 2.5  # cap heights


class Ringed(NamedTuple):
    ring: Ring
    inside: list[Span]
    """Each is cut to the words that the ring is around."""


def ringed(ring: Ring, spans: list[Span]) -> Ringed:
    def holds(token: Token) -> bool:
        middle = float(token.box.centre_x), float(token.box.centre_y)
        return bool(cv2.pointPolygonTest(ring.outline, middle, True) > -ring.wall)

    near = (span for span in spans if span.box.touches(ring.box))
    cut = (span.with_tokens(filter(holds, span.tokens)) for span in near)
    return Ringed(ring, [span for span in cut if any(map(str.isalnum, span.text))])


def are_drawn(network: InferenceSession, features: MatLike) -> MatLike:
    return np.asarray(network.run(None, {"features": features})[0] > _DRAWN)


def ring_features(
    rings: list[Ringed], spans: list[Span], page: MatLike, strokes: Strokes
) -> MatLike:
    """A row for each. They are all the rings of the page that have text inside."""
    all_rings = [own.ring for own in rings]
    features = [
        [
            *_look(ring, page, cap := letter_height(inside)),
            *_grounds(ring, page),
            *_fit(ring, inside, strokes, cap),
            *_company(ring, all_rings, strokes),
            _holds_a_border(ring.box, page),
            _has_twin(ring, page),
            _has_message(ring, spans, strokes, cap),
        ]
        for ring, inside in rings
    ]
    return np.array(features, np.float32)


def _look(ring: Ring, page: MatLike, cap: float) -> list[float]:
    box, (x, y) = ring.box, ring.outline.T
    corners = np.array([[box.left, box.top], [box.right - 1, box.bottom - 1]])
    rounding = np.hypot(*(ring.outline[:, None] - corners).T).min(axis=1).mean()
    return [
        *(ring.hue == hue for hue in HUES),
        *ring.colour / 128,
        ring.colour.min() / 64,
        ring.colour.max() / 64,
        math.log(ring.wall + 0.5),
        math.log((ring.wall + 0.5) / cap),
        math.log(box.width / cap),
        math.log(box.height / cap),
        math.log1p(4 * rounding / cap),
        2 * box.width / page.shape[1],
        2 * box.height / len(page),
        8 * (1 - cv2.contourArea(ring.outline) / (box.width * box.height)),
        2 * np.ptp(x[y <= y.min() + 1]) / box.width,  # how straight its top is
    ]


def _grounds(ring: Ring, page: MatLike) -> list[float]:
    """A pen leaves the same ground on both sides of an even line. A widget has a face and edges."""
    reach = round(ring.wall) + 2 * _CLEAR_OF_A_WALL
    shades = values_at(np.moveaxis(page, 2, 0), rays_across(ring.outline, reach))
    rays = np.moveaxis(shades, 0, 2).astype(np.float32)
    fill, colour = np.median(rays[:, :2], axis=(0, 1)), ring.colour - ring.colour.mean()
    unlike = np.abs(rays - ring.colour).max(axis=2)
    steps = [rays[:, 0] - rays[:, -1], rays[:, 0] - rays[:, 1], rays[:, -1] - rays[:, -2]]
    differences = [*np.abs(steps).max(axis=2), unlike.min(axis=1)]
    # Between the ground and the wall, a drawn line has only blends of the two.
    ends = np.stack([rays[:, :1], rays[:, -1:], np.broadcast_to(ring.colour, rays[:, :1].shape)])
    beyond = np.maximum(rays - ends.max(axis=0), ends.min(axis=0) - rays)
    differences.append(beyond.max(axis=(1, 2)))
    return [
        *np.log1p(np.quantile(differences, [0.25, 0.5, 0.85], axis=1) / 4).ravel(),
        fill.mean() / 128,
        np.ptp(fill) / 32,
        4 * (fill - fill.mean()) @ colour / (colour @ colour + 1),  # a tint of its own colour
    ]


def _fit(ring: Ring, inside: list[Span], strokes: Strokes, cap: float) -> list[float]:
    """A widget's text is centred or padded, and may have the widget's colour."""
    text, box = Box.around(token.box for span in inside for token in span.tokens), ring.box
    left, top, right, bottom = np.subtract(text.edges, box.edges) * (1, 1, -1, -1) / cap
    inked = [strokes.share_of(ring.hue, span.box) > _INKED for span in inside]
    return [
        *np.arcsinh([left, top, right, bottom, 4 * abs(left - right), 4 * abs(top - bottom)]),
        math.log(len(inside)),
        math.log(len(rows(inside))),
        all(inked),
        any(inked),
    ]


def _company(ring: Ring, rings: list[Ring], strokes: Strokes) -> list[float]:
    """A screen uses its colours elsewhere too, and its cards come in sets."""
    alike = [own for own in rings if np.abs(own.colour - ring.colour).max() < _SAME_COLOUR]
    walls = sum((own.wall + 0.5) * 2 * (own.box.width + own.box.height) for own in alike)
    return [
        math.log1p(strokes.area_like(ring.colour, _SAME_COLOUR) / walls),
        math.log(len(alike)),
        math.log1p(len(rings) - len(alike)),
        math.log(sum(abs(own.box.height - ring.box.height) < 2 for own in rings)),
        math.log(sum(abs(own.box.width - ring.box.width) < 2 for own in rings)),
    ]


def _holds_a_border(box: Box, page: MatLike) -> bool:
    """Of a widget that it was drawn around."""
    inner = page[box.grown(-box.width / 8, -3).pixels][:, :: math.ceil(box.width / _COLUMNS)]
    changes = np.abs(np.diff(inner.astype(np.int16), axis=0)).max(axis=2) > _EDGE
    return bool((changes.sum(axis=1) > _RULED * inner.shape[1]).any())


def _has_twin(ring: Ring, page: MatLike) -> bool:
    """Whether another field above or below it starts and ends where it does."""
    box, reach = ring.box, round(ring.wall) + 1
    top, bottom = round(box.top) - 2 * reach, round(box.bottom) + 2 * reach
    sides = [
        page[:, max(round(x) - reach, 0) : round(x) + reach + 1] for x in (box.left, box.right)
    ]
    has_sides = np.all([np.ptp(side[..., 1], axis=1) > _EDGE for side in sides], axis=0)
    has_sides[max(top, 0) : bottom] = False
    edges = np.flatnonzero(np.diff(has_sides, prepend=False, append=False))
    return bool((np.abs(edges[1::2] - edges[::2] - box.height) < 0.25 * box.height).any())


def _has_message(ring: Ring, spans: list[Span], strokes: Strokes, cap: float) -> bool:
    """Whether small print in its colour starts under or over its left end."""
    near = ring.box.grown(0, _TO_A_MESSAGE * cap)
    return any(
        near.touches(span.box)
        and abs(span.box.left - ring.box.left) < _TO_A_MESSAGE * cap
        and span.box.height < 1.15 * cap
        and strokes.share_of(ring.hue, span.box) > _INKED
        for span in spans
    )
