"""The batch API. The command line adds only parsing and printing to it."""

import io
import json
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from describe_batch.document.model import Page
from describe_batch.document.parse import parsed
from describe_batch.errors import SetupError, Stopped
from describe_batch.outputs import feed
from describe_batch.outputs.correcting import Corrector
from describe_batch.outputs.report import write_report
from describe_batch.outputs.rows import transcription_of
from describe_batch.runs import rounds
from describe_batch.runs.batch import run_batch
from describe_batch.runs.output.folder import opened_for_a_run, opened_for_the_feed, opened_to_read
from describe_batch.runs.summary import Progress, Summary
from describe_batch.settings import Settings
from describe_batch.storage import objects
from describe_batch.storage.objects import is_object
from describe_batch.store import history, index
from describe_batch.store import search as searching
from describe_batch.store.answers import unused_answers
from describe_batch.store.batches import Batches
from describe_batch.store.rows import stored_as
from describe_batch.store.search import Hit as Hit
from describe_batch.store.tally import tally
from describe_batch.synchronous import result_of
from describe_batch.text import clean

Place = str | os.PathLike[str]
DEFAULT_OUTPUT = "descriptions"


@dataclass(frozen=True, kw_only=True)
class FolderStatus:
    store_id: str
    run: int
    rows: dict[str, int]
    """By status."""
    failures_by_cause: dict[str, int]
    chunks: int
    unused_answers: int
    total_cost_usd: float | None
    last_run: dict[str, Any]
    cursor: str = ""
    """For `changes`: the run, in a form that a folder restored from an older copy cannot repeat."""
    batches: list[dict[str, Any]] = field(default_factory=list)
    """Those that are out: `id`, `backend`, `model`, `requests`, `since` and `at_most_usd`."""


async def arun(
    inputs: Place | Iterable[Place],
    output: Place = DEFAULT_OUTPUT,
    settings: Settings | None = None,
    *,
    on_progress: Callable[[Progress], None] | None = None,
    stop_on_signals: bool = False,
) -> Summary:
    """Bring `output` up to date with `inputs`.

    Raises `SetupError` if the run cannot start. Once it has started, its outcome is the summary's
    `exit_code`. Cancelling it exports the finished work first. With `stop_on_signals`, SIGINT and
    SIGTERM end it with a summary.
    """
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    names = [os.fspath(name) for name in given]
    return await run_batch(
        names, os.fspath(output), settings or Settings(), on_progress, stop_on_signals
    )


def run(
    inputs: Place | Iterable[Place],
    output: Place = DEFAULT_OUTPUT,
    settings: Settings | None = None,
    *,
    on_progress: Callable[[Progress], None] | None = None,
    stop_on_signals: bool = False,
) -> Summary:
    """`arun` for code that is not async."""
    return result_of(
        partial(
            arun, inputs, output, settings, on_progress=on_progress, stop_on_signals=stop_on_signals
        )
    )


def results(output: Place = DEFAULT_OUTPUT) -> Iterator[dict[str, Any]]:
    """The rows of `results.jsonl`, one at a time."""
    path = f"{os.fspath(output).rstrip('/')}/results.jsonl"
    try:
        with objects.opened(path) if is_object(path) else open(path, "rb") as file:
            yield from map(json.loads, io.TextIOWrapper(file, "utf-8", newline="\n"))
    except FileNotFoundError:
        raise SetupError("There are no results there. Run describe-batch first.") from None


def reading(image: str, output: Place = DEFAULT_OUTPUT) -> tuple[Page, ...]:
    """The stored transcription of the row with this `id`, `source` or `sha256`, as data."""
    with opened_to_read(os.fspath(output)) as database:
        stored = stored_as(database, clean(image))
        answer = stored and transcription_of(database, Corrector(database).corrected(stored))
    if not answer or answer.pages is None:
        raise SetupError("No row of that id, source or hash has a transcription. See the results.")
    return tuple(map(parsed, answer.pages))


def changes(since: int | str, output: Place = DEFAULT_OUTPUT) -> Iterator[dict[str, Any]]:
    """The upserts and deletes that bring an index from run `since` to the latest run.

    `since` is a run's number, or a status's `cursor`. Raises `SetupError` if no changes can do it.
    """
    name = os.fspath(output)
    with opened_for_the_feed(name) as database:
        yield from feed.changes(database, since, name if is_object(name) else os.path.abspath(name))


def search(
    query: str, output: Place = DEFAULT_OUTPUT, *, limit: int = 10, ranked: bool = False
) -> list[Hit]:
    """The images that have every word of `query`, best first. Nothing in it is syntax.

    If `ranked`, `query` may be a question, and no single word has to match.
    """
    find = searching.ranked if ranked else searching.with_every_word
    with opened_to_read(os.fspath(output)) as database:
        return find(database, clean(query), limit)


def status(output: Place = DEFAULT_OUTPUT) -> FolderStatus:
    with opened_to_read(os.fspath(output)) as database:
        counts, last_run = tally(database), history.last_run(database)
        return FolderStatus(
            store_id=history.position(database).store_id,
            run=last_run["run"],
            rows=dict(counts.statuses.most_common()),
            failures_by_cause=dict(counts.causes.most_common()),
            chunks=index.count_chunks(database),
            unused_answers=unused_answers(database, drop=False),
            total_cost_usd=history.total_cost(database),
            last_run=last_run,
            cursor=feed.cursor_of(database),
            batches=[
                {
                    "id": batch.name,
                    "backend": batch.destination.name,
                    "model": batch.destination.entry.model,
                    "requests": batch.requests,
                    "since": datetime.fromtimestamp(int(batch.created), UTC).isoformat(),
                    "at_most_usd": batch.worst_usd and round(batch.worst_usd, 6),
                }
                for batch in Batches(database).out()
            ],
        )


def cancel_batches(output: Place = DEFAULT_OUTPUT) -> list[str]:
    """Cancel the batches that are out, and return a note on each that could not be reached.

    What they have answered is kept, and the next run that names their backend uses it.
    """
    if not status(output).batches:
        return []
    with opened_for_a_run(os.fspath(output)) as folder:
        try:
            return result_of(partial(rounds.cancel_batches, folder))
        except Stopped as stop:
            raise SetupError(stop.with_next_step()) from None


def drop_unused(output: Place = DEFAULT_OUTPUT) -> int:
    """Forget the answers that no input uses, and count them. Wanted again, they are paid again."""
    if not status(output).unused_answers:
        return 0
    with opened_for_a_run(os.fspath(output)) as folder:
        with folder.database.transaction():
            dropped = unused_answers(folder.database, drop=True)
        folder.database.compact()
    return dropped


def report(output: Place = DEFAULT_OUTPUT, *, images: Place | None = None) -> Path:
    """Write the static report and return its first page.

    `images` is the folder that the rows' sources lead from, if the originals have moved.
    """
    anchor = Path("." if is_object(os.fspath(output)) else output)
    with opened_to_read(os.fspath(output)) as database:
        return write_report(database, anchor, Path(images) if images else None)
