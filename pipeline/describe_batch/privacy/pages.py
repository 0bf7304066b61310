"""Find and mask the secrets on pages, and say where on the picture they stand."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from describe_batch.document.markdown import cell_text, written
from describe_batch.document.model import (
    WHOLE_PAGE,
    Block,
    Box,
    Cover,
    Line,
    Notice,
    Page,
    Reading,
    Word,
)
from describe_batch.document.parse import blocks_of, unparsed
from describe_batch.privacy.secrets import (
    Secret,
    label_ending,
    mark_of,
    masked,
    merged,
    secrets_in,
    value_at,
)
from describe_batch.records import Answer

_T = TypeVar("_T", Answer, Reading)
SECRET_FOUND = "secret_found"
_BELOW_A_LABEL, _SHORTEST_PIECE = 4, 4  # in the label's heights; characters


class Finding(NamedTuple):
    page: Page
    """Masked."""
    kinds: list[str]
    pieces: list[str]
    boxes: list[Box]


class _Placed(NamedTuple):
    word: Word
    start: int
    ends_cell: bool
    starts_cell: bool


def guarded(read: _T, mask: bool, also: Collection[str] = ()) -> _T:
    """With a warning if it has secrets and, if `mask`, without them."""
    findings: list[Finding] = [finding_on(page, also) for page in read.pages or ()]
    if not (kinds := sorted({kind for finding in findings for kind in finding.kinds})):
        return replace(read, warnings=_without([*also], read.warnings)) if mask and also else read
    warnings: tuple[Notice, ...] = tuple(w for w in read.warnings if w.code != SECRET_FOUND)
    found = Notice(SECRET_FOUND, ", ".join(kinds))
    if not mask:
        return replace(read, warnings=(*warnings, found))
    pieces: list[str] = [*also, *(piece for finding in findings for piece in finding.pieces)]
    pages = tuple(finding.page for finding in findings)
    return replace(read, pages=pages, warnings=(*_without(pieces, warnings), found))


def covers_of(pages: Sequence[Page]) -> list[Cover]:
    return [Cover(page.number, box) for page in pages for box in finding_on(page).boxes]


def finding_on(page: Page, also: Collection[str] = ()) -> Finding:
    words = (word for block in page.blocks for line in block.lines for word in line.words)
    has_places = (first := next(words, None)) is not None and first.box is not None
    return _among_words(page, also) if has_places else _in_text(page, also)


def _in_text(page: Page, also: Collection[str]) -> Finding:
    blocks, kinds, pieces = list[Block](), list[str](), list[str]()
    for box, group in groupby(page.blocks, key=lambda block: block.box):
        own = tuple(group)
        if found := secrets_in(text := Page(0, own).text, also):
            kinds += [secret.kind for secret in found]
            pieces += _pieces(text, found)
            text, has_words = masked(text, also), any(block.lines for block in own)
            is_parsed = own[0].kind != "unparsed"
            own = tuple(blocks_of(text, box, has_words)) if is_parsed else unparsed(text).blocks
        blocks += own
    return Finding(Page(page.number, tuple(blocks)), kinds, pieces, [WHOLE_PAGE] * bool(kinds))


def _among_words(page: Page, also: Collection[str]) -> Finding:
    text, placed = _laid_out(page)
    found = merged([*secrets_in(text, also), *_beside_labels(text, placed)])
    if not found:
        return Finding(page, [], [], [])
    # A secret that a label gave away in one place is one in every other.
    found = merged([*found, *secrets_in(text, [p for p in _pieces(text, found) if len(p) > 7])])
    changed, boxes = dict[int, Word | None](), list[Box]()
    for word, start, *_ in placed:
        own = [s for s in found if s.start < start + len(word.text) and start < s.stop]
        if own and word.box:
            spelt = word.text
            for secret in reversed(own):
                mark = mark_of(secret.kind) * (secret.start >= start)
                spelt = spelt[: max(secret.start - start, 0)] + mark + spelt[secret.stop - start :]
            changed[id(word)] = replace(word, text=spelt, doubt=0) if spelt else None
            boxes.append(word.box)
    blocks = filter(None, (_rewritten(block, changed) for block in page.blocks))
    kinds = [secret.kind for secret in found]
    return Finding(Page(page.number, tuple(blocks)), kinds, _pieces(text, found), boxes)


def _laid_out(page: Page) -> tuple[str, list[_Placed]]:
    """Plain text, in which a column's heading stands before each of its cells if it is a label."""
    text, placed = "", list[_Placed]()
    for block in page.blocks:
        header = list(map(cell_text, block.lines[0].cells)) if block.kind == "table" else []
        for number, line in enumerate(block.lines):
            for column, cell in enumerate(line.cells):
                if number and column < len(header) and label_ending(header[column]):
                    text += f"| {header[column]} "
                for word in cell:
                    placed.append(_Placed(word, len(text), word is cell[-1], word is cell[0]))
                    text += f"{word.text} "
                is_a_label = (
                    block.kind == "fields" and not column and not text.endswith((": ", "= "))
                )
                text += ": " if is_a_label else "| " * (block.kind == "table")
            text = text.rstrip(" ") + "\n"
    return text, placed


def _beside_labels(text: str, placed: list[_Placed]) -> Iterator[Secret]:
    """In a form, a value may stand beside or below its label without following it in the text."""
    for word, start, ends_cell, _ in placed:
        before = text[max(start - 12, 0) : start + len(word.text)]
        if not (ends_cell and (at := word.box) and (label := label_ending(before))):
            continue
        height = at.bottom - at.top
        others = [(p.word.box, p.start) for p in placed if p.starts_cell and p.word.box]
        beside = [
            (b.left, n)
            for b, n in others
            if b.left > at.right and b.top < at.bottom and at.top < b.bottom
        ]
        below = [
            (b.top, n)
            for b, n in others
            if 0 < b.top - at.bottom < _BELOW_A_LABEL * height and b.left < at.right < b.right + 0.2
        ]
        for nearest in filter(None, (beside, below)):
            if secret := value_at(text, min(nearest)[1], label):
                yield secret


def _rewritten(block: Block, changed: dict[int, Word | None]) -> Block | None:
    if not any(id(word) in changed for line in block.lines for word in line.words):
        return block
    lines = [
        Line(
            tuple(tuple(filter(None, (changed.get(id(w), w) for w in cell))) for cell in line.cells)
        )
        for line in block.lines
    ]
    lines = [line for line in lines if line.words]
    return written(block.kind, lines, block.header_lines - 1, block.before) if lines else None


def _pieces(text: str, found: list[Secret]) -> list[str]:
    return [
        p for start, stop, _ in found for p in text[start:stop].split() if len(p) >= _SHORTEST_PIECE
    ]


def _without(pieces: list[str], warnings: Sequence[Notice]) -> tuple[Notice, ...]:
    """Some warnings quote words."""

    def is_safe(word: str) -> bool:
        bare = word.strip(",.")
        return len(bare) < _SHORTEST_PIECE or not any(p in bare or bare in p for p in pieces)

    kept = []
    for notice in warnings:
        if notice.code == "doubtful_text":
            notice = Notice(notice.code, " ".join(filter(is_safe, notice.detail.split())))
        is_quoting = notice.code == "quote_differs" and not all(map(is_safe, notice.detail.split()))
        kept += [notice] * bool(notice.detail and not is_quoting)
    return tuple(kept)
