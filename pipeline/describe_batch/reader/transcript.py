"""Assemble the pages of an image into its transcription, with warnings and true boxes."""

import re

from describe_batch.reader.layout.blocks import Block
from describe_batch.reader.layout.panels import lay_out
from describe_batch.reader.lines import PageText
from describe_batch.reader.shapes import Span
from describe_batch.reader.straighten import moved
from describe_batch.reader.summary import heading_of, summarise
from describe_batch.records import TextBlock, Transcript

_LEGIBLE = 0.8
_SHOWN_DOUBTS = 12
_LOSS_WORTH_A_WARNING = 6  # letters
# Cyrillic and Greek come out as confident nonsense such as "OwM6ka" or "noAKnOyeHne".
_JUMBLED_WORD = re.compile(
    r"[a-z][A-Z]{2,}[a-z]|[a-z][A-Z][a-z]?[A-Z]|[a-zA-Z][36][a-z]+[A-Z]|[a-z][A-Z]+\W?$"
)


def transcribe(pages: list[PageText]) -> Transcript:
    laid_out, left_out = [], 0
    for page in pages:
        foreign = _foreign_spans(page.spans)
        left_out += _lines_lost(page.spans, foreign)
        laid_out.append(lay_out(_legible(page.spans, foreign), page.ruling))
    texts = [_page_text(blocks) for blocks in laid_out]
    warnings = []
    if left_out:
        warnings.append(
            f"unreadable_script: left out text from {left_out} line(s), illegible or in a script "
            "that the local model cannot read, such as Cyrillic, Arabic, Hangul or Thai"
        )
    spans = [span for blocks in laid_out for block in blocks for span in block.spans]
    doubts = list(dict.fromkeys(word for span in spans for word in span.doubtful if len(word) > 1))
    if doubts:
        more = f" and {len(doubts) - _SHOWN_DOUBTS} more" * (len(doubts) > _SHOWN_DOUBTS)
        warnings.append(f"doubtful_text: {' '.join(doubts[:_SHOWN_DOUBTS])}{more}")
    first = next((n for n, blocks in enumerate(laid_out) if blocks), 0)
    return Transcript(
        pages=tuple(texts),
        heading=heading_of(laid_out[first]),
        summary=summarise(laid_out[first], pages[first].size, len(pages)),
        warnings=tuple(warnings),
        incomplete=left_out > 0,
        blocks=tuple(
            _placed(block, page, number)
            for number, (page, blocks) in enumerate(zip(pages, laid_out, strict=True), 1)
            for block in blocks
        ),
    )


def _foreign_spans(spans: list[Span]) -> set[Span]:
    def jumbled(span: Span) -> bool:
        words = [word for word in span.text.split() if word.strip(".,:!?").isalnum()]
        odd = [word for word in words if _JUMBLED_WORD.search(word) or word in span.doubtful]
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


def _page_text(blocks: list[Block]) -> str:
    text = ""
    for previous, block in zip([None, *blocks], blocks, strict=False):
        if previous:
            # Menu entries and fields read as a list; anything longer is a paragraph of its own.
            both_fields = previous.kind == block.kind == "fields"
            both_short = all(
                b.kind == "text" and len(b.text.split()) < 4 for b in (previous, block)
            )
            text += "\n" if both_fields or (both_short and _stacked(previous, block)) else "\n\n"
        text += block.text
    return text


def _stacked(above: Block, below: Block) -> bool:
    return 0 < below.box.top - above.box.bottom < 4 * below.spans[0].box.height


def _placed(block: Block, page: PageText, number: int) -> TextBlock:
    box = moved(block.box, page.to_original)
    width, height = page.original_size
    descent = 0.3 * block.spans[-1].box.height
    edges = box.left / width, box.top / height, box.right / width, (box.bottom + descent) / height
    left, top, right, bottom = (round(min(max(edge, 0), 1), 4) for edge in edges)
    confidence = round(min(span.confidence for span in block.spans), 3)
    return TextBlock(block.kind, block.text, confidence, (left, top, right, bottom), number)
