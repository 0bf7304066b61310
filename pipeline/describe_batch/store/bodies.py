"""An answer as it is stored: its outline as JSON, and its words apart, compressed."""

import zlib
from functools import partial

import msgspec
from msgspec.structs import replace

from describe_batch.document.model import Line, Page
from describe_batch.errors import StateError
from describe_batch.records import Answer, Failure

_ANSWER = msgspec.json.Decoder(Answer, strict=False)
_LINES = msgspec.json.Decoder(list[tuple[Line, ...]])

decode_failure = partial(msgspec.json.decode, type=Failure, strict=False)


def encode(value: object) -> str:
    return msgspec.json.encode(value).decode()


def encode_answer(answer: Answer) -> tuple[str, bytes | None]:
    lines = [block.lines for page in answer.pages or () for block in page.blocks]
    if not any(lines):
        return encode(answer), None
    outline = tuple(
        Page(page.number, tuple(replace(block, lines=()) for block in page.blocks))
        for page in answer.pages or ()
    )
    return encode(replace(answer, pages=outline)), zlib.compress(msgspec.json.encode(lines))


def is_readable(body: str) -> bool:
    try:
        return bool(_ANSWER.decode(body))
    except (msgspec.DecodeError, TypeError):
        return False


def decode_answer(body: str, words: bytes | None = None) -> Answer:
    """Without `words`, its blocks have their text and boxes but no lines."""
    try:
        answer = _ANSWER.decode(body)
    except msgspec.DecodeError as error:
        remedy = "Run describe-batch on its input again, which redoes only that answer."
        raise StateError("state.db is damaged: an answer in it cannot be read.", remedy) from error
    if not words:
        return answer
    try:
        lines = iter(_LINES.decode(zlib.decompress(words)))
    except (msgspec.DecodeError, zlib.error):  # its text is whole without them
        return answer
    pages = tuple(
        Page(page.number, tuple(replace(block, lines=next(lines)) for block in page.blocks))
        for page in answer.pages or ()
    )
    return replace(answer, pages=pages)
