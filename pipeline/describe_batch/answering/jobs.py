"""Answer the jobs of one image, going down each job's chain, and record what comes of it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice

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
    SPARED,
    Standing,
    is_local,
    is_spared,
    standing_of,
)
from describe_batch.store.answers import Answers
from describe_batch.store.batches import Batches


class Jobs:
    def __init__(
        self, plan: Plan, answers: Answers, sender: Sender, post: Post | None = None
    ) -> None:
        self._plan, self._answers, self._sender, self._post = plan, answers, sender, post
        self._steps = {kind: self._steps_of(chain) for kind, chain in plan.chains.items()}

    def are_settled(self, sha256: str, jobs: Iterable[Job]) -> bool:
        return all(self._standing(sha256, job).is_settled for job in jobs)

    def are_out(self, sha256: str, jobs: Iterable[Job]) -> bool:
        """Whether the next of them is in a batch."""
        unsettled = (job for job in jobs if not self._standing(sha256, job).is_settled)
        return any(self._is_out(sha256, job) for job in islice(unsettled, 1))

    async def answer(
        self, image: HeldImage, question: Question, jobs: Iterable[Job] | None = None
    ) -> dict[AnswerKind, Answer]:
        """Raises `Stopped` if no backend is left to ask, or `Postponed`. All else is an answer."""
        found: dict[AnswerKind, Answer] = {}
        for job in self._plan.jobs(question).values() if jobs is None else jobs:
            case = Case(image, job, question, found.get("ocr"), Meter(), False)
            found[job.kind] = await self._settle(case)
        return found

    async def finish_batched(self, batches: Batches) -> None:
        """Answer the jobs whose replies are back, whether or not their images are still there."""
        ocr = self._plan.jobs(self._plan.question).get("ocr")
        for kind, (first, *_) in self._plan.chains.items():
            back = batches.answered(first.key) if isinstance(first, Remote) else ()
            for sha256, errand in (found for found in back if found[1].job.kind == kind):
                read = self._answers.get(sha256, ocr) if ocr and kind == "describe" else None
                image = AbsentImage(sha256, errand, self._answers.facts(sha256), read)
                question = Question(errand.job.task or "general", "?" * errand.has_own_prompt)
                with suppress(Postponed):
                    await self._settle(
                        Case(image, errand.job, question, read, Meter(), False, False)
                    )
                await anyio.lowlevel.checkpoint()

    def _steps_of(self, chain: Chain) -> list[Step]:
        plan, steps = self._plan, list[Step]()
        for link in chain:
            if isinstance(link, Remote):
                shared = self._sender, self._answers, plan.settings, self._post
                steps.append(ModelStep(link, plan.prompts, *shared))
            elif plan.settings.dry_run and link is chain[-1] and not plan.is_routed:
                steps.append(SkippedLocalStep())
            else:
                steps.append(LocalStep(None if plan.settings.dry_run else link.captions))
        return steps

    def _is_out(self, sha256: str, job: Job) -> bool:
        return bool(self._post and self._post.batches.is_out(sha256, job))

    def _standing(self, sha256: str, job: Job) -> Standing:
        outcome, revision = self._answers.state_of(sha256, job)
        if outcome not in (None, "good") and self._answers.has_failed_in_this_run(sha256, job):
            return Standing.CURRENT
        return standing_of(outcome, revision, job.task, self._plan.settings)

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
        reason = earlier.route_reason if earlier and not is_spared(earlier.revision) else None
        case = case._replace(
            meter=Meter(paid_before), failed_before=bool(earlier and earlier.failure)
        )
        try:
            with faults_as_failures():
                self._answers.put_facts(sha256, await case.image.facts())
                if self._plan.masking:
                    self._answers.put_covers(sha256, await case.image.covered())
                reason = await _route_reason(case) if is_routed else reason
                if is_routed and (reason == TEXT_IS_ENOUGH or standing is Standing.REREAD):
                    reason, answer = TEXT_IS_ENOUGH, await _spared(case, steps[0])
                else:
                    answer = await _down_the_chain(steps, case)
        except ImageError as error:
            answer = Answer(failure=Failure.of(error), revision=READER_REVISION)
        except BaseException:
            if case.meter.usage != paid_before:
                self._answers.put_usage(sha256, job, case.meter.usage)
            if reason and reason != (earlier and earlier.route_reason):
                self._answers.put_route_reason(sha256, job, reason)
            raise
        answer = replace(
            _no_worse_than(earlier, answer), usage=case.meter.usage, route_reason=reason
        )
        self._answers.put(sha256, job, answer)
        return answer

    def _is_routed(self, case: Case, earlier: Answer | None) -> bool:
        """What a model has once said is never traded for a local answer."""
        is_paid = earlier and earlier.has_text and not is_local(earlier.revision)
        asks_a_model = isinstance(self._steps[case.job.kind][0], ModelStep)
        return self._plan.is_routed and asks_a_model and case.has_pixels and not is_paid


async def _route_reason(case: Case) -> str:
    """A reading that fails is tried again by the next run: a fault of ours is not paid for."""
    read = await LocalStep(None).answer(case._replace(job=case.job._replace(kind="ocr")))
    return reason_for(read, case.job.kind)


async def _spared(case: Case, model: Step) -> Answer:
    assert isinstance(model, ModelStep)
    answer, saved = (
        await LocalStep(None).answer(case),
        model.estimate(case, await case.image.facts()),
    )
    return replace(answer, revision=READER_REVISION + SPARED, saved_usd=saved)


async def _down_the_chain(steps: Sequence[Step], case: Case) -> Answer:
    best: Answer | None = None
    stops: list[Stopped] = []
    for step in steps:
        try:
            answer = await step.answer(case)
        except BackendError as error:
            stops.append(Stopped(error.code, f"{step.name}: {error.message}"))
            continue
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
