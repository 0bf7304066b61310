"""The second of three steps: have a prepared request answered, or in a dry run only counted."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

from describe_batch.answering.accept import Judged, judged, settled
from describe_batch.answering.prepare import Prepared
from describe_batch.calls.budget import Meter, usage_of
from describe_batch.calls.calls import Call, Calls, Upload
from describe_batch.calls.replay import Replay
from describe_batch.document.parse import unparsed
from describe_batch.errors import ImageError
from describe_batch.protocol import Reply, Request
from describe_batch.providers.choice import Remote
from describe_batch.records import Answer, Usage
from describe_batch.store.history import Ledger

_WORTH_ASKING_AGAIN = {"truncated", "empty_answer", "repetition"}
_TYPICAL_OUTPUT = {"describe": 300, "ocr": 500}
_TYPICAL_WORDS = "About as long as a real one.\n" * 40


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
        asker, has_more_room = remote.key + prepared.kind, False

        def request() -> Request:
            nonlocal has_more_room
            # A model that has thought its room away once will do so again.
            has_more_room |= self._ledger.needs_more_room(asker)
            room = remote.room(prepared.kind, has_more_room)
            return Request(system=prepared.system, prompt=prepared.prompt, max_tokens=room)

        async def accept(reply: Reply) -> Judged:
            found = judged(prepared, reply)
            if found.verdict.evidence:
                found = found.beside(await pixels.read_text())
            found.raise_if_unsound()
            if found.spent_on_thinking(remote.room(prepared.kind)):
                self._ledger.note_more_room(asker)
            return found

        call = Call(remote, request, prepared.sizes, pixels.upload, accept, meter, failed_before)

        async def send() -> Judged:
            nonlocal has_more_room
            if not (replay := pixels.in_batches) or not (found := await replay.next(call)):
                return await self._calls.send(call)
            has_more_room |= found.room > remote.room(prepared.kind)
            return found.accepted

        best = await send()
        fault = best.verdict.fault
        if fault in _WORTH_ASKING_AGAIN and not (best.lacked_room and has_more_room):
            has_more_room |= best.lacked_room
            try:
                second = await send()
                if fault != "truncated" or second.verdict.fault in (None, "truncated"):
                    best = second
            except ImageError:
                if fault != "truncated":
                    raise
        return settled(best, remote)


class CountingSender:
    """Give the run a throwaway state: the answers that it stores are made up."""

    def __init__(self, total: Meter) -> None:
        self._total = total

    async def send(
        self, remote: Remote, prepared: Prepared, pixels: Pixels, meter: Meter, failed_before: bool
    ) -> Answer:
        self._total.usage += typical_usage(remote, prepared)
        return typical_answer()


def typical_usage(remote: Remote, prepared: Prepared) -> Usage:
    tokens_in = remote.input_tokens(prepared.system + prepared.prompt, prepared.sizes).likely
    tokens_out = min(_TYPICAL_OUTPUT[prepared.kind], remote.room(prepared.kind))
    return usage_of(remote, Reply("", "stop", tokens_in, tokens_out))


def typical_answer() -> Answer:
    return Answer((unparsed(_TYPICAL_WORDS),))
