"""The pictures of a reStructuredText page, as docutils parses it."""

import re
import sys
from collections.abc import Iterator
from typing import ClassVar

from docutils import nodes
from docutils.core import publish_doctree
from docutils.parsers.rst import Directive, directives

from describe_batch.sources.documents.flow import Flow
from describe_batch.sources.documents.found import Found, Resolve, resolved
from describe_batch.sources.documents.marking import (
    Marks,
    decoded,
    encoded,
    in_its_gap,
    pictures_named_in,
)
from describe_batch.sources.documents.web import refuse_unless_text

_DIRECTIVE = re.compile(
    r"^(?P<indent>[ \t]*(?:(?:[-*+]|[#\d]+\.) +)*)"
    r"\.\. +(?P<defined>\|[^|\n]+\| +)?(?P<name>[\w:-]+?) ?::"
    r"(?P<argument>(?:(?<=image::)|(?<=figure::)) *\r?\n[ \t]+[^\s:]+|(?: [^\r\n]*)?)"
    # An option's value may go on in lines that are indented further.
    r"(?P<options>(?:\r?\n(?P<margin>[ \t]+):[\w-]+:[^\r\n]*"
    r"(?:\r?\n(?P=margin)[ \t]+\S[^\r\n]*)*)*)",
    re.MULTILINE,
)
_SIMPLE_TABLE = re.compile(r"^ *=+(?: +=+)+ *\r?\n.*?^ *=+(?: +=+)+\s*?(?:\n\s*\n|\Z)", re.M | re.S)
_ALT = re.compile(r"\n[ \t]+:alt:[^\r\n]*(?:\r?\n[ \t]+[^\s:][^\r\n]*)*")
_ROLE = re.compile(r":[\w:-]+:`([^`<]+?)\s*(?:<[^`]*>)?`")
_HOLDS_CODE = re.compile(r"code|literal|include|^(?:math|raw|graphviz|mermaid|toctree)$")
_KEPT = {"image", "figure", "replace", "list-table", "table", "unicode"}
_SETTINGS = {
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "line_length_limit": sys.maxsize,
    "doctitle_xform": False,
    "_disable_config": True,
}


class _Holder(Directive):
    """Stands for any of Sphinx's and its extensions' directives, and shows what they hold."""

    has_content = True
    option_spec: ClassVar = None

    def run(self) -> list[nodes.Node]:
        self.state.nested_parse(self.content, self.content_offset, holder := nodes.container())
        return [holder]


directives.register_directive("holder", _Holder)


def pictures(data: bytes, resolve: Resolve) -> Iterator[Found]:
    def plain(directive: re.Match[str]) -> str:
        # A table's columns are fixed, so a picture in one cannot be marked.
        is_in_a_table = any(start < directive.start() < stop for start, stop in tables)
        return directive[0] if is_in_a_table else directive["indent"] + rewritten(directive)

    def rewritten(directive: re.Match[str]) -> str:
        defined, name, argument = (
            directive["defined"] or "",
            directive["name"],
            directive["argument"],
        )
        is_picture = name in ("image", "figure")
        names = [argument.strip()] if is_picture else []
        # A title may mention a file, so another directive has to name nothing but its picture.
        if not is_picture and len(argument.split()) == 1:
            names = pictures_named_in(argument)
        if name == "raw" and argument.strip() == "html":
            return "".join(in_raw_html(directive)) + ".. code::"
        if _HOLDS_CODE.search(name):
            return ".. code::"
        if not any(names):
            return (
                directive[0][len(directive["indent"]) :]
                if name in _KEPT
                else f".. holder::{argument}"
            )
        # A definition is kept, as the text goes on referring to it.
        mark = marks.mark(directive.end() if defined else directive.end("indent"), directive.end())
        address = names[0].replace(" ", "%20")
        alt = "".join(_ALT.findall(directive["options"]))
        return f".. {defined}{'image' if defined else 'figure'}:: {address}#{mark}{alt}"

    def in_raw_html(directive: re.Match[str]) -> Iterator[str]:
        """The HTML stays as it is, and its pictures' text comes before it."""
        margin, start = " " * len(directive["indent"]), directive.end("indent")
        body = re.compile(rf"(?:\s*\n{margin}[ \t][^\r\n]*)*").match(source, directive.end())
        for name in pictures_named_in(body[0] if body else ""):
            yield f".. figure:: {name.replace(' ', '%20')}#{marks.mark(start, start)}\n\n{margin}"

    refuse_unless_text(data.decode(errors="replace"))
    marks = Marks(source := decoded(data))
    tables = [table.span() for table in _SIMPLE_TABLE.finditer(source)]
    text = encoded(_DIRECTIVE.sub(plain, source)).decode("utf-8-sig", "replace")
    text = _ROLE.sub(lambda role: role[1].ljust(len(role[0])), text)  # a table keeps its widths
    tree = publish_doctree(text, settings_overrides=_SETTINGS)
    _add(flow := Flow(), tree, resolve)
    return marks.with_copy(flow)


def _add(flow: Flow, node: nodes.Node, resolve: Resolve) -> None:
    if isinstance(node, nodes.comment | nodes.system_message | nodes.substitution_definition):
        return
    if isinstance(node, nodes.image):
        captions = (n.astext() for n in node.parent.children if isinstance(n, nodes.caption))
        flow.picture(
            in_its_gap(resolved(node["uri"], resolve), node["uri"]),
            [node.get("alt", ""), *captions],
        )
    elif isinstance(node, nodes.paragraph | nodes.title | nodes.term | nodes.field_name):
        flow.paragraph(node.astext(), isinstance(node, nodes.title))
    for child in node.children:
        _add(flow, child, resolve)
