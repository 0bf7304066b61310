"""Get one acceptable reply from a backend: admission, deadline, retries and checks."""

import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

import anyio
import tenacity

from describe_batch.calls.budget import Budget, Meter
from describe_batch.calls.health import Health
from describe_batch.calls.pace import Pace
from describe_batch.errors import (
    BackendError,
    CodedError,
    ImageError,
    Stopped,
    TransientError,
    scrub,
)
from describe_batch.protocol import Reply, Request
from describe_batch.providers.choice import Remote
from describe_batch.providers.judge import Verdict, judge
from describe_batch.records import AnswerKind
from describe_batch.settings import Settings
from describe_batch.store.history import Ledger
from describe_batch.text import clean

DEFAULT_CONCURRENCY = 8
_MAX_HALVINGS = 2
_WORTH_ASKING_AGAIN = {"truncated", "empty_answer", "repetition"}
_SAYS_NOTHING_OF_HEALTH = {"refused", "repetition", "too_large"}
_BACKOFF = tenacity.wait_exponential(0.4, max=30) + tenacity.wait_random(0, 0.4)
_MESSAGES = {
    "refused": "The model or its filter declined to answer.",
    "image_not_seen": "The model says that it sees no image, or an empty one.",
    "empty_answer": "The answer was empty, or a single word.",
    "repetition": "The answer repeats itself in a loop.",
    "bad_response": "The reply has no finished answer in it.",
}


@dataclass(eq=False)
class Ask:
    """One thing to get an answer to, however many attempts it takes."""

    remote: Remote
    kind: AnswerKind
    system: str
    prompt: str
    sizes: list[tuple[int, int]]
    send: Callable[[Request, int], Awaitable[Reply]]
    """Adds the images, halved in size so many times, and makes one attempt."""
    image_text: Callable[[], Awaitable[str]]
    """What local OCR reads, asked for only when a reply looks wrong."""
    meter: Meter
    may_be_brief: bool = False
    failed_before: bool = False
    halvings: int = field(default=0, init=False)
    had_more_room: bool = field(default=False, init=False)

    @property
    def asker(self) -> str:
        return self.remote.key + self.kind


class Calls:
    def __init__(self, settings: Settings, ledger: Ledger) -> None:
        self.budget = Budget(settings.max_cost, ledger.record)
        self._ledger = ledger
        self.stopped: Stopped | None = None
        self._settings = settings
        self._concurrency = settings.concurrency or DEFAULT_CONCURRENCY
        self._slots = anyio.Semaphore(self._concurrency, fast_acquire=True)
        self._lanes: dict[str, tuple[Health, Pace]] = {}

    def stop(self, reason: Stopped) -> None:
        """Let the calls in flight finish, and start no more."""
        self.stopped = self.stopped or reason
        for _, pace in self._lanes.values():
            pace.changed.notify()

    def stopped_backends(self) -> dict[str, BackendError]:
        return {name: health.stopped for name, (health, _) in self._lanes.items() if health.stopped}

    def faults_of_backends(self) -> set[str]:
        return {health.blamed_for for health, _ in self._lanes.values() if health.blamed_for}

    async def ask(self, ask: Ask) -> Reply:
        """A clean reply. Its `finish` is "length" if it was cut off even with more room."""
        health, pace = self._lane(ask.remote)
        try:
            try:
                return await self._accepted(ask)
            except ImageError as error:
                health.job_failed(error, ask.failed_before)
                raise
        except BackendError as error:
            health.stop(error)
            pace.changed.notify()
            raise
        finally:
            health.job_ended(ask)

    async def _accepted(self, ask: Ask) -> Reply:
        reply, verdict = await self._with_retries(ask)
        is_hopeless = _lacked_room(reply, verdict) and ask.had_more_room
        if verdict.fault in _WORTH_ASKING_AGAIN and not is_hopeless:
            ask.had_more_room |= _lacked_room(reply, verdict)
            try:
                second = await self._with_retries(ask)
                if verdict.fault != "truncated" or second[1].fault in (None, "truncated"):
                    reply, verdict = second
            except ImageError:
                if verdict.fault != "truncated":
                    raise
        if verdict.fault not in (None, "truncated"):
            raise ImageError(str(verdict.fault), _MESSAGES[str(verdict.fault)])
        return replace(
            reply, text=verdict.text, model=clean(reply.model or ask.remote.backend.model)
        )

    async def _with_retries(self, ask: Ask) -> tuple[Reply, Verdict]:
        health = self._lane(ask.remote)[0]
        strikes, successes = 0, health.successes

        def give_up(state: tenacity.RetryCallState) -> bool:
            nonlocal strikes, successes
            # Being asked to slow down is no failure while other calls are getting through.
            is_queueing = _fault(state).code == "rate_limited" and health.successes > successes
            strikes, successes = strikes + (not is_queueing), health.successes
            return strikes > self._settings.retries

        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            stop=give_up,
            wait=_wait,
            sleep=anyio.sleep,
            reraise=True,
        )
        while True:
            try:
                return await retrying(self._attempt, ask)
            except ImageError as error:
                if error.code != "too_large" or ask.halvings == _MAX_HALVINGS:
                    raise
                ask.halvings += 1

    async def _attempt(self, ask: Ask) -> tuple[Reply, Verdict]:
        health = self._lane(ask.remote)[0]
        await health.turn(ask)
        try:
            reply = await self._admitted(ask)
            verdict = judge(reply, ask.kind, ask.may_be_brief)
            if verdict.evidence and verdict.is_cleared_by(await ask.image_text()):
                verdict = Verdict(verdict.text, "truncated" if reply.finish == "length" else None)
            if verdict.fault in ("bad_response", "image_not_seen"):
                kind = TransientError if verdict.fault == "bad_response" else ImageError
                raise kind(verdict.fault, _MESSAGES[verdict.fault])
            if _thought_its_room_away(reply, verdict, ask.remote.room(ask.kind)):
                self._ledger.note_more_room(ask.asker)
        except BackendError as error:
            if error.code == "bad_parameter" and health.successes:  # it has taken them before
                raise ImageError("request_rejected", error.message) from None
            raise
        except ImageError as error:
            if error.code not in _SAYS_NOTHING_OF_HEALTH:
                health.call_failed(ask, error)
            raise
        health.answered()
        return reply, verdict

    async def _admitted(self, ask: Ask) -> Reply:
        health, pace = self._lane(ask.remote)

        def may_go_on() -> None:
            health.check()
            if self.stopped:
                raise Stopped(self.stopped.code, self.stopped.message)

        tokens = ask.remote.input_tokens(ask.system + ask.prompt, ask.sizes)
        announced = tokens.likely + ask.remote.room(ask.kind)
        async with pace.turn(announced, may_go_on), self._slots:
            # A model that has thought its room away once will do so again.
            ask.had_more_room |= self._ledger.needs_more_room(ask.asker)
            room = ask.remote.room(ask.kind, ask.had_more_room)
            request = Request(system=ask.system, prompt=ask.prompt, max_tokens=room)
            async with self.budget.call(ask.remote, tokens, room, ask.meter, may_go_on) as receipt:
                receipt.reply = reply = await self._in_time(ask, request)
            if reply.input_tokens is not None:
                pace.correct(reply.input_tokens + (reply.output_tokens or 0) - announced)
            return reply

    async def _in_time(self, ask: Ask, request: Request) -> Reply:
        try:
            with anyio.fail_after(self._settings.timeout):
                reply: object = await ask.send(request, ask.halvings)
        except TimeoutError:
            message = f"No complete answer came within {self._settings.timeout:g} s."
            raise TransientError("timeout", message) from None
        except CodedError:
            raise
        except Exception as error:  # a user's own backend may raise anything
            raise TransientError(
                "server_error", scrub(f"{type(error).__name__}: {error}")
            ) from error
        if not isinstance(reply, Reply):
            message = f"The backend's ask() must return a Reply, not {type(reply).__name__}."
            raise BackendError("bad_parameter", message)
        return reply

    def _lane(self, remote: Remote) -> tuple[Health, Pace]:
        name = remote.backend.name
        if name not in self._lanes:
            pace = Pace(self._concurrency, self._settings.rpm, self._settings.tpm)
            self._lanes[name] = Health(self._concurrency), pace
        return self._lanes[name]


def _lacked_room(reply: Reply, verdict: Verdict) -> bool:
    return reply.finish == "length" and verdict.fault != "repetition"


def _thought_its_room_away(reply: Reply, verdict: Verdict, room: int) -> bool:
    is_mostly_unseen = (reply.output_tokens or 0) >= 0.9 * room > len(verdict.text.encode()) / 2
    return _lacked_room(reply, verdict) and (is_mostly_unseen or not verdict.text)


def _fault(state: tenacity.RetryCallState) -> TransientError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, TransientError)
    return error


def _wait(state: tenacity.RetryCallState) -> float:
    advised = _fault(state).retry_after
    return _BACKOFF(state) if advised is None else advised * random.uniform(1, 1.1)
