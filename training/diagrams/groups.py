"""The containers of our own diagrams, which set their members out on a grid."""

from collections.abc import Callable, Iterator
from itertools import accumulate, product

from training.diagrams.shapes import RECTANGLES, Node, Style, icon, text, text_width
from training.diagrams.truth import Points, label_lines, rectangle
from training.render.wording import Dice

_TITLE_PLACES = {"left": 5, "top": 5, "band": 1.5, "bottom": 2, "above": 1, "right": 0.7, "": 1}
_TITLE_BAND = 1.9  # times the font's size
_ICON = 20  # pixels


class Group:
    """`x` and `y` are its middle. Without a style it is not drawn."""

    def __init__(
        self,
        dice: Dice,
        grid: tuple[int, int],
        make: Callable[[], "Node | Group"],
        style: Style | None,
    ) -> None:
        self._dice, self.style = dice, style
        cells = list(product(*map(range, grid)))
        count = max(round(len(cells) * dice.uniform(0.55, 1.1)), 1 if style else 2)
        self._members = {cell: make() for cell in dice.sample(cells, min(count, len(cells)))}
        self._title, self._place = label_lines(dice)[:1], dice.weighted(_TITLE_PLACES)
        self._pad = dice.one(dice.uniform(5, 14), dice.uniform(12, 40))
        self._band = _TITLE_BAND * style.size if style else 0
        is_tight = dice.chance(0.35 if style else 0.08)
        gaps = [dice.uniform(6, 26) if is_tight else dice.uniform(28, 130) for _ in "xy"]
        self._widths = [self._extent(0, column) for column in range(grid[0])]
        self._heights = [self._extent(1, row) for row in range(grid[1])]
        self._lefts, self._tops = (
            list(accumulate((size + gap if size else 0 for size in sizes), initial=0.0))
            for sizes, gap in zip((self._widths, self._heights), gaps, strict=True)
        )
        self._inner = self._lefts[-1] - gaps[0], self._tops[-1] - gaps[1]
        named = text_width(self._title, style.size) + 2 * _ICON if style else 0
        self.width = max(self._inner[0], named) + 2 * self._pad
        self.height = self._inner[1] + self._band + 2 * self._pad
        self.x = self.y = 0.0

    def _extent(self, axis: int, number: int) -> float:
        own = (member for cell, member in self._members.items() if cell[axis] == number)
        return max(((member.width, member.height)[axis] for member in own), default=0)

    def arrange(self) -> None:
        """Put its members in their places, once it has its own."""
        dice = self._dice
        left = self.x - self._inner[0] / 2
        top = (
            self.y - (self._inner[1] + (self._band if self._place == "bottom" else -self._band)) / 2
        )
        is_even, jitter = dice.chance(0.45), dice.one(0, 0, 0, 5)
        for (column, row), member in self._members.items():
            width, height = self._widths[column], self._heights[row]
            if is_even and (isinstance(member, Group) or member.shape in RECTANGLES):
                member.width, member.height = width, dice.one(height, member.height)
            member.x = left + self._lefts[column] + width / 2 + dice.uniform(-jitter, jitter)
            member.y = top + self._tops[row] + height / 2 + dice.uniform(-jitter, jitter)
            if isinstance(member, Group):
                member.arrange()

    def descendants(self) -> Iterator["Node | Group"]:
        """Each container comes before its members."""
        for member in self._members.values():
            yield member
            if isinstance(member, Group):
                yield from member.descendants()

    @property
    def anchor(self) -> tuple[float, float]:
        return self.x, self.y

    @property
    def _edges(self) -> tuple[float, float, float, float]:
        """Of its frame."""
        top = self.y - self.height / 2 + (self._band if self._place == "above" else 0)
        return self.x - self.width / 2, top, self.x + self.width / 2, self.y + self.height / 2

    def outline(self) -> Points:
        return rectangle(*self._edges)

    def title_outline(self) -> Points | None:
        if not (self.style and self._place):
            return None
        width, size = text_width(self._title, self.style.size), self.style.size
        room = (self.width - width) / 2 - _ICON - 4
        x = self.x + {"left": -room, "above": -room, "right": room}.get(self._place, 0)
        down = self.height - self._band if self._place == "bottom" else 0
        top = self.y - self.height / 2 + down + 0.3 * size
        return rectangle(x - width / 2, top, x + width / 2, top + 1.25 * size)

    def svg(self) -> str:
        assert self.style
        dice, style, (left, top, right, bottom) = self._dice, self.style, self._edges
        box = f'width="{right - left}" height="{bottom - top}" rx="{dice.one(0, 0, 0, 6, 16, 28)}"'
        shifts = (-10, -5, 0) if dice.chance(0.05) else (0,)
        shapes = "".join(f'<rect x="{left + n}" y="{top + n}" {box}/>' for n in shifts)
        if self._place == "band":
            shapes += f'<path d="M{left},{top + self._band} H{right}"/>'
        paint = f'fill="{style.fill}" stroke="{style.stroke}" stroke-width="{style.width}"'
        parts = [f"<g {paint} {style.more}>{shapes}</g>"]
        if title := self.title_outline():
            middle = (title[0][0] + title[1][0]) / 2
            parts.append(text(self._title, middle, title[0][1], style.size, style.ink))
        if self._place == "left" and dice.chance(0.5):
            parts.append(icon(dice, left + 1, top + 1, _ICON))
        return "".join(parts)
