"""What the report shows of each distinct image: a row for the list, and its blocks."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from describe_batch.document.markdown import cell_text
from describe_batch.document.model import Block, Box
from describe_batch.document.parse import parsed
from describe_batch.outputs.report.pictures import Wanted
from describe_batch.outputs.rows import Composed, compose, with_words
from describe_batch.storage.objects import is_object
from describe_batch.store.answers import covers_of_content
from describe_batch.store.containers import Containers
from describe_batch.store.database import Database
from describe_batch.store.rows import StoredInput, is_first_copy, other_sources, stored_inputs

_SHOWN = [
    "source", "sha256", "status", "description", "ocr_text", "width", "height", "format", "backend",
    "model", "stale", "warnings", "error_code", "error_message", "note", "doubtful_words",
    "route_reason", "corrected", "document", "document_page", "nearby_text",
]  # fmt: skip
_CONCERNS = {"failed": 100, "partial": 60, "empty": 10, "secret_found": 80, "quote_differs": 40}
_ANY_WARNING, _A_DOUBTFUL_WORD, _MOST_DOUBTS = 20, 3, 10


class Card(NamedTuple):
    fields: dict[str, Any]
    blocks: list[dict[str, Any]]
    picture: Wanted | None


def cards_of(database: Database, run: int, output: Path, images: Path | None) -> Iterator[Card]:
    """One for each distinct content and question."""
    for stored in stored_inputs(database, run):
        if stored.copies > 1 and not is_first_copy(database, stored):
            continue
        composed = compose(stored)
        fields = {name: composed.result[name] for name in _SHOWN if composed.result[name]}
        if stored.copies > 1:
            fields["also"] = other_sources(database, stored, sys.maxsize)
        fields["concern"] = _concern(composed.result)
        blocks = list(_blocks(database, stored, composed))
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
    words = [word for line in block.lines for word in line.words]
    shown: dict[str, Any] = {"kind": block.kind, "box": _short(block.box)}
    shown["words"] = [[word.text, _short(word.box)] for word in words if word.box]
    if block.kind != "table" or not block.lines:
        return shown | {"text": block.text}
    rows = [list(map(cell_text, line.cells)) for line in block.lines]
    return shown | {"rows": rows, "header": block.header_lines - 1}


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
    if not (stored.sha256 and stored.facts) or any(c.hide for c in stored.corrections):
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
