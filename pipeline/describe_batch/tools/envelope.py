"""The envelope that every tool answers in, with every key there on failure too."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypedDict

from describe_batch.errors import NOTES, CodedError, SetupError, TransientError
from describe_batch.records import Answer


class Envelope(TypedDict):
    schema_version: str
    ok: bool
    tool: str
    task: str | None
    model: str | None
    source: dict[str, Any] | None
    sources: list[dict[str, Any]]
    result: dict[str, Any] | None
    warnings: list[str]
    raw_model_output: dict[str, Any] | None
    error: dict[str, Any] | None


_CODES = {
    **dict.fromkeys(
        [
            "invalid_input",
            "file_not_found",
            "file_unreadable",
            "empty_file",
            "corrupt_image",
            "corrupt_document",
            "encrypted_document",
            "fetch_failed",
        ],
        "INVALID_INPUT",
    ),
    **dict.fromkeys(["unsupported_format", "missing_extra"], "UNSUPPORTED_FORMAT"),
    **dict.fromkeys(["url_refused", "path_refused"], "SECURITY_ERROR"),
    "too_large": "IMAGE_TOO_LARGE",
    "timeout": "TIMEOUT",
    "internal_error": "INTERNAL_ERROR",
}
# The notes about a next run are for batches.
_NEXT_STEPS = {
    **{code: note for code, note in NOTES.items() if not re.search("run |manifest|--retry", note)},
    **dict.fromkeys(["refused", "empty_answer", "repetition"], "Use another model or question."),
    "image_not_seen": NOTES["model_text_only"],
    "file_not_found": "Check the path.",
}
_NEVER_PASSES = {"file_not_found", "missing_extra", "internal_error"}
_SECTION = re.compile(r"[#*\s]*(observations?|inferences?|uncertaint(?:y|ies))[*:\s]*", re.I)
_BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+(.+)")


def new_envelope(tool: str, task: str | None = None) -> Envelope:
    return Envelope(
        schema_version="1.0",
        ok=True,
        tool=tool,
        task=task,
        model=None,
        source=None,
        sources=[],
        result=None,
        warnings=[],
        raw_model_output=None,
        error=None,
    )


@contextmanager
def errors_into(envelope: Envelope, details: dict[str, dict[str, Any]]) -> Iterator[None]:
    """`details` has what to add for each envelope code."""
    try:
        yield
        return
    except CodedError as error:
        cause, code = error.code, _CODES.get(error.code, "PROVIDER_ERROR")
        retryable = (
            isinstance(error, TransientError) and cause not in _NEVER_PASSES
        ) or cause == "backend_down"
        message = error.with_next_step(_NEXT_STEPS)
    except SetupError as error:
        cause, code, message, retryable = "setup", "PROVIDER_ERROR", str(error), False
    except TimeoutError:
        cause, code, message, retryable = "timeout", "TIMEOUT", "No answer came in time.", True
    except Exception as error:  # its text could hold a path or a key
        cause, code, message, retryable = (
            type(error).__name__,
            "INTERNAL_ERROR",
            NOTES["internal_error"],
            False,
        )
    envelope["ok"], envelope["result"], envelope["raw_model_output"] = False, None, None
    envelope["error"] = {
        "code": code,
        "message": message,
        "retryable": retryable,
        "details": {"cause": cause, **details.get(code, {})},
    }


def raw_output(answer: Answer) -> dict[str, Any]:
    counts = {
        "input_tokens": answer.usage.input_tokens,
        "output_tokens": answer.usage.output_tokens,
    }
    known = {name: count for name, count in counts.items() if count is not None}
    return {
        "text": answer.text,
        "model": answer.model,
        "response_metadata": {
            "model_name": answer.model,
            "finish_reason": "length" if answer.failure else "stop",
        },
        "usage_metadata": known | ({"total_tokens": sum(known.values())} if known else {}),
    }


def labelled_lists(text: str) -> dict[str, list[Any]]:
    """Only what the model itself listed under one of these three headings."""
    found: dict[str, list[Any]] = {"observations": [], "inferences": [], "uncertainties": []}
    section = None
    for line in filter(str.strip, text.splitlines()):
        if heading := _SECTION.fullmatch(line):
            section = next(name for name in found if name[:5] == heading[1][:5].lower())
        elif section and (item := _BULLET.fullmatch(line)):
            found[section].append(item[1] if section == "uncertainties" else {"text": item[1]})
        else:
            section = None
    return found
