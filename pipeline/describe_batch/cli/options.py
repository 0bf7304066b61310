"""Flags that set a field of `Settings`. None has a default here, so lower layers show through."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from describe_batch.api import DEFAULT_OUTPUT
from describe_batch.config import gathered
from describe_batch.settings import TASKS, Settings, flag

_F = TypeVar("_F", bound=Callable[..., Any])
_DEFAULTS = Settings()

# name: (type, or bool for a switch, or tuple for a repeatable flag; metavar; help)
_FLAGS: dict[str, tuple[Any, str | None, str]] = {
    "mode": (click.Choice(["both", "describe", "ocr"]), None, "Describe, transcribe, or both."),
    "backend": (str, "NAME", "Who describes; see `describe-batch backends`."),
    "model": (str, "ID", "The backend's model."),
    "base_url": (str, "URL", "The backend's address."),
    "api_key_env": (str, "VAR", "The variable that holds its key."),
    "ocr_backend": (str, "NAME", "Who transcribes."),
    "task": (str, "NAME", f"What to attend to: {', '.join(TASKS)}."),
    "prompt": (str, "TEXT|@FILE", "Your own request, in place of a description."),
    "context": (str, "TEXT", "What the images are about."),
    "language": (str, "NAME", "The description's language."),
    "max_tokens": (int, "N", "The longest answer; one that is cut off gets three times as much."),
    "prompts_dir": (str, "DIR", "A folder of files that replace our prompts."),
    "concurrency": (int, "N", "Calls at once (8), and the most cores for OCR (all)."),
    "timeout": (float, "SECONDS", "For one whole attempt."),
    "retries": (int, "N", "After a passing fault."),
    "rpm": (float, "N", "Requests per minute."),
    "tpm": (float, "N", "Tokens per minute."),
    "max_cost": (float, "USD", "A hard cap on this run's cost."),
    "price_in": (float, "USD", "Per million input tokens."),
    "price_out": (float, "USD", "Per million output tokens."),
    "deadline": (str, "DURATION", "Be done, export included, within this time (50m)."),
    "dry_run": (bool, None, "Count and estimate; send and store nothing."),
    "retry_failed": (bool, None, "Also retry permanent failures, such as refusals."),
    "refresh": (bool, None, "Redo answers made by an older prompt or OCR engine."),
    "prune": (bool, None, "Drop every row that these inputs do not have."),
    "accept_state": (bool, None, "Go on from a lost, damaged or older state.db."),
    "max_failures": (str, "N|PERCENT", "Failed rows allowed before exit 1."),
    "no_upload": (bool, None, "Refuse any backend off this machine."),
    "runner": (click.Choice(["local", "ray"]), None, "Where the work runs."),
    "gpu": (bool, None, "Run OCR on a GPU build of ONNX Runtime."),
    "line_cache": (int, "N", "Lines whose reading is kept for reuse."),
    "chunk_size": (int, "CHARS", "The longest chunk."),
    "include": (tuple, "PATTERN", "Take only matching files; repeatable."),
    "exclude": (tuple, "PATTERN", "Leave out matching files and folders; repeatable."),
    "allow_private_urls": (bool, None, "Fetch images from private addresses too."),
    "max_file_mb": (float, "N", "Refuse larger files."),
    "max_megapixels": (float, "N", "Refuse larger images."),
    "max_pages": (int, "N", "Refuse files with more pages or frames."),
    "max_frames": (int, "N", "Distinct frames read of an animation."),
    "config": (str, "FILE", "In place of ./describe-batch.toml."),
}
ALL = tuple(_FLAGS)
BACKEND = ("backend", "model", "base_url", "api_key_env", "config")
LOOKING = (
    *BACKEND,
    "language",
    "context",
    "max_tokens",
    "retries",
    "no_upload",
    "allow_private_urls",
)

output = click.option(
    "-o",
    "--output",
    default=DEFAULT_OUTPUT,
    envvar="DESCRIBE_BATCH_OUTPUT",
    metavar="DIR",
    show_default=True,
    help="The output folder.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def settings_flags(*names: str) -> Callable[[_F], _F]:
    def decorate(command: _F) -> _F:
        for name in reversed(names):
            kind, metavar, text = _FLAGS[name]
            default = getattr(_DEFAULTS, name, None)
            text += (
                f"  [default: {default}]" if default not in (None, ()) and kind is not bool else ""
            )
            shape: dict[str, Any] = {
                bool: {"is_flag": True, "default": None},
                tuple: {"multiple": True},
            }.get(kind, {"type": kind})  # type: ignore[assignment]
            command = click.option(flag(name), metavar=metavar, help=text, **shape)(command)
        return command

    return decorate


def settings_from(flags: dict[str, Any], **defaults: Any) -> Settings:
    chosen = {name: value for name, value in flags.items() if value != ()}
    return gathered(defaults, chosen.pop("config", None), chosen)
