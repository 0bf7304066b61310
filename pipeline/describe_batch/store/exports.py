"""What the state remembers of its last export."""

import json
from collections.abc import Mapping

from describe_batch.store.database import Database


class LastExport:
    def __init__(self, database: Database) -> None:
        self._db = database

    def is_current(self, tables_mark: str) -> bool:
        """Whether no row has changed since, and the tables are those that it wrote."""
        return not self._db.get("changed") and self._db.get("exported") == tables_mark

    def record(self, tables_mark: str, chunks_mark: str, is_whole: bool) -> None:
        """One that is not whole is done again by the next run."""
        self._db.set("chunks_mark", chunks_mark)
        self._db.set("changed", int(not is_whole))
        self._db.set("exported", tables_mark)

    def distrust(self) -> None:
        """Have the next export write every table: those that are there may be another state's."""
        self._db.set("exported", None)

    def record_counts(self, warned: Mapping[str, int], masked: Mapping[str, int]) -> None:
        self._db.set("rows_warned", json.dumps(dict(sorted(warned.items()))))
        self._db.set("rows_masked", json.dumps(dict(sorted(masked.items()))))

    @property
    def rows_warned(self) -> dict[str, int]:
        """For each code of a warning."""
        return dict(json.loads(self._db.get("rows_warned") or "{}"))

    @property
    def rows_masked(self) -> dict[str, int]:
        """For each kind of secret."""
        return dict(json.loads(self._db.get("rows_masked") or "{}"))
