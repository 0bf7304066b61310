"""Tell a document's format, and go into whatever is nested in it."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from typing import IO
from urllib.parse import unquote

from msgspec.structs import replace

from describe_batch.errors import ImageError, scrub
from describe_batch.images.decode import Picture
from describe_batch.records import Failure
from describe_batch.settings import ImageLimits
from describe_batch.sources.documents import (
    asciidoc,
    libreoffice,
    mail,
    markdown,
    opendocument,
    outlook,
    slides,
    web,
    word,
    workbook,
)
from describe_batch.sources.documents.canvas import as_png
from describe_batch.sources.documents.drawingml import Member
from describe_batch.sources.documents.flow import nearby
from describe_batch.sources.documents.found import (
    DEEPEST,
    LARGEST_MEMBER_BYTES,
    MOST_PICTURES,
    NO_PICTURE,
    ON_THE_NETWORK,
    OUT_OF_REACH,
    Allowance,
    Found,
    PastLimit,
    Resolve,
    encrypted,
    too_many_pictures,
)
from describe_batch.sources.documents.package import Package, beside, parsed_xml
from describe_batch.sources.folders import is_junk
from describe_batch.sources.names import (
    DOCUMENT_KINDS,
    IMAGE_SUFFIXES,
    ONLY_WITH_DOCUMENTS,
    SIGNATURE_BYTES,
    VIDEO_SUFFIXES,
    suffix_by_content,
    suffix_of,
)


def _of_restructured(data: bytes, resolve: Resolve) -> Iterator[Found]:
    from describe_batch.sources.documents import restructured  # docutils is slow to load

    return restructured.pictures(data, resolve)


_TEXTS = {
    "html": web.of_page,
    "markdown": markdown.of_markdown,
    "notebook": markdown.of_notebook,
    "restructured": _of_restructured,
    "asciidoc": asciidoc.pictures,
}
_ON_A_DISK = re.compile(r"file:|[a-z]:[\\/]", re.I)
_ELSEWHERE = re.compile(r"[a-z][a-z\d+.-]*:|//", re.I)
_OLE = b"\xd0\xcf\x11\xe0"


def pictures_in(
    file: IO[bytes], name: str, resolve: Resolve, allowance: Allowance, depth: int = 0
) -> Iterator[Found]:
    """`resolve` is given the path of each picture that the document links to."""
    if depth > DEEPEST:
        raise PastLimit(f"is nested over {DEEPEST} deep")
    try:
        for found in _by_format(file, name, partial(_nearby_file, resolve), allowance, depth):
            yield _titled(found, name)
    except (ImageError, MemoryError):
        raise
    except Exception as error:  # parsers raise a dozen unrelated types on damaged data
        cause = scrub(str(error)) or type(error).__name__
        raise ImageError("corrupt_document", f"The document is damaged: {cause}") from error


def _titled(found: Found, name: str) -> Found:
    """A page without a title goes by its name. An archive's own members are shown by no page."""
    if found.title or (found.is_member and not (found.nearby or found.page)):
        return found
    path = PurePosixPath(name.replace("\\", "/"))
    return replace(found, title=nearby(path.stem))


def _by_format(
    file: IO[bytes], name: str, resolve: Resolve, allowance: Allowance, depth: int
) -> Iterator[Found]:
    head, kind = file.read(1024), DOCUMENT_KINDS.get(suffix_of(name), "")
    size, _ = file.seek(0, io.SEEK_END), file.seek(0)
    if not size:
        raise ImageError("empty_file", "The file is empty.")
    attached = partial(_nested, resolve=_nowhere, allowance=allowance, depth=depth + 1)
    if head.startswith(b"%PDF") or (kind == "pdf" and b"%PDF" in head):
        from describe_batch.sources.documents import pdf

        return pdf.pictures(file, allowance, attached)
    if head.startswith(b"PK") and kind not in _TEXTS:
        return _packaged(Package(file, allowance, resolve), depth)
    if size > LARGEST_MEMBER_BYTES:
        raise PastLimit(f"is a text of over {LARGEST_MEMBER_BYTES // 2**20} MiB")
    data = file.read()
    if kind in _TEXTS:
        return _TEXTS[kind](data, resolve)
    return _of_bytes(data, name, resolve, allowance, depth)


def _of_bytes(
    data: bytes, name: str, resolve: Resolve, allowance: Allowance, depth: int
) -> Iterator[Found]:
    kind = DOCUMENT_KINDS.get(suffix_of(name), "")
    attached = partial(_nested, resolve=_nowhere, allowance=allowance, depth=depth + 1)
    if kind == "mail":
        return mail.pictures(data, attached)
    if kind == "outlook" and data.startswith(_OLE):
        return mail.pictures(outlook.as_mail(io.BytesIO(data)), attached)
    if kind == "metafile" and libreoffice.is_metafile(data):
        return iter([Found(as_png(libreoffice.drawn(data)), is_member=True)])
    if kind == "old":
        suffix = suffix_of(name)
        newer = libreoffice.converted(
            data, suffix[1:], libreoffice.NEWER_FORMATS[suffix], f"A {suffix} file"
        )
        return _packaged(Package(io.BytesIO(newer), allowance, _nowhere), depth)
    if kind == "flat":
        return opendocument.pictures(
            [parsed_xml(data)], partial(resolve, with_data=True), allowance
        )
    if _is_a_picture(data):
        return iter([Found(data, is_member=True)])
    raise _unopened(data)


def _unopened(data: bytes) -> ImageError:
    if data.startswith(_OLE) and "EncryptedPackage".encode("utf-16-le") in data:
        return encrypted()
    if data.startswith(_OLE):
        message = "It is encrypted, or in an Office format from before 2007."
        return ImageError("encrypted_document", message)
    return ImageError(
        "corrupt_document", "The bytes are not those of the format that its name has."
    )


def _packaged(package: Package, depth: int) -> Iterator[Found]:
    imported = partial(_nested, resolve=_nowhere, allowance=package.allowance, depth=depth + 1)
    office: dict[str, Callable[[Member], Iterator[Found]]] = {
        "document": partial(word.pictures, imported=imported),
        "presentation": slides.pictures,
        "workbook": workbook.pictures,
    }
    for main in Member(package, "").of_kind("officeDocument"):
        if format := office.get(main.root.tag):
            yield from format(main)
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
    steps = ((name, [s for s in name.split("/") if s.strip(".")]) for name in package.names)
    members = {name: "/".join(own) for name, own in steps if not any(map(is_junk, own))}
    if sum(suffix_of(name) in IMAGE_SUFFIXES for name in members) > MOST_PICTURES:
        raise too_many_pictures()
    # A picture is described once, so the pages that show it come before its bare file.
    for name, shown in sorted(members.items(), key=lambda m: suffix_of(m[0]) not in DOCUMENT_KINDS):
        if suffix_of(name) not in ("", *IMAGE_SUFFIXES, *ONLY_WITH_DOCUMENTS):
            yield NO_PICTURE
            continue
        try:
            data, linked = package.read(name), partial(package.linked, name)
        except (ImageError, OSError, zipfile.BadZipFile, zlib.error) as error:
            damaged = Failure("corrupt_document", "This member of the archive is damaged.")
            failure = Failure.of(error) if isinstance(error, ImageError) else damaged
            yield Found(failure=failure, name=shown, is_member=True)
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
            for found in web.of_html(package.read(name), resolve):
                yield replace(found, within=f"{name}#")


def _nested(
    name: str, data: bytes, resolve: Resolve, allowance: Allowance, depth: int
) -> Iterator[Found]:
    """A member that cannot be opened costs only its own row."""
    suffix = suffix_of(name) or suffix_by_content(data[:SIGNATURE_BYTES])
    if suffix not in DOCUMENT_KINDS and not data.startswith(b"%PDF"):
        if suffix_of(name) in IMAGE_SUFFIXES | VIDEO_SUFFIXES or _is_a_picture(data):
            yield Found(data, name=name, is_member=True)
        else:
            yield NO_PICTURE
        return
    try:
        for found in pictures_in(io.BytesIO(data), name, resolve, allowance, depth):
            yield replace(found, within=f"{name}#{found.within}")
    except PastLimit:
        raise
    except ImageError as error:
        yield Found(failure=Failure.of(error), name=name, is_member=True)


def _nearby_file(resolve: Resolve, address: str, with_data: bool = False) -> Found:
    """A link is never followed to the network."""
    if _ON_A_DISK.match(address):
        return OUT_OF_REACH
    if _ELSEWHERE.match(address):
        return ON_THE_NETWORK
    path = unquote(re.sub(r"[?#].*", "", address)).replace("\\", "/")
    return resolve(path, with_data) if path and "\0" not in path else NO_PICTURE


def _nowhere(address: str, with_data: bool = False) -> Found:
    """An attachment has no files beside it."""
    return OUT_OF_REACH


def _is_a_picture(data: bytes) -> bool:
    with suppress(ImageError):
        return bool(Picture(data, ImageLimits()))
    return False
