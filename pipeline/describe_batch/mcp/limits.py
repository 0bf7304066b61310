"""agent-vision-mcp's environment variables as settings, and those settings as it reports them."""

import os
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from describe_batch.errors import SetupError
from describe_batch.records import LOCAL
from describe_batch.settings import TASKS, Settings
from describe_batch.tools.capability import list_backends
from describe_batch.tools.session import VISION_ROLE, for_looking

SERVER_DEFAULTS = {"timeout": 60, "retries": 2, "max_file_mb": 10, "max_megapixels": 40}
"""A model chooses the paths and URLs here, so the defaults are stricter than a batch's."""


def with_server_limits(settings: Settings) -> Settings:
    """Each variable that is set beats the setting of the same meaning."""
    if os.environ.get("VISION_TRANSPORT", "stdio") != "stdio":
        raise SetupError("Only the stdio transport is served. Unset VISION_TRANSPORT.")
    listed = os.environ.get("VISION_ALLOWED_PATHS")
    roots = (
        settings.allowed_paths
        if listed is None
        else tuple(filter(None, map(str.strip, listed.split(","))))
    )
    roots = ("/data", "/tmp") if roots is None else roots
    settings = replace(
        settings,
        allowed_paths=roots if _flag("VISION_ALLOW_LOCAL_FILES", True) else (),
        allow_private_urls=not _flag("VISION_BLOCK_PRIVATE_IPS", not settings.allow_private_urls),
        timeout=_number("VISION_TIMEOUT", settings.attempt_seconds),
        retries=int(_number("VISION_MAX_RETRIES", settings.retries + 1)) - 1,
        max_file_mb=_number("VISION_MAX_IMAGE_SIZE_MB", settings.largest_file_mb),
        max_megapixels=_number("VISION_MAX_IMAGE_PIXELS", settings.max_megapixels * 1e6) / 1e6,
        max_compared=min(int(_number("VISION_MAX_BATCH_IMAGES", settings.max_compared)), 4),
    )
    if _flag("OCR_ENABLED", False) and "ocr" in settings.backends:
        fallback = (VISION_ROLE, LOCAL) if VISION_ROLE in settings.backends else (LOCAL,)
        settings = replace(settings, ocr_backend="ocr", ocr_fallback=fallback)
    return settings


def capabilities(settings: Settings, tools: dict[str, str]) -> dict[str, Any]:
    known = {info.name: info for info in list_backends(settings)}
    describer = known.get(str(for_looking(settings).describer), known[LOCAL])
    transcriber = known.get(str(settings.transcriber), known[LOCAL])
    return {
        "server": "describe-batch",
        "version": version("describe-batch"),
        "vlm_provider": {
            "provider": describer.provider,
            "model": settings.model or describer.model,
        },
        "ocr_provider": {"provider": transcriber.provider, "model": transcriber.model},
        "ocr_enabled": transcriber.name != LOCAL,
        "tools": tools,
        "supports": {
            **dict.fromkeys(
                ["url", "base64", "data_url", "crop", "ocr", "multi_image_compare"], True
            ),
            "local_file": settings.allowed_paths != (),
        },
        "limits": {
            "max_image_size_mb": settings.largest_file_mb,
            "max_image_pixels": round(settings.max_megapixels * 1e6),
            "max_batch_images": int(_number("VISION_MAX_BATCH_IMAGES", 10)),
            "max_compare_images": settings.max_compared,
            "timeout": settings.attempt_seconds,
            "url_mode": "download",
        },
        "task_types": list(TASKS),
    }


def _flag(name: str, default: bool) -> bool:
    return os.environ.get(name, str(default)).strip().lower() == "true"


def _number(name: str, default: float) -> float:
    try:
        if 0 < (value := float(os.environ.get(name) or default)) < float("inf"):
            return value
    except ValueError:
        pass
    raise SetupError(f"{name} must be a number above 0.")
