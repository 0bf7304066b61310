"""Cut pages into pieces that an embedder can take and that make sense alone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from describe_batch.document.markdown import placed_lines
from describe_batch.document.model import Block, Box, Page, around

_BREAKS = [re.compile(pattern) for pattern in (r"(?<=[.!?;] )|(?<=[。！？；])", r"(?<= )", "")]
_HEADING_SHARE = 0.25  # the most of a piece that it may take
_HEADER_SHARE = 0.7  # likewise


class Piece(NamedTuple):
    text: str
    page: int
    box: Box | None


class _Stretch(NamedTuple):
    """A block, or as much of one as fits."""

    text: str
    box: Box | None
    before: str
    heading: str
    is_heading: bool = False


def pieces_of(page: Page, size: int, seen: set[str] | None) -> Iterator[Piece]:
    """With `seen`, as for an animation, what earlier pages said is left out."""
    for text, box in _packed(_stretches(page.blocks, size, seen), size):
        yield Piece(text, page.number, box)
    if seen is not None:
        seen.update(block.text for block in page.blocks)


def _stretches(blocks: Sequence[Block], size: int, seen: set[str] | None) -> Iterator[_Stretch]:
    headings: list[Block] = []
    for block in blocks:
        is_heading = block.kind in ("heading", "time") and len(block.text) <= _HEADING_SHARE * size
        above = next((h.text for h in reversed(headings[-20:]) if _heads(h, block)), "")
        if is_heading:
            headings.append(block)
        if not (seen and block.text in seen):
            heading = "" if is_heading else above
            for text, box in _split(block, size - len(f"{heading}\n\n") if heading else size):
                yield _Stretch(text, box, block.before, heading, is_heading)


def _heads(heading: Block, block: Block) -> bool:
    """A heading speaks for what lies under it, not for a panel above or wholly beside it."""
    if not heading.box or not block.box or heading.box == block.box:
        return True
    return block.box.top >= heading.box.top and block.box.right > heading.box.left


def _split(block: Block, room: int) -> Iterator[tuple[str, Box | None]]:
    if len(block.text) <= room:
        yield block.text, block.box
        return
    lines, boxes = zip(*placed_lines(block), strict=True)
    header = "".join(f"{line}\n" for line in lines[: block.header_lines])
    repeated = block.header_lines if len(header) < _HEADER_SHARE * room else 0
    header, header_box = header if repeated else "", around(boxes[:repeated])
    parts = [
        _Stretch(part, box, "", "")
        for line, box in zip(lines[repeated:], boxes[repeated:], strict=True)
        for part in _fitted(f"{line}\n", room - len(header))
    ]
    for text, box in _packed(parts, room - len(header)):
        if text.strip():
            # Only the first piece stands next to the header that they all repeat.
            yield header + text.strip("\n").rstrip(), around([box, header_box])
            header_box = None


def _fitted(text: str, room: int, level: int = 0) -> Iterator[str]:
    """Break at sentences, else at words, else anywhere."""
    if len(text.rstrip("\n")) <= room:
        yield text
        return
    piece = ""
    for part in _BREAKS[level].split(text):
        for fitting in _fitted(part, room, level + 1):
            if piece and len(piece) + len(fitting) > room:
                yield piece
                piece = ""
            piece += fitting
    yield piece


def _packed(stretches: Iterable[_Stretch], size: int) -> Iterator[tuple[str, Box | None]]:
    taken: list[_Stretch] = []
    length = 0
    for stretch in stretches:
        if taken and length + len(stretch.before) + len(stretch.text) > size:
            # A heading goes with what follows it.
            moves_on = len(taken) > 1 and taken[-1].is_heading and taken[-1].text == stretch.heading
            yield _joined(taken[:-1] if moves_on else taken)
            taken = taken[-1:] if moves_on else []
            length = len(_joined(taken)[0]) if taken else 0
            stretch = stretch._replace(before="\n\n")
        length += len(stretch.before if taken else _prefix(stretch)) + len(stretch.text)
        taken.append(stretch)
    if taken:
        yield _joined(taken)


def _joined(stretches: list[_Stretch]) -> tuple[str, Box | None]:
    first, *rest = stretches
    text = "".join([_prefix(first), first.text, *(s.before + s.text for s in rest)])
    return text, around(stretch.box for stretch in stretches)


def _prefix(stretch: _Stretch) -> str:
    return f"{stretch.heading}\n\n" if stretch.heading else ""
