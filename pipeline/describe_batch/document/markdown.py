"""Write lines of words as a block of Markdown."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import NamedTuple

from describe_batch.document.model import Block, Box, Kind, Line, Word, around


def written(kind: Kind, lines: Sequence[Line], header_rows: int = 0, before: str = "\n\n") -> Block:
    words = [word for line in lines for word in line.words]
    texts = [_line_text(kind, line) for line in lines]
    if kind == "table":
        # Markdown takes one row above the rule, so any further header rows stand under it.
        texts.insert(1, _row(["---"] * len(lines[0].cells)))
    return Block(
        kind,
        "\n".join(texts),
        around(word.box for word in words),
        tuple(lines),
        header_lines=max(header_rows, 1) + 1 if kind == "table" else 0,
        before=before,
        doubtful_words=tuple(word.text for word in words if word.is_doubtful),
    )


def placed_lines(block: Block) -> list[tuple[str, Box | None]]:
    """Each line of a block's text, with its own box if its words have one, else the block's."""
    texts, boxes = block.text.split("\n"), [line.box for line in block.lines]
    if block.kind == "table":
        boxes[1:1] = boxes[:1]  # the rule under the header
    if len(boxes) != len(texts) or not any(boxes):
        boxes = [block.box] * len(texts)
    return list(zip(texts, boxes, strict=True))


class WordSpan(NamedTuple):
    start: int
    stop: int
    word: Word


def lines_with_text(block: Block) -> list[tuple[str, Line | None]]:
    """Each line of a block's text, with its words if it has any."""
    texts, lines = block.text.split("\n"), list[Line | None](block.lines)
    if block.kind == "table":
        lines.insert(1, None)  # the rule under the header
    return list(zip(texts, lines if len(lines) == len(texts) else repeat(None), strict=False))


def word_spans(text: str, line: Line | None, kind: Kind) -> list[WordSpan]:
    """Where a line's words stand in its text. What lies between them is spacing or markup."""
    spans, stop = list[WordSpan](), 0
    for word in line.words if line else ():
        spelt = escaped(word.text, kind)
        if (start := text.find(spelt, stop)) >= 0:
            spans.append(WordSpan(start, stop := start + len(spelt), word))
    return spans


def escaped(text: str, kind: Kind) -> str:
    return text.replace("|", r"\|") if kind == "table" else text


def cell_text(words: Iterable[Word]) -> str:
    return _spaced(words).lstrip(" ")


def _line_text(kind: Kind, line: Line) -> str:
    if kind == "code":
        return _spaced(line.words)
    cells = list(map(cell_text, line.cells))
    if kind == "table":
        return _row(escaped(cell, kind) for cell in cells)
    if kind == "diagram" and len(cells) == 4:
        return " ".join(cells[:3]) + (f": {cells[3]}" if cells[3] else "")
    if kind == "mark" and len(cells) == 2:
        return f"Pointed out: {cells[0]}" + (f" ({cells[1]})" if cells[1] else "")
    if kind in ("fields", "barcode") and len(cells) == 2 and all(cells):
        return (" " if cells[0].endswith((":", "：", "=")) else ": ").join(cells)
    return (" " if kind == "chart" else "  ").join(filter(None, cells))


def _spaced(words: Iterable[Word]) -> str:
    return "".join(" " * word.spaces + word.text for word in words)


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
