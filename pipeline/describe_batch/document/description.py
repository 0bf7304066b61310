"""Describe a reading in a few sentences that hold only what its blocks show."""

import re
from collections.abc import Iterator, Sequence

from describe_batch.document.markdown import cell_text
from describe_batch.document.model import WHOLE_PAGE, Block, Box, Page, around

_ERROR_LINE = re.compile(
    r"\b(?:ERR|E)_[A-Z\d_]+|\w(?:Error|Exception)\b:|\b(?:ERROR|FATAL|PANIC)\b"
    r"|^(?:[Ee]rror|fatal|panic)\b(?! rate)|\b(?:failed|denied|timed out)\b"
)
_MAX_REGIONS, _MAX_ERRORS, _MAX_QUOTE = 6, 2, 160


def description_of(pages: Sequence[Page]) -> str:
    if not (blocks := next((page.blocks for page in pages if page.blocks), None)):
        return ""
    headings = [block for block in blocks if block.kind == "heading"]
    heading = max(headings, key=_height).text if headings else ""
    subject = f"The first of {len(pages)} pages or frames," if len(pages) > 1 else "An image"
    sentences = [f'{subject} headed "{heading}".' if heading else f"{subject} with text."]
    if regions := list(_regions(blocks))[:_MAX_REGIONS]:
        sentences.append(f"It has {'; '.join(regions)}.")
    errors = [
        line.strip()
        for block in blocks
        if block.kind != "table"
        for line in block.text.splitlines()
        if _ERROR_LINE.search(line) and line != heading and len(line) <= _MAX_QUOTE
    ]
    sentences += [f'A line about an error reads "{line}".' for line in errors[-_MAX_ERRORS:]]
    return " ".join(sentences)


def _height(block: Block) -> float:
    return block.box.bottom - block.box.top if block.box else 0


def _regions(blocks: Sequence[Block]) -> Iterator[str]:
    for block in blocks:
        lines = len(block.lines)
        if block.kind == "table":
            names = ", ".join(filter(None, map(cell_text, block.lines[0].cells)))
            rows = _count(lines - 1, "row")
            yield f"a table of {rows} {_place([block])}, with the columns {names}"
        elif block.kind == "chart":
            yield f"a chart of {lines} categories {_place([block])}"
        elif block.kind == "code" and lines > 1:
            yield f"{lines} lines of monospaced text {_place([block])}"
    if fields := [block for block in blocks if block.kind == "fields"]:
        count = sum(len(block.lines) for block in fields)
        yield f"{_count(count, 'labelled value')} {_place(fields)}"


def _place(blocks: Sequence[Block]) -> str:
    box: Box = around(block.box for block in blocks) or WHOLE_PAGE
    across = ("left", "", "right")[min(int(1.5 * (box.left + box.right)), 2)]
    down = ("top", "", "bottom")[min(int(1.5 * (box.top + box.bottom)), 2)]
    return f"at the {f'{down} {across}'.strip() or 'centre'}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
