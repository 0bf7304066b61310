"""Replace the images in a conversation with text, for a model that cannot see."""

import copy
import html
import os
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import anyio

from describe_batch.calls.calls import DEFAULT_CONCURRENCY
from describe_batch.config import load_settings
from describe_batch.errors import CodedError, ImageError, SetupError
from describe_batch.records import LOCAL, Question
from describe_batch.runs.runners.local import LocalImage, LocalRunner
from describe_batch.settings import Settings
from describe_batch.sources.load import Loaded
from describe_batch.text import fenced
from describe_batch.tools import capability
from describe_batch.tools.session import VISION_ROLE, Session, describing_with, session
from describe_batch.tools.sources import recognised

Message = dict[str, Any]

_TURNS = 5
_TURN_CHARS = 760
_IMAGE_PARTS = {"image_url": "text", "image": "text", "input_image": "input_text"}
_NO_DESCRIBER = (
    "[No describer is available for this image. It is {where}. To have it described, configure "
    "a vision model as [backends.vision] and leave describe_images on, "
    "then use `describe-batch ask`.]"
)
_NO_ANSWER = (
    "[The describer gave no usable answer ({cause}). The image is {where}. "
    "Try again with `describe-batch ask`, or ask the user what it shows.]"
)
_BLOCKED = "[Images are blocked by block_images. This one is {where}. Ask the user what it shows.]"
_UNREADABLE = (
    "[This image could not be loaded ({cause}), so it was not saved. "
    "Ask the user to attach it again.]"
)


async def ainline(
    messages: Sequence[Message],
    target: str | None = None,
    *,
    takes_images: bool | None = None,
    save_to: str | os.PathLike[str] = ".describe-batch/images",
    settings: Settings | None = None,
) -> list[Message]:
    """The conversation, in OpenAI or Anthropic form, as the model `target` can take it.

    `takes_images` overrides what the configuration or the provider says of the target.
    """
    settings = settings or load_settings()
    result = copy.deepcopy(list(messages))
    found = [
        (part, _context(messages[: n + 1]))
        for n, message in enumerate(result)
        for part in _image_parts(message)
    ]
    if found and takes_images is None and target and not settings.block_images:
        takes_images = await capability.takes_images(target, settings)
    if not found or (takes_images and not settings.block_images):
        return list(messages)
    async with AsyncExitStack() as stack:
        inliner = _Inliner(settings, Path(save_to), await _describers(settings, stack))
        async with anyio.create_task_group() as group:
            for part, context in found:
                group.start_soon(inliner.replace, part, context)
    return result


async def _describers(settings: Settings, stack: AsyncExitStack) -> list[Session]:
    if settings.block_images or not settings.describe_images:
        return []
    bare = replace(settings, model=None, base_url=None, api_key_env=None, fallback=())
    roles = [settings]
    if VISION_ROLE in settings.backends and settings.describer != VISION_ROLE:
        roles.insert(0, replace(bare, backend=VISION_ROLE))
    if settings.describer != LOCAL:
        roles.append(replace(bare, backend=LOCAL))
    sessions = []
    for role in roles:
        entry = role.backends.get(str(role.describer))
        if not entry or entry.vision is not False:
            try:
                sessions.append(await stack.enter_async_context(session(describing_with(role))))
            except SetupError:  # it has no key or no model, so the next one looks
                continue
    return sessions


class _Inliner:
    def __init__(self, settings: Settings, folder: Path, describers: list[Session]) -> None:
        # A message is no licence to read files: only URLs and inline data are loaded.
        self._settings = replace(settings, allowed_paths=())
        self._folder, self._describers = folder, describers
        self._runner = LocalRunner(settings)
        self._limiter = anyio.CapacityLimiter(settings.concurrency or DEFAULT_CONCURRENCY)
        self._locks: dict[str, anyio.Lock] = {}

    async def replace(self, part: dict[str, Any], context: str) -> None:
        path = ""
        try:
            async with self._limiter:
                loaded = await recognised(_source(part)).load(self._settings)
                image = LocalImage(loaded, self._runner)
                path = self._save(loaded, (await image.facts()).format)
                async with self._locks.setdefault(loaded.sha256, anyio.Lock()):
                    text = await self._text(
                        image,
                        context,
                        f"saved at {path}"
                        if path
                        else "not saved, as its folder cannot be written",
                    )
        except ImageError as error:
            text = _UNREADABLE.format(cause=error.code)
        kept = {name: part[name] for name in part.keys() & {"cache_control"}}
        kind = _IMAGE_PARTS[part["type"]]
        part.clear()
        part.update(
            type=kind, text=fenced("image", text, attributes=f' path="{html.escape(path)}"'), **kept
        )

    async def _text(self, image: LocalImage, context: str, where: str) -> str:
        if self._settings.block_images:
            return _BLOCKED.format(where=where)
        for describer in self._describers:
            try:
                answer = await describer.answer(image, Question(context=context or None))
            except CodedError as error:
                if error.code == "model_text_only":
                    continue
                return _NO_ANSWER.format(cause=error.code, where=where)
            if answer.text:
                return answer.text + (
                    "\n[This description is incomplete.]" if answer.failure else ""
                )
            if answer.backend != LOCAL:
                return "[The image is blank.]"
        return _NO_DESCRIBER.format(where=where)

    def _save(self, loaded: Loaded, kind: str) -> str:
        path = self._folder / f"{loaded.sha256}.{kind.lower().replace('jpeg', 'jpg')}"
        try:
            if not path.exists() or path.stat().st_size != len(loaded.data):
                self._folder.mkdir(parents=True, exist_ok=True)
                path.write_bytes(loaded.data)
        except OSError:
            return ""
        return Path(os.path.relpath(path)).as_posix()


def _parts(holder: Any) -> list[dict[str, Any]]:
    content = holder.get("content") if isinstance(holder, dict) else None
    return [part for part in content if isinstance(part, dict)] if isinstance(content, list) else []


def _image_parts(holder: Any) -> Iterator[dict[str, Any]]:
    for part in _parts(holder):
        if str(part.get("type")) in _IMAGE_PARTS:
            yield part
        else:
            yield from _image_parts(part)  # a tool's result


def _source(part: dict[str, Any]) -> str:
    source = part.get("image_url") or part.get("source")
    if isinstance(source, dict):
        source = source.get("url") or (source.get("data") and f"data:;base64,{source['data']}")
    return source if isinstance(source, str) else ""


def _context(messages: Sequence[Message]) -> str:
    """Nothing after the image counts, so its description stays cached as the talk goes on."""
    turns = [(m["role"], _words(m)) for m in messages if m.get("role") in ("user", "assistant")]
    return "\n".join(f"{role}: {text[:_TURN_CHARS]}" for role, text in turns[-_TURNS:] if text)


def _words(message: Message) -> str:
    content = message.get("content")
    return (
        content
        if isinstance(content, str)
        else " ".join(str(p["text"]) for p in _parts(message) if "text" in p)
    )
