"""List the arrows of a rendered diagram by the names that the reader finds on it."""

from collections.abc import Iterator

import cv2
import numpy as np

from describe_batch.reader.geometry import rows
from describe_batch.reader.shapes import Span
from training.diagrams.truth import Diagram, Points

_REACH = 4  # cap heights, from a connector's end to its thing
_SIGNS = "--", "->", "<->"  # by the number of heads


def arrows_of(diagram: Diagram, spans: list[Span]) -> Iterator[tuple[str, str, str]]:
    """The start, sign and end of each that joins two things with names."""
    nodes = [(outline, _text_in(outline, spans)) for outline in diagram.nodes]
    frames = [
        own for own in diagram.frames if not any(_is_outline_of(n, own) for n in diagram.nodes)
    ]
    titles = dict.fromkeys(range(len(frames)), "")
    for title in diagram.titles if frames else ():
        nearest = min(titles, key=lambda number: abs(_depth(frames[number], _middle(title))))
        titles[nearest] = _text_in(title, spans)

    def name_at(end: tuple[float, float]) -> str:
        things = [(-_depth(outline, end), name) for outline, name in nodes]
        things += [(abs(_depth(frames[number], end)), name) for number, name in titles.items()]
        return min([(_REACH * diagram.cap, ""), *things])[1]

    for points, has_first_head, has_last_head in diagram.connectors:
        start, end = name_at(points[0]), name_at(points[-1])
        if start and end:
            sign = _SIGNS[[has_first_head, has_last_head].count(True)]
            yield (end, sign, start) if has_first_head else (start, sign, end)


def _is_outline_of(node: Points, frame: Points) -> bool:
    return abs(_depth(frame, _middle(node)) - _depth(node, _middle(node))) < 3


def _middle(outline: Points) -> tuple[float, float]:
    x, y = (np.min(outline, axis=0) + np.max(outline, axis=0)) / 2
    return x, y


def _depth(outline: Points, point: tuple[float, float]) -> float:
    return float(cv2.pointPolygonTest(np.array(outline, np.float32), point, True))


def _text_in(outline: Points, spans: list[Span]) -> str:
    """Its first lines, without the signs that an icon is taken for."""
    inside = [span for span in spans if _depth(outline, (span.box.centre_x, span.box.centre_y)) > 0]
    worded = [span for span in inside if len(span.text) > 2] or inside
    return " ".join(span.text for row in rows(worded)[:2] for span in row)
