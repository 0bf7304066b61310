"""Ask the title model what a page calls itself. Training uses its input as it is."""

import math
from itertools import groupby

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import ArrayLike

from describe_batch.reader.geometry import rows
from describe_batch.reader.layout.blocks import Cell
from describe_batch.reader.layout.links import Links, Relation
from describe_batch.reader.layout.neighbours import Floats
from describe_batch.reader.runtime import InferenceSession
from describe_batch.reader.shapes import Span

_A_TITLE = 0.1  # its chance; a page can have several texts that would do
_SAME_SIZE = 0.17  # of a cap height
_SIDES = 4
_GREY_STEP = 4  # pixels between those that are sampled
_BELOW_A_TEXT = 5  # cap heights


def title_among(
    cells: list[Cell], network: InferenceSession, page: MatLike, links: Links
) -> tuple[Span, ...]:
    """The lines of a window's or dialog's title or of the main heading, if the page has one."""
    if (chosen := likeliest_title(network, title_features(page, links))) is None:
        return ()
    first = list(links.roles)[chosen]
    cell = next((cell for cell in cells if first in cell.spans), None)
    if first.mark or not cell or cell.control:
        return ()
    height, spans = first.box.height, (span for row in rows(cell.spans) for span in row)
    by_size = groupby(spans, lambda span: abs(span.box.height - height) <= _SAME_SIZE * height)
    return next(run for _, own in by_size if first in (run := tuple(own)))


def likeliest_title(network: InferenceSession, features: Floats) -> int | None:
    """Its row among the features, or None if no text is likely enough."""
    chances = network.run(None, {"features": features[None]})[0][0][:-1]
    return int(chances.argmax()) if chances.max() >= _A_TITLE else None


def title_features(page: MatLike, links: Links) -> Floats:
    """A row for each span, in the order of `links.roles`.

    It says nothing of what the words mean, which would not carry over to other applications.
    """
    spans = list(links.roles)
    boxes = np.array([span.box.edges for span in spans], np.float32)
    features: list[ArrayLike] = [
        _places(boxes, page.shape[1::-1]),
        _brightness(page, spans),
        _neighbours(spans, links),
        [[abs(span.angle) / 45, max(token.doubt for token in span.tokens)] for span in spans],
        2 * np.array(list(links.roles.values())),
        links.looks,
    ]
    return np.hstack(features).astype(np.float32)


def _places(boxes: Floats, size: tuple[int, ...]) -> Floats:
    """On the page, and among the other texts."""
    shares, heights = boxes / np.tile(size, 2), np.maximum(boxes[:, 3] - boxes[:, 1], 1)
    above = np.searchsorted(np.sort(boxes[:, 3]), boxes[:, 1])
    level = np.searchsorted(np.sort(boxes[:, 1]), boxes[:, 3]) - above
    larger = len(boxes) - np.searchsorted(np.sort(heights), 1.08 * heights)
    middles = (shares[:, 0] + shares[:, 2]) / 2
    return np.column_stack(
        [
            2 * shares,
            np.exp(-40 * np.abs(middles - 0.5)) * 2,
            np.log1p(np.column_stack([above, level, larger]).clip(0)),
            np.log1p((boxes[:, :2] - boxes[:, :2].min(axis=0)) / heights[:, None]),
            2 * np.log(heights / heights.max()),
            np.full((len(boxes), 2), [np.log(len(boxes)) / 2, np.log(size[0] / size[1])]),
        ]
    )


def _brightness(page: MatLike, spans: list[Span]) -> Floats:
    """A dialog in front of a dimmed page is brighter than the rest, and has more contrast."""
    green, found = page[..., 1], []
    grey = np.ascontiguousarray(green[::_GREY_STEP, ::_GREY_STEP])
    for box in (span.box for span in spans):
        top, left = (max(int(edge) // _GREY_STEP, 0) for edge in (box.bottom, box.left))
        bottom = top + int(_BELOW_A_TEXT * box.height) // _GREY_STEP
        below, own = (
            grey[top : bottom + 1, left : int(box.right) // _GREY_STEP + 1],
            green[box.pixels],
        )
        if below.size and own.size:
            darkest, lightest = cv2.minMaxLoc(own)[:2]
            found.append([cv2.mean(below)[0], lightest, lightest - darkest])
        else:
            found.append([0, 0, 0])
    measures = np.array(found, np.float32)
    beside_the_rest = measures - measures.max(axis=0), measures[:, :1] - cv2.mean(grey)[0]
    return np.asarray(np.hstack(beside_the_rest) / 64)


def _neighbours(spans: list[Span], links: Links) -> Floats:
    """For the nearest on each side: how near it is, how large, and how it is related."""
    numbers = {span: number for number, span in enumerate(spans)}
    nearest: dict[tuple[int, int], list[float]] = {}
    for axis, own in enumerate([links.sideways, links.downwards]):
        for first, second, chances in own:
            gap = max(second.box.edges[axis] - first.box.edges[axis + 2], 0)
            for side, span, other in (axis, first, second), (axis + 2, second, first):
                cap, place = max(span.box.height, 1), (numbers[span], side)
                if (nearness := 4 / (1 + math.log1p(gap / cap))) > nearest.get(place, (0,))[0]:
                    size = 2 * math.log(max(other.box.height, 1) / cap)
                    nearest[place] = [nearness, size, *chances]
    found = np.zeros((len(spans), _SIDES, 2 + len(Relation)), np.float32)
    for place, row in nearest.items():
        found[place] = row
    return found.reshape(len(spans), -1)
