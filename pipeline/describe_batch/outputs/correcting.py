"""Lay the user's corrections over stored answers, which stay as they are."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from cachetools import LRUCache
from msgspec.structs import replace

from describe_batch.document.model import Box, Notice, doubtful_words
from describe_batch.document.parse import unparsed
from describe_batch.document.replacing import Replacement, replaced
from describe_batch.records import Answer, Correction
from describe_batch.standing import READER_REVISION
from describe_batch.store.answers import whole_answer
from describe_batch.store.corrections import Corrections
from describe_batch.store.database import Database
from describe_batch.store.rows import JobState, StoredInput, stored_inputs

CORRECTION = "correction"
"""The backend of a description that the user wrote."""

_CONTENTS_KEPT = 1000


class Corrector:
    def __init__(self, database: Database) -> None:
        self.matched = set[int]()
        """The lines of the corrections that have changed anything so far."""
        self._db, self._corrections = database, Corrections(database)
        # A logo may be in thousands of documents, each with a correction of its own.
        self._done = LRUCache[object, StoredInput](_CONTENTS_KEPT)

    def inputs(self, run: int) -> Iterator[StoredInput]:
        """Every stored input in order, corrected."""
        return map(self.corrected, stored_inputs(self._db, run))

    def corrected(self, stored: StoredInput) -> StoredInput:
        if not (corrections := self._corrections.of(stored.sha256)):
            return stored
        key = stored.sha256, *((job.key, job.stand_in_key) for job in stored.jobs.values())
        if key not in self._done:
            self._done[key] = self._corrected(stored, corrections)
        done = self._done[key]
        jobs = {
            kind: job._replace(is_first_use=stored.jobs.get(kind, job).is_first_use)
            for kind, job in done.jobs.items()
        }
        return stored._replace(jobs=jobs, is_corrected=done.is_corrected, is_hidden=done.is_hidden)

    def _corrected(self, stored: StoredInput, corrections: list[Correction]) -> StoredInput:
        sha256, matched = str(stored.sha256), set[int]()

        def with_words(key: str | None) -> Answer | None:
            answer = whole_answer(self._db, sha256, key) if key else None
            return answer and _with_replacements(answer, corrections, matched)

        jobs = {
            kind: job._replace(answer=with_words(job.key), stand_in=with_words(job.stand_in_key))
            for kind, job in stored.jobs.items()
        }
        matched.update(c.line for c in corrections if c.hide or c.description)
        if descriptions := [c.description for c in corrections if c.description]:
            job = jobs.get("describe") or JobState("", None, False)
            written = Answer((unparsed(descriptions[-1]),), None, CORRECTION, None, READER_REVISION)
            answer = replace(written, usage=job.answer.usage) if job.answer else written
            jobs["describe"] = JobState(job.key, answer, job.is_first_use)
        self.matched |= matched
        is_hidden = sha256 in self._corrections.hidden
        return stored._replace(jobs=jobs, is_corrected=bool(matched), is_hidden=is_hidden)


def corrected(answer: Answer, corrections: Sequence[Correction]) -> Answer:
    """`answer` has to have its words."""
    if any(correction.hide for correction in corrections):
        return replace(answer, pages=())
    return _with_replacements(answer, corrections, set())


def _with_replacements(
    answer: Answer, corrections: Sequence[Correction], matched: set[int]
) -> Answer:
    """In their order, but of two for the same word the last wins. It adds to `matched`."""
    by_find = defaultdict[str, list[Correction]](list)
    for correction in (c for c in corrections if c.find):
        by_find[str(correction.find)].append(correction)
    pages = answer.pages or ()
    effective = set[tuple[str | None, int | None, Box | None]]()
    for find, rivals in sorted(by_find.items(), key=lambda item: item[1][-1].line):
        for c in reversed({(c.page, c.box): c for c in rivals}.values()):
            before = pages
            pages = replaced(pages, Replacement(find, c.replace or "", c.page, c.box))
            if pages != before:
                effective.add((find, c.page, c.box))
    if not effective:
        return answer
    for c in corrections:
        if effective & {(c.find, c.page, c.box), (c.find, None, None)}:
            matched.add(c.line)
    settled = set(doubtful_words(answer.pages or ())) - set(doubtful_words(pages))
    warnings = list[Notice]()
    for warning in answer.warnings:
        if warning.code == "doubtful_text":
            left = (word for word in warning.detail.split() if word not in settled)
            warning = Notice(warning.code, " ".join(left))
        if warning.detail:
            warnings.append(warning)
    return replace(answer, pages=pages, warnings=tuple(warnings))
