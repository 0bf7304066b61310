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

_MOST_LABELS = 250
_FRAME = 3  # pixels
_SAME_SHADE = 8
_PLAIN_RIM = 0.9  # of its length
_LONGEST_LABEL = 5  # words
# Of a diagram's texts:
_MOST_FLUSH = 0.26
_MOST_LONG = 0.15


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
    if may_be_a_diagram(page, spans) and (found := diagram_on(networks.tracer, page.pixels, spans)):
        blocks = [*filter(None, [found.block]), *page.codes]
        rest = [span for span in spans if span not in found.used]
        return Drawings(blocks, rest, page.pixels, True, found.is_partial)
    marks, notes, pixels = pointers_on(page.pixels, spans, sure_controls(page.marks))
    rest = [span for span in spans if span not in notes]
    return Drawings([*filter(None, [marks]), *page.codes], rest, pixels)


def may_be_a_diagram(page: PageText, spans: list[Span]) -> bool:
    """Whether it has two signs of one. This spares an ordinary screenshot the tracer."""
    is_wordy = np.mean([len(span.tokens) > _LONGEST_LABEL for span in spans]) > _MOST_LONG
    if is_wordy or "plot" in page.sights or not 1 < len(spans) <= _MOST_LABELS:
        return False
    signs = page.hints_at_a_diagram, _has_plain_rim(page.pixels), _flush(spans) < _MOST_FLUSH
    return sum(signs) > 1


def _has_plain_rim(pixels: MatLike) -> bool:
    n = min(_FRAME, *(side // 2 for side in pixels.shape[:2]))
    rim = np.vstack([pixels[n], pixels[-n - 1], pixels[:, n], pixels[:, -n - 1]])[::4]
    is_plain = np.abs(rim - np.median(rim, axis=0)).max(axis=1) < _SAME_SHADE
    return bool(is_plain.mean() > _PLAIN_RIM)


def _flush(spans: list[Span]) -> float:
    """The share of texts that start where one of another length does, as on a screen."""
    cap, edges = letter_height(spans), np.array([(s.box.left, s.box.right) for s in spans])
    lefts, rights = np.abs(edges[:, None] - edges).T
    return float(((lefts < cap / 5) & (rights > cap)).any(axis=1).mean())
