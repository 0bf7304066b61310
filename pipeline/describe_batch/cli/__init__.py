"""The command line: parse, call, print."""

import difflib
import os
import sys
import warnings
from typing import Any

import click

from describe_batch.cli import folder, run, tools
from describe_batch.errors import SetupError


class _Commands(click.Group):
    """`run` is the default command."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in {*self.commands, "--help", "-h", "--version"}:
            likely = difflib.get_close_matches(args[0], list(self.commands), 1, 0.8)
            if likely and args[0].isalpha() and not os.path.lexists(args[0]):
                ctx.fail(
                    f"There is no file or folder {args[0]}. Did you mean the command {likely[0]}?"
                )
            args = ["run", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        # Pillow's remarks on odd metadata would print the path of its own source.
        warnings.filterwarnings("ignore", module=r"PIL\.")
        try:
            return super().invoke(ctx)
        except SetupError as error:
            click.echo(f"Error: {error}", err=True)
            sys.exit(2)
        except KeyboardInterrupt:
            sys.exit(130)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Options of run"):
            records = (
                option.get_help_record(ctx)
                for option in run.run.params
                if isinstance(option, click.Option)
            )
            formatter.write_dl([record for record in records if record])


@click.group(
    cls=_Commands,
    commands=[run.run, *folder.COMMANDS, *tools.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="describe-batch", prog_name="describe-batch")
def main() -> None:
    """Turn images into text that a text-only RAG index can trust.

    \b
      describe-batch ./screens        read a folder; results go to ./descriptions
      describe-batch ./screens --backend openai --model gpt-6-luna --max-cost 5
    """
