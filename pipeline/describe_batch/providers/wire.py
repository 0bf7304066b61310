"""What a wire format has to provide."""

import base64
import json
from collections.abc import Mapping
from typing import Any, Protocol

from describe_batch.protocol import Reply, Request
from describe_batch.settings import BackendEntry

Json = dict[str, Any]


class Wire(Protocol):
    """A module that speaks one format."""

    def path(self, entry: BackendEntry) -> str: ...

    def headers(self, key: str | None) -> dict[str, str]: ...

    def body(self, request: Request, images: list[str], entry: BackendEntry) -> Json:
        """`images` stand in for the base64 of `request.images`."""

    def reply(self, body: Json) -> Reply:
        """Any exception means that the body was not of this format."""


def serialise(wire: Wire, request: Request, entry: BackendEntry) -> bytes:
    """The request body. Base64 needs no escaping, so it is spliced in, not run through `json`."""
    stand_in = "\ud800image\ud800"  # no cleaned text holds a lone surrogate
    body = _merged(wire.body(request, [stand_in] * len(request.images), entry), entry.extra)
    first, *rest = json.dumps(body).encode().split(json.dumps(stand_in)[1:-1].encode())
    pieces = [first]
    for image, after in zip(request.images, rest, strict=True):
        pieces += base64.b64encode(image.data), after
    return b"".join(pieces)


def tokens(usage: Any, *names: str) -> int | None:
    """The sum of those counts that are there."""
    found = [usage.get(name) for name in names] if isinstance(usage, dict) else []
    counts = [count for count in found if isinstance(count, int) and count >= 0]
    return sum(counts) if counts else None


def _merged(body: Json, extra: Mapping[str, Any]) -> Json:
    for name, value in extra.items():
        nested = isinstance(value, Mapping) and isinstance(body.get(name), dict)
        body[name] = _merged(body[name], value) if nested else value
    return body
