"""Answer the jobs of one image, going down the chain of backends, and record what comes of it."""

from dataclasses import replace
from pathlib import PurePath

from describe_batch.answering.plan import Plan
from describe_batch.answering.runner import HeldImage
from describe_batch.answering.tiled import TiledCalls, Work
from describe_batch.calls.budget import Meter
from describe_batch.calls.calls import Calls
from describe_batch.errors import (
    BackendError,
    DescribeBatchError,
    ImageError,
    Stopped,
    TransientError,
    scrub,
)
from describe_batch.providers.choice import LOCAL
from describe_batch.providers.judge import judge, near_misses
from describe_batch.records import Answer, AnswerKind, Failure, Question, Usage
from describe_batch.store.answers import Answers, Job, outcome_of

_LITTLE_TEXT_WORDS = 8


class Jobs:
    def __init__(self, plan: Plan, answers: Answers, calls: Calls) -> None:
        self._plan, self._answers = plan, answers
        self._tiled = TiledCalls(plan, answers, calls)

    def are_settled(self, sha256: str, question: Question) -> bool:
        jobs = self._plan.jobs(question).values()
        return all(self._is_settled(sha256, job, self._answers.get(sha256, job)) for job in jobs)

    async def answer(self, image: HeldImage, question: Question) -> dict[AnswerKind, Answer]:
        """Raises `Stopped` if no backend is left to ask; every other outcome is an answer."""
        found: dict[AnswerKind, Answer] = {}
        for kind, job in self._plan.jobs(question).items():
            found[kind] = await self._settle(image, job, question, found.get("ocr"))
        return found

    def _is_settled(self, sha256: str, job: Job, answer: Answer | None) -> bool:
        if answer is None:
            return False
        settled = self._plan.is_settled(job, outcome_of(answer), answer.revision)
        return settled or self._answers.has_failed_in_this_run(sha256, job)

    async def _settle(
        self, image: HeldImage, job: Job, question: Question, ocr: Answer | None
    ) -> Answer:
        sha256 = image.identity.sha256
        earlier = self._answers.get(sha256, job)
        if earlier and self._is_settled(sha256, job, earlier):
            return earlier
        paid_before = earlier.usage if earlier else Usage()
        meter = Meter(paid_before)
        try:
            self._answers.put_facts(sha256, await image.facts())
            answer = await self._down_the_chain(
                Work(image, job, question, ocr, meter, bool(earlier and earlier.failure))
            )
        except ImageError as error:
            answer = Answer(failure=Failure.of(error))
        except BaseException:
            if meter.usage != paid_before:  # what was paid stays counted
                self._answers.put(sha256, job, replace(earlier or Answer(), usage=meter.usage))
            raise
        answer = replace(answer, usage=meter.usage, revision=job.revision)
        if (
            answer.failure
            and earlier
            and earlier.text
            and (earlier.stale or not (earlier.failure and answer.text))
        ):
            is_older = earlier.stale or not earlier.failure
            answer = replace(earlier, failure=answer.failure, usage=meter.usage, stale=is_older)
        self._answers.put(sha256, job, answer)
        return answer

    async def _down_the_chain(self, work: Work) -> Answer:
        best: Answer | None = None
        stops: list[Stopped] = []
        for remote in self._plan.chains[work.job.kind]:
            name = remote.backend.name if remote else LOCAL
            try:
                answer = await (self._tiled.answer(work, remote) if remote else self._locally(work))
            except BackendError as error:
                stops.append(Stopped(error.code, f"{name}: {error.message}"))
                continue
            if work.ocr and remote and answer.text:
                answer = replace(
                    answer, warnings=(*answer.warnings, *near_misses(answer.text, work.ocr.text))
                )
            if not answer.failure:
                return answer
            best = best if best and best.text else answer
        if not best or not best.failure:
            raise stops[0]
        # A backend that was out of reach tonight may answer tomorrow.
        return replace(best, failure=replace(best.failure, retryable=True)) if stops else best

    async def _locally(self, work: Work) -> Answer:
        try:
            return await (
                self._transcribed(work.image) if work.job.kind == "ocr" else self._described(work)
            )
        except DescribeBatchError:
            raise
        except Exception as error:  # no image may stop the others
            raise TransientError(
                "internal_error", scrub(f"{type(error).__name__}: {error}")
            ) from error

    async def _transcribed(self, image: HeldImage) -> Answer:
        read = await image.transcribe()
        is_partial = read.incomplete and any(read.pages)
        failure = Failure("unreadable_text", "Some lines could not be read, and are left out.")
        return Answer(
            read.pages,
            failure if is_partial else None,
            LOCAL,
            warnings=read.warnings,
            heading=read.heading,
            summary=read.summary,
        )

    async def _described(self, work: Work) -> Answer:
        read = self._answers.get(work.image.identity.sha256, self._plan.local_ocr)
        if not read or read.pages is None or read.revision != work.job.revision:
            read = await self._transcribed(work.image)
        answer = Answer(
            (read.summary,), backend=LOCAL, warnings=read.warnings, heading=read.heading
        )
        model = self._plan.caption_model
        has_little_text = len(read.text.split()) <= _LITTLE_TEXT_WORDS and len(read.text) < 80
        if not (model and has_little_text) or any(
            w.startswith("unreadable_script") for w in read.warnings
        ):
            return answer
        reply = await work.image.caption(model)
        if reply is None or (verdict := judge(reply, "describe")).fault:
            return answer
        return replace(
            answer,
            pages=(f"Caption by a small model: {verdict.text}",),
            model=PurePath(model).name if PurePath(model).is_absolute() else model,
            warnings=(*read.warnings, "small_model_caption: the caption may be vague or wrong"),
        )
