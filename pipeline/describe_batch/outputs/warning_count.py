"""Count the whole folder's rows that have warnings or had secrets, as the tables are written."""

from collections import Counter

from describe_batch.outputs.rows import Composed, warnings_of
from describe_batch.privacy.masking import Masking
from describe_batch.privacy.pages import kinds_in
from describe_batch.privacy.secret import MARK
from describe_batch.store.database import Database
from describe_batch.store.exports import LastExport
from describe_batch.store.rows import StoredInput


class WarningCount:
    def __init__(self, masking: Masking) -> None:
        self._masking, self._warned, self._masked = masking, Counter[str](), Counter[str]()

    def add(self, stored: StoredInput, composed: Composed) -> None:
        warnings = list(warnings_of(stored, (shown.answer for shown in composed.shown.values())))
        self._warned.update({warning.code for warning in warnings})
        # Only the marks tell of those beside a picture, and only the warning of those on it alone.
        texts = filter(
            None, map(composed.result.get, ("text", "fields", "nearby_text", "metadata"))
        )
        marked = set(MARK.findall("\n".join(texts)))
        self._masked.update(marked | set(filter(self._masking.masks, kinds_in(warnings))))

    def store(self, database: Database) -> None:
        LastExport(database).record_counts(self._warned, self._masked)
