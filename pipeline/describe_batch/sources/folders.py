"""Walk a folder, on disk or in a bucket, in sorted order and one level at a time."""

import os
import stat
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from describe_batch.sources.names import (
    DOCUMENT_KINDS,
    IMAGE_SUFFIXES,
    ONLY_WITH_DOCUMENTS,
    SIGNATURE_BYTES,
    suffix_by_content,
    suffix_of,
)
from describe_batch.sources.patterns import Filters, Glob
from describe_batch.storage import objects
from describe_batch.text import printable

_OUR_FOLDERS = "report", "pages"
_CLOCK_DOUBT = 2  # seconds: object stores keep modification times to the second


class Child(NamedTuple):
    name: str
    kind: Literal["file", "folder", "unknown"]
    mark: str | None = None
    """A file's fingerprint, or what tells a folder from another that takes its place."""


@dataclass
class Walk:
    """One way through one folder: what it takes, and what it could not see."""

    filters: Filters
    output: str
    glob: Glob | None = None
    takes_documents: bool = False
    skipped: Counter[str] = field(default_factory=Counter)
    unreadable: set[str] = field(default_factory=set)
    unknown: set[str] = field(default_factory=set)
    """Links that lead nowhere. Each may be a folder whose mount is lost."""
    unopened: set[str] = field(default_factory=set)
    """The documents that it did not take, and that their names do not show to be such."""
    filled: list[tuple[str, str]] = field(default_factory=list)
    empty: list[tuple[str, str]] = field(default_factory=list)
    """The path and mark of each subfolder that holds something, and of each that does not."""

    def images(
        self,
        folder: str,
        children: Callable[[str], Iterator[Child]],
        below: str = "",
        folder_mark: str | None = None,
    ) -> Iterator[tuple[str, str | None, bool]]:
        """The relative path and fingerprint of each file to read, and whether it is a document."""
        is_empty = True
        for name, kind, mark in children(folder):
            path = below + name
            if is_junk(name):
                continue
            is_empty = False
            if kind == "unknown":
                self.unknown.add(printable(path))
            if kind != "folder":
                suffix = suffix_of(name) or _suffix_by_content(f"{folder}/{name}")
                if self._takes(path, suffix):
                    yield path, mark, suffix in DOCUMENT_KINDS
            elif self._enters(path) and f"{folder}/{name}" != self.output:
                try:
                    yield from self.images(f"{folder}/{name}", children, f"{path}/", mark)
                except OSError:
                    self.unreadable.add(printable(path))
        if folder_mark:
            found = self.empty if is_empty else self.filled
            found.append((printable(below[:-1]), folder_mark))

    def _enters(self, path: str) -> bool:
        return not self.filters.excludes(path) and (not self.glob or self.glob.may_hold(path))

    def _takes(self, path: str, suffix: str) -> bool:
        if self.glob and not self.glob.fits(path):
            return False
        is_opened = self.takes_documents and suffix in ONLY_WITH_DOCUMENTS
        if suffix not in IMAGE_SUFFIXES and not is_opened:
            if suffix != suffix_of(path):
                self.unopened.add(printable(path))
            self.skipped[printable(suffix[:12]) or "no extension"] += 1
        elif self.filters.excludes(path) or not self.filters.includes(path):
            self.skipped["excluded"] += 1
        else:
            return True
        return False


def _suffix_by_content(path: str) -> str:
    """Only on a disk: in a bucket it would take a request for each file in every run."""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return suffix_by_content(file.read(SIGNATURE_BYTES))
    return ""


def is_junk(name: str) -> bool:
    """Hidden files, a Mac's resource forks, and the lock files of Office."""
    return name.startswith((".", "~$")) or name == "__MACOSX"


def local_children(folder: str) -> Iterator[Child]:
    names = os.listdir(folder)
    if "state.db" in names and "run.json" in names:  # another output folder
        names = [name for name in names if name not in _OUR_FOLDERS]
    names.sort(reverse=True)
    while names:
        name = names.pop()
        path = f"{folder}/{name}"
        try:
            status = os.stat(path)
        except OSError:
            os.stat(f"{folder}/.")  # raises if it is the folder that cannot be entered
            yield Child(name, "unknown")
            continue
        if not stat.S_ISDIR(status.st_mode):
            yield Child(name, "file", fingerprint(status))
        elif not (os.path.islink(path) and _leads_back(path, status)):
            yield Child(name, "folder", f"{status.st_dev}:{status.st_ino}")


def bucket_children(folder: str) -> Iterator[Child]:
    listed = sorted(objects.children(folder), key=lambda found: found.key.removesuffix("/"))
    for key, size, modified in listed:
        if key.endswith("/"):
            yield Child(key[:-1], "folder")
        else:
            is_settled = time.time() - modified > _CLOCK_DOUBT
            yield Child(
                key, "file", f"{size}:{round(modified * 1000)}000000" if is_settled else None
            )


def fingerprint(status: os.stat_result) -> str | None:
    """None for a file so new that another write could leave its timestamps as they are."""
    changed = status.st_ctime_ns
    tick = 20_000_000 if changed % 1_000_000_000 else 2_000_000_000
    if 0 <= time.time_ns() - changed < tick:
        return None
    return f"{status.st_size}:{status.st_mtime_ns}:{changed}:{status.st_ino}"


def local_fingerprint(path: str) -> str | None:
    try:
        return fingerprint(os.stat(path))
    except (OSError, ValueError):
        return None


def _leads_back(link: str, target: os.stat_result) -> bool:
    """Whether a link points at a folder that the walk is already inside."""
    while (parent := os.path.dirname(link)) != link:
        if os.path.samestat(os.stat(parent), target):
            return True
        link = parent
    return False
