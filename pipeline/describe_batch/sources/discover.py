"""Turn each INPUT of the command line into a source of parts."""

import glob
import json
import os
import shutil
import sys
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import PurePath
from typing import IO
from urllib.parse import unquote, urlsplit

from describe_batch.errors import SetupError, scrub
from describe_batch.records import Part, Question
from describe_batch.settings import SourceSettings
from describe_batch.sources.attachments import words_of
from describe_batch.sources.cells import as_text, storable
from describe_batch.sources.folders import Walk, bucket_children, local_children, local_fingerprint
from describe_batch.sources.manifests import (
    OWN_COLUMNS,
    WORKBOOK_SUFFIXES,
    Manifest,
    Row,
)
from describe_batch.sources.names import (
    MANIFEST_SUFFIXES,
    ONLY_WITH_DOCUMENTS,
    is_document,
    path_source,
    suffix_of,
)
from describe_batch.sources.patterns import Filters, Glob
from describe_batch.sources.source import Source, as_one_of_several, order_of
from describe_batch.storage import objects
from describe_batch.storage.objects import is_object
from describe_batch.text import digest, printable
from describe_batch.urls import is_url, url_id, url_source, without_signatures

_OTHER_SCHEMES = "file://", "s3://", "gs://"
_NO_IMAGE = "rows without an image"


class Discovery:
    def __init__(self, settings: SourceSettings, output: str, cleanup: ExitStack) -> None:
        self.anchor = os.path.abspath("." if is_object(output) else output)
        """What stored locations are relative to."""
        self._question = Question(settings.task, settings.prompt, settings.context)
        self._cleanup, self._takes_documents = cleanup, settings.documents
        self._output = output.rstrip("/") if is_object(output) else self.anchor
        self.filters = Filters(settings.include, settings.exclude)

    def sources(self, inputs: Sequence[str]) -> list[Source]:
        by_name: dict[str, Source] = {}
        for given in dict.fromkeys(inputs):
            try:
                source = self._source(given)
            except OSError as error:
                raise SetupError(f"Cannot read {_shown(given)}: {scrub(str(error))}") from None
            if by_name.setdefault(source.name, source).address != source.address:
                raise SetupError(
                    f"Two inputs are both called {source.name}, so their rows would clash. "
                    "Rename one, or name the folder that holds both."
                )
        if not by_name:
            raise SetupError("Name a folder, image, glob, URL or manifest to read.")
        return list(by_name.values())

    def _source(self, given: str) -> Source:
        if given == "-":
            return self._standard_input()
        if is_url(given):
            return _single(Part(url_id(given), url_source(given), given, None, ""))
        if is_object(given):
            return self._object(given.rstrip("/"))
        path = os.path.abspath(given)
        if os.path.isdir(path):
            return self._folder(given)
        if not os.path.exists(path) and glob.has_magic(given):
            return self._glob(given)
        if not os.path.exists(path):
            raise SetupError(f"There is no file or folder {_shown(given)}. Check the path.")
        if suffix_of(path) in MANIFEST_SUFFIXES | WORKBOOK_SUFFIXES:
            name, file = printable(os.path.basename(path)), self._opened(path)
            if _is_a_manifest(file, name):
                return self._manifest(name, path, file, os.path.dirname(path))
        return _single(self._file(path, path_source(path, os.getcwd()), ""))

    def _object(self, address: str) -> Source:
        kind = objects.kind_of(address)
        if not kind:
            raise SetupError(f"There is nothing at {url_source(address)}. Check the address.")
        if kind == "folder":
            return self._prefix(address)
        if suffix_of(address) in MANIFEST_SUFFIXES | WORKBOOK_SUFFIXES:
            file = self._cleanup.enter_context(objects.opened(address))
            if _is_a_manifest(file, address):
                return self._manifest(address, address, file, address.rpartition("/")[0])
        return _single(Part(address, address, address, None, ""))

    def _prefix(self, prefix: str) -> Source:
        def parts() -> Iterator[Part]:
            walk.skipped.clear()
            for path, mark, _ in walk.images(prefix, bucket_children):
                address = f"{prefix}/{path}"
                yield _within(prefix, Part(address, address, address, None, order_of(path), mark))

        walk = Walk(self.filters, self._output, None, self._takes_documents)
        return Source(prefix, prefix, parts, walk=walk, skipped=walk.skipped)

    def _folder(self, given: str, pattern: tuple[str, ...] = ()) -> Source:
        def parts() -> Iterator[Part]:
            location = self._location(folder) + b"/"
            walk.skipped.clear()
            for path, mark, holds_pictures in walk.images(folder, local_children):
                name, address = label + printable(path), f"{folder}/{path}"
                part = Part(name, name, address, location + os.fsencode(path), order_of(path), mark)
                yield part._replace(folder=folder) if holds_pictures else part

        folder, label, rest = os.path.abspath(given), _label(given), "/".join(pattern)
        # A pattern such as *.pdf names documents as plainly as a flag does.
        takes_documents = self._takes_documents or suffix_of(f"_{rest}") in ONLY_WITH_DOCUMENTS
        walk = Walk(self.filters, self._output, Glob(pattern) if pattern else None, takes_documents)
        address = os.path.join(folder, rest) if pattern else folder
        return Source(
            label + printable(rest) or "./", address, parts, walk=walk, skipped=walk.skipped
        )

    def _glob(self, pattern: str) -> Source:
        parts = PurePath(pattern).parts
        fixed = next(index for index, part in enumerate(parts) if glob.has_magic(part))
        base = os.path.join(".", *parts[:fixed])
        if not os.path.isdir(base):
            raise SetupError(
                f"There are no images in {_shown(pattern)}. Check the path and the mount."
            )
        return self._folder(base, parts[fixed:])

    def _standard_input(self) -> Source:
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
            return _single(Part("stdin", "stdin", path, None, ""))
        source = self._manifest("standard input", path, self._opened(path), os.getcwd())
        return replace(source, is_listing=False)

    def _manifest(self, name: str, address: str, file: IO[bytes], base: str) -> Source:
        def parts() -> Iterator[Part]:
            skipped.clear()
            for number, row in enumerate(manifest.rows(), 1):
                own = self._parts_of(row, base, f"{name} row {number}", f"{number:012}")
                if not own:
                    skipped[_NO_IMAGE] += 1
                yield from (_within(base, p) for p in own if not self.filters.excludes(p.source))

        def written() -> tuple[int, int]:
            status = os.fstat(file.fileno())
            return status.st_size, status.st_mtime_ns

        manifest, at_first, skipped = Manifest(file, name), written(), Counter[str]()
        return Source(
            name,
            address,
            parts,
            is_manifest=True,
            ends_line=manifest.ends_line,
            has_changed=lambda: written() != at_first,
            skipped=skipped,
        )

    def _opened(self, path: str) -> IO[bytes]:
        return self._cleanup.enter_context(open(path, "rb"))

    def _parts_of(self, row: Row, base: str, label: str, order: str) -> list[Part]:
        if not isinstance(attachments := row.get("path"), list):
            return [self._row(row, base, label, order)]
        parts = []
        for number, (address, _, around, name) in enumerate(attachments):
            beside = {key: value for key, value in around.items() if key not in OWN_COLUMNS}
            part = self._row(beside | row | {"path": address}, base, label, f"{order}.{number:06}")
            part = part._replace(nearby=words_of(json.loads(part.metadata or "{}")))
            part = part._replace(folder="") if is_document(name) else part
            parts.append(as_one_of_several(part) if part.has_own_id else part)
        return parts

    def _row(self, row: Row, base: str, label: str, order: str) -> Part:
        written, own_id, context, task, prompt = (
            as_text(row.pop(name, None)) for name in OWN_COLUMNS
        )
        # Taken for a path, an address of another kind would be stored with all of its query.
        is_readable = "://" not in written or is_url(written) or written.startswith(_OTHER_SCHEMES)
        part = Part(label, label, "", None, order)
        part = self._listed(written, base, order) if written and is_readable else part
        default = self._question
        question = Question(
            (task or default.task).lower(), prompt or default.prompt, context or default.context
        )
        return part._replace(
            id=without_signatures(own_id) or part.id,
            has_own_id=bool(own_id),
            question=question,
            metadata=json.dumps(storable(row), ensure_ascii=False) if row else None,
        )

    def _listed(self, written: str, base: str, order: str) -> Part:
        if is_url(written):
            return Part(url_id(written), url_source(written), written, None, order)
        if written.startswith("file://"):
            written = unquote(urlsplit(written).path)
        if is_object(written) or is_object(base):
            relative = written.replace("\\", "/").removeprefix("./")
            address = written if is_object(written) else f"{base}/{relative}"
            return Part(address, address, address, None, order)
        if not written.isascii() or "\\" in written:
            written = _as_on_disk(written, base)
        path = os.path.abspath(os.path.join(base, written))
        if not (os.path.isabs(written) or written[1:3] == ":/"):
            return self._file(
                path, printable(PurePath(os.path.relpath(path, base)).as_posix()), order
            )
        if PurePath(path).is_relative_to(base) and os.path.isabs(written):
            return self._file(path, path_source(path, base), order)
        part = self._file(path, printable("/".join(written.split("/")[-2:]).lstrip("/")), order)
        return part._replace(id=f"{part.source}#{digest(written)}")

    def _file(self, path: str, source: str, order: str) -> Part:
        return Part(source, source, path, self._location(path), order, local_fingerprint(path))

    def _location(self, path: str) -> bytes:
        return os.fsencode(os.path.relpath(path, self.anchor))


def _is_a_manifest(file: IO[bytes], name: str) -> bool:
    return suffix_of(name) in MANIFEST_SUFFIXES or Manifest(file, name).has_images()


def _as_on_disk(written: str, base: str) -> str:
    """A path may be written with Windows' separators, an editor's quotes or a Mac's accents."""
    slashed = written.replace("\\", "/")
    bare = (unicodedata.normalize(form, slashed.strip("“”‘’")) for form in ("NFC", "NFD"))
    spellings = written, slashed, *bare
    return next((path for path in spellings if os.path.exists(os.path.join(base, path))), slashed)


def _single(part: Part) -> Source:
    address = part.id if is_url(part.address) else part.address
    return Source(part.id, address, lambda: iter([_within("", part)]), is_listing=False)


def _within(folder: str, part: Part) -> Part:
    """A document with the input's folder, or with its own if it lies outside that."""
    if not is_document(part.address):
        return part
    is_inside = folder and part.address.startswith(f"{folder.rstrip('/')}/")
    own = "" if is_url(part.address) else part.address.rpartition("/")[0]
    return part._replace(folder=folder if is_inside else own)


def _label(folder: str) -> str:
    """A folder's own name starts its images' sources. That of `.` differs between checkouts."""
    name = "" if os.path.normpath(folder) == "." else os.path.basename(os.path.abspath(folder))
    return f"{printable(name)}/" if name else ""


def _shown(given: str) -> str:
    return url_source(given) if "://" in given else path_source(given, os.getcwd())
