"""The values that layout builds, from a cell up to a block."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from describe_batch.document.model import Kind
from describe_batch.reader.geometry import rows
from describe_batch.reader.recognition.spelling import has_cjk
from describe_batch.reader.shapes import Box, Span, Token

Tokens = tuple[Token, ...]


@dataclass(frozen=True, eq=False)
class Cell:
    """One text, on however many lines."""

    spans: tuple[Span, ...]
    control: Span | None = None
    """Whose label it is."""

    @cached_property
    def box(self) -> Box:
        return Box.around(span.box for span in self.spans)

    @property
    def members(self) -> tuple[Span, ...]:
        return (self.control, *self.spans) if self.control else self.spans

    @property
    def tokens(self) -> Tokens:
        own = joined([span.tokens for line in rows(self.spans) for span in line])
        return (*self.control.tokens, *own) if self.control else own


@dataclass(frozen=True, eq=False)
class Row:
    """Cells that are written on one line, in that order."""

    cells: tuple[Cell, ...]
    is_labelled: bool = False
    """Whether the first cell is the label of the second."""

    @cached_property
    def spans(self) -> tuple[Span, ...]:
        return tuple(span for cell in self.cells for span in cell.spans)

    @cached_property
    def box(self) -> Box:
        return Box.around(cell.box for cell in self.cells)

    @property
    def members(self) -> tuple[Span, ...]:
        return tuple(span for cell in self.cells for span in cell.members)


@dataclass(frozen=True, eq=False)
class Block:
    kind: Kind
    lines: tuple[tuple[Tokens, ...], ...]
    spans: tuple[Span, ...]
    header_rows: int = 0

    @cached_property
    def box(self) -> Box:
        return Box.around(span.box for span in self.spans)


def spaced(tokens: Sequence[Token], spaces: int) -> Tokens:
    """With so many spaces before the first."""
    return (tokens[0]._replace(spaces=spaces), *tokens[1:]) if tokens else ()


def joined(lines: Iterable[Tokens]) -> Tokens:
    """Undo the wrapping of one paragraph."""
    tokens: list[Token] = []
    for line in filter(None, lines):
        end = tokens[-1].text if tokens else ""
        unbroken = re.search(r"\w-$", end) or (has_cjk(end[-2:]) and has_cjk(line[0].text[:1]))
        tokens += spaced(line, 0 if unbroken else 1)
    return tuple(tokens)
