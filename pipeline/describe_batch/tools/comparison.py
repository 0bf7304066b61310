"""Compare images by measurement, and have a model sum them up."""

from functools import partial
from typing import Any

import anyio

from describe_batch.answering.tiled import TRUNCATED
from describe_batch.calls.budget import Meter
from describe_batch.calls.calls import Ask
from describe_batch.errors import CodedError, ImageError
from describe_batch.images.upload import whole
from describe_batch.records import Answer, Question
from describe_batch.runs.local import LocalImage, send_images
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
    transcripts = [await image.transcribe() for image in images]
    first = await anyio.to_thread.run_sync(next, images[0].picture.pages())
    differences, sentences = [], []
    for number, (image, transcript) in enumerate(zip(images[1:], transcripts[1:], strict=True), 2):
        page = await anyio.to_thread.run_sync(next, image.picture.pages())
        in_text = await anyio.to_thread.run_sync(list, text_differences(transcripts[0], transcript))
        in_pixels = await anyio.to_thread.run_sync(list, pixel_differences(first, page))
        prefix = f"Image {number}: " * (len(images) > 2)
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
    texts = [[text for text, _ in lines_of(transcript)] for transcript in transcripts]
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
    prompt = "\n\n".join(pieces)
    content = digest([image.identity.sha256 for image in images])
    job = session.plan.jobs(Question(prompt=prompt))["describe"]
    if cached := session.answers.get(content, job):
        return cached

    async def image_text() -> str:
        return "\n".join([page for image in images for page in (await image.transcribe()).pages])

    failure: CodedError = ImageError("internal_error", "No backend was asked.")
    for remote in filter(None, session.plan.chains["describe"]):
        encoded = [
            await anyio.to_thread.run_sync(whole, image.picture, remote.upload_limits)
            for image in images
        ]
        meter, sizes = Meter(), [(image.width, image.height) for image in encoded]
        send = partial(send_images, remote, encoded)
        ask = Ask(
            remote,
            "describe",
            prompts.system,
            prompt,
            sizes,
            send,
            image_text,
            meter,
            bool(question),
        )
        try:
            reply = await session.calls.ask(ask)
        except CodedError as error:
            failure = error
            continue
        cut_off = TRUNCATED if reply.finish == "length" else None
        answer = Answer(
            (reply.text,), cut_off, remote.backend.name, reply.model, job.revision, meter.usage
        )
        if not cut_off:
            session.answers.put(content, job, answer)
        return answer
    raise failure
