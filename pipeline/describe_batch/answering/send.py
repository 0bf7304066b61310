"""The second of three steps: have a prepared request answered, or in a dry run only counted."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from string import Template
from typing import Protocol

from msgspec.structs import replace

from describe_batch.answering.accept import Judged, judged, settled
from describe_batch.answering.prepare import Prepared
from describe_batch.calls.budget import Meter, usage_of
from describe_batch.calls.calls import Call, Calls, Upload
from describe_batch.calls.replay import Replay
from describe_batch.document.parse import unparsed
from describe_batch.errors import SCHEMA_REJECTED, ImageError
from describe_batch.protocol import Reply, Request
from describe_batch.providers.choice import Remote
from describe_batch.records import Answer, Usage
from describe_batch.store.history import Ledger
from describe_batch.text import digest

_BEYOND_A_SMALL_MODEL = {"empty_answer", "repetition", "invalid_json"}  # so prose is asked for next
_WORTH_ASKING_AGAIN = {*_BEYOND_A_SMALL_MODEL, "truncated", "invalid_fields"}
_TYPICAL_WORDS = "".join(f"Line {number} of about as many as are real.\n" for number in range(30))


@dataclass(frozen=True)
class Pixels:
    """What only the holder of the image can do."""

    upload: Upload
    read_text: Callable[[], Awaitable[str]]
    """Asked for only when a reply looks wrong."""
    in_batches: Replay | None = None


class Sender(Protocol):
    async def send(
        self, remote: Remote, prepared: Prepared, pixels: Pixels, meter: Meter, failed_before: bool
    ) -> Answer:
        """Raises `ImageError` unless there is an answer, whole or cut off."""


class LiveSender:
    """Replies that batches have brought are used first, as if they had just come."""

    def __init__(self, calls: Calls, ledger: Ledger) -> None:
        self._calls, self._ledger = calls, ledger

    async def send(
        self, remote: Remote, prepared: Prepared, pixels: Pixels, meter: Meter, failed_before: bool
    ) -> Answer:
        asking = _Asking(self._calls, self._ledger, remote, prepared, pixels, meter, failed_before)
        best = await asking.ask()
        if best.fault in _WORTH_ASKING_AGAIN and asking.learn_from(best):
            try:
                second = await asking.ask()
                best = second if second.worth >= best.worth else best
            except ImageError:
                if not best.worth:
                    raise
        return settled(prepared, best, remote)


class _Asking:
    """One request, as it changes from one try to the next."""

    def __init__(
        self,
        calls: Calls,
        ledger: Ledger,
        remote: Remote,
        prepared: Prepared,
        pixels: Pixels,
        meter: Meter,
        failed_before: bool,
    ) -> None:
        self._calls, self._ledger, self._remote = calls, ledger, remote
        self._prepared, self._pixels = prepared, pixels
        self._is_enlarged = False
        self._usual_limit = remote.token_limit(prepared.usual_limit)
        self._thinks = f"more_room {remote.key}{prepared.kind}"
        self._rejects_schema = f"rejects_schema {remote.key}{digest(prepared.schema)}"
        self._call = Call(
            remote, self._request, prepared.sizes, pixels.upload, self._accept, meter, failed_before
        )

    async def ask(self) -> Judged:
        """A server that rejects the schema is asked without it, from then on."""
        for is_last in False, True:
            try:
                return await self._answered()
            except ImageError as error:
                if error.code != SCHEMA_REJECTED:
                    raise
                message = error.message
                if not is_last:
                    self._ledger.learn(self._rejects_schema)
        raise ImageError("request_rejected", message)  # so the schema was not the cause

    def learn_from(self, last: Judged) -> bool:
        """Whether another try can go better."""
        if last.was_cut_off and self._is_enlarged:
            return False
        self._is_enlarged |= last.was_cut_off
        if last.fault in _BEYOND_A_SMALL_MODEL and (prompt := self._prepared.for_prose):
            self._prepared = self._prepared._replace(prompt=prompt, schema=None)
        if last.fault == "invalid_fields":
            advice = Template(self._prepared.retry).safe_substitute(problem=last.problem)
            self._prepared = self._prepared._replace(prompt=f"{self._prepared.prompt}\n\n{advice}")
        return True

    async def _answered(self) -> Judged:
        replay = self._pixels.in_batches
        if not replay or not (found := await replay.next(self._call)):
            return await self._calls.send(self._call)
        self._is_enlarged |= found.room > self._usual_limit
        return found.accepted

    def _request(self) -> Request:
        # A model that has thought its limit away once will do so again.
        self._is_enlarged |= self._ledger.has_learnt(self._thinks)
        prepared = self._prepared
        if self._ledger.has_learnt(self._rejects_schema):
            prepared = prepared._replace(schema=None)
        return prepared.request(self._remote.token_limit(prepared.usual_limit, self._is_enlarged))

    async def _accept(self, reply: Reply) -> Judged:
        found = judged(self._prepared, reply)
        if found.verdict.evidence:
            found = found.beside(await self._pixels.read_text())
        found.raise_if_unsound()
        if found.spent_on_thinking(self._usual_limit):
            self._ledger.learn(self._thinks)
        return found


class CountingSender:
    """Give the run a throwaway state: the answers that it stores are made up."""

    def __init__(self, total: Meter) -> None:
        self._total = total

    async def send(
        self, remote: Remote, prepared: Prepared, pixels: Pixels, meter: Meter, failed_before: bool
    ) -> Answer:
        meter.usage += (usage := typical_usage(remote, prepared))
        self._total.usage += usage
        answer = replace(typical_answer(), backend=remote.name)
        return replace(answer, transcription=answer) if "transcription" in prepared.keys else answer


def typical_usage(remote: Remote, prepared: Prepared) -> Usage:
    request = prepared.request(remote.token_limit(prepared.usual_limit))
    tokens_in = remote.input_tokens(request.text, prepared.sizes).likely
    tokens_out = min(prepared.typical_output, request.max_tokens)
    return usage_of(remote, Reply("", "stop", tokens_in, tokens_out))


def typical_answer() -> Answer:
    return Answer((unparsed(_TYPICAL_WORDS),))
