"""An input's chunks: where its text is cut, and the metadata that each piece carries."""

import json
import textwrap
import uuid
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from describe_batch.document.model import Block, Page, text_of
from describe_batch.document.parse import parsed
from describe_batch.document.pieces import Piece, pieces_of
from describe_batch.images.decode import ANIMATED_FORMATS
from describe_batch.outputs.rows import Composed, Shown, warnings_of, with_words
from describe_batch.records import LOCAL
from describe_batch.store.database import Database
from describe_batch.store.index import ChunkRow, Index
from describe_batch.store.rows import StoredInput
from describe_batch.text import digest

_NAMESPACE = uuid.UUID("6f1d3c0e-5b7a-4d52-9c1e-2a8f4e7b9d30")
_MAX_COLUMNS, _MAX_VALUE_CHARS, _MAX_METADATA_BYTES = 32, 512, 8192
_NEARBY = "Near the picture: "
_OURS_ALONE = {"source", "input_id", "sha256", "copies", "page", "position"}


class Chunker:
    """Text is cut again only when it has changed, so a new way of cutting changes no chunk."""

    def __init__(self, database: Database, index: Index, size: int) -> None:
        self._db, self._index, self._size = database, index, size

    def update(self, stored: StoredInput, composed: Composed) -> None:
        key = f"{stored.sha256}/{stored.question}"
        if not (composed.result["text"] and self._index.claim(key)):
            return
        labels = _labels(stored, composed)
        makers = [shown.answer.revision for shown in composed.shown.values()]
        makers += filter(None, [stored.origin.nearby_text])
        cut = digest(composed.result["text"], makers, self._size, "box" in labels)
        version, before = f"{cut}/{digest(labels)}", self._index.digest_of(key) or ""
        if before == version:
            return
        if before and before == self._version_in_format_1(stored, composed):
            self._index.set_digest(key, version)
            return
        indexed = _indexed(composed)
        text = "\n\n".join(text_of(s.answer.pages or ()) for s in indexed if s)
        if before.startswith(f"{cut}/") or self._is_cut_of_format_1(key, before, composed, text):
            placed = [(text, json.loads(old)) for _, text, old in self._index.chunks_of(key)]
        else:
            placed = [(piece.text, _place(piece)) for piece in self._pieces(stored, indexed)]
        chunks = [_chunk(key, number, *piece, labels) for number, piece in enumerate(placed)]
        self._index.put(key, version, stored.id, text, chunks)

    def _pieces(self, stored: StoredInput, indexed: list[Shown | None]) -> Iterator[Piece]:
        described, transcribed = (self._pages(stored, shown) for shown in indexed)
        if near := stored.origin.nearby_text:
            # A question is more often put in the document's words than in the picture's.
            number = min({*described, *transcribed})
            own = described.get(number, Page(number, ())).blocks
            text = textwrap.shorten(f"{_NEARBY}{near}", self._size // 2, placeholder="…")
            described[number] = Page(
                number, (Block("text", text, own[0].box if own else None), *own)
            )
        is_animation = stored.facts and stored.facts.format in ANIMATED_FORMATS
        seen = set[str]() if is_animation else None
        for number in sorted({*described, *transcribed}):
            blank = Page(number, ())
            pair = described.get(number, blank), transcribed.get(number, blank)
            yield from pieces_of(*pair, self._size, seen)

    def _pages(self, stored: StoredInput, shown: Shown | None) -> dict[int, Page]:
        answer = shown.answer if shown else None
        # Only a block that has to be split needs the boxes of its lines.
        if shown and len(shown.answer.text) > self._size // 2:
            answer = with_words(self._db, stored, shown)
        return {page.number: parsed(page) for page in (answer and answer.pages) or ()}

    def _version_in_format_1(self, stored: StoredInput, composed: Composed) -> str | None:
        if not _is_of_format_1(composed):
            return None
        labels = stored.id, stored.source, stored.metadata, stored.copies
        return digest(composed.result["text"], *labels, self._size)

    def _is_cut_of_format_1(self, key: str, digest: str, composed: Composed, text: str) -> bool:
        """Format 1 kept one digest of text, size and labels, so its chunks have to show it."""
        if not digest or "/" in digest or not _is_of_format_1(composed):
            return False
        sizes = [
            (len(text), json.loads(place)["page"]) for _, text, place in self._index.chunks_of(key)
        ]
        is_packed = all(a + b > self._size - 2 or p != q for (a, p), (b, q) in pairwise(sizes))
        fits = all(size <= self._size for size, _ in sizes)
        return fits and is_packed and self._index.has_words_of(key, text)


def _is_of_format_1(composed: Composed) -> bool:
    pages = (page for shown in composed.shown.values() for page in shown.answer.pages or ())
    return all(block.kind == "unparsed" for page in pages for block in page.blocks)


def _indexed(composed: Composed) -> list[Shown | None]:
    """The description and the transcription."""
    described, transcribed = composed.shown.get("describe"), composed.shown.get("ocr")
    # The local description only restates the local reading, and beside it adds no recall.
    is_measured = described and described.answer.backend == LOCAL and not described.answer.model
    is_read = transcribed and transcribed.answer.backend == LOCAL and transcribed.answer.has_text
    return [None if is_measured and is_read else described, transcribed]


def _labels(stored: StoredInput, composed: Composed) -> dict[str, Any]:
    """A fault that leaves the text as it was leaves these as they were, too."""
    answers = [shown.answer for shown in composed.shown.values()]
    lacks_a_job = any(
        job.answer and job.answer.failure and kind not in composed.shown
        for kind, job in stored.jobs.items()
    )
    is_partial = lacks_a_job or any(answer.failure and not answer.stale for answer in answers)
    codes = {warning.code for warning in warnings_of(stored, answers)}
    return (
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


def _origin(stored: StoredInput) -> dict[str, Any]:
    known = {"document": stored.origin.document, "document_page": stored.origin.page}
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
