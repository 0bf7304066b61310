"""The images of a manifest's row that lists several, or nests them as a ticket's attachments."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import unescape
from typing import Any, NamedTuple

from describe_batch.sources.names import IMAGE_SUFFIXES, VIDEO_SUFFIXES, is_document, suffix_of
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
    "attachmenturl",
    "downloadurl",
    "downloadlink",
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
_SEPARATOR = re.compile(r"\s*[;|\n]\s*|,\s+|(?<=\.\w{3}),|(?<=\.\w{4}),")
_URL = re.compile(r"https?://(?:(?![;,|]\s|[;,|]https?://)\S)+")
_FILE_NAME = re.compile(r".+\.\w{2,5}|\S+/\S+")
_HOLDS_PROSE = re.compile(r"body|description|html|text", re.I)
_INLINE = re.compile(r"""(?:!\[[^]]*\]\(|<img\s[^<>]*?\bsrc=["'])([^\s"')]+)""")
_TITLES = "subject", "title", "summary", "shortdescription", "name"
_TELLS_THE_STORY = "body", "plainbody", "bodytext", "descriptiontext", "description"
_MOST_WORDS = 150  # of a ticket's, that go with its picture


class Attachment(NamedTuple):
    address: str
    column: str
    """Of the row, that it is in."""
    around: dict[str, Any]
    """The plain values of the objects that hold it, such as a comment's body."""
    name: str = ""
    """Its file's, which the address need not show."""


def attachments_of(row: dict[str, Any]) -> list[Attachment]:
    """Those that it lists, nests, or shows in the text of a comment."""
    found = (
        own
        for column, value in row.items()
        for own in _within(column, value, Attachment("", column, {}))
    )
    return list({attachment.address: attachment for attachment in found}.values())


def title_of(row: dict[str, Any]) -> str:
    """Empty if it has none."""
    return _first_text(row, _TITLES)


def words_of(row: dict[str, Any]) -> str:
    """What a ticket says of its picture: its title, and the start of its comment or description."""
    story = _first_text(row, _TELLS_THE_STORY).split()[:_MOST_WORDS]
    return f"{title_of(row)}\n{' '.join(story)}".strip()


def _first_text(row: dict[str, Any], columns: Sequence[str]) -> str:
    texts = {plain(name): value for name, value in row.items() if isinstance(value, str) and value}
    return next((texts[column] for column in columns if column in texts), "")


def listed_in(cell: Any) -> list[Any] | None:
    """The entries of a cell that has a list, however a spreadsheet has saved it."""
    if not isinstance(cell, str):
        return cell if isinstance(cell, list) else None
    if cell.startswith("["):
        with suppress(ValueError):
            return list(json.loads(cell.replace("'", '"') if cell.startswith("['") else cell))
    if urls := _URL.findall(cell):  # Jira writes a date, a user and a name before each
        return urls if urls[1:] or not cell.strip().startswith(urls[0]) else None
    pieces = list(filter(None, _SEPARATOR.split(cell.strip())))
    return pieces if pieces[1:] and all(map(_FILE_NAME.fullmatch, pieces)) else None


def is_address(text: str) -> bool:
    return is_url(text) or names_a_picture(text.strip())


def names_a_picture(text: str) -> bool:
    name = text.partition("?")[0] if "://" in text else text
    return suffix_of(name) in IMAGE_SUFFIXES | VIDEO_SUFFIXES or is_document(name)


def plain(column: str) -> str:
    return re.sub(r"[\s_-]", "", column.lower())


def _within(
    key: str, value: Any, place: Attachment, is_listed: bool = False
) -> Iterator[Attachment]:
    """A plain value counts only in a list: `image_name` or `uploaded_at` is no attachment."""
    holds_files = _HOLDS_FILES.search(key)
    if _IS_NO_ATTACHMENT.search(key):
        return
    if isinstance(value, dict):
        yield from _in_object(value, place, bool(holds_files))
    elif isinstance(value, list) or (holds_files and not is_listed and listed_in(value)):
        for entry in listed_in(value) or ():
            yield from _within(key, entry, place, is_listed=True)
    elif isinstance(value, str) and holds_files and is_listed:
        if value and not _is_other_file(value):
            yield place._replace(address=value)
    elif isinstance(value, str) and _HOLDS_PROSE.search(key):
        shown = place._replace(column="")  # the text stays among the row's values
        addresses = filter(is_address, map(unescape, _INLINE.findall(value)))
        yield from (shown._replace(address=address) for address in addresses)


def _in_object(value: dict[str, Any], place: Attachment, is_a_file: bool) -> Iterator[Attachment]:
    own = {plain(name): item for name, item in value.items() if isinstance(item, str) and item}
    if is_a_file and (address := next((own[key] for key in _ADDRESSES if key in own), "")):
        name = next((own[key] for key in _NAMES if key in own), address)
        kind = next((own[key] for key in _TYPES if key in own), "image/")
        if names_a_picture(name) or (kind.startswith("image/") and not _is_other_file(name)):
            yield place._replace(address=address, name=name)
        return
    scalars = {
        name: flat for name, item in value.items() if (flat := _flat(name, item)) is not None
    }
    for name, item in value.items():
        yield from _within(name, item, place._replace(around=place.around | scalars))


def _flat(key: str, value: Any) -> Any:
    """A plain value, a list of labels, or the name of an object such as a status. Else None."""
    if isinstance(value, str | int | float):
        return value
    if _HOLDS_FILES.search(key) or _IS_NO_ATTACHMENT.search(key):
        return None
    if isinstance(value, dict):
        return name if isinstance(name := value.get("name"), str) else None
    is_labels = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return value if is_labels and value else None


def _is_other_file(address: str) -> bool:
    path = (
        address.partition("?")[0].partition("://")[2].partition("/")[2]
        if "://" in address
        else address
    )
    return bool(suffix_of(path)) and not names_a_picture(path)
