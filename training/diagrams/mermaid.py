"""Diagrams that Mermaid draws, in Chromium."""

import math
from pathlib import Path

from training.diagrams.truth import (
    Connector,
    Diagram,
    Points,
    colour,
    hull,
    label_lines,
    pairs_among,
)
from training.render.browser import Camera
from training.render.catalogue import Source
from training.render.packages import unpacked
from training.render.wording import Dice

PACKAGE = Source("mermaid", "template", 0, "MIT", "mermaid@11.4.1")
_CAP = 11.5  # pixels
_HEAD_BEYOND_PATH = 4  # pixels
_BRACKETS = ["[]", "[]", "[]", "()", "([])", "[()]", "(())", "{}", "{{}}", "[//]", "[[]]"]
_SCRIPT = Path(__file__).with_suffix(".js").read_text()


def load_into(camera: Camera) -> None:
    camera.page.add_script_tag(path=unpacked(PACKAGE) / "dist/mermaid.min.js")


def flowchart(dice: Dice, camera: Camera) -> Diagram:
    count = dice.randint(3, 9)
    lines = [f"flowchart {dice.one('TD', 'LR')}"]
    for number in range(count):
        brackets = dice.choice(_BRACKETS)
        opening, closing = brackets[: len(brackets) // 2], brackets[len(brackets) // 2 :]
        lines.append(f'n{number}{opening}"{"<br>".join(label_lines(dice))}"{closing}')
        if dice.chance(0.15):
            lines.append(f"style n{number} fill:{colour(dice, (0.5, 0.95))}")
    for start in range(0, count - 2, 3):
        if dice.chance(0.3):
            lines += [
                f'subgraph s{start}["{label_lines(dice)[0]}"]',
                f"n{start}",
                f"n{start + 1}",
                "end",
            ]
    labelled, usual = dice.one(0, 0.4, 1), dice.weighted({"-->": 8, "---": 1})
    for start, end in pairs_among(dice, count):
        arrow = dice.weighted({usual: 12, "-.->": 2, "==>": 1, "<-->": 1})
        label = f'|"{"<br>".join(label_lines(dice, True))}"|' if dice.chance(labelled) else ""
        lines.append(f"n{start} {arrow}{label} n{end}")
    return _drawn(dice, camera, lines)


def state_diagram(dice: Dice, camera: Camera) -> Diagram:
    count = dice.randint(3, 8)
    lines = ["stateDiagram-v2", *(f"n{n}: {label_lines(dice)[0]}" for n in range(count))]
    lines += [f"n{a} --> n{b}: {label_lines(dice, True)[0]}" for a, b in pairs_among(dice, count)]
    return _drawn(dice, camera, lines)


def _drawn(dice: Dice, camera: Camera, lines: list[str]) -> Diagram:
    theme = dice.one("default", "default", "neutral", "forest", "base", "dark")
    config = {"theme": theme, "flowchart": {"curve": dice.one("basis", "basis", "linear", "step")}}
    paper = "#1e1e24" if theme == "dark" else "white"
    drawn = camera.page.evaluate(_SCRIPT, ["\n".join(lines), config, paper])
    size, outlines, clusters, titles, paths = drawn
    camera.set_screen(math.ceil(size[0]), math.ceil(size[1]), 1)
    nodes, connectors = list(map(hull, outlines)), [_to_the_tips(*path) for path in paths]
    return Diagram(camera.page.screenshot(), _CAP, nodes, connectors, nodes + clusters, titles)


def _to_the_tips(points: Points, has_first_head: bool, has_last_head: bool) -> Connector:
    def beyond(end: tuple[float, float], inner: tuple[float, float]) -> Points:
        step = _HEAD_BEYOND_PATH / (math.dist(end, inner) or 1)
        x, y = (a + (a - b) * step for a, b in zip(end, inner, strict=True))
        return [(x, y)]

    first = beyond(points[0], points[1]) if has_first_head else []
    last = beyond(points[-1], points[-2]) if has_last_head else []
    return Connector([*first, *points, *last], has_first_head, has_last_head)
