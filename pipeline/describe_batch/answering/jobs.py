"""Answer the jobs of one image, going down each job's chain, and record what comes of it."""

from collections.abc import Sequence

from msgspec.structs import replace

from describe_batch.answering.image import HeldImage
from describe_batch.answering.local_step import LocalStep, SkippedLocalStep
from describe_batch.answering.model_step import ModelStep
from describe_batch.answering.plan import Plan
from describe_batch.answering.send import Sender
from describe_batch.answering.step import Case, Step
from describe_batch.calls.budget import Meter
from describe_batch.errors import BackendError, ImageError, Stopped
from describe_batch.providers.choice import Chain, Remote
from describe_batch.records import LOCAL, Answer, AnswerKind, Failure, Job, Question, Usage
from describe_batch.standing import READER_REVISION, Standing, standing_of
from describe_batch.store.answers import Answers


class Jobs:
    def __init__(self, plan: Plan, answers: Answers, sender: Sender) -> None:
        self._plan, self._answers, self._sender = plan, answers, sender
        self._steps = {kind: self._steps_of(chain) for kind, chain in plan.chains.items()}

    def are_settled(self, sha256: str, question: Question) -> bool:
        jobs = self._plan.jobs(question).values()
        return all(self._standing(sha256, job).is_settled for job in jobs)

    async def answer(self, image: HeldImage, question: Question) -> dict[AnswerKind, Answer]:
        """Raises `Stopped` if no backend is left to ask; every other outcome is an answer."""
        found: dict[AnswerKind, Answer] = {}
        for kind, job in self._plan.jobs(question).items():
            found[kind] = await self._settle(image, job, question, found.get("ocr"))
        return found

    def _steps_of(self, chain: Chain) -> list[Step]:
        plan, steps = self._plan, list[Step]()
        for link in chain:
            if isinstance(link, Remote):
                steps.append(
                    ModelStep(link, plan.prompts, self._sender, self._answers, plan.settings)
                )
            elif plan.settings.dry_run and link is chain[-1]:
                steps.append(SkippedLocalStep())
            else:
                steps.append(LocalStep(None if plan.settings.dry_run else link.captions))
        return steps

    def _standing(self, sha256: str, job: Job) -> Standing:
        outcome, revision = self._answers.state_of(sha256, job)
        if outcome not in (None, "good") and self._answers.has_failed_in_this_run(sha256, job):
            return Standing.CURRENT
        return standing_of(outcome, revision, job.task, self._plan.settings)

    async def _settle(
        self, image: HeldImage, job: Job, question: Question, transcription: Answer | None
    ) -> Answer:
        sha256, steps = image.identity.sha256, self._steps[job.kind]
        earlier = self._answers.get(sha256, job)
        standing = self._standing(sha256, job) if earlier else Standing.REDO
        if standing is Standing.REREAD:
            steps = [step for step in steps if step.name == LOCAL]
        if earlier and (standing.is_settled or not steps):
            return earlier
        paid_before = earlier.usage if earlier else Usage()
        meter, failed_before = Meter(paid_before), bool(earlier and earlier.failure)
        try:
            self._answers.put_facts(sha256, await image.facts())
            case = Case(image, job, question, transcription, meter, failed_before)
            answer = await _down_the_chain(steps, case)
        except ImageError as error:
            answer = Answer(failure=Failure.of(error), revision=READER_REVISION)
        except BaseException:
            if meter.usage != paid_before:
                self._answers.put_usage(sha256, job, meter.usage)
            raise
        answer = replace(_no_worse_than(earlier, answer), usage=meter.usage)
        self._answers.put(sha256, job, answer)
        return answer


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
