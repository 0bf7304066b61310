"""Flags that set a field of `Settings`. None has a default here, so lower layers show through."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar, get_type_hints

import click

from describe_batch.api import DEFAULT_OUTPUT
from describe_batch.config import gathered, kind_of
from describe_batch.settings import OPTIONS, Settings, flag

_F = TypeVar("_F", bound=Callable[..., Any])
_HINTS = get_type_hints(Settings)

ALL = (*OPTIONS, "config")
BACKEND = ("backend", "model", "base_url", "api_key_env", "config")
LOOKING = (
    *BACKEND,
    "language",
    "ocr_languages",
    "context",
    "max_tokens",
    "retries",
    "no_upload",
    "secrets",
    "mask",
    "mask_pattern",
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
            command = _option(name)(command)
        return command

    return decorate


def _option(name: str) -> Callable[[_F], _F]:
    if name == "config":
        return click.option("--config", metavar="FILE", help="In place of ./describe-batch.toml.")
    option, default, kind = OPTIONS[name], getattr(Settings, name), kind_of(name, _HINTS[name])
    text = option.help
    if default not in (None, ()) and kind is not bool:
        text += f"  [default: {default}]"
    shapes: dict[Any, dict[str, Any]] = {
        bool: {"is_flag": True, "default": None},
        tuple: {"multiple": True},
        Literal: {"type": click.Choice(option.choices)},
    }
    shape = shapes.get(kind, {"type": kind})
    return click.option(flag(name), metavar=option.metavar, help=text, **shape)


def settings_from(flags: dict[str, Any], **defaults: Any) -> Settings:
    chosen = {name: value for name, value in flags.items() if value != ()}
    return gathered(defaults, chosen.pop("config", None), chosen)
