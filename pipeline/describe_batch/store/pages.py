"""The text pages that --write-pages keeps, and the files that have been written of them."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from describe_batch.privacy.markup import masked_copy
from describe_batch.privacy.masking import Masking
from describe_batch.records import PageCopy
from describe_batch.store.database import Database


class StoredCopy(NamedTuple):
    container: str
    source: str
    """The id and source of its document."""
    copy: PageCopy


class PageCopies:
    def __init__(self, database: Database) -> None:
        self._db = database

    @property
    def are_wanted(self) -> bool:
        return bool(self._db.get("writes_pages"))

    def want(self, is_wanted: bool) -> None:
        if self.are_wanted and not is_wanted:
            self._db.execute("DELETE FROM page_copies")
            self._db.execute(
                """UPDATE inputs SET opened = json_remove(opened, '$.has_copies')
                   WHERE opened NOT NULL"""
            )
        if self.are_wanted != is_wanted:
            self._db.set("writes_pages", is_wanted)

    def replace(self, container: str, copies: Iterable[PageCopy]) -> None:
        self._db.execute("DELETE FROM page_copies WHERE container = ?", (container,))
        self._db.executemany(
            "INSERT INTO page_copies (container, body) VALUES (?, ?)",
            ((container, _encoded(copy)) for copy in copies),
        )

    def current(self) -> Iterator[StoredCopy]:
        """It drops those whose document has gone."""
        self._db.execute(
            """DELETE FROM page_copies
               WHERE NOT EXISTS (SELECT 1 FROM inputs WHERE id = page_copies.container)"""
        )
        rows = self._db.execute(
            """SELECT id, source, body FROM page_copies
               JOIN inputs ON id = page_copies.container ORDER BY id, number"""
        )
        return (StoredCopy(id, source, _decoded(body)) for id, source, body in rows)

    def files(self) -> dict[str, str | None]:
        """The digest of each, or None for one that has been removed."""
        return dict(self._db.execute("SELECT path, digest FROM page_files"))

    def note_file(self, path: str, digest: str | None) -> None:
        self._db.execute("REPLACE INTO page_files VALUES (?, ?)", (path, digest))


def masked_body(masking: Masking, body: str) -> str:
    return _encoded(masked_copy(masking, _decoded(body)))


def _encoded(copy: PageCopy) -> str:
    # Bytes that are not UTF-8 are lone surrogates here, which only this encoder escapes.
    return json.dumps(msgspec.to_builtins(copy))


def _decoded(body: str) -> PageCopy:
    return msgspec.convert(json.loads(body), PageCopy)
