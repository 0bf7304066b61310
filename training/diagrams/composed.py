"""Diagrams of our own on a grid, routed and styled as people do in draw.io and on slides."""

import io
import math
from collections.abc import Iterator
from functools import cache, partial

import numpy as np
import resvg_py
from fontTools.ttLib import TTFont

from training.diagrams.groups import Group
from training.diagrams.pens import Pen
from training.diagrams.shapes import SHAPES, Node, Style, icon, text, text_width
from training.diagrams.truth import Connector, Diagram, Points, colour, label_lines
from training.diagrams.ways import Thing, Ways
from training.gather import MATERIAL
from training.render.wording import Dice
from training.texts import material

_SIZE = 14  # pixels, of the font
_MOST_NODES = 16  # after which no container is begun
_DASHED = {"": 8, 'stroke-dasharray="6 4"': 1.5, 'stroke-dasharray="1.5 2.5"': 1}
_SHADOW = (
    '<filter id="s"><feDropShadow dx="2" dy="2" stdDeviation="{}" flood-opacity=".35"/></filter>'
)
_PATTERN = (
    '<pattern id="{}" width="{step}" height="{step}" patternUnits="userSpaceOnUse"'
    ' patternTransform="rotate({})"><path d="{}" stroke="{}" stroke-width="{}"/></pattern>'
)


def diagram(dice: Dice) -> Diagram:
    body, width, height, truth = _Composer(dice).drawing()
    fonts = [f for f in material()["fonts"] if "z" in f["covers"] and f["group"] != "segments"]
    font, family = _unpacked(dice.choice(fonts)["file"])
    return truth._replace(png=_png(_svg(body, width, height, family), font))


def icon_png(dice: Dice) -> bytes:
    return _png(_svg(icon(dice, 2, 2, 76), 80, 80, ""))


def _png(svg: str, *fonts: str) -> bytes:
    files = [*fonts, _unpacked(material()["icons"][0]["file"])[0]]
    return bytes(resvg_py.svg_to_bytes(svg, font_files=files, skip_system_fonts=True))


def markup(dice: Dice, family: str) -> str:
    """A diagram as SVG, for a browser that has the fonts of `font_faces`."""
    body, width, height, _ = _Composer(dice).drawing()
    return _svg(body, width, height, family).replace("Material Design Icons", "icons-0")


def _svg(body: str, width: int, height: int, family: str) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' font-family="\'{family}\'" text-anchor="middle">{body}</svg>'
    )


class _Composer:
    def __init__(self, dice: Dice) -> None:
        self._dice, self._is_dark = dice, dice.chance(0.1)
        light = dice.one("#ffffff", "#ffffff", "#ffffff", colour(dice, (0.9, 0.99)))
        self._paper = colour(dice, (0, 0.18)) if self._is_dark else light
        self._ink = "#eeeeee" if self._is_dark else dice.one("#000000", "#333333")
        self._shakiness = dice.uniform(0.3, 1.2) if dice.chance(0.12) else 0
        self._shapes = [dice.weighted(SHAPES) for _ in range(dice.randint(1, 4))]
        self._styles = [self._node_style() for _ in range(dice.randint(1, 3))]
        self._grouped, self._count = dice.one(0, 0, 0.2, 0.4, 0.7), 0

    def drawing(self) -> tuple[str, int, int, Diagram]:
        """The elements of an SVG, its width and height, and its truth with no pixels yet."""
        dice, sides = self._dice, range(1, 4 if self._grouped > 0.3 else 5)
        grid = dice.choice(
            [(across, down) for across in sides for down in sides if across * down > 2]
        )
        page = Group(dice, grid, partial(self._thing, 1), None)
        margin = dice.uniform(15, 60)
        width, height = round(page.width + 2 * margin), round(page.height + 2 * margin)
        page.x, page.y = width / 2, height / 2
        page.arrange()
        things = list(page.descendants())
        nodes = [thing for thing in things if isinstance(thing, Node)]
        groups = [thing for thing in things if isinstance(thing, Group)]
        connectors = list(self._connectors(things, nodes))
        parts = [
            *self._ground(width, height),
            *(thing.svg() for thing in things),
            *self._lines(connectors),
            *self._notes(width, height, nodes),
        ]
        truth = Diagram(
            b"",
            0.72 * _SIZE * dice.one(1, 1, 1, 1.2),
            [node.outline() for node in nodes],
            connectors,
            [own.outline() for own in things if isinstance(own, Group) or own.is_framed],
            [title for group in groups if (title := group.title_outline())],
        )
        return "".join(parts), width, height, truth

    def _thing(self, depth: int) -> Thing:
        dice = self._dice
        if depth < 4 and self._count < _MOST_NODES and dice.chance(self._grouped / depth):
            grid = dice.one((1, 1), (1, 2), (2, 1), (1, 3), (3, 1), (2, 2), (1, 4), (3, 2))
            return Group(dice, grid, partial(self._thing, depth + 1), self._group_style())
        self._count += 1
        return Node(dice, dice.choice(self._shapes), dice.choice(self._styles))

    def _node_style(self) -> Style:
        dice = self._dice
        is_strong = dice.chance(0.3)
        fill = colour(dice, (0.15, 0.55) if is_strong or self._is_dark else (0.7, 0.98))
        if not is_strong and dice.chance(0.45):
            fill = dice.one(self._paper, "none", "url(#hatch)" if self._shakiness else "none")
        is_filled = fill not in (self._paper, "none", "url(#hatch)")
        stroke = dice.one(self._ink, colour(dice, (0.25, 0.8)), "none" if is_filled else self._ink)
        more = dice.weighted(_DASHED | {"": 14, 'filter="url(#s)"': 2})
        size, ink = _SIZE * dice.one(1, 1, 1, 0.85, 1.3), "#ffffff" if is_strong else self._ink
        plain = dice.one(self._ink, self._ink, self._other_ink())
        return Style(size, fill, stroke, dice.one(0.7, 1, 1, 1.5, 2, 3), ink, plain, more)

    def _group_style(self) -> Style:
        dice = self._dice
        tint = colour(dice, (0.15, 0.35) if self._is_dark else (0.7, 0.96))
        fill = dice.weighted({"none": 5, tint: 5, "url(#hatch)": 3 if self._shakiness else 0.3})
        stroke = dice.one(self._ink, self._other_ink(), "none" if fill == tint else "grey")
        size, ink = _SIZE * dice.uniform(0.85, 1.35), dice.one(self._ink, self._other_ink())
        more = dice.weighted(_DASHED | {"": 4})
        return Style(size, fill, stroke, dice.one(0.7, 1, 1, 2, 3), ink, ink, more)

    def _other_ink(self) -> str:
        return colour(self._dice, (0.5, 0.85) if self._is_dark else (0.2, 0.68))

    def _ground(self, width: int, height: int) -> Iterator[str]:
        """The paper, perhaps with a grid, and with lines that part lanes."""
        dice, step = self._dice, self._dice.uniform(8, 22)
        yield _SHADOW.format(dice.one(0, 0, 0, 2))
        tint, turn = colour(dice, (0.55, 0.9), 0), dice.uniform(30, 60)
        yield _PATTERN.format("hatch", turn, "M1,0 v9", tint, 1, step=dice.uniform(4, 8))
        marks = {"M1,0 v2": 1.6, f"M1,0 V{step} M0,1 H{step}": 0.6, "M4,0 v8": 8}
        path, weight = dice.choice(list(marks.items()))
        grey = f"rgba(128,128,128,{dice.uniform(0.08, 0.5 if weight < 2 else 0.15):.2f})"
        yield _PATTERN.format("grid", 0, path, grey, weight, step=step)
        for fill in (self._paper, "url(#grid)") if dice.chance(0.12) else (self._paper,):
            yield f'<rect width="100%" height="100%" fill="{fill}"/>'
        paint = f'stroke="{self._other_ink()}" {dice.weighted(_DASHED | {"": 2})}'
        lane = dice.one("M0,{y} H{width}", "M{x},0 V{height}")
        for _ in range(dice.one(0, 0, 0, 0, 0, 0, 1, 3)):
            x, y = dice.uniform(0, width), dice.uniform(0, height)
            yield f'<path d="{lane.format(x=x, y=y, width=width, height=height)}" {paint}/>'

    def _connectors(self, things: list[Thing], nodes: list[Node]) -> Iterator[Connector]:
        dice, ways = self._dice, Ways(self._dice, nodes)
        usual, paired = (
            dice.weighted({(False, True): 12, (False, False): 1, (True, True): 0.7}),
            dice.one(0, 0, 0, 0.1, 0.6),
        )
        for a, b in self._pairs(things):
            aside = dice.uniform(5, 14) if dice.chance(paired) else 0
            for start, end in ((a, b), (b, a)) if aside else ((a, b),):
                heads = usual if dice.chance(0.9) else dice.one((True, True), (False, True))
                if points := ways.between(start, end, aside):
                    yield Connector(points, *heads)

    def _pairs(self, things: list[Thing]) -> list[tuple[Thing, Thing]]:
        """Mostly neighbours. Some things lead to several others, or have several lead to them."""
        dice, pairs = self._dice, dict[frozenset[Thing], tuple[Thing, Thing]]()
        inside = {
            own: set(own.descendants()) if isinstance(own, Group) else set() for own in things
        }
        for a in dice.sample(things, math.ceil(len(things) * dice.uniform(0.4, 1))):
            others = [b for b in things if b is not a and b not in inside[a] and a not in inside[b]]
            others.sort(key=lambda b: math.dist(a.anchor, b.anchor) * dice.uniform(1, 2.2))
            is_inward = dice.chance(0.35)
            for b in others[: dice.one(1, 1, 1, 1, 2, 3, 4)]:
                pairs.setdefault(frozenset([a, b]), (b, a) if is_inward else (a, b))
        return list(pairs.values())

    def _lines(self, connectors: list[Connector]) -> list[str]:
        dice, lines, labels = self._dice, [], []
        inks = [self._ink, self._other_ink(), self._other_ink()]
        usual, other = (Pen(dice, self._paper, inks, self._shakiness) for _ in range(2))
        labelled, is_counted, is_numbered = (
            dice.one(0, 0.3, 0.9),
            dice.chance(0.06),
            dice.chance(0.12),
        )
        for connector in connectors:
            points = connector.points
            lines.append((usual if dice.chance(0.75) else other).line(connector))
            if len(points) > 14 and dice.chance(labelled):
                labels.append(self._label(points))
            if is_counted:  # as in a class diagram
                x, y = points[dice.one(3, -4)]
                labels.append(text([dice.one("1", "0..*", "*")], x + 12, y - 16, 12, self._ink))
            if is_numbered and len(points) > 24:
                labels.append(self._badge(*points[len(points) // 3], dice.choice(inks)))
        return lines + labels

    def _badge(self, x: float, y: float, ink: str) -> str:
        dice = self._dice
        y, (fill, letter) = y + dice.one(0, 0, -14), dice.sample([ink, self._paper], 2)
        ring = f'<circle cx="{x}" cy="{y}" r="{dice.uniform(8, 11)}" fill="{fill}" stroke="{ink}"/>'
        return ring + text([str(dice.randint(1, 9))], x, y - 8, 12, letter)

    def _label(self, points: Points) -> str:
        dice, size = self._dice, _SIZE * self._dice.one(0.8, 1)
        lines = label_lines(dice, dice.chance(0.75))
        place = round(len(points) * dice.uniform(0.35, 0.65))
        (x, y), (dx, dy) = points[place], np.subtract(points[place + 1], points[place - 1])
        width, height = text_width(lines, size), 1.25 * size * len(lines)
        is_level = abs(dx) > abs(dy)
        if dice.chance(0.15) and width < 2 * len(points):  # it runs along the line
            turn = (math.degrees(math.atan2(dy, dx)) + 90) % 180 - 90
            written = text(lines, x, y - height - 2, size, self._ink)
            return f'<g data-mark="unknown" transform="rotate({turn} {x} {y})">{written}</g>'
        if is_level and width > 2 * len(points) + 20:
            return ""
        if (width if is_level else height) + 25 > 2 * len(points) or dice.chance(0.45):
            side = dice.one(-1, -1, 1)
            x, y = (x, y + side * (height / 2 + 3)) if is_level else (x + side * (width / 2 + 4), y)
            return text(lines, x, y - height / 2, size, self._ink)
        tint = colour(dice, (0.2, 0.3) if self._is_dark else (0.8, 0.95))
        fill = dice.one(self._paper, self._paper, self._paper, "none", tint)
        box = f'x="{x - width / 2}" y="{y - height / 2}" width="{width}" height="{height}"'
        return f'<rect {box} fill="{fill}"/>' + text(lines, x, y - height / 2, size, self._ink)

    def _notes(self, width: int, height: int, nodes: list[Node]) -> Iterator[str]:
        """Texts that name nothing."""
        dice = self._dice
        for _ in range(dice.one(0, 0, 1, 2, 5)):
            lines, size = label_lines(dice), _SIZE * dice.uniform(0.8, 1.6)
            x, y = dice.uniform(0, width), dice.uniform(0, height)
            across, down = text_width(lines, size) + 20, 1.25 * size * len(lines) + 20
            if all(
                2 * abs(x - node.x) > node.width + across
                or 2 * abs(y - node.y) > node.height + down
                for node in nodes
            ):
                yield text(lines, x, y + 10 - down / 2, size, self._ink)


@cache
def _unpacked(name: str) -> tuple[str, str]:
    """The path of a font in a form that resvg reads, and its family."""
    font, path = TTFont(MATERIAL / "fonts" / name), MATERIAL / "fonts-unpacked" / f"{name}.ttf"
    if not path.exists():
        font.flavor = None
        font.save(file := io.BytesIO())
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(file.getvalue())
    return str(path), font["name"].getBestFamilyName()
