"""Read and hash the bytes behind an address."""

import asyncio
import hashlib
import os
import stat
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

import anyio

from describe_batch.errors import ImageError, TransientError, scrub
from describe_batch.settings import LoadSettings
from describe_batch.sources.fetch import Fetcher, too_large
from describe_batch.sources.folders import fingerprint, is_junk
from describe_batch.storage import objects
from describe_batch.storage.objects import is_object
from describe_batch.urls import is_url

_FILES_AT_ONCE = 40  # so many, for a disk on the network


@dataclass(frozen=True, slots=True)
class Loaded:
    data: bytes = field(repr=False)
    sha256: str
    fingerprint: str | None = None
    version: str | None = None
    """What a server said of this content, to ask it later whether anything has changed."""

    @classmethod
    def of(
        cls, data: bytes, fingerprint: str | None = None, version: str | None = None
    ) -> "Loaded":
        return cls(data, hashlib.sha256(data).hexdigest(), fingerprint, version)


class Loader:
    def __init__(self, settings: LoadSettings) -> None:
        self._max_bytes = int(settings.largest_file_mb * 2**20)
        self._file_readers = ThreadPoolExecutor(_FILES_AT_ONCE)
        self._fetcher = Fetcher(
            self._max_bytes, settings.attempt_seconds, settings.allow_private_urls
        )

    async def load(self, address: str | Loaded, version: str | None = None) -> Loaded | None:
        """None if the server confirms that `version` is still current."""
        if isinstance(address, Loaded):
            return address
        if is_url(address):
            data, version = await self._fetcher.fetch(address, version)
            return (
                None
                if data is None
                else await anyio.to_thread.run_sync(Loaded.of, data, None, version)
            )
        if is_object(address):
            return await anyio.to_thread.run_sync(
                self._object, address, version, abandon_on_cancel=True
            )
        # Every input comes this way, and anyio's own way to a thread costs thrice as much.
        return await asyncio.wrap_future(self._file_readers.submit(self._file, address))

    def _file(self, path: str) -> Loaded:
        with file_errors(path):
            if (status := regular_file(path)).st_size > self._max_bytes:
                raise too_large(self._max_bytes)
            mark = fingerprint(status)
            with open(path, "rb") as file:
                return Loaded.of(file.read(), mark)

    def _object(self, address: str, known_version: str | None) -> Loaded | None:
        try:
            head = objects.head(address)
            if head and head.version == known_version:
                return None
            if head and head.size > self._max_bytes:
                raise too_large(self._max_bytes)
            # Only a download tells a missing object from a missing bucket.
            data, head = objects.read(address)
            return Loaded.of(data, None, head.version)
        except FileNotFoundError:
            raise ImageError("file_not_found", "The object does not exist.") from None
        except OSError as error:
            raise TransientError("fetch_failed", scrub(str(error))) from None


def regular_file(path: str) -> os.stat_result:
    if not stat.S_ISREG((status := os.stat(path)).st_mode):
        raise ImageError("unsupported_format", "This is a folder, pipe or device, not a file.")
    return status


@contextmanager
def file_errors(path: str) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, NotADirectoryError):
        if _has_files(os.path.dirname(os.path.realpath(path))):
            raise ImageError("file_not_found", "The file does not exist.") from None
        # It looks just like this when a volume is not mounted, so earlier text is kept.
        raise TransientError("file_not_found", "The file's folder is missing or empty.") from None
    except OSError as error:
        raise TransientError("file_unreadable", f"{error.strerror}.") from None


def _has_files(folder: str) -> bool:
    try:
        with os.scandir(folder) as children:
            return any(not is_junk(child.name) for child in children)
    except OSError:
        return False
