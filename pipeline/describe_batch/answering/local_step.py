"""Answer a job on this machine: read the image, or describe what was read."""

from pathlib import PurePath

from msgspec.structs import replace

from describe_batch.answering.judge import judge
from describe_batch.answering.send import typical_answer
from describe_batch.answering.step import Case
from describe_batch.document.description import description_of, title_of
from describe_batch.document.model import WHOLE_PAGE, Block, Notice, Page, Reading
from describe_batch.faults import faults_as_failures
from describe_batch.providers.caption import Captions
from describe_batch.records import LOCAL, Answer, Failure
from describe_batch.standing import READER_REVISION

_LITTLE_TEXT_WORDS = 8
_LITTLE_TEXT_CHARS = 80
_LINES_LEFT_OUT = Failure("unreadable_text", "Some lines could not be read, and are left out.")
_SMALL_MODEL = Notice("small_model_caption", "the caption may be vague or wrong")


class LocalStep:
    name = LOCAL

    def __init__(self, captions: Captions | None) -> None:
        self._captions = captions

    async def answer(self, case: Case) -> Answer:
        with faults_as_failures():
            return await (self._read(case) if case.job.kind == "ocr" else self._described(case))

    async def _read(self, case: Case) -> Answer:
        known = case.transcription
        if known and known.pages is not None and known.revision == READER_REVISION:
            return known
        read = await case.image.read()
        failure = _LINES_LEFT_OUT if read.is_incomplete else None
        answer = Answer(read.pages, failure, LOCAL, revision=READER_REVISION)
        return replace(answer, warnings=read.warnings, sights=read.sights)

    async def _described(self, case: Case) -> Answer:
        read = await self._read(case)
        pages = read.pages or ()
        number = next((page.number for page in pages if page.blocks), 1)
        reading = Reading(pages, read.warnings)
        answer = _prose(description_of(reading), number)
        answer = replace(answer, warnings=read.warnings, title=title_of(reading))
        has_little_text = (
            len(read.text.split()) <= _LITTLE_TEXT_WORDS and len(read.text) < _LITTLE_TEXT_CHARS
        )
        if not (self._captions and has_little_text) or read.failure:
            return answer
        reply = await case.image.caption(self._captions)
        if reply is None or (verdict := judge(reply, "describe")).fault:
            return answer
        model = PurePath(self._captions.model)
        return replace(
            _prose(f"Caption by a small model: {verdict.text}", 1),
            model=model.name if model.is_absolute() else self._captions.model,
            warnings=(*read.warnings, _SMALL_MODEL),
        )


class SkippedLocalStep:
    """For a dry run, where nothing that costs money depends on the reading."""

    name = LOCAL

    async def answer(self, case: Case) -> Answer:
        return replace(typical_answer(), backend=LOCAL, revision=READER_REVISION)


def _prose(text: str, page: int) -> Answer:
    blocks = (Block("text", text, WHOLE_PAGE),) if text else ()
    return Answer((Page(page, blocks),), backend=LOCAL, revision=READER_REVISION)
