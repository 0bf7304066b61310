"""The pictures of OpenDocument texts, presentations, drawings and sheets."""

import base64
import io
import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element

import numpy as np
from msgspec.structs import replace
from PIL import Image

from describe_batch.sources.documents.canvas import (
    ELLIPSE,
    RECTANGLE,
    Matrix,
    Shape,
    placed,
    seen,
)
from describe_batch.sources.documents.flow import Flow
from describe_batch.sources.documents.found import Allowance, Found, encrypted
from describe_batch.sources.documents.libreoffice import is_metafile
from describe_batch.sources.documents.package import Package

_POINTS = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "pt": 1, "pc": 12, "px": 0.75, "": 1}
_LENGTH = re.compile(r"(-?[\d.]+(?:e-?\d+)?)(cm|mm|in|pt|pc|px|)", re.I)
_UNSEEN = {
    "tracked-changes",
    "annotation",
    "notes",
    "title",
    "desc",
    "binary-data",
    "handout-master",
}
_AN_OBJECT = Found(left_out="embedded chart or formula")
_DRAWN = {"frame", "rect", "ellipse", "custom-shape", "g"}


def packaged(package: Package) -> Iterator[Found]:
    listing = "META-INF/manifest.xml"
    if listing in package and b"encryption-data" in package.read(listing):
        raise encrypted()
    roots = [package.xml(name) for name in ("styles.xml", "content.xml") if name in package]

    def read(address: str) -> Found:
        # Its links start from the package as if that were a folder.
        if address.startswith(("../", "/")) or ":" in address:
            return package.outside(address.removeprefix("../"), with_data=True)
        found = package.linked("", address)
        return found if found.failure else Found(found.data)

    return pictures(roots, read, package.allowance)


def pictures(
    roots: list[Element], read: Callable[[str], Found], allowance: Allowance
) -> Iterator[Found]:
    body, masters = roots[-1].find("body"), roots[0].findall("master-styles/master-page")
    if body is None:
        raise ValueError("it has no body")
    content, templates = _Reader(roots, read, allowance), _Reader(roots[:1], read, allowance)
    pages, done = body.findall("*/page"), set[str | None]()
    for number, page in enumerate(pages, 1):
        if content.is_shown(page):
            name = page.get("master-page-name")
            shown = [templates.of(m) for m in masters if m.get("name") == name and name not in done]
            done.add(name)
            yield from (
                replace(f, page=number) for flow in (content.of(page), *shown) for f in flow
            )
    if not pages:
        used = {
            "Standard",
            "Default",
            *(s.get("master-page-name") for s in roots[-1].iter("style")),
        }
        for master in (m for m in masters if m.get("name") in used or m is masters[0]):
            yield from templates.of(master)
        yield from content.of(body)


class _Reader:
    def __init__(
        self, roots: list[Element], read: Callable[[str], Found], allowance: Allowance
    ) -> None:
        self._read, self._allowance = read, allowance
        self._styles = {style.get("name"): style for root in roots for style in root.iter("style")}
        self._flow = Flow()

    def of(self, root: Element) -> Flow:
        self._flow = Flow()
        self._walk(root, self._text(root) if root.tag == "page" else "")
        return self._flow

    def is_shown(self, element: Element) -> bool:
        display = element.get("display") or self._property(element, "display")
        hiding = element.get("visibility") or self._property(element, "visibility")
        is_hidden = display in ("none", "false") or hiding in ("hidden", "collapse")
        return not (is_hidden or element.tag in _UNSEEN)

    def _walk(self, parent: Element, around: str) -> None:
        children = list(filter(self.is_shown, parent))
        if parent.tag == "table-row":
            around = " ".join(map(self._text, children))
        elif parent.tag == "table":
            self._flow.paragraph(parent.get("name", ""), is_heading=True)
        own = self._text(parent) if parent.tag in ("p", "h") else ""
        if parent.tag != "g":
            layers = sorted(children, key=lambda child: int(child.get("z-index", 0)))
            shapes = [shape for child in layers for shape in self._shapes(child)]
            for found, texts in seen(shapes, self._allowance):
                self._flow.picture(found, [*texts, own, around])
        for child in children:
            self._walk(child, own or around)
        self._flow.paragraph(own, parent.tag == "h")

    def _text(self, element: Element) -> str:
        pieces = [element.text or (" " if element.tag in ("s", "tab", "line-break", "p") else "")]
        for child in element:
            pieces += [self._text(child) if self.is_shown(child) else "", child.tail or ""]
        return "".join(pieces)

    def _shapes(self, element: Element) -> Iterator[Shape]:
        if element.tag not in _DRAWN:
            return
        if element.tag == "g":
            yield from (s for child in filter(self.is_shown, element) for s in self._shapes(child))
        elif element.find("table") is not None:
            return  # the picture beside it is only a preview of the table
        elif images := element.findall("image"):
            for shape in self._picture(element, images):
                is_drawn = not shape.data or is_metafile(shape.data)
                is_an_object = is_drawn and element.find("object") is not None
                yield Shape(None, source=_AN_OBJECT) if is_an_object else shape
        elif self._is_filled(element):
            kind = next((e.get("type", "") for e in element.iter("enhanced-geometry")), element.tag)
            if re.search("rect|ellipse", kind):
                yield Shape(self._place(element), ELLIPSE if "ellipse" in kind else RECTANGLE)

    def _picture(self, frame: Element, images: list[Element]) -> Iterator[Shape]:
        """Of several forms of it, a raster comes last."""
        image = images[-1]
        inline, address = image.findtext("binary-data"), image.get("href", "")
        if inline or address:
            shape = Shape(self._place(frame))
            shape.show(Found(base64.b64decode(inline)) if inline else self._read(address))
            shape.crop = self._crop(frame, shape.data or b"")
            shape.texts = [frame.findtext(name) or "" for name in ("desc", "title")]
            yield shape

    def _crop(self, frame: Element, data: bytes) -> tuple[float, ...]:
        """It is given in lengths, at the picture's own resolution."""
        if any(edges := _lengths(self._property(frame, "clip"))):
            with suppress(OSError), Image.open(io.BytesIO(data)) as image:
                dpi = [float(dots) if dots > 1 else 96 for dots in image.info.get("dpi", (96, 96))]
                width, height = (
                    72 * side / dots for side, dots in zip(image.size, dpi, strict=True)
                )
                top, right, bottom, left = edges
                return left / width, top / height, right / width, bottom / height
        return 0, 0, 0, 0

    def _place(self, element: Element) -> Matrix | None:
        x, y, width, height = (
            sum(_lengths(element.get(n, ""))) for n in ("x", "y", "width", "height")
        )
        mirror = self._property(element, "mirror")
        place = placed(x, y, width, height, 0, ("horizontal" in mirror, "vertical" in mirror))
        for name, arguments in re.findall(r"(\w+)\s*\(([^)]*)\)", element.get("transform", "")):
            step, (first, *rest) = np.eye(3), _lengths(arguments)
            if name == "rotate":
                step[:2, :2] = [
                    [math.cos(first), math.sin(first)],
                    [-math.sin(first), math.cos(first)],
                ]
            elif name == "translate":
                step[:2, 2] = first, sum(rest)
            place = step @ place
        return place if width and height else None

    def _is_filled(self, element: Element) -> bool:
        is_clear = sum(_lengths(self._property(element, "opacity") or "100")) < 90
        return self._property(element, "fill") != "none" and not is_clear

    def _property(self, element: Element, name: str) -> str:
        style = self._styles.get(element.get("style-name", ""))
        for _ in range(8):
            if style is None:
                break
            if value := next((part.get(name) for part in style if part.get(name)), None):
                return value
            style = self._styles.get(style.get("parent-style-name", ""))
        return ""


def _lengths(text: str) -> list[float]:
    return [float(value) * _POINTS[unit.lower()] for value, unit in _LENGTH.findall(text)]
