"""Draw the connectors of our own diagrams, as SVG."""

import math

import cv2
import numpy as np

from training.diagrams.shapes import listed
from training.diagrams.truth import Connector, colour
from training.diagrams.ways import Vectors
from training.render.wording import Dice

_WIDTHS = {0.5: 1, 0.7: 1.5, 1: 7, 1.5: 4, 2: 4, 3: 2, 5: 1, 9: 1.4, 15: 1, 24: 0.4}  # pixels
_BLOCK_ARROW = 4  # pixels wide, or more


class Pen:
    def __init__(self, dice: Dice, paper: str, inks: list[str], shakiness: float) -> None:
        self._dice, self._paper, self._shakiness = dice, paper, shakiness
        self._colour, self.width = dice.choice(inks), dice.weighted(_WIDTHS)
        width, is_thin = self.width, self.width < _BLOCK_ARROW
        dash, gap = dice.uniform(0.4, 4) * (width + 1), dice.uniform(1, 3) * (width + 0.5)
        self._dashes = f"{dash} {gap}" if is_thin and dice.chance(0.28) else "0"
        self._head = dice.weighted({"solid": 6, "swept": 4, "open": 4, "hollow": 1})
        self._length = dice.uniform(2.5, dice.one(7, 12, 12, 20)) + min(2 * width, 9)
        self._half = self._length * dice.uniform(0.25, 0.65)
        self._inside, self._tail = "", dice.weighted({"": 14, "dot": 1, "diamond": 0.6})
        if not is_thin:
            self._head, self._half = "solid", width * dice.uniform(0.8, 1.3) + 1
            self._length, self._tail = self._half * dice.uniform(0.8, 1.6), ""
            self._inside = dice.one("", paper, colour(dice, (0.6, 0.95)))

    def line(self, connector: Connector) -> str:
        points, ends = np.array(connector.points), ""
        length = min(self._length, 0.9 * len(points))
        for has_head in connector.has_last_head, connector.has_first_head:
            tip = points[-1]
            inner = points[np.hypot(*(points - tip).T) > length]
            if len(inner):
                back = (inner[-1] - tip) / math.dist(inner[-1], tip) * length
                ends += self._arrowhead(tip, back) if has_head else self._tail_at(tip, back)
                if has_head and self._head != "open":
                    points = np.array([*inner, tip + (0.9 if self._inside else 0.7) * back])
            points = points[::-1]
        noise = [[self._dice.gauss(0, 4 * self._shakiness) for _ in "xy"] for _ in points]
        points = points + cv2.GaussianBlur(np.array(noise), (1, 31), 6)
        line = f'<polyline points="{listed(points.tolist())}" stroke-dasharray="{self._dashes}"/>'
        inside = f'<g stroke="{self._inside}" stroke-width="{self.width - 2.2}">{line}</g>'
        return (
            f'<g stroke="{self._colour}" stroke-width="{self.width}" fill="none">'
            f"{line}{ends}{inside if self._inside else ''}</g>"
        )

    def _arrowhead(self, tip: Vectors, back: Vectors) -> str:
        side = np.array([-back[1], back[0]]) / np.hypot(*back) * self._half
        corners = [tip + back + side, tip, tip + back - side]
        if self._head == "open":
            return f'<polyline points="{listed(np.array(corners).tolist())}"/>'
        corners += [tip + 0.7 * back] if self._head == "swept" else []
        fill = self._paper if self._head == "hollow" else self._inside or self._colour
        return _polygon(corners, fill)

    def _tail_at(self, tip: Vectors, back: Vectors) -> str:
        if self._tail == "dot":
            return f'<circle cx="{tip[0]}" cy="{tip[1]}" r="2.5" fill="{self._colour}"/>'
        if self._tail == "diamond":
            side, middle = np.array([-back[1], back[0]]) / 3, tip + 0.6 * back
            return _polygon([tip, middle + side, tip + 1.2 * back, middle - side], self._colour)
        return ""


def _polygon(corners: list[Vectors], fill: str) -> str:
    points = listed(np.array(corners).tolist())
    return f'<polygon points="{points}" fill="{fill}" stroke-width="1"/>'
