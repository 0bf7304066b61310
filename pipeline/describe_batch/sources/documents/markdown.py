"""The pictures of Markdown pages and notebooks, which are read as HTML."""

import base64
import json
import re
from collections.abc import Iterator
from html import escape
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block

from describe_batch.sources.documents.found import Found, Resolve
from describe_batch.sources.documents.web import IMAGE_TYPES, of_html, refuse_unless_text

_WIKI_EMBED = re.compile(r"!\[\[([^]|\n]+\.\w+)(?:\|[^]\n]*)?\]\]")
_DIRECTIVE = re.compile(
    r"^([ \t]*)(:{3,}|`{3,})\{(?:image|figure)\}[ \t]+([^\n]+?)[ \t]*\n(.*?)^[ \t]*\2[ \t]*$",
    re.M | re.S,
)
_OPTION = re.compile(r"^[ \t]*:([\w-]+):(.*)\n", re.M)
# Under a component or an admonition, MDX and MkDocs indent what CommonMark would take for code.
_INDENTS_CONTENT = re.compile(r"^[ \t]*(?:<[A-Za-z]|(?:!!!|\?\?\?\+?|===) )", re.M)
_HOLDS_NO_MARKDOWN = re.compile(r"<(?:[!?]|(?:script|pre|style|textarea)\b)", re.I)


def of_markdown(data: bytes, resolve: Resolve) -> Iterator[Found]:
    text = data.decode("utf-8-sig", "replace")
    refuse_unless_text(text)
    return of_html(_as_html(text), resolve)


def of_notebook(data: bytes, resolve: Resolve) -> Iterator[Found]:
    pieces = []
    for cell in json.loads(data.decode("utf-8-sig", "replace"))["cells"]:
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
    markdown = _DIRECTIVE.sub(_as_image, markdown.replace("\r\n", "\n"))
    if _INDENTS_CONTENT.search(markdown):
        parser.disable("code")
        ends = {"alt": ["paragraph", "reference", "blockquote"]}
        parser.block.ruler.at("html_block", _raw_block, ends)  # type: ignore[arg-type]
    return str(parser.render(_WIKI_EMBED.sub(r"![](<\1>)", markdown)))


def _raw_block(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Markdown is read inside other tags, as MDX reads it. Those tags are then inline HTML."""
    start = state.bMarks[line] + state.tShift[line]
    return bool(_HOLDS_NO_MARKDOWN.match(state.src, start)) and html_block(state, line, end, silent)


def _as_image(directive: re.Match[str]) -> str:
    """MyST's, with its caption after it."""
    indent, _, address, body = directive.groups()
    alt = dict(_OPTION.findall(body)).get("alt", "").strip()
    return f"{indent}![{alt}](<{address}>)\n\n{_OPTION.sub('', body)}"


def _data_address(forms: dict[str, str | list[str]]) -> str:
    if not (kind := next((kind for kind in IMAGE_TYPES if kind in forms), None)):
        return ""
    text = "".join(forms[kind])
    if kind.endswith("xml"):
        text = base64.b64encode(text.encode()).decode()
    return f"data:{kind};base64,{escape(''.join(text.split()))}"
