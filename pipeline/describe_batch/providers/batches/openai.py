"""OpenAI's files and batches."""

from collections.abc import AsyncIterator, Collection
from typing import IO, Any

from describe_batch.providers.batches.api import BatchApi, Ended, Intent, Result, named, parsed
from describe_batch.providers.wire import field, tokens

_ENDPOINT = "/v1/chat/completions"
_FINAL = {"completed", "failed", "expired", "cancelled"}
_NEVER_RUN = {"batch_expired", "batch_cancelled"}


class OpenAiBatches(BatchApi):
    most_requests, most_bytes = 50_000, 190_000_000

    @property
    def _root(self) -> str:
        return self._link.url.path.removesuffix("/chat/completions")

    def entry(self, id: str, body: bytes) -> bytes:
        head = f'{{"custom_id":"{id}","method":"POST","url":"{_ENDPOINT}","body":'
        return head.encode() + body + b"}"

    async def upload(self, intent: Intent, file: IO[bytes]) -> str:
        parts = {"file": (f"{intent.label}.jsonl", file, "application/jsonl")}
        stored = await self._link.ask(
            "POST", f"{self._root}/files", data={"purpose": "batch"}, files=parts
        )
        return named(stored.get("id"))

    async def create(self, intent: Intent, file: IO[bytes]) -> str:
        body = {
            "input_file_id": intent.file,
            "endpoint": _ENDPOINT,
            "completion_window": "24h",
            "metadata": {"made_by": intent.label},
        }
        return named((await self._link.ask("POST", f"{self._root}/batches", json=body)).get("id"))

    async def find(self, intent: Intent, known: Collection[str]) -> str | None:
        listed = self._listed(f"{self._root}/batches", "data", _after, limit=100)
        ours = [b async for b in listed if field(b, "input_file_id") == intent.file]
        return named(ours[0].get("id")) if ours else None

    async def poll(self, id: str) -> Ended | None:
        batch = await self._link.ask("GET", f"{self._root}/batches/{id}")
        if batch.get("status") not in _FINAL:
            return None
        files = filter(None, (batch.get("output_file_id"), batch.get("error_file_id")))
        errors = field(batch, "errors", "data") or [{"message": "The batch failed."}]
        if batch["status"] == "failed":
            return Ended(tuple(map(named, files)), errors[0])
        succeeded = tokens(batch.get("request_counts"), "completed") or 0
        return Ended(tuple(map(named, files)), succeeded=succeeded)

    async def results(self, id: str, ended: Ended) -> AsyncIterator[Result]:
        for file in ended.files:
            async for line in self._link.lines(f"{self._root}/files/{file}/content"):
                id, status = str(field(line, "custom_id")), field(line, "response", "status_code")
                if isinstance(status, int):
                    body = field(line, "response", "body")
                    # OGX writes it as a string.
                    yield Result(id, status, parsed(body.encode()) if type(body) is str else body)
                elif field(line, "error", "code") not in _NEVER_RUN:
                    yield Result(id, 500, {"error": field(line, "error")})

    async def cancel(self, id: str) -> None:
        await self._link.ask("POST", f"{self._root}/batches/{id}/cancel")

    async def delete(self, file: str) -> None:
        await self._link.ask("DELETE", f"{self._root}/files/{file}")

    async def uploads(self, intent: Intent) -> list[str]:
        listed = self._listed(f"{self._root}/files", "data", _after, purpose="batch")
        name = f"{intent.label}.jsonl"
        return [named(file.get("id")) async for file in listed if field(file, "filename") == name]


def _after(page: Any) -> dict[str, Any] | None:
    return {"after": page["data"][-1]["id"]} if page.get("has_more") and page.get("data") else None
