"""The pictures of a Word file. Its pages depend on layout, so they have no number."""

import re
from collections.abc import Callable, Iterator
from functools import partial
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
from describe_batch.sources.documents.found import EMBEDDED, IN_A_COMMENT, Found

Imported = Callable[[str, bytes], Iterator[Found]]
"""Gives the pictures of a file that stands for part of the body, by its name and bytes."""

_HEADING = re.compile(r"heading|title|berschrift|titre|ttulo|titolo|kop\d|^\d$", re.I)
_OFF = "0", "false", "off"
_TWIPS = 20  # to a point
_DEEPEST_STYLE = 16
_TEXT_WIDTH = 468  # points, where the file does not say


def pictures(document: Member, imported: Imported) -> Iterator[Found]:
    styles = _Styles(document)
    body = _visible(document.root, styles)
    story = partial(_Story, width=_text_width(body), styles=styles, imported=imported)
    for member in (*_headers_and_footers(document), document):
        yield from story(member).of(member.root)
    for kind in "footnote", "endnote":
        used = {mark.get("id") for mark in body.iter(f"{kind}Reference")}
        for member in document.of_kind(f"{kind}s"):
            for note in (note for note in member.root if note.get("id") in used):
                yield from story(member).of(note)
    yield from (EMBEDDED for _ in body.iter("OLEObject"))
    for member in document.of_kind("comments"):
        yield from (IN_A_COMMENT for e in member.root.iter() if e.tag in ("blip", "imagedata"))


class _Styles:
    def __init__(self, document: Member) -> None:
        roots = [member.root for member in document.of_kind("styles")]
        self._by_id = {
            style.get("styleId"): style for root in roots for style in root.iter("style")
        }

    def lineage(self, element: Element, reference: str) -> Iterator[Element]:
        """The style that the element names, then each that it is based on."""
        named = element.find(reference)
        for _ in range(_DEEPEST_STYLE):
            if named is None or (style := self._by_id.get(named.get("val"))) is None:
                return
            yield style
            named = style.find("basedOn")

    def hides(self, run: Element, paragraph: Element, table: Element | None) -> bool:
        """The nearest to the run that says anything decides."""
        owners = [run, *self.lineage(run, "rPr/rStyle"), *self.lineage(paragraph, "pPr/pStyle")]
        if table is not None:
            owners += self.lineage(table, "tblPr/tblStyle")
        switches = (switch for owner in owners for switch in owner.iterfind("rPr/vanish"))
        return next((switch.get("val") not in _OFF for switch in switches), False)


class _Story:
    def __init__(self, member: Member, width: float, styles: _Styles, imported: Imported) -> None:
        self._member, self._width, self._flow = member, width, Flow()
        self._styles, self._imported = styles, imported

    def of(self, root: Element) -> Flow:
        self._walk(_visible(root, self._styles), "")
        return self._flow

    def _walk(self, parent: Element, row: str) -> None:
        for element in parent:
            if element.tag == "p":
                self._paragraph(element, row)
            elif element.tag == "tr":
                self._walk(element, " ".join(map(_text, element.iter("p"))))
            elif element.tag == "altChunk" and (chunk := self._member.related(element.get("r:id"))):
                for found in self._imported(chunk.name, chunk.package.read(chunk.name)):
                    self._flow.picture(found, found.nearby.split("\n"))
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
        styled = self._styles.lineage(paragraph, "pPr/pStyle")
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


def _visible(root: Element, styles: _Styles) -> Element:
    """Without tracked deletions and hidden runs."""
    tables = {paragraph: table for table in root.iter("tbl") for paragraph in table.iter("p")}
    hidden = {
        run
        for paragraph in root.iter("p")
        for run in _outermost(paragraph, "r")
        if styles.hides(run, paragraph, tables.get(paragraph))
    }
    for parent in list(root.iter()):
        parent[:] = [c for c in parent if c.tag not in ("del", "moveFrom") and c not in hidden]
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
