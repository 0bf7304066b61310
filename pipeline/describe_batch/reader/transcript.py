"""Assemble the pages of an image into its transcription, with warnings and true boxes."""

from collections.abc import Iterable, Iterator

from describe_batch.document import model
from describe_batch.document.doubts import PARTIAL_DIAGRAM, doubt_warnings
from describe_batch.document.markdown import written
from describe_batch.document.model import Line, Notice, Page, Reading, Word
from describe_batch.reader.detection.straighten import moved
from describe_batch.reader.drawings.page import drawings_on
from describe_batch.reader.geometry import letter_height
from describe_batch.reader.layout.blocks import Block
from describe_batch.reader.layout.page import lay_out
from describe_batch.reader.lines import PageText
from describe_batch.reader.networks import Networks
from describe_batch.reader.recognition.sifting import sift
from describe_batch.reader.shapes import Span, Token

_STACKED = 4  # cap heights
_STANDS_OUT = 1.1  # times the usual cap height
_WORDS_OF_AN_ENTRY = 3


def transcribe(pages: Iterable[tuple[int, PageText]], networks: Networks) -> Reading:
    done, foreign, illegible = [], 0, 0
    sights, warnings = set[model.Sight](), []
    for number, page in pages:
        sights.update(page.sights)
        spans = [s for s in page.spans if not any(c.box.holds(s.box) for c in page.codes)]
        sifted = sift(spans, has_pictures="picture" in page.sights)
        foreign, illegible = foreign + sifted.foreign, illegible + sifted.illegible
        drawn = drawings_on(networks, page, sifted.spans)
        blocks, title = lay_out(networks, drawn.pixels, drawn.spans, page.marks)
        if drawn.has_diagram:  # the picker saw only the few texts that the arrows left over
            usual = letter_height(sifted.spans)
            title = tuple(span for span in title if span.box.height > _STANDS_OUT * usual)
        done.append(
            Page(number, (*_written(blocks, title, page), *_written(drawn.blocks, (), page)))
        )
        if drawn.has_diagram:
            sights.add("drawing")
        if drawn.is_partial:
            warnings = [Notice(PARTIAL_DIAGRAM, "some of its lines could not be followed")]
    if foreign:
        detail = (
            f"left out text from {foreign} line(s) in a script such as Cyrillic, Arabic, Hangul "
            "or Thai; name its language with --ocr-languages"
        )
        warnings.append(Notice("unreadable_script", detail))
    if illegible:
        detail = f"left out {illegible} line(s) that look like text but could not be read"
        warnings.append(Notice("unread_text", detail))
    warnings += doubt_warnings(done)
    return Reading(tuple(done), tuple(warnings), foreign > 0, tuple(sorted(sights)))


def _written(blocks: list[Block], title: Iterable[Span], page: PageText) -> Iterator[model.Block]:
    titled = {token.box for span in title for token in span.tokens}

    def words(cell: Iterable[Token]) -> tuple[Word, ...]:
        return tuple(_word(token, token.box in titled, page) for token in cell)

    for previous, block in zip([None, *blocks], blocks, strict=False):
        lines = [Line(tuple(map(words, cells))) for cells in block.lines]
        is_listed = previous and _read_as_a_list(previous, block)
        yield written(block.kind, lines, block.header_rows, "\n" if is_listed else "\n\n")


def _read_as_a_list(above: Block, below: Block) -> bool:
    """As menu entries and fields do; anything longer is a paragraph of its own."""
    both_short = all(
        b.kind in ("text", "heading") and sum(len(s.tokens) for s in b.spans) <= _WORDS_OF_AN_ENTRY
        for b in (above, below)
    )
    is_stacked = 0 < below.box.top - above.box.bottom < _STACKED * below.spans[0].box.height
    return above.kind == below.kind == "fields" or (both_short and is_stacked)


def _word(token: Token, is_in_title: bool, page: PageText) -> Word:
    box = token.box if page.to_original is None else moved(token.box, page.to_original)
    width, height = page.original_size
    edges = box.left / width, box.top / height, box.right / width, box.bottom / height
    shares = model.Box(*(round(min(max(edge, 0), 1), 5) for edge in edges))
    return Word(token.text, shares, round(token.doubt, 2), token.spaces, token.control, is_in_title)
