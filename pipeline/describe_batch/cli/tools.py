"""Commands for one image, for a conversation, and for MCP clients."""

import json
import sys
from dataclasses import asdict, astuple, replace
from typing import Any

import click

from describe_batch.cli import options
from describe_batch.cli.folder import print_json
from describe_batch.errors import SETUP_FAULTS, SetupError
from describe_batch.mcp.limits import SERVER_DEFAULTS, with_server_limits
from describe_batch.settings import TASKS, Settings
from describe_batch.tools import blocking
from describe_batch.tools.capability import list_backends
from describe_batch.tools.envelope import Envelope

_looking = options.settings_flags(*options.LOOKING)
_task = click.option(
    "--task", default="general", metavar="NAME", help=f"What to attend to: {', '.join(TASKS)}."
)
_prompt = click.option(
    "--prompt", metavar="TEXT|@FILE", help="The question, if it is not given as an argument."
)
_timeout = click.option(
    "--timeout", type=click.FloatRange(0), metavar="SECONDS", help="For the whole call."
)


@click.command()
@click.argument("image")
@click.argument("question", required=False)
@_prompt
@_task
@click.option("--ocr", is_flag=True, help="Transcribe the image instead.")
@options.settings_flags("ocr_backend")
@_timeout
@options.as_json
@_looking
def ask(
    image: str,
    question: str | None,
    task: str,
    ocr: bool,
    timeout: float | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Describe or transcribe one image, or answer a question about it."""
    settings = _settings(flags)
    if ocr:
        _print(blocking.extract_text(_source(image), timeout=timeout, settings=settings), as_json)
    else:
        _print(
            blocking.ask(
                _source(image),
                question or settings.prompt,
                task=task,
                timeout=timeout,
                settings=settings,
            ),
            as_json,
        )


@click.command()
@click.argument("image")
@click.argument("region", nargs=4, type=float, metavar="X Y WIDTH HEIGHT")
@click.argument("question", required=False)
@_prompt
@_task
@_timeout
@options.as_json
@_looking
def crop(
    image: str,
    region: tuple[float, float, float, float],
    question: str | None,
    task: str,
    timeout: float | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Like ask, for a region given in shares from 0 to 1."""
    settings = _settings(flags)
    _print(
        blocking.crop(
            _source(image),
            *region,
            question or settings.prompt,
            task=task,
            timeout=timeout,
            settings=settings,
        ),
        as_json,
    )


@click.command()
@click.argument("images", nargs=-1, required=True)
@_prompt
@click.option(
    "--focus", default="general", metavar="NAME", help="general, layout, text, colors or changes."
)
@_timeout
@options.as_json
@_looking
def compare(
    images: tuple[str, ...], focus: str, timeout: float | None, as_json: bool, **flags: Any
) -> None:
    """List how two to four images differ."""
    settings = _settings(flags)
    _print(
        blocking.compare(images, settings.prompt, focus=focus, timeout=timeout, settings=settings),
        as_json,
    )


@click.command()
@click.argument("image")
@options.as_json
@options.settings_flags("allow_private_urls", "config")
def inspect(image: str, as_json: bool, **flags: Any) -> None:
    """Show an image's size, format and colour mode."""
    _print(blocking.inspect(_source(image), settings=_settings(flags)), as_json)


@click.command()
@click.option(
    "--target", metavar="MODEL", help="Who the messages are for; by default the JSON's model."
)
@click.option("--takes-images/--text-only", default=None, help="Say what the target can take.")
@click.option(
    "--describe-images/--no-describe-images",
    default=None,
    help="Off leaves a note in place of each image.",
)
@click.option(
    "--block-images",
    is_flag=True,
    default=None,
    help="Send no image to anyone, the target included.",
)
@click.option("--save-to", default=".describe-batch/images", show_default=True, metavar="DIR")
@options.settings_flags(*options.LOOKING, "timeout")
def inline(target: str | None, takes_images: bool | None, save_to: str, **flags: Any) -> None:
    """Replace a conversation's images with text (JSON in, JSON out)."""
    try:
        given = json.loads(sys.stdin.buffer.read())
    except ValueError as error:
        raise SetupError(f"Standard input is not JSON: {error}.") from None
    request = given if isinstance(given, dict) else {"messages": given}
    messages = request.get("messages")
    if not (isinstance(messages, list) and all(isinstance(message, dict) for message in messages)):
        raise SetupError('Give a list of messages, or an object with "messages" and "model".')
    target = target or str(request.get("model") or "")
    messages = blocking.inline(
        messages, target, takes_images=takes_images, save_to=save_to, settings=_settings(flags)
    )
    click.echo(json.dumps(request | {"messages": messages} if request is given else messages))


@click.command()
@click.option(
    "--check", metavar="NAME", help="Send this backend one tiny image, which it may bill."
)
@options.as_json
@options.settings_flags("model", "base_url", "api_key_env", "timeout", "no_upload", "config")
def backends(check: str | None, as_json: bool, **flags: Any) -> None:
    """List the backends, or check one."""
    settings = options.settings_from(flags | {"backend": check})
    if check:
        answer = blocking.check_backend(settings)
        click.echo(f"{check} answers. Shown the words 'Code 4721', it said: {answer}")
    elif as_json:
        print_json([asdict(info) for info in list_backends(settings)])
    else:
        rows: list[tuple[str, ...]] = [("NAME", "PROVIDER", "MODEL", "ADDRESS", "KEY")]
        rows += [tuple(cell or "-" for cell in astuple(info)) for info in list_backends(settings)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


@click.command()
@options.output
@_looking
def mcp(output: str, **flags: Any) -> None:
    """Serve the image tools to an MCP client, over stdio."""
    try:
        from describe_batch.mcp.server import serve
    except ImportError:
        raise SetupError("The MCP server needs the mcp extra: pip install '.[mcp]'") from None
    settings = with_server_limits(_settings(flags, **SERVER_DEFAULTS))
    if flags["retries"] is not None:  # a flag beats a variable
        settings = replace(settings, retries=flags["retries"])
    serve(settings, output)


def _settings(flags: dict[str, Any], **defaults: Any) -> Settings:
    settings = options.settings_from(flags, **defaults)
    if flags.get("backend") == "local":  # said outright, it beats a configured vision role
        return replace(
            settings, backends={n: e for n, e in settings.backends.items() if n != "vision"}
        )
    return settings


def _source(image: str) -> str | bytes:
    return sys.stdin.buffer.read() if image == "-" else image


def _print(envelope: Envelope, as_json: bool) -> None:
    result, error = envelope["result"] or {}, envelope["error"]
    if as_json:
        print_json(envelope)
    elif error:
        click.echo(f"Error: {error['message']}", err=True)
    else:
        lines = [result.get("summary") or result.get("text") or ""]
        lines += [
            f"- {found['description']}" + (f" ({found['area']})" if found["area"] else "")
            for found in result.get("differences", [])
        ]
        is_listing = envelope["tool"] == "vision_inspect"
        click.echo(
            "\n".join(
                [f"{name}: {value}" for name, value in result.items()] if is_listing else lines
            )
        )
        for warning in envelope["warnings"]:
            click.echo(f"Warning: {warning}", err=True)
    if error:
        sys.exit(2 if error["details"]["cause"] in SETUP_FAULTS else 1)


COMMANDS = [ask, crop, compare, inspect, inline, backends, mcp]
