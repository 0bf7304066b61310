"""Count what a run spends, and keep it under --max-cost with calls in flight included."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import NamedTuple

import anyio

from describe_batch.errors import CodedError, Stopped
from describe_batch.protocol import Reply
from describe_batch.providers.choice import Remote
from describe_batch.providers.tokens import InputTokens
from describe_batch.records import Usage
from describe_batch.waiting import Signal

# The server may have done the work, and billed it, although no reply that says so came.
_PERHAPS_BILLED = {"timeout", "connection_failed", "bad_response"}


@dataclass
class Meter:
    """A running total."""

    usage: Usage = Usage()


@dataclass
class Receipt:
    reply: Reply | None = None


class _Seen(NamedTuple):
    """The worst that a backend's replies have shown."""

    input_ratio: float = 1
    """Of the input tokens that it counted to those that we expected."""
    longest_output: int = 0
    markup: float = 1
    """Of the cost that it reported to that of its price."""


class Budget:
    def __init__(self, limit: float | None, record: Callable[[float], None]) -> None:
        """`record` is given the known cost so far, whenever that grows."""
        self.total = Meter()
        self._limit, self._record = limit, record
        self._spent = self._reserved = 0.0
        self._in_flight = 0
        self._seen: dict[str, _Seen] = {}
        self._queue, self._settled = anyio.Lock(fast_acquire=True), Signal()

    @asynccontextmanager
    async def call(
        self,
        remote: Remote,
        tokens: InputTokens,
        room: int,
        meter: Meter,
        may_go_on: Callable[[], None],
    ) -> AsyncIterator[Receipt]:
        """Set aside the most that a call can cost, until its reply says what it did cost."""
        worst = await self._reserve(remote, tokens, room, may_go_on)
        receipt, billed = Receipt(), worst
        try:
            yield receipt
        except CodedError as error:
            receipt.reply = error.billed
            billed = worst if error.billed or error.code in _PERHAPS_BILLED else 0
            raise
        finally:
            usage = Usage(1)
            if reply := receipt.reply:
                usage = usage_of(remote, reply)
                billed = most_billed(reply, usage, worst)
                self._learn(remote, reply, tokens)
            meter.usage += usage
            self.total.usage += usage
            self._spent += billed
            self._reserved -= worst
            self._in_flight -= 1
            self._settled.notify()
            if usage.cost_usd is not None:
                self._record(self.total.usage.cost_usd or 0)

    def set_aside(
        self, remote: Remote, tokens: InputTokens, room: int, overrun: float
    ) -> float | None:
        """The most that a request in a batch can cost. It counts until it is given back."""
        if not remote.price:
            return None
        worst = overrun * self._worst(remote, tokens, room)
        if not self._fits(worst):
            raise self._exhausted()
        self._reserved += worst
        return worst

    def hold(self, usd: float) -> None:
        """Count what earlier runs have out or, if negative, give back what was set aside."""
        self._reserved += usd

    def collected(self, usage: Usage, billed: float) -> None:
        self.total.usage += usage
        self._spent += billed
        if usage.cost_usd is not None:
            self._record(self.total.usage.cost_usd or 0)

    def _worst(self, remote: Remote, tokens: InputTokens, room: int) -> float:
        assert remote.price
        seen = self._seen.get(remote.backend.name, _Seen())
        return seen.markup * remote.price.at_most(
            max(tokens.at_most, round(tokens.likely * seen.input_ratio)),
            max(remote.most_output(room), seen.longest_output),
        )

    def _fits(self, worst: float) -> bool:
        return self._limit is None or self._spent + self._reserved + worst <= self._limit

    def _exhausted(self) -> Stopped:
        message = (
            f"Another call could take the cost over --max-cost (${self._limit:g}). "
            "Raise it if one call needs more."
        )
        return Stopped("budget", message)

    async def _reserve(
        self, remote: Remote, tokens: InputTokens, room: int, may_go_on: Callable[[], None]
    ) -> float:
        worst = 0.0
        async with self._queue:
            while self._limit is not None and remote.price:
                may_go_on()
                worst = self._worst(remote, tokens, room)
                # Until one reply has shown how this model counts an image, calls go one at a time.
                is_calibrated = remote.backend.name in self._seen or not self._in_flight
                if is_calibrated and self._fits(worst):
                    break
                if not self._in_flight:
                    raise self._exhausted()
                await self._settled.wait()
            self._reserved += worst
            self._in_flight += 1
        return worst

    def _learn(self, remote: Remote, reply: Reply, tokens: InputTokens) -> None:
        markup = 1.0
        if reply.cost_usd and remote.price and self._limit is not None:
            counted = reply.input_tokens or tokens.likely, reply.output_tokens or 0
            markup = reply.cost_usd / (remote.price.at_most(*counted) or reply.cost_usd)
        seen = self._seen.get(remote.backend.name, _Seen())
        self._seen[remote.backend.name] = _Seen(
            max(seen.input_ratio, (reply.input_tokens or 0) / tokens.likely),
            max(seen.longest_output, reply.output_tokens or 0),
            max(seen.markup, markup),
        )


def usage_of(remote: Remote, reply: Reply) -> Usage:
    """The provider's own figure beats our price list, and the user's prices beat both."""
    is_counted = reply.input_tokens is not None or reply.output_tokens is not None
    cost = reply.cost_usd
    if is_counted and remote.price and (cost is None or remote.entry.price_in is not None):
        cost = remote.price.of(reply)
    return Usage(1, reply.input_tokens, reply.output_tokens, cost)


def most_billed(reply: Reply, usage: Usage, worst: float) -> float:
    is_whole = reply.cost_usd is not None or None not in (reply.input_tokens, reply.output_tokens)
    return max(usage.cost_usd or 0, reply.cost_usd or 0, 0 if is_whole else worst)
