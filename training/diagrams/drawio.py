"""The diagrams that people made as draw.io's templates, drawn by mxGraph in Chromium.

mxGraph lacks draw.io's stencils, so an icon of ours stands in for each.
"""

import base64
import math
import re
import zlib
from functools import cache
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from training.diagrams.composed import icon_png
from training.diagrams.truth import Connector, Diagram, colour
from training.render.browser import Camera
from training.render.catalogue import Source
from training.render.packages import unpacked
from training.render.wording import Dice

PACKAGE = Source("mxgraph", "template", 0, "Apache-2.0", "mxgraph@4.2.2")
TEMPLATES = Source(
    "drawio", "drawio", 0, "Apache-2.0",
    "jgraph/drawio-diagrams@4e36051b6d58c12fa3e6f105f6b28cd093ee9bad",
)  # fmt: skip
_SCRIPT = Path(__file__).with_suffix(".js").read_text()
_JOINED = re.compile(r'<mxCell(?=[^>]* source=")(?=[^>]* target=")')
_CONNECTORS = range(3, 70)
_MOST_CELLS = 260
_ICONS = 6  # of a picture
_LONGEST_SIDE = 1500  # pixels
_FONTS = "Liberation Sans", "Liberation Sans", "DejaVu Sans", "Liberation Serif"


def load_into(camera: Camera) -> None:
    camera.page.evaluate("window.mxLoadResources = window.mxLoadStylesheets = false")
    camera.page.add_script_tag(path=unpacked(PACKAGE) / "javascript/mxClient.min.js")


def diagram(dice: Dice, camera: Camera) -> Diagram:
    icons = [base64.b64encode(icon_png(dice)).decode() for _ in range(_ICONS)]
    lines = {
        "endArrow": dice.one("classic", "block", "open", "classicThin", "blockThin"),
        "endSize": dice.uniform(3, 10),
        "strokeColor": colour(dice, (0, 0.6), 0.6),
        "strokeWidth": dice.one(1, 1, 1, 2),
    }
    given = {
        "xml": dice.choice(_templates()),
        "icons": icons,
        "font": dice.choice(_FONTS),
        "lines": lines if dice.chance(0.6) else {},
        "longest": _LONGEST_SIDE,
    }
    size, cap, nodes, connectors, frames, titles = camera.page.evaluate(_SCRIPT, given)
    camera.set_screen(math.ceil(size[0]), math.ceil(size[1]), 1)
    camera.settle()
    connectors = [Connector(*own) for own in connectors]
    return Diagram(camera.page.screenshot(), cap, nodes, connectors, frames, titles)


@cache
def _templates() -> list[str]:
    """The first page of each file that has some things joined by connectors."""
    folder, pages = unpacked(TEMPLATES), []
    for path in sorted([*folder.rglob("*.xml"), *folder.rglob("*.drawio")]):
        if (page := ElementTree.parse(path).find("diagram")) is None:
            continue
        if len(page):
            pages.append(ElementTree.tostring(page[0], "unicode"))
        elif page.text:
            deflated = base64.b64decode(page.text)
            pages.append(unquote(zlib.decompress(deflated, -zlib.MAX_WBITS).decode()))
    return [
        page
        for page in pages
        if len(_JOINED.findall(page)) in _CONNECTORS and page.count("<mxCell") < _MOST_CELLS
    ]
