"""What layout produces, and what its steps ask of a span's text and style."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from describe_batch.document.model import Kind
from describe_batch.reader.shapes import Box, Span, Token

Cell = tuple[Token, ...]
Cells = tuple[Cell, ...]

_FIGURE = re.compile(
    r"[^\w\s]{0,2} ?\d[\d.,:]*(?: \d+)* ?(?:[^\W\d]|[%/€°*)+]){0,7}(?: ?\d+[a-z]{1,3})?"
)
_MOSTLY_MONOSPACED = 0.55
_SHOWS_ITS_PITCH = 8  # characters
_BOLDER = 1.22  # times the stroke


@dataclass(frozen=True, slots=True)
class Block:
    kind: Kind
    lines: tuple[Cells, ...]
    spans: tuple[Span, ...]
    header_rows: int = 0

    @property
    def box(self) -> Box:
        return Box.around(span.box for span in self.spans)


@dataclass(frozen=True, slots=True, eq=False)
class Panel:
    """Text that is already laid out and stays together, such as a card or a sidebar."""

    box: Box
    blocks: tuple[Block, ...]


Item = Span | Panel


def spans_of(items: Iterable[Item]) -> list[Span]:
    return [item for item in items if isinstance(item, Span)]


def is_figure(span: Span) -> bool:
    return bool(_FIGURE.fullmatch(span.text))


def is_monospaced(spans: Sequence[Span]) -> bool:
    """Short spans cannot show their pitch, so they do not count against it."""
    fixed = sum(len(span.text) for span in spans if span.pitch)
    telling = sum(len(s.text) for s in spans if len(s.text.replace(" ", "")) >= _SHOWS_ITS_PITCH)
    return fixed > _MOSTLY_MONOSPACED * telling


def is_bolder(spans: Sequence[Span], others: Sequence[Span]) -> bool:
    return median(span.stroke for span in spans) > _BOLDER * median(span.stroke for span in others)


def spaced(tokens: Sequence[Token], spaces: int) -> Cell:
    """With so many spaces before the first."""
    return (tokens[0]._replace(spaces=spaces), *tokens[1:]) if tokens else ()
