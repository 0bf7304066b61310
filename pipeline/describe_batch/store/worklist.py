"""What this run has come across, what has become of each input, and what is left to do."""

import pickle
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from describe_batch.records import Part
from describe_batch.store.database import Database

Disposition = Literal["settled", "queued", "identified"]
"""It needed no work; its content is yet to be seen; or that is known, or known to be unreadable."""
Waiting = Literal["held", "postponed"]
"""Until the documents have had their turn; or until a batch is back, or calls go on."""

_TABLES = """
    seen (id TEXT PRIMARY KEY, address BLOB, disposition TEXT DEFAULT 'settled') WITHOUT ROWID;
    todo (task BLOB);
    waiting (reason TEXT, task BLOB);
    own_ids (manifest TEXT, id TEXT, uses INTEGER, PRIMARY KEY (manifest, id)) WITHOUT ROWID
"""


class Queued(NamedTuple):
    """A part that needs work."""

    part: Part
    sha256: str | None
    """As last seen; it is current if `is_unchanged`."""
    version: str | None
    is_unchanged: bool


class Worklist:
    """It lives in temporary tables, so memory stays flat. Other queries may join `seen`."""

    def __init__(self, database: Database) -> None:
        self._db = database
        self._taken = 0
        for table in _TABLES.split(";"):
            database.execute(f"CREATE TEMP TABLE {table}")

    def mark_seen(self, identities: Sequence[tuple[str, int]]) -> bool:
        """Note ids with a hash of their address. If any is not new, note none and return False."""
        self._db.execute("SAVEPOINT marking")
        insert = "INSERT OR IGNORE INTO seen (id, address) VALUES (?, ?)"
        added = self._db.executemany(insert, identities).rowcount
        if added != len(identities):
            self._db.execute("ROLLBACK TO marking")
        self._db.execute("RELEASE marking")
        return added == len(identities)

    def seen_at(self, id: str) -> int | None:
        address: int | None = self._db.value("SELECT address FROM seen WHERE id = ?", id)
        return address

    def count_own_ids(self, manifest: str, ids: Iterator[str]) -> bool:
        """Whether some rows of the manifest share one."""
        with self._db.transaction():
            self._db.executemany(
                "INSERT INTO own_ids VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET uses = uses + 1",
                ((manifest, id) for id in ids),
            )
            self._db.execute("DELETE FROM own_ids WHERE uses = 1")
        return bool(self._db.value("SELECT 1 FROM own_ids WHERE manifest = ?", manifest))

    def is_shared(self, manifest: str, id: str) -> bool:
        query = "SELECT 1 FROM own_ids WHERE manifest = ? AND id = ?"
        return bool(self._db.value(query, manifest, id))

    def queue(self, tasks: Sequence[Queued]) -> None:
        self._db.executemany("INSERT INTO todo VALUES (?)", [(pickle.dumps(t),) for t in tasks])
        self._dispose("queued", tasks)

    def hold(self, tasks: Sequence[Queued]) -> None:
        self._wait("held", tasks)
        self._dispose("queued", tasks)

    def postpone(self, task: Queued) -> None:
        self._wait("postponed", [task])

    def mark_identified(self, task: Queued) -> None:
        self._dispose("identified", [task])

    def are_all_identified(self) -> bool:
        return not self._db.value("SELECT 1 FROM seen WHERE disposition = 'queued' LIMIT 1")

    def has_waiting(self, reason: Waiting) -> bool:
        return bool(self._db.value("SELECT 1 FROM waiting WHERE reason = ? LIMIT 1", reason))

    def release(self, reason: Waiting) -> int:
        """Queue those that wait for this reason, and return how many they are."""
        with self._db.transaction():
            self._db.execute(
                "INSERT INTO todo SELECT task FROM waiting WHERE reason = ?", (reason,)
            )
            return self._db.execute("DELETE FROM waiting WHERE reason = ?", (reason,)).rowcount

    def take(self, count: int) -> list[Queued]:
        query = "SELECT task FROM todo WHERE rowid > ? ORDER BY rowid LIMIT ?"
        rows = self._db.execute(query, (self._taken, count)).fetchall()
        self._taken += len(rows)
        return [pickle.loads(task) for (task,) in rows]

    def _wait(self, reason: Waiting, tasks: Sequence[Queued]) -> None:
        rows = [(reason, pickle.dumps(task)) for task in tasks]
        self._db.executemany("INSERT INTO waiting VALUES (?, ?)", rows)

    def _dispose(self, disposition: Disposition, tasks: Sequence[Queued]) -> None:
        rows = [(disposition, task.part.id) for task in tasks]
        self._db.executemany("UPDATE seen SET disposition = ? WHERE id = ?", rows)
