"""What the link model says of a page: how neighbours are related, and what each text is."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.layout.features import graph_of
from describe_batch.reader.layout.neighbours import Floats
from describe_batch.reader.runtime import InferenceSession
from describe_batch.reader.shapes import Span


class Relation(IntEnum):
    """Of a text to the next on its right, or below it."""

    APART = 0
    """Sideways: they are not one line. Downwards: they are in different panels."""
    NEXT = 1
    """Sideways: the next cell of its row. Downwards: the next thing in its panel."""
    CELL = 2
    """One text, wrapped or spaced out."""
    LABEL = 3
    """The first is the label of the second."""
    CAPTION = 4
    """The second is the label of the first."""
    COLUMN = 5
    """They are in one column of a table."""
    CONTROL = 6
    """One is a control, and the other its label."""


class Role(IntEnum):
    TEXT = 0
    HEADING = 1
    HEADER = 2
    """Of a table's column."""
    CODE = 3
    ROW_CATEGORY = 4
    """Of a chart whose bars lie."""
    ROW_VALUE = 5
    COLUMN_CATEGORY = 6
    """Of a chart with upright bars, or lines."""
    COLUMN_VALUE = 7
    TICK = 8
    """On a chart's scale."""


class Link(NamedTuple):
    first: Span
    second: Span
    chances: list[float]
    """By `Relation`."""


class Links(NamedTuple):
    sideways: list[Link]
    downwards: list[Link]
    roles: dict[Span, list[float]]
    """The chance of each `Role`."""
    looks: Floats
    """What the model was told of each span, in the order of `roles`."""

    def both_ways(self) -> Iterator[Link]:
        yield from self.sideways
        yield from self.downwards

    def chance(self, spans: Sequence[Span], *roles: Role) -> float:
        """That these texts have one of the roles."""
        return sum(self.roles[span][role] for span in spans for role in roles) / len(spans)


def links_of(network: InferenceSession, page: MatLike, spans: Sequence[Span]) -> Links:
    """At least one of the spans has to be a text."""
    boxes: Floats = np.array([span.box.edges for span in spans], np.float32)
    graph = graph_of(page, boxes, ["" if span.mark else span.text for span in spans])
    first, second, is_below, _ = graph.neighbours
    ends = np.stack([first, second, is_below]).astype(np.int64)
    relations, roles = network.run(None, {"nodes": graph.nodes, "edges": graph.edges, "ends": ends})
    links = Links([], [], dict(zip(spans, roles.tolist(), strict=True)), graph.nodes)
    for (a, b, is_downwards), chances in zip(ends.T.tolist(), relations.tolist(), strict=True):
        (links.downwards if is_downwards else links.sideways).append(
            Link(spans[a], spans[b], chances)
        )
    return links
