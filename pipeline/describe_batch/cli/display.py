"""What a person sees of a run: its progress, then its summary."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import click
from tqdm import tqdm

from describe_batch.answering.route import TEXT_IS_ENOUGH
from describe_batch.errors import NOTES
from describe_batch.privacy.pages import SECRET_FOUND
from describe_batch.runs.summary import Progress, Summary
from describe_batch.sources.names import hint_for_skipped
from describe_batch.text import amount

_SECONDS_BETWEEN_LINES = 15


def say(text: str, err: bool = False) -> None:
    """Print it. If whoever was reading has gone, the run and its exit code do not change."""
    try:
        click.echo(text, err=err)
    except OSError:
        stream = sys.stderr if err else sys.stdout
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # or the exit's flush fails too


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    """A bar on a terminal; in a log, a plain line now and then."""
    printed = time.monotonic()

    def show(progress: Progress) -> None:
        nonlocal printed
        bar.total = progress.found if progress.is_total_known else None
        bar.update(progress.done - bar.n)
        if bar.disable and time.monotonic() - printed > _SECONDS_BETWEEN_LINES:
            printed = time.monotonic()
            so_far = "" if progress.is_total_known else " found so far"
            say(f"{progress.done:,} of {progress.found:,} images{so_far}", err=True)

    with tqdm(
        unit=" images", disable=not sys.stderr.isatty(), leave=False, dynamic_ncols=True
    ) as bar:
        yield show


def summary_lines(summary: Summary, output: str, has_pages: bool) -> Iterator[str]:
    s = summary
    shared = f"{amount(s.duplicates, 'duplicate')}, {s.reused:,} reused"
    tokens = f"{s.input_tokens or 0:,} tokens in, {s.output_tokens or 0:,} out"
    needs_price = " (give --price-in and --price-out)" if s.input_tokens else ""
    cost = f"unknown{needs_price}" if s.cost_usd is None else f"${s.cost_usd:,.4f}"
    calls, images = amount(s.calls, "call"), amount(s.images, "image")
    if s.dry_run:
        yield f"Dry run: {images}, {shared}. Nothing was sent or stored."
        yield f"  {calls}, about {tokens}; estimated cost {cost}"
        if s.failed:
            yield f"  {s.failed:,} of them would fail, and cost nothing:"
            yield from cause_lines(s.failures_by_cause)
    else:
        statuses = {
            name: getattr(s, name) for name in ("ok", "partial", "empty", "failed", "pending")
        }
        ending = "stopped after" if s.stopped else "done in"
        outcome = f"{images}: {counted(statuses)}; {shared}" if s.images else "No picture was found"
        yield f"Run {s.run} {ending} {s.seconds:.1f} s. {outcome}."
        if s.calls or s.calls_saved:
            yield f"  {calls} made, {s.calls_saved:,} saved; {tokens}; cost {cost}"
        yield from cause_lines(s.failures_by_cause)
    yield from _routing_lines(s)
    yield from _sample_lines(s)
    warned = {code: count for code, count in s.warned.items() if code != SECRET_FOUND}
    if warned and not s.dry_run:
        yield f"  Warnings, in rows: {counted(warned)}. `describe-batch report` shows them."
    if s.masked:
        yield f"  Masked, in rows: {counted(s.masked)}"
    if s.skipped:
        yield f"  Skipped: {counted(s.skipped)}.{hint_for_skipped(s.skipped)}"
    if s.removed:
        yield f"  Removed {amount(s.removed, 'row')} of images that have gone or are excluded."
    if s.other_rows and s.sample_of is None:
        yield f"  Kept {amount(s.other_rows, 'row')} outside this run; --prune drops them."
    yield from (f"  {note}" for note in s.notes)
    if not s.dry_run:
        pages = ", pages/" if has_pages else ""
        yield f"Files in {output.rstrip('/')}/: results, failures, chunks, blocks{pages}"


def _routing_lines(s: Summary) -> Iterator[str]:
    if s.route_reasons:
        saved = f", which saves about ${s.route_saved_usd:,.4f}" if s.route_saved_usd else ""
        yield f"  Routing: {s.route_reasons.get(TEXT_IS_ENOUGH, 0):,} needed no model{saved}"
    if sent := {name: count for name, count in s.route_reasons.items() if name != TEXT_IS_ENOUGH}:
        yield f"  Sent for: {counted(sent)}"


def _sample_lines(s: Summary) -> Iterator[str]:
    if s.sample_of is None:
        return
    drawn = f"  A sample of {s.images:,} from {amount(s.sample_of, 'distinct image')}."
    if s.projected_tokens is None:
        yield f"{drawn} The cost of all is projected once some are answered."
    else:
        cost = "unknown" if s.projected_cost_usd is None else f"${s.projected_cost_usd:,.4f}"
        yield f"{drawn} Projected for all: {s.projected_tokens:,} tokens; cost {cost}"


def cause_lines(causes: Mapping[str, int]) -> Iterator[str]:
    for code, count in causes.items():
        yield f"  {count:,} {code}: {NOTES.get(code, 'See failures.jsonl.')}"


def counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
