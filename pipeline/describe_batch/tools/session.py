"""A run's jobs, calls and cache, set up for a few images instead of a batch."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

import anyio
from msgspec import structs

from describe_batch.answering.jobs import Jobs
from describe_batch.answering.plan import Plan
from describe_batch.answering.send import LiveSender, Sender
from describe_batch.calls.calls import Calls
from describe_batch.errors import ImageError, TransientError
from describe_batch.records import LOCAL, Answer, Question
from describe_batch.runs.runners.local import LocalImage
from describe_batch.settings import Settings, cache_folder
from describe_batch.store.answers import Answers
from describe_batch.store.file import sharing
from describe_batch.store.history import Ledger
from describe_batch.text import digest

VISION_ROLE = "vision"


@dataclass(frozen=True)
class Session:
    plan: Plan
    sender: Sender
    answers: Answers

    async def answer(self, image: LocalImage, question: Question) -> Answer:
        """The jobs' text as one answer. It has a failure only if that text is incomplete."""
        found = await Jobs(self.plan, self.answers, self.sender).answer(image, question)
        last = list(found.values())[-1]
        if last.failure and not any(answer.has_text for answer in found.values()):
            kind = TransientError if last.failure.retryable else ImageError
            raise kind(last.failure.code, last.failure.message)
        pages = (page for answer in reversed(found.values()) for page in answer.pages or ())
        return structs.replace(last, pages=tuple(pages))


@asynccontextmanager
async def session(settings: Settings, cached: bool = True) -> AsyncIterator[Session]:
    # Somebody is waiting for this answer, and has asked for it from this backend.
    at_once = replace(settings, dry_run=False, tier="standard", wait=False, route="all")
    plan = Plan(replace(at_once, reread=True, fields=None), wants_prose=True)
    # Every project of a user shares this cache, and the same model name may mean another model.
    servers = digest([remote.entry.base_url for remote in plan.remotes.values()])
    cached = cached and not plan.masking  # the cache may have what was read unmasked
    try:
        with sharing(cache_folder() / "answers" / servers if cached else None) as database:
            sender = LiveSender(Calls(settings, lambda cost: None), Ledger(database))
            yield Session(plan, sender, Answers(database, 0))
    finally:
        with anyio.CancelScope(shield=True):
            await plan.aclose()


def for_looking(settings: Settings, detail: str = "auto") -> Settings:
    """Settings whose describer is the chosen backend, or else the vision role."""
    if (
        settings.describer == LOCAL
        and VISION_ROLE in settings.backends
        and not settings.block_images
    ):
        settings = replace(settings, backend=VISION_ROLE)
    entry = settings.backends.get(str(settings.describer))
    if entry and entry.detail and detail != "auto":
        settings = replace(
            settings,
            backends={**settings.backends, str(settings.describer): replace(entry, detail=detail)},
        )
    return describing_with(settings)


def describing_with(settings: Settings) -> Settings:
    """A model quotes the text itself; the local backend's summary needs the transcription too."""
    return replace(
        settings,
        mode="both" if settings.describer == LOCAL else "describe",
        ocr_backend=LOCAL,
        ocr_fallback=(),
    )
