"""Count the rows of the whole folder that have secrets, or had them, as the tables are written."""

from collections import Counter

from describe_batch.outputs.rows import Composed, warnings_of
from describe_batch.privacy.masking import Masking
from describe_batch.privacy.pages import kinds_in
from describe_batch.privacy.secret import MARK
from describe_batch.store.database import Database
from describe_batch.store.exports import LastExport
from describe_batch.store.rows import StoredInput


class SecretCount:
    def __init__(self, masking: Masking) -> None:
        self._masking, self._warned, self._masked = masking, 0, Counter[str]()

    def add(self, stored: StoredInput, composed: Composed) -> None:
        kinds = kinds_in(warnings_of(stored, (shown.answer for shown in composed.shown.values())))
        if kinds:
            self._warned += 1
        # Only the marks tell of those beside a picture, and only the warning of those on it alone.
        texts = filter(
            None, map(composed.result.get, ("text", "fields", "nearby_text", "metadata"))
        )
        marked = set(MARK.findall("\n".join(texts)))
        self._masked.update(marked | set(filter(self._masking.masks, kinds)))

    def store(self, database: Database) -> None:
        LastExport(database).record_secrets(self._warned, self._masked)
