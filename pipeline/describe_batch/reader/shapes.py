"""The values that pass from detection through recognition to layout."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from describe_batch.document.model import Control

# In cap heights:
_DESCENT = 0.3
_ACCENTS = 0.1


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

    def scaled(self, factor: float) -> "Box":
        return Box(*(edge * factor for edge in self.edges))

    def touches(self, other: "Box") -> bool:
        across = self.left <= other.right and other.left <= self.right
        return across and self.top <= other.bottom and other.top <= self.bottom

    def holds(self, other: "Box") -> bool:
        """Whether the centre of `other` lies inside this box."""
        return (
            self.left <= other.centre_x <= self.right and self.top <= other.centre_y <= self.bottom
        )


class TextBox(NamedTuple):
    """Where a run of text lies, at any angle: from its capitals' top to its baseline."""

    x: float
    y: float
    """Its middle."""
    length: float
    cap: float
    """The height of its capitals, whether it has any or not."""
    angle: float = 0
    """The way it reads, in degrees clockwise."""

    def point(self, along: float, down: float = 0) -> tuple[float, float]:
        """The place on the page that is so far from its middle, in its own directions."""
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        return self.x + cos * along - sin * down, self.y + sin * along + cos * down

    def part(self, start: float, stop: float) -> "TextBox":
        """Both count from its middle."""
        return TextBox(*self.point((start + stop) / 2), stop - start, self.cap, self.angle)

    @property
    def with_tails(self) -> "TextBox":
        """Around all of its ink, descenders and accents included."""
        x, y = self.point(0, (_DESCENT - _ACCENTS) * self.cap / 2)
        return self._replace(x=x, y=y, cap=(1 + _DESCENT + _ACCENTS) * self.cap)

    @property
    def turned_over(self) -> "TextBox":
        return self._replace(angle=self.angle % 360 - 180)

    @property
    def box(self) -> Box:
        turn = math.radians(self.angle)
        cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
        width, height = cos * self.length + sin * self.cap, sin * self.length + cos * self.cap
        return Box(self.x, self.y, self.x, self.y).grown(width / 2, height / 2)


MarkKind = Literal["off", "on", "tick", "cross"]


class Mark(NamedTuple):
    """A checkbox, radio button or switch with its state, or a tick or a cross."""

    kind: MarkKind
    box: Box
    certainty: float


class Token(NamedTuple):
    """A word on the page."""

    text: str
    box: Box
    doubt: float = 0
    """The chance that it is misread."""
    spaces: int = 1
    foreign: float = 0
    """How likely it is to be nonsense made of another script."""
    control: Control | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Span:
    """A run of text with no wide gap in it. Its box goes from the capitals' top to the baseline."""

    box: Box
    tokens: tuple[Token, ...]
    confidence: float = 1.0
    """The mean certainty of its characters."""
    angle: float = 0
    """Degrees clockwise."""
    mark: Mark | None = None
    """Set if it is no text, but a control or a tick that takes part in the layout as one."""
    text: str = field(init=False)

    def __post_init__(self) -> None:
        text = "".join(" " * token.spaces + token.text for token in self.tokens)
        object.__setattr__(self, "text", text.lstrip(" "))

    @property
    def ink(self) -> Box:
        """Around its words, descenders and accents included."""
        return Box.around([self.box, *(token.box for token in self.tokens)])

    @property
    def foreign(self) -> float:
        """How likely it is to have a word in another script."""
        return max((token.foreign for token in self.tokens), default=0)

    def with_tokens(self, tokens: Iterable[Token]) -> "Span":
        return replace(self, tokens=tuple(tokens))
