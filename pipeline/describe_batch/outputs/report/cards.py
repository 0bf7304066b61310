"""What the report shows of each distinct image: a row for the list, and its blocks."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from describe_batch.document.markdown import lines_with_text, word_spans
from describe_batch.document.model import Block, Box
from describe_batch.document.parse import parsed
from describe_batch.outputs.correcting import Corrector
from describe_batch.outputs.report.pictures import Wanted
from describe_batch.outputs.rows import Composed, compose, with_words
from describe_batch.storage.objects import is_object
from describe_batch.store.answers import covers_of_content
from describe_batch.store.containers import Containers
from describe_batch.store.database import Database
from describe_batch.store.rows import StoredInput, is_first_copy, other_places

_SHOWN = [
    "source", "sha256", "status", "description", "ocr_text", "width", "height", "format", "backend",
    "model", "stale", "warnings", "error_code", "error_message", "note", "doubtful_words",
    "route_reason", "corrected", "document", "document_page", "nearby_text", "title", "fields",
]  # fmt: skip
# How much each makes a row worth a look:
_CONCERNS = {
    "failed": 100,
    "partial": 60,
    "empty": 10,
    "secret_found": 80,
    "quote_differs": 40,
    "readers_differ": 40,
}
_ANY_WARNING = 20
_A_DOUBTFUL_WORD = 3
_MOST_DOUBTS = 10


class Card(NamedTuple):
    fields: dict[str, Any]
    blocks: list[dict[str, Any]]
    picture: Wanted | None


def cards_of(database: Database, run: int, output: Path, images: Path | None) -> Iterator[Card]:
    """One for each distinct content and question."""
    for stored in Corrector(database).inputs(run):
        if stored.copies > 1 and not is_first_copy(database, stored):
            continue
        composed = compose(stored)
        fields = {name: composed.result[name] for name in _SHOWN if composed.result[name]}
        if stored.copies > 1:
            fields["also"] = other_places(database, stored)
        fields["concern"] = _concern(composed.result)
        blocks = list(_blocks(database, stored, composed))
        if "doubtful_words" in fields:
            fields["doubts"] = list(_doubts_in(fields["ocr_text"], blocks))
        yield Card(fields, blocks, _wanted(database, stored, fields, output, images))


def _concern(row: dict[str, Any]) -> int:
    """How much it is worth a look."""
    codes = [warning.partition(":")[0] for warning in row["warnings"]]
    doubts = _A_DOUBTFUL_WORD * min(len(row["doubtful_words"]), _MOST_DOUBTS)
    warned = sum(_CONCERNS.get(code, _ANY_WARNING) for code in codes)
    return (
        0
        if row["corrected"] and not row["text"]
        else _CONCERNS.get(row["status"], 0) + warned + doubts
    )


def _blocks(
    database: Database, stored: StoredInput, composed: Composed
) -> Iterator[dict[str, Any]]:
    if shown := composed.shown.get("ocr"):
        for page in with_words(database, stored, shown).pages or ():
            yield from ({"page": page.number} | _block(block) for block in parsed(page).blocks)


def _block(block: Block) -> dict[str, Any]:
    """A word is its start and stop in `text`, its box and its doubt; a cell, its start and stop."""
    words, rows, offset = list[list[Any]](), [], 0
    for text, line in lines_with_text(block):
        edges = {}
        for start, stop, word in word_spans(text, line, block.kind):
            edges[id(word)] = [offset + _js_length(text[:edge]) for edge in (start, stop)]
            words.append([*edges[id(word)], _short(word.box), int(word.is_doubtful)])
        if line:
            cells = ([e for word in cell for e in edges.get(id(word), ())] for cell in line.cells)
            rows.append([(min(cell, default=0), max(cell, default=0)) for cell in cells])
        offset += _js_length(text) + 1
    shown = {"kind": block.kind, "box": _short(block.box), "text": block.text, "words": words}
    if block.kind != "table" or not rows:
        return shown
    return shown | {"rows": rows, "header": block.header_lines - 1}


def _doubts_in(text: str, blocks: list[dict[str, Any]]) -> Iterator[list[int]]:
    """The start and stop of each doubted word, so that its namesakes are not marked."""
    position = 0
    for block in blocks:
        position = max(text.find(block["text"], position), position)
        for start, stop, _, is_doubtful in block["words"]:
            if is_doubtful:
                yield [_js_length(text[:position]) + edge for edge in (start, stop)]
        position += len(block["text"])


def _js_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "replace")) // 2


def _short(box: Box | None) -> list[float] | None:
    return [round(edge, 4) for edge in box] if box else None


def _wanted(
    database: Database,
    stored: StoredInput,
    fields: dict[str, Any],
    output: Path,
    images: Path | None,
) -> Wanted | None:
    covers = covers_of_content(database, stored.sha256)
    is_undecoded = fields.get("error_code") == "corrupt_image"
    if not (stored.sha256 and stored.facts) or stored.is_hidden or is_undecoded:
        return None
    if covers is None:
        fields["missing"] = "unchecked"
        return None
    source, fingerprint, link_folder = (
        stored.origin.document or stored.source,
        stored.fingerprint,
        None,
    )
    if container := stored.origin.container:
        fingerprint, opened = Containers(database).as_last_seen(container)
        link_folder = opened.folder if opened else ""
        fingerprint = None if opened and opened.links else fingerprint
    place: Path | str | None = source if is_object(source) else None
    if images or stored.location:
        path = images / source if images else output / os.fsdecode(stored.location or b"")
        place = Path(os.path.abspath(path))
    return Wanted(fields, stored.sha256, place, fingerprint, covers, link_folder) if place else None
