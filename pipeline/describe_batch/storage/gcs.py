"""Google Cloud Storage."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from google.api_core.exceptions import GoogleAPIError, NotFound, PreconditionFailed
from google.auth.exceptions import GoogleAuthError
from google.cloud.storage import Client
from google.cloud.storage.exceptions import DataCorruption, InvalidResponse

from describe_batch.storage.bucket import ConflictError, Head, Listed

_PART_BYTES = 32 * 2**20


class GoogleBucket:
    def __init__(self, name: str) -> None:
        with _as_os_error():
            self._bucket = Client(project=None).bucket(name)

    def head(self, key: str) -> Head | None:
        with _as_os_error():
            blob = self._bucket.get_blob(key)
        return _head(blob) if blob else None

    def list(self, prefix: str) -> Iterator[Listed]:
        with _as_os_error():
            blobs = self._bucket.list_blobs(prefix=prefix, delimiter="/")
            for blob in blobs:
                yield Listed(blob.name, blob.size, blob.updated.timestamp())
            yield from map(Listed, blobs.prefixes)

    def download(self, key: str, target: IO[bytes]) -> Head:
        with _as_os_error():
            blob = self._bucket.blob(key)
            blob.reload()
            head = _head(blob)
            try:
                blob.download_to_file(target)
            except NotFound:  # its generation has gone, which does not mean that it has
                raise OSError("The object was replaced while it was being read.") from None
        return head

    def upload(self, key: str, source: IO[bytes], checksum: str, replacing: str | None) -> str:
        blob = self._bucket.blob(key, chunk_size=_PART_BYTES)
        blob.md5_hash = checksum  # the server refuses bytes that differ from it
        with _as_os_error():
            blob.upload_from_file(
                source,
                size=source.seek(0, os.SEEK_END),
                rewind=True,
                checksum=None,
                if_generation_match=None if replacing is None else int(replacing or 0),
            )
        return str(blob.generation)

    def delete(self, key: str) -> None:
        with _as_os_error():
            self._bucket.delete_blob(key)


def _head(blob: Any) -> Head:
    return Head(blob.size, str(blob.generation), blob.md5_hash)


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except NotFound:
        raise FileNotFoundError("Cloud Storage has no such bucket or object.") from None
    except PreconditionFailed:
        raise ConflictError("The object has changed.") from None
    except (GoogleAPIError, GoogleAuthError, InvalidResponse, DataCorruption, ValueError) as error:
        raise OSError(str(error)) from None
