"""What a wire format has to provide."""

import base64
import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Protocol

import httpx

from describe_batch.protocol import Reply, Request
from describe_batch.settings import BackendEntry

Json = dict[str, Any]
Exchange = Callable[[httpx.URL, Json | None], Awaitable[Any]]
"""Posts a body, or gets the address if there is none, and returns the reply's JSON."""

_STAND_IN = "\ud800image\ud800"  # no cleaned text holds a lone surrogate


class Wire(Protocol):
    """A module that speaks one format."""

    def path(self, entry: BackendEntry) -> str: ...

    def headers(self, key: str | None) -> dict[str, str]: ...

    def body(self, request: Request, images: list[str], entry: BackendEntry) -> Json:
        """`images` stand in for the base64 of `request.images`."""

    def structured(self, schema: Json) -> Json:
        """What a body gets so that the reply has to fit the schema."""

    def reply(self, body: Json) -> Reply:
        """Any exception means that the body was not of this format."""

    def most_output(self, body: Json) -> int:
        """The most tokens that a request with this body can be billed for writing."""

    async def takes_images(self, exchange: Exchange, url: httpx.URL, model: str) -> bool | None:
        """What the server's model data says, given the address of its calls. None is unknown."""


def body_of(wire: Wire, request: Request, entry: BackendEntry, structure: Json) -> Json:
    body = wire.body(request, [_STAND_IN] * len(request.images), entry)
    return _merged(_merged(body, structure), entry.extra)


def serialise(body: Json, request: Request) -> bytes:
    """Base64 needs no escaping, so it is spliced in, not run through `json`."""
    first, *rest = json.dumps(body).encode().split(json.dumps(_STAND_IN)[1:-1].encode())
    pieces = [first]
    for image, after in zip(request.images, rest, strict=True):
        pieces += base64.b64encode(image.data), after
    return b"".join(pieces)


def tokens(usage: Any, *names: str) -> int | None:
    """The sum of those counts that are there."""
    found = [usage.get(name) for name in names] if isinstance(usage, dict) else []
    counts = [count for count in found if isinstance(count, int) and count >= 0]
    return sum(counts) if counts else None


def field(value: Any, *names: str) -> Any:
    """None where any step of the way is missing."""
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def flag(*values: Any) -> bool | None:
    return next((value for value in values if isinstance(value, bool)), None)


def text(value: Any) -> str | None:
    return value.lower() if isinstance(value, str) else None


def _merged(body: Json, extra: Mapping[str, Any]) -> Json:
    body = dict(body)
    for name, value in extra.items():
        nested = isinstance(value, Mapping) and isinstance(body.get(name), dict)
        body[name] = _merged(body[name], value) if nested else value
    return body
