"""Carry queued inputs through hashing and their jobs, a bounded number at a time."""

from collections.abc import Callable
from weakref import WeakValueDictionary

import anyio
from anyio.abc import ObjectReceiveStream

from describe_batch.answering.image import HeldImage, Runner
from describe_batch.answering.jobs import Jobs
from describe_batch.answering.plan import Plan
from describe_batch.calls.calls import DEFAULT_CONCURRENCY, Calls
from describe_batch.errors import ImageError, Postponed, Stopped, TransientError
from describe_batch.records import Failure, Job, Part, Question
from describe_batch.runs.paid import PaidAnswers
from describe_batch.settings import TASKS
from describe_batch.store.inputs import Inputs, Queued
from describe_batch.waiting import Signal

_OUR_OWN_LIMITS = {"too_large", "url_refused"}


class Schedule:
    def __init__(
        self, plan: Plan, inputs: Inputs, jobs: Jobs, calls: Calls, paid: PaidAnswers
    ) -> None:
        self._paid = paid
        self.done = self.worked = self.hashed = 0
        self.more_queued = Signal()
        self.is_queue_complete = False
        self._plan, self._inputs, self._jobs, self._calls = plan, inputs, jobs, calls
        self._in_flight: set[tuple[str, Question]] = set()
        self._locks: WeakValueDictionary[str, anyio.Lock] = WeakValueDictionary()

    async def run(self, runner: Runner, on_done: Callable[[], None]) -> None:
        async def work(waiting: ObjectReceiveStream[Queued]) -> None:
            async for queued in waiting:
                await self._process(runner, queued)
                self.done += 1
                on_done()

        # Enough to keep every core and every call slot busy while others read or back off.
        calls = (
            (self._plan.settings.concurrency or DEFAULT_CONCURRENCY) if self._plan.remotes else 0
        )
        sender, receiver = anyio.create_memory_object_stream[Queued](64)
        with receiver:
            async with anyio.create_task_group() as group:
                for _ in range(calls + calls // 4 + 2 * runner.cores):
                    group.start_soon(work, receiver)
                with sender:
                    while (waiting := self._inputs.take(200)) or not self.is_queue_complete:
                        for queued in waiting:
                            await sender.send(queued)
                        if not waiting:
                            await self.more_queued.wait()

    async def _process(self, runner: Runner, queued: Queued) -> None:
        part = queued.part
        question = part.question or self._plan.question
        try:
            _check_row(part, question)
            known = queued.sha256
            jobs = self._paid.jobs_left(queued, known, question) if known else []
            is_out = bool(known and self._jobs.are_out(known, jobs))
            is_settled = is_out or bool(known and self._jobs.are_settled(known, jobs))
            if queued.is_unchanged and (is_settled or self._calls.stopped):
                self.hashed += 1
                if not is_settled or is_out:
                    self._inputs.postpone(queued)
                return
            if self._calls.stopped and "://" in part.address:
                return  # files are still hashed, as a copy may have its answer; downloads can wait
            async with runner.open(part.address, queued.version if is_settled else None) as image:
                sha256, fingerprint, version = (
                    image.identity if image else (queued.sha256, None, queued.version)
                )
                self._inputs.set_content(part.id, sha256, fingerprint or part.fingerprint, version)
                self.hashed += 1
                if sha256 and sha256 != known:
                    jobs = self._paid.jobs_left(queued, sha256, question)
                queued = queued._replace(sha256=sha256, version=version, is_unchanged=True)
                if image and not self._calls.stopped:
                    await self._answer(image, question, jobs)
                elif is_out or image:
                    self._inputs.postpone(queued)
        except Postponed:
            self._inputs.postpone(queued)
        except ImageError as error:
            # These say nothing about the content, so what was known of it is kept.
            is_passing = isinstance(error, TransientError) or error.code in _OUR_OWN_LIMITS
            sha256, version = (queued.sha256, queued.version) if is_passing else (None, None)
            self._inputs.set_content(part.id, sha256, None, version, Failure.of(error))
            self.hashed += 1
            self.worked += 1
        except Stopped as stop:
            self._calls.stop(stop)
            self._inputs.postpone(queued)
            if stop.is_setup_fault:
                raise

    async def _answer(self, image: HeldImage, question: Question, jobs: list[Job]) -> None:
        sha256 = image.identity.sha256
        if (sha256, question) in self._in_flight or self._jobs.are_settled(sha256, jobs):
            return
        self._in_flight.add((sha256, question))
        try:
            # The same bytes under another question share their transcription, so they take turns.
            async with self._locks.setdefault(sha256, anyio.Lock(fast_acquire=True)):
                await self._jobs.answer(image, question, jobs)
            self.worked += 1
        finally:
            self._in_flight.remove((sha256, question))


def _check_row(part: Part, question: Question) -> None:
    if not part.address or "\0" in part.address:
        raise ImageError("invalid_row", "The row names no image.")
    if question.task not in TASKS:
        raise ImageError("invalid_row", f"The task must be one of: {', '.join(TASKS)}.")
