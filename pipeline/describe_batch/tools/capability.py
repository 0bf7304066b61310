"""Which backends there are, whether a model takes images, and whether a backend works."""

import io
from contextlib import suppress
from dataclasses import dataclass, replace

from PIL import Image, ImageDraw

from describe_batch.config import load_settings
from describe_batch.errors import CodedError, DescribeBatchError, SetupError
from describe_batch.providers.choice import entry_named
from describe_batch.providers.http import HttpBackend
from describe_batch.providers.providers import PROVIDERS
from describe_batch.records import LOCAL, Question
from describe_batch.runs.runners.local import LocalImage, LocalRunner
from describe_batch.settings import BackendEntry, Settings
from describe_batch.sources.load import Loaded
from describe_batch.tools.session import describing_with, session
from describe_batch.urls import url_source


@dataclass(frozen=True, kw_only=True)
class BackendInfo:
    name: str
    provider: str
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None


def list_backends(settings: Settings | None = None) -> list[BackendInfo]:
    """The local backend, the configured ones and the presets. Nothing is contacted."""
    settings = settings or load_settings()
    found = [BackendInfo(name=LOCAL, provider=LOCAL, model="PP-OCRv6 small")]
    for name in dict.fromkeys([*settings.backends, *PROVIDERS]):
        entry = entry_named(name, settings)
        preset = PROVIDERS[entry.provider]
        address = entry.base_url or preset.base_url
        is_hosted = not entry.base_url and "localhost" not in str(address)
        key = entry.api_key_env or (preset.key_env if is_hosted else None)
        found.append(
            BackendInfo(
                name=name,
                provider=entry.provider,
                model=entry.model,
                base_url=address and url_source(address),
                api_key_env=key,
            )
        )
    return found


async def acheck_backend(settings: Settings) -> str:
    """What `settings.describer` says about a tiny image. Raises `SetupError` if it cannot say."""
    page, file = Image.new("RGB", (224, 96), "white"), io.BytesIO()
    ImageDraw.Draw(page).text((20, 28), "Code 4721", "black", font_size=36)
    page.save(file, "PNG")
    settings = describing_with(replace(settings, fallback=(), retries=0))
    try:
        async with session(settings, cached=False) as opened:
            image = LocalImage(Loaded.of(file.getvalue()), LocalRunner(settings))
            return (await opened.answer(image, Question(prompt="What does it say?"))).text
    except CodedError as error:
        raise SetupError(f"{error.code}: {error.with_next_step()}") from None


async def takes_images(target: str, settings: Settings) -> bool | None:
    """`target` is a backend's name, a configured model, or PROVIDER/MODEL. None is unknown."""
    name, entry = _entry_for(target, settings)
    if entry is None or entry.vision is not None:
        return entry.vision if entry else None
    with suppress(DescribeBatchError):
        backend = HttpBackend(name, entry)
        try:
            return await backend.takes_images()
        finally:
            await backend.aclose()
    return None


def _entry_for(target: str, settings: Settings) -> tuple[str, BackendEntry | None]:
    entries = {name: entry_named(name, settings) for name in settings.backends}
    if isinstance(settings.describer, str) and settings.describer != LOCAL:
        entries[settings.describer] = entry_named(settings.describer, settings, with_flags=True)
    if target in entries:
        return target, entries[target]
    for name, entry in entries.items():
        if entry.model == target:
            return name, entry
    name, _, model = target.partition("/")
    if model and (name in entries or name in PROVIDERS):
        entry = entries.get(name) or entry_named(name, settings)
        return name, entry if entry.model == model else replace(entry, model=model, vision=None)
    return target, None
