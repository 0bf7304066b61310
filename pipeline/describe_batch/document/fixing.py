"""Lay a model's fixes over the local reading. Words keep their boxes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from describe_batch.document.aligning import differ_only_in_spacing, partners, unspaced
from describe_batch.document.doubts import DISPUTED, Dispute
from describe_batch.document.identifiers import bare, identifiers_in
from describe_batch.document.markdown import lines_with_text, word_spans
from describe_batch.document.model import Block, Fix, Kind, Line, Page, Word, around
from describe_batch.document.parse import words_of

_TABLE_RULE = re.compile(r"\|(?: *:?-+:? *\|)+")
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_NEGATION = re.compile(r"not|never|cannot|without|\w+n['’]t", re.I)
_MASKED = "[SECRET:"
_ESCAPED_MARK = re.compile(r"\\\[SECRET:[\w\\-]+\]")
_SHORTEST_REPEATED = 4  # letters, of a text that is fixed wherever it stands
_ALIKE = 0.7
_GIVES_UP = "[illegible]"
_SHORTEST_PHRASE = 3  # words


class Fixed(NamedTuple):
    pages: tuple[Page, ...]
    disputes: list[Dispute]
    """Of the fixes that were refused."""
    used: list[Fix]
    """Those that were applied or refused. The others name no place, or no single one."""


class _Row(NamedTuple):
    """One line of a page's text."""

    block: int
    text: str
    line: Line | None


class _Match(NamedTuple):
    page: int
    rows: slice
    before: str
    """What its first line has before it."""
    after: str
    words: list[Word]


def with_fixes(pages: Sequence[Page], fixes: Sequence[Fix], may_refuse: bool = True) -> Fixed:
    """`pages` have to have their words.

    A fix that changes a number, an identifier or a negation of which the reader was sure is
    refused, and that word becomes doubtful.
    """
    sheets = [_Sheet(page, may_refuse) for page in pages]
    disputes, used = list[Dispute](), list[Fix]()
    added = Counter[str]()
    for fix in fixes:
        added += Counter(map(bare, fix.replace.split())) - Counter(map(bare, fix.find.split()))
    for fix in fixes:
        if matches := _meant(fix, sheets):
            used.append(fix)
        for match in reversed(matches):
            disputes += sheets[match.page].apply(match, fix.replace, set(added))
    return Fixed(tuple(sheet.page() for sheet in sheets), disputes, used)


def _meant(fix: Fix, sheets: list["_Sheet"]) -> list[_Match]:
    """Whole words are meant sooner than parts of words, and unsure words sooner than sure ones."""
    words = fix.find.split()
    if not words or fix.find == fix.replace or _GIVES_UP in fix.replace:
        return []
    spelt = r"\s+".join(map(re.escape, words))
    if len(words) > 1:  # a batch's reply is masked before its fixes are tried
        spelt = _ESCAPED_MARK.sub(r"\\S+", spelt)
    for before, after in (r"(?<!\S)", r"(?!\S)"), (r"(?<![A-Za-z\d])", r"(?![A-Za-z\d])"):
        pattern = re.compile(before + spelt + after)
        matches = [match for n, sheet in enumerate(sheets) for match in sheet.find(pattern, n)]
        if len(matches) == 1:
            return matches
        if unsure := [m for m in matches if not all(word.is_sure for word in m.words)]:
            return _apart(unsure)
        if matches:
            has_controls = any(
                word.control for word in words_of(f"{fix.find} {fix.replace}", "text")
            )
            return _apart(matches) if _is_a_spelling(fix) and not has_controls else []
    return []


def _is_a_spelling(fix: Fix) -> bool:
    """Whether it mends a misreading, which recurs, rather than puts another word in one place."""
    old, new = ("".join(filter(str.isalnum, text)).lower() for text in (fix.find, fix.replace))
    is_near = abs(len(old) - len(new)) <= 1 and SequenceMatcher(None, old, new).ratio() > _ALIKE
    return is_near and len(old) >= _SHORTEST_REPEATED


def _apart(matches: list[_Match]) -> list[_Match]:
    """Without those that share a line with the one before."""
    rest = (b for a, b in pairwise(matches) if (a.page, a.rows.stop) <= (b.page, b.rows.start))
    return [matches[0], *rest]


class _Sheet:
    """A page as lines that can be replaced."""

    def __init__(self, page: Page, may_refuse: bool) -> None:
        self._page, self._may_refuse, self._changed = page, may_refuse, set[int]()
        self._rows = [
            _Row(number, *pair)
            for number, block in enumerate(page.blocks)
            for pair in lines_with_text(block)
        ]

    def find(self, pattern: re.Pattern[str], page: int) -> Iterator[_Match]:
        text = "\n".join(row.text for row in self._rows)
        starts = list(accumulate((len(row.text) + 1 for row in self._rows), initial=0))
        for found in pattern.finditer(text):
            first, last = (text.count("\n", 0, edge) for edge in found.span())
            words = [
                word
                for row, offset in zip(self._rows[first : last + 1], starts[first:], strict=False)
                for start, stop, word in word_spans(row.text, row.line, self._kind(row))
                if offset + start < found.end() and found.start() < offset + stop
            ]
            before = text[starts[first] : found.start()]
            after = text[found.end() : starts[last + 1] - 1]
            if words:
                yield _Match(page, slice(first, last + 1), before, after, words)

    def apply(self, match: _Match, new: str, moved: set[str]) -> list[Dispute]:
        """`moved` has the words that other fixes put elsewhere."""
        old_rows = self._rows[match.rows]
        old = [word for row in old_rows if row.line for word in row.line.words]
        kind, before = self._kind(old_rows[0]), match.before
        after = match.after if new or before.strip() else match.after.lstrip()
        texts = f"{before if new else before.removesuffix(' ')}{new}{after}".split("\n")
        texts = [text.rstrip() for text in texts if text.strip()]
        lines = [_line_of(text, kind) for text in texts]
        words = [word for line in lines if line for word in line.words]
        pairs = partners([word.text for word in words], [word.text for word in old])
        self._changed.update(row.block for row in old_rows)
        if self._may_refuse and (disputed := _disputed(old, words, pairs, moved)):
            self._rows[match.rows] = [_doubting(row, disputed) for row in old_rows]
            return list(disputed.values())
        if _marks_in(old) - _marks_in(words) or _only_deletes(old, words, moved):
            return []
        placed = iter(_placed(words, old, pairs))
        lines = [line and line.with_words(placed) for line in lines]
        if len(lines) == len(old_rows) == 1 and lines[0] and old_rows[0].line and kind != "table":
            lines = [_in_cells_of(old_rows[0].line, lines[0].words, pairs)]
        block = old_rows[0].block
        self._rows[match.rows] = [_Row(block, *pair) for pair in zip(texts, lines, strict=True)]
        return []

    def page(self) -> Page:
        blocks = (
            _block_of(self._page.blocks[number], list(rows))
            if number in self._changed
            else self._page.blocks[number]
            for number, rows in groupby(self._rows, key=lambda row: row.block)
        )
        return replace(self._page, blocks=tuple(block for block in blocks if block.text))

    def _kind(self, row: _Row) -> Kind:
        return self._page.blocks[row.block].kind


def _line_of(text: str, kind: Kind) -> Line | None:
    """None for a table's rule."""
    if kind != "table":
        return Line((words_of(text, kind),))
    if _TABLE_RULE.fullmatch(text):
        return None
    cells = _CELL_EDGE.split(text.removeprefix("|").removesuffix("|"))
    return Line(tuple(words_of(cell.replace(r"\|", "|"), kind) for cell in cells))


def _disputed(
    old: list[Word], new: list[Word], pairs: dict[int, int], moved: set[str]
) -> dict[int, Dispute]:
    """By their `id`, the sure identifiers and negations that would be changed or lost."""
    ours, theirs = [word.text for word in old], [word.text for word in new]
    successors = {own: place for place, own in pairs.items()}
    added = [text for place, text in enumerate(theirs) if place not in pairs]
    kept = Counter(name for text in theirs for name in identifiers_in(text))
    lost = Counter(name for text in ours for name in identifiers_in(text)) - kept
    found = {}
    for own, word in enumerate(old):
        place = successors.get(own)
        is_kept = place is not None and bare(theirs[place]) == bare(word.text)
        if is_kept or not word.is_sure or not identifiers_in(word.text):
            continue
        is_lost = lost.keys() & identifiers_in(word.text)
        if place is None and not is_lost:
            continue
        if place is not None:
            if _MASKED in theirs[place] or identifiers_in(theirs[place]) == identifiers_in(
                word.text
            ):
                continue
            if not differ_only_in_spacing(theirs, ours, (place, own)):
                found[id(word)] = Dispute(bare(word.text), bare(theirs[place]))
        elif unspaced(ours) != unspaced(theirs) and bare(word.text) not in moved:
            found[id(word)] = Dispute(bare(word.text), " ".join(added))
    if unspaced(ours) != unspaced(theirs):
        found |= _lost_negations(old, new, moved)
    return found


def _lost_negations(old: list[Word], new: list[Word], moved: set[str]) -> dict[int, Dispute]:
    """By their `id`. Without one, a message says the opposite."""
    before, after = ([w for w in own if _NEGATION.fullmatch(bare(w.text))] for own in (old, new))
    if len(after) >= len(before):
        return {}
    lost = (word for word in before if word.is_sure and bare(word.text) not in moved)
    return {id(word): Dispute(bare(word.text), "") for word in lost}


def _only_deletes(old: list[Word], new: list[Word], moved: set[str]) -> bool:
    """Whether it takes away a sure phrase, which no icon is misread as, and gives nothing."""
    kept = Counter(bare(word.text) for word in new)
    sure = Counter(bare(word.text) for word in old if word.is_sure and bare(word.text).isalpha())
    gone = [text for text in (sure - kept).elements() if len(text) > 1 and text not in moved]
    return len(gone) >= _SHORTEST_PHRASE and not kept - Counter(bare(word.text) for word in old)


def _marks_in(words: list[Word]) -> Counter[str]:
    return Counter(bare(word.text) for word in words if _MASKED in word.text)


def _doubting(row: _Row, disputed: dict[int, Dispute]) -> _Row:
    if not row.line:
        return row
    words = (replace(w, doubt=DISPUTED) if id(w) in disputed else w for w in row.line.words)
    return row._replace(line=row.line.with_words(words))


def _placed(new: list[Word], old: list[Word], pairs: dict[int, int]) -> Iterator[Word]:
    """A word without a partner stands where those that it replaces stood, if there are any."""
    paired = set(pairs.values())
    vacated = around(word.box for own, word in enumerate(old) if own not in paired)
    for place, word in enumerate(new):
        partner = old[pairs[place]] if place in pairs else Word("", vacated)
        is_same = bare(partner.text) == bare(word.text)
        doubt = partner.doubt if is_same else 0
        yield replace(word, box=partner.box, doubt=doubt, is_in_title=partner.is_in_title)


def _in_cells_of(old: Line, words: list[Word], pairs: dict[int, int]) -> Line:
    """Each word goes into its partner's cell, or else follows the word before it."""
    cell_of = [number for number, cell in enumerate(old.cells) for _ in cell]
    cells, current = [list[Word]() for _ in old.cells], 0
    for place, word in enumerate(words):
        current = max(current, cell_of[pairs[place]]) if place in pairs else current
        cells[current].append(word)
    return Line(tuple(map(tuple, cells)))


def _block_of(old: Block, rows: list[_Row]) -> Block:
    has_rule_in_place = [n for n, row in enumerate(rows) if not row.line] == [1]
    if old.kind == "table" and not has_rule_in_place:
        old, rows = replace(old, kind="text", header_lines=0), [row for row in rows if row.line]
    block = replace(
        old,
        text="\n".join(row.text for row in rows),
        lines=tuple(row.line for row in rows if row.line),
        header_lines=min(old.header_lines, len(rows)),
    )
    return replace(
        block,
        box=around(word.box for word in block.words) or old.box,
        doubtful_words=tuple(word.text for word in block.words if word.is_doubtful),
    )
