"""Describe a reading in a few sentences that hold only what its blocks show."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from describe_batch.document.markdown import cell_text
from describe_batch.document.model import Block, Control, Page

_ERROR_LINE = re.compile(
    r"\b(?:ERR|E)_[A-Z\d_]+|\w(?:Error|Exception)\b:|\b(?:ERROR|FATAL|PANIC)\b"
    r"|^(?:[Ee]rror|fatal|panic)\b(?! rate)|\b(?:failed|denied|timed out|error (?:has )?occurred)\b"
)
_BETWEEN_SENTENCES = re.compile(r"(?<=[.?!]) (?=[A-Z])")
_PROMPT = re.compile(r"(?:\S+@\S+|PS \S+|[A-Z]:\\\S*)? ?[$>#%] \w|>>> |Traceback \(most", re.A)
_BUTTONS = re.compile(r"(?:(?:OK|Cancel|Yes|No|Close|Retry|Try again|Apply|Save|Delete)\b\s*){2,}")
_VALUE = re.compile(r"[^\w-]?(-?\d[\d,]*(?:\.\d+)?)%?")
_TITLE_BAR, _TOP_OF_A_CHART = 0.07, 0.2  # shares of the page's height
_MOST_NAMED, _MOST_ERRORS, _LONGEST_QUOTE, _DIALOG_CHARS = 6, 2, 160, 500


def description_of(pages: Sequence[Page]) -> str:
    if not (blocks := next((page.blocks for page in pages if page.blocks), None)):
        return ""
    title, subject = _title(blocks), _subject(blocks)
    subject += f' headed "{title}"' if title else ""
    subject += f", the first of {len(pages)} pages or frames" if len(pages) > 1 else ""
    return " ".join([f"{subject}.", *_messages(blocks, title), *_contents(blocks)])


def _subject(blocks: Sequence[Block]) -> str:
    def share(*kinds: str) -> float:
        return sum(len(block.text) for block in blocks if block.kind in kinds) / len(text)

    text = "\n".join(block.text for block in blocks)
    if share("chart"):
        return "A chart" if len(blocks) < 20 else "A screen with a chart"
    if 2 * share("code") > 1:
        is_terminal = any(map(_PROMPT.match, text.splitlines()))
        return "A terminal session" if is_terminal else "A listing of code or output"
    if 2 * share("table") > 1:
        return "A screen with a table"
    if len(list(_controls(blocks))) > 1 or 3 * share("fields") > 1:
        return "A form or settings screen"
    if len(text) < _DIALOG_CHARS and any(map(_BUTTONS.fullmatch, text.splitlines()[-2:])):
        return "A dialog"
    prose = sum(len(line) for line in text.splitlines() if len(line.split()) > 12)
    return "A page of prose" if 2 * prose > len(text) else "An image with text"


def _title(blocks: Sequence[Block]) -> str:
    """A chart's opening text, the largest heading, or a lone line where a window's title is."""
    first, headings = blocks[0], [block for block in blocks if block.kind == "heading"]
    line, top = first.text.partition("\n")[0], first.box.top if first.box else 1
    is_wordy = first.kind in ("text", "heading") and sum(map(str.isalpha, line)) > 3
    if is_wordy and top < _TOP_OF_A_CHART and any(block.kind == "chart" for block in blocks[:6]):
        return line if len(line) <= _LONGEST_QUOTE else ""
    if headings:
        return max(headings, key=lambda b: b.box.bottom - b.box.top if b.box else 0).text
    is_alone = len(blocks) > 1 and line == first.text and "  " not in line and len(line) < 60
    return line if is_wordy and is_alone and top < _TITLE_BAR else ""


def _messages(blocks: Sequence[Block], title: str) -> Iterator[str]:
    lines = [
        piece.strip()
        for block in blocks
        if block.kind != "table"
        for line in block.text.splitlines()
        for piece in (_BETWEEN_SENTENCES.split(line) if len(line) > _LONGEST_QUOTE else [line])
        if piece != title and len(piece) <= _LONGEST_QUOTE
    ]
    if errors := list(filter(_ERROR_LINE.search, lines)):
        yield from (f'A line about an error reads "{line}".' for line in errors[-_MOST_ERRORS:])
    elif sentences := [line for line in lines if len(line.split()) > 4 and line[-1] in ".?!"]:
        yield f'One sentence reads "{sentences[0]}"'


def _contents(blocks: Sequence[Block]) -> Iterator[str]:
    for table in [block for block in blocks if block.kind == "table"][:2]:
        header_rows = table.header_lines - 1
        names = _listed(list(map(cell_text, table.lines[header_rows - 1].cells)), 12)
        rows = len(table.lines) - header_rows
        yield f"It has a table of {rows} row{'s' * (rows != 1)} under {names}."
    for chart in [block for block in blocks if block.kind == "chart"][:2]:
        yield from _extremes(chart)
    fields = [line for block in blocks if block.kind == "fields" for line in block.lines]
    if labels := [cell_text(line.cells[0]).rstrip(":：") for line in fields if all(line.cells)]:
        yield f"It has values for {_listed(labels)}."
    controls = list(_controls(blocks))
    for state in "on", "off":
        if labels := [label for own, label in controls if own == state]:
            yield f"{state.title()}: {_listed(labels)}."


def _controls(blocks: Sequence[Block]) -> Iterator[tuple[Control, str]]:
    """The state and label of each that has one."""
    for cell in (cell for block in blocks for line in block.lines for cell in line.cells):
        for place, word in enumerate(cell):
            rest = cell[place + 1 :]
            if word.control and (label := list(takewhile(lambda w: w.spaces < 2, rest))):
                yield word.control, cell_text(label)


def _extremes(chart: Block) -> Iterator[str]:
    """Only of a first series that every category has, and whose values are all plain numbers."""
    rows = [list(map(cell_text, line.cells)) for line in chart.lines]
    values = [match for row in rows if (match := _VALUE.fullmatch(row[1]))]
    if len(values) == len(rows) and len({len(row) for row in rows}) == 1:
        ranked = sorted(
            zip(values, rows, strict=True), key=lambda v: float(v[0][1].replace(",", ""))
        )
        (_, low), (_, high) = ranked[0], ranked[-1]
        series = " in the first series" * (len(low) > 2)
        yield (
            f"Of {len(rows)} categories, the printed values{series} run from "
            f"{low[1]} ({low[0]}) to {high[1]} ({high[0]})."
        )


def _listed(names: list[str], most: int = _MOST_NAMED) -> str:
    quoted = [f'"{name}"' for name in dict.fromkeys(names) if name]
    return ", ".join(quoted[:most]) + f" and {len(quoted) - most} more" * (len(quoted) > most)
