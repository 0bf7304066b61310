"""A request's attempts, when each takes a night: use those that are back, then queue the next."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from describe_batch.calls.calls import MAX_HALVINGS, Call
from describe_batch.calls.outbox import Outbox
from describe_batch.errors import ImageError, Postponed, TransientError
from describe_batch.protocol import EncodedImage
from describe_batch.records import Failure
from describe_batch.store.batches import Batches, Slot

_T = TypeVar("_T")

Encoder = Callable[[int], Awaitable[tuple[EncodedImage, ...]]]
"""Gives the request's images, halved in size so many times."""


@dataclass(frozen=True)
class Replayed(Generic[_T]):
    accepted: _T
    room: int


@dataclass(frozen=True)
class Post:
    batches: Batches
    outbox: Outbox
    retries: int


class Replay:
    def __init__(self, post: Post, slot: Slot, encode: Encoder | None) -> None:
        """Without `encode`, the image is not at hand."""
        self._post, self._slot, self._encode = post, slot, encode
        self._results = iter(post.batches.results(slot))

    async def next(self, call: Call[_T]) -> Replayed[_T] | None:
        """None if it takes an ordinary call. Raises `Postponed` if it takes a batch."""
        strikes = 0
        for room, result in self._results:
            try:
                if isinstance(result, Failure):
                    raise (TransientError if result.retryable else ImageError)(
                        result.code, result.message
                    )
                return Replayed(await call.accept(result), room)
            except TransientError:
                if (strikes := strikes + 1) > self._post.retries:
                    raise
            except ImageError as error:
                if error.code != "too_large" or call.halvings == MAX_HALVINGS:
                    raise
                call.halvings += 1
        if self._encode and call.remote.tier != "batch":
            return None
        if self._encode:
            self._post.outbox.check(call.remote)
            request = replace(call.request(), images=await self._encode(call.halvings))
            await self._post.outbox.add(call.remote, self._slot, request)
        raise Postponed
