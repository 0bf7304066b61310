"""Say what the marks that somebody has drawn on a screenshot point out."""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.drawings.rings import Ringed, are_drawn, ring_features, ringed
from describe_batch.reader.drawings.strokes import Arrow, Patch, Ring, Strokes
from describe_batch.reader.geometry import letter_height, rows
from describe_batch.reader.layout.blocks import Block, Tokens, joined
from describe_batch.reader.networks import Networks
from describe_batch.reader.shapes import Box, Span, Token

_PEN_HUES = "red", "purple"
_MOST_MARKS = 20
_MOST_WORDS = 50  # of what one points out
_INKED = 0.7
_LETTERS = 0.02  # the least share of a highlighted patch that they cover
_DARK = 0.7  # times the shade of the ink
_SHORTEST_NOTE = 4  # characters
_MOST_HIGHLIGHTS = 3
_MOST_PLAIN = 3  # arrows in other colours than a pen's; more are a graph on the screen
_LIGHT_PAGE = 170  # shades
_NOTE_COLOUR = 45  # shades
_FRINGE = 2  # pixels, of a stroke
# In cap heights:
_SHORTEST_PLAIN_ARROW = 3.3  # in another colour than red; icons are shorter
_TO_A_RING = 2.5
_TO_A_NOTE = 3.5
_REACH = 16  # of an arrow, straight ahead
_ASIDE = 6  # how much more a step to the side counts


class Pointer(NamedTuple):
    text: Tokens
    note: list[Span]
    ring: Ring | None = None


class Marked(NamedTuple):
    block: Block | None
    """One line for each mark."""
    notes: set[Span]
    """The texts that are no part of the screen."""
    pixels: MatLike
    """The page without the boxes that were drawn on it, which would pass for fields."""


def pointers_on(
    networks: Networks, page: MatLike, spans: list[Span], controls: list[Box]
) -> Marked:
    pointers = list(_Marks(page, spans).pointers(networks, controls))
    lines = {}
    for text, note, _ in sorted(pointers, key=lambda pointer: pointer.text[0].box.top):
        if len(text) > _MOST_WORDS:
            text = (*text[:_MOST_WORDS], Token("…", text[_MOST_WORDS].box))
        key = tuple(token.box for token in text)
        if note or key not in lines:
            lines[key] = text, _in_order(note)
    if not lines or len(lines) > _MOST_MARKS:
        return Marked(None, set(), page)
    notes = {span for pointer in pointers for span in pointer.note}
    rings = [pointer.ring for pointer in pointers if pointer.ring]
    return Marked(Block("mark", tuple(lines.values()), tuple(spans)), notes, _without(rings, page))


def _without(rings: list[Ring], page: MatLike) -> MatLike:
    page = page.copy() if rings else page
    for ring in rings:
        paper = np.median(page[ring.box.pixels], axis=(0, 1)).tolist()
        width = 2 * (round(ring.wall) + _FRINGE)
        cv2.polylines(page, [ring.outline.astype(np.int32)], True, paper, width)
    return page


class _Marks:
    def __init__(self, page: MatLike, spans: list[Span]) -> None:
        self._page, self._spans, self._cap = page, spans, letter_height(spans)
        self._strokes = Strokes(page, self._cap)

    def pointers(self, networks: Networks, controls: list[Box]) -> Iterator[Pointer]:
        shapes = list(self._strokes.shapes())
        arrows = [shape for shape in shapes if isinstance(shape, Arrow) and self._is_drawn(shape)]
        if len(plain := [arrow for arrow in arrows if arrow.hue not in _PEN_HUES]) > _MOST_PLAIN:
            arrows = [arrow for arrow in arrows if all(arrow is not other for other in plain)]
        rings = [ringed(shape, self._spans) for shape in shapes if isinstance(shape, Ring)]
        drawn = self._drawn_among(networks, [own for own in rings if own.inside])
        for ring, inside in rings:
            reach = ring.box.grown(_TO_A_RING * self._cap, _TO_A_RING * self._cap)
            own = [a for a in arrows if a.hue == ring.hue and reach.holds(_point(a.tip))]
            is_drawn = bool(own) or ring.box in drawn
            if not inside and ring.hue in _PEN_HUES:
                inside, is_drawn = self._label_within(ring, controls), True
            if inside and is_drawn:
                arrows = [arrow for arrow in arrows if all(arrow is not other for other in own)]
                beside = _point(own[0].tail) if own else ring.box
                yield Pointer(_in_order(inside), self._note(ring, beside, ring.box), ring)
        for arrow in arrows:
            note = self._note(arrow, _point(arrow.tail), _point(arrow.tip))
            if target := self._target(arrow, note):
                yield Pointer(target.tokens, note)
        yield from self._highlighted([shape for shape in shapes if isinstance(shape, Patch)])

    def _drawn_among(self, networks: Networks, rings: list[Ringed]) -> set[Box]:
        if not rings:
            return set()
        features = ring_features(rings, self._spans, self._page, self._strokes)
        return {own.ring.box for own in compress(rings, are_drawn(networks.rings, features))}

    def _highlighted(self, patches: list[Patch]) -> Iterator[Pointer]:
        """Many, or on a dark page, they are a program's own."""
        inked = [p for p in patches if _is_highlighter(p) and self._only_darkens(p)]
        if 0 < len(inked) <= _MOST_HIGHLIGHTS and np.median(self._page[::16, ::16]) > _LIGHT_PAGE:
            texts = filter(None, (_cut_to(self._spans, patch.box) for patch in inked))
            yield from (Pointer(_in_order(inside), []) for inside in texts)

    def _only_darkens(self, patch: Patch) -> bool:
        """Ink leaves dark letters dark. Light letters on a colour are a button's or a badge's."""
        green = self._page[patch.box.pixels][..., 1]
        return bool(np.quantile(green, _LETTERS) < _DARK * patch.colour[1])

    def _is_drawn(self, arrow: Arrow) -> bool:
        box = Box.around([_point(arrow.tail), _point(arrow.tip)])
        is_a_letter = any(
            span.ink.holds(box) and span.box.height > 2 * self._cap for span in self._spans
        )
        is_long = np.hypot(box.width, box.height) > _SHORTEST_PLAIN_ARROW * self._cap
        return not is_a_letter and bool(is_long or arrow.hue == "red")

    def _label_within(self, ring: Ring, controls: list[Box]) -> list[Span]:
        """Of the one control that it is drawn around: the nearest text in its row."""
        if len(held := [box for box in controls if ring.box.holds(box)]) != 1:
            return []
        row = held[0].grown(self._page.shape[1], self._cap / 2)
        level = (span for span in self._spans if row.touches(span.box) and len(span.text) > 1)
        gaps = {s: max(s.box.left - ring.box.right, ring.box.left - s.box.right) for s in level}
        return sorted(gaps, key=gaps.__getitem__)[:1]

    def _note(self, mark: Ring | Arrow, beside: Box, target: Box) -> list[Span]:
        """The lines in the mark's own colour that start beside it."""
        note, reach = list[Span](), beside.grown(_TO_A_NOTE * self._cap, _TO_A_NOTE * self._cap)
        target = target.grown(self._cap / 2, self._cap / 2)
        others = [span for span in self._spans if not target.touches(span.box)]
        while near := [s for s in others if reach.touches(s.box) and self._has_colour(s, mark)]:
            note += near
            others = [span for span in others if span not in near]
            reach = Box.around(span.box for span in note).grown(self._cap, near[0].box.height)
        return note

    def _has_colour(self, span: Span, mark: Ring | Arrow) -> bool:
        """Whether its letters have it, and not just a stroke that crosses them."""
        pixels = self._page[span.box.pixels]
        if len(span.text) < _SHORTEST_NOTE or not pixels.size:
            return False
        contrast = np.abs(pixels - np.median(pixels, axis=(0, 1))).max(axis=2)
        is_ink = contrast >= _INKED * contrast.max()
        is_near = np.abs(pixels - mark.colour).max(axis=2) < _NOTE_COLOUR
        columns = is_ink.any(axis=0)
        return bool((is_ink & is_near).any(axis=0)[columns].mean() > _INKED)

    def _target(self, arrow: Arrow, note: list[Span]) -> Span | None:
        """The text ahead of its tip, or level with it, since a screen is made of rows."""
        bearing = (arrow.tip - arrow.tail) / np.hypot(*(arrow.tip - arrow.tail))
        x, y = aim = arrow.tip + bearing * self._cap / 2
        costs = {}
        for span in self._spans:
            box = span.ink
            step = np.clip(aim, box.edges[:2], box.edges[2:]) - (x, y)
            ahead, aside = step @ bearing, abs(step @ (-bearing[1], bearing[0]))
            is_level = abs(bearing[0]) > 0.5 and step[0] * bearing[0] >= 0
            level = abs(step[0]) + _ASIDE * abs(step[1]) if is_level else np.inf
            straight = 2 * ahead + _ASIDE * aside if ahead >= 0 else np.inf
            if span not in note and sum(map(str.isalnum, span.text)) > 1:
                costs[span] = min(level, straight, _ASIDE * np.hypot(*step)) / self._cap
        best = min(costs, key=costs.__getitem__, default=None)
        return best if best and costs[best] < _REACH else None


def _is_highlighter(patch: Patch) -> bool:
    """Its inks are purer than the colours of buttons and badges."""
    red, green, blue = patch.colour
    if patch.hue == "yellow":
        return bool(abs(red - green) < 0.1 * red and blue < 0.6 * red and red > 200)
    return bool(patch.hue == "green" and green > 240 and blue < 130)


def _cut_to(spans: list[Span], box: Box) -> list[Span]:
    near = (span for span in spans if span.box.touches(box))
    cut = (span.with_tokens(t for t in span.tokens if box.holds(t.box)) for span in near)
    return [span for span in cut if len(span.text) > 1]


def _in_order(spans: list[Span]) -> Tokens:
    return joined([span.tokens for line in rows(spans) for span in line])


def _point(place: MatLike) -> Box:
    return Box(place[0], place[1], place[0], place[1])
