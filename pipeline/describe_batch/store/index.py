"""The chunks, the record of their changes, and the full-text index."""

import json
import re
from collections.abc import Iterator, Sequence

from describe_batch.store.database import Database

ChunkRow = tuple[str, str, str]
"""Id, text, and metadata as JSON."""

# These scripts put no space between words, so each character is indexed as a word of its own.
_UNSPACED = re.compile(r"([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af])")
BREAK = "\u200b"
_CAMEL_CASE = re.compile(r"\b[A-Za-z]*[a-z]{2}[A-Z][a-z]{2}\w*")
_CAMEL_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
_LONGEST_LABELS = 20_000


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

    def put(
        self, key: str, digest: str, input_id: str, text: str, chunks: Sequence[ChunkRow]
    ) -> None:
        self._unrank("key = ?", key)
        number = self._db.value(
            """INSERT INTO documents (key, digest, input_id) VALUES (?1, ?2, ?3)
               ON CONFLICT (key) DO UPDATE SET digest = ?2, input_id = ?3 RETURNING number""",
            *(key, digest, input_id),
        )
        self._db.execute("REPLACE INTO search (rowid, text) VALUES (?, ?)", (number, spaced(text)))
        self._db.execute("UPDATE documents SET labels = '' WHERE number = ?", (number,))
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
        self._drop("key NOT IN current")

    def withdraw(self, key: str) -> None:
        """With every document whose key goes on from this one."""
        self._drop("key BETWEEN ? AND ?", key, f"{key}0")

    def _drop(self, condition: str, *values: str) -> None:
        gone = f"FROM documents WHERE {condition}"
        self._db.execute(f"{_DELETE_CHUNKS} document IN (SELECT key {gone})", (self._run, *values))
        self._unrank(condition, *values)
        self._db.execute(f"DELETE FROM search WHERE rowid IN (SELECT number {gone})", values)
        self._db.execute(f"DELETE {gone}", values)

    def rank(self) -> None:
        """Index for questions each document whose text or surroundings have changed."""
        self._db.execute("DROP TABLE IF EXISTS temp.relabelled")
        self._db.execute(
            """CREATE TEMP TABLE relabelled AS SELECT number, own.labels FROM (
                   SELECT coalesce(chunk_set, coalesce(pixels, sha256) || '/' || question) AS key,
                       json_group_array(json_array(id, printf(
                           '%s %s %s%s %s', source, context, nearby_text, ' ' || document_title,
                           (SELECT group_concat(atom, ' ') FROM json_tree(metadata))))) AS labels
                   FROM inputs LEFT JOIN contents USING (sha256)
                   WHERE sha256 NOT NULL GROUP BY 1) AS own
               JOIN documents USING (key) WHERE own.labels IS NOT documents.labels"""
        )
        self._unrank("number IN (SELECT number FROM relabelled)")
        for number, labels in self._db.execute("SELECT * FROM relabelled"):
            text = self._db.value("SELECT text FROM search WHERE rowid = ?", number)
            self._db.execute("UPDATE documents SET labels = ? WHERE number = ?", (labels, number))
            self._db.execute(
                "INSERT INTO ranked (rowid, text, labels) VALUES (?, ?, ?)",
                (number, *_rankable(text, labels)),
            )

    def _unrank(self, condition: str, *values: str) -> None:
        """Empty labels stand for a document that is not in `ranked`."""
        rows = self._db.execute(
            f"""SELECT number, (SELECT text FROM search WHERE rowid = number), labels FROM documents
                WHERE {condition} AND labels IS NOT '' """,
            values,
        )
        self._db.executemany(
            "INSERT INTO ranked (ranked, rowid, text, labels) VALUES ('delete', ?, ?, ?)",
            ((number, *_rankable(text, labels)) for number, text, labels in rows),
        )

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


def rebuild_search(database: Database) -> None:
    """Until then, the indexes keep the words of texts that have gone."""
    for table in "search", "ranked":
        database.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")


def spaced(text: str) -> str:
    return text if text.isascii() else _UNSPACED.sub(rf"{BREAK}\1{BREAK}", text)


def _rankable(text: str, labels: str | None) -> tuple[str, str]:
    """What `ranked` is given. To delete a row it must be given the same, so never change this."""
    if labels is None:  # as the migration indexed it
        return text, ""
    around = " ".join(dict.fromkeys(words for _, words in json.loads(labels)))[:_LONGEST_LABELS]
    parts = (_CAMEL_HUMP.sub(" ", word) for word in _CAMEL_CASE.findall(f"{text} {around}"))
    return " ".join([text, *parts]), spaced(around)
