"""The pictures of an Excel file, over its cells or in them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from msgspec.structs import replace

from describe_batch.sources.documents.canvas import Shape, seen
from describe_batch.sources.documents.drawingml import Member, is_on, shapes_in
from describe_batch.sources.documents.flow import nearby
from describe_batch.sources.documents.found import Found

_ROWS_AROUND = 0, -1, 1, -2, 2, -3, 3


def pictures(workbook: Member) -> Iterator[Found]:
    in_cells, strings = _pictures_in_cells(workbook), list[str]()
    for listed in workbook.root.iterfind("sheets/sheet"):
        sheet = workbook.related(listed.get("r:id"))
        if not sheet or listed.get("state", "visible") != "visible":
            continue
        if not (in_cells or sheet.of_kind("drawing")):
            continue  # a large sheet takes long to parse
        strings = strings or [_text(s) for m in workbook.of_kind("sharedStrings") for s in m.root]
        shapes = _shapes(sheet, listed.get("name", ""), strings, in_cells)
        for found, texts in seen(list(shapes), workbook.package.allowance):
            yield replace(found, nearby=nearby(*texts))


def _shapes(
    sheet: Member, name: str, strings: list[str], in_cells: dict[str, Found]
) -> Iterator[Shape]:
    rows, hidden, placed = defaultdict[int, list[str]](list), set[int](), []
    for count, row in enumerate(sheet.root.iterfind("sheetData/row"), 1):
        number = int(row.get("r", count))
        if is_on(row, "hidden"):
            hidden.add(number)
            continue
        for cell in row:
            value = cell.findtext("v") or _text(cell)
            if found := in_cells.get(cell.get("vm", "")):
                (shape := Shape(None)).show(found)
                placed.append((number, shape))
            elif value:
                rows[number].append(strings[int(value)] if cell.get("t") == "s" else value)
    for drawing in sheet.of_kind("drawing"):
        for anchor in drawing.root:
            first, last = (int(anchor.findtext(f"{end}/row") or 0) + 1 for end in ("from", "to"))
            if not (hidden and first <= last and hidden.issuperset(range(first, last + 1))):
                for shape in shapes_in(drawing, anchor):
                    # Some programs leave the position to the anchor, and write zeros.
                    shape.is_placed = shape.place is not None and (
                        first == 1 or any(shape.place[:2, 2])
                    )
                    placed.append((first, shape))
    for number, shape in placed:
        shape.texts += [name, *(" ".join(rows[number + n]) for n in _ROWS_AROUND)]
        yield shape


def _pictures_in_cells(workbook: Member) -> dict[str, Found]:
    """By a cell's `vm`, which leads through three lists to a relationship."""
    lists = [workbook.of_kind(kind) for kind in ("sheetMetadata", "rdRichValue", "richValueRel")]
    if not all(lists):
        return {}
    metadata, values, links = (members[0] for members in lists)
    blocks = [int(b.get("i", 0)) for b in metadata.root.iter("rvb")]
    found = {}
    for number, record in enumerate(metadata.root.iterfind("valueMetadata/bk/rc"), 1):
        index = values.root[blocks[int(record.get("v", 0))]].findtext("v") or ""
        if re.fullmatch(r"\d+", index) and int(index) < len(links.root):
            found[str(number)] = links.picture(links.root[int(index)].get("r:id"))
    return found


def _text(element: Element) -> str:
    return "".join(t.text or "" for t in element.iter("t"))
