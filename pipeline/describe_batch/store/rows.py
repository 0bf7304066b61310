"""Every input in order, with all that is known of it."""

import sqlite3
import sys
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

from describe_batch.records import Answer, AnswerKind, Failure, ImageFacts, Origin
from describe_batch.store.answers import earlier_answer
from describe_batch.store.bodies import decode_answer, decode_failure
from describe_batch.store.database import Database
from describe_batch.store.remembered import remembered

_KINDS: tuple[AnswerKind, ...] = ("ocr", "describe")
_IS_SHOWN = "coalesce(document_title, document_page, nearby_text) NOT NULL"
PICTURE = "coalesce(pixels, sha256)"
"""Of an input that is joined with its content: what all its copies have in common."""
_NO_COPIES = "(SELECT '' AS picture, '' AS question, 0 AS n, 0 AS shown)"
_facts = itemgetter("width", "height", "format", "pages", "size_bytes")
_origin = itemgetter(
    "document", "container", "document_page", "nearby_text", "document_title", "heading"
)


class JobState(NamedTuple):
    """Its answers are outlines, without words."""

    key: str
    answer: Answer | None
    is_first_use: bool
    stand_in_key: str | None = None
    stand_in: Answer | None = None
    """An earlier answer, if this job has no whole one of its own."""
    has_words: bool = False
    """If so, fixes or corrections have been laid over them."""


class StoredInput(NamedTuple):
    id: str
    source: str
    location: bytes | None
    metadata: str | None
    task: str | None
    question: str
    sha256: str | None
    picture: str | None
    """The hash of its pixels, or of its bytes while those are not known."""
    failure: Failure | None
    facts: ImageFacts | None
    first_id: str
    """Of the first input with the same picture."""
    copies: int
    """How many inputs have this picture and question."""
    jobs: dict[AnswerKind, JobState]
    exported_as: tuple[str, str | None]
    is_routed: bool
    origin: Origin
    fingerprint: str | None
    ignores_secrets: bool
    context: str | None
    """A manifest row's own."""
    times_shown: int
    """How many of the copies a page shows."""
    chunk_set: str | None
    """As last exported."""
    is_corrected: bool = False
    is_hidden: bool = False


def stored_inputs(database: Database, run: int) -> Iterator[StoredInput]:
    for table in "copies", "firsts":
        database.execute(f"DROP TABLE IF EXISTS temp.{table}")
    database.execute("CREATE TEMP TABLE firsts (key TEXT PRIMARY KEY, id TEXT) WITHOUT ROWID")
    database.execute(
        """CREATE TEMP TABLE copies (
               picture TEXT, question TEXT, n, shown, PRIMARY KEY (picture, question)
           ) WITHOUT ROWID"""
    )
    database.execute(
        f"""WITH placed AS MATERIALIZED (
                SELECT {PICTURE} AS picture, question, {_IS_SHOWN} AS is_shown
                FROM inputs LEFT JOIN contents USING (sha256) WHERE sha256 NOT NULL)
            INSERT INTO copies SELECT picture, question, count(*), sum(is_shown) FROM placed
            WHERE picture IN (SELECT picture FROM placed GROUP BY 1 HAVING count(*) > 1)
            GROUP BY 1, 2"""
    )
    for (root,) in database.execute("SELECT name FROM roots ORDER BY place").fetchall():
        yield from _stored(database, run, "root = ?", root)


def stored_in(database: Database, container: str) -> Iterator[StoredInput]:
    """The pictures of one document, each as if it had no copy."""
    return _stored(database, sys.maxsize, "container = ?", container, _NO_COPIES)


def _stored(
    database: Database, run: int, condition: str, value: str, copies_table: str = "copies"
) -> Iterator[StoredInput]:
    def first(key: str, id: str) -> str:
        database.execute("INSERT OR IGNORE INTO firsts VALUES (?, ?)", (key, id))
        return str(database.value("SELECT id FROM firsts WHERE key = ?", key))

    ignores_secrets = remembered(database).get("secrets") == "ignore"
    cursor = database.execute(_IN_ORDER.format(copies_table, condition), (value,))
    cursor.row_factory = sqlite3.Row
    for row in cursor:
        id, sha256, copies = row["id"], row["sha256"], row["copies"]
        jobs = {
            kind: _job_state(database, row, kind, run, not copies or first(sha256 + job, id) == id)
            for kind in _KINDS
            if (job := row[f"{kind}_job"])
        }
        yield StoredInput(
            id=id,
            source=row["source"],
            location=row["location"],
            metadata=row["metadata"],
            task=row["task"],
            question=row["question"],
            sha256=sha256,
            picture=row["picture"],
            failure=row["failure"] and decode_failure(row["failure"]),
            facts=ImageFacts(*_facts(row)) if row["width"] else None,
            first_id=first(row["picture"], id) if copies else id,
            copies=copies or 1,
            jobs=jobs,
            exported_as=(row["status"], row["cause"]),
            is_routed=bool(row["is_routed"]),
            origin=Origin(*_origin(row)),
            fingerprint=row["fingerprint"],
            ignores_secrets=ignores_secrets,
            context=row["context"],
            times_shown=row["times_shown"] or 0,
            chunk_set=row["chunk_set"],
        )


def _job_state(
    database: Database, row: sqlite3.Row, kind: AnswerKind, run: int, is_first_use: bool
) -> JobState:
    key, body = row[f"{kind}_job"], row[f"{kind}_answer"]
    answer = decode_answer(body) if body else None
    if (answer and answer.outcome == "good") or not row["sha256"]:
        return JobState(key, answer, is_first_use)
    earlier = earlier_answer(database, row["sha256"], kind, row["question"], run)
    return JobState(key, answer, is_first_use, *(earlier or (None, None)))


def stored_as(database: Database, name: str) -> StoredInput | None:
    """The input with this id, source or hash, as if it had no copy."""
    for condition in "id = ?1", "?1 IN (source, i.sha256)":
        named = _stored(
            database, sys.maxsize, f"{condition} AND i.sha256 NOT NULL", name, _NO_COPIES
        )
        if found := list(islice(named, 1)):
            return found[0]
    return None


def count_distinct(database: Database) -> int:
    """How many inputs there are, not counting further copies."""
    query = f"""SELECT count(DISTINCT coalesce({PICTURE} || question, id))
                FROM listed LEFT JOIN contents USING (sha256)"""
    count: int = database.value(query)
    return count


def is_first_copy(database: Database, stored: StoredInput) -> bool:
    """Ask once for each input, in the order of `stored_inputs`."""
    key = f"copy of {stored.picture} {stored.question}"
    return database.execute("INSERT OR IGNORE INTO firsts VALUES (?, '')", (key,)).rowcount == 1


def other_places(database: Database, stored: StoredInput) -> list[dict[str, Any]]:
    """Of the same content and question: each one's source, and its place in a document."""
    if not database.value("SELECT 1 FROM temp.sqlite_master WHERE name = 'copies_by_id'"):
        database.execute(
            f"""CREATE TEMP TABLE copies_by_id AS SELECT picture, copies.question, id
                FROM inputs LEFT JOIN contents USING (sha256)
                JOIN copies ON picture = {PICTURE} AND copies.question = inputs.question"""
        )
        database.execute("CREATE INDEX temp.copies_of_content ON copies_by_id (picture, question)")
    names = ["source", "document", "document_page"]
    if not stored.is_hidden:
        names.append("nearby_text")
    rows = database.execute(
        f"""SELECT {", ".join(names)} FROM copies_by_id AS own JOIN inputs USING (id)
            WHERE own.picture = ? AND own.question = ? AND id != ? ORDER BY root, position""",
        (stored.picture, stored.question, stored.id),
    )
    return [{name: value for name, value in zip(names, row, strict=True) if value} for row in rows]


def set_status(database: Database, id: str, status: str, cause: str | None) -> None:
    database.execute("UPDATE inputs SET status = ?, cause = ? WHERE id = ?", (status, cause, id))


def set_chunk_set(database: Database, id: str, key: str | None) -> None:
    database.execute("UPDATE inputs SET chunk_set = ? WHERE id = ?", (key, id))


_IN_ORDER = """
    SELECT id, source, location, metadata, task, i.question, i.sha256, failure, copies.n AS copies,
           ocr_job, o.body AS ocr_answer, describe_job, d.body AS describe_answer, status, cause,
           fingerprint, is_routed, document, container, document_page, nearby_text,
           document_title, heading, context, chunk_set, copies.shown AS times_shown,
           width, height, format, pages, size_bytes, coalesce(pixels, i.sha256) AS picture
    FROM listed AS i
    LEFT JOIN contents ON contents.sha256 = i.sha256
    LEFT JOIN {} AS copies ON copies.picture = coalesce(pixels, i.sha256)
        AND copies.question = i.question
    LEFT JOIN answers AS o ON o.sha256 = i.sha256 AND o.job = ocr_job
    LEFT JOIN answers AS d ON d.sha256 = i.sha256 AND d.job = describe_job
    WHERE {} ORDER BY position, id
"""
