"""Tools for one image, or a few. None raises: each answers in the envelope."""

import io
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

import anyio

from describe_batch.agent.comparison import FOCUSES, measured_comparison, model_comparison
from describe_batch.agent.differences import confidence_word
from describe_batch.agent.envelope import (
    Envelope,
    errors_into,
    labelled_lists,
    new_envelope,
    raw_output,
)
from describe_batch.agent.session import for_looking, session
from describe_batch.agent.sources import Source, recognised
from describe_batch.backends.choice import LOCAL
from describe_batch.config import load_settings
from describe_batch.engine.local import LocalImage, LocalRunner
from describe_batch.errors import ImageError, SetupError
from describe_batch.images.decode import Picture
from describe_batch.inputs.load import Loaded
from describe_batch.languages import language_name
from describe_batch.records import Answer, Question
from describe_batch.settings import TASKS, Settings
from describe_batch.text import clean

_CANNOT_ANSWER = (
    "The local backend reads text but cannot answer a question. Configure a vision model: pass "
    "--backend and --model, add [backends.vision] to describe-batch.toml, or set VISION_BASE_URL, "
    "VISION_MODEL_ID and VISION_API_KEY."
)
_NOTHING_TO_SAY = (
    "no_text: the local backend found no text; a vision model could describe the image"
)
_FOLLOWUP = {
    "tool": "vision_crop_analyze",
    "hint": "Look closer at a region that is small or unclear.",
}
_FORMATS = ["PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIC", "SVG"]


async def aask(
    image: Source,
    prompt: str | None = None,
    *,
    task: str = "general",
    detail: str = "auto",
    timeout: float | None = None,
    include_raw: bool = False,
    include_source_ref: bool = False,
    settings: Settings | None = None,
) -> Envelope:
    """Describe an image, or answer `prompt` about it. `timeout` is in seconds, for it all."""
    async with _tool("vision_analyze", task, settings, timeout, include_source_ref) as call:
        _choose("detail", detail, ("auto", "low", "high"))
        answer = await call.look(
            await call.open(image), Question(task, prompt), detail, include_raw
        )
        call.envelope["result"] = {
            "summary": answer.text,
            **labelled_lists(answer.text),
            "suggested_followups": [dict(_FOLLOWUP)],
        }
    return call.envelope


async def acrop(
    image: Source,
    x: float,
    y: float,
    width: float,
    height: float,
    prompt: str | None = None,
    *,
    task: str = "general",
    timeout: float | None = None,
    include_raw: bool = False,
    include_source_ref: bool = False,
    settings: Settings | None = None,
) -> Envelope:
    """Like `ask`, for a region of the full-size image, given as shares of it from the top left."""
    async with _tool("vision_crop_analyze", task, settings, timeout, include_source_ref) as call:
        whole = await call.open(image)
        if not (
            x >= 0
            and y >= 0
            and width > 0
            and height > 0
            and max(x + width, y + height) <= 1 + 1e-9
        ):
            raise ImageError("invalid_input", "The region must have a size and lie within 0 to 1.")
        data = await anyio.to_thread.run_sync(_cut, whole.picture, x, y, width, height)
        region = {"x": x, "y": y, "width": width, "height": height}
        answer = await call.look(
            call.hold(Loaded.of(data)), Question(task, prompt), "high", include_raw, region
        )
        observations = labelled_lists(answer.text)["observations"]
        call.envelope["result"] = {
            "crop": region,
            "summary": answer.text,
            "observations": observations,
        }
    return call.envelope


async def aextract_text(
    image: Source,
    *,
    language: str = "auto",
    preserve_layout: bool = True,
    timeout: float | None = None,
    include_raw: bool = False,
    include_source_ref: bool = False,
    settings: Settings | None = None,
) -> Envelope:
    """Transcribe an image. Blocks with boxes come from the local reader, which measures them."""
    async with _tool("vision_extract_text", None, settings, timeout, include_source_ref) as call:
        try:
            language_name("en" if language == "auto" else language)
        except SetupError as error:
            raise ImageError("invalid_input", str(error)) from None
        held = await call.open(image)
        answer = Answer(backend=LOCAL)
        if call.settings.ocr_backend != LOCAL:
            async with session(replace(call.settings, mode="ocr")) as opened:
                answer = await opened.answer(held, Question())
                first = opened.plan.chains["ocr"][0]
            if first and answer.backend != first.backend.name:
                call.envelope["warnings"].append(
                    f"fallback: {first.backend.name} failed, so {answer.backend} answered"
                )
        blocks = []
        if answer.backend == LOCAL:
            read = await held.transcribe()
            answer = Answer(read.pages, warnings=read.warnings)
            blocks = [
                {
                    "order": order,
                    "type": block.kind,
                    "text": block.text,
                    "confidence": confidence_word(block.confidence),
                    "bbox_normalized": list(block.box),
                }
                for order, block in enumerate(read.blocks, 1)
            ]
        call.record(answer, include_raw)
        doubts = [
            w.partition(": ")[2].split(" and ")[0].split()
            for w in answer.warnings
            if w.startswith("doubtful_text")
        ]
        call.envelope["result"] = {
            "text": answer.text if preserve_layout else " ".join(answer.text.split()),
            "blocks": blocks,
            "layout_preserved": preserve_layout,
            "unclear_segments": [word for words in doubts for word in words]
            + re.findall(r".*\[(?:illegible|unclear)\].*", answer.text),
        }
    return call.envelope


async def acompare(
    images: Sequence[Source],
    prompt: str | None = None,
    *,
    focus: str = "general",
    timeout: float | None = None,
    include_raw: bool = False,
    include_source_ref: bool = False,
    settings: Settings | None = None,
) -> Envelope:
    """Compare each of two to four images with the first. A vision model adds the summary."""
    async with _tool("vision_compare", None, settings, timeout, include_source_ref) as call:
        _choose("focus", focus, FOCUSES)
        if not 2 <= len(images) <= call.settings.max_compared:
            raise ImageError(
                "invalid_input", f"Give 2 to {call.settings.max_compared} images to compare."
            )
        held = [await call.open(image, one_of_several=True) for image in images]
        looking = for_looking(call.settings, "high")
        if looking.backend == LOCAL and prompt:
            raise SetupError(_CANNOT_ANSWER)
        result = call.envelope["result"] = await measured_comparison(held, focus)
        if looking.backend != LOCAL:
            async with session(looking) as opened:
                answer = await model_comparison(opened, held, prompt and clean(prompt), focus)
            call.record(answer, include_raw)
            result["summary"] = answer.text
    return call.envelope


async def ainspect(
    image: Source, *, include_source_ref: bool = False, settings: Settings | None = None
) -> Envelope:
    """An image's size, format and colour mode, with no model."""
    async with _tool("vision_inspect", None, settings, None, include_source_ref) as call:
        picture = (await call.open(image)).picture
        await anyio.to_thread.run_sync(next, picture.pages())  # a damaged file has a sound header
        source = call.envelope["source"] or {}
        call.envelope["result"] = {
            **{name: source[name] for name in ("width", "height", "mime_type", "size_bytes")},
            "format": picture.facts.format,
            "mode": picture.mode,
            "has_transparency": picture.has_transparency,
            "source_type": source["type"],
        }
    return call.envelope


class _ToolCall:
    """What the tools have in common while one of them runs."""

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
        image = self.hold(await given.load(self.settings))
        facts = await image.facts()
        kind = facts.format.lower().replace("svg", "svg+xml")
        shown.update(
            mime_type=f"image/{kind}",
            width=facts.width,
            height=facts.height,
            size_bytes=facts.size_bytes,
        )
        return image

    async def look(
        self,
        image: LocalImage,
        question: Question,
        detail: str,
        include_raw: bool,
        region: dict[str, float] | None = None,
    ) -> Answer:
        _choose("task", question.task, TASKS)
        looking = for_looking(self.settings, detail)
        if looking.backend == LOCAL and question.prompt:
            raise SetupError(_CANNOT_ANSWER)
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
        self.envelope["warnings"] += answer.warnings
        if answer.failure:
            self.envelope["warnings"].append(f"{answer.failure.code}: {answer.failure.message}")
        if include_raw and answer.model:
            self.envelope["raw_model_output"] = raw_output(answer)


@asynccontextmanager
async def _tool(
    name: str,
    task: str | None,
    settings: Settings | None,
    timeout: float | None,
    include_source_ref: bool,
) -> AsyncIterator[_ToolCall]:
    settings = settings or load_settings()
    settings = replace(settings, timeout=timeout or settings.timeout)
    call = _ToolCall(new_envelope(name, task), settings, include_source_ref)
    details: dict[str, dict[str, Any]] = {
        "TIMEOUT": {"timeout": settings.timeout},
        "IMAGE_TOO_LARGE": {"max_size_mb": settings.max_file_mb},
        "UNSUPPORTED_FORMAT": {"supported": _FORMATS},
    }
    with errors_into(call.envelope, details), anyio.fail_after(timeout or None):
        yield call


def _choose(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ImageError("invalid_input", f"The {name} must be one of: {', '.join(choices)}.")


def _cut(picture: Picture, x: float, y: float, width: float, height: float) -> bytes:
    page = next(picture.pages())
    left, top = min(int(x * page.width), page.width - 1), min(int(y * page.height), page.height - 1)
    right = left + max(int(width * page.width + 1e-6), 1)
    bottom = top + max(int(height * page.height + 1e-6), 1)
    region, file = (
        page.crop((left, top, min(right, page.width), min(bottom, page.height))),
        io.BytesIO(),
    )
    region.info = {}
    region.save(file, "PNG", compress_level=3)
    return file.getvalue()
