"""The first of three steps: what will be asked about each tile, as plain values."""

from collections.abc import Sequence
from typing import NamedTuple

from describe_batch.document.markdown import placed_lines
from describe_batch.document.model import WHOLE_PAGE, Page
from describe_batch.images.upload import Tile
from describe_batch.providers.prompts import Prompts
from describe_batch.records import AnswerKind, Question

_TILE_MARGIN = 0.25  # of its height, where a line's place has to be guessed


class Prepared(NamedTuple):
    """All of a request but its pixels, and all that is needed to accept its reply."""

    kind: AnswerKind
    system: str
    prompt: str
    sizes: tuple[tuple[int, int], ...]
    may_be_brief: bool = False
    """To the user's own prompt, one word can be the right answer."""


def prepare(
    prompts: Prompts,
    kind: AnswerKind,
    question: Question,
    tiles: Sequence[Tile],
    transcription: Sequence[Page],
) -> list[Prepared]:
    pages = {page.number: page for page in transcription}

    def prompt(number: int, tile: Tile) -> str:
        if kind == "ocr":
            return prompts.transcription((number, len(tiles)))
        page = pages.get(tile.page_number)
        return prompts.description(
            question, _text_on(tile, page) if page else "", (number, len(tiles))
        )

    return [
        Prepared(
            kind,
            prompts.system,
            prompt(number, tile),
            ((tile.width, tile.height),),
            bool(question.prompt),
        )
        for number, tile in enumerate(tiles, 1)
    ]


def _text_on(tile: Tile, page: Page) -> str:
    if tile.box == WHOLE_PAGE:
        return page.text
    left, top, right, bottom = tile.box
    if not all(block.box for block in page.blocks):
        lines, margin = page.text.splitlines(), _TILE_MARGIN * (bottom - top)
        start, stop = (
            round(share * len(lines)) for share in (max(top - margin, 0), bottom + margin)
        )
        return "\n".join(lines[start:stop])
    return "\n".join(
        text
        for block in page.blocks
        for text, box in placed_lines(block)
        if box and box.left < right and left < box.right and box.top < bottom and top < box.bottom
    )
