"""The images of a manifest's row that lists several, or nests them as a ticket's attachments."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from describe_batch.sources.names import IMAGE_SUFFIXES, is_document, suffix_of
from describe_batch.urls import is_url

_HOLDS_FILES = re.compile(r"attach|image|screenshot|picture|photo|media|upload|files|^path", re.I)
_IS_NO_ATTACHMENT = re.compile(
    r"thumb|avatar|icon|profile"
    r"|(?:author|user|creator|reporter|requester|submitter|assignee|owner|by)s?$",
    re.I,
)
_ADDRESSES = (
    "path",
    "localpath",
    "contenturl",
    "downloadurl",
    "urlprivate",
    "content",
    "src",
    "url",
    "href",
    "file",
    "filename",
    "name",
)
_NAMES = "filename", "name", "title"
_TYPES = "contenttype", "mimetype", "mediatype"
_SEPARATOR = re.compile(r"\s*[;|\n]\s*|,\s+|(?<=\.\w{3}),|(?<=\.\w{4}),|\s+(?=https?://)")


class Attachment(NamedTuple):
    address: str
    column: str
    """Of the row, that it is in."""
    around: dict[str, Any]
    """The plain values of the objects that hold it, such as a comment's body."""


def attachments_of(row: dict[str, Any]) -> list[Attachment]:
    found = (
        Attachment(address, column, around)
        for column, value in row.items()
        for address, around in _within(column, value, {})
    )
    return list({attachment.address: attachment for attachment in found}.values())


def listed_in(cell: Any) -> list[Any] | None:
    """The entries of a cell that has a list, however a spreadsheet has saved it."""
    if not isinstance(cell, str):
        return cell if isinstance(cell, list) else None
    if cell.startswith("["):
        with suppress(ValueError):
            return list(json.loads(cell.replace("'", '"') if cell.startswith("['") else cell))
    pieces = list(filter(None, _SEPARATOR.split(cell.strip())))
    return pieces if pieces[1:] and all(map(is_address, pieces)) else None


def is_address(text: str) -> bool:
    return is_url(text) or names_a_picture(text.strip())


def names_a_picture(text: str) -> bool:
    name = text.partition("?")[0] if "://" in text else text
    return suffix_of(name) in IMAGE_SUFFIXES or is_document(name)


def plain(column: str) -> str:
    return re.sub(r"[\s_-]", "", column.lower())


def _within(key: str, value: Any, around: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    holds_files = _HOLDS_FILES.search(key)
    if _IS_NO_ATTACHMENT.search(key):
        return
    if (
        entries := listed_in(value) if holds_files or isinstance(value, list) else None
    ) is not None:
        for entry in entries:
            yield from _within(key, entry, around)
    elif isinstance(value, dict):
        own = {plain(name): item for name, item in value.items() if isinstance(item, str) and item}
        if holds_files and (address := next((own[name] for name in _ADDRESSES if name in own), "")):
            if _may_be_a_picture(own, address):
                yield address, around
            return
        scalars = {k: v for k, v in value.items() if isinstance(v, str | int | float)}
        for name, item in value.items():
            yield from _within(name, item, around | scalars)
    elif (
        holds_files
        and isinstance(value, str)
        and (is_address(value) or "/" in value)
        and not _is_other_file(value)
    ):
        yield value, around


def _may_be_a_picture(attachment: dict[str, str], address: str) -> bool:
    name = next((attachment[key] for key in _NAMES if key in attachment), address)
    kind = next((attachment[key] for key in _TYPES if key in attachment), "image/")
    return names_a_picture(name) or (kind.startswith("image/") and not _is_other_file(name))


def _is_other_file(address: str) -> bool:
    path = (
        address.partition("?")[0].partition("://")[2].partition("/")[2]
        if "://" in address
        else address
    )
    return bool(suffix_of(path)) and not names_a_picture(path)
