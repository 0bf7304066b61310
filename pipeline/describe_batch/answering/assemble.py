"""Make one answer of a picture's accepted replies, and check it against the local reading."""

from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from describe_batch.answering.accept import without_placeholder
from describe_batch.answering.judge import judge
from describe_batch.answering.quotes import near_misses
from describe_batch.document.anchoring import anchored, in_our_style
from describe_batch.document.doubts import Dispute, dispute_warnings
from describe_batch.document.fixing import with_fixes
from describe_batch.document.model import WHOLE_PAGE, Block, Box, Page, text_of
from describe_batch.document.parse import blocks_of
from describe_batch.document.timeline import as_timeline
from describe_batch.images.upload import Tile
from describe_batch.protocol import Reply
from describe_batch.records import Answer

_WORDS_NOT_TO_BE_MISSED = 5


def joined(answers: Sequence[Answer]) -> Answer:
    """All but the text of the answers for a picture's tiles."""
    whole = next((answer for answer in answers if answer.pages is not None), Answer())
    failure = None
    for number, answer in enumerate(answers, 1):
        if answer.failure and not (failure and failure.retryable):
            where = f"Part {number} of {len(answers)}: " if len(answers) > 1 else ""
            failure = replace(answer.failure, message=where + answer.failure.message)
    warnings = tuple(warning for answer in answers for warning in answer.warnings)
    pages = () if any(answer.has_text for answer in answers) or not failure else None
    return replace(whole, pages=pages, failure=failure, warnings=warnings)


def transcription(
    tiles: Sequence[Tile], answers: Sequence[Answer], reading: Sequence[Page]
) -> Answer:
    """From one answer for each tile."""
    whole, pages, disputes = joined(answers), list[Page](), list[Dispute]()
    if whole.pages is None:
        return whole
    pairs = zip(tiles, answers, strict=True)
    for number, own in groupby(pairs, key=lambda pair: pair[0].page_number):
        ours, blocks = [page for page in reading if page.number == number], list[Block]()
        for tile, answer in own:
            box = Box(*(round(edge, 5) for edge in tile.box))
            blocks += blocks_of(in_our_style(answer.text, ours), box)
        found = anchored(blocks, ours, number)
        pages += found.pages
        disputes += found.disputes
    if times := {tile.page_number: tile.seconds for tile in tiles if tile.seconds is not None}:
        pages = list(as_timeline(pages, times))
    warnings = (*whole.warnings, *dispute_warnings(disputes))
    return replace(whole, pages=tuple(pages), warnings=warnings, is_anchored=bool(reading))


def accompanying(answer: Answer, first_page: int, reading: Sequence[Page]) -> Answer | None:
    """The transcription that came with a description, unless it is of no use."""
    verdict, ours = judge(Reply(answer.text), "ocr"), text_of(reading)
    text = without_placeholder(verdict.text)
    is_unsound = text and verdict.fault and not verdict.is_cleared_by(ours)
    if is_unsound or _leaves_out_most(text, reading):
        return None
    found = anchored(list(blocks_of(in_our_style(text, reading), WHOLE_PAGE)), reading, first_page)
    warnings = (*answer.warnings, *dispute_warnings(found.disputes))
    return replace(answer, pages=found.pages, warnings=warnings, is_anchored=bool(reading))


def _leaves_out_most(text: str, reading: Sequence[Page]) -> bool:
    sure = [w.text for page in reading for block in page.blocks for w in block.words if w.is_sure]
    letters = sum(map(str.isalnum, "".join(sure)))
    return len(sure) >= _WORDS_NOT_TO_BE_MISSED and sum(map(str.isalnum, text)) < letters / 2


def description(answers: Sequence[Answer], first_page: int, read: Answer | None) -> Answer:
    """It keeps the fixes that name a place in `read`, the transcription that it goes with."""
    whole = joined(answers)
    if whole.pages is None:
        return whole
    text = "\n\n".join(answer.text for answer in answers if answer.text)
    page = Page(first_page, tuple(blocks_of(text, WHOLE_PAGE, with_words=False)))
    whole = replace(whole, pages=(page,))
    if not (read and read.pages):
        return whole
    fixed = with_fixes(read.pages, whole.fixes)
    whole = replace(whole, fixes=tuple(fixed.used))
    quoting = replace(whole, fixes=()).whole_text
    misses = near_misses(quoting, text_of(fixed.pages), bool({"plot", "legend"} & {*read.sights}))
    disputed = {dispute.theirs for dispute in fixed.disputes}
    new = (miss for miss in misses if not disputed & {*miss.detail.replace(",", "").split()})
    return replace(whole, warnings=(*whole.warnings, *new))
