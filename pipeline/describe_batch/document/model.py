"""A reading. These are stored as they are, so a field may be added but never changed."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

Kind = Literal[
    "text", "heading", "table", "fields", "code", "chart",
    "diagram", "mark", "barcode", "time", "unparsed",
]  # fmt: skip
"""An unparsed block holds Markdown whose structure nobody has asked for yet.

The cells of a diagram's line are an arrow's start, `Sign`, end and label. Those of a mark's are
what it points out and the note beside it, and those of a barcode's its kind and its content.
"""

Sign = Literal["->", "<->", "--"]

Sight = Literal["picture", "plot", "legend", "drawing"]
"""Something on a page whose meaning is not in its text."""


Control = Literal["on", "off"]


class Box(NamedTuple):
    """As shares of the upright page, from its top left."""

    left: float
    top: float
    right: float
    bottom: float


WHOLE_PAGE = Box(0, 0, 1, 1)


class Cover(NamedTuple):
    """A place that is painted out."""

    page: int
    box: Box


class Word(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    text: str
    box: Box | None = None
    doubt: float = 0
    """From 0, for a word that is certain, to 1."""
    spaces: int = 1
    """How many stand before it. Only code keeps those that start a line."""
    control: Control | None = None
    """The state of a check box, radio button or switch, if it is one and not a word."""
    is_in_title: bool = False
    """Whether it is part of what the page calls itself."""

    @property
    def is_doubtful(self) -> bool:
        """Whether it is more likely wrong than right."""
        return self.doubt >= 0.5

    @property
    def is_sure(self) -> bool:
        """Whether it is less likely wrong than a model's reading of it."""
        return self.doubt < 0.1


class Line(Struct, frozen=True, array_like=True, gc=False):
    """A paragraph, a line of code, a table's row, or a label with its value."""

    cells: tuple[tuple[Word, ...], ...]

    @property
    def words(self) -> list[Word]:
        return [word for cell in self.cells for word in cell]

    @property
    def box(self) -> Box | None:
        return around(word.box for word in self.words)

    def with_words(self, words: Iterator[Word]) -> "Line":
        """It takes as many as it has."""
        return Line(tuple(tuple(next(words) for _ in cell) for cell in self.cells))


class Block(Struct, frozen=True, omit_defaults=True, gc=False):
    kind: Kind
    text: str
    """As Markdown, written once, so that no later release changes what was indexed."""
    box: Box | None = None
    lines: tuple[Line, ...] = ()
    header_lines: int = 0
    """How many lines of a table's `text` are its header, with the rule under it."""
    before: str = "\n\n"
    """What parts it from the block before."""
    doubtful_words: tuple[str, ...] = ()

    @property
    def words(self) -> list[Word]:
        return [word for line in self.lines for word in line.words]


class Page(Struct, frozen=True, gc=False):
    number: int
    """From 1. Of an animation, that of the frame."""
    blocks: tuple[Block, ...]

    @property
    def text(self) -> str:
        first, rest = self.blocks[:1], self.blocks[1:]
        return "".join([*(b.text for b in first), *(b.before + b.text for b in rest)])


class Fix(Struct, frozen=True, array_like=True, gc=False):
    """A model's correction of the local reading."""

    find: str
    replace: str


class Notice(Struct, frozen=True, array_like=True, gc=False):
    """A warning."""

    code: str
    detail: str

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"


class Reading(Struct, frozen=True):
    """What the local reader found in an image."""

    pages: tuple[Page, ...]
    warnings: tuple[Notice, ...] = ()
    is_incomplete: bool = False
    """Whether some lines could not be read."""
    sights: tuple[Sight, ...] = ()


def text_of(pages: Iterable[Page]) -> str:
    return "\n\n".join(page.text for page in pages if page.blocks)


def doubtful_words(pages: Iterable[Page]) -> list[str]:
    words = (word for page in pages for block in page.blocks for word in block.doubtful_words)
    return list(dict.fromkeys(words))


def around(boxes: Iterable[Box | None]) -> Box | None:
    if not (known := list(filter(None, boxes))):
        return None
    lefts, tops, rights, bottoms = zip(*known, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))
