"""Tell a document's format, and go into whatever is nested in it."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import IO
from urllib.parse import unquote

from msgspec.structs import replace

from describe_batch.errors import ImageError, scrub
from describe_batch.images.decode import Picture
from describe_batch.records import Failure
from describe_batch.settings import ImageLimits
from describe_batch.sources.documents import mail, opendocument, slides, web, word, workbook
from describe_batch.sources.documents.drawingml import Member
from describe_batch.sources.documents.found import (
    DEEPEST,
    LARGEST_MEMBER_BYTES,
    Allowance,
    Found,
    PastLimit,
    Resolve,
    encrypted,
)
from describe_batch.sources.documents.package import Package, beside, parsed_xml
from describe_batch.sources.folders import is_junk
from describe_batch.sources.names import DOCUMENT_KINDS, IMAGE_SUFFIXES, suffix_of

_OFFICE = {"document": word, "presentation": slides, "workbook": workbook}
_TEXTS = {"html": web.of_html, "markdown": web.of_markdown, "notebook": web.of_notebook}
_ELSEWHERE = re.compile(r"[a-z][a-z\d+.-]*:|//|#", re.I)
_OLE = b"\xd0\xcf\x11\xe0"


def pictures_in(
    file: IO[bytes], name: str, resolve: Resolve, allowance: Allowance, depth: int = 0
) -> Iterator[Found]:
    """`resolve` is given the path of each picture that the document links to."""
    if depth > DEEPEST:
        raise PastLimit(f"is nested over {DEEPEST} deep")
    try:
        yield from _by_format(file, name, partial(_nearby_file, resolve), allowance, depth)
    except (ImageError, MemoryError):
        raise
    except Exception as error:  # parsers raise a dozen unrelated types on damaged data
        cause = scrub(str(error)) or type(error).__name__
        raise ImageError("corrupt_document", f"The document is damaged: {cause}") from error


def _by_format(
    file: IO[bytes], name: str, resolve: Resolve, allowance: Allowance, depth: int
) -> Iterator[Found]:
    head, kind = file.read(1024), DOCUMENT_KINDS.get(suffix_of(name), "")
    size, _ = file.seek(0, io.SEEK_END), file.seek(0)
    nested = partial(_nested, allowance=allowance, depth=depth + 1)
    if head.startswith(b"%PDF") or (kind == "pdf" and b"%PDF" in head):
        from describe_batch.sources.documents import pdf

        return pdf.pictures(file, allowance)
    if head.startswith(b"PK") and kind not in _TEXTS:
        return _packaged(Package(file, allowance), depth)
    if size > LARGEST_MEMBER_BYTES:
        raise PastLimit(f"is a text of over {LARGEST_MEMBER_BYTES // 2**20} MiB")
    data = file.read()
    if kind in _TEXTS:
        return _TEXTS[kind](web.decoded(data), resolve)
    if kind == "mail":
        return mail.pictures(data, partial(nested, resolve=lambda address: None))
    if kind == "flat":
        return opendocument.pictures([parsed_xml(data)], lambda address: None, allowance)
    if _is_a_picture(data):
        return iter([Found(data)])
    raise _unopened(data)


def _unopened(data: bytes) -> ImageError:
    if not data:
        return ImageError("empty_file", "The file is empty.")
    if data.startswith(_OLE) and "EncryptedPackage".encode("utf-16-le") in data:
        return encrypted()
    if data.startswith(_OLE):
        message = "It is encrypted, or in an Office format from before 2007."
        return ImageError("encrypted_document", message)
    return ImageError(
        "corrupt_document", "The bytes are not those of the format that its name has."
    )


def _packaged(package: Package, depth: int) -> Iterator[Found]:
    for main in Member(package, "").of_kind("officeDocument"):
        if format := _OFFICE.get(main.root.tag):
            yield from format.pictures(main)
            return
    if "META-INF/container.xml" in package:
        yield from _of_book(package)
    elif "META-INF/manifest.xml" in package and "mimetype" in package:
        yield from opendocument.packaged(package)
    else:
        yield from _of_archive(package, depth)


def _of_archive(package: Package, depth: int) -> Iterator[Found]:
    if package.is_encrypted:
        raise encrypted()
    for name in package.names:
        is_wanted = suffix_of(name) in IMAGE_SUFFIXES or suffix_of(name) in DOCUMENT_KINDS
        if is_wanted and not any(is_junk(step) and step.strip(".") for step in name.split("/")):
            shown = "/".join(step for step in name.split("/") if step.strip("."))
            try:
                data, linked = package.read(name), partial(package.linked, name)
            except (ImageError, OSError, zipfile.BadZipFile, zlib.error) as error:
                damaged = Failure("corrupt_document", "This member of the archive is damaged.")
                yield Found(
                    failure=Failure.of(error) if isinstance(error, ImageError) else damaged,
                    name=shown,
                )
            else:
                yield from _nested(shown, data, linked, package.allowance, depth + 1)


def _of_book(package: Package) -> Iterator[Found]:
    listing = next(package.xml("META-INF/container.xml").iter("rootfile")).get("full-path", "")
    book, sealed = package.xml(listing), "META-INF/encryption.xml"
    files = {
        item.get("id"): beside(listing, unquote(item.get("href", ""))) for item in book.iter("item")
    }
    for name in (files.get(item.get("idref"), "") for item in book.iter("itemref")):
        if sealed in package and name.encode() in package.read(sealed):
            raise encrypted()
        if name in package:
            resolve = partial(_nearby_file, partial(package.linked, name))
            for found in web.of_html(web.decoded(package.read(name)), resolve):
                yield replace(found, within=f"{name}#")


def _nested(
    name: str, data: bytes, resolve: Resolve, allowance: Allowance, depth: int
) -> Iterator[Found]:
    """A member that cannot be opened costs only its own row."""
    if suffix_of(name) not in DOCUMENT_KINDS and not data.startswith(b"%PDF"):
        if suffix_of(name) in IMAGE_SUFFIXES or _is_a_picture(data):
            yield Found(data, name=name)
        return
    try:
        for found in pictures_in(io.BytesIO(data), name, resolve, allowance, depth):
            yield replace(found, within=f"{name}#{found.within}")
    except PastLimit:
        raise
    except ImageError as error:
        yield Found(failure=Failure.of(error), name=name)


def _nearby_file(resolve: Resolve, address: str) -> Found | None:
    """A link is never followed to the network."""
    if _ELSEWHERE.match(address):
        return None
    return resolve(unquote(re.sub(r"[?#].*", "", address)).replace("\\", "/"))


def _is_a_picture(data: bytes) -> bool:
    with suppress(ImageError):
        return bool(Picture(data, ImageLimits()))
    return False
