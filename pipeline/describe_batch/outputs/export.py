"""Bring the index and every table in line with the state."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from describe_batch.outputs.chunks import Chunker
from describe_batch.outputs.correcting import Corrector
from describe_batch.outputs.drafts import RUN_FILE, Drafts
from describe_batch.outputs.places import shared_set
from describe_batch.outputs.rows import SCHEMA_VERSION, Composed, compose
from describe_batch.outputs.tables import COLUMNS, TABLE_FILES, table_writer
from describe_batch.outputs.warning_count import WarningCount
from describe_batch.records import LOCAL
from describe_batch.settings import TASKS
from describe_batch.standing import READER_REVISION, prompts_revision
from describe_batch.store import history
from describe_batch.store.corrections import note_matches
from describe_batch.store.database import Database
from describe_batch.store.exports import LastExport
from describe_batch.store.index import Index
from describe_batch.store.masks import masking_of
from describe_batch.store.rows import StoredInput, set_status
from describe_batch.text import digest


def export(database: Database, drafts: Drafts, run: int, chunk_size: int, all_hashed: bool) -> None:
    """Call it in the transaction that records the run, so the feed and the run number agree.

    Unless `all_hashed`, content that seems gone may only have moved to a path not yet read.
    """
    revisions = READER_REVISION, [prompts_revision(task) for task in (None, *TASKS)]
    made_with = digest(SCHEMA_VERSION, list(COLUMNS.values()), chunk_size, revisions)
    if LastExport(database).is_current(_tables_mark(drafts, made_with)):
        return
    index = Index(database, run)
    chunker, corrector = Chunker(database, index, chunk_size), Corrector(database)
    counts = WarningCount(masking_of(database))
    with (
        table_writer(drafts, "results") as add_result,
        table_writer(drafts, "failures") as add_failure,
        table_writer(drafts, "blocks") as add_block,
    ):
        for stored in corrector.inputs(run):
            composed = compose(stored)
            add_result(row := composed.result)
            if composed.failure:
                add_failure(composed.failure)
            for block in _blocks(stored, composed):
                add_block(block)
            if stored.exported_as != (row["status"], row["error_code"]):
                set_status(database, stored.id, row["status"], row["error_code"])
            chunker.update(stored, composed)
            counts.add(stored, composed)
            if stored.is_corrected and not row["text"]:
                index.withdraw(shared_set(stored))
    note_matches(database, corrector.matched)
    counts.store(database)
    if all_hashed:
        index.drop_the_rest()
    else:
        index.keep_the_rest()
    index.rank()
    with table_writer(drafts, "chunks") as add_chunk:
        for id, text, metadata in index.chunks():
            add_chunk({"id": id, "text": text, "metadata": metadata})
    with drafts.latest("chunks.jsonl").open("rb") as file:
        chunks_mark = hashlib.file_digest(file, "sha256").hexdigest()[:12]
    LastExport(database).record(_tables_mark(drafts, made_with), chunks_mark, all_hashed)


def record_run(database: Database, drafts: Drafts, summary: dict[str, Any]) -> None:
    history.record_run(database, summary)
    with drafts.open(RUN_FILE) as file:
        file.write(json.dumps(summary, indent=2).encode() + b"\n")


def note_failures(database: Database, run: int) -> None:
    """All that a dry run exports: which inputs would fail without any call."""
    for stored in Corrector(database).inputs(run):
        row = compose(stored).result
        if row["status"] == "failed" or stored.exported_as[0] == "failed":
            status = "failed" if row["status"] == "failed" else "pending"
            set_status(database, stored.id, status, row["error_code"])


def _blocks(stored: StoredInput, composed: Composed) -> Iterator[dict[str, Any]]:
    shown = composed.shown.get("ocr")
    has_places = shown and (shown.answer.backend == LOCAL or shown.answer.is_anchored)
    if shown and has_places and stored.jobs["ocr"].is_first_use:
        pages = shown.answer.pages or ()
        placed = ((page.number, block) for page in pages for block in page.blocks if block.box)
        for position, (page, block) in enumerate(placed):
            yield {
                "sha256": stored.sha256,
                "page": page,
                "position": position,
                "kind": block.kind,
                "text": block.text,
                "box": block.box,
            }


def _tables_mark(drafts: Drafts, made_with: str) -> str:
    """Enough to notice a table that has been removed or cut short."""
    paths = map(drafts.latest, TABLE_FILES)
    return digest(made_with, [path.stat().st_size if path.exists() else None for path in paths])
