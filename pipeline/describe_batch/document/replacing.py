"""Replace whole words on pages, in their text and among their words alike.

The report's `matching.js` previews this, and has to find the same places.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from describe_batch.document.markdown import WordSpan, escaped, lines_with_text, word_spans
from describe_batch.document.model import Block, Box, Kind, Line, Page, Word, around

_UNSPACED = "\u0e00-\u0eff\u3000-\u9fff\uff00-\uffef"  # scripts with no space between words
_OPENING = "\"'`*~([{<“‘«"
_CLOSING = "\"'`*~)]}>”’».,:;!?…"
_SHORTEST_PART = 3  # characters


class Replacement(NamedTuple):
    find: str
    new: str
    page: int | None = None
    box: Box | None = None
    """If it has one, only words that stand there are replaced."""


def replaced(pages: Sequence[Page], replacement: Replacement) -> tuple[Page, ...]:
    """A word that stands alone is meant. Failing that, it may be one part of a compound."""
    for is_alone in True, False:
        replacer = _Replacer(replacement, is_alone)
        done = tuple(map(replacer.page, pages))
        if replacer.count:
            return done
    return tuple(pages)


class _Replacer:
    def __init__(self, replacement: Replacement, is_alone: bool) -> None:
        self.count = 0
        self._wanted, self._is_alone = replacement, is_alone
        self._pattern = re.compile(r"[ \t]+".join(map(re.escape, replacement.find.split())))

    def page(self, page: Page) -> Page:
        if self._wanted.page not in (None, page.number):
            return page
        blocks = map(self._block, page.blocks)
        return Page(page.number, tuple(block for block in blocks if block.text.strip()))

    def _block(self, block: Block) -> Block:
        if not self._pattern.search(block.text):
            return block
        before, pairs = self.count, list[tuple[str, Line | None]]()
        for text, line in lines_with_text(block):
            new_text, new_line = self._line(text, line, block.kind, bool(block.lines))
            if new_text.strip() or new_text == text:
                pairs.append((new_text, new_line))
        if self.count == before:
            return block
        text, lines = "\n".join(text for text, _ in pairs), [line for _, line in pairs if line]
        doubts = [word.text for line in lines for word in line.words if word.is_doubtful]
        return replace(block, text=text, lines=tuple(lines), doubtful_words=tuple(doubts))

    def _line(
        self, text: str, line: Line | None, kind: Kind, has_words: bool
    ) -> tuple[str, Line | None]:
        for match in reversed([m for m in self._pattern.finditer(text) if self._is_whole(m)]):
            start, stop = match.span()
            spans = [s for s in word_spans(text, line, kind) if s.start < stop and start < s.stop]
            if (has_words and not spans) or not self._is_in_place(spans):
                continue
            self.count += 1
            if line:
                spelt = (
                    text[spans[0].start : start] + self._wanted.new + text[stop : spans[-1].stop]
                )
                line = _with_words(line, [span.word for span in spans], spelt)
            if not self._wanted.new and kind != "code" and not text[start - 1 : start].strip():
                stop = stop + 1 if text[stop : stop + 1] == " " else stop
            new = text[:start] + escaped(self._wanted.new, kind) + text[stop:]
            text = new if text[stop:] else new.rstrip()
        return text, line

    def _is_whole(self, match: re.Match[str]) -> bool:
        """So that `1` is not found in `1,000`, nor `.` at the end of a sentence."""
        found, text = match[0], match.string
        before = re.search(r"\S*$", text[max(match.start() - 40, 0) : match.start()])
        after = re.match(r"\S*", text[match.end() : match.end() + 40])
        assert before and after
        if not re.search(r"\w", found):
            return not (before[0] or after[0])
        return self._is_edge(found, found[0], before[0][::-1], _OPENING) and self._is_edge(
            found, found[-1], after[0], _CLOSING
        )

    def _is_edge(self, found: str, edge: str, beyond: str, punctuation: str) -> bool:
        """`beyond` runs outward from the edge, up to the next space."""
        if not beyond.strip(punctuation) or re.search(f"[{_UNSPACED}]", edge + beyond[0]):
            return True
        is_a_name = len(found) >= _SHORTEST_PART and any(map(str.isalpha, found))
        goes_on_as_a_number = edge.isdigit() and re.match(r"[.,]\d", beyond)
        return not self._is_alone and is_a_name and not (beyond[0].isalnum() or goes_on_as_a_number)

    def _is_in_place(self, spans: list[WordSpan]) -> bool:
        if not (wanted := self._wanted.box):
            return True
        if not (box := around(span.word.box for span in spans)):
            return False
        x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
        return wanted.left <= x <= wanted.right and wanted.top <= y <= wanted.bottom


def _with_words(line: Line, old: list[Word], spelt: str) -> Line:
    box = around(word.box for word in old)
    new = [
        Word(text, box, 0, 1 if n else old[0].spaces, is_in_title=old[0].is_in_title)
        for n, text in enumerate(spelt.split())
    ]
    changes: dict[int, list[Word]] = {id(word): [] for word in old} | {id(old[0]): new}
    return Line(
        tuple(
            tuple(w for word in cell for w in changes.get(id(word), [word])) for cell in line.cells
        )
    )
