"""The main command."""

import gc
import os
import sys
from pathlib import Path
from typing import Any

import click

from describe_batch import api
from describe_batch.cli import options
from describe_batch.cli.display import progress_display, say, summary_lines
from describe_batch.sources.names import path_source
from describe_batch.storage.objects import is_object

_OBJECTS_BETWEEN_SWEEPS = 10_000  # with Python's 700, collecting takes 3% of a run


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@options.output
@options.settings_flags(*options.ALL)
def run(inputs: tuple[str, ...], output: str, **flags: Any) -> None:
    """Describe and transcribe images (the default command).

    INPUT is a folder, image, document, glob, URL, s3:// or gs:// address, manifest, or - for
    standard input.
    """
    settings = options.settings_from(flags)
    gc.freeze()  # or each sweep during the walk goes through all that has been imported
    gc.set_threshold(_OBJECTS_BETWEEN_SWEEPS)
    with progress_display() as show:
        summary = api.run(inputs, output, settings, on_progress=show, stop_on_signals=True)
    say("\n".join(summary_lines(summary, shown_path(output), settings.write_pages)))
    if summary.message:
        say(f"{'Error' if summary.exit_code == 2 else 'Stopped'}: {summary.message}", err=True)
    gc.freeze()  # spares the exit a last sweep through every object of the large libraries
    sys.exit(summary.exit_code)


def shown_path(path: str) -> str:
    """An absolute path stays out of logs, so one that leads elsewhere is shown by its end."""
    if is_object(path) or not os.path.isabs(path):
        return path
    shown = path_source(path, os.getcwd())
    return shown if Path(path).is_relative_to(Path.cwd()) else f".../{shown}"
