"""Gather settings: arguments beat the environment, which beats the file, which beats defaults."""

import difflib
import os
import re
import tomllib
import types
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from describe_batch.errors import SetupError
from describe_batch.settings import BackendEntry, Settings

_FILE_NAME = "describe-batch.toml"
_PREFIX = "DESCRIBE_BATCH_"
_TRUTH = dict.fromkeys(["1", "true", "yes", "on"], True) | dict.fromkeys(
    ["0", "false", "no", "off"], False
)
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "": 1}


def load_settings(config: str | os.PathLike[str] | None = None, **chosen: Any) -> Settings:
    """Settings as the command line sees them. An argument that is None counts as not given."""
    return gathered({}, config, chosen)


def gathered(
    defaults: Mapping[str, Any], config: str | os.PathLike[str] | None, chosen: dict[str, Any]
) -> Settings:
    chosen = {name: value for name, value in chosen.items() if value is not None}
    hints = get_type_hints(Settings)
    _refuse_unknown(chosen, hints, "The arguments")
    environment = {
        name: _converted(value, hints[name], name, _PREFIX + name.upper())
        for name in hints.keys() - {"backends"}
        if (value := os.environ.get(_PREFIX + name.upper()))
    }
    if isinstance(chosen.get("deadline"), str):
        chosen["deadline"] = _duration(chosen["deadline"])
    merged = dict(defaults)
    for layer in _from_file(config or os.environ.get(f"{_PREFIX}CONFIG")), environment, chosen:
        if layer.get("backend", merged.get("backend")) != merged.get("backend") is not None:
            # A model, address or key that was meant for another backend must not carry over.
            merged = {
                k: v for k, v in merged.items() if k not in {"model", "base_url", "api_key_env"}
            }
        merged |= layer
    merged["backends"] = {**_vision_mcp_backends(), **merged.get("backends", {})}
    if str(merged.get("prompt")).startswith("@"):
        merged["prompt"] = _read_text(Path(merged["prompt"][1:]), "prompt file").strip()
    return Settings(**merged)


def _from_file(named: str | os.PathLike[str] | None) -> dict[str, Any]:
    path = Path(named or _FILE_NAME)
    if not named and not path.exists():
        return {}
    try:
        table = tomllib.loads(_read_text(path, "configuration"))
    except tomllib.TOMLDecodeError as error:
        advice = (
            "Correct that line. Text goes in straight quotes, and a backslash in 'single' ones."
        )
        raise SetupError(f"{path.name} is not valid TOML: {error}. {advice}") from None
    if "describe-batch" in table:
        raise SetupError(f"{path.name}: settings need no [describe-batch] line. Remove it.")
    if "output" in table:
        raise SetupError(f"{path.name}: name the output folder with -o or {_PREFIX}OUTPUT instead.")
    entries = table.pop("backends", {})
    if not isinstance(entries, dict) or not all(isinstance(e, dict) for e in entries.values()):
        raise SetupError(f"{path.name}: write each backend as a table, [backends.NAME].")
    values = _typed(table, Settings, path.name)
    for name in values.keys() & {"prompts_dir", "corrections", "fields"}:
        values[name] = str(path.parent / values[name])
    if values.get("prompt", "").startswith("@"):
        values["prompt"] = f"@{path.parent / values['prompt'][1:]}"
    values["backends"] = {
        name: BackendEntry(
            **_typed({"provider": name, **entry}, BackendEntry, f"[backends.{name}]")
        )
        for name, entry in entries.items()
    }
    return values


def _read_text(path: Path, what: str) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SetupError(f"Cannot read the {what} {path.name}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SetupError(f"The {what} {path.name} is not UTF-8. Save it as UTF-8.") from None


def _typed(table: Mapping[str, Any], owner: type, where: str) -> dict[str, Any]:
    hints = get_type_hints(owner)
    table = {name.replace("-", "_"): value for name, value in table.items()}
    _refuse_unknown(table, hints, where)
    return {n: _converted(value, hints[n], n, f"{where}: {n}") for n, value in table.items()}


def _refuse_unknown(names: Collection[str], known: Collection[str], where: str) -> None:
    for name in names:
        if name not in known:
            likely = difflib.get_close_matches(name.lower(), list(known), 1)
            advice = f"Did you mean {likely[0]}?" if likely else "Remove it."
            raise SetupError(f"{where}: there is no setting named {name}. {advice}")


def kind_of(name: str, hint: Any) -> Any:
    """The type that a setting is written as."""
    if name in ("deadline", "max_failures"):  # such as 50m and 2%
        return str
    if get_origin(hint) in (Union, types.UnionType):
        hint = get_args(hint)[0]
    return get_origin(hint) or hint


def _converted(value: Any, hint: Any, name: str, where: str) -> Any:
    if name == "deadline":
        return _duration(str(value))
    if name == "max_failures":
        return str(value)
    if name == "mask_pattern" and isinstance(value, str):  # a comma may be part of one
        return tuple(value.splitlines())
    kind = kind_of(name, hint)
    try:
        if kind is tuple:
            return tuple(
                str(v).strip() for v in (value.split(",") if isinstance(value, str) else value)
            )
        if kind is bool:
            return _TRUTH[str(value).strip().lower()]
        if kind in (int, float):
            return kind(str(value))
        if kind is Literal and isinstance(value, str):
            return value.strip().lower()
        if isinstance(value, dict if kind is Mapping else str) and kind in (Mapping, str):
            return value
    except (KeyError, TypeError, ValueError):
        pass
    wanted = {
        bool: "true or false",
        int: "a whole number",
        float: "a number",
        tuple: "a list",
        Mapping: "a table",
    }
    raise SetupError(f"{where} must be {wanted.get(kind, 'text in quotes')}.")


def _duration(text: str) -> float:
    part = r"(\d+(?:\.\d+)?)\s*([dhms]?)\s*"
    if not re.fullmatch(f"(?:{part})+", text.strip().lower()):
        raise SetupError(f"--deadline takes a duration such as 90s, 50m or 1h30m, not {text!r}.")
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(part, text.lower()))


def _vision_mcp_backends() -> dict[str, BackendEntry]:
    """The backends `vision` and `ocr`, as agent-vision-mcp's variables define them."""
    get = os.environ.get
    found = {}
    if get("VISION_BASE_URL"):
        model = get("VISION_MODEL_ID") or "glm-4v-flash"
        takes_detail = get("VISION_SUPPORTS_IMAGE_DETAIL", "").lower() == "true"
        found["vision"] = BackendEntry(
            model=model,
            base_url=get("VISION_BASE_URL"),
            api_key_env="VISION_API_KEY" if get("VISION_API_KEY") else None,
            detail=(get("VISION_DEFAULT_DETAIL") or "auto") if takes_detail else None,
        )
    if address := get("OCR_BASE_URL") or get("VISION_BASE_URL"):
        # The main key never follows OCR_BASE_URL to another host.
        shared_key = found["vision"].api_key_env if address == get("VISION_BASE_URL") else None
        found["ocr"] = BackendEntry(
            model=get("OCR_MODEL_ID") or "DeepSeek-OCR",
            base_url=address,
            api_key_env="OCR_API_KEY" if get("OCR_API_KEY") else shared_key,
        )
    return found
