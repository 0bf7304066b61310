"""The pictures of Markdown pages and notebooks, which are read as HTML."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from html import escape
from urllib.parse import quote

import yaml
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token

from describe_batch.sources.documents.constructs import Constructs
from describe_batch.sources.documents.found import Found, Resolve
from describe_batch.sources.documents.marking import Marks, decoded, encoded, pictures_named_in
from describe_batch.sources.documents.web import IMAGE_TYPES, MAYBE, of_html, refuse_unless_text

_FRONT_MATTER = re.compile(r"\ufeff?(?:(---|\+\+\+)[ \t]*\r?\n(.*?)^\1[ \t]*\r?$)?", re.M | re.S)
_TITLE = re.compile(r"^title\s*[:=](.+)", re.M | re.I)
# Under a component or an admonition, MDX and MkDocs indent what CommonMark would take for code.
_INDENTS_CONTENT = re.compile(r"^[ \t]*(?:<[A-Za-z]|\{\{[<%]|\{%|:::|(?:!!!|\?\?\?\+?|===) )", re.M)
_HOLDS_NO_MARKDOWN = re.compile(r"<(?:[!?]|(?:script|pre|style|textarea)\b)", re.I)
_HOLDS_MARKDOWN = re.compile(
    r"\{(?!code|sourcecode|literal|parsed-literal|math|mermaid)[\w-]{2,}\}"
)
_DIRECTIVE_LINE = re.compile(r"^[ \t]*(?::{3,}.*|:[\w-]+:(?: .*)?)$", re.M)


def of_markdown(data: bytes, resolve: Resolve) -> Iterator[Found]:
    refuse_unless_text(data.decode(errors="replace"))
    marks = Marks(source := decoded(data))
    front = _FRONT_MATTER.match(source)
    assert front
    body = encoded(Constructs(marks).rewritten(source, front.end())).decode(errors="replace")
    matter = encoded(front[2] or "").decode(errors="replace")
    covers = (f'<img src="{escape(name)}" {MAYBE}>' for name in pictures_named_in(matter))
    return marks.with_copy(of_html(_as_html(body) + "".join(covers), resolve, _title_in(matter)))


def of_notebook(data: bytes, resolve: Resolve) -> Iterator[Found]:
    pieces = []
    for cell in json.loads(data.decode("utf-8-sig", "replace"))["cells"]:
        source = "".join(cell.get("source", ""))
        if cell.get("cell_type") == "markdown":
            html = _as_html(Constructs(Marks(source)).rewritten(source))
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


def _title_in(front_matter: str) -> str:
    """Only its line is parsed, since a template elsewhere makes the whole no YAML."""
    if not (line := _TITLE.search(front_matter)):
        return ""
    with suppress(yaml.YAMLError, ValueError):
        if isinstance(title := yaml.safe_load(line[1]), str):
            return title
    return line[1].strip()


def _as_html(markdown: str) -> str:
    parser = MarkdownIt().enable("table")
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # nothing is shown
    if _INDENTS_CONTENT.search(markdown):
        parser.disable("code")
        ends = {"alt": ["paragraph", "reference", "blockquote"]}
        parser.block.ruler.at("html_block", _raw_block, ends)  # type: ignore[arg-type]
    markdown = _DIRECTIVE_LINE.sub("", markdown.replace("\r\n", "\n"))
    tokens = list(map(_unfenced, parser.parse(markdown)))
    return str(parser.renderer.render(tokens, parser.options, {}))


def _unfenced(token: Token) -> Token:
    """MyST fences its admonitions, tabs and grids as it does code."""
    if token.type == "fence" and _HOLDS_MARKDOWN.match(token.info.strip()):
        return Token("html_block", "", 0, content=_as_html(token.content))
    return token


def _raw_block(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Markdown is read inside other tags, as MDX reads it. Those tags are then inline HTML."""
    start = state.bMarks[line] + state.tShift[line]
    return bool(_HOLDS_NO_MARKDOWN.match(state.src, start)) and html_block(state, line, end, silent)


def _data_address(forms: dict[str, str | list[str]]) -> str:
    if not (kind := next((kind for kind in IMAGE_TYPES if kind in forms), None)):
        return ""
    text = "".join(forms[kind])
    if kind.endswith("xml"):
        text = base64.b64encode(text.encode()).decode()
    return f"data:{kind};base64,{escape(''.join(text.split()))}"
