"""What the single-image tools have in common while one of them runs."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

import anyio

from describe_batch.config import load_settings
from describe_batch.errors import ImageError, SetupError
from describe_batch.records import LOCAL, Answer, Question
from describe_batch.runs.runners.local import LocalImage, LocalRunner
from describe_batch.settings import TASKS, Settings
from describe_batch.sources.load import Loaded
from describe_batch.tools.envelope import (
    Envelope,
    errors_into,
    new_envelope,
    raw_output,
)
from describe_batch.tools.session import for_looking, session
from describe_batch.tools.sources import Source, recognised

_CANNOT_ANSWER = (
    "The local backend reads text but cannot answer a question. Configure a vision model: pass "
    "--backend and --model, add [backends.vision] to describe-batch.toml, or set VISION_BASE_URL, "
    "VISION_MODEL_ID and VISION_API_KEY."
)
_NOTHING_TO_SAY = (
    "no_text: the local backend found no text; a vision model could describe the image"
)
_FORMATS = ["PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIC", "SVG", "JPEG2000"]


class ToolCall:
    def __init__(self, envelope: Envelope, settings: Settings, include_source_ref: bool) -> None:
        self.envelope = envelope
        # Whoever asks again wants another try, not the failure that was stored.
        self.settings = replace(settings, retry_failed=True)
        self._include_source_ref = include_source_ref
        self._runner = LocalRunner(settings)

    def hold(self, loaded: Loaded) -> LocalImage:
        return LocalImage(loaded, self._runner)

    async def open(self, source: Source, one_of_several: bool = False) -> LocalImage:
        given = recognised(source)
        shown: dict[str, Any] = {
            "type": given.type,
            **dict.fromkeys(["mime_type", "width", "height", "size_bytes"]),
        }
        shown["source_ref"] = given.ref if self._include_source_ref else None
        if one_of_several:
            self.envelope["sources"].append(shown)
        else:
            self.envelope["source"] = shown
        try:
            image = self.hold(await given.load(self.settings))
            facts = await image.facts()
            await image.covered()
        except ImageError as error:
            if one_of_several:  # by its place, since names stay out of an envelope
                error.message = f"Image {len(self.envelope['sources'])}: {error.message}"
            raise
        kind = facts.format.lower().replace("svg", "svg+xml").replace("jpeg2000", "jp2")
        shown.update(
            mime_type=f"image/{kind}",
            width=facts.width,
            height=facts.height,
            size_bytes=facts.size_bytes,
        )
        return image

    def settings_to_answer(self, prompt: str | None, detail: str) -> Settings:
        looking = for_looking(self.settings, detail)
        if looking.describer == LOCAL and prompt:
            raise SetupError(_CANNOT_ANSWER)
        return looking

    async def look(
        self,
        image: LocalImage,
        question: Question,
        detail: str,
        include_raw: bool,
        region: dict[str, float] | None = None,
    ) -> Answer:
        check_choice("task", question.task, TASKS)
        looking = self.settings_to_answer(question.prompt, detail)
        async with session(looking) as opened:
            shares = {name: f"{share:.1%}" for name, share in (region or {}).items()}
            context = [region and opened.plan.prompts.fill("crop", **shares), looking.context]
            answer = await opened.answer(
                image, question._replace(context="\n".join(map(str, filter(None, context))) or None)
            )
        self.record(answer, include_raw)
        if not answer.text:
            self.envelope["warnings"].append(
                _NOTHING_TO_SAY if answer.backend == LOCAL else "blank: the image is blank"
            )
        return answer

    def record(self, answer: Answer, include_raw: bool) -> None:
        self.envelope["model"] = answer.model
        self.envelope["warnings"] += map(str, answer.warnings)
        if answer.failure:
            self.envelope["warnings"].append(f"{answer.failure.code}: {answer.failure.message}")
        if include_raw and answer.model:
            self.envelope["raw_model_output"] = raw_output(answer)


@asynccontextmanager
async def tool_call(
    name: str,
    task: str | None,
    settings: Settings | None,
    timeout: float | None,
    include_source_ref: bool,
) -> AsyncIterator[ToolCall]:
    settings = settings or load_settings()
    settings = replace(settings, timeout=timeout or settings.timeout)
    call = ToolCall(new_envelope(name, task), settings, include_source_ref)
    details: dict[str, dict[str, Any]] = {
        "TIMEOUT": {"timeout": settings.attempt_seconds},
        "IMAGE_TOO_LARGE": {"max_size_mb": settings.largest_file_mb},
        "UNSUPPORTED_FORMAT": {"supported": _FORMATS},
    }
    with errors_into(call.envelope, details), anyio.fail_after(timeout or None):
        yield call


def check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ImageError("invalid_input", f"The {name} must be one of: {', '.join(choices)}.")
