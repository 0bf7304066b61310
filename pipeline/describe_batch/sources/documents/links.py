"""Find the file that a document's link names, without ever leaving the input's folder."""

import os
from collections import defaultdict
from functools import lru_cache
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from describe_batch.errors import ImageError
from describe_batch.records import Failure
from describe_batch.sources.documents.found import (
    LARGEST_MEMBER_BYTES,
    OUT_OF_REACH,
    Found,
    missing,
)
from describe_batch.sources.fetch import too_large
from describe_batch.sources.folders import is_junk
from describe_batch.sources.load import file_errors
from describe_batch.sources.names import IMAGE_SUFFIXES, suffix_of

_SITE_ROOTS = "", "static", "public"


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
    """Where it leads as written, else under a site's root, else the one file that ends so."""
    root, name = Path(os.path.realpath(folder)), link.lstrip("/")
    own = Path(os.path.realpath(os.path.dirname(document)))
    written = Path(os.path.realpath(root / name if link.startswith("/") else own / name))
    if not written.is_relative_to(root):
        return OUT_OF_REACH
    for candidate in written, *_under_site_roots(root, own, link):
        path = Path(os.path.realpath(candidate))
        if path.is_relative_to(root) and os.path.isfile(path):
            return Found(link=path.relative_to(root).as_posix(), name=name)
    if found := _only_one_ending(root, name):
        return Found(link=found, name=name)
    return replace(missing(name), link=written.relative_to(root).as_posix())


def _under_site_roots(root: Path, own: Path, link: str) -> list[Path]:
    if not link.startswith("/"):
        return []
    above = [folder for folder in (own, *own.parents) if folder.is_relative_to(root)]
    return [folder / site / link.lstrip("/") for folder in above for site in _SITE_ROOTS]


def _only_one_ending(root: Path, link: str) -> str | None:
    steps = tuple(step for step in PurePosixPath(link).parts if step != "..")
    namesakes = _pictures_by_name(root).get(steps[-1], []) if steps else []
    fitting = [path for path in namesakes if path.parts[-len(steps) :] == steps]
    if len(fitting) == 1 and Path(os.path.realpath(root / fitting[0])).is_relative_to(root):
        return fitting[0].as_posix()
    return None


@lru_cache(1)  # a parser lives for one run
def _pictures_by_name(root: Path) -> dict[str, list[Path]]:
    found = defaultdict[str, list[Path]](list)
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if not is_junk(name)]
        for name in names:
            if suffix_of(name) in IMAGE_SUFFIXES:
                found[name].append(Path(folder, name).relative_to(root))
    return found
