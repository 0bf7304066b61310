"""Find the cells of the tables that Markdown, reStructuredText and AsciiDoc write as text."""

import re
from collections.abc import Iterator

Row = list[re.Match[str]]
"""The first group of each is a cell's text."""

_LINE = re.compile("^.*$", re.M)
_RULE = re.compile(r"[-=:|+ \t\r]*")
_OF_A_SIMPLE_TABLE = re.compile(r" *=+(?: +=+)+\s*")
_AFTER_A_BAR = re.compile(r"\|[ \t`]*([^|\n]*)")
_BETWEEN_SPACES = re.compile(r"(\S+(?: \S+)*)")
_LIST_TABLE = re.compile(r"(?:^[ \t]*\* -.*\n(?:[ \t]+(?!\* -)\S.*\n?|\s*?\n)*)+", re.M)
_ITS_CELL = re.compile(r"^[ \t]*(?:\* )?-(?!\S)[ \t`]*(.*)", re.M)
_ASCIIDOC_TABLE = re.compile(r"^\|===+\s*\n(?P<cells>(?s:.*?))^\|===", re.M)
_BLANK_LINE = re.compile(r"\n\s*\n|\Z")


def rows_in(text: str) -> Iterator[Row]:
    """Table by table, with an empty row between two."""
    yield from _on_their_lines(text)
    for table in _LIST_TABLE.finditer(text):
        cells = list(_ITS_CELL.finditer(text, *table.span()))
        firsts = [n for n, cell in enumerate(cells) if cell[0].lstrip().startswith("*")]
        yield from _in_rows_of(cells, firsts[1] if firsts[1:] else len(cells))
    for table in _ASCIIDOC_TABLE.finditer(text):
        start, stop = table.span("cells")
        header = _BLANK_LINE.split(table["cells"], maxsplit=1)[0]
        yield from _in_rows_of(list(_AFTER_A_BAR.finditer(text, start, stop)), header.count("|"))


def _on_their_lines(text: str) -> Iterator[Row]:
    is_simple = False
    for line in _LINE.finditer(text):
        if _RULE.fullmatch(line[0]):
            is_simple = bool(line[0] and (is_simple or _OF_A_SIMPLE_TABLE.fullmatch(line[0])))
        elif is_simple or line[0].lstrip().startswith("|"):
            cell = _BETWEEN_SPACES if is_simple else _AFTER_A_BAR
            yield list(cell.finditer(text, *line.span()))
        else:
            yield []


def _in_rows_of(cells: Row, columns: int) -> Iterator[Row]:
    yield []
    for start in range(0, len(cells), max(columns, 1)):
        yield cells[start : start + columns]
