"""The documents among the inputs, and the pictures that each was found to hold."""

from collections.abc import Collection
from typing import NamedTuple

import msgspec
from msgspec import Struct

from describe_batch.records import Failure, Origin
from describe_batch.store.bodies import decode_failure, encode
from describe_batch.store.database import Database


class Opened(Struct, frozen=True):
    """What a document was when it was last parsed."""

    sha256: str
    links: dict[str, str | None]
    """The fingerprint of each file that it shows, by its path in the input's folder."""
    folder: str = ""
    """That folder, as a path from the document's own."""
    left_out: dict[str, int] = {}
    """How many things of each kind it links to or holds that give no row."""
    revision: int = 0
    """Of the parsers."""
    has_copies: bool = False
    """Whether its text pages were kept for --write-pages."""


class Contained(NamedTuple):
    id: str
    position: str
    sha256: str | None
    failure: Failure | None
    origin: Origin


class Containers:
    def __init__(self, database: Database) -> None:
        self._db = database
        self.transaction = database.transaction

    def opened(self, id: str) -> Opened | None:
        stored = self._db.value("SELECT opened FROM inputs WHERE id = ?", id)
        return msgspec.json.decode(stored, type=Opened) if stored else None

    def as_last_seen(self, id: str) -> tuple[str | None, Opened | None]:
        """With its file's fingerprint."""
        return self._db.value("SELECT fingerprint FROM inputs WHERE id = ?", id), self.opened(id)

    def set_opened(self, id: str, opened: Opened | None) -> None:
        self._db.execute(
            "UPDATE inputs SET opened = ? WHERE id = ?", (opened and encode(opened), id)
        )

    def set_origin(self, id: str, origin: Origin) -> None:
        self._db.execute(
            """UPDATE inputs SET document = ?, container = ?, document_page = ?, nearby_text = ?,
                   document_title = ?, heading = ?
               WHERE id = ?""",
            (*origin, id),
        )

    def pictures(self, container: str) -> list[Contained]:
        rows = self._db.execute(
            """SELECT id, position, sha256, failure,
                      document, container, document_page, nearby_text, document_title, heading
               FROM inputs WHERE container = ? ORDER BY position""",
            (container,),
        )
        return [
            Contained(id, position, sha256, failure and decode_failure(failure), Origin(*origin))
            for id, position, sha256, failure, *origin in rows
        ]

    def drop(self, ids: Collection[str]) -> None:
        self._db.executemany("DELETE FROM inputs WHERE id = ?", [(id,) for id in ids])

    def mark_description_stale(self, id: str) -> None:
        """The text that guided a model has changed. Only --refresh pays for that."""
        self._db.execute(
            """UPDATE answers SET revision = 'nearby', body = json_set(body, '$.revision', 'nearby')
               WHERE (sha256, job) = (SELECT sha256, describe_job FROM inputs WHERE id = ?)
                 AND outcome = 'good' AND revision NOT GLOB 'reader/*'""",
            (id,),
        )
