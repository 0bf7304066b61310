"""Diagrams that Graphviz lays out and draws."""

import json
import math
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from training.diagrams.truth import (
    Connector,
    Diagram,
    Points,
    bezier,
    colour,
    hull,
    label_lines,
    pairs_among,
    rectangle,
)
from training.render.wording import Dice

_PAD = 12  # points
_SHAPES = """box box box ellipse ellipse circle doublecircle diamond cylinder hexagon component note
    folder tab box3d parallelogram octagon house plaintext record Mrecord""".split()
_HEADS = "normal normal normal vee vee empty open".split()
_FONTS = "DejaVu Sans,Liberation Sans,Liberation Sans,Liberation Serif,DejaVu Sans Mono".split(",")


def diagram(dice: Dice) -> Diagram:
    size, scale = dice.randint(10, 15), dice.uniform(1, 1.6)
    engine = dice.weighted({"dot": 8, "neato": 1, "circo": 1})
    with tempfile.TemporaryDirectory() as folder:
        png, layout = Path(folder, "a.png"), Path(folder, "a.json")
        command = [
            engine,
            f"-Gdpi={72 * scale}",
            "-Tpng",
            "-o",
            str(png),
            "-Tjson",
            "-o",
            str(layout),
        ]
        subprocess.run(
            command, input=_source(dice, size), text=True, check=True, capture_output=True
        )
        graph, pixels = json.loads(layout.read_text()), png.read_bytes()
    left, _, _, top = map(float, graph["bb"].split(","))

    def placed(points: Points) -> Points:
        return [((x - left + _PAD) * scale, (top - y + _PAD) * scale) for x, y in points]

    drawn = [own for own in graph["objects"] if "pos" in own or "bb" in own]
    things = [(own, placed(hull(_outline(own)))) for own in drawn]
    nodes = [outline for own, outline in things if "pos" in own]
    frames = [outline for own, outline in things if own.get("shape") != "plaintext"]
    titles = [placed(_title(own, size)) for own in drawn if "lp" in own]
    connectors = [_connector(edge["pos"]) for edge in graph["edges"] if "pos" in edge]
    connectors = [own._replace(points=placed(own.points)) for own in connectors]
    return Diagram(pixels, 0.72 * size * scale, nodes, connectors, frames, titles)


def markup(dice: Dice) -> str:
    """A diagram as SVG. It is empty if Graphviz cannot lay it out."""
    source = _source(dice, dice.randint(10, 15))
    svg = subprocess.run(["dot", "-Tsvg"], input=source, text=True, capture_output=True).stdout
    return "".join(svg.partition("<svg")[1:])


def _source(dice: Dice, size: int) -> str:
    count, font = dice.randint(3, 10), f'fontname="{dice.choice(_FONTS)}" fontsize={size}'
    shapes, fills = dice.sample(_SHAPES, 2), [colour(dice, (0.7, 1)) for _ in range(3)]
    lines = [
        f"pad={_PAD / 72} overlap=false sep=0.5 rankdir={dice.one('TB', 'LR')} {font}",
        f"splines={dice.one('true', 'true', 'true', 'ortho', 'polyline')}",
        f"nodesep={dice.uniform(0.25, 0.8):.2f} ranksep={dice.uniform(0.35, 0.9):.2f}",
        f'node [{font} style="{dice.one("", "filled", "filled,rounded")}"'
        f' color="{colour(dice, (0, 0.5), 0.7)}" penwidth={dice.one(1, 1, 0.5, 2)}]',
        f'edge [{font} color="{colour(dice, (0, 0.5), 0.7)}" arrowhead={dice.choice(_HEADS)}'
        f" penwidth={dice.one(1, 1, 1, 2)} arrowsize={dice.uniform(0.6, 1.2):.2f}]",
    ]
    for number in range(count):
        shape, label = dice.choice(shapes), "\\n".join(label_lines(dice))
        if shape.endswith("record"):
            label += "".join(f"|{label_lines(dice)[0]}" for _ in range(dice.randint(0, 3)))
        lines.append(f'n{number} [shape={shape} label="{label}" fillcolor="{dice.choice(fills)}"]')
    for start in range(0, count - 2, 4):
        if dice.chance(0.3):
            members = " ".join(f"n{start + n}" for n in range(dice.randint(1, 3)))
            style = dice.one("solid", "dashed", "rounded", "filled")
            lines.append(
                f'subgraph cluster{start} {{label="{label_lines(dice)[0]}" style={style}'
                f' fillcolor="{colour(dice, (0.85, 0.97))}" {members}}}'
            )
    labelled, usual = dice.one(0, 0.3, 1), dice.weighted({"forward": 8, "none": 1})
    loops = [(1, 1)] if dice.chance(0.1) else []
    for start, end in pairs_among(dice, count) + loops:
        label = "\\n".join(label_lines(dice, True)) if dice.chance(labelled) else ""
        style = dice.weighted({"solid": 8, "dashed": 2, "dotted": 0.5})
        way = dice.weighted({usual: 10, "both": 1, "back": 1})
        lines.append(f'n{start} -> n{end} [label="{label}" style={style} dir={way}]')
    return "digraph {\n" + "\n".join(lines) + "\n}"


def _outline(node: dict[str, Any]) -> Points:
    points = []
    for step in node.get("_draw_", []):
        if step["op"] in "eE":
            x, y, across, down = step["rect"]
            turns = (math.tau * n / 24 for n in range(24))
            points += [(x + across * math.cos(t), y + down * math.sin(t)) for t in turns]
        elif step["op"] in "pPbB":
            points += bezier(step["points"]) if step["op"] in "bB" else step["points"]
    if "bb" in node:  # a cluster
        return points or rectangle(*map(float, node["bb"].split(",")))
    return points or _around(node["pos"], 72 * float(node["width"]), 72 * float(node["height"]))


def _title(cluster: dict[str, Any], size: float) -> Points:
    return _around(cluster["lp"], 72 * float(cluster["lwidth"]), size)


def _around(middle: str, width: float, height: float) -> Points:
    x, y = map(float, middle.split(","))
    return rectangle(x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def _connector(position: str) -> Connector:
    ends, curve = {}, []
    for item in position.split(";")[0].split():
        *name, x, y = item.split(",")
        if name:
            ends[name[0]] = [(float(x), float(y))]
        else:
            curve.append((float(x), float(y)))
    points = [*ends.get("s", []), *bezier(curve), *ends.get("e", [])]
    return Connector(points, "s" in ends, "e" in ends)
