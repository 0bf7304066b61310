"""Describe a page in a few sentences that hold only what was measured."""

import re
from collections.abc import Iterator

from describe_batch.reader.layout.blocks import Block, is_bolder, letter_height
from describe_batch.reader.shapes import Box

_ERROR_LINE = re.compile(
    r"\b(?:ERR|E)_[A-Z\d_]+|\w(?:Error|Exception)\b:|\b(?:ERROR|FATAL|PANIC)\b"
    r"|^(?:[Ee]rror|fatal|panic)\b(?! rate)|\b(?:failed|denied|timed out)\b"
)
_MAX_REGIONS, _MAX_ERRORS, _MAX_QUOTE = 6, 2, 160


def heading_of(blocks: list[Block]) -> str:
    """The short line that is set clearly larger or bolder than the rest, if there is one."""
    spans = [span for block in blocks for span in block.spans]
    lines = [
        block.spans[0]
        for block in blocks
        if block.kind == "text" and len(block.spans) == 1 and 2 < len(block.text) < 100
    ]
    if not lines or len(spans) < 2:
        return ""
    tallest = max(span.box.height for span in lines)
    line = next(span for span in lines if span.box.height > 0.93 * tallest)
    size = line.box.height / letter_height(spans)
    return line.text if size > 1.25 or (size > 1.05 and is_bolder([line], spans)) else ""


def summarise(blocks: list[Block], size: tuple[int, int], page_count: int) -> str:
    if not blocks:
        return ""
    heading = heading_of(blocks)
    subject = f"The first of {page_count} pages or frames," if page_count > 1 else "An image"
    sentences = [f'{subject} headed "{heading}".' if heading else f"{subject} with text."]
    if regions := list(_regions(blocks, size))[:_MAX_REGIONS]:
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


def _regions(blocks: list[Block], size: tuple[int, int]) -> Iterator[str]:
    def place(group: list[Block]) -> str:
        return _place(Box.around(block.box for block in group), size)

    texts = [block for block in blocks if block.kind == "text"]
    rest = [block.box.left for block in blocks if block.box.right > 0.25 * size[0]]
    side = [b for b in texts if rest and b.box.right < min(rest) and len(b.text.split()) < 40]
    if (entries := sum(len(block.spans) for block in side)) > 2:
        yield f"a side column of {entries} lines on the left"
    for block in blocks:
        lines = block.text.count("\n") + 1
        if block.kind == "table":
            names = ", ".join(filter(None, block.columns))
            rows = _count(lines - 2, "row")
            yield f"a table of {rows} {place([block])}, with the columns {names}"
        elif block.kind == "chart":
            yield f"{lines} labels with numbers above them at differing heights {place([block])}"
        elif block.kind == "code" and lines > 1:
            yield f"{lines} lines of monospaced text {place([block])}"
    if fields := [block for block in blocks if block.kind == "fields"]:
        count = sum(block.text.count("\n") + 1 for block in fields)
        yield f"{_count(count, 'labelled value')} {place(fields)}"
    if prose := [block for block in texts if block not in side and len(block.text) > 40]:
        yield f"{_count(len(prose), 'paragraph')} {place(prose)}"


def _place(box: Box, size: tuple[int, int]) -> str:
    if box.width > 0.7 * size[0] and box.height > 0.7 * size[1]:
        return "across the image"
    across = ("left", "", "right")[min(int(3 * max(box.centre_x, 0) / size[0]), 2)]
    down = ("top", "", "bottom")[min(int(3 * max(box.centre_y, 0) / size[1]), 2)]
    return f"at the {f'{down} {across}'.strip() or 'centre'}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
