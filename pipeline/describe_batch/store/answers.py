"""Answers, keyed by content and job, and what is known of each content."""

import json
from collections.abc import Collection
from dataclasses import astuple, replace
from typing import NamedTuple

from describe_batch.records import Answer, AnswerKind, Failure, ImageFacts, Usage
from describe_batch.store.database import Database

# These depend on limits that the user may have raised, and cost nothing to check again.
_ALWAYS_RETRIED = {"too_large"}


class Job(NamedTuple):
    key: str
    kind: AnswerKind
    question: str
    revision: str


class Answers:
    def __init__(self, database: Database, run: int) -> None:
        self._db, self._run = database, run
        self.stored = 0
        """How many whole answers have been put, not counting local transcriptions."""
        database.execute(
            "CREATE TEMP TABLE tried (sha256, job, PRIMARY KEY (sha256, job)) WITHOUT ROWID"
        )

    def get(self, sha256: str, job: Job) -> Answer | None:
        query = "SELECT body FROM answers WHERE sha256 = ? AND job = ?"
        return decode(self._db.value(query, sha256, job.key))

    def has_failed_in_this_run(self, sha256: str, job: Job) -> bool:
        query = "SELECT 1 FROM temp.tried WHERE sha256 = ? AND job = ?"
        return self._db.value(query, sha256, job.key) is not None

    def put(self, sha256: str, job: Job, answer: Answer) -> None:
        with self._db.transaction():
            self._db.execute(
                "REPLACE INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    sha256,
                    job.key,
                    job.kind,
                    job.question,
                    self._run,
                    outcome_of(answer),
                    answer.revision,
                    _encode(answer),
                ),
            )
            if answer.failure:
                self._db.execute("REPLACE INTO temp.tried VALUES (?, ?)", (sha256, job.key))
            elif answer.pages is not None:
                self.stored += job.kind == "describe" or answer.backend != "local"
                tiles = sha256, f"{job.key}/*"
                self._db.execute("DELETE FROM answers WHERE sha256 = ? AND job GLOB ?", tiles)
            self._db.set("changed", 1)

    def retry_failures(self, codes: Collection[str]) -> None:
        """This run's failures of these codes were the backend's fault, not their images'."""
        with self._db.transaction():
            for code in codes:
                self._db.execute(
                    """UPDATE answers SET outcome = 'retry',
                           body = json_set(body, '$.failure[2]', 1)
                       WHERE (sha256, job) IN temp.tried
                           AND json_extract(body, '$.failure[0]') = ?""",
                    (code,),
                )

    def put_facts(self, sha256: str, facts: ImageFacts) -> None:
        self._db.execute(
            "REPLACE INTO contents VALUES (?, ?, ?, ?, ?, ?)", (sha256, *astuple(facts))
        )


def outcome_of(answer: Answer) -> str:
    failure = answer.failure
    if not failure:
        return "retry" if answer.pages is None else "good"
    return "retry" if failure.retryable or failure.code in _ALWAYS_RETRIED else "failed"


def earlier_answer(
    database: Database, sha256: str, kind: AnswerKind, question: str, run: int
) -> Answer | None:
    """The best stand-in for a job that has no text: a good answer from before, for these bytes."""
    body = database.value(
        """SELECT body FROM answers
           WHERE sha256 = ? AND kind = ? AND json_extract(body, '$.pages') IS NOT NULL
             AND job NOT GLOB '*/*' AND (question = ?3 OR run < ?4)
           ORDER BY outcome = 'good' DESC, question = ?3 DESC, run DESC LIMIT 1""",
        *(sha256, kind, question, run),
    )
    answer = decode(body)
    return replace(answer, stale=True) if answer and answer.text else None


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
        database.execute("DELETE FROM contents WHERE sha256 NOT IN (SELECT sha256 FROM used)")
    database.execute("DROP TABLE used")
    return count


def decode(body: str | None) -> Answer | None:
    if body is None:
        return None
    fields = json.loads(body)
    fields["usage"] = Usage(*fields["usage"])
    fields["failure"] = decode_failure(fields["failure"])
    fields["pages"] = None if fields["pages"] is None else tuple(fields["pages"])
    fields["warnings"] = tuple(fields["warnings"])
    return Answer(**fields)


def decode_failure(fields: list[str] | None) -> Failure | None:
    return Failure(fields[0], fields[1], bool(fields[2])) if fields else None


def _encode(answer: Answer) -> str:
    fields = {name: getattr(answer, name) for name in Answer.__slots__}
    usage = answer.usage
    fields["usage"] = usage.attempts, usage.input_tokens, usage.output_tokens, usage.cost_usd
    fields["failure"] = answer.failure and astuple(answer.failure)
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
