"""Which images there are: what this run has seen, what is left to do, and what has gone."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from describe_batch.errors import SetupError
from describe_batch.records import Failure, Part
from describe_batch.store.bodies import encode
from describe_batch.store.database import Database

_OUTER = "container IS NULL"  # a document's pictures come and go with it


class Placement(NamedTuple):
    """The columns of an input that show in its row."""

    root: str
    position: str
    source: str
    metadata: str | None
    task: str | None
    question: str
    ocr_job: str | None
    describe_job: str | None
    is_routed: bool
    context: str | None


class Known(NamedTuple):
    """An input as an earlier run left it."""

    placement: Placement
    location: bytes | None
    fingerprint: str | None
    version: str | None
    sha256: str | None
    failure: str | None
    answers: tuple[Any, ...]
    """The outcome and revision of its transcription, then of its description."""


class Queued(NamedTuple):
    """A part that needs work."""

    part: Part
    sha256: str | None
    """As last seen; it is current if `is_unchanged`."""
    version: str | None
    is_unchanged: bool


class Inputs:
    """Everything of a size with the collection lives in temporary tables, so memory stays flat."""

    def __init__(self, database: Database) -> None:
        self._db = database
        self._taken = 0
        database.execute("CREATE TEMP TABLE seen (id TEXT PRIMARY KEY, address BLOB) WITHOUT ROWID")
        database.execute("CREATE TEMP TABLE todo (task BLOB)")
        database.execute("CREATE TEMP TABLE later (task BLOB)")

    def known(self, ids: Sequence[str]) -> dict[str, Known]:
        rows = self._db.execute(
            f"""SELECT id, root, position, source, metadata, task, i.question,
                       ocr_job, describe_job, is_routed, context,
                       location, fingerprint, version, i.sha256, failure,
                       o.outcome, o.revision, d.outcome, d.revision
                FROM inputs AS i
                LEFT JOIN answers AS o ON o.sha256 = i.sha256 AND o.job = ocr_job
                LEFT JOIN answers AS d ON d.sha256 = i.sha256 AND d.job = describe_job
                WHERE id IN ({_marks(ids)})""",
            ids,
        )
        return {
            row[0]: Known(
                Placement._make(row[1:11]), row[11], row[12], row[13], row[14], row[15], row[16:]
            )
            for row in rows
        }

    def was_asked(self, question: str) -> bool:
        if not self._db.value("SELECT 1 FROM temp.sqlite_master WHERE name = 'asked'"):
            self._db.execute("CREATE TEMP TABLE asked (question TEXT PRIMARY KEY) WITHOUT ROWID")
            self._db.execute("INSERT OR IGNORE INTO asked SELECT question FROM inputs")
        return bool(self._db.value("SELECT 1 FROM asked WHERE question = ?", question))

    def mark_seen(self, identities: Sequence[tuple[str, int]]) -> bool:
        """Note ids with a hash of their address. If any is not new, note none and return False."""
        self._db.execute("SAVEPOINT marking")
        added = self._db.executemany(
            "INSERT OR IGNORE INTO seen VALUES (?, ?)", identities
        ).rowcount
        if added != len(identities):
            self._db.execute("ROLLBACK TO marking")
        self._db.execute("RELEASE marking")
        return added == len(identities)

    def seen_at(self, id: str) -> int | None:
        address: int | None = self._db.value("SELECT address FROM seen WHERE id = ?", id)
        return address

    def place(self, id: str, placement: Placement, location: bytes | None) -> None:
        self._db.execute(
            """INSERT INTO inputs (id, root, position, source, metadata, task, question,
                                   ocr_job, describe_job, is_routed, context, location)
               VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)
               ON CONFLICT (id) DO UPDATE SET root = ?2, position = ?3, source = ?4, metadata = ?5,
                   task = ?6, question = ?7, ocr_job = ?8, describe_job = ?9, is_routed = ?10,
                   context = ?11, location = ?12""",
            (id, *placement, location),
        )

    def set_content(
        self,
        id: str,
        sha256: str | None,
        fingerprint: str | None,
        version: str | None,
        failure: Failure | None = None,
    ) -> None:
        self._db.execute(
            "UPDATE inputs SET sha256 = ?, fingerprint = ?, version = ?, failure = ? WHERE id = ?",
            (sha256, fingerprint, version, failure and encode(failure), id),
        )

    def queue(self, tasks: Sequence[Queued]) -> None:
        self._db.executemany(
            "INSERT INTO todo VALUES (?)", [(pickle.dumps(task),) for task in tasks]
        )

    def postpone(self, task: Queued) -> None:
        self._db.execute("INSERT INTO later VALUES (?)", (pickle.dumps(task),))

    def has_postponed(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM later LIMIT 1"))

    def queue_postponed(self) -> int:
        with self._db.transaction():
            self._db.execute("INSERT INTO todo SELECT task FROM later")
            return self._db.execute("DELETE FROM later").rowcount

    def take(self, count: int) -> list[Queued]:
        query = "SELECT task FROM todo WHERE rowid > ? ORDER BY rowid LIMIT ?"
        rows = self._db.execute(query, (self._taken, count)).fetchall()
        self._taken += len(rows)
        return [pickle.loads(task) for (task,) in rows]

    def add_root(self, name: str, location: bytes | None) -> None:
        self._db.execute(
            """INSERT INTO roots (name, place, location)
               VALUES (?1, (SELECT coalesce(max(place), 0) + 1 FROM roots), ?2)
               ON CONFLICT (name) DO UPDATE SET location = ?2 WHERE location IS NOT ?2""",
            (name, location),
        )

    def order_roots(self, names: Sequence[str]) -> None:
        """Put these roots in the given order, among the places that they already have."""
        places = [self._db.value("SELECT place FROM roots WHERE name = ?", name) for name in names]
        if places != sorted(places):
            with self._db.transaction():
                self._db.executemany(
                    "UPDATE roots SET place = ? WHERE name = ?",
                    zip(sorted(places), names, strict=True),
                )

    def root_sample(self, name: str) -> tuple[bytes | None, list[str]]:
        """Where a root was, and the sources of some of its images."""
        sample = self._db.execute(
            f"SELECT source FROM inputs WHERE root = ? AND {_OUTER} LIMIT 50", (name,)
        )
        location = self._db.value("SELECT location FROM roots WHERE name = ?", name)
        return location, [source for (source,) in sample]

    def count_in(self, root: str) -> int:
        count: int = self._db.value(
            f"SELECT count(*) FROM inputs WHERE root = ? AND {_OUTER}", root
        )
        return count

    def count(self) -> int:
        count: int = self._db.value("SELECT count(*) FROM listed")
        return count

    def unseen(self, root: str) -> Iterator[tuple[str, str]]:
        """The position and source of each of a root's rows that this run has not come across."""
        query = f"""SELECT position, source FROM inputs
                    WHERE root = ? AND id NOT IN (SELECT id FROM seen) AND {_OUTER}"""
        return self._db.execute(query, (root,))

    def last_if_unseen(self, root: str) -> str | None:
        """The id of the row that ended a root, if this run has not come across it."""
        id: str | None = self._db.value(
            f"""SELECT id FROM inputs WHERE root = ?1 AND id NOT IN (SELECT id FROM seen)
                AND position = (SELECT max(position) FROM inputs WHERE root = ?1 AND {_OUTER})""",
            root,
        )
        return id

    def drop_unseen(self, root: str | None, is_gone: Callable[[str, str], bool]) -> int:
        """Drop unseen rows of one root, or of all. `is_gone` is given a position and a source."""
        self._db.connection.create_function("is_gone", 2, is_gone)
        where = "root = ? AND" if root else "? IS NULL AND"
        query = f"""DELETE FROM inputs WHERE {where} id NOT IN (SELECT id FROM seen)
                    AND {_OUTER} AND is_gone(position, source)
                    RETURNING id, document, opened, failure"""
        dropped = 0
        with self._db.transaction():
            for id, document, opened, failure in self._db.execute(query, (root,)).fetchall():
                dropped += bool(failure or not opened)
                if document:
                    inner = "DELETE FROM inputs WHERE container = ?"
                    dropped += self._db.execute(inner, (id,)).rowcount
        return dropped

    def ended_line(self, root: str) -> bool:
        return bool(self._db.value("SELECT ends_line FROM roots WHERE name = ?", root))

    def note_ending(self, root: str, ends_line: bool) -> None:
        self._db.execute("UPDATE roots SET ends_line = ? WHERE name = ?", (ends_line, root))

    def note_folders(self, root: str, marks: Sequence[tuple[str, str]]) -> None:
        self._db.executemany(
            """INSERT INTO folders VALUES (?1, ?2, ?3)
               ON CONFLICT DO UPDATE SET identity = ?3 WHERE identity != ?3""",
            [(root, *mark) for mark in marks],
        )

    def folder_mark(self, root: str, path: str) -> str | None:
        query = "SELECT identity FROM folders WHERE root = ? AND path = ?"
        mark: str | None = self._db.value(query, root, path)
        return mark


def refuse_repeated_ids(database: Database, ids: Iterator[str], manifest: str) -> None:
    """Check a whole manifest before any of it is stored."""
    with database.transaction():
        database.execute("CREATE TEMP TABLE ids (id TEXT PRIMARY KEY) WITHOUT ROWID")
        for id in ids:
            if not database.execute("INSERT OR IGNORE INTO ids VALUES (?)", (id,)).rowcount:
                raise SetupError(
                    f"The manifest {manifest} has the id {id!r} twice. Give each row its own."
                )
        database.execute("DROP TABLE ids")


def _marks(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))
