"""The pictures of a PowerPoint file."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from msgspec.structs import replace

from describe_batch.sources.documents.canvas import Matrix, placed, seen
from describe_batch.sources.documents.drawingml import POINT, Member, is_on, number, shapes_in
from describe_batch.sources.documents.flow import nearby
from describe_batch.sources.documents.found import Found


def pictures(presentation: Member) -> Iterator[Found]:
    width, height = (number(presentation.root.find("sldSz"), side) / POINT for side in ("cx", "cy"))
    page, done = placed(0, 0, width, height) if width and height else None, set[str]()
    for place, listed in enumerate(presentation.root.iterfind("sldIdLst/sldId"), 1):
        slide = presentation.related(listed.get("r:id"))
        if not slide or _is_off(slide.root, "show"):
            continue
        for member in (slide, *_templates(slide, done)):
            yield from (replace(found, page=place) for found in _on(member, page, member is slide))


def _templates(member: Member, done: set[str]) -> Iterator[Member]:
    """The layout and master that show through, each on the first slide that has it."""
    if not _is_off(member.root, "showMasterSp"):
        for template in member.of_kind("slideLayout") or member.of_kind("slideMaster"):
            if template.name not in done:
                done.add(template.name)
                yield template
                if template.root.tag == "sldLayout":
                    yield from _templates(template, done)


def _on(member: Member, page: Matrix | None, has_own_text: bool) -> Iterator[Found]:
    boxes = [
        box
        for box in member.root.iter()
        if has_own_text and box.tag in ("sp", "tr") and not is_on(box.find("*/cNvPr"), "hidden")
    ]
    boxes.sort(key=lambda box: not any("itle" in ph.get("type", "") for ph in box.iter("ph")))
    texts = [
        " ".join("".join(t.text or "" for t in p.iter("t")) for p in b.iter("p")) for b in boxes
    ]
    for found, own in seen(list(shapes_in(member, member.root)), member.package.allowance, page):
        yield replace(found, nearby=nearby(*own, *texts))


def _is_off(element: Element, name: str) -> bool:
    return element.get(name) in ("0", "false")
