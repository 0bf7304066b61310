"""The corrections that the folder remembers, so that every view of the state agrees."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import msgspec

from describe_batch.records import Correction
from describe_batch.store.bodies import encode
from describe_batch.store.database import Database


class Corrections:
    """One that names a source holds for every copy of that image, since copies share their text."""

    def __init__(self, database: Database) -> None:
        contents = defaultdict[str | None, list[str]](list)
        for source, sha256 in database.execute("SELECT source, sha256 FROM corrected"):
            contents[source].append(sha256)
        self._by_content = defaultdict[str | None, list[Correction]](list)
        self.hidden = set[str]()
        for correction in stored_corrections(database):
            named = [correction.sha256] if correction.sha256 else contents[correction.source]
            twins = [twin for sha256 in named for twin in twins_of(database, sha256)]
            for sha256 in (named := list(dict.fromkeys([*named, *twins]))):
                self._by_content[sha256].append(correction)
            if correction.hide:
                self.hidden.update(named)

    def of(self, sha256: str | None) -> list[Correction]:
        return self._by_content.get(sha256, [])


def twins_of(database: Database, sha256: str) -> list[str]:
    """The other contents that have the same pixels."""
    query = """SELECT twin.sha256 FROM contents AS own JOIN contents AS twin USING (pixels)
               WHERE own.sha256 = ?1 AND twin.sha256 != ?1 AND twin.pixels NOT NULL"""
    return [twin for (twin,) in database.execute(query, (sha256,))]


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
        database.execute(
            "DELETE FROM corrected WHERE source NOT IN (SELECT target FROM corrections)"
        )
        database.set("changed", 1)


def follow_sources(database: Database) -> None:
    """Note the contents that the corrections' sources name now.

    A source that has gone keeps the content that it had, so a correction follows a rename. One
    that hides keeps every content that it has ever had.
    """
    if not database.value(
        "SELECT 1 FROM corrections WHERE target = json_extract(body, '$.source')"
    ):
        return
    named = " UNION ".join(
        f"""SELECT {column} AS source, sha256 FROM inputs
            WHERE sha256 NOT NULL AND {column} IN (SELECT target FROM corrections)"""
        for column in ("source", "id", "document")
    )
    with database.transaction():
        database.execute(f"CREATE TEMP TABLE named AS {named}")
        database.execute(
            """DELETE FROM corrected WHERE source IN (SELECT source FROM named)
               AND source NOT IN (SELECT target FROM corrections
                                   WHERE json_extract(body, '$.hide'))"""
        )
        database.execute("INSERT OR IGNORE INTO corrected SELECT * FROM named")
        database.execute("DROP TABLE named")


def note_content(database: Database, source: str, sha256: str) -> None:
    """For a source that hides, before its row has its hash."""
    if database.execute("INSERT OR IGNORE INTO corrected VALUES (?, ?)", (source, sha256)).rowcount:
        database.set("changed", 1)


def has_content(database: Database, source: str) -> bool:
    """Whether a correction's source has ever named an image."""
    return bool(database.value("SELECT 1 FROM corrected WHERE source = ?", source))


def sources_of(database: Database, contents: Collection[str]) -> list[str]:
    query = "SELECT source FROM inputs WHERE sha256 IN (SELECT value FROM json_each(?)) ORDER BY 1"
    return [source for (source,) in database.execute(query, (encode(list(contents)),))]


def note_matches(database: Database, lines: Collection[int]) -> None:
    query = "UPDATE corrections SET has_matched = line IN (SELECT value FROM json_each(?))"
    database.execute(query, (encode(sorted(lines)),))
