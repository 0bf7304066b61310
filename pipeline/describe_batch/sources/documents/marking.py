"""Tie each picture of a text page to the place where the page's source names it.

No parser tells where in its input a picture was. So whatever may name one is marked with a number
first, and the parser then decides which of those are pictures, and which are code or comments.
"""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from describe_batch.records import Gap, PageCopy
from describe_batch.sources.documents.found import Found
from describe_batch.sources.names import IMAGE_SUFFIXES

_MARK = re.compile("\ufdd0(\\d+)\ufdd1")  # Unicode keeps these two for a program's own use
_SUFFIX = "|".join(sorted(suffix[1:] for suffix in IMAGE_SUFFIXES))
_NAMED = re.compile(
    rf"""(["'`])([^"'`\n<>]*?\.(?:{_SUFFIX}))(?:[?#][^"'`\s]*)?\1
    | (?<![^\s=(,\[])([^\s"'`=(),<>{{}}\[\]|]+\.(?:{_SUFFIX}))(?![\w.])""",
    re.IGNORECASE | re.VERBOSE,
)
_TEMPLATE = re.compile(r"^.*(?:\}\}|%\}|\})/?")


class Marks:
    def __init__(self, source: str) -> None:
        self._source = source
        self._spans: list[tuple[int, int]] = []

    def mark(self, start: int, stop: int) -> str:
        """Call it in the order of the source. A picture that is only linked to replaces nothing."""
        self._spans.append((start, stop))
        return f"\ufdd0{len(self._spans) - 1}\ufdd1"

    def with_copy(self, pictures: Iterable[Found], is_html: bool = False) -> Iterator[Found]:
        """The pictures, and then the page with a gap for each mark."""
        yield from pictures
        parts, end = list[str | Gap](), 0
        for start, stop in self._spans:
            parts += self._source[end:start], Gap(self._source[max(start, end) : stop], [])
            end = max(stop, end)
        yield Found(copy=PageCopy("", is_html, [*parts, self._source[end:]]))


def unmarked(text: str) -> str:
    return _MARK.sub("", text)


def in_its_gap(found: Found, marked: str) -> Found:
    """`marked` is a text of the picture's that may hold its mark."""
    mark = _MARK.search(marked)
    return replace(found, gap=int(mark[1])) if mark else found


def pictures_named_in(text: str) -> list[str]:
    """Every path of an image file in a tag, shortcode or directive of whatever generator."""
    return list(dict.fromkeys(without_template(m[2] or m[3]) for m in _NAMED.finditer(text)))


def without_template(address: str) -> str:
    """A variable stands for some folder, so what follows it is looked for from any root."""
    return _TEMPLATE.sub("/", address)


def decoded(data: bytes) -> str:
    """So that a copy has the page's own bytes, whatever they are."""
    return data.decode(errors="surrogateescape")


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
