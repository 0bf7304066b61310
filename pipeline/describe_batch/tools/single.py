"""Tools for one image, or a few. None raises: each answers in the envelope."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import anyio

from describe_batch.document.model import Block
from describe_batch.errors import ImageError, SetupError
from describe_batch.images.decode import Picture
from describe_batch.images.guard import cropped
from describe_batch.languages import language_name
from describe_batch.records import LOCAL, Answer, Question
from describe_batch.settings import Settings
from describe_batch.sources.load import Loaded
from describe_batch.text import clean
from describe_batch.tools.call import check_choice, tool_call
from describe_batch.tools.comparison import FOCUSES, measured_comparison, model_comparison
from describe_batch.tools.differences import confidence_word
from describe_batch.tools.documents import for_each_picture, names_a_document
from describe_batch.tools.envelope import (
    Envelope,
    labelled_lists,
)
from describe_batch.tools.session import session
from describe_batch.tools.sources import Source

_WHOLE = 1 + 1e-9  # shares such as 0.7 and 0.3 need not add up exactly
_FOLLOWUP = {
    "tool": "vision_crop_analyze",
    "hint": "Look closer at a region that is small or unclear.",
}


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
    async with tool_call("vision_analyze", task, settings, timeout, include_source_ref) as call:
        check_choice("detail", detail, ("auto", "low", "high"))
        if names_a_document(image):
            each = partial(aask, prompt=prompt, task=task, detail=detail, settings=call.settings)
            await for_each_picture(call, image, "summary", each)
            return call.envelope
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
    async with tool_call(
        "vision_crop_analyze", task, settings, timeout, include_source_ref
    ) as call:
        whole = await call.open(image)
        if not (0 <= x < x + width <= _WHOLE and 0 <= y < y + height <= _WHOLE):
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
    async with tool_call(
        "vision_extract_text", None, settings, timeout, include_source_ref
    ) as call:
        try:
            language_name("en" if language == "auto" else language)
        except SetupError as error:
            raise ImageError("invalid_input", str(error)) from None
        if names_a_document(image):
            each = partial(aextract_text, preserve_layout=preserve_layout, settings=call.settings)
            await for_each_picture(call, image, "text", each)
            return call.envelope
        held = await call.open(image)
        answer = Answer(backend=LOCAL)
        if call.settings.transcriber != LOCAL:
            async with session(replace(call.settings, mode="ocr")) as opened:
                answer = await opened.answer(held, Question())
                first = opened.plan.chains["ocr"][0]
            if answer.backend != first.name:
                call.envelope["warnings"].append(
                    f"fallback: {first.name} failed, so {answer.backend} answered"
                )
        blocks: list[Block] = []
        if answer.backend == LOCAL:
            read = await held.read()
            answer = Answer(read.pages, warnings=read.warnings)
            blocks = [block for page in read.pages for block in page.blocks]
        call.record(answer, include_raw)
        call.envelope["result"] = {
            "text": answer.text if preserve_layout else " ".join(answer.text.split()),
            "blocks": [_listed(order, block) for order, block in enumerate(blocks, 1)],
            "layout_preserved": preserve_layout,
            "unclear_segments": list(
                dict.fromkeys(word for block in blocks for word in block.doubtful_words)
            )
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
    async with tool_call("vision_compare", None, settings, timeout, include_source_ref) as call:
        check_choice("focus", focus, FOCUSES)
        if not 2 <= len(images) <= call.settings.max_compared:
            raise ImageError(
                "invalid_input", f"Give 2 to {call.settings.max_compared} images to compare."
            )
        held = [await call.open(image, one_of_several=True) for image in images]
        looking = call.settings_to_answer(prompt, "high")
        result = call.envelope["result"] = await measured_comparison(held, focus)
        if looking.describer != LOCAL:
            async with session(looking) as opened:
                answer = await model_comparison(opened, held, prompt and clean(prompt), focus)
            call.record(answer, include_raw)
            result["summary"] = answer.text
    return call.envelope


async def ainspect(
    image: Source, *, include_source_ref: bool = False, settings: Settings | None = None
) -> Envelope:
    """An image's size, format and colour mode, with no model."""
    async with tool_call("vision_inspect", None, settings, None, include_source_ref) as call:
        picture = (await call.open(image)).picture
        await anyio.to_thread.run_sync(picture.first_page)  # a damaged file has a sound header
        source = call.envelope["source"] or {}
        call.envelope["result"] = {
            **{name: source[name] for name in ("width", "height", "mime_type", "size_bytes")},
            "format": picture.facts.format,
            "mode": picture.mode,
            "has_transparency": picture.has_transparency,
            "source_type": source["type"],
        }
    return call.envelope


def _listed(order: int, block: Block) -> dict[str, Any]:
    return {
        "order": order,
        "type": "text" if block.kind == "heading" else block.kind,
        "text": block.text,
        "confidence": confidence_word(block),
        "bbox_normalized": list(block.box or ()),
    }


def _cut(picture: Picture, x: float, y: float, width: float, height: float) -> bytes:
    page = picture.first_page()
    left, top = min(int(x * page.width), page.width - 1), min(int(y * page.height), page.height - 1)
    right = left + max(int(width * page.width + 1e-6), 1)
    bottom = top + max(int(height * page.height + 1e-6), 1)
    region = cropped(page, (left, top, min(right, page.width), min(bottom, page.height)))
    file = io.BytesIO()
    region.save(file, "PNG", compress_level=3)
    return file.getvalue()
