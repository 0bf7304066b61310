"""Answers, keyed by content and job, and what is known of each content."""

from collections.abc import Collection
from dataclasses import astuple

import msgspec
from msgspec.structs import replace

from describe_batch.document.model import Cover
from describe_batch.privacy.masking import Masking
from describe_batch.records import (
    LOCAL,
    Answer,
    AnswerKind,
    AnswerState,
    ImageFacts,
    Job,
    Usage,
)
from describe_batch.store.bodies import decode_answer, encode, encode_answer
from describe_batch.store.corrections import twins_of
from describe_batch.store.database import Database
from describe_batch.store.masks import add_covers, masking_of


class Answers:
    def __init__(self, database: Database, run: int) -> None:
        self._db, self._run = database, run
        self.transaction = database.transaction
        self._noted_as_paid: set[AnswerKind] = set()
        self.stored = 0
        """How many whole answers have been put, not counting local transcriptions."""
        database.execute(
            "CREATE TEMP TABLE tried (sha256, job, PRIMARY KEY (sha256, job)) WITHOUT ROWID"
        )
        database.execute("CREATE TEMP TABLE worked (sha256 TEXT PRIMARY KEY) WITHOUT ROWID")

    def get(self, sha256: str, job: Job) -> Answer | None:
        return whole_answer(self._db, sha256, job.key)

    def state_of(self, sha256: str, job: Job) -> AnswerState:
        query = "SELECT outcome, revision, is_spared FROM answers WHERE sha256 = ? AND job = ?"
        rows = self._db.execute(query, (sha256, job.key)).fetchall()
        return AnswerState(*rows[0]) if rows else AnswerState()

    def has_failed_in_this_run(self, sha256: str, job: Job) -> bool:
        query = "SELECT 1 FROM temp.tried WHERE sha256 = ? AND job = ?"
        return self._db.value(query, sha256, job.key) is not None

    def put(self, sha256: str, job: Job, answer: Answer) -> None:
        with self._db.transaction():
            self._insert("REPLACE", sha256, job, answer)
            self._db.execute("INSERT OR IGNORE INTO temp.worked VALUES (?)", (sha256,))
            self._db.execute(
                "DELETE FROM requests WHERE sha256 = ? AND job = ? AND result NOT NULL",
                (sha256, job.key),
            )
            if answer.backend not in (None, LOCAL) and job.kind not in self._noted_as_paid:
                self._db.set(f"has_paid {job.kind}", 1)
                self._noted_as_paid.add(job.kind)
            if answer.failure:
                self._db.execute("REPLACE INTO temp.tried VALUES (?, ?)", (sha256, job.key))
            elif answer.pages is not None:
                if job.kind == "describe" or answer.backend != LOCAL:
                    self.stored += 1
                self._db.execute(
                    "DELETE FROM answers WHERE sha256 = ?1 AND job > ?2 || '/' AND job < ?2 || '0'",
                    (sha256, job.key),
                )

    def put_usage(self, sha256: str, job: Job, usage: Usage) -> None:
        """Keep what an unfinished job has cost, and leave any earlier answer as it is."""
        self._put_field(sha256, job, "usage", usage)

    def add_usage(self, sha256: str, job: Job, usage: Usage) -> None:
        earlier = self.get(sha256, job)
        self.put_usage(sha256, job, earlier.usage + usage if earlier else usage)

    def put_route_reason(self, sha256: str, job: Job, reason: str) -> None:
        self._put_field(sha256, job, "route_reason", reason)

    def paid_for(self, sha256: str, kind: AnswerKind) -> list[tuple[Job, str]]:
        """The jobs in which a model has said something of this content, with their revisions."""
        rows = self._db.execute(
            """SELECT job, question, revision FROM answers
               WHERE sha256 = ? AND kind = ? AND NOT is_part
                 AND json_extract(body, '$.backend') != ? AND has_text
               ORDER BY outcome = 'good' DESC, run DESC""",
            (sha256, kind, LOCAL),
        )
        return [(Job(key, kind, question), revision) for key, question, revision in rows]

    def has_any_paid(self, kind: AnswerKind) -> bool:
        return bool(self._db.get(f"has_paid {kind}"))

    def note_choice(self, kind: AnswerKind, is_local: bool) -> None:
        """Of a run that names who does this kind of job."""
        self._db.set(f"chose_local {kind}", is_local)

    def was_local_chosen(self, kind: AnswerKind) -> bool:
        return bool(self._db.get(f"chose_local {kind}"))

    def facts(self, sha256: str) -> ImageFacts | None:
        rows = self._db.execute("SELECT * FROM contents WHERE sha256 = ?", (sha256,)).fetchall()
        return ImageFacts(*rows[0][1:6]) if rows else None

    def _put_field(self, sha256: str, job: Job, name: str, value: object) -> None:
        with self._db.transaction():
            self._insert("INSERT OR IGNORE", sha256, job, Answer())
            self._db.execute(
                """UPDATE answers SET body = json_set(body, '$.' || ?, json(?))
                   WHERE sha256 = ? AND job = ?""",
                (name, encode(value), sha256, job.key),
            )

    def retry_failures(self, codes: Collection[str]) -> None:
        """This run's failures of these codes were the backend's fault, not their images'."""
        with self._db.transaction():
            for code in codes:
                self._db.execute(
                    """UPDATE answers SET outcome = 'retry',
                           body = json_set(body, '$.failure[2]', json('true'))
                       WHERE (sha256, job) IN temp.tried
                           AND json_extract(body, '$.failure[0]') = ?""",
                    (code,),
                )

    def put_facts(self, sha256: str, facts: ImageFacts) -> None:
        self._db.execute(
            "INSERT OR IGNORE INTO contents VALUES (?, ?, ?, ?, ?, ?, NULL, NULL)",
            (sha256, *astuple(facts)),
        )

    def pixel_hash(self, sha256: str) -> str | None:
        known: str | None = self._db.value("SELECT pixels FROM contents WHERE sha256 = ?", sha256)
        return known

    def put_pixel_hash(self, sha256: str, pixel_hash: str) -> None:
        self._db.execute("UPDATE contents SET pixels = ? WHERE sha256 = ?", (pixel_hash, sha256))

    def twins(self, sha256: str) -> list[str]:
        return twins_of(self._db, sha256)

    def adopt_paid(self, sha256: str, kind: AnswerKind) -> None:
        """Copy what models have said of other files with its pixels, without the cost."""
        for twin in self.twins(sha256):
            for job, _ in self.paid_for(twin, kind):
                if answer := self.get(twin, job):
                    self._insert("INSERT OR IGNORE", sha256, job, replace(answer, usage=Usage()))

    def put_covers(self, sha256: str, covers: list[Cover] | None) -> None:
        if covers is not None:
            self._db.execute(
                "UPDATE contents SET covers = ? WHERE sha256 = ?", (encode(covers), sha256)
            )

    def put_masked(self, sha256: str, job: Job, answer: Answer, covers: list[Cover]) -> None:
        """A transcription in which more has been masked, with the places of that."""
        with self._db.transaction():
            self.put(sha256, job, answer)
            add_covers(self._db, sha256, covers)

    def masking(self) -> Masking:
        return masking_of(self._db)

    def _insert(self, verb: str, sha256: str, job: Job, answer: Answer) -> None:
        head = sha256, job.key, job.kind, job.question, self._run, answer.outcome, answer.revision
        self._db.execute(
            f"{verb} INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*head, *encode_answer(answer), job.is_part, answer.is_spared, answer.has_text),
        )


def covers_of_content(database: Database, sha256: str | None) -> list[Cover] | None:
    """None if secrets are to be masked, and nobody has looked for them on this image."""
    if not masking_of(database):
        return []
    stored = database.value("SELECT covers FROM contents WHERE sha256 = ?", sha256)
    return msgspec.json.decode(stored, type=list[Cover]) if stored else None


def whole_answer(database: Database, sha256: str, key: str) -> Answer | None:
    """With its words."""
    query = "SELECT body, words FROM answers WHERE sha256 = ? AND job = ?"
    rows = database.execute(query, (sha256, key)).fetchall()
    return decode_answer(*rows[0]) if rows else None


def earlier_answer(
    database: Database, sha256: str, kind: AnswerKind, question: str, run: int
) -> tuple[str, Answer] | None:
    """The best stand-in for a job without whole text, and its key: an answer for the same bytes."""
    rows = database.execute(
        """SELECT job, body FROM answers
           WHERE sha256 = ? AND kind = ? AND json_extract(body, '$.pages') IS NOT NULL
             AND NOT is_part AND (question = ?3 OR run < ?4)
           ORDER BY outcome = 'good' DESC, question = ?3 DESC, run DESC LIMIT 1""",
        (sha256, kind, question, run),
    ).fetchall()
    found = [(key, decode_answer(body)) for key, body in rows]
    return found[0] if found and found[0][1].has_text else None


def unused_answers(database: Database, drop: bool) -> int:
    """Count, or drop, the answers that no input uses, even as a stand-in."""
    database.execute(
        "CREATE TEMP TABLE used (sha256, job, PRIMARY KEY (sha256, job)) WITHOUT ROWID"
    )
    for job in "ocr_job", "describe_job", "'any'":
        database.execute(
            f"""INSERT OR IGNORE INTO used SELECT sha256, {job} FROM inputs
                WHERE sha256 NOT NULL AND {job} NOT NULL AND ({job} != 'any' OR EXISTS (
                    SELECT 1 FROM (SELECT ocr_job AS job UNION SELECT describe_job) AS wanted
                    LEFT JOIN answers ON answers.sha256 = inputs.sha256 AND answers.job = wanted.job
                    WHERE wanted.job NOT NULL AND answers.outcome IS NOT 'good'))"""
        )
    unused = """answers WHERE NOT EXISTS (
        SELECT 1 FROM used
        WHERE used.sha256 = answers.sha256 AND used.job IN (answers.job, 'any'))"""
    count: int = database.value(f"SELECT count(*) FROM {unused}")
    if drop:
        database.execute(f"DELETE FROM {unused}")
        database.execute(
            """DELETE FROM originals WHERE target = 'answers'
               AND (json_extract(key, '$[0]'), json_extract(key, '$[1]'))
                   NOT IN (SELECT sha256, job FROM answers)"""
        )
        database.execute("DELETE FROM contents WHERE sha256 NOT IN (SELECT sha256 FROM used)")
    database.execute("DROP TABLE used")
    return count
