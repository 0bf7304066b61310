"""Count what became of a run's inputs, for its summary and exit code."""

import time
from collections.abc import Iterator
from dataclasses import replace

from describe_batch.errors import Stopped
from describe_batch.privacy.pages import SECRET_FOUND
from describe_batch.records import Usage
from describe_batch.runs.signals import EXIT_CODES
from describe_batch.runs.summary import Summary
from describe_batch.runs.wiring import Run
from describe_batch.sources.documents.found import UNRESOLVED
from describe_batch.store import history
from describe_batch.store.batches import Batches
from describe_batch.store.exports import LastExport
from describe_batch.store.file import take_damage_count
from describe_batch.store.remembered import kept_back_by
from describe_batch.store.tally import Routed, count_unresolved, routed, shared, tally, usages
from describe_batch.text import amount


def summary_of(run: Run, stop: Stopped | None) -> Summary:
    database = run.folder.database
    counts, causes = tally(database, this_run_only=True)
    images, free = counts.total(), shared(database)
    skipped = sum((source.skipped for source in run.sources), run.unpacker.left_out)
    routes = routed(database, this_run_only=True) if run.plan.is_routed else Routed({}, None)
    usage, warned = run.calls.budget.total.usage, LastExport(database).rows_warned
    summary = Summary(
        run=run.number,
        store_id=history.position(database).store_id,
        exit_code=_exit_code(run, stop, counts["failed"], images),
        stopped=stop.code if stop else None,
        message=stop.with_next_step() if stop else None,
        dry_run=run.plan.settings.dry_run,
        images=images,
        ok=counts["ok"],
        partial=counts["partial"],
        empty=counts["empty"],
        failed=counts["failed"],
        pending=counts["pending"],
        failures_by_cause=dict(causes.most_common()),
        duplicates=free.duplicates,
        reused=free.reused,
        removed=run.register.removal.removed + run.unpacker.removed,
        other_rows=run.inputs.count() - images,
        skipped=dict(skipped.most_common()),
        calls=usage.attempts,
        calls_saved=(free.answered_duplicates + free.reused) * run.plan.paid_jobs,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cost_usd=usage.cost_usd if usage.attempts else 0,
        route_reasons=routes.reasons,
        route_saved_usd=routes.saved_usd,
        requests_out=sum(batch.requests for batch in Batches(database).out()),
        warned=warned,
        secrets_found=warned.get(SECRET_FOUND, 0),
        masked=LastExport(database).rows_masked,
        remembers=kept_back_by(database),
        seconds=round(time.monotonic() - run.started, 2),
        notes=list(_notes(run, stop)),
    )
    if sample := run.register.sample:
        return _projected(summary, sample.population, usages(database))
    return summary


def _projected(summary: Summary, population: int, sampled: list[Usage]) -> Summary:
    if not sampled:
        return replace(summary, sample_of=population)
    total, scale = sum(sampled, Usage()), population / len(sampled)
    cost = total.cost_usd if total.attempts else 0
    return replace(
        summary,
        sample_of=population,
        projected_cost_usd=cost and round(scale * cost, 6),
        projected_tokens=round(scale * ((total.input_tokens or 0) + (total.output_tokens or 0))),
    )


def _exit_code(run: Run, stop: Stopped | None, failed: int, images: int) -> int:
    if stop:
        return EXIT_CODES.get(stop.code, 2 if stop.is_setup_fault else 3)
    return int(
        not run.plan.settings.dry_run and failed > run.plan.settings.allowed_failures(images)
    )


def _notes(run: Run, stop: Stopped | None) -> Iterator[str]:
    database = run.folder.database
    yield from run.plan.notes()
    if unresolved := count_unresolved(database) + run.unpacker.left_out[UNRESOLVED.left_out]:
        yield (
            f"Unresolved: {amount(unresolved, 'link')} to a picture that is not in the input's "
            "folder, or that could be any of several. Did you name the whole site?"
        )
    if not run.plan.masking.secrets and (
        warned := LastExport(database).rows_warned.get(SECRET_FOUND)
    ):
        advice = "To keep keys and passwords out of the text, pass --secrets mask."
        yield f"{warned:,} secret_found: {advice}"
    yield from run.register.removal.notes
    yield from run.rounds.notes()
    yield from run.overlay.notes(database)
    if damaged := take_damage_count(database):
        yield f"state.db had {amount(damaged, 'damaged answer')}, to be redone. The rest stay."
    if not stop:
        for name, error in run.calls.stopped_backends().items():
            yield f"The backend {name} was stopped. {error}"
