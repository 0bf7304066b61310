"""Two small ways for tasks to wait for each other."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio


class Signal:
    """Wakes whoever is waiting at the moment, any number of times."""

    def __init__(self) -> None:
        self._event: anyio.Event | None = None

    async def wait(self, at_most: float = math.inf) -> None:
        self._event = self._event or anyio.Event()
        with anyio.move_on_after(at_most):
            await self._event.wait()

    def notify(self) -> None:
        if self._event:
            self._event.set()
            self._event = None


class Capacity:
    """A first-come semaphore with weights. One holder that is too big for it goes alone."""

    def __init__(self, total: float) -> None:
        self._total, self._used = total, 0
        self._queue, self._freed = anyio.Lock(fast_acquire=True), Signal()

    async def take(self, amount: int) -> None:
        async with self._queue:
            while self._used and self._used + amount > self._total:
                await self._freed.wait()
            self._used += amount

    def add(self, amount: int) -> None:
        """Account for more (or, if negative, less) without waiting."""
        self._used += amount
        self._freed.notify()

    @asynccontextmanager
    async def held(self, amount: int) -> AsyncIterator[None]:
        await self.take(amount)
        try:
            yield
        finally:
            self.add(-amount)
