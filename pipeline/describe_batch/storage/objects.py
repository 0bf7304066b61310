"""Objects by their address, in whichever cloud."""

import base64
import hashlib
import io
import tempfile
from collections.abc import Iterator
from functools import cache
from typing import IO, Literal

from describe_batch.storage.bucket import Bucket, Head, Listed

_EXTRAS = {"s3": ("s3", "botocore"), "gs": ("gcs", "google-cloud-storage")}


def is_object(address: str) -> bool:
    return address.startswith(("s3://", "gs://"))


def kind_of(address: str) -> Literal["file", "folder"] | None:
    bucket, key = _locate(address)
    if not key:
        return "folder"
    try:
        if bucket.head(key):
            return "file"
    except PermissionError:
        # A policy for a folder grants `folder/*`, which the key `folder` itself is not in.
        if next(bucket.list(f"{key}/"), None):
            return "folder"
        raise
    return "folder" if next(bucket.list(f"{key}/"), None) else None


def head(address: str) -> Head | None:
    bucket, key = _locate(address)
    return bucket.head(key)


def children(folder: str) -> Iterator[Listed]:
    """With keys that lead from the folder. Where a key has `//`, a folder's name is empty."""
    bucket, prefix = _locate(f"{folder}/")
    for found in bucket.list(prefix):
        if found.key != prefix:  # consoles mark a folder with an object of its name
            yield found._replace(key=found.key.removeprefix(prefix))


def download(address: str, target: IO[bytes]) -> Head:
    bucket, key = _locate(address)
    return bucket.download(key, target)


def read(address: str) -> tuple[bytes, Head]:
    found = download(address, target := io.BytesIO())
    return target.getvalue(), found


def opened(address: str) -> IO[bytes]:
    """A whole copy in a temporary file, so that a lost connection cannot pass for its end."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        download(address, file)
    except BaseException:
        file.close()
        raise
    file.seek(0)
    return file


def upload(address: str, source: IO[bytes], checksum: str, replacing: str | None = None) -> str:
    bucket, key = _locate(address)
    return bucket.upload(key, source, checksum, replacing)


def delete(address: str) -> None:
    bucket, key = _locate(address)
    bucket.delete(key)


def checksum_of(file: IO[bytes]) -> str:
    file.seek(0)
    md5 = hashlib.md5(usedforsecurity=False)
    while data := file.read(2**20):
        md5.update(data)
    return base64.b64encode(md5.digest()).decode()


def _locate(address: str) -> tuple[Bucket, str]:
    scheme, _, path = address.partition("://")
    name, _, key = path.partition("/")
    return _bucket(scheme, name), key


@cache
def _bucket(scheme: str, name: str) -> Bucket:
    try:
        if scheme == "gs":
            from describe_batch.storage.gcs import GoogleBucket

            return GoogleBucket(name)
        from describe_batch.storage.s3 import S3Bucket

        return S3Bucket(name)
    except ModuleNotFoundError:
        extra, package = _EXTRAS[scheme]
        raise OSError(f"{scheme}:// needs the {extra} extra: pip install {package}") from None
