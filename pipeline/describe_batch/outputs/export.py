"""Bring the index and every table in line with the state."""

import hashlib
import json
from collections.abc import Set
from typing import Any

from describe_batch.outputs.chunks import chunks_of, document_key, indexed_pages
from describe_batch.outputs.drafts import RUN_FILE, Drafts
from describe_batch.outputs.rows import SCHEMA_VERSION, compose
from describe_batch.outputs.tables import TABLE_FILES, table_writer
from describe_batch.store import history
from describe_batch.store.database import Database
from describe_batch.store.index import Index
from describe_batch.store.rows import set_status, stored_inputs
from describe_batch.text import digest


def export(
    database: Database,
    drafts: Drafts,
    run: int,
    revisions: Set[str],
    chunk_size: int,
    all_hashed: bool,
) -> None:
    """Call it in the transaction that records the run, so the feed and the run number agree.

    Unless `all_hashed`, content that seems gone may only have moved to a path not yet read.
    """
    made_with = digest(SCHEMA_VERSION, chunk_size, sorted(revisions))
    if not database.get("changed") and database.get("exported") == digest(
        made_with, _sizes(drafts)
    ):
        return
    index = Index(database, run)
    with (
        table_writer(drafts, "results") as add_result,
        table_writer(drafts, "failures") as add_failure,
    ):
        for stored in stored_inputs(database, run):
            composed = compose(stored, revisions)
            row = composed.result
            add_result(row)
            if composed.failure:
                add_failure(composed.failure)
            if stored.exported_as != (row["status"], row["error_code"]):
                set_status(database, stored.id, row["status"], row["error_code"])
            if row["text"] and index.claim(key := document_key(stored)):
                version = digest(
                    row["text"],
                    stored.id,
                    stored.source,
                    stored.metadata,
                    stored.copies,
                    chunk_size,
                )
                if index.digest_of(key) != version:
                    index.put(
                        key,
                        version,
                        stored.id,
                        "\n\n".join(indexed_pages(composed)),
                        chunks_of(stored, composed, chunk_size),
                    )
    if all_hashed:
        index.drop_the_rest()
    else:
        index.keep_the_rest()
    with table_writer(drafts, "chunks") as add_chunk:
        for id, text, metadata in index.chunks():
            add_chunk({"id": id, "text": text, "metadata": metadata})
    with drafts.latest("chunks.jsonl").open("rb") as file:
        database.set("chunks_mark", hashlib.file_digest(file, "sha256").hexdigest()[:12])
    database.set("changed", int(not all_hashed))
    database.set("exported", digest(made_with, _sizes(drafts)))


def record_run(database: Database, drafts: Drafts, summary: dict[str, Any]) -> None:
    history.record_run(database, summary, database.get("chunks_mark"))
    with drafts.open(RUN_FILE) as file:
        file.write(json.dumps(summary, indent=2).encode() + b"\n")


def _sizes(drafts: Drafts) -> list[int | None]:
    """Enough to notice a table that has been removed or cut short."""
    paths = map(drafts.latest, TABLE_FILES)
    return [path.stat().st_size if path.exists() else None for path in paths]
