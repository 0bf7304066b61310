"""Compare images by measurement, and have a model sum them up."""

from functools import partial
from typing import Any

import anyio
from msgspec.structs import replace

from describe_batch.answering.prepare import Prepared
from describe_batch.answering.send import Pixels
from describe_batch.calls.budget import Meter
from describe_batch.document.model import text_of
from describe_batch.errors import CodedError, ImageError
from describe_batch.images.upload import whole
from describe_batch.privacy.pages import guarded
from describe_batch.records import Answer, Question
from describe_batch.runs.runners.local import LocalImage, send_images
from describe_batch.standing import prompts_revision
from describe_batch.text import digest
from describe_batch.tools.differences import lines_of, pixel_differences, text_differences
from describe_batch.tools.session import Session

_ATTENTION = {
    "general": "whatever matters most",
    "layout": "layout and position",
    "text": "the text",
    "colors": "colours",
    "changes": "what has changed",
}
FOCUSES = tuple(_ATTENTION)
_MAX_LISTED = 100


async def measured_comparison(images: list[LocalImage], focus: str) -> dict[str, Any]:
    readings = [await image.read() for image in images]
    first = await anyio.to_thread.run_sync(images[0].picture.first_page)
    differences, sentences = [], []
    for number, (image, reading) in enumerate(zip(images[1:], readings[1:], strict=True), 2):
        page = await anyio.to_thread.run_sync(image.picture.first_page)
        in_text = await anyio.to_thread.run_sync(list, text_differences(readings[0], reading))
        in_pixels = await anyio.to_thread.run_sync(list, pixel_differences(first, page))
        prefix = f"Image {number}: " if len(images) > 2 else ""
        listed = in_text if focus == "text" else in_text + in_pixels
        differences += [
            found | {"description": prefix + found["description"]} for found in listed[:_MAX_LISTED]
        ]
        counts = (
            f"differs from image 1 in {len(in_text)} line(s) of text "
            f"and {len(in_pixels)} region(s) of pixels"
        )
        sentences.append(
            f"Image {number} {counts if in_text or in_pixels else 'looks the same as image 1'}."
        )
    texts = [[text for text, _ in lines_of(reading)] for reading in readings]
    same = [text for text in dict.fromkeys(texts[0]) if all(text in other for other in texts)]
    return {
        "summary": " ".join(sentences),
        "differences": differences,
        "same_elements": same[:_MAX_LISTED],
    }


async def model_comparison(
    session: Session, images: list[LocalImage], question: str | None, focus: str
) -> Answer:
    prompts = session.plan.prompts
    pieces = [prompts.fill("compare", count=len(images), focus=_ATTENTION[focus])]
    pieces += [prompts.fill("question", prompt=question)] if question else []
    pieces += [prompts.fill("language", language=prompts.language)] if prompts.language else []
    prompt = session.plan.masking.text("\n\n".join(pieces))
    content = digest([image.identity.sha256 for image in images])
    job = session.plan.jobs(Question(prompt=prompt))["describe"]
    if cached := session.answers.get(content, job):
        return cached

    async def read_text() -> str:
        return "\n".join([text_of((await image.read()).pages) for image in images])

    failure: CodedError = ImageError("internal_error", "No backend was asked.")
    for remote in session.plan.remotes.values():
        encoded = [
            await anyio.to_thread.run_sync(whole, image.picture, remote.upload_limits)
            for image in images
        ]
        sizes = tuple((image.width, image.height) for image in encoded)
        prepared = Prepared("describe", prompts.system, prompt, sizes, bool(question))
        meter, pixels = Meter(), Pixels(partial(send_images, remote, encoded), read_text)
        try:
            answer = await session.sender.send(remote, prepared, pixels, meter, False)
        except CodedError as error:
            failure = error
            continue
        answer = guarded(answer, session.plan.masking)
        answer = replace(answer, revision=prompts_revision(job.task), usage=meter.usage)
        if not answer.failure:
            session.answers.put(content, job, answer)
        return answer
    raise failure
