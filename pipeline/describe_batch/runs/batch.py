"""One run, from checking its inputs to exporting whatever it achieved, however it ends."""

import math
import signal
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import asdict

import anyio

from describe_batch.answering.estimate import Estimates
from describe_batch.answering.jobs import Jobs
from describe_batch.answering.plan import Plan
from describe_batch.answering.runner import Runner
from describe_batch.calls.calls import Calls
from describe_batch.errors import SetupError, Stopped, scrub
from describe_batch.outputs.export import export, write_run
from describe_batch.records import Entry
from describe_batch.runs.folder import OutputFolder, opened_for_a_run
from describe_batch.runs.local import LocalRunner
from describe_batch.runs.register import Register
from describe_batch.runs.schedule import Pipeline
from describe_batch.runs.summary import Progress, Summary
from describe_batch.settings import Settings
from describe_batch.sources.discover import Discovery, Root
from describe_batch.store.answers import Answers
from describe_batch.store.database import Database, writing
from describe_batch.store.inputs import Inputs
from describe_batch.store.tally import tally

OnProgress = Callable[[Progress], None]

_EXPORT_SECONDS, _EXPORT_SECONDS_PER_ROW = 1.5, 0.0006
_EXIT_CODES = {"interrupted": 130, "terminated": 143}


async def run_batch(
    inputs: Sequence[str],
    output: str,
    settings: Settings,
    on_progress: OnProgress | None,
    stop_on_signals: bool,
) -> Summary:
    started = time.monotonic()
    plan = Plan(settings)
    try:
        with ExitStack() as stack:
            discovery = Discovery(settings, output, stack)
            roots = discovery.roots(inputs)
            folder = stack.enter_context(opened_for_a_run(output, settings.dry_run))
            batch = _Batch(
                plan, discovery, folder, stack.enter_context(writing(folder.path)), started
            )
            checked = [(root, batch.register.check(root)) for root in roots]
            try:
                await batch.work(checked, on_progress, stop_on_signals)
            finally:
                summary = batch.conclude()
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
        discovery: Discovery,
        folder: OutputFolder,
        database: Database,
        started: float,
    ) -> None:
        self._plan, self._settings, self._walk = plan, plan.settings, discovery.walk
        self._folder, self._db, self._started = folder, database, started
        self._number: int = database.last_run()["run"] + 1
        self._inputs, self._calls = Inputs(database), Calls(plan.settings)
        self._answers = Answers(database, self._number)
        jobs = (Estimates if plan.settings.dry_run else Jobs)(plan, self._answers, self._calls)
        self._pipeline = Pipeline(plan, self._inputs, jobs, self._calls)
        self.register = Register(database, self._inputs, plan, discovery)
        self._stop: Stopped | None = Stopped("interrupted", "The run was cancelled.")

    async def work(
        self,
        roots: list[tuple[Root, Iterator[Entry]]],
        on_progress: OnProgress | None,
        stop_on_signals: bool,
    ) -> None:
        register, pipeline = self.register, self._pipeline

        def report() -> None:
            if on_progress:
                done = register.found - register.queued + pipeline.done
                on_progress(
                    Progress(
                        found=register.found, done=done, is_total_known=pipeline.is_queue_complete
                    )
                )

        def queued() -> None:
            pipeline.more_queued.notify()
            report()

        async def discover() -> None:
            await register.run(roots, queued)
            pipeline.is_queue_complete = True
            queued()

        try:
            async with _runner(self._plan) as runner, anyio.create_task_group() as group:
                group.start_soon(self._watch)
                if stop_on_signals:
                    group.start_soon(_until_signalled)
                group.start_soon(discover)
                await pipeline.run(runner, report)
                group.cancel_scope.cancel()
            self._stop = self._calls.stopped
        except ExceptionGroup as errors:
            error = _first(errors)
            self._stop = error if isinstance(error, Stopped) else Stopped("setup", str(error))
            if not isinstance(error, Stopped | SetupError):
                raise error from None

    async def _watch(self) -> None:
        """Stop in time to export before the deadline, and if another run takes the folder."""
        allowed = self._settings.deadline or math.inf
        stored = self._inputs.count() if self._settings.deadline else 0
        stop = Stopped("deadline", "The run reached its --deadline.")
        while True:
            rows = max(stored, self.register.found)
            reserve = min(
                _EXPORT_SECONDS + rows * _EXPORT_SECONDS_PER_ROW,
                (0.3 if rows < 1000 else 0.9) * allowed,
            )
            left = self._started + allowed - reserve - time.monotonic()
            if left <= 0:
                raise stop
            if left <= min(self._settings.timeout, 0.1 * allowed):
                self._calls.stop(stop)  # a call that is cut off may still be billed
            self._folder.check()
            await anyio.sleep(min(left, 0.1))

    def conclude(self) -> Summary:
        if self._settings.dry_run:
            return self._summary()
        # A wrong key or path leaves the last good export as it is.
        is_fruitless = self._stop and self._stop.is_setup_fault and not self._answers.stored
        if is_fruitless and self._number > 1:
            return self._summary()
        all_hashed = (
            self._pipeline.is_queue_complete and self._pipeline.hashed == self.register.queued
        )
        with self._db.transaction():
            export(
                self._db,
                self._folder.path,
                self._number,
                self._plan.revisions,
                self._settings.chunk_size,
                all_hashed,
            )
            summary = self._summary()
            self._db.record_run(asdict(summary))
        write_run(self._folder.path, asdict(summary))
        return summary

    def _summary(self) -> Summary:
        counts, causes = tally(self._db, this_run_only=True)
        images, duplicates = counts.total(), self._inputs.duplicates()
        unreached = 0 if self._settings.dry_run else counts["pending"]
        reused = max(images - duplicates - self._pipeline.worked - unreached, 0)
        usage, stop = self._calls.budget.total.usage, self._stop
        paid_jobs = sum(bool(chain[0]) for chain in self._plan.chains.values())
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
            duplicates=duplicates,
            reused=reused,
            removed=self.register.removed,
            other_rows=self._inputs.count() - images,
            skipped=dict(self._walk.skipped.most_common()),
            calls=usage.attempts,
            calls_saved=(duplicates + reused) * paid_jobs,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cost_usd=usage.cost_usd if usage.attempts else 0,
            seconds=round(time.monotonic() - self._started, 2),
            notes=list(self._notes()),
        )

    def _exit_code(self, failed: int, images: int) -> int:
        if self._stop:
            return _EXIT_CODES.get(self._stop.code, 2 if self._stop.is_setup_fault else 3)
        return int(not self._settings.dry_run and failed > self._settings.allowed_failures(images))

    def _notes(self) -> Iterator[str]:
        yield from self._plan.notes
        for path in self._walk.unreadable[:10]:
            yield f"The folder {path} cannot be read, so its rows were kept."
        if not self._stop:
            for name, error in self._calls.stopped_backends().items():
                yield f"The backend {name} was stopped. {error}"


@asynccontextmanager
async def _runner(plan: Plan) -> AsyncIterator[Runner]:
    if plan.settings.runner == "local":
        yield LocalRunner(plan.settings)
        return
    from describe_batch.runs.cluster import ray_runner

    async with ray_runner(plan) as runner:
        yield runner


async def _until_signalled() -> None:
    with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
        async for number in signals:
            reason = "interrupted" if number == signal.SIGINT else "terminated"
            raise Stopped(reason, f"The run was {reason}.")


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
