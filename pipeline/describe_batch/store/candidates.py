"""The images that a sample is drawn from, in a temporary table."""

from collections.abc import Callable

from describe_batch.store.database import Database


class Candidates:
    def __init__(self, database: Database) -> None:
        self._db = database
        database.execute(
            """CREATE TEMP TABLE candidates (
                   content TEXT, question TEXT, id TEXT, outer_id TEXT,
                   UNIQUE (content, question))"""
        )

    def add(self, content: str, question: str, id: str, outer_id: str) -> None:
        """`outer_id` is that of its document, or else its own."""
        insert = "INSERT OR IGNORE INTO candidates VALUES (?, ?, ?, ?)"
        self._db.execute(insert, (content, question, id, outer_id))

    def drop(self, is_left_out: Callable[[str], bool]) -> None:
        """By their contents."""
        self._db.connection.create_function("is_left_out", 1, is_left_out)
        self._db.execute("DELETE FROM candidates WHERE is_left_out(content)")

    def count(self) -> int:
        count: int = self._db.value("SELECT count(*) FROM candidates")
        return count

    def first(self, count: int) -> set[str]:
        """The ids of the first place of each of so many contents, and of their documents."""
        query = "SELECT id, outer_id, min(rowid) FROM candidates GROUP BY content ORDER BY content"
        rows = self._db.execute(f"{query} LIMIT ?", (count,))
        return {id for *ids, _ in rows for id in ids}
