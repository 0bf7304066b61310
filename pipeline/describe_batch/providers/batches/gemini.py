"""Gemini's files and batchGenerateContent."""

from collections.abc import AsyncIterator, Collection
from typing import IO, Any

import httpx

from describe_batch.providers.batches.api import BatchApi, Ended, Intent, Result, named, streamed
from describe_batch.providers.wire import field

_FINAL = "SUCCEEDED", "FAILED", "CANCELLED", "EXPIRED"
_CANCELLED = 1
_STATUS = {3: 400, 5: 404, 7: 403, 8: 429, 9: 400, 11: 400, 16: 401}  # by gRPC's code


class GeminiBatches(BatchApi):
    # It takes 2 GB, but a batch waits on disk until it is sent, and is lost whole if it expires.
    most_requests, most_bytes = 50_000, 500_000_000

    def _at(self, name: str, service: str = "") -> str:
        prefix, _, version = self._link.url.path.rpartition("/models/")[0].rpartition("/")
        return f"{prefix}{service}/{version}/{name}"

    def entry(self, id: str, body: bytes) -> bytes:
        return f'{{"key":"{id}","request":'.encode() + body + b"}"

    async def upload(self, intent: Intent, file: IO[bytes]) -> str:
        start = {
            "X-Goog-Upload-Protocol": "resumable",
            "X-Goog-Upload-Command": "start",
            "X-Goog-Upload-Header-Content-Length": str(file.seek(0, 2)),
            "X-Goog-Upload-Header-Content-Type": "application/jsonl",
        }
        about, path = {"file": {"displayName": intent.label}}, self._at("files", "/upload")
        async with self._link.opened("POST", path, headers=start, json=about) as response:
            target = httpx.URL(response.headers.get("X-Goog-Upload-URL", path))
        finish = {"X-Goog-Upload-Command": "upload, finalize", "X-Goog-Upload-Offset": "0"}
        stored = await self._link.ask(
            "POST", target.path, params=target.params, **streamed(file, **finish)
        )
        return named(field(stored, "file", "name"))

    async def create(self, intent: Intent, file: IO[bytes]) -> str:
        path = self._link.url.path.replace(":generateContent", ":batchGenerateContent")
        batch = {"displayName": intent.label, "inputConfig": {"fileName": intent.file}}
        return named((await self._link.ask("POST", path, json={"batch": batch})).get("name"))

    async def find(self, intent: Intent, known: Collection[str]) -> str | None:
        listed = self._listed(self._at("batches"), "operations", _next, pageSize=100)
        ours = [b async for b in listed if field(b, "metadata", "displayName") == intent.label]
        return named(ours[0].get("name")) if ours else None

    async def poll(self, id: str) -> Ended | None:
        batch = await self._link.ask("GET", self._at(id))
        if not (state := str(field(batch, "metadata", "state"))).endswith(_FINAL):
            return None
        output = field(batch, "metadata", "output") or batch.get("response")
        file = field(output, "responsesFile")
        inline = tuple(field(output, "inlinedResponses", "inlinedResponses") or ())
        files = (named(file), id) if file else (id,)
        if state.endswith("FAILED"):
            return Ended(files, batch.get("error") or {"message": "The batch failed."}, inline)
        if not state.endswith("SUCCEEDED"):
            return Ended(files, inline=inline)
        # The state can say so before the output is named.
        has_all_failed = 0 < _count(batch, "requestCount") == _count(batch, "failedRequestCount")
        if not (file or inline or has_all_failed):
            return None
        return Ended(files, inline=inline, succeeded=_count(batch, "successfulRequestCount"))

    async def results(self, id: str, ended: Ended) -> AsyncIterator[Result]:
        for result in filter(None, map(_result, ended.inline)):
            yield result
        for file in (file for file in ended.files if file != id):
            path = self._at(f"{file}:download", "/download")
            async for line in self._link.lines(path, params={"alt": "media"}):
                if found := _result(line):
                    yield found

    async def cancel(self, id: str) -> None:
        await self._link.ask("POST", self._at(f"{id}:cancel"))

    async def delete(self, file: str) -> None:
        """A batch is deleted as a file is. The name of its results may be refused as too long."""
        await self._link.ask("DELETE", self._at(file))

    async def uploads(self, intent: Intent) -> list[str]:
        listed = self._listed(self._at("files"), "files", _next, pageSize=100)
        return [named(f.get("name")) async for f in listed if f.get("displayName") == intent.label]


def _count(batch: Any, name: str) -> int:
    """It is written as a string, and left out if it is zero."""
    count = str(field(batch, "metadata", "batchStats", name))
    return int(count) if count.isdecimal() else 0


def _result(line: Any) -> Result | None:
    id = str(field(line, "key") or field(line, "metadata", "key"))
    if (response := field(line, "response")) is not None:
        return Result(id, 200, response)
    error = field(line, "error") or field(line, "status")
    code = field(error, "code")
    status = code if isinstance(code, int) and code >= 400 else _STATUS.get(code, 500)
    return None if code == _CANCELLED else Result(id, status, {"error": error})


def _next(page: Any) -> dict[str, Any] | None:
    return {"pageToken": page["nextPageToken"]} if page.get("nextPageToken") else None
