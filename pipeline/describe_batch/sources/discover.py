"""Turn each INPUT of the command line into a stream of entries."""

import glob
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from typing import IO
from urllib.parse import unquote, urlsplit

from describe_batch.errors import SetupError, scrub
from describe_batch.records import Entry, Question
from describe_batch.settings import Settings
from describe_batch.sources import objects
from describe_batch.sources.cells import as_text, storable
from describe_batch.sources.folders import Walk, is_junk, local_children, local_fingerprint
from describe_batch.sources.manifests import MANIFEST_SUFFIXES, OWN_COLUMNS, Row, read_manifest
from describe_batch.sources.names import (
    is_object,
    is_url,
    path_source,
    printable,
    suffix_of,
    url_id,
    url_source,
)
from describe_batch.text import digest

_NOT_TAKEN = {
    ".pdf": "is a PDF. Turn its pages into images first: pdftoppm -r 150 -png FILE.pdf page",
    ".xlsx": "is a workbook. Save the sheet as CSV.",
    ".xls": "is a workbook. Save the sheet as CSV.",
    ".zip": "is an archive. Unpack it and name the folder.",
}


@dataclass(frozen=True)
class Root:
    """One INPUT. Its name identifies it from run to run, and from checkout to checkout."""

    name: str
    address: str
    entries: Callable[[], Iterator[Entry]]
    is_listing: bool = True
    """Whether it can tell that an image is gone, as a single file or standard input cannot."""
    is_manifest: bool = False
    covers: Callable[[str], bool] = lambda _: True
    """Whether this run would have found the image at a stored position, were it still there."""


class Discovery:
    def __init__(self, settings: Settings, output: str, cleanup: ExitStack) -> None:
        self.anchor = os.path.abspath("." if is_object(output) else output)
        """What stored locations are relative to."""
        self._question = Question(settings.task, settings.prompt, settings.context)
        self._cleanup = cleanup
        self.walk = Walk(
            settings.include,
            settings.exclude,
            output.rstrip("/") if is_object(output) else self.anchor,
        )

    def roots(self, inputs: Sequence[str]) -> list[Root]:
        by_name: dict[str, Root] = {}
        for given in dict.fromkeys(inputs):
            try:
                root = self._root(given)
            except OSError as error:
                raise SetupError(f"Cannot read {_shown(given)}: {scrub(str(error))}") from None
            if by_name.setdefault(root.name, root).address != root.address:
                raise SetupError(
                    f"Two inputs are both called {root.name}, so their rows would clash. "
                    "Rename one, or name the folder that holds both."
                )
        if not by_name:
            raise SetupError("Name a folder, image, glob, URL or manifest to read.")
        return list(by_name.values())

    def _root(self, given: str) -> Root:
        if given == "-":
            return self._standard_input()
        if is_url(given):
            return _single(Entry(url_id(given), url_source(given), given, None, ""))
        if is_object(given):
            return self._object(given.rstrip("/"))
        path = os.path.abspath(given)
        if os.path.isdir(path):
            return self._folder(path, _label(given))
        if not os.path.exists(path) and glob.has_magic(given):
            return self._glob(given)
        if not os.path.exists(path):
            raise SetupError(f"There is no file or folder {_shown(given)}. Check the path.")
        if suffix_of(path) in MANIFEST_SUFFIXES:
            name = printable(os.path.basename(path))
            return self._manifest(name, path, partial(_open_file, path), os.path.dirname(path))
        _refuse_other_formats(given)
        return _single(self._file(path, path_source(path, os.getcwd()), ""))

    def _object(self, address: str) -> Root:
        kind = objects.kind_of(address)
        if kind == "NotFound":
            raise SetupError(f"There is nothing at {url_source(address)}. Check the address.")
        if kind == "Directory":
            return Root(
                address, address, partial(self._bucket_entries, address), covers=self._covers
            )
        if suffix_of(address) in MANIFEST_SUFFIXES:
            opener = partial(objects.open_object, address)
            return self._manifest(address, address, opener, address.rpartition("/")[0])
        _refuse_other_formats(address)
        return _single(Entry(address, address, address, None, ""))

    def _bucket_entries(self, prefix: str) -> Iterator[Entry]:
        for path, mark in self.walk.images(prefix, objects.children):
            address = f"{prefix}/{path}"
            yield Entry(address, address, address, None, _sort_key(path), mark)

    def _folder(self, folder: str, label: str) -> Root:
        def entries() -> Iterator[Entry]:
            location = self._location(folder) + b"/"
            for path, mark in self.walk.images(folder, local_children):
                source = label + printable(path)
                yield Entry(
                    source,
                    source,
                    f"{folder}/{path}",
                    location + os.fsencode(path),
                    _sort_key(path),
                    mark,
                )

        return Root(label or "./", folder, entries, covers=self._covers)

    def _glob(self, pattern: str) -> Root:
        parts = PurePath(pattern).parts
        fixed = next(index for index, part in enumerate(parts) if glob.has_magic(part))
        base, rest = os.path.join(".", *parts[:fixed]), "/".join(parts[fixed:])
        folder, label = os.path.abspath(base), _label(base)

        def entries() -> Iterator[Entry]:
            for path in sorted(glob.iglob(rest, root_dir=folder, recursive=True), key=_sort_key):
                full = os.path.join(folder, path)
                wanted = not (any(map(is_junk, PurePath(path).parts)) or os.path.isdir(full))
                if (
                    wanted
                    and (folder == self.anchor or not full.startswith(self.walk.output + os.sep))
                    and self.walk.takes(path)
                ):
                    yield self._file(
                        full, label + printable(PurePath(path).as_posix()), _sort_key(path)
                    )

        return Root(
            label + printable(rest), os.path.join(folder, rest), entries, covers=self._covers
        )

    def _standard_input(self) -> Root:
        """A manifest, or the bytes of one image. It is kept in a file, since it comes only once."""
        from PIL import Image

        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory())
        path = os.path.join(folder, "stdin")
        with open(path, "w+b") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
            file.seek(0)
            head = file.read(32)
        Image.init()
        is_binary = b"\0" in head or head.startswith(b"GIF8")
        if is_binary and any(accepts and accepts(head) for _, accepts in Image.OPEN.values()):
            return _single(Entry("stdin", "stdin", path, None, ""))
        root = self._manifest("standard input", path, partial(_open_file, path), os.getcwd())
        return Root(root.name, path, root.entries, is_listing=False, is_manifest=True)

    def _manifest(
        self, name: str, address: str, opener: Callable[[], IO[bytes]], base: str
    ) -> Root:
        def entries() -> Iterator[Entry]:
            with opener() as file:
                for number, row in enumerate(read_manifest(file, name), 1):
                    yield self._row(row, base, f"{name} row {number}", f"{number:012}")

        return Root(name, address, entries, is_manifest=True)

    def _row(self, row: Row, base: str, label: str, order: str) -> Entry:
        written, own_id, context, task, prompt = (
            as_text(row.pop(name, None)) for name in OWN_COLUMNS
        )
        entry = (
            self._listed(written, base, order) if written else Entry(label, label, "", None, order)
        )
        default = self._question
        question = Question(
            (task or default.task).lower(), prompt or default.prompt, context or default.context
        )
        return entry._replace(
            id=own_id or entry.id,
            has_own_id=bool(own_id),
            question=question,
            metadata=json.dumps(storable(row), ensure_ascii=False) if row else None,
        )

    def _listed(self, written: str, base: str, order: str) -> Entry:
        if is_url(written):
            return Entry(url_id(written), url_source(written), written, None, order)
        if written.startswith("file://"):
            written = unquote(urlsplit(written).path)
        if is_object(written) or is_object(base):
            relative = written.replace("\\", "/").removeprefix("./")
            address = written if is_object(written) else f"{base}/{relative}"
            return Entry(address, address, address, None, order)
        if "\\" in written and not os.path.exists(os.path.join(base, written)):
            written = written.replace("\\", "/")
        path = os.path.abspath(os.path.join(base, written))
        if not (os.path.isabs(written) or written[1:3] == ":/"):
            return self._file(
                path, printable(PurePath(os.path.relpath(path, base)).as_posix()), order
            )
        if PurePath(path).is_relative_to(base) and os.path.isabs(written):
            return self._file(path, path_source(path, base), order)
        entry = self._file(path, printable("/".join(written.split("/")[-2:]).lstrip("/")), order)
        return entry._replace(id=f"{entry.source}#{digest(written)}")

    def _covers(self, position: str) -> bool:
        return self.walk.covers(position.replace("\x01", "/"))

    def _file(self, path: str, source: str, order: str) -> Entry:
        return Entry(source, source, path, self._location(path), order, local_fingerprint(path))

    def _location(self, path: str) -> bytes:
        return os.fsencode(os.path.relpath(path, self.anchor))


def _open_file(path: str) -> IO[bytes]:
    return open(path, "rb")


def _single(entry: Entry) -> Root:
    address = entry.id if is_url(entry.address) else entry.address
    return Root(entry.id, address, lambda: iter([entry]), is_listing=False)


def _label(folder: str) -> str:
    """A folder's own name starts its images' sources. That of `.` differs between checkouts."""
    name = "" if os.path.normpath(folder) == "." else os.path.basename(os.path.abspath(folder))
    return printable(name) + "/" * bool(name)


def _sort_key(path: str) -> str:
    """Sorts as a walk does, with a folder's contents ahead of longer names that start like it."""
    return printable(path).replace("/", "\x01")


def _shown(given: str) -> str:
    return url_source(given) if "://" in given else path_source(given, os.getcwd())


def _refuse_other_formats(given: str) -> None:
    if advice := _NOT_TAKEN.get(suffix_of(given)):
        raise SetupError(f"{_shown(given)} {advice}")
