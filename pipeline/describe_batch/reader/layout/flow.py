"""Join consecutive lines into paragraphs and code listings."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median

from describe_batch.reader.layout.blocks import Block, Cell, Cells, is_bolder, is_monospaced, spaced
from describe_batch.reader.layout.geometry import baseline, letter_height
from describe_batch.reader.shapes import Box, Span, Token, text_of_tokens
from describe_batch.reader.spelling import has_cjk

Row = list[Span]

_STARTS_ITEM = re.compile(r"[•·▪◦*–-] |\d+[.)] |\[|\d\d[\d:/-]{4}")
_MAX_BLANK_COLUMNS = 60
_NEXT_LINE, _NEXT_LINE_OF_CODE, _SIDE_BY_SIDE, _FULL_LINE = 2.6, 3, 2.5, 1.5
_SAME_SIZE = 1.35  # times the smaller
_SAME_LEADING, _BLANK_LINE = 1.25, 1.6  # times the usual step between lines
_WORD_ROOM = 1.2  # times the next word's width
_SIDE_BEARING = 0.1  # of a character's width


def flow(pieces: Sequence[Block | Row]) -> list[Block]:
    blocks: list[Block] = []
    for is_block, group in groupby(pieces, key=lambda piece: isinstance(piece, Block)):
        run = list(group)
        if is_block:
            blocks += [piece for piece in run if isinstance(piece, Block)]
        else:
            blocks += _blocks([piece for piece in run if not isinstance(piece, Block)])
    return blocks


def joined(lines: Sequence[Cell]) -> Cell:
    """Undo the wrapping of one paragraph."""
    tokens: list[Token] = []
    for line in filter(None, lines):
        end = "".join(token.text for token in tokens[-1:])
        unbroken = re.search(r"\w-$", end) or (has_cjk(end[-2:]) and has_cjk(line[0].text[:1]))
        tokens += spaced(line, 0 if unbroken else 1)
    return tuple(tokens)


def _blocks(lines: list[Row]) -> Iterator[Block]:
    groups = [[lines[0]]]
    for above, line in pairwise(lines):
        if _belongs(groups[-1], above, line):
            groups[-1].append(line)
        else:
            groups.append([line])
    for is_code, alike in groupby(groups, key=_is_code):
        if is_code:
            yield _code([line for group in alike for line in group])
        else:
            yield from map(_paragraph, alike)


def _spans(lines: list[Row]) -> tuple[Span, ...]:
    return tuple(span for line in lines for span in line)


def _is_code(lines: list[Row]) -> bool:
    fixed = sum(len(span.text) for span in _spans(lines) if span.pitch)
    return fixed >= 14 and is_monospaced(_spans(lines))


def _belongs(group: list[Row], above: Row, line: Row) -> bool:
    sizes = [max(row, key=lambda span: len(span.text)).box.height for row in (above, line)]
    distance = baseline(line) - baseline(above)
    if _is_code(group[-8:]) and is_monospaced([*line, *above, *_spans(group[-8:])]):
        return distance < _NEXT_LINE_OF_CODE * max(sizes) and (
            is_monospaced(line) or len(line[-1].text) < 30
        )
    short = min(len(above[0].text), len(line[0].text)) < 4
    alike = short or (max(sizes) < _SAME_SIZE * min(sizes) and not is_bolder(above, line))
    if len(group) > 1:
        return alike and distance < _SAME_LEADING * (baseline(above) - baseline(group[-2]))
    return alike and distance < _NEXT_LINE * max(sizes)


def _paragraph(lines: list[Row]) -> Block:
    margin = max(line[-1].box.right for line in lines)
    cells = list(map(_on_one_line, lines))
    wrapped = [[cells[0]]]
    for (above, _), (before, cell) in zip(pairwise(lines), pairwise(cells), strict=True):
        box = Box.around(span.box for span in above)
        if _wraps(box, text_of_tokens(before), text_of_tokens(cell), margin):
            wrapped[-1].append(cell)
        else:
            wrapped.append([cell])
    return Block("text", tuple((joined(group),) for group in wrapped), _spans(lines))


def _on_one_line(line: Row) -> Cell:
    first, last = line[0], line[-1]
    close = (
        last.box.left - first.box.right < _SIDE_BY_SIDE * first.box.height
        or first.text.endswith(":")
    )
    spaces = 1 if close and len(line) < 3 else 2
    return tuple(token for span in line for token in spaced(span.tokens, spaces))


def _wraps(box: Box, above: str, text: str, margin: float) -> bool:
    """Whether `text` starts a new line only because its first word did not fit the one above."""
    if has_cjk(above):
        return (
            len(above) > 12
            and box.right > margin - _FULL_LINE * box.height
            and has_cjk(above[-1] + text[0])
            and above[-1] not in "。！？"
        )
    next_word = box.width / len(above) * (len(text.split()[0]) + 3)
    full = box.right + _WORD_ROOM * next_word > margin and len(above.split()) >= 4
    is_titled = above.split()[0] == text.split()[0] or above.startswith(("[x] ", "[ ] "))
    mid_sentence = text[0].islower() or above[-1].islower() or above[-1] in ",-"
    return (
        full
        and (mid_sentence or above.endswith("."))
        and not ((is_titled and text[0].isupper()) or _STARTS_ITEM.match(text))
    )


def _code(lines: list[Row]) -> Block:
    spans = _spans(lines)
    pitch = median(span.pitch for span in spans if span.pitch)
    origin = min(span.box.left for span in spans)
    steps = [baseline(below) - baseline(above) for above, below in pairwise(lines)]
    usual = max(median(steps) if steps else 0, letter_height(spans))
    written: list[Cells] = []
    for line, step in zip(lines, [0, *steps], strict=True):
        tokens, end = list[Token](), origin
        for span in line:
            # Counting from the previous span keeps small errors in the pitch from adding up.
            blanks = round((span.box.left - end) / pitch - _SIDE_BEARING)
            tokens += spaced(span.tokens, min(max(blanks, 1 if tokens else 0), _MAX_BLANK_COLUMNS))
            start = end + max(blanks, 0) * pitch
            end = start + len(span.text) * (span.pitch or pitch)
        written += [()] * (step > _BLANK_LINE * usual)
        written.append((tuple(tokens),))
    return Block("code", tuple(written), spans)
