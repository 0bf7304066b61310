"""Ask one model about an image: once for a description, and tile by tile for a transcription."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import cast

import anyio
from msgspec.structs import replace

from describe_batch.answering import assemble
from describe_batch.answering.plan import Plan
from describe_batch.answering.prepare import Prepared, to_describe, to_transcribe
from describe_batch.answering.revealed import revealed_by
from describe_batch.answering.send import Pixels, Sender, typical_usage
from describe_batch.answering.step import Case
from describe_batch.calls.replay import Post, Replay
from describe_batch.document.model import WHOLE_PAGE, Page, text_of
from describe_batch.errors import ImageError, Postponed
from describe_batch.images.upload import Tile, UploadLimits
from describe_batch.privacy.pages import covers_of, guarded
from describe_batch.protocol import Reply, Request
from describe_batch.providers.choice import Remote
from describe_batch.providers.schemas import Key
from describe_batch.records import LOCAL, Answer, Failure, ImageFacts, Job, Question
from describe_batch.standing import READER_REVISION, Standing, prompts_revision, standing_of
from describe_batch.store.answers import Answers
from describe_batch.store.batches import Errand, Slot
from describe_batch.text import digest

_MOST_TRANSCRIBED_AT_ONCE = 20_000  # characters, by the local reading


class ModelStep:
    def __init__(
        self, remote: Remote, plan: Plan, sender: Sender, answers: Answers, post: Post | None
    ) -> None:
        self.name = remote.name
        self._remote, self._plan, self._sender = remote, plan, sender
        self._answers, self._post = answers, post

    async def answer(self, case: Case) -> Answer:
        is_transcriber = case.job.kind == "ocr" or self._also_transcribes(case)
        reading = await self._local_reading(case) if is_transcriber else ()
        errand = case.slot.errand if case.slot else await self._errand(case, reading)
        if not errand.tiles:
            return Answer((), None, self.name, self._remote.backend.model, errand.revision)
        replies, requests = [], self._prepared(case, errand)
        ask = self._kept if len(requests) > 1 else self._sent
        for index, request in enumerate(requests):
            with suppress(Postponed):  # the other tiles go into the same batch
                replies.append(await ask(case, errand, index, request))
        if len(replies) < len(requests):
            raise Postponed
        if case.transcription and self._plan.masking:  # a reply may have had it masked
            ocr = self._plan.jobs(self._plan.question).get("ocr")
            latest = ocr and self._answers.get(case.image.identity.sha256, ocr)
            case = case._replace(transcription=latest or case.transcription)
        assembled = partial(self._assembled, case, errand, replies, reading)
        # What has been paid for is kept, however the run ends. Later calls go out while a thread
        # works, and a kill then loses this reply too, so only the slow aligning of words gets one.
        with anyio.CancelScope(shield=True):
            answer = await anyio.to_thread.run_sync(assembled) if reading else assembled()
        failure = answer.failure
        if failure and failure.code == "refused" and len(requests) > 1 and not case.failed_before:
            failure = replace(failure, retryable=True)  # filters often pass a tile the next time
        return replace(
            answer,
            failure=failure,
            backend=self.name,
            model=answer.model or self._remote.backend.model,
            warnings=tuple(dict.fromkeys([*errand.warnings, *answer.warnings])),
            revision=errand.revision,
        )

    async def encode(self, case: Case) -> None:
        """Have the image make what would be sent. It keeps that."""
        await case.image.tiles(self._limits(case.job.kind == "describe"))

    def estimate(self, case: Case, facts: ImageFacts) -> float | None:
        """About what it would cost, from the image's size alone."""
        scale = min(self._remote.upload_limits.max_side / max(facts.width, facts.height), 1)
        width, height = (max(round(side * scale), 1) for side in (facts.width, facts.height))
        tiles = [Tile(0, 1, WHOLE_PAGE, width, height)]
        errand = Errand(case.job, False, tiles, [], True, self._keys(case, transcribes=False))
        return typical_usage(self._remote, self._prepared(case, errand)[0]).cost_usd

    def _also_transcribes(self, case: Case) -> bool:
        return case.is_also_transcribed and self._remote is self._plan.chains["ocr"][0]

    async def _local_reading(self, case: Case) -> Sequence[Page]:
        """For a batch it is stored, as the image may not be at hand when the reply comes."""
        sha256, job = case.image.identity.sha256, Job(case.job.key, "ocr", "").part(LOCAL)
        if self._plan.settings.dry_run:
            return ()
        if not case.has_pixels:
            return (self._answers.get(sha256, job) or Answer()).pages or ()
        pages = (await case.image.read()).pages
        if self._remote.tier == "batch":
            self._answers.put(sha256, job, Answer(pages, backend=LOCAL, revision=READER_REVISION))
        return pages

    async def _errand(self, case: Case, reading: Sequence[Page]) -> Errand:
        is_one_call = case.job.kind == "describe"
        tiles, warnings = await case.image.tiles(limits := self._limits(is_one_call))
        # With as many tiles as there can be, some may have been shrunk or left out.
        is_all_legible = len(tiles) < (limits.max_images or 0)
        is_short = len(text_of(reading)) <= _MOST_TRANSCRIBED_AT_ONCE
        transcribes = self._also_transcribes(case) and is_all_legible and is_short
        keys = self._keys(case, transcribes) if is_one_call else ()
        is_own, revision = bool(case.question.prompt), prompts_revision(case.job.task)
        fields = self._plan.fields.name if self._plan.fields and is_one_call else None
        return Errand(case.job, is_own, tiles, warnings, is_one_call, keys, revision, fields)

    def _limits(self, is_one_call: bool) -> UploadLimits:
        return self._remote.limits_of_one_call if is_one_call else self._remote.upload_limits

    def _keys(self, case: Case, transcribes: bool) -> tuple[Key, ...]:
        if self._plan.wants_prose:
            return ()
        read = case.transcription
        wanted: dict[Key, object] = {
            "title": True,
            "description": True,
            "fixes": read and read.backend == LOCAL and read.has_text,
            "transcription": transcribes,
            "fields": self._plan.fields,
        }
        return tuple(key for key, is_wanted in wanted.items() if is_wanted)

    def _prepared(self, case: Case, errand: Errand) -> list[Prepared]:
        plan, read = self._plan, case.transcription
        if case.job.kind == "ocr":
            return to_transcribe(plan.prompts, errand.tiles)
        task, *said = case.question
        question = Question(str(task), *(text and plan.masking.text(text) for text in said))
        pages = read.pages if read and read.has_text else None
        pages = () if case.is_also_transcribed else pages
        keys = cast(tuple[Key, ...], errand.keys)
        fields = plan.fields if "fields" in keys else None
        return [
            to_describe(plan.prompts, question, [errand.tiles[n] for n in own], pages, keys, fields)
            for own in _tiles_of_calls(errand)
        ]

    def _assembled(
        self, case: Case, errand: Errand, replies: list[Answer], reading: Sequence[Page]
    ) -> Answer:
        if case.job.kind == "ocr":
            return assemble.transcription(errand.tiles, replies, reading)
        first_page, own = errand.tiles[0].page_number, replies[0].transcription
        if own := own and assemble.accompanying(own, first_page, reading):
            warnings = tuple(dict.fromkeys([*errand.warnings, *own.warnings]))
            own = replace(own, warnings=warnings, revision=prompts_revision(None))
        read = None if own else case.transcription
        described = assemble.description(replies, first_page, read)
        return replace(described, transcription=own)

    async def _kept(self, case: Case, errand: Errand, index: int, prepared: Prepared) -> Answer:
        """Keyed by its place, so a fallback that cuts the same tiles redoes only those missing."""
        sha256, task = case.image.identity.sha256, case.job.task
        job = case.job.part(_place(errand, index))
        kept, wanted = self._answers.get(sha256, job), self._plan.settings
        if kept and standing_of(kept.state, task, wanted) is Standing.CURRENT:
            return kept
        answer = replace(await self._sent(case, errand, index, prepared), revision=errand.revision)
        if answer.pages is not None:
            self._answers.put(sha256, job, answer)
        self._answers.put_usage(sha256, case.job, case.meter.usage)
        return answer

    async def _sent(self, case: Case, errand: Errand, index: int, prepared: Prepared) -> Answer:
        async def upload(request: Request, halvings: int) -> Reply:
            return await case.image.send(remote, request, limits, tiles, halvings)

        async def read_text() -> str:
            return text_of((await case.image.read()).pages)

        remote, sha256 = self._remote, case.image.identity.sha256
        limits, tiles = self._limits(errand.is_one_call), _tiles_of_calls(errand)[index]
        slot = Slot(sha256, errand, f"{remote.key}/{_place(errand, index)}")
        if case.slot and len(errand.tiles) == 1 and case.slot.name.startswith(remote.key):
            slot = case.slot  # a whole page's name changes as its edges are stored as floats
        encode = partial(case.image.images, limits, tiles) if case.has_pixels else None
        pixels = Pixels(upload, read_text, Replay(self._post, slot, encode) if self._post else None)
        try:
            sent = await self._sender.send(remote, prepared, pixels, case.meter, case.failed_before)
        except ImageError as error:
            return Answer(failure=Failure.of(error))
        return guarded(sent, self._plan.masking, self._mask_reading(case, sent))

    def _mask_reading(self, case: Case, reply: Answer) -> set[str]:
        """Mask the secrets that the reply gives away in the stored reading, and return them."""
        masking, read = self._plan.masking, case.transcription
        if not (masking and read and read.pages):
            return set()
        secrets = revealed_by(reply, read.pages, masking)
        job = self._plan.jobs(self._plan.question).get("ocr")
        if job and secrets and (covers := covers_of(read.pages, masking, secrets)):
            sha256 = case.image.identity.sha256
            self._answers.put_masked(sha256, job, guarded(read, masking, secrets), covers)
        return secrets


def _tiles_of_calls(errand: Errand) -> list[list[int]]:
    numbers = list(range(len(errand.tiles)))
    return [numbers] if errand.is_one_call else [[number] for number in numbers]


def _place(errand: Errand, index: int) -> str:
    if errand.is_one_call and len(errand.tiles) > 1:
        return digest([tile.name for tile in errand.tiles])
    return digest(index, len(errand.tiles), errand.tiles[index].name)
