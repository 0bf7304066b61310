"""Ollama's native chat, which unlike its OpenAI layer can set the size of the context."""

import httpx

from describe_batch.protocol import Finish, Reply, Request
from describe_batch.providers import openai
from describe_batch.providers.wire import Exchange, Json, field, tokens
from describe_batch.settings import BackendEntry

_FINISH: dict[str | None, Finish] = {"stop": "stop", "length": "length"}
_CONTEXT = 16384  # constant, because a change reloads the model; the default can be a mere 4096

headers = openai.headers


def path(entry: BackendEntry) -> str:
    return "/chat" if str(entry.base_url).rstrip("/").endswith("/api") else "/api/chat"


def body(request: Request, images: list[str], entry: BackendEntry) -> Json:
    return {
        "model": entry.model,
        "messages": [
            {"role": "system", "content": request.system},
            {"role": "user", "content": request.prompt, "images": images},
        ],
        "stream": False,
        "think": False,
        # Otherwise an overflow silently drops part of the prompt.
        "truncate": False,
        "shift": False,
        "options": {"num_predict": request.max_tokens, "num_ctx": _CONTEXT},
    }


def structured(schema: Json) -> Json:
    return {"format": schema}


def reply(body: Json) -> Reply:
    text = (body.get("message") or {}).get("content") or ""
    # Ollama breaks off a run of equal tokens with `done: false` and no error.
    broken_off: Finish = "length" if text else "error"
    return Reply(
        text=text,
        finish=_FINISH.get(body.get("done_reason"), "error") if body.get("done") else broken_off,
        input_tokens=tokens(body, "prompt_eval_count"),
        output_tokens=tokens(body, "eval_count"),
        model=body.get("model"),
    )


def most_output(body: Json) -> int:
    return tokens(body.get("options"), "num_predict") or 10 * _CONTEXT


async def takes_images(exchange: Exchange, url: httpx.URL, model: str) -> bool | None:
    show = url.copy_with(path=url.path.removesuffix("chat") + "show")
    listed = field(await exchange(show, {"model": model}), "capabilities")
    return "vision" in listed if isinstance(listed, list) else None
