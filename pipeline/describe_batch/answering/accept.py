"""The last of three steps: judge a reply, and make an answer of it. It needs no pixels."""

import dataclasses
from typing import NamedTuple

from describe_batch.answering.content import BrokenJson, Content, description_in, transcription_in
from describe_batch.answering.fields import InvalidFields
from describe_batch.answering.judge import Verdict, judge, without_thoughts
from describe_batch.answering.prepare import Prepared
from describe_batch.document.parse import unparsed
from describe_batch.errors import ImageError, TransientError
from describe_batch.protocol import Reply
from describe_batch.providers.choice import Remote
from describe_batch.providers.prompts import NO_TEXT
from describe_batch.records import Answer, Failure
from describe_batch.text import clean

_MESSAGES = {
    "refused": "The model or its filter declined to answer.",
    "image_not_seen": "The model says that it sees no image, or an empty one.",
    "empty_answer": "The answer was empty, or a single word.",
    "repetition": "The answer repeats itself in a loop.",
    "bad_response": "The reply has no finished answer in it.",
    "invalid_json": "The answer is JSON that cannot be read.",
    "truncated": "The answer was cut off, even with three times the token limit.",
}


class Judged(NamedTuple):
    reply: Reply
    verdict: Verdict
    content: Content
    fields: str | None = None
    problem: str | None = None
    """With the fields, if they were asked for."""

    @property
    def fault(self) -> str | None:
        return self.verdict.fault or ("invalid_fields" if self.problem else None)

    @property
    def worth(self) -> int:
        """Whole is worth more than partial, and that more than nothing."""
        if not self.fault:
            return 2
        return 1 if self.fault in ("truncated", "invalid_fields") and self.verdict.text else 0

    @property
    def was_cut_off(self) -> bool:
        return self.reply.finish == "length" and self.verdict.fault != "repetition"

    def spent_on_thinking(self, token_limit: int) -> bool:
        """Whether it was cut off with far less to show than its tokens would hold."""
        shown = len(without_thoughts(clean(self.reply.text)).encode()) / 2
        is_mostly_unseen = (self.reply.output_tokens or 0) >= 0.9 * token_limit > shown
        return self.was_cut_off and (is_mostly_unseen or not shown)

    def beside(self, image_text: str) -> "Judged":
        """An apology or a repetition is no fault if the image itself shows it."""
        if not self.verdict.is_cleared_by(image_text):
            return self
        fault = "truncated" if self.reply.finish == "length" else None
        return self._replace(verdict=Verdict(self.verdict.text, fault))

    def raise_if_unsound(self) -> None:
        """For the faults that speak of the backend more than of the image."""
        if (fault := self.verdict.fault) in ("bad_response", "image_not_seen"):
            kind = TransientError if fault == "bad_response" else ImageError
            raise kind(fault, _MESSAGES[fault])


def judged(prepared: Prepared, reply: Reply) -> Judged:
    text, kind = without_thoughts(clean(reply.text)), prepared.kind
    try:
        is_own = prepared.has_own_prompt
        content = transcription_in(text) if kind == "ocr" else description_in(text, is_own)
    except BrokenJson:
        fault = judge(reply, kind).fault
        is_known = fault in ("refused", "bad_response", "repetition", "truncated")
        return Judged(reply, Verdict("", fault if is_known else "invalid_json"), Content(""))
    if content.is_whole_object and reply.finish == "length":
        reply = dataclasses.replace(reply, finish="stop")
    verdict = judge(dataclasses.replace(reply, text=content.text), kind, prepared.has_own_prompt)
    if not prepared.fields:
        return Judged(reply, verdict, content)
    try:
        return Judged(reply, verdict, content, prepared.fields.checked(content.fields))
    except InvalidFields as error:
        return Judged(reply, verdict, content, problem=str(error))


def settled(prepared: Prepared, last: Judged, remote: Remote) -> Answer:
    """Its texts are not yet parsed. Raises `ImageError` if the reply may not go into an index."""
    fault, content = last.fault, last.content
    if fault and not last.worth:
        raise ImageError(fault, _MESSAGES[fault])
    failure = None
    if fault:
        misfit = f"The model's fields do not fit the schema: {last.problem}."
        failure = Failure(fault, _MESSAGES.get(fault, misfit))
    model = clean(last.reply.model or remote.backend.model)
    transcription = None
    if "transcription" in prepared.keys and content.transcription is not None:
        transcription = Answer((unparsed(content.transcription),), None, remote.name, model)
    return Answer(
        (unparsed(without_placeholder(last.verdict.text)),),
        failure,
        remote.name,
        model,
        title=content.title,
        fields=last.fields,
        fixes=content.fixes if "fixes" in prepared.keys else (),
        transcription=transcription,
    )


def without_placeholder(text: str) -> str:
    return "" if text.lower().strip(" .") == NO_TEXT else text
