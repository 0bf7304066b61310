"""Keep other runs out of an output folder in a bucket."""

import io
import secrets
import time
from contextlib import suppress

from describe_batch.errors import FOLDER_IN_USE, SetupError
from describe_batch.storage import objects
from describe_batch.storage.bucket import ABSENT, ConflictError

BEAT_SECONDS = 3
_EXPIRY_SECONDS = 5 * BEAT_SECONDS


class Lease:
    def __init__(self, folder: str) -> None:
        self._address, self._token = f"{folder}/.lease", secrets.token_hex(8).encode()

    def take(self) -> None:
        # Clocks differ between machines, so a lease is live if it is seen to change.
        first = version = self._read()[1]
        for _ in range(_EXPIRY_SECONDS):
            if version == ABSENT:
                break
            time.sleep(1)
            if (version := self._read()[1]) not in (first, ABSENT):
                raise SetupError(FOLDER_IN_USE)
        self._write(version)

    def renew(self) -> None:
        text, version = self._read()
        if not text.startswith(self._token):
            raise SetupError(FOLDER_IN_USE)
        self._write(version)

    def is_ours(self) -> bool:
        return self._read()[0].startswith(self._token)

    def release(self) -> None:
        with suppress(OSError):
            if self.is_ours():
                objects.delete(self._address)

    def _write(self, replacing: str) -> None:
        text = io.BytesIO(b"%s %f" % (self._token, time.time()))
        try:
            objects.upload(self._address, text, objects.checksum_of(text), replacing)
        except ConflictError:
            if not self.is_ours():  # else it was a repeat of our own request, whose reply was lost
                raise SetupError(FOLDER_IN_USE) from None

    def _read(self) -> tuple[bytes, str]:
        try:
            text, head = objects.read(self._address)
        except FileNotFoundError:
            return b"", ABSENT
        return text, head.version
