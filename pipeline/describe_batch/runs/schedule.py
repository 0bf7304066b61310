"""Carry queued inputs through hashing and their jobs, a bounded number at a time."""

from collections.abc import Callable
from contextlib import AsyncExitStack, aclosing
from weakref import WeakValueDictionary

import anyio
from anyio.abc import ObjectReceiveStream

from describe_batch.answering.image import HeldImage, Runner
from describe_batch.answering.jobs import Jobs
from describe_batch.answering.plan import Plan
from describe_batch.calls.calls import DEFAULT_CONCURRENCY, Calls
from describe_batch.errors import ImageError, Postponed, Stopped, TransientError
from describe_batch.faults import faults_as_failures
from describe_batch.logs import log
from describe_batch.records import Answer, Failure, Job, Part, Question
from describe_batch.runs.inventory.hiding import Hiding
from describe_batch.runs.inventory.needs import Need, need_of
from describe_batch.runs.inventory.paid import PaidAnswers
from describe_batch.runs.inventory.unpacking import Unpacker
from describe_batch.settings import TASKS
from describe_batch.sources.load import Loaded
from describe_batch.store.inputs import Inputs
from describe_batch.store.worklist import Queued, Worklist
from describe_batch.waiting import Signal

_OUR_OWN_LIMITS = {"too_large", "url_refused"}


class Schedule:
    def __init__(
        self,
        plan: Plan,
        inputs: Inputs,
        worklist: Worklist,
        jobs: Jobs,
        calls: Calls,
        paid: PaidAnswers,
        unpacker: Unpacker,
        hiding: Hiding,
    ) -> None:
        self._worklist = worklist
        self.more_queued = Signal()
        self.is_queue_complete = False
        self._plan, self._inputs, self._jobs, self._calls = plan, inputs, jobs, calls
        self._paid, self._unpacker, self._hiding = paid, unpacker, hiding
        self._in_flight: set[tuple[str, Question]] = set()
        self._locks: WeakValueDictionary[str, anyio.Lock] = WeakValueDictionary()

    async def run(self, runner: Runner, on_done: Callable[[], None]) -> None:
        async def work(waiting: ObjectReceiveStream[Queued]) -> None:
            async for queued in waiting:
                if queued.part.folder is None:
                    is_done = await self._process(
                        runner, queued, queued.part.address, queued.part.nearby
                    )
                else:
                    is_done = await self._unpack(runner, queued, room)
                if not is_done:
                    self._worklist.postpone(queued)
                on_done()

        # Enough to keep every core and every call slot busy while others read or back off.
        calls = (
            (self._plan.settings.concurrency or DEFAULT_CONCURRENCY) if self._plan.remotes else 0
        )
        room = anyio.Semaphore(workers := calls + calls // 4 + 2 * runner.cores)
        sender, receiver = anyio.create_memory_object_stream[Queued](64)
        with receiver:
            async with anyio.create_task_group() as group:
                for _ in range(workers):
                    group.start_soon(work, receiver)
                with sender:
                    while (waiting := self._worklist.take(200)) or not self.is_queue_complete:
                        for queued in waiting:
                            await sender.send(queued)
                        if not waiting:
                            await self.more_queued.wait()

    async def identify_hidden(self, runner: Runner) -> None:
        """Find out what the inputs hold that corrections hide by name, and work on nothing."""

        async def unpack(document: Part) -> None:
            async with at_once:
                async for _ in self._unpacker.pictures(document, lambda queued: Need.NOTHING):
                    pass

        at_once = anyio.Semaphore(DEFAULT_CONCURRENCY)
        async with anyio.create_task_group() as group:
            for queued in self._hiding.named:
                if queued.part.folder is None:
                    group.start_soon(self._hiding.identify, runner, queued, at_once)
                else:
                    group.start_soon(unpack, queued.part)
        self._hiding.follow_documents()
        self._hiding.refuse_near_misses()

    async def _unpack(self, runner: Runner, document: Queued, room: anyio.Semaphore) -> bool:
        """Whether nothing of it is left for a later round. Its pictures share `room`."""
        outcomes = {True}

        async def process(queued: Queued, content: Loaded, nearby: str) -> None:
            try:
                outcomes.add(await self._process(runner, queued, content, nearby))
            finally:
                room.release()

        def need(queued: Queued) -> Need:
            found = self._need(queued._replace(is_unchanged=True))[0]
            outcomes.add(found is not Need.WAIT)
            return found

        async with (
            anyio.create_task_group() as group,
            aclosing(self._unpacker.pictures(document.part, need)) as pictures,
        ):
            async for picture in pictures:
                await room.acquire()
                group.start_soon(process, *picture)
        self._worklist.mark_identified(document)
        return all(outcomes)

    async def _process(
        self, runner: Runner, queued: Queued, address: str | Loaded, nearby: str
    ) -> bool:
        """Whether nothing of it is left for a later round."""
        part, is_a_file = queued.part, isinstance(address, str)
        question = part.question or self._plan.question
        try:
            _check_row(part, question)
            need, jobs = self._need(queued)
            if need in (Need.NOTHING, Need.WAIT):
                self._worklist.mark_identified(queued)
                return need is Need.NOTHING
            if self._calls.stopped and is_a_file and "://" in part.address:
                return False  # files are still hashed, as a copy may have its answer
            version = queued.version if need is Need.CHECK else None
            async with AsyncExitStack() as stack:
                stack.enter_context(faults_as_failures())
                image = await stack.enter_async_context(runner.open(address, version))
                sha256, fingerprint, version = (
                    image.identity if image else (queued.sha256, None, queued.version)
                )
                fingerprint = fingerprint if is_a_file else None
                self._inputs.set_content(part.id, sha256, fingerprint or part.fingerprint, version)
                self._worklist.mark_identified(queued)
                if sha256 and self._hiding.hides(part, sha256):
                    if image:
                        await self._hiding.note_pixels(image)
                    return True
                if sha256 and sha256 != queued.sha256:
                    jobs = self._paid.jobs_left(queued, sha256, question)
                if not image or self._calls.stopped:
                    return not image and self._jobs.are_settled(str(sha256), jobs)
                await self._answer(image, part.source, question, jobs, nearby)
                self._paid.follow_twins(queued, image.identity.sha256, question)
        except Postponed:
            return False
        except ImageError as error:
            # These say nothing about the content, so what was known of it is kept.
            is_passing = isinstance(error, TransientError) or error.code in _OUR_OWN_LIMITS
            sha256, version = (queued.sha256, queued.version) if is_passing else (None, None)
            self._inputs.set_content(part.id, sha256, None, version, Failure.of(error))
            self._worklist.mark_identified(queued)
            log.info("%s failed: %s: %s", part.source, error.code, error.message)
        except Stopped as stop:
            self._calls.stop(stop)
            if stop.is_setup_fault:
                raise
            return False
        return True

    def _need(self, queued: Queued) -> tuple[Need, list[Job]]:
        """With the jobs of the content last seen."""
        known, jobs = queued.sha256, list[Job]()
        if known and not self._hiding.hides_content(known):
            jobs = self._paid.jobs_left(queued, known, queued.part.question or self._plan.question)
        need = need_of(
            is_unchanged=queued.is_unchanged,
            is_settled=bool(known and self._jobs.are_settled(known, jobs)),
            is_out=bool(known and self._jobs.are_out(known, jobs)),
            is_stopped=bool(self._calls.stopped),
        )
        return need, jobs

    async def _answer(
        self, image: HeldImage, source: str, question: Question, jobs: list[Job], nearby: str
    ) -> None:
        sha256 = image.identity.sha256
        if (sha256, question) in self._in_flight or self._jobs.are_settled(sha256, jobs):
            return
        # Nearby text guides a model, but is no part of the jobs' keys.
        context = "\n".join(filter(None, [question.context, nearby]))
        self._in_flight.add((sha256, question))
        try:
            # The same bytes under another question share their transcription, so they take turns.
            async with self._locks.setdefault(sha256, anyio.Lock(fast_acquire=True)):
                asked = question._replace(context=context or None)
                for kind, answer in (await self._jobs.answer(image, asked, jobs)).items():
                    _log_answer(source, kind, answer)
        finally:
            self._in_flight.remove((sha256, question))


def _log_answer(source: str, kind: str, answer: Answer) -> None:
    if failure := answer.failure:
        log.info("%s: %s failed: %s: %s", source, kind, failure.code, failure.message)
    else:
        log.info("%s: %s answered by %s", source, kind, answer.backend)


def _check_row(part: Part, question: Question) -> None:
    if not part.address or "\0" in part.address:
        raise ImageError("invalid_row", "The row names no image.")
    if question.task not in TASKS:
        raise ImageError("invalid_row", f"The task must be one of: {', '.join(TASKS)}.")
