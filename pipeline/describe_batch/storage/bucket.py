"""What a cloud's object store has to provide. Every fault of it is an `OSError`."""

from collections.abc import Iterator
from typing import IO, NamedTuple, Protocol


class Head(NamedTuple):
    size: int
    version: str
    """The ETag or generation."""
    checksum: str | None
    """The MD5 that we gave when we uploaded it, in base64."""


class Listed(NamedTuple):
    key: str
    """That of a folder ends with a slash."""
    size: int = 0
    modified: float = 0


class ConflictError(OSError):
    """The object is not the one that an upload was meant to replace."""


ABSENT = ""
"""The version of an object that does not exist."""


class Bucket(Protocol):
    def head(self, key: str) -> Head | None: ...

    def list(self, prefix: str) -> Iterator[Listed]:
        """The objects and folders one level down."""

    def download(self, key: str, target: IO[bytes]) -> Head:
        """Raises `FileNotFoundError`, or another `OSError` if it is cut short."""

    def upload(self, key: str, source: IO[bytes], checksum: str, replacing: str | None) -> str:
        """Whole or not at all, and only over the version `replacing`, if that is not None.

        Returns the new version.
        """

    def delete(self, key: str) -> None: ...
