"""One pool of child processes, for reading and for parsing documents alike.

The libraries' pools leave a busy child running when its parent is killed, and either let Ctrl-C
reach it or run the host's main script again in it.
"""

import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple, TypeVar

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from describe_batch.errors import DescribeBatchError, TransientError, scrub
from describe_batch.faults import internal_error
from describe_batch.logs import log
from describe_batch.privacy.masking import SECRETS

_T = TypeVar("_T")

_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # As it is now: while OpenCV is being imported on another thread, its own folder is on it too.
    "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
}
_BROKEN = anyio.IncompleteRead, anyio.BrokenResourceError, anyio.ClosedResourceError
_LENGTH_BYTES = 8  # before each message
_KEPT_ERROR_BYTES = 4000
_EXIT_SECONDS = 5


class _End(NamedTuple):
    """The last reply to a call."""

    error: DescribeBatchError | None


class Children:
    """Each is started when no other is idle, and kept for the next call."""

    def __init__(self) -> None:
        self._idle = list[_Child]()

    async def call(
        self, function: Callable[..., Iterable[_T]], *arguments: Any, timeout: float | None = None
    ) -> AsyncGenerator[_T, None]:
        """What the function yields in a child, which waits while its last item is not taken.

        Raises what the function raises, `TimeoutError` if an item takes over `timeout` seconds,
        or `TransientError` if the child ends. A call that is abandoned kills its child.
        """
        child = self._idle.pop() if self._idle else await _Child.start()
        try:
            await child.send((function, arguments))
            while not isinstance(reply := await child.receive(timeout), _End):
                yield reply
        except _BROKEN:
            raise await child.cause_of_death() from None
        except BaseException:
            await child.aclose()
            raise
        self._idle.append(child)
        if reply.error:
            child.take_error_output()
            raise reply.error

    async def aclose(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()


class _Child:
    def __init__(self, process: Process, errors: IO[bytes]) -> None:
        assert process.stdin and process.stdout
        self._process, self._input, self._errors = process, process.stdin, errors
        self._output = BufferedByteReceiveStream(process.stdout)

    @classmethod
    async def start(cls) -> "_Child":
        errors = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the child
        # In a group of its own, a Ctrl-C that is meant for the run does not look like its crash.
        process = await anyio.open_process(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stderr=errors,
            env=os.environ | _ENVIRONMENT,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        return cls(process, errors)

    async def send(self, value: object) -> None:
        await self._input.send(_framed(value))

    async def receive(self, timeout: float | None) -> Any:
        with anyio.fail_after(timeout):
            size = int.from_bytes(await self._output.receive_exactly(_LENGTH_BYTES))
            return pickle.loads(await self._output.receive_exactly(size))

    def take_error_output(self) -> list[str]:
        """The end of what it has written since this was last asked. It is logged too."""
        self._errors.seek(max(self._errors.seek(0, os.SEEK_END) - _KEPT_ERROR_BYTES, 0))
        text = SECRETS.text(self._errors.read().decode(errors="replace"))
        self._errors.truncate(self._errors.seek(0))
        if lines := list(filter(None, map(scrub, text.splitlines()))):
            log.info("A child process wrote:\n  %s", "\n  ".join(lines))
        return lines

    async def cause_of_death(self) -> TransientError:
        with anyio.move_on_after(_EXIT_SECONDS, shield=True):
            await self._process.wait()
        code, last_words = self._process.returncode or 0, self.take_error_output()[-1:]
        await self.aclose()
        if code >= 0:
            how = f"ended with exit code {code}."
        elif -code == signal.SIGKILL:
            how = "was killed, perhaps for lack of memory."
        else:
            how = f"was ended by a signal ({signal.strsignal(-code)})."
        return TransientError("internal_error", " ".join([f"A child process {how}", *last_words]))

    async def aclose(self) -> None:
        with anyio.CancelScope(shield=True):
            with suppress(ProcessLookupError):
                self._process.kill()
            await self._process.aclose()
        self._errors.close()


def serve() -> None:
    """The child's side."""
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    calls = queue.SimpleQueue[bytes]()
    threading.Thread(target=_listen, args=[calls], daemon=True).start()
    # Whatever a library prints must not get among the replies.
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(2, 1)
        while True:
            for reply in _replies_to(calls.get()):
                output.write(_framed(reply))
                output.flush()


def _listen(calls: "queue.SimpleQueue[bytes]") -> None:
    """The input ends when the parent does, however that happens, and then so does any work."""
    with open(0, "rb", closefd=False) as source:
        while size := int.from_bytes(source.read(_LENGTH_BYTES)):
            calls.put(source.read(size))
    os._exit(0)


def _replies_to(call: bytes) -> Iterator[object]:
    try:
        function, arguments = pickle.loads(call)
        yield from function(*arguments)
    except DescribeBatchError as error:
        yield _End(error)
    except Exception as error:
        yield _End(internal_error(error))
    else:
        yield _End(None)


def _framed(value: object) -> bytes:
    message = pickle.dumps(value)
    return len(message).to_bytes(_LENGTH_BYTES) + message
