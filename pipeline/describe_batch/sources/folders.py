"""Walk a folder, on disk or in a bucket, in sorted order and one level at a time."""

import os
import stat
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from describe_batch.sources.names import IMAGE_SUFFIXES, printable, suffix_of

Listing = Iterator[tuple[str, bool, str | None]]
"""Each child's name, whether it is a folder, and its fingerprint."""

_OUR_OUTPUT = {"state.db", "run.json"}


@dataclass
class Walk:
    """What to take, and what has been left out so far."""

    include: tuple[str, ...]
    exclude: tuple[str, ...]
    output: str
    skipped: Counter[str] = field(default_factory=Counter)
    unreadable: list[str] = field(default_factory=list)
    """Folders whose earlier rows must stay, since nobody knows what is in them now."""

    def images(
        self, folder: str, children: Callable[[str], Listing], below: str = ""
    ) -> Iterator[tuple[str, str | None]]:
        """The relative path and fingerprint of each image."""
        for name, is_folder, mark in children(folder):
            path = below + name
            if is_junk(name):
                continue
            if not is_folder:
                if self.takes(path):
                    yield path, mark
            elif (
                not (self.exclude and _matches(path, self.exclude))
                and f"{folder}/{name}" != self.output
            ):
                try:
                    yield from self.images(f"{folder}/{name}", children, f"{path}/")
                except OSError:
                    self.unreadable.append(printable(path))

    def takes(self, path: str) -> bool:
        suffix = suffix_of(path)
        if suffix not in IMAGE_SUFFIXES:
            self.skipped[printable(suffix[:12]) or "no extension"] += 1
        elif self._is_excluded(path):
            self.skipped["excluded"] += 1
        else:
            return True
        return False

    def covers(self, path: str) -> bool:
        is_hidden = any(path.startswith(f"{folder}/") for folder in self.unreadable)
        return not (is_hidden or self._is_excluded(path))

    def _is_excluded(self, path: str) -> bool:
        if self.include and not _matches(path, self.include):
            return True
        return bool(self.exclude) and _matches(path, self.exclude)


def is_junk(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def local_children(folder: str) -> Listing:
    names = os.listdir(folder)
    if "report" in names and _OUR_OUTPUT.issubset(names):
        names.remove("report")  # the thumbnails of another output folder
    names.sort(reverse=True)
    while names:
        name = names.pop()
        path = f"{folder}/{name}"
        try:
            status = os.stat(path)
        except OSError:  # a broken link: reading it will give the row its error
            yield name, False, None
            continue
        if not stat.S_ISDIR(status.st_mode):
            yield name, False, fingerprint(status)
        elif not (os.path.islink(path) and _leads_back(path, status)):
            yield name, True, None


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


def _matches(path: str, patterns: tuple[str, ...]) -> bool:
    """A pattern may fit the whole path, any tail of it, or a folder on the way."""
    parts = path.lower().split("/")
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    tidy = [
        pattern.lower().removeprefix("./").removeprefix("**/").rstrip("/") for pattern in patterns
    ]
    return any(fnmatchcase(t, p) or fnmatchcase(t, f"{p}/*") for t in tails for p in tidy)
