"""Work out the jobs that the settings call for, and the key of each."""

from functools import cached_property, lru_cache

from describe_batch import reader
from describe_batch.errors import SetupError
from describe_batch.languages import language_name
from describe_batch.providers.caption import caption_model
from describe_batch.providers.choice import Remote, choose
from describe_batch.providers.http import HttpBackend
from describe_batch.providers.prompts import Prompts
from describe_batch.records import AnswerKind, Question
from describe_batch.settings import TASKS, Settings
from describe_batch.store.answers import Job
from describe_batch.text import digest


class Plan:
    """A key holds only what the user chose, so neither an upgrade nor a new path is paid for."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.chains = choose(settings)
        self.prompts = Prompts(
            settings.prompts_dir, settings.language and language_name(settings.language)
        )
        self.question = Question(settings.task, settings.prompt, settings.context)
        self.remotes = {
            remote.backend.name: remote
            for chain in self.chains.values()
            for remote in chain
            if remote
        }
        captions = None in self.chains.get("describe", ())
        self.caption_model = (
            caption_model(None if self.remotes else settings.model) if captions else None
        )
        # A change of the default would otherwise be a change of key.
        self._frames = {"max_frames": settings.max_frames} if settings.max_frames != 8 else {}
        self.local_ocr = Job(digest("ocr", "local", self._frames), "ocr", "", reader.REVISION)
        self.jobs = lru_cache(1024)(self._jobs)
        for name, remote in self.remotes.items():
            if settings.max_cost is not None and not remote.price:
                raise SetupError(
                    f"--max-cost needs a price, and none is known for {remote.backend.model} on "
                    f"{name}. Give --price-in and --price-out, in USD per million tokens."
                )

    @cached_property
    def notes(self) -> list[str]:
        asks_more = self.question != Question() or self.prompts.language not in (None, "English")
        if asks_more and self.chains.get("describe") == (None,):
            return [
                "The local backend ignores --task, --prompt, --context and --language; "
                "they need a vision model."
            ]
        return []

    @cached_property
    def revisions(self) -> set[str]:
        """Every revision that an answer made today could have. Any other is stale."""
        describing = {self._describe_revision(task) for task in TASKS}
        return {reader.REVISION, self.prompts.revision(None), *describing}

    def is_settled(self, job: Job, outcome: str | None, revision: str | None) -> bool:
        if outcome == "good":
            return revision == job.revision or not self.settings.refresh
        return outcome == "failed" and not self.settings.retry_failed

    async def aclose(self) -> None:
        for remote in self.remotes.values():
            if isinstance(remote.backend, HttpBackend):
                await remote.backend.aclose()

    def _jobs(self, question: Question) -> dict[AnswerKind, Job]:
        # Only the first of a chain is in the key, so adding a fallback redoes nothing.
        return {
            kind: self._ocr_job(chain[0])
            if kind == "ocr"
            else self._describe_job(chain[0], question)
            for kind, chain in self.chains.items()
        }

    def _ocr_job(self, remote: Remote | None) -> Job:
        if not remote:
            return self.local_ocr
        key = digest("ocr", remote.identity, self.prompts.overrides(None), self._frames)
        return Job(key, "ocr", "", self.prompts.revision(None))

    def _describe_job(self, remote: Remote | None, question: Question) -> Job:
        if not remote:
            return Job(
                digest("describe", "local", self.caption_model, self._frames),
                "describe",
                "",
                reader.REVISION,
            )
        overrides = self.prompts.overrides(question.task)
        key = digest(
            "describe", remote.identity, question, self.prompts.language, overrides, self._frames
        )
        return Job(key, "describe", digest(question), self._describe_revision(question.task))

    def _describe_revision(self, task: str) -> str:
        return f"{self.prompts.revision(task)}/{reader.REVISION}"
