"""Assemble the pages of an image into its transcription, with warnings and true boxes."""

import re
from collections.abc import Iterable, Iterator

from describe_batch.document import model
from describe_batch.document.markdown import written
from describe_batch.document.model import Line, Notice, Page, Reading, Word
from describe_batch.reader.layout.blocks import Block
from describe_batch.reader.layout.headings import with_headings
from describe_batch.reader.layout.panels import lay_out
from describe_batch.reader.lines import PageText
from describe_batch.reader.shapes import Span, Token
from describe_batch.reader.straighten import moved

_LEGIBLE = 0.8
_SHOWN_DOUBTS = 12
_LOSS_WORTH_A_WARNING = 6  # letters
# Cyrillic and Greek come out as confident nonsense such as "OwM6ka" or "noAKnOyeHne".
_JUMBLED_WORD = re.compile(
    r"[a-z][A-Z]{2,}[a-z]|[a-z][A-Z][a-z]?[A-Z]|[a-zA-Z][36][a-z]+[A-Z]|[a-z][A-Z]+\W?$"
)


def transcribe(pages: Iterable[tuple[int, PageText]]) -> Reading:
    done, left_out = [], 0
    for number, page in pages:
        foreign = _foreign_spans(page.spans)
        left_out += _lines_lost(page.spans, foreign)
        blocks = with_headings(lay_out(_legible(page.spans, foreign), page.ruling))
        done.append(Page(number, tuple(_written(blocks, page))))
    warnings = []
    if left_out:
        detail = (
            f"left out text from {left_out} line(s), illegible or in a script "
            "that the local model cannot read, such as Cyrillic, Arabic, Hangul or Thai"
        )
        warnings.append(Notice("unreadable_script", detail))
    doubted = (word for page in done for block in page.blocks for word in block.doubtful_words)
    if doubts := [word for word in dict.fromkeys(doubted) if len(word) > 1]:
        more = f" and {len(doubts) - _SHOWN_DOUBTS} more" * (len(doubts) > _SHOWN_DOUBTS)
        warnings.append(Notice("doubtful_text", " ".join(doubts[:_SHOWN_DOUBTS]) + more))
    return Reading(tuple(done), tuple(warnings), is_incomplete=left_out > 0)


def _foreign_spans(spans: list[Span]) -> set[Span]:
    def jumbled(span: Span) -> bool:
        words = [word for word in span.text.split() if word.strip(".,:!?").isalnum()]
        doubted = {token.text for token in span.tokens if token.doubt > 0.5}
        odd = [word for word in words if _JUMBLED_WORD.search(word) or word in doubted]
        return span.confidence < 0.95 and len(odd) >= max(0.5 * len(span.text.split()), 1)

    illegible = {
        span
        for span in spans
        if (len(span.text) > 2 and span.confidence < _LEGIBLE)
        or (span.unread > 2 and sum(map(str.isalnum, span.text)) < 3)
    }
    suspect = {span for span in spans if len(span.text) > 2 and jumbled(span)}
    # One odd word may be a real identifier; several together are another script.
    return illegible | suspect if len(illegible | suspect) > 1 else illegible


def _lines_lost(spans: list[Span], foreign: set[Span]) -> int:
    """Zero, if all that was left out is as little as a few icons or a picture's texture."""
    letters = [
        span.box.width / max(span.box.height, 1) if span in foreign else span.unread
        for span in spans
    ]
    lost = [count for count in letters if count > 3.5]
    return len(lost) if sum(lost) >= _LOSS_WORTH_A_WARNING else 0


def _legible(spans: list[Span], foreign: set[Span]) -> list[Span]:
    """An icon, or a patch of a photo, passes for a letter when it is all that a page has."""
    kept = [span for span in spans if span not in foreign]
    return kept if any(len(span.text) > 1 or span.text.isdigit() for span in kept) else []


def _written(blocks: list[Block], page: PageText) -> Iterator[model.Block]:
    for previous, block in zip([None, *blocks], blocks, strict=False):
        lines = [
            Line(tuple(tuple(_word(token, page) for token in cell) for cell in cells))
            for cells in block.lines
        ]
        is_listed = previous and _read_as_a_list(previous, block)
        yield written(block.kind, lines, block.header_rows, "\n" if is_listed else "\n\n")


def _read_as_a_list(above: Block, below: Block) -> bool:
    """As menu entries and fields do; anything longer is a paragraph of its own."""
    both_short = all(
        b.kind in ("text", "heading") and sum(len(s.tokens) for s in b.spans) < 4
        for b in (above, below)
    )
    is_stacked = 0 < below.box.top - above.box.bottom < 4 * below.spans[0].box.height
    return above.kind == below.kind == "fields" or (both_short and is_stacked)


def _word(token: Token, page: PageText) -> Word:
    box = token.box if page.to_original is None else moved(token.box, page.to_original)
    width, height = page.original_size
    edges = box.left / width, box.top / height, box.right / width, box.bottom / height
    shares = model.Box(*(round(min(max(edge, 0), 1), 5) for edge in edges))
    return Word(token.text, shares, round(token.doubt, 2), token.spaces)
