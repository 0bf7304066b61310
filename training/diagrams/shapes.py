"""The nodes of our own diagrams, in the shapes that draw.io and slides have."""

import base64
import html
import math
from typing import NamedTuple

from training.diagrams.truth import Points, colour, label_lines
from training.gather import MATERIAL
from training.render.wording import Dice
from training.texts import material

SHAPES = {
    "box": 11, "rounded": 12, "pill": 2, "ellipse": 3, "circle": 1.2, "diamond": 1.5, "hexagon": 1,
    "slanted": 0.7, "cylinder": 2.5, "cloud": 0.7, "stack": 1.5, "cube": 1, "class": 2, "card": 2.5,
    "icon": 7, "icon box": 3, "figure": 1.2, "text": 3,
}  # fmt: skip
RECTANGLES = "box", "rounded", "class", "card", "icon box"
_BARE = "icon", "figure", "text"
_ROOM = {
    "ellipse": 1.3, "circle": 1.1, "diamond": 1.6, "hexagon": 1.2, "cloud": 1.4, "slanted": 1.2,
}  # fmt: skip
_LETTER_WIDTH = 0.56  # of the font's size
_LINE_HEIGHT = 1.25  # likewise


class Style(NamedTuple):
    size: float
    fill: str
    stroke: str
    width: float
    ink: str
    """For text on the fill."""
    paper_ink: str
    more: str = ""
    """Attributes of its shape."""


class Node:
    """A thing that holds no other. `x` and `y` are its middle."""

    def __init__(self, dice: Dice, shape: str, style: Style) -> None:
        self._dice, self.shape, self.style = dice, shape, style
        self.lines = label_lines(dice) if dice.chance(0.95) else [dice.choice("ABCSX123")]
        if shape == "class" or dice.chance(0.12):
            self.lines += [label_lines(dice)[0] for _ in range(dice.randint(1, 4))]
        size, room = style.size, _ROOM.get(shape, 1)
        pad = 0.3 * size if shape in _BARE else dice.uniform(0.3, 2) * size
        self.icon = dice.uniform(2, 5.5) * size if shape in ("icon", "icon box", "figure") else 0
        self.width = max(text_width(self.lines, size) * room, self.icon) + 2 * pad
        self.height = self._text_height * room + self.icon + pad * dice.uniform(1, 2)
        self._is_text_first = shape == "icon" and dice.chance(0.2)
        self._is_text_high = shape in RECTANGLES and dice.chance(0.15)
        self._depth = dice.uniform(4, 12) if shape in ("stack", "cube") else 0
        if shape == "cylinder":
            self.height += 2 * size
        elif shape == "card":
            self.width, self.height = self.width + 3 * size, max(self.height, 3 * size)
        elif shape == "circle":
            self.width = self.height = max(self.width, self.height)
        self.width, self.height = self.width + 2 * self._depth, self.height + 2 * self._depth
        self.x = self.y = 0.0

    @property
    def _text_height(self) -> float:
        return _LINE_HEIGHT * self.style.size * len(self.lines)

    @property
    def is_framed(self) -> bool:
        return self.shape not in _BARE

    @property
    def anchor(self) -> tuple[float, float]:
        """What connectors aim at."""
        if self.is_framed or not self.icon:
            return self.x, self.y
        return self.x, self.y + self._text_height / (2 if self._is_text_first else -2)

    def outline(self) -> Points:
        if self.icon and not self.is_framed:
            return self._icon_with_caption()
        if self.shape in ("ellipse", "circle", "cloud"):
            turns = [math.tau * n / 32 for n in range(32)]
            unit = [(math.cos(turn), math.sin(turn)) for turn in turns]
        else:
            across, down = 1 - 4 * self._depth / self.width, 1 - 4 * self._depth / self.height
            deep = [(-1, -down), (-across, -1), (1, -1), (1, down), (across, 1), (-1, 1)]
            polygons: dict[str, Points] = {
                "diamond": [(0.0, -1.0), (1, 0), (0, 1), (-1, 0)],
                "hexagon": [(-0.7, -1), (0.7, -1), (1, 0), (0.7, 1), (-0.7, 1), (-1, 0)],
                "slanted": [(-0.8, -1), (1, -1), (0.8, 1), (-1, 1)],
            }
            unit = polygons.get(self.shape, deep)
        return [(self.x + a * self.width / 2, self.y + b * self.height / 2) for a, b in unit]

    def _icon_with_caption(self) -> Points:
        wide, narrow = max(text_width(self.lines, self.style.size), self.icon) / 2, self.icon / 2
        end = (self.icon + self._text_height) / 2
        neck = self.icon - end
        half = [(narrow, -end), (narrow, neck), (wide, neck), (wide, end)]
        points = half + [(-x, y) for x, y in reversed(half)]
        return [(self.x + x, self.y + (-y if self._is_text_first else y)) for x, y in points]

    def svg(self) -> str:
        style, x = self.style, self.x - self._depth
        top = self.y + self._depth - (self._text_height + self.icon) / 2
        if self.shape == "cylinder":
            top += 0.6 * style.size
        elif self._is_text_high:
            top = self.y - self.height / 2 + 3
        paint = f'fill="{style.fill}" stroke="{style.stroke}" stroke-width="{style.width}"'
        body = f"<g {paint} {style.more}>{self._body(top)}</g>" if self.is_framed else ""
        ink = style.ink if self.is_framed else style.paper_ink
        if self.shape == "card":
            left, side = self.x - self.width / 2 + 4, 2.4 * style.size
            body, x = body + icon(self._dice, left, self.y - side / 2, side), x + side / 2
        if self._is_text_first:
            body += self._icon(top + self._text_height, ink)
            return body + text(self.lines, x, top, style.size, ink)
        return body + self._icon(top, ink) + text(self.lines, x, top + self.icon, style.size, ink)

    def _body(self, text_top: float) -> str:
        size, width, height = self.style.size, self.width, self.height
        left, top = self.x - width / 2, self.y - height / 2
        radii = {"rounded": self._dice.uniform(0.3, 1) * size, "pill": height / 2, "icon box": 4}
        deep = 2 * self._depth
        box = f'width="{width - deep}" height="{height - deep}" rx="{radii.get(self.shape, 0)}"'
        if self.shape == "cylinder":
            arc = f"a{width / 2},{0.6 * size} 0 0"
            side = height - 1.2 * size
            return (
                f'<path d="M{left},{top + 0.6 * size} {arc} 1 {width},0 v{side} {arc} 1 {-width},0z'
                f' {arc} 0 {width},0 {arc} 0 {-width},0"/>'
            )
        if self.shape == "cloud":
            bumps = [f"A{size},{size} 0 0 1 {x},{y}" for x, y in (self.outline() * 2)[4:36:4]]
            return f'<path d="M{self.x + width / 2},{self.y} {" ".join(bumps)}z"/>'
        if self.shape in _ROOM:
            return f'<polygon points="{listed(self.outline())}"/>'
        front = f'<rect x="{left}" y="{top + deep}" {box}/>'
        if self.shape == "cube":
            edge = f'<path d="M{left + width},{top} l{-deep},{deep}"/>'
            return f'<polygon points="{listed(self.outline())}"/>{edge}{front}'
        if self.shape == "stack":
            behind = (
                f'<rect x="{left + n}" y="{top + deep - n}" {box}/>' for n in (deep, deep / 2)
            )
            return "".join(behind) + front
        if self.shape == "class":
            return f'{front}<path d="M{left},{text_top + 1.3 * size} h{width}"/>'
        return front

    def _icon(self, top: float, ink: str) -> str:
        dice, side, x = self._dice, 0.9 * self.icon, self.x
        if not side:
            return ""
        if self.shape == "figure":
            unit = side / 4
            legs = f"l{-unit},{unit} m{unit},{-unit} l{unit},{unit}"
            arms = f"M{x - unit},{top + 1.7 * unit} h{2 * unit}"
            return (
                f'<g fill="none" stroke="{ink}" stroke-width="1.3">'
                f'<circle cx="{x}" cy="{top + 0.6 * unit}" r="{0.6 * unit}"/>'
                f'<path d="M{x},{top + 1.2 * unit} v{1.6 * unit} {legs} {arms}"/></g>'
            )
        return icon(dice, x - side / 2, top, side)


def icon(dice: Dice, left: float, top: float, side: float) -> str:
    place = f'x="{left}" y="{top}" width="{side}" height="{side}"'
    if dice.chance(0.25):
        names = [name for name in material()["pictures"] if name.startswith("32")]
        data = base64.b64encode((MATERIAL / "pictures" / dice.choice(names)).read_bytes()).decode()
        return f'<image {place} href="data:image/png;base64,{data}"/>'
    glyph, own = chr(dice.choice(material()["icons"][0]["plain"])), colour(dice, (0.15, 0.6))
    tile = (
        f'<rect {place} rx="{dice.one(0, 4, side / 2)}" fill="{own}"/>' if dice.chance(0.5) else ""
    )
    size, paint = (0.75 * side, 'fill="white"') if tile else (1.1 * side, f'fill="{own}"')
    if not tile and dice.chance(0.3):
        paint = f'fill="{dice.one("none", colour(dice, (0.6, 0.95)))}" stroke="{own}"'
    return (
        f'{tile}<text x="{left + side / 2}" y="{top + side / 2 + 0.38 * size}" font-size="{size}"'
        f' font-family="Material Design Icons" {paint}>{glyph}</text>'
    )


def text(lines: list[str], x: float, top: float, size: float, ink: str) -> str:
    return "".join(
        f'<text x="{x}" y="{top + (_LINE_HEIGHT * n + 0.98) * size}" font-size="{size}"'
        f' fill="{ink}">{html.escape(line)}</text>'
        for n, line in enumerate(lines)
    )


def text_width(lines: list[str], size: float) -> float:
    return _LETTER_WIDTH * size * max(map(len, lines))


def listed(points: Points) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
