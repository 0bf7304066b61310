"""Write the rows that are in no table or chart: headings, fields, code and plain lines."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

import numpy as np

from describe_batch.reader.geometry import baseline, letter_height, overlap
from describe_batch.reader.layout.blocks import Block, Cell, Row, Tokens, spaced
from describe_batch.reader.layout.links import Links, Role
from describe_batch.reader.shapes import Span, Token

# In cap heights:
_NEXT_LINE = 1.6
_NEXT_LINE_OF_CODE = 6
_NEXT_CATEGORY = 8
_SIDE_BY_SIDE = 2.5

_LIKELY_HEADING = 0.6
_LIKELY_CODE = 0.5
_LONGEST_HEADING = 120  # characters
_LEAST_FIXED = 14  # characters that show their pitch
_MOST_BLANK_COLUMNS = 60
_BLANK_LINE = 1.6  # times the usual step between lines
_OFF_PITCH = 0.03  # of a character's width
_MOSTLY_FIXED = 0.7  # of the characters


def blocks_of(pieces: Sequence[Block | Row], links: Links) -> list[Block]:
    """Consecutive lines of one kind become one block."""
    blocks = list[Block]()
    for block in _each_alone(pieces, links):
        if blocks and _goes_on(blocks[-1], block):
            above = blocks.pop()
            block = Block(block.kind, above.lines + block.lines, above.spans + block.spans)
        blocks.append(block)
    return blocks


def _each_alone(pieces: Sequence[Block | Row], links: Links) -> Iterator[Block]:
    listing = list[Row]()
    for piece in [*pieces, None]:
        is_code = isinstance(piece, Row) and _is_code(piece, links)
        if listing and not (is_code and piece and _follows(listing[-1], piece, _NEXT_LINE_OF_CODE)):
            yield from _listing(listing, links)
            listing = []
        if isinstance(piece, Row) and is_code:
            listing.append(piece)
        elif piece:
            yield piece if isinstance(piece, Block) else _line(piece, links)


def _is_code(row: Row, links: Links) -> bool:
    is_plain = len(row.members) == len(row.spans) and not any(span.mark for span in row.spans)
    return is_plain and links.chance(row.spans, Role.CODE) > _LIKELY_CODE


def _follows(above: Block | Row, below: Block | Row, reach: float) -> bool:
    last = above.spans[-1].box
    is_near = -last.height < below.box.top - above.box.bottom < reach * last.height
    return is_near and (reach == _NEXT_LINE_OF_CODE or overlap(above.box, below.box) > 0)


def _goes_on(above: Block, below: Block) -> bool:
    if above.kind != below.kind or above.kind not in ("text", "fields", "chart"):
        return False
    if above.kind == "chart":
        return len(below.lines) == 1 and _follows(above, below, _NEXT_CATEGORY)
    return len(above.lines) < 200 and _follows(above, below, _NEXT_LINE)


def _line(row: Row, links: Links) -> Block:
    first, *rest = row.cells
    if row.is_labelled:
        return Block("fields", ((first.tokens, _side_by_side(rest)),), row.spans)
    is_heading = (
        not rest and not first.control and links.chance(row.spans, Role.HEADING) > _LIKELY_HEADING
    )
    is_heading &= 2 < sum(len(span.text) for span in row.spans) <= _LONGEST_HEADING
    return Block("heading" if is_heading else "text", ((_side_by_side(row.cells),),), row.spans)


def _side_by_side(cells: Sequence[Cell]) -> Tokens:
    """Two spaces part them, unless they read as one phrase."""
    first, last = cells[0], cells[-1]
    is_close = last.box.left - first.box.right < _SIDE_BY_SIDE * first.spans[0].box.height
    is_a_phrase = (
        len(cells) < 3 and not last.control and (is_close or first.tokens[-1].text.endswith(":"))
    )
    return tuple(token for cell in cells for token in spaced(cell.tokens, 1 if is_a_phrase else 2))


def _listing(rows: list[Row], links: Links) -> Iterator[Block]:
    """With its indentation and its columns, if its letters show their pitch."""
    lines = [sorted(row.spans, key=lambda span: span.box.left) for row in rows]
    spans = tuple(span for line in lines for span in line)
    if not (pitch := _pitch_of(spans)):
        yield from (_line(row, links) for row in rows)
        return
    origin = min(_ends(span, pitch)[0] for span in spans)
    steps = [baseline(below) - baseline(above) for above, below in pairwise(lines)]
    usual = max(median(steps) if steps else 0, letter_height(spans))
    written: list[tuple[Tokens, ...]] = []
    for line, step in zip(lines, [0, *steps], strict=True):
        if step > _BLANK_LINE * usual:
            written.append(())
        written.append((_on_grid(line, origin, pitch),))
    yield Block("code", tuple(written), spans)


def _pitch_of(spans: Sequence[Span]) -> float | None:
    """The width of a character, if most texts agree on one."""
    widths, letters = np.array([(s.box.width / len(s.text), len(s.text)) for s in spans]).T
    pitch = float(np.quantile(widths, 0.5, weights=letters, method="inverted_cdf"))
    fixed = letters[np.abs(widths - pitch) * letters < pitch * (1 + _OFF_PITCH * letters)].sum()
    return pitch if fixed >= max(_LEAST_FIXED, _MOSTLY_FIXED * letters.sum()) else None


def _on_grid(line: list[Span], origin: float, pitch: float) -> Tokens:
    tokens, end = list[Token](), origin
    for span in line:
        # Counting from the previous span keeps small errors in the pitch from adding up.
        left, right = _ends(span, pitch)
        blanks = round((left - end) / pitch)
        tokens += spaced(span.tokens, min(max(blanks, 1 if tokens else 0), _MOST_BLANK_COLUMNS))
        end = right
    return tuple(tokens)


def _ends(span: Span, pitch: float) -> tuple[float, float]:
    """A box's middle is more exact than its edges."""
    width = len(span.text) * pitch
    width = width if abs(width - span.box.width) < pitch else span.box.width
    return span.box.centre_x - width / 2, span.box.centre_x + width / 2
