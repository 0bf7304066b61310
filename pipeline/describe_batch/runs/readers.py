"""Give each core a reader. Threads would wait for each other, as much of a reading is Python."""

import math
import pickle
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor

import anyio

from describe_batch.children import CRASHED, Child
from describe_batch.errors import DescribeBatchError, TransientError
from describe_batch.images.decode import Picture
from describe_batch.runs import reading
from describe_batch.settings import Settings
from describe_batch.waiting import Signal

_WORTH_A_CHILD = 0.7  # seconds of reading; one takes about as long to start


class Readers:
    """One is in this process, and the others are children, started when they are needed."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._idle = settings, list[Child]()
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
        while self._idle:
            await self._idle.pop().aclose()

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
        child = self._idle.pop() if self._idle else await Child.start(reading.__name__)
        try:
            await child.send(pickle.dumps((picture.data, self._settings)))
            result: reading.Read | DescribeBatchError = pickle.loads(await child.receive())
        except BaseException as error:
            await child.aclose()
            if isinstance(error, CRASHED):
                message = "The reader's process ended, perhaps for lack of memory."
                raise TransientError("internal_error", message) from None
            raise
        self._idle.append(child)
        if isinstance(result, DescribeBatchError):
            raise result
        return result
