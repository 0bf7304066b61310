"""The batches that are out, and the replies that they have brought."""

import time
from collections.abc import Iterator
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from describe_batch.document.model import Notice
from describe_batch.images.upload import Tile
from describe_batch.protocol import Reply
from describe_batch.records import Failure, Job
from describe_batch.settings import BackendEntry
from describe_batch.store.bodies import encode
from describe_batch.store.database import Database

State = Literal["draft", "intent", "out", "collected"]


class Destination(Struct, frozen=True):
    """Enough to reach and price a batch without the settings that made it. It holds no key."""

    name: str
    key: str
    """That of the backend and what was chosen for it."""
    entry: BackendEntry


class Batch(NamedTuple):
    token: str
    state: State
    destination: Destination
    created: float
    name: str | None
    files: list[str]
    requests: int
    """That have no result yet."""
    worst_usd: float | None

    @property
    def server(self) -> tuple[str, str | None]:
        return self.destination.entry.provider, self.destination.entry.base_url


class Errand(Struct, frozen=True):
    """What it takes to finish a job without its image."""

    job: Job
    has_own_prompt: bool
    tiles: list[Tile]
    warnings: list[Notice]
    is_one_call: bool = False
    """Otherwise each tile has a call of its own."""
    keys: tuple[str, ...] = ()
    """Of the object that is asked for."""
    revision: str = ""
    """Of the prompts."""
    fields: str | None = None
    """A digest of their schema."""


class Slot(NamedTuple):
    """One request of one job, as one backend is asked about it."""

    sha256: str
    errand: Errand
    name: str


class Batches:
    def __init__(self, database: Database) -> None:
        self._db = database
        self.transaction = database.transaction

    def __iter__(self) -> Iterator[Batch]:
        rows = self._db.execute(
            """SELECT token, state, backend, created, name, files, count(id), sum(worst_usd)
               FROM batches LEFT JOIN requests ON batch = token AND result IS NULL
               GROUP BY token ORDER BY created"""
        ).fetchall()
        for token, state, backend, created, name, files, *totals in rows:
            destination = msgspec.json.decode(backend, type=Destination)
            yield Batch(
                token, state, destination, created, name, msgspec.json.decode(files), *totals
            )

    def out(self) -> list[Batch]:
        return [batch for batch in self if batch.state in ("intent", "out")]

    def open(self, token: str, destination: Destination) -> None:
        self._db.execute(
            "INSERT INTO batches (token, state, backend, created) VALUES (?, 'draft', ?, ?)",
            (token, encode(destination), time.time()),
        )

    def put(self, batch: Batch) -> Batch:
        with self._db.durable_transaction():
            self._db.execute(
                "UPDATE batches SET state = ?, created = ?, name = ?, files = ? WHERE token = ?",
                (batch.state, batch.created, batch.name, encode(batch.files), batch.token),
            )
        return batch

    def release(self, token: str) -> float:
        """Forget the requests that brought nothing, and return what was set aside for them."""
        query = "DELETE FROM requests WHERE batch = ? AND result IS NULL RETURNING worst_usd"
        return float(sum(worst or 0 for (worst,) in self._db.execute(query, (token,)).fetchall()))

    def forget(self, token: str) -> None:
        self._db.execute("DELETE FROM batches WHERE token = ?", (token,))

    def add_request(self, id: str, token: str, slot: Slot, room: int, worst: float | None) -> None:
        self._db.execute(
            "INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)",
            (
                id,
                slot.sha256,
                slot.errand.job.key,
                slot.name,
                token,
                room,
                worst,
                encode(slot.errand),
            ),
        )

    def set_result(
        self, id: str, token: str, result: Reply | Failure
    ) -> tuple[str, Job, float | None] | None:
        """The request's content, job and worst cost; None if it is not one that is out."""
        rows = self._db.execute(
            """UPDATE requests SET result = ? WHERE id = ? AND batch = ? AND result IS NULL
               RETURNING sha256, errand, worst_usd""",
            (encode(result), id, token),
        ).fetchall()
        return (rows[0][0], _ERRAND.decode(rows[0][1]).job, rows[0][2]) if rows else None

    def is_out(self, sha256: str, job: Job) -> bool:
        query = "SELECT 1 FROM requests WHERE sha256 = ? AND job = ? AND result IS NULL"
        return bool(self._db.value(query, sha256, job.key))

    def results(self, slot: Slot) -> list[tuple[int, Reply | Failure]]:
        """In the order of their attempts, each with the room that it had."""
        rows = self._db.execute(
            """SELECT room, result FROM requests
               WHERE sha256 = ? AND job = ? AND slot = ? AND result NOT NULL ORDER BY rowid""",
            (slot.sha256, slot.errand.job.key, slot.name),
        )
        return [(room, _RESULT.decode(result)) for room, result in rows.fetchall()]

    def answered(self, backend_key: str) -> Iterator[Slot]:
        """One slot of each job for which this backend's replies are waiting to be judged."""
        query = """SELECT sha256, job, errand, slot FROM requests
                   WHERE (sha256, job) > (?, ?) AND result NOT NULL AND slot GLOB ? || '/*'
                   ORDER BY sha256, job LIMIT 1"""
        last = "", ""
        while rows := self._db.execute(query, (*last, backend_key)).fetchall():
            last = rows[0][:2]
            yield Slot(last[0], _ERRAND.decode(rows[0][2]), rows[0][3])

    def overrun(self, backend_key: str) -> float:
        """How many times our reckoning a request has been seen to cost."""
        return float(self._db.get(f"overrun {backend_key}") or 1)

    def note_overrun(self, backend_key: str, times: float) -> None:
        self._db.set(f"overrun {backend_key}", max(self.overrun(backend_key), times))

    def most_requests(self, backend_key: str) -> int | None:
        """How many fit in a batch, if this account has been found to take fewer than published."""
        most: int | None = self._db.get(f"most_requests {backend_key}")
        return most

    def set_most_requests(self, backend_key: str, most: int | None) -> None:
        self._db.set(f"most_requests {backend_key}", most)


_ERRAND = msgspec.json.Decoder(Errand)
_RESULT = msgspec.json.Decoder(Reply | Failure)
