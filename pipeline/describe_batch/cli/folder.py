"""Commands that read an output folder."""

import sys
from dataclasses import asdict

import click

from describe_batch import api
from describe_batch.cli import options
from describe_batch.cli.display import cause_lines, counted
from describe_batch.cli.run import shown_path
from describe_batch.outputs.tables import json_line


def print_json(value: object) -> None:
    sys.stdout.buffer.write(json_line(value))


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("query", nargs=-1, required=True)
@options.output
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True)
@click.option("--ranked", is_flag=True, help="For a question: the best matches, however partial.")
@options.as_json
def search(query: tuple[str, ...], output: str, limit: int, ranked: bool, as_json: bool) -> None:
    """Find images by their text, names and surroundings."""
    hits = api.search(asked := " ".join(query), output, limit=limit, ranked=ranked)
    if as_json:
        print_json([asdict(hit) for hit in hits])
    elif hits:
        click.echo("\n".join(map(_shown, hits)))
    if not hits:
        click.echo(f"No image has {'any' if ranked else 'all'} of those words.", err=True)
        if nearest := not ranked and api.search(asked, output, limit=3, ranked=True):
            click.echo(
                "\n".join(["With --ranked, these come first:", *map(_shown, nearest)]), err=True
            )


def _shown(hit: api.Hit) -> str:
    page = hit.document_page or (hit.page > 1 and hit.page)
    return (
        f"{click.style(hit.source, bold=True)}{f', page {page}' if page else ''}\n  {hit.snippet}"
    )


@click.command()
@click.option(
    "--since",
    required=True,
    metavar="N",
    help="The run your index is at, or its cursor from status; 0 for an empty index.",
)
@options.output
def changes(since: str, output: str) -> None:
    """Print the upserts and deletes since a run, as JSONL."""
    for change in api.changes(since, output):
        print_json(change)


@click.command()
@options.output
@click.option("--drop-unused", is_flag=True, help="Forget stored answers that no input uses.")
@click.option("--cancel-batches", is_flag=True, help="Cancel what is out; keep what is answered.")
@options.as_json
def status(output: str, drop_unused: bool, cancel_batches: bool, as_json: bool) -> None:
    """Show the state of an output folder."""
    for note in api.cancel_batches(output) if cancel_batches else ():
        click.echo(note, err=True)
    if drop_unused:
        click.echo(f"Dropped {api.drop_unused(output):,} unused answers.", err=as_json)
    state = api.status(output)
    if as_json:
        print_json(asdict(state))
        return
    stopped = f", stopped early ({reason})" if (reason := state.last_run.get("stopped")) else ""
    lines = [
        f"Store {state.store_id}, at run {state.run}{stopped}; cursor {state.cursor}",
        f"{sum(state.rows.values()):,} rows: {counted(state.rows)}; {state.chunks:,} chunks",
        *cause_lines(state.failures_by_cause),
        f"Known cost of all runs: ${state.total_cost_usd or 0:,.4f}",
    ]
    for batch in state.batches:
        cost = f"at most ${batch['at_most_usd']:,.4f}" if batch["at_most_usd"] else "no known price"
        lines.append(
            f"Batch {batch['id'] or '(not confirmed)'} is out at {batch['backend']} since "
            f"{batch['since']}: {batch['requests']:,} requests, {cost}"
        )
    if state.unused_answers:
        lines.append(
            f"{state.unused_answers:,} stored answers are unused; --drop-unused drops them."
        )
    click.echo("\n".join(lines))


@click.command()
@options.output
@click.option(
    "--images",
    type=click.Path(exists=True, file_okay=False),
    help="The folder that the rows' sources lead from, if the images have moved.",
)
def report(output: str, images: str | None) -> None:
    """Write a page for looking through the results."""
    page = api.report(output, images=images)
    folder = page.parents[1]
    click.echo(f"Open {shown_path(str(folder))}/{page.relative_to(folder).as_posix()}")


COMMANDS = [search, changes, status, report]
