"""The stored inputs, and those of them that the run's `Worklist` has not come across."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from describe_batch.records import AnswerKind, AnswerState, Failure
from describe_batch.store.bodies import encode
from describe_batch.store.database import Database

_OUTER = "container IS NULL"  # a document's pictures come and go with it
# Of the columns that `Inputs.known` selects:
_PLACEMENT = slice(1, 11)
_CONTENT = slice(11, 16)
_ANSWERS = slice(16, None)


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

    def job(self, kind: AnswerKind) -> str | None:
        return self.ocr_job if kind == "ocr" else self.describe_job

    def asks_the_same_as(self, other: "Placement") -> bool:
        own = self.task, self.question, self.ocr_job, self.describe_job
        return own == (other.task, other.question, other.ocr_job, other.describe_job)


class Known(NamedTuple):
    """An input as an earlier run left it."""

    placement: Placement
    location: bytes | None
    fingerprint: str | None
    version: str | None
    sha256: str | None
    failure: str | None
    transcription: AnswerState
    description: AnswerState

    def answer(self, kind: AnswerKind) -> AnswerState:
        return self.transcription if kind == "ocr" else self.description


class Inputs:
    def __init__(self, database: Database) -> None:
        self._db = database

    def known(self, ids: Sequence[str]) -> dict[str, Known]:
        rows = self._db.execute(
            f"""SELECT id, root, position, source,
                       metadata, task, i.question, ocr_job, describe_job, is_routed, context,
                       location, fingerprint, version, i.sha256, failure,
                       o.outcome, o.revision, o.is_spared, d.outcome, d.revision, d.is_spared
                FROM inputs AS i
                LEFT JOIN answers AS o ON o.sha256 = i.sha256 AND o.job = ocr_job
                LEFT JOIN answers AS d ON d.sha256 = i.sha256 AND d.job = describe_job
                WHERE id IN ({_marks(ids)})""",
            ids,
        )
        return {
            row[0]: Known._make(
                (Placement._make(row[_PLACEMENT]), *row[_CONTENT], *_states(row[_ANSWERS]))
            )
            for row in rows
        }

    def was_asked(self, question: str) -> bool:
        if not self._db.value("SELECT 1 FROM temp.sqlite_master WHERE name = 'asked'"):
            self._db.execute("CREATE TEMP TABLE asked (question TEXT PRIMARY KEY) WITHOUT ROWID")
            self._db.execute("INSERT OR IGNORE INTO asked SELECT question FROM inputs")
        return bool(self._db.value("SELECT 1 FROM asked WHERE question = ?", question))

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
                if failure or not opened:
                    dropped += 1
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


@lru_cache(256)
def _states(columns: tuple[Any, ...]) -> tuple[AnswerState, AnswerState]:
    """Of a row's transcription and description. Most rows have the same."""
    half = len(columns) // 2
    return AnswerState(*columns[:half]), AnswerState(*columns[half:])


def _marks(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))
