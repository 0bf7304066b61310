"""A scripted vision provider on loopback that speaks all four wire formats.

Run as a program, it answers every request after a given delay: `provider.py SECONDS`.
"""

import asyncio
import base64
import hashlib
import io
import json
import sys
import threading
import time
from dataclasses import dataclass, field

from PIL import Image

GOOD = "A dialog says that the upload failed, above a blue Retry button."
FORMATS = ["openai", "anthropic", "gemini", "ollama"]
_FINISH = {
    "openai": {"stop": "stop", "length": "length", "refused": "content_filter"},
    "anthropic": {"stop": "end_turn", "length": "max_tokens", "refused": "refusal"},
    "gemini": {"stop": "STOP", "length": "MAX_TOKENS", "refused": "RECITATION"},
    "ollama": {"stop": "stop", "length": "length"},
}


@dataclass
class Say:
    text: str = GOOD
    finish: str = "stop"
    delay: float = 0
    usage: tuple = (1000, 100)


def says(finish="stop", **keys):
    """A reply in JSON."""
    return Say(json.dumps({"description": GOOD} | keys), finish)


@dataclass
class Raw:
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


RESET, STALL, DRIP = "reset", "stall", "drip"


def error(status, message="It went wrong.", headers=None, **fields):
    return Raw(status, {"error": {"message": message, **fields}}, headers or {})


@dataclass
class Seen:
    """One request."""

    method: str
    path: str
    headers: dict
    data: bytes
    time: float

    @property
    def format(self):
        endings = {"/completions": "openai", "/messages": "anthropic", "/chat": "ollama"}
        path = self.path.partition("?")[0]
        return next((name for end, name in endings.items() if path.endswith(end)), "gemini")

    @property
    def body(self):
        return json.loads(self.data)

    @property
    def parts(self):
        """The prompt, the token limit, and each image's declared type and base64."""
        body = self.body
        if self.format == "gemini":
            *images, text = body["contents"][0]["parts"]
            images = [(p["inlineData"]["mimeType"], p["inlineData"]["data"]) for p in images]
            return text["text"], body["generationConfig"]["maxOutputTokens"], images
        message = body["messages"][-1]
        if self.format == "ollama":
            images = [(None, data) for data in message["images"]]
            return message["content"], body["options"]["num_predict"], images
        *images, text = message["content"]
        if self.format == "anthropic":
            images = [(p["source"]["media_type"], p["source"]["data"]) for p in images]
        else:
            images = [p["image_url"]["url"][5:].split(";base64,") for p in images]
        return text["text"], body["max_tokens"], images

    prompt = property(lambda self: self.parts[0])
    max_tokens = property(lambda self: self.parts[1])
    images = property(
        lambda self: [Image.open(io.BytesIO(base64.b64decode(data))) for _, data in self.parts[2]]
    )
    media_type = property(lambda self: self.parts[2][0][0])
    image_bytes = property(lambda self: base64.b64decode(self.parts[2][0][1]))
    image = property(lambda self: Image.open(io.BytesIO(self.image_bytes)))
    sha256 = property(lambda self: hashlib.sha256(self.image_bytes).hexdigest())


def _answer(format, say):
    finish, (tokens_in, tokens_out) = _FINISH[format][say.finish], say.usage
    if format == "openai":
        choice = {"message": {"content": say.text}, "finish_reason": finish}
        usage = {"prompt_tokens": tokens_in, "completion_tokens": tokens_out}
        return {"choices": [choice], "usage": usage}
    if format == "anthropic":
        content = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": say.text}]
        usage = {"input_tokens": tokens_in, "output_tokens": tokens_out}
        return {"content": content, "stop_reason": finish, "usage": usage}
    if format == "gemini":
        parts = [{"text": "Hm.", "thought": True}, {"text": say.text}]
        usage = {"promptTokenCount": tokens_in, "candidatesTokenCount": tokens_out - 10}
        candidate = {"content": {"parts": parts}, "finishReason": finish}
        return {"candidates": [candidate], "usageMetadata": usage | {"thoughtsTokenCount": 10}}
    counts = {"prompt_eval_count": tokens_in, "eval_count": tokens_out}
    message = {"content": say.text, "thinking": "Hm."}
    return {"message": message, "done": True, "done_reason": finish, **counts}


class Provider:
    """Set `script` to a function from a `Seen` to a `Say`, a `Raw`, RESET, STALL or DRIP."""

    def __init__(self, record=True):
        self.script = lambda seen: Say()
        self.seen, self._record = [], record
        self.ollama_model = {"capabilities": ["completion", "vision"]}
        self.in_flight = self.most_in_flight = 0
        self._started = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)
        self._thread.start()
        self._started.wait()

    def flags(self, format="openai"):
        return ["--backend", format, "--base-url", self.url, "--model", "seer"]

    def options(self, format="openai"):
        return {"backend": format, "base_url": self.url, "model": "seer"}

    def in_turn(self, *actions):
        """Act so on the next requests, and as the last one says from then on."""
        start = len(self.seen) + 1
        self.script = lambda seen: actions[min(len(self.seen) - start, len(actions) - 1)]

    def close(self):
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    async def _serve(self):
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(
            self._connection, "127.0.0.1", 0, backlog=1024, limit=2**20
        )
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        self._started.set()
        await self._closing.wait()
        server.close()

    async def _connection(self, reader, writer):
        try:
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                headers = {k.lower(): v for k, _, v in (line.partition(": ") for line in lines)}
                data = await reader.readexactly(int(headers.get("content-length", 0)))
                seen = Seen(*first.split()[:2], headers, data, time.monotonic())
                if seen.path.endswith("/api/show"):
                    await self._act(Raw(200, self.ollama_model), seen, reader, writer)
                    continue
                if self._record:
                    self.seen.append(seen)
                self.in_flight += 1
                self.most_in_flight = max(self.most_in_flight, self.in_flight)
                try:
                    await self._act(self.script(seen), seen, reader, writer)
                finally:
                    self.in_flight -= 1
        except (asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            writer.transport.abort()

    async def _act(self, action, seen, reader, writer):
        if action == DRIP:
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n")
            while True:
                writer.write(b" ")
                await writer.drain()
                await asyncio.sleep(0.05)
        if action in (RESET, STALL):
            if action == STALL:
                await reader.read()
            raise ConnectionError
        if isinstance(action, Say):
            await asyncio.sleep(action.delay)
            action = Raw(200, _answer(seen.format, action))
        body = action.body if isinstance(action.body, bytes) else json.dumps(action.body).encode()
        headers = {"Content-Length": len(body), **action.headers}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        writer.write(f"HTTP/1.1 {action.status} X\r\n{head}\r\n".encode() + body)


if __name__ == "__main__":
    provider = Provider(record=False)
    times = []
    provider.script = lambda seen: times.append(seen.time) or Say(delay=float(sys.argv[1]))
    print(provider.url, flush=True)
    sys.stdin.read()
    print(len(times), min(times, default=0), max(times, default=0))
