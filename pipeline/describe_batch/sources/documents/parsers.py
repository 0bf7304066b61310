"""Have documents parsed in processes of their own, which are kept for the next document."""

import json
from collections.abc import AsyncGenerator
from typing import NamedTuple

import anyio
import msgspec

from describe_batch.children import CRASHED, Child
from describe_batch.errors import ImageError, TransientError
from describe_batch.records import Failure
from describe_batch.sources.documents.found import Found

Message = tuple[Found | None, Failure | None]
"""One without a picture ends the document."""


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
        self._timeout, self._idle = timeout, list[Child]()

    async def pictures(self, order: Order) -> AsyncGenerator[Found, None]:
        """A parser waits while its last picture is not taken, so memory stays flat."""
        parser = self._idle.pop() if self._idle else await Child.start(f"{__package__}.worker")
        is_sound = False
        try:
            await parser.send(json.dumps(order).encode())
            while (message := await self._next(parser))[0]:
                yield message[0]
            is_sound = True
        except CRASHED:
            raise ImageError("corrupt_document", "The document crashed its parser.") from None
        except TimeoutError:
            late = f"The document's parser found nothing for {self._timeout:g} s."
            raise TransientError("timeout", late) from None
        finally:
            self._idle += [parser] * is_sound
            if not is_sound:
                await parser.aclose()
        if fault := message[1]:
            raise (TransientError if fault.retryable else ImageError)(fault.code, fault.message)

    async def aclose(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    async def _next(self, parser: Child) -> Message:
        with anyio.fail_after(self._timeout):
            message: Message = msgspec.msgpack.decode(await parser.receive(), type=Message)
            return message
