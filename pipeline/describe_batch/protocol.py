"""The seam between a run and whatever looks at an image."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

Finish = Literal["stop", "length", "refused", "error"]


@dataclass(frozen=True, slots=True)
class EncodedImage:
    data: bytes = field(repr=False)
    media_type: str
    width: int
    height: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    system: str
    prompt: str
    images: tuple[EncodedImage, ...] = ()
    """Several are the parts, pages or frames of one picture."""
    max_tokens: int
    schema: Mapping[str, Any] | None = None
    """A JSON Schema of the reply that the prompt asks for. A backend is free to ignore it."""

    @property
    def text(self) -> str:
        """All that counts as input besides the images."""
        return self.system + self.prompt + (json.dumps(self.schema) if self.schema else "")


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    finish: Finish = "stop"
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    model: str | None = None
    cache_write_tokens: int | None = None
    cache_read_tokens: int | None = None
    """Both are counted in `input_tokens` too."""
    tier: str | None = None
    """The price tier that served the call, such as "priority"."""


class Backend(Protocol):
    """Makes one attempt. Deadlines, retries, limits, checks and caching are left to the run.

    Raise `TransientError` to be retried, `ImageError` to fail this image, or `BackendError` to be
    stopped. A backend that keeps images on this machine says so with `is_local = True`.
    """

    @property
    def name(self) -> str: ...

    @property
    def model(self) -> str: ...

    async def ask(self, request: Request, /) -> Reply: ...
