"""A backend behind HTTP, in any of the wire formats."""

import ipaddress
import json
import os
import ssl
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

import anyio
import httpx

from describe_batch.errors import BackendError, CodedError, SetupError, TransientError
from describe_batch.protocol import Reply, Request
from describe_batch.providers.batches.api import BatchApi, Link
from describe_batch.providers.faults import classify
from describe_batch.providers.providers import CLOUD_SUFFIXES, PROVIDERS, vendor_at
from describe_batch.providers.wire import Json, body_of, field, serialise
from describe_batch.settings import BackendEntry

_MAX_REPLY_BYTES = 16 * 2**20
_LOOKUP_SECONDS = 5
_NO_CAPACITY = 503
_JSON = {"Content-Type": "application/json"}
FLEX_SECONDS = 900


class HttpBackend:
    def __init__(
        self, name: str, entry: BackendEntry, needs_key: bool = True, is_flex: bool = False
    ) -> None:
        self._is_flex = is_flex
        self._provider = provider = PROVIDERS[entry.provider]
        address = entry.base_url or provider.base_url
        if not entry.model or not address:
            missing = "--base-url" if entry.model else "--model"
            raise SetupError(
                f"The backend {name} needs {missing}, or the same in describe-batch.toml."
            )
        self._base = _parsed(address)
        self.address = str(self._base.copy_with(userinfo=b"", query=None)).rstrip("/")
        self.is_vendor = provider.owns(self._base.host)
        self._vendor = vendor_at(self._base.host, provider)
        token_field = entry.token_field or (provider.token_field if self.is_vendor else None)
        self.name, self.model = name, entry.model
        self.entry = replace(entry, base_url=self._base.path, token_field=token_field)
        self._key = self._find_key() if needs_key else None
        self.is_local = _is_loopback(self._base.host) and not entry.model.endswith(CLOUD_SUFFIXES)
        self._url = self._at(provider.wire.path(self.entry))
        self._headers = provider.wire.headers(self._key)
        if provider.key_header and self._key:
            self._headers = {provider.key_header: self._key}
        if is_flex and provider.wait_header:
            self._headers[provider.wait_header] = str(FLEX_SECONDS)
        self._idle: list[httpx.AsyncClient] = []
        self._sees, self._is_looked_up, self._lookup = entry.vision, False, anyio.Lock()

    async def ask(self, request: Request) -> Reply:
        response, body = await self._exchange(self._url, self.serialised(request))
        if self._is_flex and response.status_code == _NO_CAPACITY:
            response.status_code = 429
        reply = self.reply_in(response, body)
        if self._vendor.answers_blind and await self.takes_images() is False:
            blind = BackendError("model_text_only", "The server lists no vision for this model.")
            blind.billed = reply
            raise blind
        return reply

    def serialised(self, request: Request) -> bytes:
        return serialise(self._body(request), request)

    def reply_in(self, response: httpx.Response, body: Any) -> Reply:
        """Raises what an error in it stands for."""
        if response.status_code == 200 and not field(body, "error"):
            return self._reply(body)
        fault = self._fault(response, body)
        if field(body, "usage") or field(body, "usageMetadata"):
            with suppress(TransientError):
                fault.billed = self._reply(body)
        raise fault

    def batch_api(self, timeout: float) -> BatchApi:
        """`timeout` is the longest silence: a batch of any size may be on its way."""
        assert self._provider.batches
        client = partial(self._client, self._headers, timeout)
        return self._provider.batches(Link(self._url, client, self._fault))

    def most_output(self, room: int) -> int:
        """With thinking, and with whatever the entry's `extra` makes of the limit."""
        body = self._body(Request(system="", prompt="", max_tokens=room))
        return max(self._provider.wire.most_output(body), room)

    async def takes_images(self) -> bool | None:
        """What the configuration says, or else the provider's model data. None is unknown."""
        async with self._lookup:
            if self._sees is None and not self._is_looked_up:
                with suppress(TransientError), anyio.move_on_after(_LOOKUP_SECONDS):
                    self._sees = await self._provider.wire.takes_images(
                        self._json, self._url, self.model
                    )
                self._is_looked_up = True
        return self._sees

    async def aclose(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    def _body(self, request: Request) -> Json:
        limit = self._vendor.thinking_field
        thinking = {limit: request.max_tokens} if limit else {}
        tier = {str(self._provider.flex_field): "flex"} if self._is_flex else {}
        body = body_of(self._provider.wire, request, self.entry, self._structure(request))
        return thinking | body | tier

    def _structure(self, request: Request) -> Json:
        is_in_cloud = self._vendor.cloud_suffix and (
            self.is_vendor or self.model.endswith(self._vendor.cloud_suffix)
        )
        is_off = self.entry.structured_output is False or self._vendor.structure == "none"
        if not request.schema or is_off or is_in_cloud:
            return {}
        if self._vendor.structure == "json":
            return {"response_format": {"type": "json_object"}}
        return self._provider.wire.structured(dict(request.schema))

    def _fault(self, response: httpx.Response, body: Any) -> CodedError:
        return classify(response, body, self._vendor, self._key)

    def _reply(self, body: Any) -> Reply:
        try:
            reply = self._provider.wire.reply(body)
            return replace(reply, text="" + reply.text, model=reply.model and str(reply.model))
        except (AttributeError, LookupError, TypeError):
            message = "The reply is not in this backend's format."
            raise TransientError("bad_response", message) from None

    async def _json(self, url: httpx.URL, body: Json | None) -> Any:
        return (await self._exchange(url, json.dumps(body).encode() if body else None))[1]

    async def _exchange(self, url: httpx.URL, content: bytes | None) -> tuple[httpx.Response, Any]:
        # One client for each call in flight: httpx's shared pool costs the square of its size.
        client = self._idle.pop() if self._idle else self._client(_JSON | self._headers)
        try:
            async with client.stream(
                "POST" if content else "GET", url, content=content
            ) as response:
                data = bytearray()
                async for piece in response.aiter_bytes():
                    data += piece
                    if len(data) > _MAX_REPLY_BYTES:
                        raise TransientError("bad_response", "The reply is over 16 MiB.")
        except httpx.ConnectError:
            raise TransientError("backend_down", "No connection could be made.") from None
        except httpx.HTTPError as error:
            message = f"The connection failed ({type(error).__name__})."
            raise TransientError("connection_failed", message) from None
        finally:
            self._idle.append(client)
        try:
            return response, json.loads(data.decode(errors="replace"), strict=False)
        except (ValueError, RecursionError):  # a proxy's error page
            return response, None

    def _client(self, headers: dict[str, str], timeout: float | None = None) -> httpx.AsyncClient:
        may_use_proxy = not _is_loopback(self._base.host)
        return httpx.AsyncClient(
            headers=headers, verify=_tls(), timeout=timeout, trust_env=may_use_proxy
        )

    def _at(self, path: str) -> httpx.URL:
        base = self._base.path.rstrip("/").removesuffix("/chat/completions")
        if path == "/chat/completions" and not base:
            base = self._provider.root_path
        return self._base.copy_with(path=base + path)

    def _find_key(self) -> str | None:
        is_private = self.is_vendor and self._base.scheme == "https"
        variable = self.entry.api_key_env or (self._provider.key_env if is_private else None)
        if not variable:
            return None
        if not variable.isidentifier() or len(variable) > 60:
            raise SetupError("--api-key-env takes the name of a variable, not the key itself.")
        key = os.environ.get(variable, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise SetupError(f"The backend {self.name} needs its key in the variable {variable}.")
        return key


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _parsed(address: str) -> httpx.URL:
    try:
        url = httpx.URL(address)
        if url.scheme in {"http", "https"} and url.host:
            return url
    except httpx.InvalidURL:
        pass
    raise SetupError("--base-url must be an http(s) address, such as http://localhost:8000/v1.")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
