"""The pictures of HTML, and of Markdown and notebooks, which are read as HTML."""

import base64
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from html.parser import HTMLParser
from urllib.parse import quote, unquote, unquote_to_bytes

from charset_normalizer import from_bytes
from markdown_it import MarkdownIt

from describe_batch.records import Failure
from describe_batch.sources.documents.flow import Flow
from describe_batch.sources.documents.found import Found, Resolve

_VOID = re.compile("area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr").fullmatch
_INLINE = re.compile(
    "[abisu]|abbr|code|em|font|img|kbd|mark|picture|small|source|span|strong|su[bp]"
).fullmatch
_UNSEEN = {"script", "style", "template", "title", "del"}
_ENDS_ITS_KIND = {"p", "li", "tr", "td", "th", "dt", "dd", "option"}
_HIDING = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_SHOWING = re.compile(r"(?<![\w-])(?:display\s*:\s*(?!\s|none)|visibility\s*:\s*visible)", re.I)
_NAME = re.compile(r"[.#][\w-]+")
_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])(?:\s+([\d.]+)[wx])?")
_LAZY = "data-src", "data-original", "data-lazy-src"
_A_BULLET = 24  # pixels
_IMAGE_TYPES = "image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml"


@dataclass
class _Open:
    tag: str
    is_hidden: bool
    start: int
    """Of its text, among the page's pieces."""
    pictures: list[list[str]] = field(default_factory=list)
    """The own texts of those inside it."""


class _Page(HTMLParser):
    def __init__(self, resolve: Resolve) -> None:
        super().__init__()
        self.flow, self._resolve = Flow(), resolve
        self._open, self._hidden_names = [_Open("", False, 0)], set[str]()
        self.pieces, self._flushed = list[str](), 0
        self._offered: list[str] = []
        self._showing: list[set[str]] = []
        self._last = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag in _ENDS_ITS_KIND and self._open[-1].tag == tag:
            self.handle_endtag(tag)
        if not _INLINE(tag):
            self._flush(False)
        names = {f"#{given.get('id')}", *(f".{name}" for name in given.get("class", "").split())}
        is_hidden = self._open[-1].is_hidden or tag in _UNSEEN or "hidden" in given
        style = given.get("style", "")
        is_shown = _SHOWING.search(style) or any(needed <= names for needed in self._showing)
        is_hidden |= bool(_HIDING.search(style) or (names & self._hidden_names and not is_shown))
        if tag == "source" and self._open[-1].tag == "picture":
            self._offered.append(given.get("data-srcset") or given.get("srcset", ""))
        elif tag in ("img", "image") and not is_hidden:
            self._picture(given)
        if not _VOID(tag):
            self._open.append(_Open(tag, is_hidden, len(self.pieces)))

    def handle_endtag(self, tag: str) -> None:
        self._offered *= tag != "picture"
        if any(element.tag == tag for element in self._open):
            if not _INLINE(tag):
                self._flush(bool(re.fullmatch("h[1-6]", tag)))
            while self._close().tag != tag:
                pass

    def handle_data(self, data: str) -> None:
        if self._open[-1].tag == "style":
            self._note_rules(data)
        elif not self._open[-1].is_hidden:
            self.pieces.append(data)

    def close(self) -> None:
        super().close()
        self._flush(False)

    def _note_rules(self, css: str) -> None:
        """Only a lone class or id hides. What a media query hides shows on other screens."""
        depth = 0
        for rule in re.sub(r"/\*.*?\*/", "", css, flags=re.S).split("}"):
            *opened, declarations = rule.split("{")
            depth += len(opened)
            for selector in opened[-1].split(",") if opened else ():
                if depth == 1 and _HIDING.search(declarations):
                    self._hidden_names.add(selector.strip())
                elif _SHOWING.search(declarations):
                    names = set(_NAME.findall((selector.split() or [""])[-1]))
                    self._showing += [names] * bool(names & self._hidden_names)
            depth -= 1

    def _close(self) -> _Open:
        element = self._open.pop()
        if element.tag in ("figure", "tr") and element.pictures:
            for own in element.pictures:
                own.append("".join(self.pieces[element.start :]))
        else:
            self._open[-1].pictures += element.pictures
        return element

    def _flush(self, is_heading: bool) -> None:
        self.flow.paragraph("".join(self.pieces[self._flushed :]), is_heading)
        self.pieces.append(" ")
        self._flushed = len(self.pieces)

    def _picture(self, given: dict[str, str]) -> None:
        sides = [re.fullmatch(r"(\d+)(?:px)?", given.get(name, "")) for name in ("width", "height")]
        if all(side and int(side[1]) < _A_BULLET for side in sides):
            return
        offered = [given.get("data-srcset", ""), given.get("srcset", ""), *self._offered]
        sizes = [
            (float(size or 1), url) for text in offered for url, size in _CANDIDATE.findall(text)
        ]
        addresses = [
            *(url for _, url in sorted(sizes, key=lambda size: -size[0])),
            *(given.get(name, "").strip() for name in (*_LAZY, "src", "xlink:href", "href")),
        ]
        addresses = list(filter(None, addresses))
        if not addresses or (self._open[-1].tag == "noscript" and self._last in addresses):
            return
        # A saved page has only the size that its browser chose.
        choices = list(filter(None, (self._found(address) for address in addresses)))
        if found := next((c for c in choices if not c.failure), choices[0] if choices else None):
            self._last, own = addresses[0], [given.get("alt", ""), given.get("title", "")]
            self._open[-1].pictures.append(own)
            self.flow.picture(found, own)

    def _found(self, address: str) -> Found | None:
        if address[:5].lower() != "data:":
            return self._resolve(address)
        header, _, text = address.partition(",")
        is_base64 = header.lower().endswith(";base64")
        try:
            return Found(
                base64.b64decode(unquote(text) + "==") if is_base64 else unquote_to_bytes(text)
            )
        except ValueError:
            return Found(failure=Failure("corrupt_image", "The embedded picture is cut short."))


def decoded(data: bytes) -> str:
    return str(from_bytes(data).best() or "")


def of_html(text: str, resolve: Resolve) -> Iterator[Found]:
    page = _Page(resolve)
    page.feed(text)
    page.close()
    return iter(page.flow)


def words_of(html: str) -> str:
    page = _Page(lambda address: None)
    page.feed(html)
    return "".join(page.pieces)


def of_markdown(text: str, resolve: Resolve) -> Iterator[Found]:
    return of_html(_as_html(text), resolve)


def of_notebook(text: str, resolve: Resolve) -> Iterator[Found]:
    pieces = []
    for cell in json.loads(text)["cells"]:
        source = "".join(cell.get("source", ""))
        if cell.get("cell_type") == "markdown":
            html = _as_html(source)
            for name, forms in (cell.get("attachments") or {}).items():
                for written in {name, quote(name)}:
                    html = html.replace(f'"attachment:{written}"', f'"{_data_address(forms)}"')
            pieces.append(html)
        for forms in (output.get("data", {}) for output in cell.get("outputs", ())):
            if address := _data_address(forms):
                pieces.append(f'<img src="{address}" alt="{escape(source)}">')
            else:
                pieces.append(f"<div>{''.join(forms.get('text/html', ''))}</div>")
    return of_html("".join(pieces), resolve)


def _as_html(markdown: str) -> str:
    parser = MarkdownIt().enable("table")
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # nothing is shown
    # Wikis embed a picture as ![[name|width]].
    return str(
        parser.render(re.sub(r"!\[\[([^]|\n]+\.\w+)(?:\|[^]\n]*)?\]\]", r"![](<\1>)", markdown))
    )


def _data_address(forms: dict[str, str | list[str]]) -> str:
    if not (kind := next((kind for kind in _IMAGE_TYPES if kind in forms), None)):
        return ""
    text = "".join(forms[kind])
    if kind.endswith("xml"):
        text = base64.b64encode(text.encode()).decode()
    return f"data:{kind};base64,{escape(''.join(text.split()))}"
