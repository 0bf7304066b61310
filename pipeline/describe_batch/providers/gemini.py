"""Gemini's generateContent."""

from urllib.parse import quote

import httpx

from describe_batch.protocol import Finish, Reply, Request
from describe_batch.providers.wire import Exchange, Json, field, text, tokens
from describe_batch.settings import BackendEntry

_BLOCKED = [
    "SAFETY",
    "IMAGE_SAFETY",
    "LANGUAGE",
    "BLOCKLIST",
    "PROHIBITED_CONTENT",
    "SPII",
    "RECITATION",
]
_FINISH: dict[str | None, Finish] = {"STOP": "stop", "MAX_TOKENS": "length"}


def path(entry: BackendEntry) -> str:
    version = "" if "/v1" in str(entry.base_url) else "/v1beta"
    return f"{version}/models/{quote(str(entry.model).removeprefix('models/'), '')}:generateContent"


def headers(key: str | None) -> dict[str, str]:
    return {"x-goog-api-key": key} if key else {}


def body(request: Request, images: list[str], entry: BackendEntry) -> Json:
    parts = [
        {"inlineData": {"mimeType": image.media_type, "data": data}}
        for image, data in zip(request.images, images, strict=True)
    ]
    return {
        "systemInstruction": {"parts": [{"text": request.system}]},
        "contents": [{"role": "user", "parts": [*parts, {"text": request.prompt}]}],
        "generationConfig": {"maxOutputTokens": request.max_tokens},
    }


def structured(schema: Json) -> Json:
    wanted = {"responseMimeType": "application/json", "responseJsonSchema": schema}
    return {"generationConfig": wanted}


def reply(body: Json) -> Reply:
    usage = body.get("usageMetadata")
    candidate = (body.get("candidates") or [{}])[0]
    parts = (candidate.get("content") or {}).get("parts") or []
    blocked = (body.get("promptFeedback") or {}).get("blockReason")
    reason = candidate.get("finishReason")
    return Reply(
        text="".join(part.get("text", "") for part in parts if not part.get("thought")),
        finish="refused" if blocked or reason in _BLOCKED else _FINISH.get(reason, "error"),
        input_tokens=tokens(usage, "promptTokenCount"),
        output_tokens=tokens(usage, "candidatesTokenCount", "thoughtsTokenCount"),
        model=body.get("modelVersion"),
        cache_read_tokens=tokens(usage, "cachedContentTokenCount"),
        tier=text(field(usage, "serviceTier")),
    )


def most_output(body: Json) -> int:
    config = body.get("generationConfig")
    return (tokens(config, "maxOutputTokens") or 0) * (tokens(config, "candidateCount") or 1)


async def takes_images(exchange: Exchange, url: httpx.URL, model: str) -> bool | None:
    return True  # every Gemini model is multimodal, and its model data has no such field
