"""One connection to the state, and the little that is asked of it everywhere."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Database:
    """Outside a `transaction`, each statement is committed as it runs."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.execute = connection.execute
        self.executemany = connection.executemany

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """One inside another is part of it."""
        if self.connection.in_transaction:
            yield
            return
        with self.connection:
            self.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def durable_transaction(self) -> Iterator[None]:
        """One that outlasts a power cut. Any other only outlasts a kill."""
        self.execute("PRAGMA synchronous = FULL")
        with self.transaction():
            yield
        self.execute("PRAGMA synchronous = NORMAL")

    def value(self, query: str, *parameters: Any) -> Any:
        found = self.execute(query, parameters).fetchall()
        return found[0][0] if found else None

    def get(self, name: str) -> Any:
        return self.value("SELECT value FROM meta WHERE name = ?", name)

    def set(self, name: str, value: Any) -> None:
        if self.get(name) != value:
            self.execute("REPLACE INTO meta VALUES (?, ?)", (name, value))

    def compact(self) -> None:
        self.execute("VACUUM")
