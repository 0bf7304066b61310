"""One run, from checking its inputs to exporting whatever it achieved, however it ends."""

import math
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import ExitStack, aclosing, asynccontextmanager
from dataclasses import asdict, replace
from functools import partial

import anyio
from anyio.abc import TaskGroup

from describe_batch.answering.image import Runner
from describe_batch.answering.jobs import Jobs
from describe_batch.answering.plan import Plan
from describe_batch.answering.send import CountingSender, LiveSender
from describe_batch.calls.calls import Calls
from describe_batch.cores import usable_cores
from describe_batch.errors import SetupError, Stopped, scrub
from describe_batch.logs import log, logging_to_stderr
from describe_batch.outputs.drafts import Drafts
from describe_batch.outputs.export import export, note_failures, record_run
from describe_batch.outputs.secret_count import rows_masked, rows_with_secrets
from describe_batch.privacy.masking import SECRETS
from describe_batch.records import Part
from describe_batch.runs.folder import OutputFolder, opened_for_a_dry_run, opened_for_a_run
from describe_batch.runs.hiding import Hiding
from describe_batch.runs.local import LocalRunner
from describe_batch.runs.overlay import Overlay
from describe_batch.runs.paid import PaidAnswers
from describe_batch.runs.readers import Readers
from describe_batch.runs.register import Register
from describe_batch.runs.rounds import Rounds
from describe_batch.runs.schedule import Schedule
from describe_batch.runs.signals import EXIT_CODES, Signals
from describe_batch.runs.summary import Progress, Summary
from describe_batch.runs.unpacking import Unpacker
from describe_batch.settings import Settings
from describe_batch.sources.discover import Discovery
from describe_batch.sources.folders import Walk
from describe_batch.sources.source import Source
from describe_batch.store import history, masks
from describe_batch.store.answers import Answers
from describe_batch.store.corrections import follow_sources
from describe_batch.store.file import take_damage_count
from describe_batch.store.inputs import Inputs
from describe_batch.store.remembered import with_remembered
from describe_batch.store.tally import Routed, routed, shared, tally
from describe_batch.text import amount

OnProgress = Callable[[Progress], None]

_EXPORT_SECONDS, _EXPORT_SECONDS_PER_ROW = 1.5, 0.0006


async def run_batch(
    inputs: Sequence[str],
    output: str,
    settings: Settings,
    on_progress: OnProgress | None,
    stop_on_signals: bool,
) -> Summary:
    started, signals = time.monotonic(), Signals(stop_on_signals)
    # Both refuse a wrong setting before the folder is touched.
    plan, overlay = Plan(settings), Overlay(settings)
    opened = opened_for_a_dry_run if settings.dry_run else opened_for_a_run
    try:
        with signals.handled(), ExitStack() as stack:
            discovery = Discovery(settings, output, stack)
            sources = discovery.sources(inputs)
            folder = stack.enter_context(opened(output, settings.accept_state))
            plan = Plan(with_remembered(folder.database, settings))
            if settings.verbose:
                stack.enter_context(logging_to_stderr(lambda t: plan.masking.text(SECRETS.text(t))))
            overlay.apply(folder, plan.masking)
            batch = _Batch(plan, overlay, discovery, folder, signals, started)
            checked = [(source, batch.register.check(source)) for source in sources]
            signals.defer()
            try:
                await batch.work(checked, on_progress)
            finally:
                summary = batch.conclude()
        if (late := signals.received) and not summary.stopped:
            code = EXIT_CODES[late.code]
            return replace(summary, exit_code=code, stopped=late.code, message=late.message)
        return summary
    except OSError as error:
        reason = scrub(error.strerror or str(error))
        raise SetupError(
            f"Reading or writing failed: {reason}. Mend that, then run the same command."
        ) from error
    finally:
        with anyio.CancelScope(shield=True):
            await plan.aclose()


class _Batch:
    def __init__(
        self,
        plan: Plan,
        overlay: Overlay,
        discovery: Discovery,
        folder: OutputFolder,
        signals: Signals,
        started: float,
    ) -> None:
        self._plan, self._settings = plan, plan.settings
        self._walks: list[Walk] = []
        self._overlay = overlay
        self._folder, self._signals, self._started = folder, signals, started
        self._db = database = folder.database
        self._number, self._ledger = history.next_run(database), history.Ledger(database)
        self._inputs, self._calls = Inputs(database), Calls(plan.settings, self._ledger.record)
        self._answers = Answers(database, self._number)
        counting, live = (
            CountingSender(self._calls.budget.total),
            LiveSender(self._calls, self._ledger),
        )
        self._rounds = Rounds(plan, folder, self._answers, self._calls)
        sender = counting if plan.settings.dry_run else live
        self._jobs = Jobs(plan, self._answers, sender, self._rounds.post)
        paid = PaidAnswers(database, self._inputs, self._answers, plan)
        self._hiding = hiding = Hiding(database)
        self.register = Register(database, self._inputs, plan, discovery, paid, hiding)
        self._unpacker = Unpacker(database, self._inputs, self.register, plan, usable_cores())
        self._new_schedule = partial(
            Schedule, plan, self._inputs, self._jobs, self._calls, paid, self._unpacker, hiding
        )
        self._schedule = self._new_schedule()
        self._stop: Stopped | None = Stopped("interrupted", "The run was cancelled.")

    async def work(
        self,
        sources: list[tuple[Source, Iterator[Part]]],
        on_progress: OnProgress | None,
    ) -> None:
        register, schedule = self.register, self._schedule
        self._walks = [source.walk for source, _ in sources if source.walk]
        log.info("Run %d reads %s", self._number, ", ".join(source.name for source, _ in sources))

        def report() -> None:
            if on_progress:
                done = register.found - register.queued + schedule.done
                on_progress(
                    Progress(
                        found=register.found, done=done, is_total_known=schedule.is_queue_complete
                    )
                )

        def queued() -> None:
            schedule.more_queued.notify()
            report()

        async def discover() -> None:
            await register.run(sources, queued)
            schedule.is_queue_complete = True
            queued()

        async def do_postponed() -> None:
            if self._inputs.queue_postponed():
                again = self._new_schedule()
                again.is_queue_complete = True
                await again.run(runner, lambda: None)

        try:
            async with (
                aclosing(self._unpacker),
                _runner(self._plan) as runner,
                anyio.create_task_group() as group,
            ):
                group.start_soon(self._watch, group)
                self._signals.defer()
                await self._rounds.begin(self._jobs)
                if self._hiding.sources and self._plan.remotes:
                    await discover()
                    await schedule.identify_hidden(runner)
                else:
                    group.start_soon(discover)
                await schedule.run(runner, report)
                await self._rounds.go_on(self._jobs, do_postponed)
                group.cancel_scope.cancel()
            self._stop = self._calls.stopped or self._rounds.stop(self._inputs.has_postponed())
        except ExceptionGroup as errors:
            error = _first(errors)
            self._stop = error if isinstance(error, Stopped) else Stopped("setup", str(error))
            if not isinstance(error, Stopped | SetupError):
                raise error from None

    async def _watch(self, group: TaskGroup) -> None:
        """Stop at a signal, in time to export before the deadline, or if the folder is taken."""
        allowed = self._settings.deadline or math.inf
        stored = self._inputs.count() if self._settings.deadline else 0
        stop = Stopped("deadline", "The run reached its --deadline.")
        while not self._signals.received:
            rows = max(stored, self.register.found)
            reserve = min(
                _EXPORT_SECONDS + rows * _EXPORT_SECONDS_PER_ROW,
                (0.3 if rows < 1000 else 0.9) * allowed,
            )
            left = self._started + allowed - reserve - time.monotonic()
            if left <= 0:
                raise stop
            if left <= min(self._settings.timeout, 0.1 * allowed) and not self._calls.stopped:
                self._calls.stop(stop)  # a call that is cut off may still be billed
                group.start_soon(self._rounds.outbox.flush)
            self._folder.check()
            await anyio.sleep(min(left, 0.05))
        raise self._signals.received

    def conclude(self) -> Summary:
        self._rounds.outbox.discard()
        if self._settings.dry_run:
            with self._db.transaction():
                note_failures(self._db, self._number)
            return self._summary()
        # A wrong key or path leaves the last good export as it is.
        is_fruitless = self._stop and self._stop.is_setup_fault and not self._answers.stored
        if self._calls.stopped_backends():
            self._answers.retry_failures(self._calls.faults_of_backends())
        follow_sources(self._db)
        must_publish = masks.must_publish(self._db)
        if (
            is_fruitless
            and not must_publish
            and 0 < history.position(self._db).run == self._number - 1
        ):
            return self._summary()
        all_hashed = must_publish or (
            self._schedule.is_queue_complete and self._schedule.hashed == self.register.queued
        )
        drafts = Drafts(self._folder.path, self._number)
        with self._db.durable_transaction():
            try:
                export(self._db, drafts, self._number, self._settings.chunk_size, all_hashed)
                self._stop = self._stop or self._signals.received
                summary = self._summary()
                if not (summary.calls or summary.requests_out):
                    self._ledger.record(0)
                record_run(self._db, drafts, asdict(summary))
            except BaseException:
                drafts.discard()
                raise
        drafts.put_in_place()
        masks.after_publishing(self._db)
        return summary

    def _summary(self) -> Summary:
        counts, causes = tally(self._db, this_run_only=True)
        images, free = counts.total(), shared(self._db)
        skipped = sum((walk.skipped for walk in self._walks), self._unpacker.left_out)
        routes = routed(self._db, this_run_only=True) if self._plan.is_routed else Routed({}, None)
        usage, stop = self._calls.budget.total.usage, self._stop
        return Summary(
            run=self._number,
            store_id=self._db.get("store_id"),
            exit_code=self._exit_code(counts["failed"], images),
            stopped=stop.code if stop else None,
            message=stop.with_next_step() if stop else None,
            dry_run=self._settings.dry_run,
            images=images,
            ok=counts["ok"],
            partial=counts["partial"],
            empty=counts["empty"],
            failed=counts["failed"],
            pending=counts["pending"],
            failures_by_cause=dict(causes.most_common()),
            duplicates=free.duplicates,
            reused=free.reused,
            removed=self.register.removal.removed,
            other_rows=self._inputs.count() - images,
            skipped=dict(skipped.most_common()),
            calls=usage.attempts,
            calls_saved=(free.answered_duplicates + free.reused) * self._plan.paid_jobs,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cost_usd=usage.cost_usd if usage.attempts else 0,
            route_reasons=routes.reasons,
            route_saved_usd=routes.saved_usd,
            requests_out=sum(batch.requests for batch in self._rounds.post.batches.out()),
            secrets_found=rows_with_secrets(self._db),
            masked=rows_masked(self._db),
            seconds=round(time.monotonic() - self._started, 2),
            notes=list(self._notes()),
        )

    def _exit_code(self, failed: int, images: int) -> int:
        if self._stop:
            return EXIT_CODES.get(self._stop.code, 2 if self._stop.is_setup_fault else 3)
        return int(not self._settings.dry_run and failed > self._settings.allowed_failures(images))

    def _notes(self) -> Iterator[str]:
        yield from self._plan.notes()
        if not self._plan.masking.secrets and (warned := rows_with_secrets(self._db)):
            advice = "To keep keys and passwords out of the text, pass --secrets mask."
            yield f"{warned:,} secret_found: {advice}"
        yield from self.register.removal.notes
        yield from self._rounds.notes()
        yield from self._overlay.notes(self._db)
        if damaged := take_damage_count(self._db):
            yield f"state.db had {amount(damaged, 'damaged answer')}, to be redone. The rest stay."
        if not self._stop:
            for name, error in self._calls.stopped_backends().items():
                yield f"The backend {name} was stopped. {error}"


@asynccontextmanager
async def _runner(plan: Plan) -> AsyncIterator[Runner]:
    if plan.settings.runner == "local":
        async with aclosing(Readers(plan.settings)) as readers:
            # Each process would load the networks into the GPU anew.
            yield LocalRunner(plan.settings, readers=None if plan.settings.gpu else readers)
        return
    from describe_batch.runs.cluster import ray_runner

    async with ray_runner(plan) as runner:
        yield runner


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
