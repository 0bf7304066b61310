"""The corrections that the last run was given, so that every view of the state agrees."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import msgspec

from describe_batch.records import Correction
from describe_batch.store.bodies import encode
from describe_batch.store.database import Database


class Corrections:
    """One that names a source holds for every copy of that image, since copies share their text."""

    def __init__(self, database: Database) -> None:
        self._by_content = defaultdict[str | None, list[Correction]](list)
        self.all = stored_corrections(database)
        contents = defaultdict[str, set[str]](set)
        if any(not correction.sha256 for correction in self.all):
            query = """SELECT source, sha256 FROM inputs
                       WHERE source IN (SELECT target FROM corrections)
                       UNION SELECT id, sha256 FROM inputs
                       WHERE id IN (SELECT target FROM corrections)
                       UNION SELECT document, sha256 FROM inputs
                       WHERE document IN (SELECT target FROM corrections)"""
            for name, sha256 in database.execute(query):
                contents[name] |= {sha256} - {None}
        for correction in self.all:
            for sha256 in (
                [correction.sha256] if correction.sha256 else contents[str(correction.source)]
            ):
                self._by_content[sha256].append(correction)

    def of(self, sha256: str | None) -> list[Correction]:
        return self._by_content.get(sha256, [])


def stored_corrections(database: Database, only_unmatched: bool = False) -> list[Correction]:
    query = "SELECT body FROM corrections WHERE NOT (? AND has_matched) ORDER BY line"
    rows = database.execute(query, (only_unmatched,))
    return [msgspec.json.decode(body, type=Correction) for (body,) in rows]


def put_corrections(database: Database, corrections: Sequence[Correction]) -> None:
    if list(corrections) == stored_corrections(database):
        return
    with database.transaction():
        database.execute("DELETE FROM corrections")
        database.executemany(
            "INSERT INTO corrections VALUES (?, ?, ?, 0)",
            [(c.line, c.sha256 or c.source, encode(c)) for c in corrections],
        )
        database.set("changed", 1)


def note_matches(database: Database, lines: Collection[int]) -> None:
    query = "UPDATE corrections SET has_matched = line IN (SELECT value FROM json_each(?))"
    database.execute(query, (encode(sorted(lines)),))
