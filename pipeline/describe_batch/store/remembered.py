"""The settings that an output folder keeps until a run gives others."""

import json
from dataclasses import replace
from typing import Any

from describe_batch.settings import Settings
from describe_batch.store.database import Database

_NAMES = "secrets", "mask", "mask_pattern", "ocr_languages"
_DEFAULTS: dict[str, Any] = {"secrets": "mask"}


def remembered(database: Database) -> dict[str, Any]:
    stored: dict[str, Any] = json.loads(database.get("remembered") or "{}")
    return stored


def kept_back_by(database: Database) -> list[str]:
    """The settings that keep back more than the default does, and that this folder holds."""
    names = [name for name in ("mask", "mask_pattern") if remembered(database).get(name)]
    return [*names, "corrections"] if database.value("SELECT 1 FROM corrections") else names


def with_remembered(database: Database, settings: Settings) -> Settings:
    """What was not given is taken from the folder, or else is a batch run's default."""
    return replace(settings, **(_DEFAULTS | remembered(database) | _given(settings)))


def remember(database: Database, settings: Settings) -> None:
    before = remembered(database)
    database.set("remembered", json.dumps(before | _given(settings)))
    if settings.secrets not in (None, before.get("secrets")):
        database.set("changed", 1)  # `ignore` takes warnings out of the rows


def _given(settings: Settings) -> dict[str, Any]:
    return {name: value for name in _NAMES if (value := getattr(settings, name)) is not None}
