"""Give each core a reader. Threads would wait for each other, as much of a reading is Python."""

import math
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor

import anyio

from describe_batch.children import Children
from describe_batch.images.decode import Picture
from describe_batch.runs.runners import reading
from describe_batch.settings import Settings
from describe_batch.waiting import Signal

_WORTH_A_CHILD = 0.7  # seconds of reading; one takes about as long to start


class Readers:
    """One is in this process, and the others are children, started when they are needed."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._children = settings, Children()
        # Each thread keeps the memory that it has once needed, so it is always the same one.
        self._thread = ThreadPoolExecutor(1)
        self._is_busy_here, self._freed, self._alone_until = False, Signal(), math.inf

    async def read(self, picture: Picture) -> reading.Read:
        """The caller limits how many are read at once."""
        self._alone_until = min(self._alone_until, time.monotonic() + _WORTH_A_CHILD)
        while self._is_busy_here and (left := self._alone_until - time.monotonic()) > 0:
            await self._freed.wait(left)
        if self._is_busy_here:
            return await self._read_elsewhere(picture)
        self._is_busy_here = True
        try:
            return await self._read_on_own_thread(picture)
        finally:
            self._is_busy_here = False
            self._freed.notify()

    async def aclose(self) -> None:
        self._thread.shutdown(wait=False)
        await self._children.aclose()

    async def _read_on_own_thread(self, picture: Picture) -> reading.Read:
        def checkpoint() -> None:
            if is_over:
                raise CancelledError

        is_over = False
        try:
            future = self._thread.submit(reading.read, picture, self._settings, checkpoint)
            return await anyio.to_thread.run_sync(future.result, abandon_on_cancel=True)
        finally:
            is_over = True

    async def _read_elsewhere(self, picture: Picture) -> reading.Read:
        call = self._children.call(reading.read_bytes, picture.data, self._settings)
        (result,) = [result async for result in call]
        return result
