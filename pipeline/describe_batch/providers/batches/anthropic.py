"""Anthropic's Message Batches. They take no files, and carry no label of ours."""

import math
from collections.abc import AsyncIterator, Collection
from datetime import datetime
from typing import IO, Any

from describe_batch.providers.batches.api import (
    BatchApi,
    Ended,
    Intent,
    Result,
    Undecided,
    named,
    streamed,
)
from describe_batch.providers.wire import field, tokens

_CLOCKS_DIFFER = 3600  # seconds, at most
_COUNTS = "processing", "succeeded", "errored", "canceled", "expired"
_STATUS = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}


class AnthropicBatches(BatchApi):
    most_requests, most_bytes = 100_000, 240_000_000
    opening, between, closing = b'{"requests":[', b",", b"]}"

    @property
    def _root(self) -> str:
        return f"{self._link.url.path}/batches"

    def entry(self, id: str, body: bytes) -> bytes:
        return f'{{"custom_id":"{id}","params":'.encode() + body + b"}"

    async def create(self, intent: Intent, file: IO[bytes]) -> str:
        body = streamed(file, **{"Content-Type": "application/json"})
        return named((await self._link.ask("POST", self._root, **body)).get("id"))

    async def find(self, intent: Intent, known: Collection[str]) -> str | None:
        alike = [
            batch
            async for batch in self._listed(self._root, "data", _after, limit=1000)
            if batch.get("id") not in known
            and tokens(batch.get("request_counts"), *_COUNTS) == intent.requests
            and _created(batch) > intent.created - _CLOCKS_DIFFER
        ]
        ended = [named(b.get("id")) for b in alike if b.get("processing_status") == "ended"]
        for id in ended:
            lines = self._link.lines(f"{self._root}/{id}/results")
            if {str(field(line, "custom_id")).startswith(intent.token) async for line in lines} == {
                True
            }:
                return id
        if len(ended) < len(alike):
            raise Undecided("Its arrival will show only when it ends.")
        return None

    async def poll(self, id: str) -> Ended | None:
        batch = await self._link.ask("GET", f"{self._root}/{id}")
        if batch.get("processing_status") != "ended":
            return None
        return Ended((id,), succeeded=tokens(batch.get("request_counts"), "succeeded") or 0)

    async def results(self, id: str, ended: Ended) -> AsyncIterator[Result]:
        async for line in self._link.lines(f"{self._root}/{id}/results"):
            request, result = str(field(line, "custom_id")), field(line, "result")
            if field(result, "type") == "succeeded":
                yield Result(request, 200, result.get("message"))
            elif field(result, "type") == "errored":
                kind = field(result, "error", "error", "type")
                yield Result(request, _STATUS.get(kind, 500), result.get("error"))

    async def cancel(self, id: str) -> None:
        await self._link.ask("POST", f"{self._root}/{id}/cancel")

    async def delete(self, file: str) -> None:
        """The batch itself holds the images."""
        await self._link.ask("DELETE", f"{self._root}/{file}")


def _created(batch: Any) -> float:
    try:
        return datetime.fromisoformat(str(batch.get("created_at"))).timestamp()
    except ValueError:
        return math.inf


def _after(page: Any) -> dict[str, Any] | None:
    return {"after_id": page.get("last_id")} if page.get("has_more") else None
