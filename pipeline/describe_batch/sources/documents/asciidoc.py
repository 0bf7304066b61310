"""The pictures of an AsciiDoc page. It is read by lines, as Python has no light parser of it."""

import re
from collections.abc import Iterator

from describe_batch.sources.documents.flow import Flow
from describe_batch.sources.documents.found import Found, Resolve
from describe_batch.sources.documents.marking import Marks, decoded, in_its_gap, without_template
from describe_batch.sources.documents.web import refuse_unless_text

_IMAGE = re.compile(r"(?<![\w`\\])image::?(?!\s)(?P<target>[^\[\]\n]+)\[(?P<attributes>[^\]\n]*)\]")
_VERBATIM = re.compile(r"/{4,}|-{4,}|\.{4,}|`{3}")
_ATTRIBUTE = re.compile(r":([\w-]+):\s*(.*)")
_HEADING = re.compile(r"[=#]{1,6} +(.+)")
_CAPTION = re.compile(r"\.([^\s.].*)")
_NO_PROSE = re.compile(r"//|\[.*\]$|\w+::.*\]$|[|=*_+-]+$")


def pictures(data: bytes, resolve: Resolve) -> Iterator[Found]:
    refuse_unless_text(data.decode(errors="replace"))
    marks, flow = Marks(source := decoded(data)), Flow()
    attributes, paragraph, caption = dict[str, str](), list[str](), ""
    for start, line in _shown_lines(source):
        words = _expanded(_IMAGE.sub("", line), attributes).strip().lstrip("\ufeff")
        if attribute := _ATTRIBUTE.fullmatch(words):
            attributes[attribute[1]] = attribute[2]
        elif heading := _HEADING.fullmatch(words):
            flow.paragraph(heading[1], is_heading=True)
        elif title := _CAPTION.fullmatch(words):
            caption = title[1]
        elif not words:
            flow.paragraph(" ".join(paragraph))
            paragraph.clear()
        elif words.startswith("|") and not _NO_PROSE.match(words):
            for cell in " ".join(paragraph), *words.split("|"):
                flow.paragraph(cell)
            paragraph.clear()
        elif not _NO_PROSE.match(words):
            paragraph.append(words)
            caption = ""
        for image in _IMAGE.finditer(line) if not words.startswith("//") else ():
            found = _resolved(_expanded(image["target"], attributes), attributes, resolve)
            mark = marks.mark(start + image.start(), start + image.end())
            flow.picture(in_its_gap(found, mark), [_alt(image["attributes"]), caption])
            caption = ""
    flow.paragraph(" ".join(paragraph))
    return marks.with_copy(flow)


def _shown_lines(source: str) -> Iterator[tuple[int, str]]:
    """Each with its start. Listings and comment blocks are left out."""
    fence = above = ""
    for line in re.finditer(r"^.*$", source, re.MULTILINE):
        if fence:
            fence = "" if line[0].strip() == fence else fence
        elif not (opening := _VERBATIM.match(line[0])):
            yield line.start(), line[0]
        elif not (
            above[:1].isalnum() and abs(len(above) - len(opening[0])) < 2
        ):  # a heading's rule
            fence = opening[0]
        above = line[0].strip()


def _expanded(text: str, attributes: dict[str, str]) -> str:
    return re.sub(r"\{([\w-]+)\}", lambda name: attributes.get(name[1], name[0]), text)


def _resolved(target: str, attributes: dict[str, str], resolve: Resolve) -> Found:
    """Antora has pictures in each module's folder of images, and may name the module first."""
    *modules, target = [target] if "://" in target else target.split(":")
    target = without_template(target)
    if not re.match(r"/|\w+://", target):
        own = "/".join(["", *filter(None, modules[-1:]), "images"])
        folders = [attributes["imagesdir"]] if attributes.get("imagesdir") else []
        for address in (*(f"{folder}/{target}" for folder in folders), target, f"{own}/{target}"):
            if not (found := resolve(without_template(address))).failure:
                return found
    return resolve(target)


def _alt(attributes: str) -> str:
    first = re.match(r'\s*(?:alt=)?(?:"([^"]*)"|([^,=]*)(?:,|$))', attributes)
    return (first[1] or first[2] or "") if first else ""
