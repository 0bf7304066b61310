"""Lay a model's fixes and then the user's corrections over answers, which stay as stored."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from cachetools import LRUCache
from msgspec.structs import replace

from describe_batch.document.doubts import DOUBTFUL_TEXT, READERS_DIFFER
from describe_batch.document.identifiers import bare
from describe_batch.document.model import Box, Notice, doubtful_words, text_of
from describe_batch.document.parse import unparsed
from describe_batch.document.replacing import Replacement, replaced
from describe_batch.outputs.fixes import fixed
from describe_batch.records import Answer, Correction
from describe_batch.standing import READER_REVISION
from describe_batch.store.answers import whole_answer
from describe_batch.store.corrections import Corrections
from describe_batch.store.database import Database
from describe_batch.store.masks import masking_of
from describe_batch.store.rows import JobState, StoredInput, stored_inputs

CORRECTION = "correction"
"""The backend of a description that the user wrote."""

_CONTENTS_KEPT = 1000


class Corrector:
    def __init__(self, database: Database) -> None:
        self.matched = set[int]()
        """The lines of the corrections that have changed anything so far."""
        self._db, self._corrections = database, Corrections(database)
        self._masking = masking_of(database)
        # A logo may be in thousands of documents, each with a correction of its own.
        self._done = LRUCache[object, StoredInput](_CONTENTS_KEPT)

    def inputs(self, run: int) -> Iterator[StoredInput]:
        """Every stored input in order, corrected."""
        return map(self.corrected, stored_inputs(self._db, run))

    def corrected(self, stored: StoredInput) -> StoredInput:
        if not (corrections := self._corrections.of(stored.sha256)):
            return fixed(self._db, stored, self._masking)
        key = stored.sha256, *((job.key, job.stand_in_key) for job in stored.jobs.values())
        if key not in self._done:
            self._done[key] = self._corrected(fixed(self._db, stored, self._masking), corrections)
        done = self._done[key]
        jobs = {
            kind: job._replace(is_first_use=stored.jobs.get(kind, job).is_first_use)
            for kind, job in done.jobs.items()
        }
        return stored._replace(jobs=jobs, is_corrected=done.is_corrected, is_hidden=done.is_hidden)

    def _corrected(self, stored: StoredInput, corrections: list[Correction]) -> StoredInput:
        sha256, matched = str(stored.sha256), set[int]()

        def with_words(job: JobState, key: str | None, known: Answer | None) -> Answer | None:
            answer = known if job.has_words or not key else whole_answer(self._db, sha256, key)
            return answer and _with_replacements(answer, corrections, matched)

        jobs = {
            kind: job._replace(
                answer=with_words(job, job.key, job.answer),
                stand_in=with_words(job, job.stand_in_key, job.stand_in),
                has_words=True,
            )
            for kind, job in stored.jobs.items()
        }
        matched.update(c.line for c in corrections if c.hide or c.description)
        if descriptions := [c.description for c in corrections if c.description]:
            job = jobs.get("describe") or JobState("", None, False)
            written = Answer((unparsed(descriptions[-1]),), None, CORRECTION, None, READER_REVISION)
            if was := job.answer:
                written = replace(written, usage=was.usage, fields=was.fields)
            jobs["describe"] = JobState(job.key, written, job.is_first_use, has_words=True)
        self.matched |= matched
        is_hidden = sha256 in self._corrections.hidden
        return stored._replace(jobs=jobs, is_corrected=bool(matched), is_hidden=is_hidden)


def _with_replacements(
    answer: Answer, corrections: Sequence[Correction], matched: set[int]
) -> Answer:
    """In their order, but of two for the same word the last wins. It adds to `matched`."""
    by_find = defaultdict[str, list[Correction]](list)
    for correction in (c for c in corrections if c.find):
        by_find[str(correction.find)].append(correction)
    pages, title, fields = answer.pages or (), answer.title, answer.fields
    effective = set[tuple[str | None, int | None, Box | None]]()
    for find, rivals in sorted(by_find.items(), key=lambda item: item[1][-1].line):
        for c in reversed({(c.page, c.box): c for c in rivals}.values()):
            before, replacement = (
                (pages, title, fields),
                Replacement(find, c.replace or "", c.page, c.box),
            )
            pages = replaced(pages, replacement)
            if not c.box:
                title = title and _in_values(title, replacement)
                fields = fields and json.dumps(
                    _in_values(json.loads(fields), replacement), ensure_ascii=False
                )
            if (pages, title, fields) != before:
                effective.add((find, c.page, c.box))
    if not effective:
        return answer
    for c in corrections:
        if effective & {(c.find, c.page, c.box), (c.find, None, None)}:
            matched.add(c.line)
    settled = set(doubtful_words(answer.pages or ())) - set(doubtful_words(pages))
    warnings = list[Notice]()
    for warning in answer.warnings:
        words = warning.detail.split()
        if warning.code == DOUBTFUL_TEXT:
            warning = Notice(warning.code, " ".join(word for word in words if word not in settled))
        is_settled = warning.code == READERS_DIFFER and {*map(bare, words)} & {*map(bare, settled)}
        if warning.detail and not is_settled:
            warnings.append(warning)
    return replace(answer, pages=pages, warnings=tuple(warnings), title=title, fields=fields)


def _in_values(value: Any, replacement: Replacement) -> Any:
    """Of a text, or of JSON."""
    if isinstance(value, dict):
        return {name: _in_values(item, replacement) for name, item in value.items()}
    if isinstance(value, list):
        return [_in_values(item, replacement) for item in value]
    if not isinstance(value, str):
        return value
    return text_of(replaced([unparsed(value)], replacement._replace(page=None)))
