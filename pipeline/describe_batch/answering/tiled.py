"""Ask one backend about every tile of an image, keeping each tile's answer as it comes."""

from dataclasses import dataclass, replace

from describe_batch.answering.plan import Plan
from describe_batch.answering.runner import HeldImage
from describe_batch.calls.budget import Meter
from describe_batch.calls.calls import Ask, Calls
from describe_batch.errors import ImageError
from describe_batch.images.upload import Tile
from describe_batch.protocol import Reply, Request
from describe_batch.providers.choice import Remote
from describe_batch.providers.prompts import NO_TEXT
from describe_batch.records import Answer, Failure, Question
from describe_batch.store.answers import Answers, Job
from describe_batch.text import digest

TRUNCATED = Failure("truncated", "The answer was cut off at three times the token limit.")


@dataclass(frozen=True)
class Work:
    """One job on one image."""

    image: HeldImage
    job: Job
    question: Question
    ocr: Answer | None
    meter: Meter
    failed_before: bool


class TiledCalls:
    def __init__(self, plan: Plan, answers: Answers, calls: Calls) -> None:
        self._plan, self._answers, self._calls = plan, answers, calls

    async def answer(self, work: Work, remote: Remote) -> Answer:
        sha256 = work.image.identity.sha256
        tiles, warnings = await work.image.tiles(remote.upload_limits)
        pages = [""] * (tiles[-1].page + 1 if tiles else 0)
        failure, model = None, remote.backend.model
        for index, tile in enumerate(tiles):
            # Keyed by its place, so a fallback that cuts the same tiles redoes only those missing.
            job = work.job._replace(key=f"{work.job.key}/{digest(index, len(tiles), tile)}")
            part = self._answers.get(sha256, job) if len(tiles) > 1 else None
            if (
                not part
                or part.revision != job.revision
                or (part.failure and self._plan.settings.retry_failed)
            ):
                part = replace(await self._tile(work, remote, tiles, index), revision=job.revision)
                if len(tiles) > 1 and part.pages is not None:
                    self._answers.put(sha256, job, part)
            pages[tile.page] = "\n\n".join(filter(None, [pages[tile.page], part.text]))
            model = part.model or model
            if part.failure and not (failure and failure.retryable):
                where = f"Part {index + 1} of {len(tiles)}: " * (len(tiles) > 1)
                failure = replace(part.failure, message=where + part.failure.message)
        if failure and len(tiles) > 1 and not work.failed_before and failure.code == "refused":
            failure = replace(failure, retryable=True)  # filters often pass a tile the next time
        is_answered = any(pages) or not failure
        return Answer(
            tuple(pages) if is_answered else None,
            failure,
            remote.backend.name,
            model,
            warnings=tuple(warnings),
        )

    async def _tile(self, work: Work, remote: Remote, tiles: list[Tile], index: int) -> Answer:
        async def send(request: Request, halvings: int) -> Reply:
            return await work.image.send(remote, request, remote.upload_limits, index, halvings)

        async def image_text() -> str:
            return "\n".join((await work.image.transcribe()).pages)

        tile, prompts, part = tiles[index], self._plan.prompts, (index + 1, len(tiles))
        if work.job.kind == "ocr":
            prompt = prompts.transcription(part)
        else:
            prompt = prompts.description(work.question, _reference(work.ocr, tile), part)
        sizes = [(tile.width, tile.height)]
        ask = Ask(
            remote,
            work.job.kind,
            prompts.system,
            prompt,
            sizes,
            send,
            image_text,
            work.meter,
            bool(work.question.prompt),
            work.failed_before,
        )
        try:
            reply = await self._calls.ask(ask)
        except ImageError as error:
            return Answer(failure=Failure.of(error))
        text = "" if reply.text.lower().strip(" .") == NO_TEXT else reply.text
        return Answer((text,), TRUNCATED if reply.finish == "length" else None, model=reply.model)


def _reference(ocr: Answer | None, tile: Tile) -> str:
    """The lines of the transcription that are likely to be on this tile."""
    lines = "".join(((ocr and ocr.pages) or ())[tile.page : tile.page + 1]).splitlines()
    margin = 0.25 * (tile.bottom - tile.top)
    start, stop = (
        round(share * len(lines)) for share in (max(tile.top - margin, 0), tile.bottom + margin)
    )
    return "\n".join(lines[start:stop])
