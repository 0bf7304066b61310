"""The values that pass from detection through recognition to layout."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from describe_batch.document.model import Control


@dataclass(frozen=True, slots=True)
class Box:
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(
            *((box.left, box.top, box.right, box.bottom) for box in boxes), strict=True
        )
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def edges(self) -> tuple[float, float, float, float]:
        return self.left, self.top, self.right, self.bottom

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre_x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def centre_y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def pixels(self) -> tuple[slice, slice]:
        rows = slice(max(int(self.top), 0), max(int(self.bottom) + 1, 0))
        return rows, slice(max(int(self.left), 0), max(int(self.right) + 1, 0))

    def grown(self, across: float, down: float = 0) -> "Box":
        return Box(self.left - across, self.top - down, self.right + across, self.bottom + down)

    def touches(self, other: "Box") -> bool:
        across = self.left <= other.right and other.left <= self.right
        return across and self.top <= other.bottom and other.top <= self.bottom

    def holds(self, other: "Box") -> bool:
        """Whether the centre of `other` lies inside this box."""
        return (
            self.left <= other.centre_x <= self.right and self.top <= other.centre_y <= self.bottom
        )


MarkKind = Literal["icon", "off", "on", "tick", "cross"]


class Mark(NamedTuple):
    """Something of a letter's size that is not a letter."""

    kind: MarkKind
    box: Box
    certainty: float


class Token(NamedTuple):
    """A word on the page."""

    text: str
    box: Box
    doubt: float = 0
    spaces: int = 1
    foreign: float = 0
    """How likely it is to be nonsense made of another script."""
    control: Control | None = None


def text_of_tokens(tokens: Iterable[Token]) -> str:
    return "".join(" " * token.spaces + token.text for token in tokens).lstrip(" ")


@dataclass(frozen=True, slots=True, eq=False)
class Span:
    """A run of text with no wide gap in it. Its box goes from the capitals' top to the baseline."""

    box: Box
    ink: Box
    """Around all of its ink, tails and accents included."""
    text: str
    tokens: tuple[Token, ...]
    confidence: float = 1.0
    stroke: float = 0.0
    """Mean stroke width in pixels, which tells bold from regular."""
    pitch: float | None = None
    """The character width, if the font is visibly monospaced."""
    unread: int = 0
    """How many letter-like marks the text does not account for."""
    foreign: float = 0
    """How likely it is to have a word in another script."""
    angle: float = 0
    """Degrees clockwise."""
    mark: Mark | None = None
    """Set if it is no text, but a control or a tick that takes part in the layout as one."""

    def with_tokens(self, tokens: Iterable[Token]) -> "Span":
        kept = tuple(tokens)
        return replace(self, text=text_of_tokens(kept), tokens=kept)
