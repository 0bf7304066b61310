"""Compose an input's result row from the state of its jobs."""

from collections.abc import Set
from dataclasses import replace
from typing import Any, NamedTuple

from describe_batch.errors import NOTES
from describe_batch.records import Answer, AnswerKind, Failure, Status, Usage
from describe_batch.store.rows import JobState, StoredInput

SCHEMA_VERSION = 1
_NO_TEXT_NOTE = (
    "No text was found. To have pictures described, install the caption extra, or choose a "
    "vision model with --backend and --model."
)
_BLANK_NOTE = "The image is blank, or has nothing that this mode reports."
_PENDING_NOTE = "Not reached yet. Run the same command again."
_DECODING = {"empty_file", "unsupported_format", "missing_extra", "corrupt_image", "too_large"}


class Composed(NamedTuple):
    result: dict[str, Any]
    failure: dict[str, Any] | None
    shown: dict[AnswerKind, Answer]
    """The answers whose text is in the row."""


def compose(stored: StoredInput, current_revisions: Set[str] | None) -> Composed:
    """Without `current_revisions`, no answer is stale for its age alone."""
    shown = {kind: answer for kind, job in stored.jobs.items() if (answer := _shown(job))}
    stage, failure = _first_failure(stored)
    status = _status(stored, shown, failure)
    shown = shown if status in ("ok", "partial") else {}
    ocr, description = (
        shown[kind].text or None if kind in shown else None for kind in ("ocr", "describe")
    )
    tried = {kind: shown.get(kind) or job.answer or Answer() for kind, job in stored.jobs.items()}
    describer = tried.get("describe", Answer())
    usage = sum(map(_usage, stored.jobs.values()), Usage())
    outdated = any(
        a.stale or a.revision not in (current_revisions or {a.revision}) for a in shown.values()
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
        "warnings": list(dict.fromkeys(w for answer in tried.values() for w in answer.warnings)),
        "error_code": failure and failure.code,
        "error_message": failure and failure.message,
        "note": _note(status, failure, list(tried.values())),
        "metadata": stored.metadata,
    }
    if not failure:
        return Composed(result, None, shown)
    return Composed(result, result | {"stage": stage, "retryable": failure.retryable}, shown)


def _shown(job: JobState) -> Answer | None:
    """A whole earlier answer is worth more than a new one that is cut off or lacks a tile."""
    answer, stand_in = job.answer, job.stand_in
    if stand_in and not (answer and answer.text and stand_in.failure):
        return stand_in
    return answer if answer and answer.pages is not None else None


def _first_failure(stored: StoredInput) -> tuple[str | None, Failure | None]:
    if stored.failure:
        return "fetch" if "://" in stored.source else "read", stored.failure
    for kind, job in stored.jobs.items():
        if job.answer and (failure := job.answer.failure):
            return "decode" if failure.code in _DECODING else kind, failure
    return None, None


def _status(
    stored: StoredInput, shown: dict[AnswerKind, Answer], failure: Failure | None
) -> Status:
    has_text = any(answer.text for answer in shown.values())
    if failure:
        return "partial" if has_text else "failed"
    if len(shown) == len(stored.jobs) and has_text:
        return "ok"
    if any(job.answer is None or job.answer.pages is None for job in stored.jobs.values()):
        # Text that was in the index stays there while a redo waits for its turn.
        return "ok" if any(answer.stale for answer in shown.values()) else "pending"
    return "empty"


def _usage(job: JobState) -> Usage:
    answer = job.answer or job.stand_in
    usage = answer.usage if answer else Usage()
    if job.is_first_use:
        return usage
    known = {name: 0 for name in Usage.__slots__ if getattr(usage, name) is not None}
    return replace(usage, **known)


def _note(status: Status, failure: Failure | None, answers: list[Answer]) -> str | None:
    if failure:
        return NOTES.get(failure.code, "See the error message.")
    if status == "empty" and any("unreadable_script" in str(a.warnings) for a in answers):
        return NOTES["unreadable_text"]
    if status == "empty":
        return _NO_TEXT_NOTE if answers[-1].backend == "local" else _BLANK_NOTE
    return _PENDING_NOTE if status == "pending" else None
