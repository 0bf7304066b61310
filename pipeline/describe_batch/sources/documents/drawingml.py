"""The pictures and shapes that Word, PowerPoint and Excel files have in common."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from describe_batch.records import Failure
from describe_batch.sources.documents.canvas import ELLIPSE, RECTANGLE, Matrix, Shape, placed
from describe_batch.sources.documents.found import Found
from describe_batch.sources.documents.package import Package, beside

POINT = 12_700
_DEGREE = 60_000
_WHOLE = 100_000
_VML_WHOLE = 65_536
_SHAPES = {"pic", "sp", "wsp"}
_GROUPS = {"grpSp", "wgp"}
_BOXY = re.compile(r"[rR]ect|flowChart(Alternate)?Process")
_ON = "1", "true", "on"
_PART_MISSING = Failure("corrupt_document", "The document lacks the part that holds this picture.")


class _Relationship(NamedTuple):
    kind: str
    target: str
    is_external: bool


class Member:
    """One XML part of a package, with its relationships."""

    def __init__(self, package: Package, name: str) -> None:
        self.package, self.name = package, name

    @cached_property
    def root(self) -> Element:
        root = self.package.xml(self.name)
        for parent in list(root.iter()):
            if parent.find("AlternateContent") is not None:
                parent[:] = [kept for child in parent for kept in _one_branch(child)]
        return root

    def related(self, id: str | None) -> "Member | None":
        link = self._relationships.get(id or "")
        if not link or link.is_external:
            return None
        name = self.package.named(beside(self.name, link.target))
        return Member(self.package, name) if name else None

    def of_kind(self, kind: str) -> list["Member"]:
        ids = [id for id, link in self._relationships.items() if link.kind.endswith(f"/{kind}")]
        return list(filter(None, map(self.related, ids)))

    def picture(self, id: str | None) -> Found:
        """Stored in the package or linked beside it, or the reason that it is neither."""
        if member := self.related(id):
            return Found(self.package.read(member.name))
        link = self._relationships.get(id or "")
        if link and link.is_external:
            return self.package.outside(link.target, with_data=True)
        return Found(failure=_PART_MISSING)

    @cached_property
    def _relationships(self) -> dict[str, _Relationship]:
        folder, name = posixpath.split(self.name)
        listing = self.package.named(posixpath.join(folder, "_rels", f"{name}.rels"))
        return {
            link.get("Id", ""): _Relationship(
                link.get("Type", ""), link.get("Target", ""), link.get("TargetMode") == "External"
            )
            for link in (self.package.xml(listing) if listing else ())
        }


def shapes_in(member: Member, parent: Element, frame: Matrix | None = None) -> Iterator[Shape]:
    """From the back to the front."""
    frame = np.eye(3) if frame is None else frame
    for element in parent:
        about = element.find("*/cNvPr")
        if is_on(about, "hidden") and element.tag in _SHAPES | _GROUPS | {"graphicFrame"}:
            continue
        if element.tag in _GROUPS:
            yield from shapes_in(
                member, element, frame @ _inner_frame(element.find("grpSpPr/xfrm"))
            )
        elif element.tag in _SHAPES:
            yield from _shape(member, element, frame)
        elif element.tag in ("blipFill", "imagedata"):
            yield from _picture(member, element, Shape(None))
        elif element.tag not in ("txbxContent", "txBody"):
            yield from shapes_in(member, element, frame)


def alt_texts(element: Element | None) -> list[str]:
    texts = (
        [element.get(name, "") for name in ("descr", "title", "alt")] if element is not None else []
    )
    # Programs put the path of the inserted file there.
    return [text for text in texts if text and not re.search(r"^(\w:\\|/|file:)|\.\w{3,4}$", text)]


def is_on(element: Element | None, name: str) -> bool:
    return element is not None and element.get(name) in _ON


def number(element: Element | None, name: str) -> float:
    text = element.get(name, "0") if element is not None else "0"
    return float(text[:-1]) * _WHOLE / 100 if text.endswith("%") else float(text)


def _one_branch(element: Element) -> list[Element]:
    if element.tag != "AlternateContent":
        return [element]
    with_pictures = [b for b in element if any(e.tag in ("blip", "imagedata") for e in b.iter())]
    return [child for branch in (with_pictures or list(element))[:1] for child in branch]


def _shape(member: Member, element: Element, frame: Matrix) -> Iterator[Shape]:
    own, geometry = _place(_xfrm(member, element)), element.find("spPr/prstGeom")
    is_freeform = len(element.findall("spPr/custGeom/pathLst/path//pt")) not in (0, 5)
    kind = "" if is_freeform else "rect" if geometry is None else geometry.get("prst", "")
    shape = Shape(None if own is None else frame @ own, ELLIPSE if kind == "ellipse" else RECTANGLE)
    shape.texts = alt_texts(element.find("*/cNvPr"))
    if fills := element.findall("blipFill") + element.findall("spPr/blipFill"):
        yield from _picture(member, fills[0], shape)
    elif _is_filled(element) and (kind == "ellipse" or _BOXY.search(kind)):
        yield shape


def _xfrm(member: Member, element: Element) -> Element | None:
    """A placeholder lies where its layout, or else its master, has put it."""
    own, holder = element.find("spPr/xfrm"), element.find("*/nvPr/ph")
    if own is not None or holder is None:
        return own
    is_layout = member.root.tag == "sldLayout"
    name, usual = ("type", "body") if is_layout else ("idx", "0")
    for template in member.of_kind("slideMaster" if is_layout else "slideLayout"):
        for shape in template.root.iter("sp"):
            if any(ph.get(name, usual) == holder.get(name, usual) for ph in shape.iter("ph")):
                return _xfrm(template, shape)
    return None


def _picture(member: Member, fill: Element, shape: Shape) -> Iterator[Shape]:
    if fill.tag == "imagedata":
        edges = (fill.get(f"crop{edge}", "0") for edge in ("left", "top", "right", "bottom"))
        shape.crop = tuple(
            float(e[:-1]) / _VML_WHOLE if e.endswith("f") else float(e) for e in edges
        )
        id = fill.get("r:id") or fill.get("r:href")
    else:
        shape.crop = tuple(number(fill.find("srcRect"), edge) / _WHOLE for edge in "ltrb")
        ids = (element.get(name) for name in ("r:embed", "r:link") for element in fill.iter())
        id = next(filter(None, ids), None)
    fading = fill.find("blip/alphaModFix[@amt]")
    if id and (fading is None or number(fading, "amt")):
        shape.show(member.picture(id))
        yield shape


def _is_filled(element: Element) -> bool:
    for fill in element.findall("spPr/*"):
        if fill.tag.endswith("Fill"):
            is_clear = any(number(alpha, "val") < 0.9 * _WHOLE for alpha in fill.iter("alpha"))
            return fill.tag != "noFill" and not is_clear
    return bool(number(element.find("style/fillRef"), "idx"))


def _place(xfrm: Element | None) -> Matrix | None:
    if xfrm is None or not (box := _box(xfrm, "off", "ext"))[2]:
        return None
    flips = is_on(xfrm, "flipH"), is_on(xfrm, "flipV")
    return placed(*box, number(xfrm, "rot") / _DEGREE, flips)


def _inner_frame(xfrm: Element | None) -> Matrix:
    outer = _place(xfrm)
    if xfrm is None or outer is None or not all((box := _box(xfrm, "chOff", "chExt"))[2:]):
        return np.eye(3)
    return outer @ np.linalg.inv(placed(*box))


def _box(xfrm: Element, corner: str, size: str) -> tuple[float, float, float, float]:
    x, y = (number(xfrm.find(corner), name) / POINT for name in ("x", "y"))
    width, height = (number(xfrm.find(size), name) / POINT for name in ("cx", "cy"))
    return x, y, width, height
