"""Cut an image's text into pieces that an embedder can take and that make sense alone."""

import json
import re
import uuid
from collections.abc import Iterator
from typing import Any

from describe_batch.outputs.rows import Composed
from describe_batch.store.index import ChunkRow
from describe_batch.store.rows import StoredInput

_NAMESPACE = uuid.UUID("6f1d3c0e-5b7a-4d52-9c1e-2a8f4e7b9d30")
_TABLE_HEAD = re.compile(r"\|.*\|\n\|[ :|-]+\|\n")
_BREAKS = [
    re.compile(pattern) for pattern in (r"(?<=\n)", r"(?<=[.!?;] )|(?<=[。！？；])", r"(?<= )", "")
]
_MAX_COLUMNS, _MAX_VALUE_CHARS, _MAX_METADATA_BYTES = 32, 512, 8192


def document_key(stored: StoredInput) -> str:
    return f"{stored.sha256}/{stored.question}"


def indexed_pages(composed: Composed) -> list[str]:
    ocr, description = composed.shown.get("ocr"), composed.shown.get("describe")
    pages = list(ocr.pages or () if ocr else ())
    # The local summary only restates the transcription, and beside it lowers recall.
    if description and description.text and not (ocr and ocr.summary == description.text):
        pages[:1] = ["\n\n".join([description.text, *pages[:1]])]
    return pages


def chunks_of(stored: StoredInput, composed: Composed, size: int) -> list[ChunkRow]:
    ocr, description = composed.shown.get("ocr"), composed.shown.get("describe")
    heading = next((a.heading for a in (ocr, description) if a and a.heading), "")[: size // 4]
    pieces = [
        (page, piece)
        for page, text in enumerate(indexed_pages(composed), 1)
        if text
        for piece in split(text, heading, size)
    ]
    shared = {
        "source": _scalar(stored.source),
        "input_id": _scalar(stored.id),
        "sha256": stored.sha256,
        "copies": stored.copies,
    }
    columns = _columns(stored.metadata, reserved={*shared, "page", "position"})
    return [
        (
            str(uuid.uuid5(_NAMESPACE, f"{document_key(stored)}/{position}")),
            text,
            json.dumps(shared | {"page": page, "position": position} | columns, ensure_ascii=False),
        )
        for position, (page, text) in enumerate(pieces)
    ]


def split(text: str, heading: str, size: int) -> list[str]:
    """At most `size` characters each, broken between blocks where that is possible."""
    if len(text) <= size and heading in text:
        return [text] if text.strip() else []
    room = size - len(heading) - 2 * bool(heading)
    blocks = [
        piece
        for block in re.split(r"\n{2,}", text)
        if block.strip()
        for piece in _block_pieces(block, room)
    ]
    packed = [
        piece.strip("\n") for piece in _packed([f"{block}\n\n" for block in blocks], room + 2)
    ]
    return [piece if heading in piece else f"{heading}\n\n{piece}" for piece in packed]


def _block_pieces(block: str, room: int) -> list[str]:
    table = _TABLE_HEAD.match(block)
    head = table[0] if table and len(block) > room and len(table[0]) < 0.7 * room else ""
    pieces = _fitted(block[len(head) :], room - len(head))
    return [head + piece.rstrip() for piece in pieces if piece.strip()]


def _fitted(text: str, room: int, level: int = 0) -> Iterator[str]:
    """Break at lines, else at sentences, else at words, else anywhere."""
    if len(text.rstrip("\n")) <= room:
        yield text
        return
    parts = [p for part in _BREAKS[level].split(text) for p in _fitted(part, room, level + 1)]
    yield from _packed(parts, room)


def _packed(parts: list[str], room: int) -> Iterator[str]:
    piece = ""
    for part in parts:
        if piece and len(piece) + len(part) > room:
            yield piece
            piece = ""
        piece += part
    if piece:
        yield piece


def _columns(metadata: str | None, reserved: set[str]) -> dict[str, Any]:
    """A manifest's columns as every vector store takes them: flat, scalar, non-null, bounded."""
    columns: dict[str, Any] = {}
    spent = 0
    for name, value in json.loads(metadata or "{}").items():
        name = name.lstrip("$#")[:64]
        if name and value is not None and len(columns) < _MAX_COLUMNS:
            spent += len(json.dumps([name, _scalar(value)]))
            if spent <= _MAX_METADATA_BYTES:
                columns[f"manifest_{name}" if name in reserved else name] = _scalar(value)
    return columns


def _scalar(value: Any) -> Any:
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**53):
        return value
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text[:_MAX_VALUE_CHARS]
