"""Find the things of a diagram that a connector can end at, and the texts that name them."""

from collections import defaultdict
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.drawings.frames import Frame, Frames, frames_on
from describe_batch.reader.drawings.maps import Map
from describe_batch.reader.shapes import Box, Span

Paragraph = list[Span]
_SQUARE = np.ones((3, 3), np.uint8)
_SURE = 0.1  # a word's doubt
_LETTERS_OF_AN_ICON = 3
# Chances:
_IN_A_NODE = 0.5
_PARTLY_A_NODE = 0.2
_A_TITLE = 0.2
_AT_THE_TOP = 0.2  # what it adds to that of a title
_AT_THE_BOTTOM = 0.15
# In cells of the maps:
_SMALLEST_NODE = 30
_AROUND_A_TEXT = 4
_RIM = 5
_ALONG_A_FRAME = 20
# In cap heights:
_TO_A_CAPTION = 2.4
_TO_A_TITLE = 1.5
_AT_AN_EDGE = 2.5
_AROUND_A_BARE_TEXT = 2.5
_BETWEEN_LINES = 1.1


class Things(NamedTuple):
    """Each has a number from 1."""

    nodes: MatLike
    """The node that covers each cell, or 0."""
    others: MatLike
    """The container whose frame covers each cell, or the loose text there, or 0."""
    names: defaultdict[int, Paragraph]
    bare: set[int]
    """The things that are only a text or a number, and so may be a connector's label."""


def things_of(maps: MatLike, spans: list[Span], to_cells: float, cap: float) -> Things:
    """`to_cells` is the scale from the spans' boxes to the maps."""
    return _Finder(maps, to_cells, cap).things(list(filter(_is_wording, spans)))


class _Finder:
    def __init__(self, maps: MatLike, to_cells: float, cap: float) -> None:
        self._maps, self._to_cells, self._cap = maps, to_cells, cap * to_cells

    def things(self, spans: list[Span]) -> Things:
        texts = list(map(self._box, self._paragraphs(spans)))
        frames = frames_on(self._maps, texts)
        nodes, boxes = _nodes_of(self._maps[Map.NODE], texts, frames)
        names = defaultdict[int, Paragraph](list)
        for span in spans:
            under = nodes[self._box([span]).pixels].ravel()
            names[int(np.bincount(under).argmax()) if under.size else 0].append(span)
        loose = self._paragraphs(names.pop(0, []))
        bare = {n for n, name in names.items() if self._is_bare(name, boxes[n], frames.of_nodes)}
        others, last = np.zeros_like(nodes), int(nodes.max())
        for number, frame in enumerate(frames.of_containers, last + 1):
            cv2.polylines(others, [frame.outline], True, number, _RIM)
            names[number] = self._title(frame, [*loose, *(names[n] for n in sorted(bare))])
            loose = [own for own in loose if own is not names[number]]
            bare = {own for own in bare if names[own] is not names[number]}
        for number, box in boxes.items():
            if len(_text_of(names[number])) <= _LETTERS_OF_AN_ICON:
                names[number] = names[number] + (caption := self._caption(box, loose))
                loose = [own for own in loose if own is not caption]
        for number, own in enumerate(loose, last + len(frames.of_containers) + 1):
            others[self._box(own).grown(1, 1).pixels], names[number] = number, own
            bare.add(number)
        # Among named things, a number is that of a step. It stands on a line or beside it.
        steps = {number for number, name in names.items() if _text_of(name).isdigit()}
        if len(steps) < sum(map(bool, names.values())) / 2:
            names.update((number, []) for number in steps)
            bare |= steps
        return Things(nodes, others, names, bare)

    def _box(self, spans: Paragraph) -> Box:
        """In cells."""
        return Box(*(edge * self._to_cells for edge in Box.around(s.box for s in spans).edges))

    def _paragraphs(self, spans: list[Span]) -> list[Paragraph]:
        """Lines that stand close under each other are one text."""
        found: list[Paragraph] = []
        for span in sorted(spans, key=lambda span: span.box.top):
            reach = span.box.grown(0, _BETWEEN_LINES * self._cap / self._to_cells)
            above = (own for own in found if own[-1].box.touches(reach))
            if own := next((own for own in above if not (span.angle or own[-1].angle)), None):
                own.append(span)
            else:
                found.append([span])
        return found

    def _is_bare(self, name: Paragraph, node: Box, frames: list[Frame]) -> bool:
        has_an_icon = node.height > self._box(name).height + _AROUND_A_BARE_TEXT * self._cap
        return not (has_an_icon or any(node.holds(frame.box) for frame in frames))

    def _title(self, container: Frame, texts: list[Paragraph]) -> Paragraph:
        def chance_of(text: Paragraph) -> float:
            box, frame, edge = self._box(text), container.box, _AT_AN_EDGE * self._cap
            under = self._maps[Map.TITLE][box.pixels]
            if not under.size or container.depth_of(box) < -_TO_A_TITLE * self._cap:
                return 0
            chance = float(under.mean())
            if frame.left < box.left and box.right < frame.right:
                if 0 < box.top - frame.top < edge:
                    return chance + _AT_THE_TOP
                if 0 < frame.bottom - box.bottom < edge:
                    return chance + _AT_THE_BOTTOM
            return chance

        best = max(texts, key=chance_of, default=[])
        return best if best and chance_of(best) > _A_TITLE else []

    def _caption(self, icon: Box, texts: list[Paragraph]) -> Paragraph:
        """The text under it, or else that over it."""

        def is_near(box: Box) -> bool:
            is_in_line = icon.left < box.centre_x < icon.right
            return is_in_line and icon.grown(0, _TO_A_CAPTION * self._cap).touches(box)

        near = [own for own in texts if is_near(self._box(own))]
        below = [own for own in near if self._box(own).centre_y > icon.centre_y]
        return next(iter(below or near), [])


def _text_of(spans: Paragraph) -> str:
    return "".join(span.text for span in spans)


def _is_wording(span: Span) -> bool:
    """An icon is sometimes read as a sign or a few letters, but seldom surely."""
    letters, doubt = sum(map(str.isalnum, span.text)), min(token.doubt for token in span.tokens)
    return letters > _LETTERS_OF_AN_ICON or (letters > 0 and doubt < _SURE)


def _nodes_of(chances: MatLike, texts: list[Box], frames: Frames) -> tuple[MatLike, dict[int, Box]]:
    """The number of the node that covers each cell, and the box of each."""
    is_node = _with_whole_texts(chances, texts)
    for frame in frames.of_containers:
        _clear_along(frame, is_node)
    for frame in frames.of_nodes:
        is_node[frame.box.pixels] |= frame.inside
    opened = cv2.morphologyEx(is_node.view(np.uint8), cv2.MORPH_OPEN, _SQUARE)
    _, nodes, stats, _ = cv2.connectedComponentsWithStats(opened, connectivity=4)
    nodes[stats[nodes, cv2.CC_STAT_AREA] < _SMALLEST_NODE] = 0
    return nodes, {
        number: Box(left, top, left + width, top + height)
        for number, (left, top, width, height, area) in enumerate(stats.tolist())
        if number and area >= _SMALLEST_NODE
    }


def _with_whole_texts(chances: MatLike, texts: list[Box]) -> MatLike:
    """A text without a shape can be a node, and the tracer then marks only a part of it."""
    is_node = chances > _IN_A_NODE
    for box in texts:
        inside = chances[box.grown(1, 1).pixels]
        around = chances[box.grown(_AROUND_A_TEXT, _AROUND_A_TEXT).pixels]
        rim = (around.sum() - inside.sum()) / max(around.size - inside.size, 1)
        if inside.size and inside.mean() > _PARTLY_A_NODE and rim < _IN_A_NODE:
            is_node[box.grown(1, 1).pixels] = True
    return is_node


def _clear_along(container: Frame, is_node: MatLike) -> None:
    """The tracer sees too little of a large container to be sure that it is no node."""
    own, inside = is_node[container.box.pixels], container.inside
    edge = inside & (cv2.erode(inside.view(np.uint8), _SQUARE, iterations=2, borderValue=0) == 0)
    count, patches = cv2.connectedComponents((own & inside).view(np.uint8), connectivity=4)
    own[(np.bincount(patches[edge], minlength=count) > _ALONG_A_FRAME)[patches] & inside] = False
