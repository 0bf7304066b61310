"""The last of three steps: turn replies into an answer. It needs no pixels and no network."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from describe_batch.answering.judge import Verdict, judge
from describe_batch.answering.prepare import Prepared
from describe_batch.document.model import Block, Box, Page
from describe_batch.document.parse import blocks_of, unparsed
from describe_batch.errors import ImageError, TransientError
from describe_batch.images.upload import Tile
from describe_batch.protocol import Reply
from describe_batch.providers.choice import Remote
from describe_batch.providers.prompts import NO_TEXT
from describe_batch.records import Answer, AnswerKind, Failure
from describe_batch.text import clean

_TRUNCATED = Failure("truncated", "The answer was cut off, even with three times the room.")
_MESSAGES = {
    "refused": "The model or its filter declined to answer.",
    "image_not_seen": "The model says that it sees no image, or an empty one.",
    "empty_answer": "The answer was empty, or a single word.",
    "repetition": "The answer repeats itself in a loop.",
    "bad_response": "The reply has no finished answer in it.",
}


class Judged(NamedTuple):
    reply: Reply
    verdict: Verdict

    @property
    def lacked_room(self) -> bool:
        return self.reply.finish == "length" and self.verdict.fault != "repetition"

    def spent_on_thinking(self, room: int) -> bool:
        """Whether it was cut off with far less to show than its tokens would hold."""
        shown = len(self.verdict.text.encode()) / 2
        is_mostly_unseen = (self.reply.output_tokens or 0) >= 0.9 * room > shown
        return self.lacked_room and (is_mostly_unseen or not shown)

    def beside(self, image_text: str) -> "Judged":
        """An apology or a repetition is no fault if the image itself shows it."""
        if not self.verdict.is_cleared_by(image_text):
            return self
        fault = "truncated" if self.reply.finish == "length" else None
        return Judged(self.reply, Verdict(self.verdict.text, fault))

    def raise_if_unsound(self) -> None:
        """For the faults that speak of the backend more than of the image."""
        if (fault := self.verdict.fault) in ("bad_response", "image_not_seen"):
            kind = TransientError if fault == "bad_response" else ImageError
            raise kind(fault, _MESSAGES[fault])


def judged(prepared: Prepared, reply: Reply) -> Judged:
    return Judged(reply, judge(reply, prepared.kind, prepared.may_be_brief))


def settled(last: Judged, remote: Remote) -> Answer:
    """The answer for one tile. Raises `ImageError` if the reply may not go into an index."""
    text, fault = last.verdict.text, last.verdict.fault
    if fault and fault != "truncated":
        raise ImageError(fault, _MESSAGES[fault])
    page = unparsed("" if text.lower().strip(" .") == NO_TEXT else text)
    model = clean(last.reply.model or remote.backend.model)
    return Answer((page,), _TRUNCATED if fault else None, remote.name, model)


def assembled(
    kind: AnswerKind, tiles: Sequence[Tile], answers: Sequence[Answer], remote: Remote
) -> Answer:
    """The answers for an image's tiles, as one."""
    blocks: dict[int, list[Block]] = defaultdict(list)
    failure, model = None, remote.backend.model
    for number, (tile, answer) in enumerate(zip(tiles, answers, strict=True), 1):
        box = Box(*(round(edge, 5) for edge in tile.box))
        blocks[tile.page_number] += blocks_of(answer.text, box, with_words=kind == "ocr")
        model = answer.model or model
        if answer.failure and not (failure and failure.retryable):
            where = f"Part {number} of {len(tiles)}: " * (len(tiles) > 1)
            failure = replace(answer.failure, message=where + answer.failure.message)
    pages = tuple(Page(number, tuple(found)) for number, found in blocks.items())
    is_answered = any(blocks.values()) or not failure
    return Answer(pages if is_answered else None, failure, remote.name, model)
