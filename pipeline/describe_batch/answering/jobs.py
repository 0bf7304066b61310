"""Answer the jobs of one image, going down each job's chain, and record what comes of it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AsyncExitStack, suppress
from itertools import islice
from weakref import WeakValueDictionary

import anyio
from msgspec.structs import replace

from describe_batch.answering.absent import AbsentImage
from describe_batch.answering.image import HeldImage
from describe_batch.answering.local_step import LocalStep, SkippedLocalStep
from describe_batch.answering.model_step import ModelStep
from describe_batch.answering.plan import Plan
from describe_batch.answering.route import TEXT_IS_ENOUGH, reason_for
from describe_batch.answering.send import Sender
from describe_batch.answering.step import Case, Step
from describe_batch.calls.budget import Meter
from describe_batch.calls.replay import Post
from describe_batch.errors import BackendError, ImageError, Postponed, Stopped
from describe_batch.faults import faults_as_failures
from describe_batch.providers.choice import Chain, Remote
from describe_batch.records import LOCAL, Answer, AnswerKind, Failure, Job, Question, Usage
from describe_batch.standing import (
    READER_REVISION,
    Standing,
    is_local,
    standing_of,
)
from describe_batch.store.answers import Answers
from describe_batch.store.batches import Batches

_NO_FIELDS = "No model answered, and the local fallback fills no fields."


class Jobs:
    def __init__(
        self,
        plan: Plan,
        answers: Answers,
        sender: Sender,
        post: Post | None = None,
        is_hidden: Callable[[str], bool] = lambda sha256: False,
    ) -> None:
        self._plan, self._answers, self._sender, self._post = plan, answers, sender, post
        self._is_hidden = is_hidden
        self._steps = {kind: self._steps_of(chain) for kind, chain in plan.chains.items()}
        self._turns: WeakValueDictionary[str, anyio.Lock] = WeakValueDictionary()

    def are_settled(self, sha256: str, jobs: Iterable[Job]) -> bool:
        return all(self._standing(sha256, job).is_settled for job in jobs)

    def are_out(self, sha256: str, jobs: Iterable[Job]) -> bool:
        """Whether the next of them is in a batch."""
        unsettled = (job for job in jobs if not self._standing(sha256, job).is_settled)
        at_once = None if self._plan.shares_a_call else 1
        return any(self._is_out(sha256, job) for job in islice(unsettled, at_once))

    async def answer(
        self, image: HeldImage, question: Question, jobs: Iterable[Job] | None = None
    ) -> dict[AnswerKind, Answer]:
        """Raises `Stopped` if no backend is left to ask, or `Postponed`. All else is an answer."""
        found: dict[AnswerKind, Answer] = {}
        wanted = list(self._plan.jobs(question).values() if jobs is None else jobs)
        if self._go_together(image.identity.sha256, wanted):
            case = Case(image, wanted.pop(), question, None, Meter(), False)
            found["describe"] = await self._settle(case._replace(is_also_transcribed=True))
        for job in wanted:
            case = Case(image, job, question, found.get("ocr"), Meter(), False)
            found[job.kind] = await self._settle(case)
        if self._plan.masking and len(wanted) > 1:  # a description can give a secret away
            found["ocr"] = self._answers.get(image.identity.sha256, wanted[0]) or found["ocr"]
        return found

    async def finish_batched(self, batches: Batches) -> None:
        """Answer the jobs whose replies are back, whether or not their images are still there."""
        ocr = self._plan.jobs(self._plan.question).get("ocr")
        for kind, (first, *_) in self._plan.chains.items():
            back = batches.answered(first.key) if isinstance(first, Remote) else ()
            for slot in (slot for slot in back if slot.errand.job.kind == kind):
                sha256, errand, _ = slot
                read = self._answers.get(sha256, ocr) if ocr and kind == "describe" else None
                image = AbsentImage(sha256, self._answers.facts(sha256), read)
                question = Question(
                    errand.job.task or "general", "?" if errand.has_own_prompt else ""
                )
                case = Case(image, errand.job, question, read, Meter(), False, slot)
                is_shared = "transcription" in errand.keys and self._plan.shares_a_call
                # Only the schema that was sent can judge the fields that come back.
                if (
                    errand.fields == (self._plan.fields and self._plan.fields.name)
                    or not errand.fields
                ):
                    with suppress(Postponed):
                        await self._settle(case._replace(is_also_transcribed=is_shared))
                await anyio.lowlevel.checkpoint()

    def _steps_of(self, chain: Chain) -> list[Step]:
        plan, steps = self._plan, list[Step]()
        for link in chain:
            if isinstance(link, Remote):
                steps.append(ModelStep(link, plan, self._sender, self._answers, self._post))
            elif plan.settings.dry_run and link is chain[-1] and not plan.is_routed:
                steps.append(SkippedLocalStep())
            else:
                steps.append(LocalStep(None if plan.settings.dry_run else link.captions))
        return steps

    def _go_together(self, sha256: str, jobs: list[Job]) -> bool:
        """Whether one call is to give both the transcription and the description."""
        are_due = [self._standing(sha256, job) is Standing.REDO for job in jobs] == [True, True]
        return self._plan.shares_a_call and are_due and not self._is_out(sha256, jobs[0])

    def _is_out(self, sha256: str, job: Job) -> bool:
        return bool(self._post and self._post.batches.is_out(sha256, job))

    def _standing(self, sha256: str, job: Job) -> Standing:
        state = self._answers.state_of(sha256, job)
        if state.outcome not in (None, "good") and self._answers.has_failed_in_this_run(
            sha256, job
        ):
            return Standing.CURRENT
        return standing_of(state, job.task, self._plan.settings)

    async def _settle(self, case: Case) -> Answer:
        sha256, job, steps = case.image.identity.sha256, case.job, self._steps[case.job.kind]
        earlier = self._answers.get(sha256, job)
        standing = self._standing(sha256, job) if earlier and case.has_pixels else Standing.REDO
        is_routed = self._is_routed(case, earlier)
        if standing is Standing.REREAD and not is_routed:
            steps = [step for step in steps if step.name == LOCAL]
        if earlier and (standing.is_settled or not steps):
            return earlier
        if self._is_out(sha256, job):
            raise Postponed
        paid_before = earlier.usage if earlier else Usage()
        reason = earlier.route_reason if earlier and not earlier.is_spared else None
        case = case._replace(
            meter=Meter(paid_before), failed_before=bool(earlier and earlier.failure)
        )
        async with AsyncExitStack() as turn:
            try:
                with faults_as_failures():
                    await self._note_content(case)
                    if is_routed:
                        case, reason = await self._routed(case)
                    if is_routed and (reason == TEXT_IS_ENOUGH or standing is Standing.REREAD):
                        reason, answer = TEXT_IS_ENOUGH, await _spared(case, steps[0])
                    else:
                        answer = await self._answered(case, steps, turn)
                    await self._note_pixels(case)
            except ImageError as error:
                answer = Answer(failure=Failure.of(error), revision=READER_REVISION)
            except BaseException:
                if case.meter.usage != paid_before:
                    self._answers.put_usage(sha256, job, case.meter.usage)
                if reason and reason != (earlier and earlier.route_reason):
                    self._answers.put_route_reason(sha256, job, reason)
                raise
            return self._stored(case, earlier, replace(answer, route_reason=reason))

    def _stored(self, case: Case, earlier: Answer | None, answer: Answer) -> Answer:
        sha256, reason = case.image.identity.sha256, answer.route_reason
        own = _no_worse_than(earlier, replace(answer, transcription=None))
        own = replace(own, usage=case.meter.usage, route_reason=reason)
        ocr = self._plan.jobs(self._plan.question).get("ocr")
        with self._answers.transaction():
            self._answers.put(sha256, case.job, own)
            if ocr and answer.transcription and case.is_also_transcribed:
                usage = (self._answers.get(sha256, ocr) or Answer()).usage
                transcription = replace(answer.transcription, usage=usage, route_reason=reason)
                self._answers.put(sha256, ocr, transcription)
        return own

    async def _note_content(self, case: Case) -> None:
        sha256 = case.image.identity.sha256
        self._answers.put_facts(sha256, await case.image.facts())
        if self._plan.masking:
            self._answers.put_covers(sha256, await case.image.covered())

    async def _note_pixels(self, case: Case) -> str | None:
        sha256 = case.image.identity.sha256
        is_needed = self._plan.remotes or not self._plan.settings.dry_run
        if not (known := self._answers.pixel_hash(sha256)) and case.has_pixels and is_needed:
            self._answers.put_pixel_hash(sha256, known := await case.image.pixel_hash())
        return known

    async def _answered(self, case: Case, steps: Sequence[Step], turn: AsyncExitStack) -> Answer:
        """Files with equal pixels take turns, so that the later can have the first's answer."""
        if not (isinstance(steps[0], ModelStep) and case.has_pixels):
            return await _down_the_chain(steps, case, self._plan)
        await steps[0].encode(case)  # so that one decoding gives the hash too
        pixel_hash = str(await self._note_pixels(case))
        await turn.enter_async_context(self._turns.setdefault(pixel_hash, anyio.Lock()))
        for twin in self._answers.twins(case.image.identity.sha256):
            if self._is_hidden(twin):
                return Answer()
            if self._is_out(twin, case.job):
                raise Postponed
            found = self._answers.get(twin, case.job)
            is_final = found and self._standing(twin, case.job).is_settled
            if found and is_final and not found.is_spared:
                case.meter.usage += found.usage.as_a_duplicate
                return found
        return await _down_the_chain(steps, case, self._plan)

    async def _routed(self, case: Case) -> tuple[Case, str]:
        """A reading that fails is tried again by the next run: a fault of ours is not paid for."""
        read = await LocalStep(None).answer(case._replace(job=case.job._replace(kind="ocr")))
        if case.is_also_transcribed and reason_for(read, "ocr") == TEXT_IS_ENOUGH:
            case = case._replace(is_also_transcribed=False, transcription=read)
        if self._plan.fields and case.job.kind == "describe":
            return case, "fields"
        return case, reason_for(read, "ocr" if case.is_also_transcribed else case.job.kind)

    def _is_routed(self, case: Case, earlier: Answer | None) -> bool:
        """What a model has once said is never traded for a local answer."""
        is_paid = earlier and earlier.has_text and not is_local(earlier.revision)
        asks_a_model = isinstance(self._steps[case.job.kind][0], ModelStep)
        return self._plan.is_routed and asks_a_model and case.has_pixels and not is_paid


async def _spared(case: Case, model: Step) -> Answer:
    assert isinstance(model, ModelStep)
    answer, saved = (
        await LocalStep(None).answer(case),
        model.estimate(case, await case.image.facts()),
    )
    return replace(answer, revision=READER_REVISION, is_spared=True, saved_usd=saved)


async def _down_the_chain(steps: Sequence[Step], case: Case, plan: Plan) -> Answer:
    best: Answer | None = None
    stops: list[Stopped] = []
    for step in steps:
        try:
            answer = await step.answer(case)
        except BackendError as error:
            stops.append(Stopped(error.code, f"{step.name}: {error.message}"))
            continue
        if plan.fields and step.name == LOCAL and case.job.kind == "describe":
            may_pass = bool(best and best.failure and best.failure.retryable)
            answer = replace(answer, failure=Failure("invalid_fields", _NO_FIELDS, may_pass))
        if not answer.failure:
            return answer
        best = best if best and best.has_text else answer
    if not best or not best.failure:
        raise stops[0]
    # A backend that was out of reach tonight may answer tomorrow.
    return replace(best, failure=replace(best.failure, retryable=True)) if stops else best


def _no_worse_than(earlier: Answer | None, answer: Answer) -> Answer:
    """A failure never takes the place of whole text. It is noted beside it."""
    if not (answer.failure and earlier and earlier.has_text):
        return answer
    was_whole = earlier.stale or not earlier.failure
    # A newer reader that leaves lines out has found what the older one garbled or missed.
    is_better_reading = answer.failure.code == "unreadable_text" and earlier.backend == LOCAL
    if is_better_reading or (answer.has_text and not was_whole):
        return answer
    return replace(earlier, failure=answer.failure, stale=was_whole)
