"""Everything a user can choose, as frozen values."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any, Literal

from describe_batch.errors import SetupError
from describe_batch.protocol import Backend

TASKS = ("general", "qa", "ui", "chart", "document", "object", "screenshot", "code_screenshot")


@dataclass(frozen=True, kw_only=True)
class BackendEntry:
    """A named backend, as a `[backends.NAME]` table gives it. None takes the provider's default."""

    provider: str = "openai"
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    max_tokens: int | None = None
    token_field: str | None = None
    detail: str | None = None
    max_image_side: int | None = None
    max_image_bytes: int | None = None
    price_in: float | None = None
    price_out: float | None = None
    vision: bool | None = None
    """Whether the model takes images, for the chat fallback."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Fields merged into every request body."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A field for each flag of `describe-batch run`. `load_settings` adds environment and file."""

    mode: Literal["both", "describe", "ocr"] = "both"
    backend: str | Backend = "local"
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    ocr_backend: str | Backend = "local"
    fallback: tuple[str, ...] = ()
    ocr_fallback: tuple[str, ...] = ()
    backends: Mapping[str, BackendEntry] = field(default_factory=dict)

    task: str = "general"
    prompt: str | None = None
    context: str | None = None
    language: str | None = None
    max_tokens: int | None = None
    prompts_dir: str | None = None

    concurrency: int | None = None
    timeout: float = 120
    retries: int = 3
    rpm: float | None = None
    tpm: float | None = None
    max_cost: float | None = None
    price_in: float | None = None
    price_out: float | None = None
    deadline: float | None = None
    """In seconds."""

    dry_run: bool = False
    retry_failed: bool = False
    refresh: bool = False
    prune: bool = False
    accept_state: bool = False
    max_failures: int | str = 0
    """A count, or a share such as "2%"."""
    no_upload: bool = False
    runner: Literal["local", "ray"] = "local"
    gpu: bool = False
    line_cache: int = 20_000
    chunk_size: int = 800

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    allow_private_urls: bool = False
    max_file_mb: float = 256
    max_megapixels: float = 256
    max_pages: int = 1000
    max_frames: int = 8

    # For the single-image tools and the chat fallback only:
    allowed_paths: tuple[str, ...] | None = None
    """The folders that a tool may read files from; None is any."""
    max_compared: int = 4
    describe_images: bool = True
    block_images: bool = False

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise SetupError(f"{flag(name)} must be one of: {', '.join(choices)}.")
        for name, least in _AT_LEAST.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and float(value) >= least):
                raise SetupError(f"{flag(name)} must be at least {least:g}, not {value!r}.")
        if not re.fullmatch(r"\d+|\d+(\.\d+)?%", str(self.max_failures)):
            raise SetupError("--max-failures takes a count or a share, such as 20 or 0.5%.")
        if (self.price_in is None) != (self.price_out is None):
            raise SetupError("Give both --price-in and --price-out, in USD per million tokens.")

    def allowed_failures(self, inputs: int) -> float:
        limit = str(self.max_failures)
        return float(limit[:-1]) * inputs / 100 if limit.endswith("%") else int(limit)


def cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("DESCRIBE_BATCH_CACHE") or Path(base, "describe-batch")).absolute()


def flag(field_name: str) -> str:
    return f"--{field_name.replace('_', '-')}"


_CHOICES = {"mode": ("both", "describe", "ocr"), "runner": ("local", "ray"), "task": TASKS}
_AT_LEAST: dict[str, float] = {
    **dict.fromkeys(["retries", "max_cost", "price_in", "price_out", "line_cache"], 0),
    **dict.fromkeys(["timeout", "rpm", "deadline", "max_file_mb", "max_megapixels"], 0.001),
    **dict.fromkeys(["concurrency", "max_tokens", "tpm", "max_pages", "max_frames"], 1),
    "chunk_size": 100,
}
