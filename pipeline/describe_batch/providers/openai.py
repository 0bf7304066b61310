"""OpenAI's Chat Completions, which most other servers speak too."""

import math

import httpx

from describe_batch.protocol import Finish, Reply, Request
from describe_batch.providers.wire import Exchange, Json, field, flag, text, tokens
from describe_batch.settings import BackendEntry

_FINISH: dict[str | None, Finish] = {
    "stop": "stop",
    "eos": "stop",
    "length": "length",
    "repetition": "length",
    "model_context_window_exceeded": "length",
    "content_filter": "refused",
    "sensitive": "refused",
}


def path(entry: BackendEntry) -> str:
    return "/chat/completions"


def headers(key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def body(request: Request, images: list[str], entry: BackendEntry) -> Json:
    detail = {"detail": entry.detail} if entry.detail not in (None, "auto") else {}
    parts = [
        {
            "type": "image_url",
            "image_url": {"url": f"data:{image.media_type};base64,{data}", **detail},
        }
        for image, data in zip(request.images, images, strict=True)
    ]
    return {
        "model": entry.model,
        "messages": [
            {"role": "system", "content": request.system},
            {"role": "user", "content": [*parts, {"type": "text", "text": request.prompt}]},
        ],
        entry.token_field or "max_tokens": request.max_tokens,
    }


def structured(schema: Json) -> Json:
    wanted = {"name": "reply", "strict": True, "schema": schema}
    return {"response_format": {"type": "json_schema", "json_schema": wanted}}


def reply(body: Json) -> Reply:
    usage = body.get("usage") or {}
    choice = (body.get("choices") or [{}])[0]
    message = choice.get("message") or {}
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    finish = _FINISH.get(None if choice.get("error") else choice.get("finish_reason"), "error")
    tokens_in, tokens_out = tokens(usage, "prompt_tokens"), tokens(usage, "completion_tokens")
    if tokens_in is not None and tokens_out is not None:
        # Some servers count thinking in the total alone.
        tokens_out = max(tokens_out, (tokens(usage, "total_tokens") or 0) - tokens_in)
    details = usage.get("prompt_tokens_details")
    return Reply(
        text=content,
        finish="refused" if message.get("refusal") else finish,
        input_tokens=tokens_in,
        output_tokens=tokens_out,
        cost_usd=_reported_cost(usage),
        model=body.get("model"),
        cache_write_tokens=tokens(details, "cache_write_tokens"),
        cache_read_tokens=tokens(details, "cached_tokens"),
        tier=text(body.get("service_tier")),
    )


def most_output(body: Json) -> int:
    limit = max(tokens(body, name) or 0 for name in ("max_tokens", "max_completion_tokens"))
    return (limit + (tokens(body, "thinking_budget") or 0)) * (tokens(body, "n") or 1)


async def takes_images(exchange: Exchange, url: httpx.URL, model: str) -> bool | None:
    models = url.copy_with(path=url.path.removesuffix("chat/completions") + "models")
    listing = field(await exchange(models, None), "data") or []
    data = next((found for found in listing if field(found, "id") == model), None)
    listed = field(data, "architecture", "input_modalities") or field(data, "capabilities")
    if isinstance(listed, list):
        return "image" in listed
    return flag(field(listed, "vision"), field(data, "supports_image_in"))


def _reported_cost(usage: Json) -> float | None:
    """With the user's own key, a gateway's `cost` is only its fee. Otherwise it is the whole."""
    costs = [usage.get("cost")]
    if usage.get("is_byok"):
        costs.append(field(usage, "cost_details", "upstream_inference_cost"))
    known = [cost for cost in costs if isinstance(cost, int | float) and 0 <= cost < math.inf]
    return sum(known) if len(known) == len(costs) else None
