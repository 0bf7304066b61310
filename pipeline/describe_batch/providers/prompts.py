"""Build prompts from the files in `prompts/`, and from the user's files of the same names."""

from importlib.resources import files
from pathlib import Path
from string import Template

from describe_batch.errors import SetupError
from describe_batch.records import Question
from describe_batch.text import digest, fenced
from describe_batch.urls import without_signatures

NO_TEXT = "[no text]"
_MAX_CONTEXT_CHARS, _MAX_REFERENCE_CHARS = 4000, 6000
_DATA_TAGS = ("context", "ocr")
_USED_TO_TRANSCRIBE = {"system", "transcribe", "part"}


class Prompts:
    def __init__(self, overrides: str | None, language: str | None) -> None:
        ours = _texts(Path(str(files("describe_batch") / "prompts")))
        theirs = _texts(Path(overrides)) if overrides else {}
        self._theirs = {name: text for name, text in theirs.items() if name in ours}
        if overrides and not self._theirs:
            names = ", ".join(f"{name}.md" for name in sorted(ours))
            raise SetupError(f"--prompts-dir has no prompt. Name its files like these: {names}.")
        self._texts = ours | self._theirs
        self._ours = ours
        self.language = language
        self.system = self._texts["system"]

    def revision(self, task: str | None) -> str:
        """Of our own prompts for a task (None for transcription). It marks answers as stale."""
        return digest(_used_for(task, self._ours))

    def overrides(self, task: str | None) -> dict[str, str]:
        """The user's prompts for a task, which are part of a job's key."""
        return _used_for(task, self._theirs)

    def fill(self, name: str, **values: object) -> str:
        return Template(self._texts[name]).safe_substitute(values)

    def transcription(self, part: tuple[int, int]) -> str:
        return "\n\n".join([self._texts["transcribe"], *self._part(part)])

    def description(
        self, question: Question, reference: str = "", part: tuple[int, int] = (1, 1)
    ) -> str:
        request = (
            self.fill("question", prompt=without_signatures(question.prompt))
            if question.prompt
            else self._texts["describe"]
        )
        pieces = [request, self._texts[f"tasks/{question.task}"], *self._part(part)]
        if question.context:
            said = without_signatures(question.context)[:_MAX_CONTEXT_CHARS]
            context = fenced("context", said, *_DATA_TAGS)
            pieces += [self._texts["context"], context]
        if reference:
            pieces += [
                self._texts["reference"],
                fenced("ocr", reference[:_MAX_REFERENCE_CHARS], *_DATA_TAGS),
            ]
        if self.language:
            pieces.append(self.fill("language", language=self.language))
        return "\n\n".join(pieces)

    def _part(self, part: tuple[int, int]) -> list[str]:
        number, count = part
        return [self.fill("part", number=number, count=count)] if count > 1 else []


def _used_for(task: str | None, texts: dict[str, str]) -> dict[str, str]:
    describing = {"system", "describe", "question", "reference", "context", "part", "language"}
    used = {*describing, f"tasks/{task}"} if task else _USED_TO_TRANSCRIBE
    return {name: text for name, text in texts.items() if name in used}


def _texts(folder: Path) -> dict[str, str]:
    try:
        return {
            path.relative_to(folder).with_suffix("").as_posix(): path.read_text("utf-8-sig").strip()
            for path in [*folder.glob("*.md"), *folder.glob("tasks/*.md")]
        }
    except UnicodeDecodeError:
        raise SetupError("A file in --prompts-dir is not UTF-8. Save it as UTF-8.") from None
