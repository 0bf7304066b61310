"""Download an image from a URL that may have been written by anyone."""

import ipaddress
import json
import socket
import ssl
from collections.abc import Awaitable, Callable
from functools import cached_property

import anyio
import httpx

from describe_batch.errors import ImageError, TransientError
from describe_batch.text import digest
from describe_batch.urls import url_id

Resolver = Callable[[str, int], Awaitable[list[str]]]

_MAX_REDIRECTS = 5
_CLOUD_METADATA = {"169.254.169.254", "fd00:ec2::254", "100.100.100.200"}
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


async def _resolve(host: str, port: int) -> list[str]:
    found = await anyio.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[4][0]) for address in found))


class Fetcher:
    def __init__(
        self,
        max_bytes: int,
        timeout: float,
        allow_private: bool,
        resolver: Resolver = _resolve,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self._max_bytes, self._timeout, self._allow_private = max_bytes, timeout, allow_private
        self._resolver, self._transport = resolver, transport

    async def fetch(self, url: str, validators: str | None) -> tuple[bytes | None, str | None]:
        """The body, or None if `validators` show it unchanged; and the validators for next time."""
        try:
            with anyio.fail_after(self._timeout):
                return await self._follow(httpx.URL(url), validators)
        except TimeoutError:
            message = f"The download took over {self._timeout:g} s."
            raise TransientError("fetch_failed", message) from None
        except (httpx.InvalidURL, UnicodeError):
            raise ImageError("url_refused", "The URL is malformed.") from None
        except (httpx.HTTPError, OSError) as error:
            message = f"The download failed ({type(error).__name__})."
            raise TransientError("fetch_failed", message) from None

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()

    async def _follow(
        self, url: httpx.URL, validators: str | None
    ) -> tuple[bytes | None, str | None]:
        known: dict[str, str] = json.loads(validators or "{}")
        for _ in range(_MAX_REDIRECTS + 1):
            # Validators belong to one resource. Any older one would answer "not modified" too.
            resource = digest(url_id(str(url)))
            conditions = known if known.get("resource") == resource else {}
            # A client for each hop, so no connection or cookie is shared between hosts. A proxy
            # from the environment would resolve the name again, so none is used.
            async with httpx.AsyncClient(
                verify=self._tls, transport=self._transport, trust_env=False, timeout=None
            ) as client:
                response = await self._get(client, url, conditions)
                found = {
                    name: response.headers[name] for name in _VALIDATORS.keys() & response.headers
                }
                if response.status_code == 304 and conditions:
                    if all(known.get(name, value) == value for name, value in found.items()):
                        return None, validators
                    return await self._follow(url, None)  # an older file has taken its place
                if not response.has_redirect_location:
                    version = json.dumps(found | {"resource": resource}, sort_keys=True)
                    return await self._body(response), version if found else None
                url = url.join(response.headers["location"])
        raise TransientError("fetch_failed", f"The URL redirects more than {_MAX_REDIRECTS} times.")

    async def _get(
        self, client: httpx.AsyncClient, url: httpx.URL, conditions: dict[str, str]
    ) -> httpx.Response:
        """Connect to the very address that was checked, so a second lookup cannot differ."""
        if url.scheme not in {"http", "https"} or not url.host:
            raise ImageError("url_refused", "Only http and https URLs are fetched.")
        host = url.raw_host.decode()
        addresses = await self._resolver(host, url.port or (443 if url.scheme == "https" else 80))
        if not all(map(self._is_allowed, addresses)):
            raise ImageError("url_refused", "The URL leads to a private address.")
        headers = {
            "Host": url.netloc.decode(),
            "User-Agent": "describe-batch",
            "Accept-Encoding": "identity",
            **{_VALIDATORS[name]: conditions[name] for name in _VALIDATORS.keys() & conditions},
        }
        failure = httpx.ConnectError("The name has no address.")
        for address in addresses:
            request = client.build_request(
                "GET",
                url.copy_with(host=address),
                headers=headers,
                extensions={"sni_hostname": host},
            )
            try:
                return await client.send(request, stream=True)
            except httpx.ConnectError as error:
                failure = error
        raise failure

    def _is_allowed(self, text: str) -> bool:
        address = ipaddress.ip_address(text.partition("%")[0])
        if isinstance(address, ipaddress.IPv6Address):
            translated = (
                ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
            )
            address = address.ipv4_mapped or address.sixtofour or translated or address
        if str(address) in _CLOUD_METADATA:
            return False
        return self._allow_private or (address.is_global and not address.is_multicast)

    async def _body(self, response: httpx.Response) -> bytes:
        status = response.status_code
        if status != 200:
            # Only "not found" and "gone" speak of the image; a 403 is often an expired signature.
            kind = ImageError if status in (404, 410) else TransientError
            raise kind("fetch_failed", f"The server answered HTTP {status}.")
        declared = response.headers.get("content-length", "")
        if declared.isdigit() and int(declared) > self._max_bytes:
            raise too_large(self._max_bytes)
        body = bytearray()
        async for piece in response.aiter_bytes():
            body += piece
            if len(body) > self._max_bytes:
                raise too_large(self._max_bytes)
        return bytes(body)


def too_large(max_bytes: int) -> ImageError:
    return ImageError("too_large", f"The file is over {max_bytes / 2**20:g} MiB (--max-file-mb).")
