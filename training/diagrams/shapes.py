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
    "box": 10, "rounded": 12, "pill": 2, "ellipse": 3, "diamond": 1.5, "hexagon": 1, "slanted": 0.7,
    "cylinder": 2.5, "cloud": 0.7, "stack": 1, "class": 2, "icon": 4, "icon box": 3, "figure": 1,
    "text": 0.8,
}  # fmt: skip
_ROOM = {"ellipse": 1.3, "diamond": 1.6, "hexagon": 1.2, "cloud": 1.4, "slanted": 1.2}
_LETTER_WIDTH = 0.56  # of the font's size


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
    def __init__(self, dice: Dice, shape: str, style: Style) -> None:
        self._dice, self.shape, self.style = dice, shape, style
        self.lines = label_lines(dice)
        if shape == "class" or dice.chance(0.12):
            self.lines += [label_lines(dice)[0] for _ in range(dice.randint(1, 3))]
        size, room = style.size, _ROOM.get(shape, 1)
        pad = 0.3 * size if shape in ("icon", "figure", "text") else dice.uniform(0.5, 2) * size
        self.icon = dice.uniform(2, 4.5) * size if shape in ("icon", "icon box", "figure") else 0
        self.width = max(text_width(self.lines, size) * room, self.icon) + 2 * pad
        self.height = 1.25 * size * len(self.lines) * room + self.icon + pad * dice.uniform(1, 2)
        if shape == "cylinder":
            self.height += 2 * size
        self.x = self.y = 0.0

    def outline(self) -> Points:
        if self.shape in ("ellipse", "cloud"):
            turns = [math.tau * n / 32 for n in range(32)]
            unit = [(math.cos(turn), math.sin(turn)) for turn in turns]
        else:
            unit = {
                "diamond": [(0, -1), (1, 0), (0, 1), (-1, 0)],
                "hexagon": [(-0.7, -1), (0.7, -1), (1, 0), (0.7, 1), (-0.7, 1), (-1, 0)],
                "slanted": [(-0.8, -1), (1, -1), (0.8, 1), (-1, 1)],
            }.get(self.shape, [(-1, -1), (1, -1), (1, 1), (-1, 1)])
        return [(self.x + a * self.width / 2, self.y + b * self.height / 2) for a, b in unit]

    def svg(self) -> str:
        style, is_bare = self.style, self.shape in ("icon", "figure", "text")
        top = self.y - (1.25 * style.size * len(self.lines) + self.icon) / 2
        if self.shape == "cylinder":
            top += 0.6 * style.size
        paint = f'fill="{style.fill}" stroke="{style.stroke}" stroke-width="{style.width}"'
        body = "" if is_bare else f"<g {paint} {style.more}>{self._body(top)}</g>"
        ink = style.paper_ink if is_bare else style.ink
        return (
            body + self._icon(top, ink) + text(self.lines, self.x, top + self.icon, style.size, ink)
        )

    def _body(self, text_top: float) -> str:
        size, width, height = self.style.size, self.width, self.height
        left, top = self.x - width / 2, self.y - height / 2
        radii = {"rounded": self._dice.uniform(0.3, 1) * size, "pill": height / 2, "icon box": 4}
        box = f'width="{width}" height="{height}" rx="{radii.get(self.shape, 0)}"'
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
        shifts = (6, 3, 0) if self.shape == "stack" else (0,)
        rule = (
            f'<path d="M{left},{text_top + 1.3 * size} h{width}"/>' if self.shape == "class" else ""
        )
        return "".join(f'<rect x="{left + n}" y="{top + n}" {box}/>' for n in shifts) + rule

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
    size = 0.75 * side if tile else side
    return (
        f'{tile}<text x="{left + side / 2}" y="{top + side / 2 + 0.38 * size}" font-size="{size}"'
        f' font-family="Material Design Icons" fill="{"white" if tile else own}">{glyph}</text>'
    )


def text(lines: list[str], x: float, top: float, size: float, ink: str) -> str:
    return "".join(
        f'<text x="{x}" y="{top + (1.25 * n + 0.98) * size}" font-size="{size}" fill="{ink}">'
        f"{html.escape(line)}</text>"
        for n, line in enumerate(lines)
    )


def text_width(lines: list[str], size: float) -> float:
    return _LETTER_WIDTH * size * max(map(len, lines))


def listed(points: Points) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
