"""The link model's input: a graph of a page's texts and controls. Training uses it as it is."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from describe_batch.reader.layout.neighbours import Floats, Neighbours, neighbours_of
from describe_batch.reader.layout.surroundings import Surroundings

_FIGURE = re.compile(r"[^\w\s]{0,2} ?\d[\d.,]* ?(?:[^\W\d]|[%/€°*)+]){0,6}")
_TEXT_SHAPES = [
    re.compile(pattern).search
    for pattern in (
        r"[:：] ?\*?$",
        r"[.!?。]$",
        r"[,;，、]$|\w-$",
        r"^[a-z]",
        r"^[A-Z][a-z]",
        r"^[^a-z]*[A-Z]{2}[^a-z]*$",
        r"^\d",
        r"^\d+$",
        r"^(?:19|20)\d\d$",
        r"%$",
        r"^\W{1,2}$|^\w{1,2}[.)]$",
        r"^(?:[•·▪◦*–-]|\d+[.)]) ",
        r"[:：] ",
        r"\w[_/\\@.=]\w",
        r"[(){};=<>$]",
        r"\d[-:/]\d",
        r" [a-z]+$",
        r"[\u3040-\u9fff]",
    )
]
# In cap heights:
_AROUND_A_BOX = np.array([-7, -1.8, 0, 0, 1.8, 7], np.float32)
_BESIDE_A_LINK = np.array([-13, -5, -2, 0, 0, 2, 5, 13], np.float32)
_INTO_A_BOX = 3
_END_OF_A_GAP = 1.6
_SMALLEST_CAP = 4  # pixels


class Graph(NamedTuple):
    nodes: Floats
    edges: Floats
    neighbours: Neighbours


def graph_of(page: MatLike, boxes: Floats, texts: Sequence[str]) -> Graph:
    """A text's box goes from its capitals' top to its baseline. A control has no text."""
    boxes = np.hstack([boxes[:, :2], np.maximum(boxes[:, 2:], boxes[:, :2] + 1)])
    heights = boxes[:, 3] - boxes[:, 1]
    is_mark = np.array([not text for text in texts])
    cap = max(float(np.median(heights[~is_mark])), _SMALLEST_CAP)
    neighbours, around = neighbours_of(boxes, is_mark, cap), Surroundings(page, boxes, cap)
    paper, ink, weight = around.colours(boxes)
    widths, lengths = boxes[:, 2] - boxes[:, 0], np.array([len(text) or 1 for text in texts])
    look = np.column_stack(
        [3 * np.log(heights / cap), 2 * np.log(widths / lengths / heights), 6 * weight]
    )
    nodes = np.column_stack(
        [
            look,
            np.log(widths / cap) / 2,
            _softened(np.hstack([boxes[:, :2], page.shape[1::-1] - boxes[:, 2:]]) / cap) / 3,
            3 * np.abs(paper - np.median(paper, axis=0)).mean(axis=1) ** 0.5,
            2 * np.abs(ink - paper).mean(axis=1),
            2 * np.ptp(paper, axis=1),
            2 * np.ptp(ink, axis=1),
            neighbours.alignments / 2,
            np.array(list(map(_shape_of, texts)), np.float32),
            around.in_grids(*(_cuts(boxes, axis, _AROUND_A_BOX * cap) for axis in (0, 1))).reshape(
                len(boxes), -1
            ),
        ]
    )
    a, b = neighbours.first, neighbours.second
    edges = np.column_stack(
        [
            _geometry(boxes[a], boxes[b], cap),
            look[b] - look[a],
            3 * np.abs(paper[a] - paper[b]).mean(axis=1) ** 0.5,
            3 * np.abs(ink[a] - ink[b]).mean(axis=1),
            _between(around, boxes[a], boxes[b], neighbours.is_below, cap),
        ]
    )
    return Graph(nodes.astype(np.float32), edges.astype(np.float32), neighbours)


def is_figure(text: str) -> bool:
    return bool(_FIGURE.fullmatch(text))


def _shape_of(text: str) -> list[float]:
    """Nothing of its meaning, which would not carry over to other applications."""
    words = text.split() or [""]
    return [
        float(not text),
        float(is_figure(text)),
        *(float(bool(has_shape(text))) for has_shape in _TEXT_SHAPES),
        sum(map(str.isdigit, text)) / max(len(text), 1),
        min(len(words), 8) / 4,
        min(len(words[0]), 12) / 6,
    ]


def _softened(values: Floats) -> Floats:
    return np.asarray(np.sign(values) * np.log1p(np.abs(values)))


def _geometry(a: Floats, b: Floats, cap: float) -> Floats:
    shifts = b - a
    unit = np.clip(np.minimum(a[:, 3] - a[:, 1], b[:, 3] - b[:, 1]), 0.8 * cap, 3 * cap)[:, None]
    gaps = b[:, :2] - a[:, 2:], a[:, :2] - b[:, 2:]
    offsets = np.hstack([shifts, (shifts[:, :2] + shifts[:, 2:]) / 2]) / unit
    return np.hstack(
        [_softened(np.hstack([offsets, np.hstack(gaps) / unit])), np.exp(-3 * np.abs(offsets))]
    )


def _cuts(boxes: Floats, axis: int, offsets: Floats) -> Floats:
    """The first half of the offsets count from each box's start, and the rest from its end."""
    return np.asarray(np.repeat(boxes[:, axis::2], len(offsets) // 2, axis=1) + offsets)


def _between(
    around: Surroundings, a: Floats, b: Floats, is_below: NDArray[np.bool_], cap: float
) -> Floats:
    """A grid over the gap and both its ends. That of a link downwards is turned on its side."""
    a, b = (np.where(is_below[:, None], box[:, [1, 0, 3, 2]], box) for box in (a, b))
    start, stop = a[:, 2], np.maximum(b[:, 0], a[:, 2])
    end = np.minimum((stop - start) / 3, _END_OF_A_GAP * cap)
    inner = (
        np.maximum(start - _INTO_A_BOX * cap, a[:, 0]),
        np.clip(b[:, 2], stop, stop + _INTO_A_BOX * cap),
    )
    along = np.column_stack(
        [inner[0], start, start + end, (start + stop) / 2, stop - end, stop, inner[1]]
    )
    beside = _cuts(
        np.hstack([np.minimum(a, b)[:, :2], np.maximum(a, b)[:, 2:]]), 1, _BESIDE_A_LINK * cap
    )
    grids = np.empty((len(a), beside.shape[1] - 1, along.shape[1] - 1, 3), np.float32)
    grids[~is_below] = around.in_grids(along[~is_below], beside[~is_below])
    grids[is_below] = around.in_grids(beside[is_below], along[is_below]).swapaxes(1, 2)[
        ..., [1, 0, 2]
    ]
    return grids.reshape(len(a), np.prod(grids.shape[1:]))
