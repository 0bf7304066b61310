"""Read all that is drawn on one page."""

from typing import NamedTuple

import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.drawings.diagrams import diagram_on
from describe_batch.reader.drawings.pointers import pointers_on
from describe_batch.reader.geometry import letter_height
from describe_batch.reader.layout.blocks import Block
from describe_batch.reader.layout.cells import sure_controls
from describe_batch.reader.lines import PageText
from describe_batch.reader.networks import Networks
from describe_batch.reader.shapes import Span

# Of a diagram:
_MOST_LABELS = 250
_MOST_CONTROLS = 1
_MOST_FLUSH = 0.68  # the share of its texts


class Drawings(NamedTuple):
    blocks: list[Block]
    """They follow the page's text."""
    spans: list[Span]
    """The texts that are left for the layout."""
    pixels: MatLike
    """The page, as the layout should see it."""
    has_diagram: bool = False
    is_partial: bool = False
    """Whether some of the diagram's connectors could not be followed."""


def drawings_on(networks: Networks, page: PageText, spans: list[Span]) -> Drawings:
    if not (spans := [span for span in spans if span.tokens]):
        return Drawings(list(page.codes), spans, page.pixels)
    controls, diagram = sure_controls(page.marks), None
    if len(controls) <= _MOST_CONTROLS and "plot" not in page.sights and _are_scattered(spans):
        diagram = diagram_on(networks, page.pixels, spans)
    if not (diagram and diagram.is_certain):
        marks, notes, pixels = pointers_on(networks, page.pixels, spans, controls)
        if marks or not diagram:
            # If it is a diagram after all, then its arrows are missing.
            rest, is_in_doubt = [span for span in spans if span not in notes], diagram is not None
            blocks = [*filter(None, [marks]), *page.codes]
            return Drawings(blocks, rest, pixels, is_in_doubt, is_in_doubt)
    blocks = [*filter(None, [diagram.block]), *page.codes]
    rest = [span for span in spans if span not in diagram.used]
    return Drawings(blocks, rest, page.pixels, True, diagram.is_partial)


def _are_scattered(spans: list[Span]) -> bool:
    """On a screen, most texts start where one of another length does."""
    if not 1 < len(spans) <= _MOST_LABELS:
        return False
    cap, edges = letter_height(spans), np.array([(s.box.left, s.box.right) for s in spans])
    lefts, rights = np.abs(edges[:, None] - edges).T
    return bool(((lefts < cap / 5) & (rights > cap)).any(axis=1).mean() < _MOST_FLUSH)
