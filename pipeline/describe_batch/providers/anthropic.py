"""Anthropic's Messages."""

from urllib.parse import quote

import httpx

from describe_batch.protocol import Finish, Reply, Request
from describe_batch.providers.wire import Exchange, Json, field, flag, text, tokens
from describe_batch.settings import BackendEntry

_FINISH: dict[str | None, Finish] = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refused",
}


def path(entry: BackendEntry) -> str:
    return "/messages" if "/v1" in str(entry.base_url) else "/v1/messages"


def headers(key: str | None) -> dict[str, str]:
    return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})


def body(request: Request, images: list[str], entry: BackendEntry) -> Json:
    parts = [
        {
            "type": "image",
            "source": {"type": "base64", "media_type": image.media_type, "data": data},
        }
        for image, data in zip(request.images, images, strict=True)
    ]
    return {
        "model": entry.model,
        "max_tokens": request.max_tokens,
        "system": request.system,
        "messages": [
            {"role": "user", "content": [*parts, {"type": "text", "text": request.prompt}]}
        ],
    }


def structured(schema: Json) -> Json:
    return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}


def reply(body: Json) -> Reply:
    usage = body.get("usage")
    return Reply(
        text="".join(part["text"] for part in body.get("content") or [] if part["type"] == "text"),
        finish=_FINISH.get(body.get("stop_reason"), "error"),
        input_tokens=tokens(
            usage, "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"
        ),
        output_tokens=tokens(usage, "output_tokens"),
        model=body.get("model"),
        cache_write_tokens=tokens(usage, "cache_creation_input_tokens"),
        cache_read_tokens=tokens(usage, "cache_read_input_tokens"),
        tier=text(field(usage, "service_tier")),
    )


def most_output(body: Json) -> int:
    return tokens(body, "max_tokens") or 0


async def takes_images(exchange: Exchange, url: httpx.URL, model: str) -> bool | None:
    path = f"{url.path.removesuffix('messages')}models/{quote(model, '')}"
    data = await exchange(url.copy_with(path=path), None)
    return flag(field(data, "capabilities", "image_input", "supported"))
