"""Register the inputs and work through them, until all are done or something stops the run."""

import math
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, asynccontextmanager
from functools import partial

import anyio
from anyio.abc import TaskGroup

from describe_batch.answering.image import Runner
from describe_batch.answering.plan import Plan
from describe_batch.errors import SetupError, Stopped
from describe_batch.logs import log
from describe_batch.records import Part
from describe_batch.runs.runners.local import LocalRunner
from describe_batch.runs.runners.readers import Readers
from describe_batch.runs.signals import Signals
from describe_batch.runs.summary import Progress
from describe_batch.runs.wiring import Run
from describe_batch.sources.source import Source

OnProgress = Callable[[Progress], None]
Checked = list[tuple[Source, Iterator[Part]]]

_EXPORT_SECONDS = 1.5
_EXPORT_SECONDS_PER_ROW = 0.0006


class Work:
    def __init__(self, run: Run, signals: Signals, on_progress: OnProgress | None) -> None:
        self.stop: Stopped | None = Stopped("interrupted", "The run was cancelled.")
        """Why the run is not complete."""
        self._run, self._signals, self._on_progress = run, signals, on_progress
        self._done = 0

    async def do(self, sources: Checked) -> None:
        run = self._run
        log.info("Run %d reads %s", run.number, ", ".join(source.name for source in run.sources))
        try:
            async with (
                aclosing(run.unpacker),
                _runner(run.plan) as runner,
                anyio.create_task_group() as group,
            ):
                group.start_soon(self._watch, group)
                self._signals.defer()
                await run.rounds.begin(run.jobs)
                if run.hiding.unhashed or (run.hiding.sources and run.plan.remotes):
                    await self._discover(sources)
                    await run.schedule.identify_hidden(runner)
                else:
                    group.start_soon(self._discover, sources)
                await run.schedule.run(runner, self._count_done)
                if run.worklist.release("held"):
                    await run.schedule.run(runner, self._count_done)
                await run.rounds.go_on(run.jobs, partial(self._do_postponed, runner))
                group.cancel_scope.cancel()
            self.stop = run.calls.stopped or run.rounds.stop(run.worklist.has_waiting("postponed"))
        except ExceptionGroup as errors:
            error = _first(errors)
            self.stop = error if isinstance(error, Stopped) else Stopped("setup", str(error))
            if not isinstance(error, Stopped | SetupError):
                raise error from None

    async def _discover(self, sources: Checked) -> None:
        def queued() -> None:
            self._run.schedule.more_queued.notify()
            self._report()

        await self._run.register.run(sources, queued)
        self._run.schedule.is_queue_complete = True
        queued()

    async def _do_postponed(self, runner: Runner) -> None:
        if self._run.worklist.release("postponed"):
            await self._run.schedule.run(runner, lambda: None)

    def _count_done(self) -> None:
        self._done += 1
        self._report()

    def _report(self) -> None:
        if self._on_progress:
            register, is_known = self._run.register, self._run.schedule.is_queue_complete
            done = register.found - register.queued + self._done
            self._on_progress(Progress(found=register.found, done=done, is_total_known=is_known))

    async def _watch(self, group: TaskGroup) -> None:
        """Stop at a signal, in time to export before the deadline, or if the folder is taken."""
        run, settings = self._run, self._run.plan.settings
        allowed = settings.deadline or math.inf
        stored = run.inputs.count() if settings.deadline else 0
        stop = Stopped("deadline", "The run reached its --deadline.")
        while not self._signals.received:
            rows = max(stored, run.register.found)
            reserve = min(
                _EXPORT_SECONDS + rows * _EXPORT_SECONDS_PER_ROW,
                (0.3 if rows < 1000 else 0.9) * allowed,
            )
            left = run.started + allowed - reserve - time.monotonic()
            if left <= 0:
                raise stop
            if left <= min(settings.attempt_seconds, 0.1 * allowed) and not run.calls.stopped:
                run.calls.stop(stop)  # a call that is cut off may still be billed
                group.start_soon(run.rounds.outbox.flush)
            run.folder.check()
            await anyio.sleep(min(left, 0.05))
        raise self._signals.received


@asynccontextmanager
async def _runner(plan: Plan) -> AsyncIterator[Runner]:
    if plan.settings.runner == "local":
        async with aclosing(Readers(plan.settings)) as readers:
            # Each process would load the networks into the GPU anew.
            yield LocalRunner(plan.settings, readers=None if plan.settings.gpu else readers)
        return
    from describe_batch.runs.runners.cluster import ray_runner

    async with ray_runner(plan) as runner:
        yield runner


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
