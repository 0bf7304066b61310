"""Pace the calls to one backend: --rpm, --tpm, and one shared slow-down when it says 429."""

import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import anyio

from describe_batch.errors import TransientError
from describe_batch.waiting import Signal

_LONGEST_PAUSE = 20


class Pace:
    def __init__(self, concurrency: int, rpm: float | None, tpm: float | None) -> None:
        self._concurrency, self._allowed, self._in_flight = concurrency, float(concurrency), 0
        self._per_request, self._per_token = (60 / rate if rate else 0 for rate in (rpm, tpm))
        self._next_request = self._next_token = self._paused_until = self._slowed_at = -math.inf
        self._pauses_in_a_row = 0
        self._queue, self.changed = anyio.Lock(fast_acquire=True), Signal()

    @asynccontextmanager
    async def turn(self, tokens: int, may_go_on: Callable[[], None]) -> AsyncIterator[None]:
        """`may_go_on` raises if the call is no longer wanted."""
        async with self._queue:
            while True:
                may_go_on()
                started = anyio.current_time()
                wait = max(self._next_request, self._next_token, self._paused_until) - started
                if wait <= 0 and self._in_flight < self._allowed:
                    break
                await self.changed.wait(wait if wait > 0 else math.inf)
            self._in_flight += 1
            self._next_request = started + self._per_request
            self._next_token = started + tokens * self._per_token
        try:
            yield
        except TransientError as error:
            if error.code == "rate_limited":
                self._slow_down(started, error.retry_after)
            raise
        else:
            self._pauses_in_a_row = 0
            self._allowed = min(self._allowed + 1, self._concurrency)
        finally:
            self._in_flight -= 1
            self.changed.notify()

    def correct(self, tokens: int) -> None:
        """Count the tokens that a call took beyond, or short of, those announced."""
        self._next_token += tokens * self._per_token

    def _slow_down(self, started: float, retry_after: float | None) -> None:
        now = anyio.current_time()
        if started > self._slowed_at:  # calls that were already on their way are no news
            self._slowed_at = now
            self._allowed = max(0.7 * min(self._allowed, 2 * self._in_flight), 1)
            self._pauses_in_a_row += 1
        backoff = min(0.05 * 2 ** min(self._pauses_in_a_row, 10), _LONGEST_PAUSE)
        self._paused_until = max(
            self._paused_until, now + (backoff if retry_after is None else retry_after)
        )
