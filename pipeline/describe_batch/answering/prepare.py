"""The first of three steps: what will be asked, as plain values."""

from collections.abc import Sequence
from typing import NamedTuple

from describe_batch.answering.fields import FieldSchema
from describe_batch.document.model import Page, text_of
from describe_batch.images.upload import Tile
from describe_batch.protocol import Request
from describe_batch.providers.prompts import Prompts, Reference
from describe_batch.providers.schemas import Key, reply_schema
from describe_batch.providers.wire import Json
from describe_batch.records import AnswerKind, Question

# In tokens:
_LIMITS: dict[Key, int] = {"description": 1024, "fixes": 1024, "transcription": 4096}
_TYPICAL: dict[Key, int] = {"description": 300, "fixes": 50, "transcription": 500, "fields": 50}


class Prepared(NamedTuple):
    """All of a request but its pixels, and all that is needed to accept its reply."""

    kind: AnswerKind
    system: str
    prompt: str
    sizes: tuple[tuple[int, int], ...]
    has_own_prompt: bool = False
    """To the user's own prompt, one word or any JSON can be the right answer."""
    keys: tuple[Key, ...] = ()
    """Of the object that is asked for. Without any, the reply is plain text."""
    schema: Json | None = None
    fields: FieldSchema | None = None
    retry: str = ""
    """Added to the prompt after invalid fields, with `$problem` filled in."""
    for_prose: str = ""
    """The prompt without the part that asks for an object, if prose would do."""

    @property
    def usual_limit(self) -> int:
        return sum(_LIMITS.get(key, 0) for key in self._parts)

    @property
    def typical_output(self) -> int:
        return sum(_TYPICAL.get(key, 0) for key in self._parts)

    @property
    def _parts(self) -> tuple[Key, ...]:
        return self.keys or (("transcription",) if self.kind == "ocr" else ("description",))

    def request(self, token_limit: int) -> Request:
        return Request(
            system=self.system, prompt=self.prompt, max_tokens=token_limit, schema=self.schema
        )


def to_transcribe(prompts: Prompts, tiles: Sequence[Tile]) -> list[Prepared]:
    """One request for each tile."""
    return [
        Prepared("ocr", prompts.system, prompts.transcription(number, len(tiles)), (tile.size,))
        for number, tile in enumerate(tiles, 1)
    ]


def to_describe(
    prompts: Prompts,
    question: Question,
    tiles: Sequence[Tile],
    transcription: Sequence[Page] | None,
    keys: tuple[Key, ...],
    fields: FieldSchema | None,
) -> Prepared:
    """One request for all the tiles. `transcription` is None if the run makes none."""
    reference = None
    if transcription is not None:
        words = (word for page in transcription for block in page.blocks for word in block.words)
        unsure = dict.fromkeys(word.text for word in words if not word.is_sure)
        reference = Reference(text_of(transcription), list(unsure) if "fixes" in keys else ())
    prompt = prompts.description(question, reference, _places(tiles))
    prepared = Prepared(
        "describe", prompts.system, prompt, tuple(t.size for t in tiles), bool(question.prompt)
    )
    if not keys:
        return prepared
    own = fields.schema if fields else None
    return prepared._replace(
        prompt=f"{prompt}\n\n{prompts.reply(keys, own)}",
        keys=keys,
        schema=reply_schema(keys, own),
        fields=fields,
        retry=prompts.fill("invalid_fields"),
        for_prose="" if fields else prompt,
    )


def _places(tiles: Sequence[Tile]) -> list[str]:
    has_pages = len({tile.page_number for tile in tiles}) > 1
    places = []
    for tile in tiles:
        left, top, right, bottom = tile.box
        words = [f"page {tile.page_number}"] if has_pages else []
        if tile.seconds is not None:
            words = [f"the frame at {tile.seconds:.1f} s"]
        if top > 0 or bottom < 1:
            words.append(f"from {top:.0%} to {bottom:.0%} of its height")
        if left > 0 or right < 1:
            words.append(f"from {left:.0%} to {right:.0%} of its width")
        places.append(", ".join(words))
    return places
