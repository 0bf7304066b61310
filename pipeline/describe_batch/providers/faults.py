"""Decide from an error response what happens next: retry, fail the image, or stop the backend."""

import json
import math
import re
import time
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from describe_batch.errors import (
    SCHEMA_REJECTED,
    BackendError,
    CodedError,
    ImageError,
    TransientError,
    scrub,
)
from describe_batch.providers.providers import OUT_OF_QUOTA, Provider

_LONGEST_WAIT = 600  # seconds; a server that asks for more is out of quota for this run
_NO_KEY_SENT = "the server wants a key, and none was sent. Name its variable with --api-key-env."

_BAD_KEY = re.compile(r"api_key_invalid|invalid_api_key|authentication_error|api key not valid")
_TEXT_ONLY = re.compile(
    r"only supported by certain models|not a multimodal|image input is not supported|mmproj"
    r"|(not|n't) support (image|vision|multimodal)|support image input"
    r"|missing data required for image"
    r"|unknown variant .?image_url"
)
_NO_MODEL = re.compile(
    r"model_not_found|deploymentnotfound|not a valid model|model\b[^.]{0,80}(not found|not exist)"
)
_BLOCKED = re.compile(
    r"content_filter|content_policy|content filter|responsibleai|data_inspection_failed|moderation"
    r"|flagged|\"code\": \"1301\"|\"refusal\""
)
_BAD_PARAMETER = re.compile(
    r"unsupported_(parameter|value)|unknown_parameter"
    r"|(unsupported|unrecognized|unknown) (request )?"
    r"(parameter|argument|name)|extra inputs are not permitted"
    r"|\b(temperature|reasoning_effort|thinking)\b"
)
_NO_SCHEMA = re.compile(
    r"response_?format|output_?config|output.format|json.?(schema|mode|object)|response_?mime_?type"
    r"|structured.outputs?|\bschemas?\b|\bgrammar\b|guided.(json|decoding)|chatrequest\.format"
)
_TOO_BIG = re.compile(r"image_too_large|request_too_large|image exceeds|image is too large")


def classify(response: httpx.Response, body: Any, vendor: Provider, key: str | None) -> CodedError:
    """For a response that is not 200, or whose body holds an error."""
    body = body[0] if isinstance(body, list) and body else body
    error = (body.get("error") or body) if isinstance(body, dict) else None
    status = response.status_code
    inner_code = error.get("code") if isinstance(error, dict) else None
    if status == 200 and isinstance(inner_code, int) and 400 <= inner_code < 600:
        status = inner_code
    said = error.get("message") or error.get("detail") if isinstance(error, dict) else error
    message = f"HTTP {status}: {_without_key(str(said), key)}" if said else f"HTTP {status}."
    clues = json.dumps(error).lower()[:20_000]
    for clue in vendor.only_slowed:
        clues = clues.replace(clue, "")
    wait = _retry_after(response.headers, clues)

    if status in (400, 404, 422, 500, 501) and _NO_SCHEMA.search(str(said).lower()[:500]):
        return ImageError(SCHEMA_REJECTED, message)
    if code := _reason_to_stop(status, clues, wait):
        # What a provider says about a key often quotes part of it. A 403 has other causes too.
        if code == "auth_failed" and not (status == 403 and said):
            message = f"HTTP {status}: {'the key was refused.' if key else _NO_KEY_SENT}"
        return BackendError(code, message)
    if status == 413 or (status < 500 and _TOO_BIG.search(clues)):
        return ImageError("too_large", message)
    if status < 429 and _BLOCKED.search(clues):
        return ImageError("refused", message)
    if "token repeat limit" in clues:
        return ImageError("repetition", message)
    if status in (402, 429) or (status == 200 and re.search("rate.?limit", clues)):
        return TransientError("rate_limited", message, wait)
    if status in (200, 408, 409, 425) or status >= 500:
        return TransientError("bad_response" if status == 200 else "server_error", message, wait)
    return ImageError("request_rejected", message)


def _without_key(said: str, key: str | None) -> str:
    ends = (key[:8], key[-4:]) if key and len(key) > 8 else ()
    words = scrub(said, key).split()
    return " ".join(
        "[hidden]" if "***" in word or any(end in word for end in ends) else word for word in words
    )


def _reason_to_stop(status: int, clues: str, wait: float | None) -> str | None:
    is_spent = any(clue in clues for clue in OUT_OF_QUOTA)
    if is_spent or (status == 402 and wait is None) or (wait or 0) > _LONGEST_WAIT:
        return "quota_exhausted"
    if status == 401 or _BAD_KEY.search(clues) or (status == 403 and not _BLOCKED.search(clues)):
        return "auth_failed"
    if _TEXT_ONLY.search(clues):
        return "model_text_only"
    if status in (404, 405) or 300 <= status < 400 or (status < 429 and _NO_MODEL.search(clues)):
        return "model_not_found"
    if status in (400, 422) and _BAD_PARAMETER.search(clues):
        return "bad_parameter"
    return None


def _retry_after(headers: httpx.Headers, clues: str) -> float | None:
    in_body = re.search(r'"retrydelay": "([\d.]+)s"', clues)
    hints = (
        (headers.get("retry-after-ms"), 0.001),
        (headers.get("retry-after"), 1),
        (in_body and in_body[1], 1),
    )
    for hint, unit in hints:
        if hint and (seconds := _seconds(hint, unit)) is not None and math.isfinite(seconds):
            return max(seconds, 0)
    return None


def _seconds(hint: str, unit: float) -> float | None:
    try:
        return float(hint) * unit
    except ValueError:
        try:
            return parsedate_to_datetime(hint).timestamp() - time.time()
        except ValueError:
            return None
