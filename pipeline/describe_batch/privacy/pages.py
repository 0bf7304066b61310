"""Find and mask the secrets on pages, and say where on the picture they stand."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from describe_batch.document.doubts import DOUBTFUL_TEXT, QUOTE_DIFFERS, READERS_DIFFER
from describe_batch.document.markdown import cell_text, written
from describe_batch.document.model import (
    WHOLE_PAGE,
    Block,
    Box,
    Cover,
    Fix,
    Line,
    Notice,
    Page,
    Reading,
    Word,
    text_of,
)
from describe_batch.document.parse import blocks_of, unparsed
from describe_batch.privacy.labels import label_ending, value_at
from describe_batch.privacy.masking import SECRETS, Masking
from describe_batch.privacy.secret import MARK, SHORTEST_QUOTED, Secret, mark_of, merged, repeats_of
from describe_batch.records import Answer

_T = TypeVar("_T", Answer, Reading)
SECRET_FOUND = "secret_found"
_BELOW_A_LABEL = 4  # in the label's heights
# In characters:
_LONGEST_LABEL = 32
_SHORTEST_PIECE = 4
_SHORTEST_REPEATED = 8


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


def guarded(read: _T, masking: Masking, also: Collection[str] = ()) -> _T:
    """Masked, and with a warning that names the kinds that it had, masked or not."""
    findings: list[Finding] = []
    if masking:
        also = {*also, *_quotable_beside_pages(read, masking)}
        findings = _findings_on(read.pages or (), masking, also)
    kinds = {kind for finding in findings for kind in finding.kinds}
    if kinds:
        read = replace(read, pages=tuple(finding.page for finding in findings))
    if not masking.secrets:
        kinds.update(kind for page in read.pages or () for kind in finding_on(page, SECRETS).kinds)
    warnings: tuple[Notice, ...] = read.warnings
    pieces = [*also, *(piece for finding in findings for piece in finding.pieces)]
    before = _marks_in(read)
    read = _with_masked_parts(read, masking, pieces) if masking else read
    kinds.update(_marks_in(read) - before)
    if pieces or any(finding.kinds for finding in findings):
        warnings = _without(pieces, warnings, set(text_of(read.pages or ()).split()))
    if kinds:
        found = Notice(SECRET_FOUND, ", ".join(sorted(kinds | kinds_in(warnings))))
        warnings = (*(warning for warning in warnings if warning.code != SECRET_FOUND), found)
    return replace(read, warnings=warnings)


def _marks_in(read: Answer | Reading) -> Counter[str]:
    return Counter(MARK.findall(read.whole_text) if isinstance(read, Answer) else ())


def _with_masked_parts(answer: _T, masking: Masking, pieces: list[str]) -> _T:
    """Those besides its pages. `pieces` are of the secrets that are known already."""
    if isinstance(answer, Reading):
        return answer
    known = [piece for piece in pieces if len(piece) >= SHORTEST_QUOTED]
    fixes = (
        Fix(fix.find, masking.text(fix.replace, known))
        for fix in answer.fixes
        if not masking.found_in(fix.find, known) and not any(fix.find in p for p in known)
    )
    return replace(
        answer,
        title=answer.title and masking.text(answer.title, known),
        fields=answer.fields and masking.json(answer.fields, known),
        fixes=tuple(fixes),
        transcription=answer.transcription and guarded(answer.transcription, masking, known),
    )


def kinds_in(warnings: Iterable[Notice]) -> set[str]:
    return {kind for w in warnings if w.code == SECRET_FOUND for kind in w.detail.split(", ")}


def quotable_in(answer: Answer, masking: Masking) -> set[str]:
    """The parts of its secrets by which they can be known where they stand without a label."""
    found = _quotable(finding_on(page, masking) for page in answer.pages or ())
    return found | _quotable_beside_pages(answer, masking)


def _quotable_beside_pages(read: Answer | Reading, masking: Masking) -> set[str]:
    if isinstance(read, Reading):
        return set()
    found = quotable_in(read.transcription, masking) if read.transcription else set()
    return found | masking.quotable_in_json(read.fields) if read.fields else found


def covers_of(pages: Sequence[Page], masking: Masking, also: Collection[str] = ()) -> list[Cover]:
    findings = _findings_on(pages, masking, also)
    return [Cover(finding.page.number, box) for finding in findings for box in finding.boxes]


def _findings_on(pages: Sequence[Page], masking: Masking, also: Collection[str]) -> list[Finding]:
    """A secret on one page or frame is one on every other."""
    findings = [finding_on(page, masking, also) for page in pages]
    if len(pages) > 1 and (known := _quotable(findings)):
        findings = [finding_on(page, masking, {*also, *known}) for page in pages]
    return findings


def _quotable(findings: Iterable[Finding]) -> set[str]:
    pieces = (piece for finding in findings for piece in finding.pieces)
    return {piece for piece in pieces if len(piece) >= SHORTEST_QUOTED}


def finding_on(page: Page, masking: Masking, also: Collection[str] = ()) -> Finding:
    has_places = any(word.box for block in page.blocks for word in block.words)
    return _among_words(page, masking, also) if has_places else _in_text(page, masking, also)


def _in_text(page: Page, masking: Masking, also: Collection[str]) -> Finding:
    blocks, kinds, pieces = list[Block](), list[str](), list[str]()
    for box, group in groupby(page.blocks, key=lambda block: block.box):
        own = tuple(group)
        if found := masking.found_in(text := Page(0, own).text, also):
            kinds += [secret.kind for secret in found]
            pieces += _pieces(text, found)
            text, has_words = masking.text(text, also), any(block.lines for block in own)
            is_parsed = own[0].kind != "unparsed"
            own = tuple(blocks_of(text, box, has_words)) if is_parsed else unparsed(text).blocks
        blocks += own
    return Finding(Page(page.number, tuple(blocks)), kinds, pieces, [WHOLE_PAGE] if kinds else [])


def _among_words(page: Page, masking: Masking, also: Collection[str]) -> Finding:
    text, placed = _laid_out(page)
    found = masking.found_in(text, also)
    if masking.secrets:
        found = merged([*found, *_beside_labels(text, placed)])
    if not found:
        return Finding(page, [], [], [])
    # A secret that a label gave away in one place is one in every other.
    repeats = [
        repeat
        for piece, kind in {p: s.kind for s in found for p in _pieces(text, [s])}.items()
        if len(piece) >= _SHORTEST_REPEATED
        for repeat in repeats_of(piece, kind, text)
    ]
    found = merged([*found, *repeats])
    changed = _masked_words(placed, found)
    boxes = [word.box for word, *_ in placed if word.box and id(word) in changed]
    blocks = filter(None, (_rewritten(block, changed) for block in page.blocks))
    kinds = [secret.kind for secret in found]
    pieces, boxes = _pieces(text, found), list(dict.fromkeys(boxes))
    return Finding(Page(page.number, tuple(blocks)), kinds, pieces, boxes)


def _masked_words(placed: list[_Placed], found: list[Secret]) -> dict[int, Word | None]:
    """By its `id`, what becomes of each word that has part of a secret."""
    changed = dict[int, Word | None]()
    for word, start, *_ in placed:
        own = [s for s in found if s.start < start + len(word.text) and start < s.stop]
        if own:
            spelt = word.text
            for secret in reversed(own):
                mark = mark_of(secret.kind) if secret.start >= start else ""
                spelt = spelt[: max(secret.start - start, 0)] + mark + spelt[secret.stop - start :]
            changed[id(word)] = replace(word, text=spelt, doubt=0) if spelt else None
    # An arrow's or a mark's line repeats words, without the label that gave them away.
    by_place = {
        (p.word.box, p.word.text): changed[id(p.word)] for p in placed if id(p.word) in changed
    }
    for word, *_ in placed:
        if word.box and (word.box, word.text) in by_place:
            changed.setdefault(id(word), by_place[word.box, word.text])
    return changed


def _laid_out(page: Page) -> tuple[str, list[_Placed]]:
    """Plain text, in which a column's heading stands before each of its cells if it is a label."""
    text, placed = "", list[_Placed]()
    for block in page.blocks:
        header = list(map(cell_text, block.lines[0].cells)) if block.kind == "table" else []
        for number, line in enumerate(block.lines):
            if block.kind in ("diagram", "mark", "barcode"):
                text += "| "  # no secret wraps onto such a line
            for column, cell in enumerate(line.cells):
                if number and column < len(header) and label_ending(header[column]):
                    text += f"| {header[column]} "
                for word in cell:
                    if not word.spaces and word is not cell[0]:
                        text = text.removesuffix(" ")
                    placed.append(_Placed(word, len(text), word is cell[-1], word is cell[0]))
                    text += f"{word.text} "
                is_a_label = (
                    block.kind == "fields" and not column and not text.endswith((": ", "= "))
                )
                if is_a_label:
                    text = text.removesuffix(" ") + ": "
                elif block.kind == "table":
                    text += "| "
            text = text.rstrip(" ") + "\n"
    return text, placed


def _beside_labels(text: str, placed: list[_Placed]) -> Iterator[Secret]:
    """In a form, a value may stand beside or below its label without following it in the text."""
    for word, start, ends_cell, _ in placed:
        before = text[max(start - _LONGEST_LABEL, 0) : start + len(word.text)]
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


def _without(pieces: list[str], warnings: Sequence[Notice], left: set[str]) -> tuple[Notice, ...]:
    """Some warnings quote words. `left` has those that the masked text still has."""

    def is_safe(word: str) -> bool:
        bare = word.strip(",.")
        return len(bare) < _SHORTEST_PIECE or not any(p in bare or bare in p for p in pieces)

    kept = []
    for notice in warnings:
        if notice.code == DOUBTFUL_TEXT:
            notice = Notice(
                notice.code, " ".join(w for w in notice.detail.split() if w in left and is_safe(w))
            )
        is_quoting = notice.code in (QUOTE_DIFFERS, READERS_DIFFER)
        if notice.detail and not (is_quoting and not all(map(is_safe, notice.detail.split()))):
            kept.append(notice)
    return tuple(kept)
