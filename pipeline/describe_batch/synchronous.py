"""Wait for async work from code that is not async."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import anyio
from anyio.from_thread import start_blocking_portal

_T = TypeVar("_T")


def result_of(work: Callable[[], Awaitable[_T]]) -> _T:
    if not _has_loop():
        return anyio.run(work)
    # A notebook's thread has a loop already, so ours gets another thread.
    with start_blocking_portal() as portal:
        return portal.call(work)


def _has_loop() -> bool:
    with suppress(RuntimeError):
        return asyncio.get_running_loop().is_running()
    return False
