"""Reach s3:// and gs:// addresses through pyarrow, with the cloud's usual credentials."""

import os
import time
from datetime import timedelta
from functools import cache
from typing import IO, Any

from describe_batch.sources.folders import Listing

_CLOCK_DOUBT = 2  # seconds: object stores keep modification times to the second


def locate(address: str) -> tuple[Any, str]:
    """The pyarrow file system for an address, and the path within it."""
    scheme, _, path = address.partition("://")
    return _file_system(scheme, path.partition("/")[0]), path.rstrip("/")


def kind_of(address: str) -> str:
    """`File`, `Directory` or `NotFound`."""
    system, path = locate(address)
    return str(system.get_file_info(path).type.name)


def children(folder: str) -> Listing:
    from pyarrow.fs import FileSelector

    system, path = locate(folder)
    for info in sorted(system.get_file_info(FileSelector(path)), key=lambda info: info.base_name):
        settled = info.is_file and time.time() - info.mtime_ns / 1e9 > _CLOCK_DOUBT
        yield info.base_name, not info.is_file, f"{info.size}:{info.mtime_ns}" if settled else None


def open_object(address: str) -> IO[bytes]:
    system, path = locate(address)
    file: IO[bytes] = system.open_input_file(path)
    return file


def create_object(address: str) -> IO[bytes]:
    """The object appears, whole, when the file is closed."""
    system, path = locate(address)
    file: IO[bytes] = system.open_output_stream(path, compression=None)
    return file


def version_of(file: Any) -> str | None:
    """The ETag or generation of an open object, which is known before any of it is downloaded."""
    metadata = file.metadata()
    version = metadata.get("ETag") or metadata.get("generation")
    return version.decode() if version else None


@cache
def _file_system(scheme: str, bucket: str) -> Any:
    from pyarrow import fs

    if scheme == "gs":
        return fs.GcsFileSystem(retry_time_limit=timedelta(seconds=30))
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
    region = region or ("us-east-1" if endpoint else fs.resolve_s3_region(bucket))
    return fs.S3FileSystem(endpoint_override=endpoint, region=region)
