"""Compose an input's result row from the state of its jobs."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from msgspec.structs import replace

from describe_batch.document.model import Notice, doubtful_words
from describe_batch.errors import NOTES
from describe_batch.privacy.pages import SECRET_FOUND, kinds_in
from describe_batch.records import LOCAL, Answer, AnswerKind, Failure, Status, Usage
from describe_batch.settings import RedoSettings
from describe_batch.standing import Standing, standing_of
from describe_batch.store.answers import whole_answer
from describe_batch.store.database import Database
from describe_batch.store.rows import JobState, StoredInput

SCHEMA_VERSION = 1
_NO_TEXT_NOTE = (
    "No text was found. To have pictures described, choose a vision model with --backend and "
    "--model, or a caption model with --model alone."
)
_BLANK_NOTE = "The image is blank, or has nothing that this mode reports."
_HIDDEN_NOTE = "A correction hides this image."
_BROKEN_LINK_NOTE = "Correct the link in the document, or put the picture where it leads."
_PENDING_NOTE = "Not answered yet. Run the same command again."
_NOTHING_REDONE = RedoSettings(route="auto")
_DECODING = {"empty_file", "unsupported_format", "missing_extra", "corrupt_image", "too_large"}


class Shown(NamedTuple):
    """An answer whose text is in the row, and the key that it is stored under."""

    key: str
    answer: Answer
    is_stand_in: bool = False
    has_words: bool = False


class Composed(NamedTuple):
    result: dict[str, Any]
    failure: dict[str, Any] | None
    shown: dict[AnswerKind, Shown]


def compose(stored: StoredInput) -> Composed:
    if stored.is_hidden:
        stored = _hidden(stored)
    shown = {kind: found for kind, job in stored.jobs.items() if (found := shown_of(job))}
    stage, failure = _first_failure(stored)
    status = _status(stored, shown, failure)
    shown = shown if status in ("ok", "partial") else {}
    failure = failure if status != "empty" else None
    ocr, description = (
        shown[kind].answer.text or None if kind in shown else None for kind in ("ocr", "describe")
    )
    tried = {
        kind: shown[kind].answer if kind in shown else job.answer or Answer()
        for kind, job in stored.jobs.items()
    }
    describer = tried.get("describe", Answer())
    usage = sum((_usage(job, shown.get(kind)) for kind, job in stored.jobs.items()), Usage())
    outdated = any(
        _is_stale(found, stored.task if kind == "describe" else None)
        for kind, found in shown.items()
    )
    facts = stored.facts
    result = {
        "schema_version": SCHEMA_VERSION,
        "id": stored.id,
        "source": stored.source,
        "sha256": stored.sha256,
        "duplicate_of": stored.first_id if stored.first_id != stored.id else None,
        "status": status,
        "description": description,
        "ocr_text": ocr,
        "text": "\n\n".join(filter(None, [description, ocr])) or None,
        **{
            name: getattr(facts, name, None)
            for name in ("width", "height", "format", "pages", "size_bytes")
        },
        "task": stored.task,
        "backend": describer.backend,
        "model": describer.model,
        "ocr_backend": tried.get("ocr", Answer()).backend,
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "cost_usd": usage.cost_usd,
        "attempts": usage.attempts,
        "stale": bool(shown) and (outdated or stored.failure is not None),
        "warnings": list(dict.fromkeys(map(str, warnings_of(stored, tried.values())))),
        "error_code": failure and failure.code,
        "error_message": failure and failure.message,
        "note": _note(stored, status, failure, list(tried.values())),
        "metadata": stored.metadata,
        "doubtful_words": doubtful_words(shown["ocr"].answer.pages or ()) if "ocr" in shown else [],
        "route_reason": _route_reason(stored) if stored.is_routed else None,
        "corrected": stored.is_corrected,
        "document": stored.origin.document,
        "document_page": stored.origin.page,
        "nearby_text": stored.origin.nearby_text,
        "document_title": stored.origin.title,
        "title": describer.title if "describe" in shown else None,
        "fields": describer.fields if "describe" in shown else None,
    }
    if not failure:
        return Composed(result, None, shown)
    return Composed(result, result | {"stage": stage, "retryable": failure.retryable}, shown)


def indexed(composed: Composed) -> tuple[Shown | None, Shown | None]:
    """The description and the transcription, as far as they are worth indexing."""
    described, transcribed = composed.shown.get("describe"), composed.shown.get("ocr")
    # The local description only restates the local reading, and beside it adds no recall.
    is_measured = described and described.answer.backend == LOCAL and not described.answer.model
    is_read = transcribed and transcribed.answer.backend == LOCAL and transcribed.answer.has_text
    return None if is_measured and is_read else described, transcribed


def indexed_text(composed: Composed) -> str:
    return "\n\n".join(shown.answer.text for shown in indexed(composed) if shown).strip()


def with_words(database: Database, stored: StoredInput, shown: Shown) -> Answer:
    if shown.has_words:
        return shown.answer
    return whole_answer(database, str(stored.sha256), shown.key) or shown.answer


def transcription_of(database: Database, stored: StoredInput) -> Answer | None:
    """With its words."""
    job = (_hidden(stored) if stored.is_hidden else stored).jobs.get("ocr")
    shown = shown_of(job) if job else None
    return shown and with_words(database, stored, shown)


def warnings_of(stored: StoredInput, answers: Iterable[Answer]) -> list[Notice]:
    """Those of secrets become one."""
    notices = [notice for answer in answers for notice in answer.warnings]
    others, kinds = [n for n in notices if n.code != SECRET_FOUND], sorted(kinds_in(notices))
    if stored.ignores_secrets or not kinds:
        return others
    return [*others, Notice(SECRET_FOUND, ", ".join(kinds))]


def _hidden(stored: StoredInput) -> StoredInput:
    def emptied(job: JobState) -> JobState:
        answer = replace(job.answer or Answer(), pages=(), failure=None, warnings=())
        answer = replace(answer, title=None, fields=None)
        return JobState(job.key, answer, job.is_first_use, has_words=True)

    jobs = {kind: emptied(job) for kind, job in stored.jobs.items()}
    return stored._replace(jobs=jobs, failure=None, origin=stored.origin._replace(nearby_text=None))


def _route_reason(stored: StoredInput) -> str | None:
    answers = [job.answer for job in reversed(stored.jobs.values()) if job.answer]
    is_paid = any(answer.backend not in (None, LOCAL) for answer in answers)
    reasons = [answer.route_reason for answer in answers if answer.route_reason]
    return reasons[0] if reasons else "already_answered" if is_paid else None


def shown_of(job: JobState) -> Shown | None:
    """A whole earlier answer is worth more than a new one that is cut off or lacks a tile."""
    answer, stand_in = job.answer, job.stand_in
    if stand_in and not (answer and answer.has_text and stand_in.failure):
        return Shown(str(job.stand_in_key), stand_in, True, job.has_words)
    if answer and answer.pages is not None:
        return Shown(job.key, answer, False, job.has_words)
    return None


def _is_stale(shown: Shown, task: str | None) -> bool:
    standing = standing_of(shown.answer.state._replace(outcome="good"), task, _NOTHING_REDONE)
    return shown.is_stand_in or shown.answer.stale or standing in (Standing.STALE, Standing.REREAD)


def _first_failure(stored: StoredInput) -> tuple[str | None, Failure | None]:
    if stored.failure:
        return "fetch" if "://" in stored.source else "read", stored.failure
    for kind, job in stored.jobs.items():
        if job.answer and (failure := job.answer.failure):
            return "decode" if failure.code in _DECODING else kind, failure
    return None, None


def _status(stored: StoredInput, shown: dict[AnswerKind, Shown], failure: Failure | None) -> Status:
    has_text = any(found.answer.has_text for found in shown.values())
    # With no line legible, a foreign script cannot be told from a picture's texture.
    if failure and (has_text or failure.code != "unreadable_text"):
        return "partial" if has_text else "failed"
    if len(shown) == len(stored.jobs) and has_text:
        return "ok"
    if any(job.answer is None or job.answer.pages is None for job in stored.jobs.values()):
        # Text that was in the index stays there while a redo waits for its turn.
        return "ok" if any(s.is_stand_in or s.answer.stale for s in shown.values()) else "pending"
    return "empty"


def _usage(job: JobState, shown: Shown | None) -> Usage:
    usage = job.answer.usage if job.answer else Usage()
    if shown and shown.key != job.key:
        usage += shown.answer.usage
    return usage if job.is_first_use else usage.as_a_duplicate


def _note(
    stored: StoredInput, status: Status, failure: Failure | None, answers: list[Answer]
) -> str | None:
    if stored.is_hidden:
        return _HIDDEN_NOTE
    if failure and failure.code == "file_not_found" and stored.origin.container:
        return _BROKEN_LINK_NOTE
    if failure:
        return NOTES.get(failure.code, "See the error message.")
    if status == "empty" and any(
        w.code == "unreadable_script" for a in answers for w in a.warnings
    ):
        return NOTES["unreadable_text"]
    if status == "empty":
        return _NO_TEXT_NOTE if answers[-1].backend == LOCAL else _BLANK_NOTE
    return _PENDING_NOTE if status == "pending" else None
