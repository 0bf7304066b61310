"""Get one reply from a backend: admission, deadline and retries."""

import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, TypeVar

import anyio
import tenacity

from describe_batch.calls.budget import Budget, Meter
from describe_batch.calls.health import Health
from describe_batch.calls.pace import Pace
from describe_batch.errors import (
    SCHEMA_REJECTED,
    BackendError,
    CodedError,
    ImageError,
    Stopped,
    TransientError,
    scrub,
)
from describe_batch.protocol import Reply, Request
from describe_batch.providers.choice import Remote
from describe_batch.providers.http import FLEX_SECONDS
from describe_batch.settings import CallSettings

_T = TypeVar("_T")

DEFAULT_CONCURRENCY = 8
MAX_HALVINGS = 2
_SAYS_NOTHING_OF_HEALTH = {"refused", "repetition", "too_large", SCHEMA_REJECTED}
_BACKOFF = tenacity.wait_exponential(0.4, max=30) + tenacity.wait_random(0, 0.4)

Upload = Callable[[Request, int], Awaitable[Reply]]
"""Adds the images, halved in size so many times, and makes one attempt."""


@dataclass(eq=False)
class Call(Generic[_T]):
    """One request, however many attempts it takes."""

    remote: Remote
    request: Callable[[], Request]
    """Without its images. It is asked for as late as can be, since its token limit may grow."""
    sizes: tuple[tuple[int, int], ...]
    upload: Upload
    accept: Callable[[Reply], Awaitable[_T]]
    """It raises for a reply that counts against the backend."""
    meter: Meter
    failed_before: bool = False
    halvings: int = field(default=0, init=False)


class Calls:
    def __init__(self, settings: CallSettings, record_cost: Callable[[float], None]) -> None:
        self.budget = Budget(settings.max_cost, record_cost)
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

    def retry_budget(self) -> None:
        """Go on if it was the cost cap that stopped the calls."""
        if self.stopped and self.stopped.code == "budget":
            self.stopped = None

    def stop_backend(self, remote: Remote, error: BackendError) -> None:
        self._lane(remote)[0].stop(error)

    def check(self, remote: Remote) -> None:
        """Raises unless a call may start."""
        self._lane(remote)[0].check()
        if self.stopped:
            raise Stopped(self.stopped.code, self.stopped.message)

    def stopped_backends(self) -> dict[str, BackendError]:
        return {name: health.stopped for name, (health, _) in self._lanes.items() if health.stopped}

    def faults_of_backends(self) -> set[str]:
        return {health.blamed_for for health, _ in self._lanes.values() if health.blamed_for}

    async def send(self, call: Call[_T]) -> _T:
        health, pace = self._lane(call.remote)
        try:
            try:
                return await self._with_retries(call)
            except ImageError as error:
                if error.code != SCHEMA_REJECTED:
                    health.job_failed(error, call.failed_before)
                raise
        except BackendError as error:
            health.stop(error)
            pace.changed.notify()
            raise
        finally:
            health.job_ended(call)

    async def _with_retries(self, call: Call[_T]) -> _T:
        health = self._lane(call.remote)[0]
        strikes, successes = 0, health.successes

        def give_up(state: tenacity.RetryCallState) -> bool:
            nonlocal strikes, successes
            # Being asked to slow down is no failure while other calls are getting through.
            is_queueing = _fault(state).code == "rate_limited" and health.successes > successes
            # A flex tier has no capacity for minutes at a time.
            waits_for_capacity = call.remote.tier == "flex" and _fault(state).code == "rate_limited"
            is_queueing |= waits_for_capacity and (state.seconds_since_start or 0) < FLEX_SECONDS
            if not is_queueing:
                strikes += 1
            successes = health.successes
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
                return await retrying(self._attempt, call)
            except ImageError as error:
                if error.code != "too_large" or call.halvings == MAX_HALVINGS:
                    raise
                call.halvings += 1

    async def _attempt(self, call: Call[_T]) -> _T:
        health = self._lane(call.remote)[0]
        await health.turn(call)
        try:
            accepted = await call.accept(await self._admitted(call))
        except BackendError as error:
            if error.code != "bad_parameter" or not health.successes:
                raise
            # The same parameters have been taken with other images, so this one is the cause.
            rejected = ImageError("request_rejected", error.message)
            health.call_failed(call, rejected)
            raise rejected from None
        except ImageError as error:
            if error.code not in _SAYS_NOTHING_OF_HEALTH:
                health.call_failed(call, error)
            raise
        health.answered()
        return accepted

    async def _admitted(self, call: Call[_T]) -> Reply:
        pace, may_go_on = self._lane(call.remote)[1], partial(self.check, call.remote)
        request = call.request()
        tokens = call.remote.input_tokens(request.text, call.sizes)
        announced = tokens.likely + request.max_tokens
        async with pace.turn(announced, may_go_on), self._slots:
            request = call.request()
            reservation = call.remote, tokens, request.max_tokens, call.meter, may_go_on
            async with self.budget.call(*reservation) as receipt:
                receipt.reply = reply = await self._in_time(call, request)
            if reply.input_tokens is not None:
                pace.correct(reply.input_tokens + (reply.output_tokens or 0) - announced)
            return reply

    async def _in_time(self, call: Call[_T], request: Request) -> Reply:
        timeout = self._settings.attempt_seconds
        if call.remote.tier == "flex":
            timeout = self._settings.timeout or FLEX_SECONDS
        try:
            with anyio.fail_after(timeout):
                reply: object = await call.upload(request, call.halvings)
        except TimeoutError:
            message = f"No complete answer came within {timeout:g} s."
            raise TransientError("timeout", message) from None
        except CodedError:
            raise
        except Exception as error:  # a user's own backend may raise anything
            message = scrub(f"{type(error).__name__}: {error}")
            raise TransientError("server_error", message) from error
        if not isinstance(reply, Reply):
            message = f"The backend's ask() must return a Reply, not {type(reply).__name__}."
            raise BackendError("bad_parameter", message)
        return reply

    def _lane(self, remote: Remote) -> tuple[Health, Pace]:
        if remote.name not in self._lanes:
            pace = Pace(self._concurrency, self._settings.rpm, self._settings.tpm)
            self._lanes[remote.name] = Health(self._concurrency), pace
        return self._lanes[remote.name]


def _fault(state: tenacity.RetryCallState) -> TransientError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, TransientError)
    return error


def _wait(state: tenacity.RetryCallState) -> float:
    advised = _fault(state).retry_after
    return _BACKOFF(state) if advised is None else advised * random.uniform(1, 1.1)
