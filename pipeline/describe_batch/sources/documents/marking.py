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
_QUOTED = (
    r"""(?P<quote>["'`])(?P<quoted>(?:\{[{%][^\n{}]*+\}\}?|(?!(?P=quote))[^\n])*+)(?P=quote)"""
)
_VALUE = re.compile(
    rf"""(?<!\w){_QUOTED}
    | (?<![^\s=(,\[])(?P<bare>[^\s"'`=(),<>{{}}\[\]|]+\.(?:{_SUFFIX}))(?![\w.])""",
    re.IGNORECASE | re.VERBOSE,
)
_PATH = re.compile(rf"([^<>]*?\.(?:{_SUFFIX}))(?:[?#]\S*)?", re.IGNORECASE)
_HOLDS_MARKUP = re.compile(r"[{<]|\]\(|url\(")
_TEMPLATE = re.compile(r"^.*(?:\}\}|%\}|\})/?")


class Marks:
    def __init__(self, source: str) -> None:
        self._source = source
        self._spans: list[tuple[int, int, str]] = []

    def mark(self, start: int, stop: int, caption: str = "") -> str:
        """Call it in the order of the source. A picture that is only linked to replaces nothing."""
        self._spans.append((start, stop, caption))
        return f"\ufdd0{len(self._spans) - 1}\ufdd1"

    def with_copy(self, pictures: Iterable[Found], is_html: bool = False) -> Iterator[Found]:
        """The pictures, and then the page with a gap for each mark."""
        yield from pictures
        parts, end = list[str | Gap](), 0
        for start, stop, caption in self._spans:
            parts += self._source[end:start], Gap(self._source[max(start, end) : stop], [], caption)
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
    return list(dict.fromkeys(_named_in(text)))


def _named_in(text: str) -> Iterator[str]:
    """A quoted sentence that only mentions a file names none."""
    for value in _VALUE.finditer(text):
        if path := _PATH.fullmatch(written := value["bare"] or value["quoted"]):
            yield without_template(path[1])
        elif _HOLDS_MARKUP.search(written):
            yield from _named_in(written)


def without_template(address: str) -> str:
    """A variable stands for some folder, so what follows it is looked for from any root.

    A template that is the whole address stands for the picture that it names.
    """
    if address.endswith("}") and (names := pictures_named_in(address)):
        return names[0]
    return _TEMPLATE.sub("/", address.removeprefix("pathname://"))


def decoded(data: bytes) -> str:
    """So that a copy has the page's own bytes, whatever they are."""
    return data.decode(errors="surrogateescape")


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
