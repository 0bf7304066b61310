"""The pictures of an HTML page, as a browser's parser builds it."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from urllib.parse import unquote, unquote_to_bytes, urljoin, urlsplit

from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser, LexborNode

from describe_batch.errors import ImageError
from describe_batch.records import Failure
from describe_batch.sources.documents.flow import Flow
from describe_batch.sources.documents.found import (
    NO_PICTURE,
    TINY,
    UNRESOLVED,
    Found,
    Resolve,
    resolved,
)
from describe_batch.sources.documents.marking import (
    Marks,
    decoded,
    encoded,
    in_its_gap,
    pictures_named_in,
    unmarked,
    without_template,
)
from describe_batch.sources.documents.styles import Styles

IMAGE_TYPES = "image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml"
_TYPES_WE_READ = {*IMAGE_TYPES, "image/jpg", "image/avif", "image/apng", "image/bmp", ""}
_INLINE = re.compile(
    "[abisu]|abbr|code|em|font|img|kbd|mark|picture|small|source|span|strong|su[bp]"
).fullmatch
_UNSEEN = {"script", "style", "template", "title", "del"}
_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])(?:\s+([\d.]+)[wx])?")
_SHOWN_BY = {"object": "data", "embed": "src", "iframe": "src", "input": "src", "video": "poster"}
_LAZY = "data-src", "data-original", "data-lazy-src"
MARK = "data-describe-batch"
"""The attribute that has a picture's mark."""
MAYBE = "data-describe-batch-maybe"
"""The attribute of a picture that a page only seems to show. It is no fault if it is missing."""
_TAG = re.compile(
    r"""<(?P<name>[a-z][\w-]*+)(?:"[^"]*+"|'[^']*+'|[^<>"'])*+>"""
    r"|\{%-?\s*include\s[^{}%]*+%\}|\{\{<[^{}]*+\}\}",
    re.I,
)
_A_BULLET = 24  # pixels
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1a\ufffd]")
_MOST_NOT_TEXT = 0.2  # of a page's characters


@dataclass
class _Open:
    tag: str
    children: Iterator[LexborNode]
    start: int
    """Of its text, among the page's pieces."""
    pictures: list[list[str]] = field(default_factory=list)
    """The own texts of those inside it."""
    offered: list[str] = field(default_factory=list)
    """Of a `picture`: the `srcset` of each of its sources."""


class _Page:
    def __init__(self, html: str | bytes, resolve: Resolve) -> None:
        self.tree = tree = LexborHTMLParser(html, encoding=True)
        self.flow, self.pieces, self._flushed = Flow(), list[str](), 0
        self._resolve, self._last = resolve, ""
        self.flow.title = next((title.text() for title in tree.css("head > title")), "")
        self._styles = Styles("".join(style.text() for style in tree.css("style")))
        self._base = next((base.attributes["href"] or "" for base in tree.css("base[href]")), "")
        # A stack of our own, since elements may be nested deeper than Python's calls can be.
        self._open = [_Open("", iter([tree.root] if tree.root else []), 0)]
        while self._open:
            if (node := next(self._open[-1].children, None)) is None:
                self._close()
            elif node.is_text_node:
                self.pieces.append(unmarked(node.text_content or ""))
            elif node.is_element_node:
                self._enter(node)

    def _enter(self, node: LexborNode) -> None:
        tag, given = str(node.tag), {name: value or "" for name, value in node.attributes.items()}
        if not _INLINE(tag):
            self._flush(False)
        if tag in _UNSEEN or self._styles.hide(given):
            return
        if tag == "source" and given.get("type", "").lower().strip() in _TYPES_WE_READ:
            self._open[-1].offered.append(given.get("data-srcset") or given.get("srcset", ""))
        elif tag in ("img", "image"):
            self._picture(given)
        else:
            for name in pictures_named_in(" ".join(_other_pictures(tag, given))):
                self._picture({"src": name, "alt": given.get("alt", ""), MAYBE: ""})
        self._open.append(_Open(tag, node.iter(include_text=True), len(self.pieces)))

    def _close(self) -> None:
        element = self._open.pop()
        if not _INLINE(element.tag):
            self._flush(bool(re.fullmatch("h[1-6]", element.tag)))
        if element.tag in ("figure", "tr") and element.pictures:
            text = "".join(self.pieces[element.start :])
            for own in element.pictures:
                own.append(text)
        elif self._open:
            self._open[-1].pictures += element.pictures

    def _flush(self, is_heading: bool) -> None:
        self.flow.paragraph("".join(self.pieces[self._flushed :]), is_heading)
        self.pieces.append(" ")
        self._flushed = len(self.pieces)

    def _picture(self, given: dict[str, str]) -> None:
        sides = [re.fullmatch(r"(\d+)(?:px)?", given.get(name, "")) for name in ("width", "height")]
        if all(side and int(side[1]) < _A_BULLET for side in sides):
            return self.flow.picture(TINY, [])
        offered = [given.get("data-srcset", ""), given.get("srcset", ""), *self._open[-1].offered]
        sizes = [
            (float(size or 1), url) for text in offered for url, size in _CANDIDATE.findall(text)
        ]
        addresses = [
            *(url for _, url in sorted(sizes, key=lambda size: -size[0])),
            *(given.get(name, "").strip() for name in (*_LAZY, "src", "xlink:href", "href")),
        ]
        addresses = list(filter(None, addresses))
        if self._open[-1].tag == "noscript" and self._last in addresses:
            return None
        # A saved page has only the size that its browser chose.
        choices = map(self._found, addresses)
        found = min(choices, key=lambda c: (bool(c.left_out), bool(c.failure)), default=NO_PICTURE)
        if found.failure and MAYBE in given:
            found = replace(UNRESOLVED, link=found.link)
        found = in_its_gap(found, given.get(MARK) or given.get("alt", ""))
        own = [unmarked(given.get("alt", "")), given.get("title", "")]
        self._last = "".join(addresses[:1])
        self._open[-1].pictures.append(own)
        return self.flow.picture(found, own)

    def _found(self, address: str) -> Found:
        if address[:5].lower() == "data:":
            return _embedded(address)
        found = resolved(_under(self._base, without_template(address)), self._resolve)
        # A saved page keeps the base of its site, and has its pictures beside it all the same.
        if self._base and found.left_out and not (beside := self._resolve(address)).failure:
            return beside
        return found


def _other_pictures(tag: str, given: dict[str, str]) -> Iterator[str]:
    """The attributes by which other elements than `img` may show one, in quotation marks."""
    if address := given.get(_SHOWN_BY.get(tag, "")):
        yield f'"{address}"'
    if "url(" in (style := given.get("style", "")):
        yield style


def of_page(data: bytes, resolve: Resolve) -> Iterator[Found]:
    """With its copy."""

    def marked(tag: re.Match[str]) -> str:
        """It is an element's tag, or a generator's include or shortcode."""
        is_an_image = (tag["name"] or "").lower() == "img"
        names = [] if tag["name"] else pictures_named_in(tag[0])
        if not (is_an_image or names):
            return tag[0]
        mark = marks.mark(*tag.span()).encode("ascii", "xmlcharrefreplace").decode()
        if is_an_image:
            return f'<img {MARK}="{mark}"{tag[0][len("<img") :]}'
        sources = (escape(name) for name in names)
        return "".join(f'<img {MARK}="{mark}" {MAYBE} src="{source}">' for source in sources)

    marks = Marks(source := decoded(data))
    return marks.with_copy(of_html(encoded(_TAG.sub(marked, source)), resolve), is_html=True)


def of_html(html: str | bytes, resolve: Resolve, title: str = "") -> Iterator[Found]:
    """Bytes are read in the encoding that they declare, or else as UTF-8."""
    page = _Page(html, resolve)
    refuse_unless_text(page.tree.html or "")
    page.flow.title = title or page.flow.title
    return iter(page.flow)


def words_of(html: str | bytes) -> str:
    return "".join(_Page(html, lambda address, with_data=False: NO_PICTURE).pieces)


def refuse_unless_text(text: str) -> None:
    """Else a page that is cut to garbage would pass for one whose pictures were removed."""
    if len(_NOT_TEXT.findall(text)) > _MOST_NOT_TEXT * len(text):
        raise ImageError("corrupt_document", "The page is not text in UTF-8. Save it as UTF-8.")


def _under(base: str, address: str) -> str:
    """As `urljoin`, which would drop the leading `../` of a base that is itself relative."""
    if urlsplit(base).netloc:
        return urljoin(base, address)
    is_relative = not re.match(r"[a-z][a-z\d+.-]*:|/", address, re.I)
    return base[: base.rfind("/") + 1] + address if is_relative else address


def _embedded(address: str) -> Found:
    header, _, text = address.partition(",")
    is_base64 = header.lower().endswith(";base64")
    try:
        return Found(
            base64.b64decode(unquote(text) + "==") if is_base64 else unquote_to_bytes(text)
        )
    except ValueError:
        return Found(failure=Failure("corrupt_image", "The embedded picture is cut short."))
