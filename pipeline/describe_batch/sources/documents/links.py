"""Find the file that a document's link names, without ever leaving the input's folder."""

import hashlib
import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from describe_batch.errors import ImageError
from describe_batch.records import Failure
from describe_batch.sources.documents.found import (
    LARGEST_MEMBER_BYTES,
    OUT_OF_REACH,
    Found,
    missing,
)
from describe_batch.sources.documents.sites import Site
from describe_batch.sources.fetch import too_large
from describe_batch.sources.load import file_errors

_UNLISTED = {".git", "node_modules"}


def linked_file(folder: str, document: str, link: str, with_data: bool) -> Found:
    found = _located(folder, document, link)
    if not (with_data and found.link) or found.failure:
        return found
    try:
        with file_errors(path := os.path.join(folder, found.link)), open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > LARGEST_MEMBER_BYTES:
                raise too_large(LARGEST_MEMBER_BYTES)
            return replace(found, data=file.read())
    except ImageError as error:
        return replace(found, failure=Failure.of(error))


def _located(folder: str, document: str, link: str) -> Found:
    root, name = Path(os.path.realpath(folder)), link.lstrip("/")
    own = Path(os.path.realpath(os.path.dirname(document)))
    page = os.path.relpath(own / os.path.basename(document), root)
    written = Path(os.path.realpath(root / name if link.startswith("/") else own / name))
    as_written = written.relative_to(root).as_posix() if written.is_relative_to(root) else None
    if found := _site(root).located(Path(page).as_posix(), link):
        found = Path(os.path.realpath(root / found)).relative_to(root).as_posix()
        return Found(link=found, name=name, passed_over=as_written if as_written != found else None)
    return replace(missing(name), link=as_written) if as_written else OUT_OF_REACH


@lru_cache(1)  # a parser lives for one run
def _site(root: Path) -> Site:
    def has(path: str) -> bool:
        return os.path.isfile(root / path) and Path(os.path.realpath(root / path)).is_relative_to(
            root
        )

    def paths() -> Iterator[str]:
        for folder, inner, names in os.walk(root):
            # The report of an output folder has thumbnails, and a hidden folder may have assets.
            inner[:] = (
                [] if "state.db" in names else [name for name in inner if name not in _UNLISTED]
            )
            yield from (Path(folder, name).relative_to(root).as_posix() for name in names)

    @lru_cache(1024)
    def content(path: str) -> bytes:
        with open(root / path, "rb") as file:
            return hashlib.file_digest(file, "sha256").digest()

    return Site(has, paths, content)
