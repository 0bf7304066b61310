"""The batch APIs of OpenAI, Anthropic and Gemini, as a script for `provider.Provider`."""

import itertools
import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email import message_from_bytes
from urllib.parse import parse_qs

from provider import Raw, Say, Seen, _answer, error

FORMATS = ["openai", "anthropic", "gemini"]
EXPIRED = "expired"
_PATHS = {"openai": "/v1/chat/completions", "anthropic": "/v1/messages", "gemini": "/g"}
_GRPC, _TYPES = {400: 3, 404: 5}, {400: "invalid_request_error", 404: "not_found_error"}


@dataclass
class Batch:
    id: str
    format: str
    requests: dict
    label: str | None = None
    results: dict | None = None
    failure: str | None = None
    created: datetime = field(default_factory=lambda: datetime.now(UTC))


class Batches:
    """`answer` takes a request's `Seen`, and gives a `Say`, an error or EXPIRED."""

    def __init__(self, provider):
        self.provider, self.batches, self.files = provider, {}, {}
        self.answer, self.ends_at_once, self.billed = lambda seen: Say(), False, []
        self._numbers, self._uploads = itertools.count(1), {}
        self.is_list_lagging = False
        provider.script = self

    def end(self, failure=None, only=None):
        for batch in self.batches.values():
            if batch.results is None:
                batch.failure, batch.results = failure, {}
                for id, seen in [] if failure else list(batch.requests.items())[:only][::-1]:
                    batch.results[id] = action = self.answer(seen)
                    self.billed += [seen] * isinstance(action, Say)

    @property
    def submitted(self):
        return [seen for batch in self.batches.values() for seen in batch.requests.values()]

    def is_creation(self, seen):
        return seen.method == "POST" and seen.path.endswith(("/batches", ":batchGenerateContent"))

    def __call__(self, seen):
        path, _, query = seen.path.partition("?")
        if path.endswith(("/completions", "/messages", ":generateContent")):
            self.billed.append(seen)
            return self.answer(seen)
        if self.is_creation(seen):
            return self._create(seen)
        if "/files" in path:
            return self._files(seen, path, parse_qs(query))
        if not (match := re.search(r"batches/(\w+)[/:]?(\w*)$", path)):
            return self._list(path, parse_qs(query))
        if not (batch := self.batches.get(match[1])):
            return error(404, "No such batch.")
        if match[2] == "cancel":
            self.end(only=1)
        elif self.ends_at_once:
            self.end()
        return Raw(200, self._results(batch) if match[2] == "results" else self._shown(batch))

    def _create(self, seen):
        body, id = seen.body, f"b{next(self._numbers)}"
        if "requests" in body:
            format, label = "anthropic", None
            pairs = [(entry["custom_id"], entry["params"]) for entry in body["requests"]]
            assert all(re.fullmatch(r"[\w-]{1,64}", name) for name, _ in pairs)
        elif "batch" in body:
            format, label = "gemini", body["batch"]["displayName"]
            lines = self._lines(body["batch"]["inputConfig"]["fileName"].removeprefix("files/"))
            pairs = [(line["key"], line["request"]) for line in lines]
        else:
            format, label = "openai", body["input_file_id"]
            pairs = [(line["custom_id"], line["body"]) for line in self._lines(label)]
        requests = {
            name: Seen("POST", _PATHS[format], {}, json.dumps(request).encode(), 0)
            for name, request in pairs
        }
        self.batches[id] = Batch(id, format, requests, label)
        if self.ends_at_once:
            self.end()
        return Raw(200, self._shown(self.batches[id]))

    def _lines(self, file):
        return [json.loads(line) for line in self.files[file][1].splitlines()]

    def _list(self, path, query):
        """One to a page."""
        after = next(
            iter(query.get("after") or query.get("after_id") or query.get("pageToken") or []), None
        )
        if self.ends_at_once:
            self.end()
        ids = [] if self.is_list_lagging else list(self.batches)[::-1]
        ids = ids[ids.index(after) + 1 :] if after else ids
        page = [self._shown(self.batches[id]) for id in ids[:1]]
        if "v1beta" in path:
            return Raw(200, {"operations": page, "nextPageToken": ids[0] if ids[1:] else ""})
        return Raw(200, {"data": page, "has_more": bool(ids[1:]), "last_id": next(iter(ids), None)})

    def _files(self, seen, path, query):
        id, command = f"f{next(self._numbers)}", seen.headers.get("x-goog-upload-command")
        if command == "start":
            about = seen.body["file"]
            self._uploads[id] = about.get("displayName") or about["display_name"]
            return Raw(200, b"", {"X-Goog-Upload-URL": f"{self.provider.url}{path}?upload_id={id}"})
        if command:
            self.files[id] = self._uploads[query["upload_id"][0]], seen.data
            return Raw(200, {"file": {"name": f"files/{id}"}}, {"X-Goog-Upload-Status": "final"})
        if seen.method == "POST":
            head = f"Content-Type: {seen.headers['content-type']}\r\n\r\n".encode()
            part = message_from_bytes(head + seen.data).get_payload()[-1]
            self.files[id] = part.get_filename(), part.get_payload(decode=True)
            return Raw(200, {"id": id})
        if path.endswith("/files"):
            listed = [
                {"id": id, "filename": name, "name": f"files/{id}", "displayName": name}
                for id, (name, _) in self.files.items()
            ]
            return Raw(200, {"data": listed, "files": listed})
        if (id := re.search(r"files/(\w+)", path)[1]) not in self.files:
            return error(404, "No such file.")
        return Raw(200, self.files.pop(id) and {} if seen.method == "DELETE" else self.files[id][1])

    def _shown(self, batch):
        has_ended, output = batch.results is not None, f"out{batch.id}"
        if (
            has_ended
            and batch.format != "anthropic"
            and not batch.failure
            and output not in self._uploads
        ):
            self._uploads[output] = self.files[output] = "results", self._results(batch)
        if batch.format == "anthropic":
            said = sum(isinstance(action, Say) for action in (batch.results or {}).values())
            return {
                "id": batch.id,
                "results_url": f"{self.provider.url}/v1/messages/batches/{batch.id}/results",
                "created_at": batch.created.isoformat(),
                "processing_status": "ended" if has_ended else "in_progress",
                "request_counts": {"processing": len(batch.requests) - said, "succeeded": said},
            }
        has_output = has_ended and not batch.failure
        if batch.format == "openai":
            return {
                "id": batch.id,
                "input_file_id": batch.label,
                "status": "failed" if batch.failure else "completed" if has_ended else "validating",
                "output_file_id": output if has_output else None,
                "errors": batch.failure and {"data": [{"code": batch.failure, "message": "No."}]},
            }
        state = "FAILED" if batch.failure else "SUCCEEDED" if has_ended else "RUNNING"
        about = {"displayName": batch.label, "state": f"BATCH_STATE_{state}"}
        about |= {"output": {"responsesFile": f"files/{output}"}} if has_output else {}
        return {"name": f"batches/{batch.id}", "metadata": about}

    def _results(self, batch):
        lines = (_line(batch.format, id, action) for id, action in batch.results.items())
        return b"".join(json.dumps(line).encode() + b"\n" for line in lines if line)


def _line(format, id, action):
    if isinstance(action, Say):
        action = Raw(200, _answer(format, action))
    if format == "openai":
        if action == EXPIRED:
            return {"custom_id": id, "response": None, "error": {"code": "batch_expired"}}
        return {"custom_id": id, "response": {"status_code": action.status, "body": action.body}}
    if action == EXPIRED:
        return {"custom_id": id, "result": {"type": "expired"}} if format == "anthropic" else None
    if format == "gemini":
        if action.status == 200:
            return {"key": id, "response": action.body}
        return {"key": id, "error": action.body["error"] | {"code": _GRPC.get(action.status, 13)}}
    if action.status == 200:
        return {"custom_id": id, "result": {"type": "succeeded", "message": action.body}}
    fault = action.body["error"] | {"type": _TYPES.get(action.status, "api_error")}
    return {"custom_id": id, "result": {"type": "errored", "error": {"error": fault}}}
