"""Work out the jobs that the settings call for, and the key of each."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from describe_batch.answering.fields import FieldSchema
from describe_batch.errors import SetupError
from describe_batch.languages import language_name
from describe_batch.privacy.masking import Masking
from describe_batch.providers.choice import Local, Remote, choose
from describe_batch.providers.http import HttpBackend
from describe_batch.providers.prompts import Prompts
from describe_batch.reader.packs import check_installed, packs_for
from describe_batch.records import LOCAL, AnswerKind, Job, Question
from describe_batch.settings import Settings
from describe_batch.text import digest

_FRAMES_OF_FORMAT_1 = 8


class Plan:
    """A key holds only what the user chose, so neither an upgrade nor a new path is paid for."""

    def __init__(self, settings: Settings, wants_prose: bool = False) -> None:
        """With `wants_prose`, a model is asked for a description alone, as plain text."""
        self.settings, self.masking = settings, Masking.of(settings)
        self.wants_prose = wants_prose
        self.chains = choose(settings, needs_keys=not settings.dry_run)
        self.fields = self._field_schema(settings.fields) if settings.fields else None
        transcriber, describer = (self.chains.get(kind, [None])[0] for kind in ("ocr", "describe"))
        self.shares_a_call = isinstance(describer, Remote) and describer is transcriber
        language = settings.language and language_name(settings.language)
        self.prompts = Prompts(settings.prompts_dir, language)
        self.question = Question(settings.task, settings.prompt, settings.context)
        links = [link for chain in self.chains.values() for link in chain]
        self.remotes = {link.name: link for link in links if isinstance(link, Remote)}
        self.is_routed = settings.route == "auto" and self.paid_jobs > 0
        named = {"ocr": settings.ocr_backend, "describe": settings.backend}
        self.keeps_paid = [kind for kind in self.chains if named[kind] is None]
        """The kinds of job for which nobody is named, so that a model's earlier answer stays."""
        # A change of the default would otherwise be a change of key.
        is_usual = settings.max_frames in (None, _FRAMES_OF_FORMAT_1)
        self._frames = {} if is_usual else {"max_frames": settings.max_frames}
        packs = packs_for(settings.ocr_languages or ())
        reads_here = (
            self.is_routed or "ocr" in self.chains or any(link.name == LOCAL for link in links)
        )
        check_installed(packs if reads_here else ())
        self._reading = self._frames | ({"languages": packs} if packs else {})
        self.jobs = lru_cache(1024)(self._jobs)
        for name, remote in self.remotes.items():
            if settings.max_cost is not None and not remote.price:
                raise SetupError(
                    f"--max-cost needs a price, and none is known for {remote.backend.model} on "
                    f"{name}. Give --price-in and --price-out, in USD per million tokens."
                )

    @property
    def paid_jobs(self) -> int:
        """How many calls an ordinary image takes."""
        if self.shares_a_call:
            return 1
        return sum(isinstance(chain[0], Remote) for chain in self.chains.values())

    def notes(self) -> Iterator[str]:
        describers = self.chains.get("describe", ())
        asks_more = self.question != Question() or self.prompts.language not in (None, "English")
        if asks_more and [link.name for link in describers] == [LOCAL]:
            yield (
                "The local backend ignores --task, --prompt, --context and --language; "
                "they need a vision model."
            )
        if self.settings.route == "auto" and not self.is_routed:
            yield "--route auto changes nothing unless --backend names a vision model."
        if self.fields and self.is_routed:
            yield "Only a model can fill --fields, so --route auto sends every image."
        elif asks_more and self.is_routed:
            yield (
                "With --route auto, --task, --prompt, --context and --language reach only the "
                "images that are sent."
            )

    async def aclose(self) -> None:
        for remote in self.remotes.values():
            if isinstance(remote.backend, HttpBackend):
                await remote.backend.aclose()

    def _field_schema(self, path: str) -> FieldSchema:
        schema = FieldSchema(Path(path))
        if not isinstance(self.chains.get("describe", [None])[0], Remote):
            raise SetupError(
                "--fields is filled by the model that describes. Name one with --backend and "
                "--model, in --mode both or describe."
            )
        return schema

    def _jobs(self, question: Question) -> dict[AnswerKind, Job]:
        # Only the first of a chain is in the key, so adding a fallback redoes nothing.
        return {
            kind: self._ocr_job(chain[0])
            if kind == "ocr"
            else self._describe_job(chain[0], question)
            for kind, chain in self.chains.items()
        }

    def _ocr_job(self, first: Remote | Local) -> Job:
        if isinstance(first, Local):
            return Job(digest("ocr", LOCAL, self._reading), "ocr", "")
        overrides = self.prompts.overrides(None)
        return Job(digest("ocr", first.identity, overrides, self._frames), "ocr", "")

    def _describe_job(self, first: Remote | Local, question: Question) -> Job:
        if isinstance(first, Local):
            key = digest("describe", LOCAL, first.captions and first.captions.model, self._reading)
            return Job(key, "describe", "", question.task)
        overrides, language = self.prompts.overrides(question.task), self.prompts.language
        chosen = self._frames | ({"fields": self.fields.schema} if self.fields else {})
        key = digest("describe", first.identity, question, language, overrides, chosen)
        return Job(key, "describe", digest(question), question.task)
