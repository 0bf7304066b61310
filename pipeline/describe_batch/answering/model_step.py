"""Ask one model about every tile of an image, keeping each tile's answer as it comes."""

from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from describe_batch.answering.accept import assembled
from describe_batch.answering.judge import near_misses
from describe_batch.answering.prepare import Prepared, prepare
from describe_batch.answering.send import Pixels, Sender, typical_usage
from describe_batch.answering.step import Case
from describe_batch.calls.replay import Post, Replay
from describe_batch.document.model import WHOLE_PAGE, text_of
from describe_batch.errors import ImageError, Postponed
from describe_batch.images.upload import Tile
from describe_batch.privacy.masking import Masking
from describe_batch.privacy.pages import guarded
from describe_batch.protocol import Reply, Request
from describe_batch.providers.choice import Remote
from describe_batch.providers.prompts import Prompts
from describe_batch.records import Answer, Failure, ImageFacts, Question
from describe_batch.settings import Settings
from describe_batch.standing import Standing, prompts_revision, standing_of
from describe_batch.store.answers import Answers
from describe_batch.store.batches import Errand, Slot
from describe_batch.text import digest


class ModelStep:
    def __init__(
        self,
        remote: Remote,
        prompts: Prompts,
        sender: Sender,
        answers: Answers,
        settings: Settings,
        post: Post | None,
    ) -> None:
        self.name = remote.name
        self._remote, self._prompts, self._sender = remote, prompts, sender
        self._answers, self._redo, self._post = answers, settings, post
        self._masking = Masking.of(settings)

    async def answer(self, case: Case) -> Answer:
        tiles, warnings = await case.image.tiles(self._remote.upload_limits)
        transcription = (case.transcription and case.transcription.pages) or ()
        task, *said = case.question
        question = Question(str(task), *(text and self._masking.text(text) for text in said))
        requests = prepare(self._prompts, case.job.kind, question, tiles, transcription)
        errand = Errand(case.job, bool(case.question.prompt), tiles, warnings)
        replies, ask = [], self._kept if tiles[1:] else self._sent
        for index, request in enumerate(requests):
            with suppress(Postponed):  # the other tiles go into the same batch
                replies.append(await ask(case, errand, index, request))
        if len(replies) < len(requests):
            raise Postponed
        answer = assembled(case.job.kind, tiles, replies, self._remote)
        if transcription:
            warnings = [*warnings, *near_misses(answer.text, text_of(transcription))]
        failure = answer.failure
        if failure and failure.code == "refused" and tiles[1:] and not case.failed_before:
            failure = replace(failure, retryable=True)  # filters often pass a tile the next time
        revision = prompts_revision(case.job.task)
        notices = dict.fromkeys([*warnings, *(w for reply in replies for w in reply.warnings)])
        return replace(answer, failure=failure, warnings=tuple(notices), revision=revision)

    def estimate(self, case: Case, facts: ImageFacts) -> float | None:
        """About what it would cost, from the image's size alone."""
        scale = min(self._remote.upload_limits.max_side / max(facts.width, facts.height), 1)
        size = (max(round(side * scale), 1) for side in (facts.width, facts.height))
        pages = (case.transcription and case.transcription.pages) or ()
        tiles = [Tile(0, 1, WHOLE_PAGE, *size)]
        (request,) = prepare(self._prompts, case.job.kind, case.question, tiles, pages)
        return typical_usage(self._remote, request).cost_usd

    async def _kept(self, case: Case, errand: Errand, index: int, prepared: Prepared) -> Answer:
        """Keyed by its place, so a fallback that cuts the same tiles redoes only those missing."""
        sha256, task = case.image.identity.sha256, case.job.task
        job = case.job._replace(key=f"{case.job.key}/{_place(errand, index)}")
        kept = self._answers.get(sha256, job)
        if kept and standing_of(kept.outcome, kept.revision, task, self._redo) is Standing.CURRENT:
            return kept
        answer = await self._sent(case, errand, index, prepared)
        answer = replace(answer, revision=prompts_revision(task))
        if answer.pages is not None:
            self._answers.put(sha256, job, answer)
        self._answers.put_usage(sha256, case.job, case.meter.usage)
        return answer

    async def _sent(self, case: Case, errand: Errand, index: int, prepared: Prepared) -> Answer:
        async def upload(request: Request, halvings: int) -> Reply:
            return await case.image.send(remote, request, remote.upload_limits, index, halvings)

        async def read_text() -> str:
            return text_of((await case.image.read()).pages)

        remote, sha256 = self._remote, case.image.identity.sha256
        slot = Slot(sha256, errand, f"{remote.key}/{_place(errand, index)}")
        encode = partial(case.image.tile, remote.upload_limits, index) if case.has_pixels else None
        pixels = Pixels(upload, read_text, Replay(self._post, slot, encode) if self._post else None)
        try:
            sent = await self._sender.send(remote, prepared, pixels, case.meter, case.failed_before)
        except ImageError as error:
            return Answer(failure=Failure.of(error))
        return guarded(sent, self._masking)


def _place(errand: Errand, index: int) -> str:
    return digest(index, len(errand.tiles), errand.tiles[index].name)
