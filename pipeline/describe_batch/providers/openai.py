"""OpenAI's Chat Completions, which most other servers speak too."""

from describe_batch.protocol import Finish, Reply, Request
from describe_batch.providers.wire import Json, tokens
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


def reply(body: Json) -> Reply:
    usage = body.get("usage") or {}
    choice = (body.get("choices") or [{}])[0]
    message = choice.get("message") or {}
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    finish = _FINISH.get(None if choice.get("error") else choice.get("finish_reason"), "error")
    cost = usage.get("cost")
    return Reply(
        text=content,
        finish="refused" if message.get("refusal") else finish,
        input_tokens=tokens(usage, "prompt_tokens"),
        output_tokens=tokens(usage, "completion_tokens"),
        cost_usd=cost if isinstance(cost, int | float) else None,
        model=body.get("model"),
    )
