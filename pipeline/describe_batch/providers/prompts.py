"""Build prompts from the files in `prompts/`, and from the user's files of the same names."""

import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import NamedTuple

from describe_batch.errors import SetupError
from describe_batch.providers.schemas import Key
from describe_batch.providers.wire import Json
from describe_batch.records import Question
from describe_batch.text import digest, fenced
from describe_batch.urls import without_signatures

NO_TEXT = "[no text]"
_MAX_CONTEXT_CHARS = 4000
_MAX_REFERENCE_CHARS = 12_000
_MAX_DOUBTS = 60
_DATA_TAGS = ("context", "ocr", "doubtful")
_USED_TO_TRANSCRIBE = {"system", "transcribe", "part"}
_USED_ELSEWHERE = {"transcribe", "compare", "crop"}


class Reference(NamedTuple):
    """What a describer is told of the transcription that is stored beside its answer."""

    text: str = ""
    doubtful: Sequence[str] = ()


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

    def transcription(self, number: int, count: int) -> str:
        """For one of so many tiles."""
        part = [self.fill("part", number=number, count=count)] if count > 1 else []
        return "\n\n".join([self._texts["transcribe"], *part])

    def description(
        self, question: Question, reference: Reference | None, places: Sequence[str]
    ) -> str:
        """`places` says where each of the request's images is from."""
        request = (
            self.fill("question", prompt=without_signatures(question.prompt))
            if question.prompt
            else self._texts["describe"]
        )
        pieces = [request, self._texts[f"tasks/{question.task}"]]
        if not question.prompt:
            pieces.append(self._texts["transcribed" if reference else "quoting"])
        if len(places) > 1:
            pieces.append(self.fill("parts", count=len(places), places="; ".join(places)))
        if question.context:
            said = without_signatures(question.context)[:_MAX_CONTEXT_CHARS]
            pieces += [self._texts["context"], fenced("context", said, *_DATA_TAGS)]
        if reference and reference.text:
            shown = reference.text[:_MAX_REFERENCE_CHARS]
            pieces += [self._texts["reference"], fenced("ocr", shown, *_DATA_TAGS)]
            if doubts := [word for word in reference.doubtful if word in shown][:_MAX_DOUBTS]:
                listed = fenced("doubtful", "\n".join(doubts), *_DATA_TAGS)
                pieces += [self._texts["doubtful"], listed]
        if self.language:
            pieces.append(self.fill("language", language=self.language))
        return "\n\n".join(pieces)

    def reply(self, keys: Sequence[Key], fields: Json | None) -> str:
        """How to answer: as an object with these keys."""
        values = {"transcribe": self._texts["transcribe"], "schema": json.dumps(fields)}
        lines = (f"- {self.fill(f'keys/{key}', **values)}" for key in keys)
        return "\n".join([self._texts["reply"], *lines])


def _used_for(task: str | None, texts: dict[str, str]) -> dict[str, str]:
    others = {name for name in texts if name.startswith("tasks/") and name != f"tasks/{task}"}
    used = texts.keys() - others - _USED_ELSEWHERE if task else _USED_TO_TRANSCRIBE
    return {name: text for name, text in texts.items() if name in used}


def _texts(folder: Path) -> dict[str, str]:
    try:
        return {
            path.relative_to(folder).with_suffix("").as_posix(): path.read_text("utf-8-sig").strip()
            for path in [*folder.glob("*.md"), *folder.glob("*/*.md")]
        }
    except UnicodeDecodeError:
        raise SetupError("A file in --prompts-dir is not UTF-8. Save it as UTF-8.") from None
