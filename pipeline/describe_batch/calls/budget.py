"""Count what a run spends, and keep it under --max-cost with calls in flight included."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

import anyio

from describe_batch.errors import CodedError, Stopped
from describe_batch.protocol import Reply
from describe_batch.providers.choice import Remote
from describe_batch.records import Usage
from describe_batch.waiting import Signal

# The server may have done the work, and billed it, although no reply came.
_PERHAPS_BILLED = {"timeout", "connection_failed"}


@dataclass
class Meter:
    """A running total."""

    usage: Usage = Usage()


@dataclass
class Call:
    reply: Reply | None = None


class Budget:
    def __init__(self, limit: float | None) -> None:
        self.total = Meter()
        self._limit = limit
        self._spent = self._reserved = 0.0
        self._in_flight = 0
        self._most_seen: dict[str, tuple[float, int]] = {}
        """By backend: the highest ratio of input tokens to our estimate, and the longest output."""
        self._queue, self._settled = anyio.Lock(fast_acquire=True), Signal()

    @asynccontextmanager
    async def call(
        self, remote: Remote, estimate: int, room: int, meter: Meter, may_go_on: Callable[[], None]
    ) -> AsyncIterator[Call]:
        """Set aside the most that a call can cost, until its reply says what it did cost."""
        worst = await self._reserve(remote, estimate, room, may_go_on)
        call, unreported = Call(), worst
        try:
            yield call
        except CodedError as error:
            unreported = worst if error.code in _PERHAPS_BILLED else 0
            raise
        finally:
            usage = self._usage(remote, call.reply, estimate)
            meter.usage += usage
            self.total.usage += usage
            self._spent += unreported if usage.cost_usd is None else usage.cost_usd
            self._reserved -= worst
            self._in_flight -= 1
            self._settled.notify()

    async def _reserve(
        self, remote: Remote, estimate: int, room: int, may_go_on: Callable[[], None]
    ) -> float:
        worst = 0.0
        async with self._queue:
            while self._limit is not None and remote.price:
                may_go_on()
                ratio, longest = self._most_seen.get(remote.backend.name, (1, 0))
                worst = remote.price(round(estimate * ratio), max(room, longest))
                # Until one reply has shown how this model counts an image, calls go one at a time.
                is_calibrated = remote.backend.name in self._most_seen or not self._in_flight
                if is_calibrated and self._spent + self._reserved + worst <= self._limit:
                    break
                if not self._in_flight:
                    message = (
                        f"Another call could take the cost over --max-cost (${self._limit:g}). "
                        "Raise it if one call needs more."
                    )
                    raise Stopped("budget", message)
                await self._settled.wait()
            self._reserved += worst
            self._in_flight += 1
        return worst

    def _usage(self, remote: Remote, reply: Reply | None, estimate: int) -> Usage:
        if reply is None:
            return Usage(1)
        tokens_in, tokens_out, cost = reply.input_tokens, reply.output_tokens, reply.cost_usd
        ratio, longest = self._most_seen.get(remote.backend.name, (1, 0))
        self._most_seen[remote.backend.name] = (
            max(ratio, (tokens_in or 0) / estimate),
            max(longest, tokens_out or 0),
        )
        is_counted = tokens_in is not None or tokens_out is not None
        if is_counted and (cost is None or remote.entry.price_in is not None) and remote.price:
            cost = remote.price(tokens_in or 0, tokens_out or 0)
        return Usage(1, tokens_in, tokens_out, cost)
