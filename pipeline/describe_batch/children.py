"""Run one of our own modules in a child process, and trade messages with it."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

CRASHED = anyio.IncompleteRead, anyio.BrokenResourceError, anyio.ClosedResourceError
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_LENGTH = 8  # bytes before each message


class Child:
    def __init__(self, process: Process) -> None:
        assert process.stdin and process.stdout
        self._process, self._input = process, process.stdin
        self._output = BufferedByteReceiveStream(process.stdout)

    @classmethod
    async def start(cls, module: str) -> "Child":
        """The module calls `serve`."""
        # In a session of its own, a Ctrl-C that is meant for the run does not look like its crash.
        process = await anyio.open_process(
            [sys.executable, "-P", "-m", module],
            stderr=subprocess.DEVNULL,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,
        )
        return cls(process)

    async def send(self, message: bytes) -> None:
        await self._input.send(len(message).to_bytes(_LENGTH))
        await self._input.send(message)

    async def receive(self) -> bytes:
        size = int.from_bytes(await self._output.receive_exactly(_LENGTH))
        return await self._output.receive_exactly(size)

    async def aclose(self) -> None:
        with anyio.CancelScope(shield=True):
            with suppress(ProcessLookupError):
                self._process.kill()
            await self._process.aclose()


def serve(replies_to: Callable[[bytes], Iterable[bytes]]) -> None:
    """The child's side. It ends when its parent does."""
    # Whatever a library prints must not get among the messages.
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(2, 1)
        while size := int.from_bytes(sys.stdin.buffer.read(_LENGTH)):
            for reply in replies_to(sys.stdin.buffer.read(size)):
                output.write(len(reply).to_bytes(_LENGTH) + reply)
                output.flush()
