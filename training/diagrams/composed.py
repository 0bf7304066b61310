"""Diagrams of our own on a grid, routed and styled as people do in draw.io and on slides."""

import io
import math
from collections.abc import Iterator
from functools import cache
from itertools import pairwise, product

import cv2
import numpy as np
import resvg_py
from fontTools.ttLib import TTFont

from training.diagrams.shapes import SHAPES, Node, Style, icon, listed, text, text_width
from training.diagrams.truth import (
    Connector,
    Diagram,
    Points,
    bezier,
    colour,
    label_lines,
    pairs_among,
)
from training.gather import MATERIAL
from training.render.wording import Dice
from training.texts import material

_SIZE = 14  # pixels, of the font
_MARGIN = 70  # pixels
_SHADOW = (
    '<filter id="s"><feDropShadow dx="2" dy="2" stdDeviation="{}" flood-opacity=".35"/></filter>'
)


def diagram(dice: Dice) -> Diagram:
    body, width, height, truth = _Composer(dice).drawing()
    fonts = [f for f in material()["fonts"] if "z" in f["covers"] and f["group"] != "segments"]
    font, family = _unpacked(dice.choice(fonts)["file"])
    files = [font, _unpacked(material()["icons"][0]["file"])[0]]
    svg = _svg(body, width, height, family)
    return truth._replace(
        png=bytes(resvg_py.svg_to_bytes(svg, font_files=files, skip_system_fonts=True))
    )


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
        self._ports: dict[Node, int] = {}
        """The side from whose middle all of a node's connectors fan out."""
        self._shakiness = dice.uniform(0.4, 1.2) if dice.chance(0.1) else 0

    def drawing(self) -> tuple[str, int, int, Diagram]:
        """The elements of an SVG, its width and height, and its truth with no pixels yet."""
        dice = self._dice
        nodes, width, height = self._nodes()
        parts = [self._group(nodes, 3 - n) for n in range(dice.one(0, 0, 1, 2, 3))]
        self._ports = {node: dice.randrange(4) for node in nodes if dice.chance(0.3)}
        parts += [node.svg() for node in nodes]
        usual, connectors, labels = self._line_style(), [], []
        is_counted = dice.chance(0.08)
        routing = {kind: dice.random() ** 3 for kind in ("straight", "elbow", "curve")}
        labelled, heads = (
            dice.one(0, 0.3, 0.9),
            dice.weighted({(False, True): 9, (False, False): 1}),
        )
        for start, end, aside in self._ways(len(nodes)):
            style = usual if dice.chance(0.75) else self._line_style()
            if points := self._route(nodes, start, end, dice.weighted(routing), aside):
                connectors.append(Connector(points, *dice.weighted({heads: 9, (True, True): 1})))
                parts.append(self._line(connectors[-1], style))
                labels += [self._label(points)] if dice.chance(labelled) else []
                if is_counted:  # as in a class diagram
                    x, y = points[dice.one(3, -4)]
                    labels.append(text([dice.one("1", "0..*", "*")], x + 12, y - 16, 12, self._ink))
        for _ in range(dice.one(0, 0, 1, 2)):
            size, x = _SIZE * dice.uniform(0.9, 1.8), dice.uniform(100, max(width - 100, 100))
            labels.append(text(label_lines(dice)[:1], x, dice.one(5, height - 35), size, self._ink))
        paper = f'<rect width="100%" height="100%" fill="{self._paper}"/>'
        body = "".join([_SHADOW.format(dice.one(0, 2)), paper, *parts, *labels])
        cap = 0.72 * _SIZE * dice.one(1, 1, 1, 1.3)
        return body, width, height, Diagram(b"", cap, [n.outline() for n in nodes], connectors)

    def _ways(self, count: int) -> Iterator[tuple[int, int, float]]:
        """Each connector's nodes, and how far aside it runs, as one of a pair there and back."""
        dice, paired = self._dice, self._dice.one(0, 0, 0.1, 0.7)
        for start, end in pairs_among(dice, count):
            if dice.chance(paired):
                aside = dice.uniform(6, 14)
                yield from ((start, end, aside), (end, start, aside))
            else:
                yield (end, start, 0) if dice.chance(0.3) else (start, end, 0)

    def _nodes(self) -> tuple[list[Node], int, int]:
        dice = self._dice
        columns, rows = dice.choice([(c, r) for c in range(1, 6) for r in range(1, 5) if c * r > 2])
        cells = list(product(range(rows), range(columns)))
        cells = sorted(dice.sample(cells, max(round(len(cells) * dice.uniform(0.5, 0.9)), 2)))
        shapes = [dice.weighted(SHAPES) for _ in range(dice.randint(1, 4))]
        styles = [self._node_style() for _ in range(dice.randint(1, 3))]
        nodes = [Node(dice, dice.choice(shapes), dice.choice(styles)) for _ in cells]
        widest = max(n.width for n in nodes) * dice.one(1, 1, 1, 1.2, 1.6)
        tallest = max(n.height for n in nodes) * dice.one(1, 1, 1, 1, 1.5, 1.5, 3)
        across, down = widest + dice.uniform(25, 120), tallest + dice.uniform(25, 90)
        is_even, jitter = dice.chance(0.4), dice.one(0, 0, 0, 12)
        for node, (row, column) in zip(nodes, cells, strict=True):
            if node.shape in ("box", "rounded") and (is_even or dice.chance(0.15)):
                node.width, node.height = widest, dice.one(tallest, node.height)
            node.x = _MARGIN + widest / 2 + column * across + dice.uniform(-jitter, jitter)
            node.y = _MARGIN + tallest / 2 + row * down + dice.uniform(-jitter, jitter)
        width = 2 * _MARGIN + widest + (columns - 1) * across
        return nodes, round(width), round(2 * _MARGIN + tallest + (rows - 1) * down)

    def _node_style(self) -> Style:
        dice = self._dice
        is_strong = dice.chance(0.3)
        fill = colour(dice, (0.2, 0.55) if is_strong or self._is_dark else (0.7, 0.98))
        fill = fill if is_strong or dice.chance(0.65) else dice.one(self._paper, "none")
        is_filled = fill not in (self._paper, "none")
        stroke = dice.one(self._ink, colour(dice, (0.25, 0.8)), "none" if is_filled else self._ink)
        more = dice.weighted({"": 8, 'filter="url(#s)"': 2, 'stroke-dasharray="5 3"': 0.7})
        size, ink = _SIZE * dice.one(1, 1, 1, 0.85, 1.3), "#ffffff" if is_strong else self._ink
        return Style(size, fill, stroke, dice.one(0.7, 1, 1, 1.5, 2, 3), ink, self._ink, more)

    def _group(self, nodes: list[Node], members: int) -> str:
        """A container: no node, and no connector either."""
        dice = self._dice
        points = np.array(
            [p for node in dice.choices(nodes, k=members + 1) for p in node.outline()]
        )
        pad = dice.uniform(5, 14) * members
        (left, top), (right, bottom) = points.min(0) - (pad, pad + 20), points.max(0) + pad
        fill = dice.one("none", colour(dice, (0.1, 0.3) if self._is_dark else (0.75, 0.97)))
        stroke = dice.one(self._ink, colour(dice, (0.3, 0.8)), "none" if fill != "none" else "grey")
        title = label_lines(dice)[:1]
        x = dice.one((left + right) / 2, left + 30 + text_width(title, _SIZE) / 2)
        return (
            f'<rect x="{left}" y="{top}" width="{right - left}" height="{bottom - top}"'
            f' fill="{fill}" rx="{dice.one(0, 0, 6, 16)}" stroke="{stroke}"'
            f' stroke-width="{dice.one(1, 1, 2)}"'
            f' stroke-dasharray="{dice.one(0, 0, "6 4", "2 2")}"/>'
            + text(title, x, top + 2, _SIZE, self._ink)
            + (icon(dice, left + 2, top + 2, 20) if dice.chance(0.2) else "")
        )

    def _route(
        self, nodes: list[Node], start: int, end: int, kind: str, aside: float
    ) -> Points | None:
        """None if every try runs through another node."""
        dice, a, b = self._dice, nodes[start], nodes[end]
        gap = dice.one(0, 0, 1, 1, dice.uniform(2, 9.5), dice.uniform(2, 9.5))
        for attempt in range(6):
            shift = np.array([dice.one(0, 0, 0, dice.uniform(-10, 10))] * 2)
            first, last = np.array([a.x, a.y]) + shift, np.array([b.x, b.y]) + shift
            if a in self._ports and attempt < 3 and kind != "elbow":
                across, down = ((1, 0), (0, 1), (-1, 0), (0, -1))[self._ports[a]]
                first = np.array([a.x + across * a.width / 2, a.y + down * a.height / 2])
            corners = self._corners(first, last, kind, attempt)
            if aside:
                corners = _beside(np.array([a.x, a.y]), np.array([b.x, b.y]), aside, kind)
            points = _along(corners, kind, dice)
            points = [p for p in points if min(_depth(p, a), 0) < -gap and _depth(p, b) < -gap]
            is_one_run = all(math.dist(p, q) < 3 for p, q in pairwise(points))
            is_free = all(_depth(p, n) < -4 for p in points[::6] for n in nodes if n not in (a, b))
            if len(points) > 16 and is_one_run and is_free:
                return [*points[:-1:3], points[-1]]
        return None

    def _corners(self, first: np.ndarray, last: np.ndarray, kind: str, attempt: int) -> list:
        dice = self._dice
        if kind == "straight" and attempt < 2:
            return [first, last]
        axis = dice.randrange(2)
        middle = (first[axis] + last[axis]) / 2
        if attempt > 2:  # around the others
            middle = dice.one(first, last)[axis] + dice.one(-1, 1) * dice.uniform(50, 100)
        elif dice.chance(0.4):
            middle = last[axis]
        corners = [first.copy(), last.copy()]
        corners[0][axis] = corners[1][axis] = middle
        return [first, *corners, last]

    def _line_style(self) -> dict:
        dice = self._dice
        width = dice.weighted({0.7: 1, 1: 6, 1.5: 4, 2: 4, 3: 2, 5: 0.9, 10: 1.1, 16: 0.6})
        dashes = f"{dice.uniform(1, 4) * (width + 1)} {dice.uniform(1, 2.5) * (width + 0.5)}"
        own = colour(dice, (0.5, 0.85) if self._is_dark else (0.2, 0.72))
        return {
            "colour": dice.one(self._ink, own),
            "width": width,
            "dashes": dashes if width < 4 and dice.chance(0.25) else "0",
            "head": dice.weighted(
                {"solid": 6, "swept": 4, "open": 4 if width < 4 else 0, "hollow": 1}
            ),
            "length": dice.uniform(2.5, dice.one(12, 12, 12, 20)) + max(min(2 * width, 9), width),
            "inside": width > 5 and dice.one("", self._paper, colour(dice, (0.6, 0.95))),
            "spread": dice.uniform(0.3, 0.65) if width < 4 else dice.uniform(0.6, 0.9),
        }

    def _line(self, connector: Connector, style: dict) -> str:
        points, heads = np.array(connector.points), ""
        for has_head in connector.has_last_head, connector.has_first_head:
            tip, length = points[-1], style["length"]
            inner = points[np.hypot(*(points - tip).T) > length]
            if has_head and len(inner):
                back = (inner[-1] - tip) / math.dist(inner[-1], tip) * length
                heads += self._head(tip, back, style)
                points = points if style["head"] == "open" else np.array([*inner, tip + 0.7 * back])
            points = points[::-1]
        noise = [[self._dice.gauss(0, 4 * self._shakiness) for _ in "xy"] for _ in points]
        points = points + cv2.GaussianBlur(np.array(noise), (1, 31), 5)
        line = f'<polyline points="{listed(points)}" stroke-dasharray="{style["dashes"]}"/>'
        inside = f'<g stroke="{style["inside"]}" stroke-width="{style["width"] - 2.4}">{line}</g>'
        return (
            f'<g stroke="{style["colour"]}" stroke-width="{style["width"]}" fill="none">'
            f"{line}{heads}{inside if style['inside'] else ''}</g>"
        )

    def _head(self, tip: np.ndarray, back: np.ndarray, style: dict) -> str:
        side = np.array([-back[1], back[0]]) * style["spread"]
        corners = [tip + back + side, tip, tip + back - side]
        if style["head"] == "open":
            return f'<polyline points="{listed(corners)}"/>'
        corners += [tip + 0.7 * back] if style["head"] == "swept" else []
        fill = self._paper if style["head"] == "hollow" else style["inside"] or style["colour"]
        return f'<polygon points="{listed(corners)}" fill="{fill}" stroke-width="1"/>'

    def _label(self, points: Points) -> str:
        dice, lines, size = (
            self._dice,
            label_lines(self._dice, True),
            _SIZE * self._dice.one(0.8, 1),
        )
        place = round(len(points) * dice.uniform(0.4, 0.6))
        (x, y), (dx, dy) = points[place], np.subtract(points[place + 1], points[place - 1])
        width, height = text_width(lines, size), 1.25 * size * len(lines)
        is_level = abs(dx) > abs(dy)
        if dice.chance(0.15):  # it runs along the line
            turn = (math.degrees(math.atan2(dy, dx)) + 90) % 180 - 90
            written = text(lines, x, y - height - 2, size, self._ink)
            return f'<g data-mark="unknown" transform="rotate({turn} {x} {y})">{written}</g>'
        if (width if is_level else height) + 25 > 3 * len(points) or dice.chance(0.45):
            side = dice.one(-1, -1, 1)
            x, y = (x, y + side * (height / 2 + 3)) if is_level else (x + side * (width / 2 + 4), y)
            return text(lines, x, y - height / 2, size, self._ink)
        fill = dice.one(
            self._paper, self._paper, colour(dice, (0.2, 0.3) if self._is_dark else (0.8, 0.95))
        )
        place = f'x="{x - width / 2}" y="{y - height / 2}" width="{width}" height="{height}"'
        ground = f'<rect {place} fill="{fill}"/>'
        return ground + text(lines, x, y - height / 2, size, self._ink)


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


def _beside(first: np.ndarray, last: np.ndarray, aside: float, kind: str) -> list:
    """The corners of a way that keeps to the right of the straight one."""
    step = (last - first) / 3
    right = np.array([-step[1], step[0]]) / np.hypot(*step) * aside
    if kind != "curve":
        return [first + right, last + right]
    return [first, first + step + 4 * right, last - step + 4 * right, last]


def _along(corners: list, kind: str, dice: Dice) -> Points:
    """About a pixel apart."""
    if kind == "curve" and len(corners) == 4:
        corners = [np.array(point) for point in bezier(corners)]
    steps = (np.linspace(a, b, math.ceil(math.dist(a, b)) + 1)[1:] for a, b in pairwise(corners))
    points = np.concatenate([[corners[0]], *steps])
    if kind == "curve" or dice.chance(0.3):  # its corners are rounded
        points = cv2.blur(points, (1, dice.one(11, 21)), borderType=cv2.BORDER_REPLICATE)
    return [tuple(point) for point in points.tolist()]


def _depth(point: tuple[float, float], node: Node) -> float:
    """How far inside the node it is."""
    if (
        abs(point[0] - node.x) > node.width / 2 + 10
        or abs(point[1] - node.y) > node.height / 2 + 10
    ):
        return -10
    return cv2.pointPolygonTest(np.array(node.outline(), np.float32), point, True)
