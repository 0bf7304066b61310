"""An input's chunks: where its text is cut, and the metadata that each piece carries."""

import json
import textwrap
import uuid
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from describe_batch.document.model import Block, Page
from describe_batch.document.parse import parsed
from describe_batch.document.pieces import Piece, pieces_of
from describe_batch.images.decode import RECORDING_FORMATS
from describe_batch.outputs.places import chunk_set_of, first_line, place_of, shared_set
from describe_batch.outputs.rows import (
    Composed,
    Shown,
    indexed,
    indexed_text,
    warnings_of,
    with_words,
)
from describe_batch.records import LOCAL
from describe_batch.store.database import Database
from describe_batch.store.index import ChunkRow, Index
from describe_batch.store.rows import StoredInput, set_chunk_set
from describe_batch.text import digest

_NAMESPACE = uuid.UUID("6f1d3c0e-5b7a-4d52-9c1e-2a8f4e7b9d30")
_MAX_COLUMNS = 32
_MAX_VALUE_CHARS = 512
_MAX_METADATA_BYTES = 8192
_NEARBY = "Near the picture: "
_OURS_ALONE = {"source", "input_id", "sha256", "copies", "page", "position"}


class Chunker:
    """Text is cut again only when it has changed, so a new way of cutting changes no chunk."""

    def __init__(self, database: Database, index: Index, size: int) -> None:
        self._db, self._index, self._size = database, index, size

    def update(self, stored: StoredInput, composed: Composed) -> None:
        if not composed.result["text"]:
            return
        texts = (composed.result[column] or "" for column in ("ocr_text", "description"))
        key = chunk_set_of(stored, *texts)
        own_key = key if key != shared_set(stored) else None
        if own_key != stored.chunk_set:
            set_chunk_set(self._db, stored.id, own_key)
        if not (key and self._index.claim(key)):
            return
        place, title = place_of(stored) if own_key else "", composed.result["title"] or ""
        labels, line = _labels(stored, composed), first_line(place, title, self._size)
        makers = [shown.answer.revision for shown in composed.shown.values()]
        makers += filter(None, [stored.origin.nearby_text, line])
        cut = digest(composed.result["text"], makers, self._size, "box" in labels)
        version, before = f"{cut}/{digest(labels)}", self._index.digest_of(key) or ""
        if before == version:
            return
        if before.startswith(f"{cut}/"):
            placed = [(text, json.loads(old)) for _, text, old in self._index.chunks_of(key)]
        else:
            # A local title is some of the picture's own words, which a piece need not say twice.
            quoted = title if composed.result["backend"] == LOCAL else None
            placed = []
            for piece in self._pieces(stored, composed, self._size - len(f"{line}\n".lstrip())):
                head = (
                    first_line(place, "", self._size) if quoted and quoted in piece.text else line
                )
                placed.append((f"{head[: len(line)]}\n{piece.text}".lstrip("\n"), _place(piece)))
        chunks = [_chunk(key, number, *piece, labels) for number, piece in enumerate(placed)]
        self._index.put(key, version, stored.id, indexed_text(composed), chunks)

    def _pieces(self, stored: StoredInput, composed: Composed, size: int) -> Iterator[Piece]:
        described, transcribed = (self._pages(stored, shown, size) for shown in indexed(composed))
        lines = (stored.origin.nearby_text or "").split("\n")
        if near := " ".join(line for line in lines if line != stored.origin.heading):
            # A question is more often put in the document's words than in the picture's.
            number = min({*described, *transcribed})
            opening = described if number in described else transcribed
            text = textwrap.shorten(f"{_NEARBY}{near}", size // 2, placeholder="…")
            blocks = (Block("text", text), *opening[number].blocks)
            opening[number] = replace(opening[number], blocks=blocks)
        is_animation = stored.facts and stored.facts.format in RECORDING_FORMATS
        seen = set[str]() if is_animation else None
        for page in (*described.values(), *transcribed.values()):
            yield from pieces_of(page, size, seen)

    def _pages(self, stored: StoredInput, shown: Shown | None, size: int) -> dict[int, Page]:
        answer = shown.answer if shown else None
        # Only a block that has to be split needs the boxes of its lines.
        if shown and len(shown.answer.text) > size // 2:
            answer = with_words(self._db, stored, shown)
        return {page.number: parsed(page) for page in (answer and answer.pages) or ()}


def _labels(stored: StoredInput, composed: Composed) -> dict[str, Any]:
    """A fault that leaves the text as it was leaves these as they were, too."""
    answers = [shown.answer for shown in composed.shown.values()]
    lacks_a_job = any(
        job.answer and job.answer.failure and kind not in composed.shown
        for kind, job in stored.jobs.items()
    )
    is_partial = lacks_a_job or any(answer.failure and not answer.stale for answer in answers)
    codes = {warning.code for warning in warnings_of(stored, answers)}
    labels = (
        {
            "source": _scalar(stored.source),
            "input_id": _scalar(stored.id),
            "sha256": stored.sha256,
            "copies": stored.copies,
            "read_status": "partial" if is_partial else "ok",
            "read_warnings": ",".join(sorted(codes)),
        }
        | _origin(stored)
        | _columns(stored.metadata)
    )
    return labels | _fields(composed.result["fields"], {*labels, *_OURS_ALONE, "box"})


def _fields(fields: str | None, taken: set[str]) -> dict[str, Any]:
    """Those that are scalars. One whose name is taken gets `field_` before it."""
    scalars = {
        f"field_{name}" if name in taken else name: value
        for name, value in (json.loads(fields) if fields else {}).items()
        if isinstance(value, str | int | float)
    }
    return _columns(json.dumps(scalars))


def _origin(stored: StoredInput) -> dict[str, Any]:
    origin = stored.origin
    known = {
        "document": origin.document,
        "document_page": origin.page,
        "document_title": origin.title,
    }
    return {name: _scalar(value) for name, value in known.items() if value is not None}


def _place(piece: Piece) -> dict[str, Any]:
    box = piece.box and ",".join(f"{edge:.5f}".rstrip("0").rstrip(".") for edge in piece.box)
    return {"page": piece.page} | ({"box": box} if box else {})


def _chunk(
    key: str, position: int, text: str, place: dict[str, Any], labels: dict[str, Any]
) -> ChunkRow:
    kept = {name: place[name] for name in ("page", "box") if name in place and name not in labels}
    metadata = json.dumps(labels | kept | {"position": position}, ensure_ascii=False)
    return str(uuid.uuid5(_NAMESPACE, f"{key}/{position}")), text, metadata


def _columns(metadata: str | None) -> dict[str, Any]:
    """A manifest's columns as every vector store takes them: flat, scalar, non-null, bounded."""
    columns: dict[str, Any] = {}
    spent = 0
    for name, value in json.loads(metadata).items() if metadata else ():
        name = name.lstrip("$#")[:64]
        if name and value is not None and len(columns) < _MAX_COLUMNS:
            spent += len(json.dumps([name, _scalar(value)]))
            if spent <= _MAX_METADATA_BYTES:
                columns[f"manifest_{name}" if name in _OURS_ALONE else name] = _scalar(value)
    return columns


def _scalar(value: Any) -> Any:
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**53):
        return value
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text[:_MAX_VALUE_CHARS]
