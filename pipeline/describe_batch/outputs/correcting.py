"""Lay the user's corrections over stored answers, which stay as they are."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from describe_batch.document.model import Block, Line, Notice, Page, Word, around
from describe_batch.document.parse import unparsed
from describe_batch.records import Answer, Correction
from describe_batch.standing import READER_REVISION
from describe_batch.store.rows import JobState, StoredInput

CORRECTION = "correction"
"""The backend of a description that the user wrote."""


def with_corrections(stored: StoredInput) -> tuple[StoredInput, set[int]]:
    """With the lines of the corrections that have changed anything."""
    jobs, matched = dict(stored.jobs), set[int]()
    for correction in stored.corrections:
        before = jobs
        jobs = {kind: _job(job, correction) for kind, job in jobs.items()}
        if correction.description:
            job = jobs.get("describe") or JobState("", None, False)
            written = Answer(
                (unparsed(correction.description),), None, CORRECTION, None, READER_REVISION
            )
            answer = replace(written, usage=job.answer.usage) if job.answer else written
            jobs = jobs | {"describe": JobState(job.key, answer, job.is_first_use)}
        if jobs != before or correction.hide or correction.description:
            matched.add(correction.line)
    return stored._replace(jobs=jobs), matched


def corrected(answer: Answer, corrections: Sequence[Correction]) -> Answer:
    if any(correction.hide for correction in corrections):
        return replace(answer, pages=())
    for correction in corrections:
        answer = _replaced(answer, correction)
    return answer


def _job(job: JobState, correction: Correction) -> JobState:
    answer, stand_in = (a and _replaced(a, correction) for a in (job.answer, job.stand_in))
    return job._replace(answer=answer, stand_in=stand_in)


def _replaced(answer: Answer, correction: Correction) -> Answer:
    if not correction.find or not answer.pages:
        return answer
    find, new = _pattern(correction.find), correction.replace or ""
    if not find.search(answer.text):
        return answer
    pages = tuple(
        Page(
            page.number,
            tuple(b for block in page.blocks if (b := _block(block, find, new)).text.strip()),
        )
        for page in answer.pages
    )
    settled = {*correction.find.split()}
    warnings = (
        Notice(
            w.code, " ".join(d for d in w.detail.split() if not (d in settled or find.search(d)))
        )
        if w.code == "doubtful_text"
        else w
        for w in answer.warnings
    )
    return replace(answer, pages=pages, warnings=tuple(w for w in warnings if w.detail))


def _pattern(find: str) -> re.Pattern[str]:
    """Whole words only, so that mending "rn" leaves "return" alone."""
    start, end = (edge.isalnum() and edge < "\u0e00" for edge in (find[0], find[-1]))
    words = r"[ \t]+".join(map(re.escape, find.split()))
    return re.compile(rf"(?<!{_LETTER})" * start + words + rf"(?!{_LETTER})" * end)


_LETTER = r"[^\W_\u0e00-\uffff]"


def _block(block: Block, find: re.Pattern[str], new: str) -> Block:
    if not find.search(block.text):
        return block
    written = new.replace("|", r"\|") if block.kind == "table" else new
    text = find.sub(lambda _: written, block.text)
    return replace(
        block,
        text=text,
        lines=tuple(Line(tuple(_cell(c, find, new) for c in line.cells)) for line in block.lines),
        doubtful_words=tuple(
            w
            for w in block.doubtful_words
            if w in text and not find.search(w) and w not in new.split()
        ),
    )


def _cell(words: tuple[Word, ...], find: re.Pattern[str], new: str) -> tuple[Word, ...]:
    count, done, place = find.pattern.count("[ \\t]+") + 1, list[Word](), 0
    while place < len(words):
        taken = words[place : place + count]
        text, found = find.subn(lambda _: new, " ".join(word.text for word in taken))
        box, spaces = around(word.box for word in taken), taken[0].spaces
        done += (
            [Word(piece, box, 0, 1 if n else spaces) for n, piece in enumerate(text.split())]
            if found
            else taken[:1]
        )
        place += count if found else 1
    return tuple(done)
