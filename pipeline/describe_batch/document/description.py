"""Give a reading a title and a few sentences. They say only what is sure."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, takewhile

from describe_batch.document.doubts import PARTIAL_DIAGRAM
from describe_batch.document.markdown import cell_text, lines_with_text
from describe_batch.document.model import Block, Control, Kind, Line, Reading, Word
from describe_batch.document.title import LONGEST_TITLE, own_title

ERROR_LINE = re.compile(
    r"\b(?:ERR|E)_[A-Z\d_]+|\w(?:Error|Exception)\b:|\b(?:ERROR|FATAL|PANIC)\b"
    r"|^(?:[Ee]rror|fatal|panic)\b(?! rate)|\b(?:failed|denied|timed out|error (?:has )?occurred)\b"
)
_BETWEEN_SENTENCES = re.compile(r"(?<=[.?!]) (?=[A-Z])")
_SENTENCE = re.compile(r"[A-Z]\S*(?: \S+){4,}(?<![.…])[.?!]")
_LABEL = re.compile(r"\S+(?: \S+){0,2}:")
_PROMPT = re.compile(r"(?:\S+@\S+ ?[$#%]|PS \S+>|[A-Z]:\\\S*>|\$|>>>) ?(\w.*)", re.A)
_VALUE = re.compile(r"[^\w-]?(-?\d[\d,]*(?:\.\d+)?)%?")
_MOST_NAMED = 6
_NAMED_IN_A_TITLE = 3
_MOST_ERRORS = 2
_LONGEST_QUOTE = 160  # characters
_FEWEST_ROWS = 3
_NEARLY_ALL = 0.8  # of its text
_SAME_SIZE = 1.15  # times as tall, at most
_BESIDE_A_CHART = 12  # blocks, of a picture that is one chart


def title_of(reading: Reading) -> str | None:
    """The picture's own, or else what most of it is."""
    blocks = _first_blocks(reading)
    return own_title(blocks) or _title_by_content(blocks)


def description_of(reading: Reading) -> str:
    if not (blocks := _first_blocks(reading)):
        return ""
    everything = [block for page in reading.pages for block in page.blocks]
    subject, title = _subject(reading, blocks), own_title(blocks)
    is_partial = any(warning.code == PARTIAL_DIAGRAM for warning in reading.warnings)
    sentences = [f"{subject}."]
    if title and _is_sure(word for block in blocks for word in block.words if word.is_in_title):
        sentences.append(f'It shows "{title}".')
    sentences += [*_messages(everything, title), *_contents(blocks)]
    if names := _nodes(everything):
        is_whole = not is_partial and all(
            _is_sure(line.words) for line in _lines(everything, "diagram")
        )
        sentences.append(f"{'It connects' if is_whole else 'Its labels include'} {_listed(names)}.")
    sentences += _drawn(everything)
    if is_partial:
        sentences.append("Some of its lines could not be followed.")
    return " ".join(sentences)


def _first_blocks(reading: Reading) -> Sequence[Block]:
    return next((page.blocks for page in reading.pages if page.blocks), ())


def _subject(reading: Reading, blocks: Sequence[Block]) -> str:
    if _lines(blocks, "time"):
        return "A recording with text"
    if len(reading.pages) > 1:
        return "Several pages of text"
    if _lines(blocks, "diagram"):
        return "A diagram"
    if _only_chart(blocks):
        return "A chart"
    if _command(blocks):
        return "A terminal session"
    if _is_mostly(blocks, "code", _NEARLY_ALL) and len(_lines(blocks, "code")) > _FEWEST_ROWS:
        return "Monospaced text"
    return "An image with text"


def _title_by_content(blocks: Sequence[Block]) -> str | None:
    if names := _nodes(blocks):
        return _fitted("Diagram with ", names[:_NAMED_IN_A_TITLE])
    if command := _command(blocks):
        return _fitted("Terminal: ", [command]) or _fitted("Terminal: ", command.split()[:1])
    tables = (block for block in blocks if block.kind == "table")
    if _is_mostly(blocks, "table") and (
        columns := _columns(max(tables, key=lambda b: len(b.text)))
    ):
        return _fitted("Table of ", columns[: _NAMED_IN_A_TITLE + 1])
    options = [label for _, label in _controls([b for b in blocks if b.kind != "table"])]
    if len(options) > 1:
        return _fitted("Options: ", options[: _NAMED_IN_A_TITLE - 1])
    return None


def _fitted(start: str, names: list[str]) -> str | None:
    """With as many whole names as a title has room for."""
    titles = (start + ", ".join(names[:count]) for count in range(len(names), 0, -1))
    return next((title for title in titles if len(title) <= LONGEST_TITLE), None)


def _messages(blocks: Sequence[Block], title: str | None) -> Iterator[str]:
    lines = [
        piece.strip()
        for block in blocks
        if block.kind in ("text", "heading", "code", "fields") and _is_sure(block.words)
        if not any(word.control for word in block.words)
        for text, line in lines_with_text(block)
        if not line or _is_one_text(line)
        for piece in (_BETWEEN_SENTENCES.split(text) if len(text) > _LONGEST_QUOTE else [text])
        if piece != title and len(piece) <= _LONGEST_QUOTE and not _LABEL.fullmatch(piece)
    ]
    if errors := list(dict.fromkeys(filter(ERROR_LINE.search, lines))):
        yield from (f'One line reads "{line}".' for line in errors[-_MOST_ERRORS:])
    elif sentence := next((own for own in _sentences(blocks) if own != title), None):
        yield f'One sentence reads "{sentence}"'


def _sentences(blocks: Sequence[Block]) -> Iterator[str]:
    """Of running text: no row of fields or buttons, and no control's label."""
    for words in (line.words for line in _lines(blocks, "text") if _is_one_text(line)):
        if _is_sure(words) and not any(word.control or word.spaces > 1 for word in words):
            pieces = _BETWEEN_SENTENCES.split(cell_text(words))
            yield from (p for p in pieces if _SENTENCE.fullmatch(p) and len(p) <= _LONGEST_QUOTE)


def _is_one_text(line: Line) -> bool:
    """A heading or a timestamp that was joined to a paragraph has letters of another size."""
    boxes = [word.box for word in line.words if word.box]
    if all(a.left < b.left for a, b in pairwise(boxes)):  # it is not wrapped
        return True
    heights = [box.bottom - box.top for box in boxes]
    return max(heights) <= _SAME_SIZE * min(heights)


def _is_sure(words: Iterable[Word]) -> bool:
    return all(word.is_sure for word in words)


def _contents(blocks: Sequence[Block]) -> Iterator[str]:
    headers = (_columns(block) for block in blocks if block.kind == "table")
    if columns := next(filter(None, headers), None):
        yield f"A table's columns include {_listed(columns)}."
    if chart := _only_chart(blocks):
        yield from _extremes(chart)
    if labels := [label for state, label in _controls(blocks) if state == "on"]:
        yield f"On or selected: {_listed(labels)}."


def _drawn(blocks: Sequence[Block]) -> Iterator[str]:
    targets = (line.cells[0] for line in _lines(blocks, "mark"))
    pointed = (cell_text(words) for words in targets if _is_sure(words))
    if short := [text for text in pointed if len(text) <= _LONGEST_QUOTE]:
        yield f"Pointed out is {_listed(short)}."
    for kind in dict.fromkeys(cell_text(line.cells[0]) for line in _lines(blocks, "barcode")):
        yield f"It has a {kind.replace('Barcode', 'barcode')}."


def _lines(blocks: Sequence[Block], kind: Kind) -> list[Line]:
    return [line for block in blocks if block.kind == kind for line in block.lines]


def _is_mostly(blocks: Sequence[Block], kind: Kind, share: float = 1 / 2) -> bool:
    own = sum(len(block.text) for block in blocks if block.kind == kind)
    return own > share * sum(len(block.text) for block in blocks)


def _nodes(blocks: Sequence[Block]) -> list[str]:
    ends = (cell for line in _lines(blocks, "diagram") for cell in line.cells[:3:2])
    return list(dict.fromkeys(map(cell_text, filter(_is_sure, ends))))


def _command(blocks: Sequence[Block]) -> str | None:
    """The first that was typed at a prompt."""
    typed = (_PROMPT.match(cell_text(line.words)) for line in _lines(blocks, "code"))
    match = next(filter(None, typed), None)
    return match[1] if match and _is_mostly(blocks, "code") else None


def _only_chart(blocks: Sequence[Block]) -> Block | None:
    """A dashboard's tiles can pass for one, but have much else beside them."""
    charts = [block for block in blocks if block.kind == "chart"]
    is_alone = len(charts) == 1 and len(blocks) <= _BESIDE_A_CHART
    return charts[0] if is_alone and len(charts[0].lines) >= _FEWEST_ROWS else None


def _columns(table: Block) -> list[str]:
    """Its header's names, unless that row could as well be data."""
    header_rows = table.header_lines - 1
    header, body = table.lines[header_rows - 1].cells, table.lines[header_rows:]
    cells = [cell for cell in header if cell and not cell[0].control]
    names = list(map(cell_text, cells))
    below = {cell_text(cell) for line in body for cell in line.cells}
    are_names = all(name[0].isalpha() and not re.search(r"[\d@:=]", name) for name in names)
    is_large = len(table.lines) >= _FEWEST_ROWS and len(names) >= _FEWEST_ROWS
    if not (is_large and are_names and all(map(_is_sure, cells))) or below & {*names}:
        return []
    if not any(map(_has_figures, zip(*(line.cells for line in body), strict=True))):
        return []  # a grid of buttons or folders has words in every row
    # A row of tabs over a table passes for its header, but has no column under each of them.
    filled = {n for line in body for n, cell in enumerate(line.cells) if cell}
    return names if all(n in filled for n, cell in enumerate(header) if cell) else []


def _has_figures(column: Sequence[Sequence[Word]]) -> bool:
    return sum(any(map(str.isdigit, cell_text(cell))) for cell in column) > len(column) / 2


def _controls(blocks: Sequence[Block]) -> Iterator[tuple[Control, str]]:
    """The state and label of each that has one."""
    for cell in (cell for block in blocks for line in block.lines for cell in line.cells):
        for place, word in enumerate(cell):
            rest = cell[place + 1 :]
            label = list(takewhile(lambda w: w.spaces < 2 and not w.control, rest))
            if word.control and label and _is_sure(label) and not label[-1].text.endswith(":"):
                yield word.control, cell_text(label)


def _extremes(chart: Block) -> Iterator[str]:
    """Only of a single series whose values are all plain numbers."""
    rows = [list(map(cell_text, line.cells)) for line in chart.lines]
    values = [match for row in rows if len(row) == 2 and (match := _VALUE.fullmatch(row[1]))]
    if len(values) == len(rows) and not chart.doubtful_words:
        numbers = [float(match[1].replace(",", "")) for match in values]
        low, high = (rows[numbers.index(pick(numbers))] for pick in (min, max))
        yield f"Its printed values run from {low[1]} ({low[0]}) to {high[1]} ({high[0]})."


def _listed(names: Iterable[str]) -> str:
    quoted = [f'"{name}"' for name in dict.fromkeys(names) if name]
    return ", ".join(quoted[:_MOST_NAMED]) + (" and more" if quoted[_MOST_NAMED:] else "")
