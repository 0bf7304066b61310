"""The pictures of a Word file. Its pages depend on layout, so they have no number."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from describe_batch.sources.documents.canvas import Shape, seen
from describe_batch.sources.documents.drawingml import (
    POINT,
    Member,
    alt_texts,
    is_on,
    number,
    shapes_in,
)
from describe_batch.sources.documents.flow import Flow
from describe_batch.sources.documents.found import Found

_HEADING = re.compile(r"heading|title|berschrift|titre|ttulo|titolo|kop\d|^\d$", re.I)
_OFF, _TWIPS = ("0", "false", "off"), 20
_TEXT_WIDTH = 468  # points, where the file does not say


def pictures(document: Member) -> Iterator[Found]:
    body = _visible(document.root)
    for member in (*_headers_and_footers(document), document):
        yield from _Story(member, _text_width(body)).of(body if member is document else member.root)
    for kind in "footnote", "endnote":
        used = {mark.get("id") for mark in body.iter(f"{kind}Reference")}
        for member in document.of_kind(f"{kind}s"):
            for note in (note for note in member.root if note.get("id") in used):
                yield from _Story(member, _text_width(body)).of(note)


class _Story:
    def __init__(self, member: Member, width: float) -> None:
        self._member, self._width, self._flow = member, width, Flow()
        self._styles = member.of_kind("styles")

    def of(self, root: Element) -> Flow:
        self._walk(_visible(root), "")
        return self._flow

    def _walk(self, parent: Element, row: str) -> None:
        for element in parent:
            if element.tag == "p":
                self._paragraph(element, row)
            elif element.tag == "tr":
                self._walk(element, " ".join(map(_text, element.iter("p"))))
            else:
                self._walk(element, row)

    def _paragraph(self, paragraph: Element, row: str) -> None:
        text, drawings = (
            _text(paragraph),
            list(_outermost(paragraph, "inline", "anchor", "pict", "object")),
        )
        drawings.sort(key=_depth)
        shapes = [shape for drawing in drawings for shape in self._shapes(drawing, paragraph)]
        for found, own in seen(shapes, self._member.package.allowance):
            self._flow.picture(found, [*own, text, row])
        for box in _outermost(paragraph, "txbxContent"):
            self._walk(box, row)
        style = paragraph.find("pPr/pStyle")
        is_heading = style is not None and bool(_HEADING.search(style.get("val", "")))
        self._flow.paragraph(text, is_heading or paragraph.find("pPr/outlineLvl") is not None)

    def _shapes(self, drawing: Element, paragraph: Element) -> Iterator[Shape]:
        about = next((e for e in drawing if e.tag in ("docPr", "shape")), None)
        if is_on(about, "hidden") or (
            about is not None and "visibility:hidden" in about.get("style", "")
        ):
            return
        corner, frame = self._corner(drawing, paragraph), np.eye(3)
        frame[:2, 2] = corner or (0, 0)
        for shape in shapes_in(self._member, drawing, frame):
            shape.texts[:0], shape.is_placed = alt_texts(about), corner is not None
            yield shape

    def _corner(self, drawing: Element, paragraph: Element) -> tuple[float, float] | None:
        """From the paragraph's own, where that can be told without laying the text out."""
        if drawing.tag != "inline":
            x = _offset(drawing.find("positionH"), "column", "margin")
            y = _offset(drawing.find("positionV"), "paragraph", "line")
            return None if x is None or y is None else (x, y)
        if drawing is not next(paragraph.iter("inline")) or _text(paragraph).strip():
            return None
        indent = self._indent(paragraph)
        room = self._width - indent - number(drawing.find("extent"), "cx") / POINT
        side = next((jc.get("val", "") for jc in paragraph.findall("pPr/jc")), "")
        return indent + room * {"center": 0.5, "right": 1, "end": 1}.get(side, 0), 0

    def _indent(self, paragraph: Element) -> float:
        """Its own, or else its style's."""
        names = [style.get("val") for style in paragraph.iterfind("pPr/pStyle")]
        styled = (s for m in self._styles for s in m.root if s.get("styleId") in names)
        indents = (ind for owner in (paragraph, *styled) for ind in owner.iterfind("pPr/ind"))
        twips = next((ind.get("left") or ind.get("start") or "" for ind in indents), "")
        return int(twips) / _TWIPS if twips.isdigit() else 0


def _offset(position: Element | None, *origins: str) -> float | None:
    if position is None or position.get("relativeFrom") not in origins:
        return None
    return float(text) / POINT if (text := position.findtext("posOffset")) else None


def _headers_and_footers(document: Member) -> Iterator[Member]:
    """A first page's are kept in the file when they are switched off."""
    settings = [member.root for member in document.of_kind("settings")]
    ids: dict[str | None, None] = {}
    for section in document.root.iter("sectPr"):
        is_shown = {
            "first": _has(section, "titlePg"),
            "even": any(_has(root, "evenAndOddHeaders") for root in settings),
        }
        references = (e for e in section if e.tag in ("headerReference", "footerReference"))
        ids |= {e.get("r:id"): None for e in references if is_shown.get(e.get("type", ""), True)}
    return filter(None, map(document.related, ids))


def _visible(root: Element) -> Element:
    """Without tracked deletions and hidden runs."""
    for parent in list(root.iter()):
        parent[:] = [
            child
            for child in parent
            if child.tag not in ("del", "moveFrom")
            and not (child.tag == "r" and _has(child, "rPr/vanish"))
        ]
    return root


def _has(element: Element, switch: str) -> bool:
    return any(found.get("val") not in _OFF for found in element.findall(switch))


def _outermost(parent: Element, *tags: str) -> Iterator[Element]:
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag != "txbxContent":
            yield from _outermost(child, *tags)


def _text(paragraph: Element) -> str:
    return "".join(element.text or " " for element in _outermost(paragraph, "t", "tab", "br"))


def _depth(drawing: Element) -> tuple[int, float]:
    layer = 1 if drawing.tag != "anchor" else 0 if is_on(drawing, "behindDoc") else 2
    return layer, number(drawing, "relativeHeight")


def _text_width(body: Element) -> float:
    size, margins = body.find(".//pgSz"), body.find(".//pgMar")
    try:
        return (
            number(size, "w") - number(margins, "left") - number(margins, "right")
        ) / _TWIPS or _TEXT_WIDTH
    except ValueError:  # the strict variant writes units
        return _TEXT_WIDTH
