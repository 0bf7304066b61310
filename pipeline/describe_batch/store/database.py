"""Open, migrate and close the SQLite file."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from describe_batch.errors import SetupError
from describe_batch.store.schema import MIGRATIONS

STATE_FILE = "state.db"


class Database:
    """Outside a `transaction`, each statement is committed as it runs."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.execute = connection.execute
        self.executemany = connection.executemany

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.connection:
            self.execute("BEGIN IMMEDIATE")
            yield

    def value(self, query: str, *parameters: Any) -> Any:
        found = self.execute(query, parameters).fetchall()
        return found[0][0] if found else None

    def get(self, name: str) -> Any:
        return self.value("SELECT value FROM meta WHERE name = ?", name)

    def set(self, name: str, value: Any) -> None:
        if self.get(name) != value:
            self.execute("REPLACE INTO meta VALUES (?, ?)", (name, value))

    def last_run(self) -> dict[str, Any]:
        summary = self.value("SELECT summary FROM runs ORDER BY number DESC LIMIT 1")
        found: dict[str, Any] = json.loads(summary) if summary else {"run": 0}
        return found

    def record_run(self, summary: dict[str, Any]) -> None:
        self.execute("REPLACE INTO runs VALUES (?, ?)", (summary["run"], json.dumps(summary)))

    def total_cost(self) -> float | None:
        cost: float | None = self.value("SELECT sum(json_extract(summary, '$.cost_usd')) FROM runs")
        return cost

    def compact(self) -> None:
        self.execute("VACUUM")


@contextmanager
def writing(folder: Path) -> Iterator[Database]:
    with _connected(folder / STATE_FILE) as database:
        # With a write-ahead log a commit is cheap enough to make for every answer.
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")
        try:
            yield database
        finally:
            with suppress(sqlite3.OperationalError):  # a reader is still there, or the disk is full
                database.execute("PRAGMA busy_timeout = 200")
                database.execute("PRAGMA journal_mode = DELETE")


@contextmanager
def sharing(folder: Path | None) -> Iterator[Database]:
    """A store that many short-lived processes write to at once; without a folder, a throwaway."""
    if folder:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _connected(folder / STATE_FILE if folder else Path(":memory:")) as database:
        yield database


@contextmanager
def reading(folder: Path) -> Iterator[Database]:
    """One consistent view, even while a run is writing."""
    if not (folder / STATE_FILE).exists():
        raise SetupError(
            f"There are no results in {folder.name}. Run describe-batch first, or check -o."
        )
    with _connected(folder / STATE_FILE) as database:
        database.execute("BEGIN")
        yield database


def copy_state(folder: Path, target: Path) -> None:
    """A consistent single-file copy, which may be taken while a run is writing."""
    with _connected(folder / STATE_FILE) as source, _connected(target) as copy:
        source.connection.backup(copy.connection)
        copy.execute("PRAGMA journal_mode = DELETE")


@contextmanager
def _connected(path: Path) -> Iterator[Database]:
    connection = None
    try:
        connection = sqlite3.connect(
            path, timeout=30, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA temp_store = FILE")
        connection.execute("PRAGMA cache_size = -8000")
        database = Database(connection)
        _migrate(database)
        yield database
    except sqlite3.DatabaseError as error:
        if type(error) is sqlite3.DatabaseError:
            advice = "Restore it from a copy, or remove it to start afresh"
        elif isinstance(error, sqlite3.OperationalError):
            advice = "Check the disk's free space and permissions, then run the same command"
        else:
            raise
        raise SetupError(f"{STATE_FILE} cannot be used: {error}. {advice}.") from error
    finally:
        if connection:
            connection.close()


def _migrate(database: Database) -> None:
    version = database.value("PRAGMA user_version")
    if version > len(MIGRATIONS):
        raise SetupError(f"{STATE_FILE} was written by a newer describe-batch. Upgrade to open it.")
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        try:
            database.connection.executescript(
                f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT"
            )
        except sqlite3.OperationalError:
            database.connection.rollback()
            if database.value("PRAGMA user_version") < number:  # else another process was first
                raise
