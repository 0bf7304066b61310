"""What a batch API has to provide, and the link to its server."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from typing import IO, Any, ClassVar, NamedTuple, Protocol, runtime_checkable

import httpx

from describe_batch.errors import CodedError, DescribeBatchError, TransientError
from describe_batch.protocol import Reply, Request

_PIECE_BYTES = 2**20
_MOST_PAGES = 200


class Declined(DescribeBatchError):
    """The server answered with an error."""

    def __init__(self, status: int, fault: CodedError) -> None:
        super().__init__(fault.message)
        self.status, self.fault = status, fault


class Undecided(DescribeBatchError):
    """It cannot be told yet whether a batch has arrived."""


class Intent(NamedTuple):
    """What is known of a batch before its vendor has named it."""

    token: str
    """Starts the id of each of its requests."""
    created: float
    requests: int
    file: str | None

    @property
    def label(self) -> str:
        return f"describe-batch-{self.token}"


class Ended(NamedTuple):
    files: tuple[str, ...]
    """That hold its results or its images, and are deleted afterwards."""
    error: Any = None
    """Of the batch as a whole."""
    inline: tuple[Any, ...] = ()
    succeeded: int = 0
    """By the vendor's count, if it gives one."""


class Result(NamedTuple):
    """A request that was never run has none."""

    id: str
    status: int
    body: Any


class Link:
    """Raises `Declined`, or `TransientError` if no reply came."""

    def __init__(
        self,
        url: httpx.URL,
        client: Callable[[], httpx.AsyncClient],
        classify: Callable[[httpx.Response, Any], CodedError],
    ) -> None:
        """`url` is that of an ordinary call."""
        self.url, self._client, self._classify = url, client, classify

    async def ask(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        async with self.opened(method, path, **options) as response:
            body = parsed(await response.aread() or b"{}")
        if not isinstance(body, dict):
            raise TransientError("bad_response", "The reply is not in the batch API's format.")
        return body

    async def lines(self, path: str, **options: Any) -> AsyncIterator[Any]:
        rest = b""
        async with self.opened("GET", path, **options) as response:
            async for piece in response.aiter_bytes():
                *whole, rest = (rest + piece).split(b"\n")
                for line in filter(bytes.strip, whole):
                    yield _whole(line)
        if rest.strip():
            yield _whole(rest)

    @asynccontextmanager
    async def opened(self, method: str, path: str, **options: Any) -> AsyncIterator[httpx.Response]:
        """Only at our own server, whatever address a reply has named."""
        query = {**self.url.params, **options.pop("params", {})}
        url = self.url.copy_with(path=path, params={k: v for k, v in query.items() if v})
        try:
            async with self._client() as client, client.stream(method, url, **options) as response:
                if not response.is_success:
                    fault = self._classify(response, parsed(await response.aread()))
                    raise Declined(response.status_code, fault)
                yield response
        except httpx.ConnectError:
            raise TransientError("backend_down", "No connection could be made.") from None
        except httpx.HTTPError as error:
            message = f"The connection failed ({type(error).__name__})."
            raise TransientError("connection_failed", message) from None


class BatchApi(ABC):
    most_requests: ClassVar[int]
    most_bytes: ClassVar[int]
    opening, between, closing = b"", b"\n", b"\n"
    """What stands around the entries in a batch's file."""

    def __init__(self, link: Link) -> None:
        self._link = link

    @abstractmethod
    def entry(self, id: str, body: bytes) -> bytes: ...

    async def upload(self, intent: Intent, file: IO[bytes]) -> str | None:
        """The file's id, if the vendor takes a file first. It is not billed."""
        return None

    @abstractmethod
    async def create(self, intent: Intent, file: IO[bytes]) -> str:
        """Billed each time that it arrives."""

    @abstractmethod
    async def find(self, intent: Intent, known: Collection[str]) -> str | None:
        """The id of a batch whose creation was never confirmed. May raise `Undecided`."""

    @abstractmethod
    async def poll(self, id: str) -> Ended | None: ...

    @abstractmethod
    def results(self, id: str, ended: Ended) -> AsyncIterator[Result]: ...

    @abstractmethod
    async def cancel(self, id: str) -> None: ...

    @abstractmethod
    async def delete(self, file: str) -> None: ...

    async def uploads(self, intent: Intent) -> list[str]:
        """The files that arrived, although no reply said so."""
        return []

    async def _listed(
        self, path: str, items: str, next_page: Callable[[Any], dict[str, Any] | None], **query: Any
    ) -> AsyncIterator[Any]:
        for _ in range(_MOST_PAGES):
            page = await self._link.ask("GET", path, params=query)
            for item in page.get(items) or ():
                yield item
            if not (more := next_page(page)):
                return
            query |= more


def named(value: Any) -> str:
    """An id from a reply, which will be part of a path."""
    if not (isinstance(value, str) and re.fullmatch(r"[\w:-]+(?:/[\w:-]+)*", value, re.A)):
        raise TransientError("bad_response", "The reply names no batch or file.")
    return value


def streamed(file: IO[bytes], **headers: str) -> dict[str, Any]:
    """The options of a request whose body is the file."""

    async def pieces() -> AsyncIterator[bytes]:
        file.seek(0)
        while piece := file.read(_PIECE_BYTES):
            yield piece

    return {"content": pieces(), "headers": {"Content-Length": str(file.seek(0, 2)), **headers}}


def parsed(data: bytes) -> Any:
    try:
        return json.loads(data.decode(errors="replace"), strict=False)
    except (ValueError, RecursionError):
        return None


def _whole(line: bytes) -> Any:
    """Passing over a line that was cut short would have its request paid for again."""
    if (value := parsed(line)) is None:
        raise TransientError("bad_response", "The results are cut short, or are not JSON.")
    return value


@runtime_checkable
class Batching(Protocol):
    """A backend that also takes batches."""

    @property
    def address(self) -> str: ...

    def batch_api(self, timeout: float, /) -> BatchApi: ...

    def serialised(self, request: Request, /) -> bytes: ...

    def reply_in(self, response: httpx.Response, body: Any, /) -> Reply: ...
