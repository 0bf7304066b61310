"""Turn a model's Markdown into blocks. Joined again, they are its text to the letter."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from describe_batch.document.model import Block, Box, Control, Kind, Line, Page, Word

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_KINDS: dict[str, Kind] = {
    "heading_open": "heading",
    "table_open": "table",
    "fence": "code",
    "code_block": "code",
}
_TABLE_HEADER_LINES = 2
_WORD = re.compile(r"([ \t]*)(\[[x ]\](?!\S)|\S+)")
_CONTROLS: dict[str, Control] = {"[x]": "on", "[ ]": "off"}


def unparsed(text: str, number: int = 1) -> Page:
    return Page(number, (Block("unparsed", text),) if text else ())


def parsed(page: Page) -> Page:
    if not any(block.kind == "unparsed" for block in page.blocks):
        return page
    return Page(page.number, tuple(blocks_of(page.text)))


def blocks_of(text: str, box: Box | None = None, with_words: bool = True) -> Iterator[Block]:
    """`box` is the part of the page that the model was shown."""
    tokens: list[Token] = []
    _parser().block.parse(text, _parser(), {}, tokens)
    lines = text.split("\n")
    starts = {t.map[0]: place for place, t in enumerate(tokens) if t.level == 0 and t.map}
    edges = sorted({0, *starts, len(lines)})
    before = "\n\n"
    for start, stop in pairwise(edges):
        source = "\n".join(lines[start:stop])
        if not (kept := source.rstrip()):
            before += f"{source}\n"
            continue
        kind = _KINDS.get(tokens[starts[start]].type, "text") if start in starts else "text"
        rows: list[list[str]] = []
        if with_words and kind == "table":
            rows = _rows(tokens, starts[start])
        elif with_words:
            rows = [[line] for line in kept.split("\n")]
        own = tuple(Line(tuple(words_of(cell, kind) for cell in row)) for row in rows)
        yield Block(kind, kept, box, own, _TABLE_HEADER_LINES if kind == "table" else 0, before)
        before = source[len(kept) :] + "\n"


def words_of(text: str, kind: Kind) -> tuple[Word, ...]:
    """Of one line or cell. Outside code, `[x]` and `[ ]` are controls."""
    return tuple(
        Word(word, spaces=len(spaces), control=None if kind == "code" else _CONTROLS.get(word))
        for spaces, word in _WORD.findall(text)
    )


def _rows(tokens: list["Token"], place: int) -> list[list[str]]:
    rows: list[list[str]] = []
    while (token := tokens[place]).type != "table_close":
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(token.content)
        place += 1
    return rows


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # In a transcription, a line over dashes is no heading and a tag is no markup.
    return MarkdownIt().enable("table").disable(["lheading", "html_block", "reference"])
