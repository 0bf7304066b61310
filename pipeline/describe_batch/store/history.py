"""The store's identity, its runs, and what they have cost."""

import json
import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from describe_batch.store.database import Database


class Position(NamedTuple):
    store_id: str
    run: int


def position(database: Database) -> Position:
    """It can be asked of a state in any format."""
    run = database.value("SELECT coalesce(max(number), 0) FROM runs")
    return Position(database.get("store_id"), run)


def next_run(database: Database) -> int:
    given_up = position_given_up(database)
    return max(position(database).run, given_up.run if given_up else 0) + 1


def last_run(database: Database) -> dict[str, Any]:
    summary = database.value("SELECT summary FROM runs ORDER BY number DESC LIMIT 1")
    found: dict[str, Any] = json.loads(summary) if summary else {"run": 0}
    return found


def record_run(database: Database, summary: dict[str, Any]) -> None:
    row = summary["run"], json.dumps(summary), database.get("chunks_mark")
    database.execute("REPLACE INTO runs VALUES (?, ?, ?)", row)
    database.set("ended", datetime.now(UTC).isoformat(timespec="seconds"))


def last_ending(database: Database) -> str | None:
    """When the last run ended."""
    ended: str | None = database.get("ended")
    return ended


def chunks_mark(database: Database, run: int) -> str | None:
    """None if there is no such run, and empty for a run of format 1."""
    mark: str | None = database.value(
        "SELECT coalesce(chunks_mark, '') FROM runs WHERE number = ?", run
    )
    return mark


def give_up(database: Database, lost: Position) -> None:
    """Go on without the runs up to `lost`. Neither their store id nor their numbers come again."""
    with database.durable_transaction():
        database.set("store_id", secrets.token_hex(16))
        database.set("given_up", json.dumps(lost))


def position_given_up(database: Database) -> Position | None:
    stored = database.get("given_up")
    return Position(*json.loads(stored)) if stored else None


def total_cost(database: Database) -> float | None:
    cost: float | None = database.value("SELECT round(sum(cost_usd), 12) FROM spending")
    return cost


def has_unpriced_calls(database: Database) -> bool:
    """Whether a model without a price has answered, so that the total is not the whole cost."""
    query = """SELECT 1 FROM runs WHERE json_extract(summary, '$.calls')
               AND json_extract(summary, '$.input_tokens')
               AND json_extract(summary, '$.cost_usd') IS NULL"""
    return bool(database.value(query))


def take_unpublished(database: Database, other: Path, after_run: int) -> None:
    """Add what another copy of this store has paid for since a run that both of them have."""
    database.execute("ATTACH ? AS other", (str(other),))
    with database.transaction():
        database.execute(
            """INSERT INTO spending SELECT * FROM other.spending WHERE true
               ON CONFLICT (process) DO UPDATE SET cost_usd = max(cost_usd, excluded.cost_usd)"""
        )
        database.execute(
            """REPLACE INTO answers SELECT * FROM other.answers AS theirs
               WHERE run > ? AND outcome = 'good' AND NOT EXISTS (
                   SELECT 1 FROM main.answers
                   WHERE sha256 = theirs.sha256 AND job = theirs.job AND outcome = 'good')""",
            (after_run,),
        )
        database.execute(
            """INSERT OR IGNORE INTO contents SELECT * FROM other.contents
               WHERE sha256 IN (SELECT sha256 FROM other.answers WHERE run > ?)""",
            (after_run,),
        )
        database.set("has_unchecked", 1)  # that copy may have been masked otherwise
    database.execute("DETACH other")


class Ledger:
    """What this process spends and learns of its backends, stored call by call."""

    def __init__(self, database: Database) -> None:
        self._db, self._process = database, secrets.token_hex(8)
        self._lessons: dict[str, bool] = {}

    def record(self, cost_so_far: float) -> None:
        self._db.execute("REPLACE INTO spending VALUES (?, ?)", (self._process, cost_so_far))

    def has_learnt(self, lesson: str) -> bool:
        """Of a backend, in this run or an earlier one."""
        if lesson not in self._lessons:
            self._lessons[lesson] = bool(self._db.get(lesson))
        return self._lessons[lesson]

    def learn(self, lesson: str) -> None:
        self._lessons[lesson] = True
        self._db.set(lesson, 1)
