"""Have documents parsed in processes of their own, which are kept for the next document."""

import json
import os
import subprocess
import sys
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import NamedTuple

import anyio
import msgspec
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from describe_batch.errors import ImageError, TransientError
from describe_batch.records import Failure
from describe_batch.sources.documents.found import Found

Message = tuple[Found | None, Failure | None]
"""One without a picture ends the document."""

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Order(NamedTuple):
    path: str
    name: str
    folder: str | None
    """On this machine, which links may not leave."""
    has_neighbours: bool
    """Whether links are wanted as they are written, for a document in a bucket."""
    most_pixels: float
    masks: bool


class Parsers:
    def __init__(self, timeout: float) -> None:
        """`timeout` is the longest wait for a document's next picture."""
        self._timeout, self._idle = timeout, list[Process]()

    async def pictures(self, order: Order) -> AsyncGenerator[Found, None]:
        """A parser waits while its last picture is not taken, so memory stays flat."""
        process = self._idle.pop() if self._idle else await _started()
        assert process.stdin and process.stdout
        output, is_sound = BufferedByteReceiveStream(process.stdout), False
        try:
            await process.stdin.send(json.dumps(order).encode() + b"\n")
            while (message := await self._next(output))[0]:
                yield message[0]
            is_sound = True
        except (anyio.IncompleteRead, anyio.BrokenResourceError, anyio.ClosedResourceError):
            raise ImageError("corrupt_document", "The document crashed its parser.") from None
        except TimeoutError:
            late = f"The document's parser found nothing for {self._timeout:g} s."
            raise TransientError("timeout", late) from None
        finally:
            self._idle += [process] * is_sound
            if not is_sound:
                await _end(process)
        if fault := message[1]:
            raise (TransientError if fault.retryable else ImageError)(fault.code, fault.message)

    async def aclose(self) -> None:
        while self._idle:
            await _end(self._idle.pop())

    async def _next(self, output: BufferedByteReceiveStream) -> Message:
        with anyio.fail_after(self._timeout):
            size = int.from_bytes(await output.receive_exactly(8))
            message: Message = msgspec.msgpack.decode(
                await output.receive_exactly(size), type=Message
            )
            return message


async def _started() -> Process:
    # In a session of its own, a Ctrl-C that is meant for the run does not look like its crash.
    return await anyio.open_process(
        [sys.executable, "-P", "-m", f"{__package__}.worker"],
        stderr=subprocess.DEVNULL,
        env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        start_new_session=True,
    )


async def _end(process: Process) -> None:
    with anyio.CancelScope(shield=True):
        with suppress(ProcessLookupError):
            process.kill()
        await process.aclose()
