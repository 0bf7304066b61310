"""Read the members of a ZIP file, which most formats are, within the allowance."""

import posixpath
import re
import unicodedata
import zipfile
from contextlib import suppress
from typing import IO
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from describe_batch.errors import ImageError
from describe_batch.sources.documents.found import (
    LARGEST_MEMBER_BYTES,
    Allowance,
    Found,
    Resolve,
    encrypted,
    missing,
)
from describe_batch.sources.documents.sites import Site

_SAYS_UTF_8 = 1 << 11
_NAMESPACE = re.compile(r"^\{.*\}")


class Package:
    def __init__(self, file: IO[bytes], allowance: Allowance, outside: Resolve) -> None:
        """`outside` follows the links that lead to files beside it."""
        self._zip, self.allowance, self.outside = zipfile.ZipFile(file), allowance, outside
        listed = [info for info in self._zip.infolist() if not info.is_dir()]
        allowance.take(len(listed), sum(info.file_size for info in listed))
        self._members = {_name_of(info): info for info in listed}
        self._by_folded = {_folded(name): name for name in self._members}
        self.is_encrypted = bool(listed) and all(info.flag_bits & 1 for info in listed)
        self.names = sorted(self._members)
        self._site = Site(
            self.__contains__, lambda: self.names, lambda name: self._members[name].CRC
        )

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def named(self, name: str) -> str | None:
        """The member's own name. A part's name has no case, and may be escaped on either side."""
        return name if name in self else self._by_folded.get(_folded(name))

    def read(self, name: str) -> bytes:
        info = self._members[name]
        if info.flag_bits & 1:
            raise encrypted()
        if info.file_size > LARGEST_MEMBER_BYTES:
            limit = LARGEST_MEMBER_BYTES // 2**20
            raise ImageError("too_large", f"A member of the document is over {limit} MiB.")
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # Other methods can be made to unpack without bound.
            raise ImageError("unsupported_format", "Pack the archive again, with Deflate.")
        with self._zip.open(info) as member:
            return member.read(info.file_size)

    def xml(self, name: str) -> Element:
        return parsed_xml(self.read(name))

    def linked(self, base: str, address: str, with_data: bool = True) -> Found:
        """What an address in the member `base` leads to, always with its bytes."""
        name = self.named(beside(base, address)) or self._site.located(base, address)
        return Found(self.read(name), name=address) if name else missing(address)


def _name_of(info: zipfile.ZipInfo) -> str:
    """macOS and Info-ZIP write UTF-8 without saying so, and Python then reads it as CP437."""
    name = info.filename
    if not info.flag_bits & _SAYS_UTF_8:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", unquote(name)).casefold()


def beside(base: str, target: str) -> str:
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(base), target)).lstrip("/")


def parsed_xml(data: bytes) -> Element:
    """Tags and attributes go by their local names, which the strict variants share."""
    if b"<!ENTITY" in data[:65536].replace(b"\0", b""):
        raise ValueError("it declares XML entities")
    root = ElementTree.fromstring(data)
    for element in root.iter():
        element.tag = _NAMESPACE.sub("", element.tag)
        # A slide has both an id of its own and that of a relationship.
        element.attrib = {
            ("r:" if "relationships}" in name else "") + _NAMESPACE.sub("", name): value
            for name, value in element.attrib.items()
        }
    return root
