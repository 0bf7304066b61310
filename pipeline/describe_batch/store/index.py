"""The chunks, the record of their changes, and the full-text index."""

import re
from collections.abc import Iterator, Sequence

from describe_batch.store.database import Database

ChunkRow = tuple[str, str, str]
"""Id, text, and metadata as JSON."""

# These scripts put no space between words, so each character is indexed as a word of its own.
_UNSPACED = re.compile(r"([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af])")
_BREAK = "\u200b"


class Index:
    """One pass over the current documents, within the caller's transaction."""

    def __init__(self, database: Database, run: int) -> None:
        self._db, self._run = database, run
        database.execute("DROP TABLE IF EXISTS temp.current")
        database.execute("CREATE TEMP TABLE current (key TEXT UNIQUE)")

    def claim(self, key: str) -> bool:
        """Whether this is the first input of its document."""
        return self._db.execute("INSERT OR IGNORE INTO current VALUES (?)", (key,)).rowcount == 1

    def digest_of(self, key: str) -> str | None:
        digest: str | None = self._db.value("SELECT digest FROM documents WHERE key = ?", key)
        return digest

    def chunks_of(self, key: str) -> list[ChunkRow]:
        query = "SELECT id, text, metadata FROM chunks WHERE document = ? AND text NOT NULL"
        return self._db.execute(f"{query} ORDER BY position", (key,)).fetchall()

    def has_words_of(self, key: str, text: str) -> bool:
        query = "SELECT text FROM documents JOIN search ON search.rowid = number WHERE key = ?"
        return sorted(str(self._db.value(query, key)).split()) == sorted(_spaced(text).split())

    def set_digest(self, key: str, digest: str) -> None:
        self._db.execute("UPDATE documents SET digest = ? WHERE key = ?", (digest, key))

    def put(
        self, key: str, digest: str, input_id: str, text: str, chunks: Sequence[ChunkRow]
    ) -> None:
        number = self._db.value(
            """INSERT INTO documents (key, digest, input_id) VALUES (?1, ?2, ?3)
               ON CONFLICT (key) DO UPDATE SET digest = ?2, input_id = ?3 RETURNING number""",
            *(key, digest, input_id),
        )
        self._db.execute("REPLACE INTO search (rowid, text) VALUES (?, ?)", (number, _spaced(text)))
        self._db.executemany(
            """INSERT INTO chunks VALUES (?1, ?4, ?5, ?2, ?3, ?6)
               ON CONFLICT (id) DO UPDATE SET text = ?2, metadata = ?3, changed_in = ?6
               WHERE text IS NOT ?2 OR metadata IS NOT ?3""",
            [(*chunk, key, position, self._run) for position, chunk in enumerate(chunks)],
        )
        self._db.execute(
            f"{_DELETE_CHUNKS} document = ? AND position >= ?", (self._run, key, len(chunks))
        )

    def keep_the_rest(self) -> None:
        self._db.execute("INSERT OR IGNORE INTO current SELECT key FROM documents")

    def drop_the_rest(self) -> None:
        gone = "FROM documents WHERE key NOT IN current"
        self._db.execute(f"{_DELETE_CHUNKS} document IN (SELECT key {gone})", (self._run,))
        self._db.execute(f"DELETE FROM search WHERE rowid IN (SELECT number {gone})")
        self._db.execute(f"DELETE {gone}")

    def chunks(self) -> Iterator[ChunkRow]:
        yield from self._db.execute(
            """SELECT id, text, metadata FROM current CROSS JOIN chunks ON document = key
               WHERE text NOT NULL ORDER BY current.rowid, position"""
        )


_DELETE_CHUNKS = (
    "UPDATE chunks SET text = NULL, metadata = NULL, changed_in = ? WHERE text NOT NULL AND"
)


def changed_chunks(database: Database, since: int) -> Iterator[tuple[str, str | None, str | None]]:
    """Text and metadata are None for a deleted chunk. An empty index has nothing to delete."""
    database.execute(
        f"""CREATE TEMP TABLE feed AS SELECT id, text, metadata FROM chunks
            WHERE changed_in > {since:d} AND (text NOT NULL OR {since:d} > 0)"""
    )
    # However slowly the copy is read, no run has to keep the old pages for it.
    database.connection.commit()
    yield from database.execute("SELECT * FROM temp.feed")


def count_chunks(database: Database) -> int:
    count: int = database.value("SELECT count(text) FROM chunks")
    return count


def matches(database: Database, query: str, limit: int) -> list[tuple[str, str, str, str]]:
    """The id, source, hash and a snippet of the best documents that have every word of `query`."""
    # Each word is quoted, so nothing in it is syntax, and its pieces have to stand in a row.
    phrases = [" ".join(re.findall(r"[^\W_]+", _spaced(word))) for word in query.split()]
    expression = " ".join(f'"{phrase}"' for phrase in phrases if phrase)
    if not expression:
        return []
    rows = database.execute(
        """SELECT id, source, sha256, snippet(search, 0, '', '', '…', 24) FROM search
           JOIN documents ON number = search.rowid JOIN inputs ON id = input_id
           WHERE search MATCH ? ORDER BY rank LIMIT ?""",
        (expression, limit),
    )
    return [
        (id, source, sha256, " ".join(text.replace(_BREAK, "").split()))
        for id, source, sha256, text in rows
    ]


def _spaced(text: str) -> str:
    return text if text.isascii() else _UNSPACED.sub(rf"{_BREAK}\1{_BREAK}", text)
