"""Errors, told apart by what happens next.

DescribeBatchError
    SetupError       the run cannot start or go on; nothing stored is harmed (exit 2)
        StateError       going on would lose what was stored
    ImageError       this image fails
        TransientError   try again, now or in the next run
    BackendError     stop using this backend
    Postponed        this image waits for a batch
    Stopped          the run ends early; it is reported in the summary
"""

import re
from collections.abc import Mapping

from describe_batch.protocol import Reply

# The stable list of error codes, each with what the user should do about it.
NOTES = {
    "file_not_found": "Restore the file, or correct the row or link that names it.",
    "file_unreadable": "Check the file's permissions and its disk; the next run tries again.",
    "empty_file": "The file has no bytes. Export or download it again.",
    "unsupported_format": "Supply it as PNG, JPEG, WebP, GIF, BMP, TIFF, AVIF, HEIC or SVG.",
    "missing_extra": "Install the extra that the message names; the next run tries again.",
    "corrupt_image": "The file is damaged or incomplete. Export or download it again.",
    "corrupt_document": "The document is damaged or incomplete. Export or download it again.",
    "encrypted_document": "Save a copy without its password, in a current format.",
    "too_large": "Shrink or split the image, or raise the limit that the message names.",
    "invalid_row": "Correct this row of the manifest.",
    "url_refused": "Use a public http(s) address, or pass --allow-private-urls if you trust it.",
    "fetch_failed": "Check the address and its server; the next run tries again.",
    "timeout": "The next run tries again. If it keeps happening, raise --timeout.",
    "rate_limited": "The next run tries again. Lower --concurrency, or set --rpm or --tpm.",
    "connection_failed": "Check the network and --base-url; the next run tries again.",
    "server_error": "The provider had a fault; the next run tries again.",
    "bad_response": "The server's reply was not a usable answer; the next run tries again.",
    "request_rejected": "The provider rejects this image. Use another backend, or --retry-failed.",
    "refused": "The model declined. Use another model or prompt, or --retry-failed.",
    "image_not_seen": "The model saw no image. Check that it has vision, then --retry-failed.",
    "empty_answer": "Use a stronger model or a larger --max-tokens, or --retry-failed.",
    "repetition": "The model got stuck in a loop. Use another model, or --retry-failed.",
    "truncated": "The answer was cut off. Raise --max-tokens.",
    "invalid_json": "The model's JSON was broken twice. Use another model, or --retry-failed.",
    "invalid_fields": "Simplify the schema of --fields or use another model; or --retry-failed.",
    "unreadable_text": "Transcribe it with a vision model: --ocr-backend NAME.",
    "auth_failed": "Check the API key, and that it may use this model from where you are.",
    "model_not_found": "Check --model and --base-url.",
    "model_text_only": "Choose a model that takes images.",
    "bad_parameter": "Correct the backend, or its entry in describe-batch.toml.",
    "quota_exhausted": "Add credit or wait for the quota, then run the same command.",
    "backend_down": "Start the server or wait for it, then run the same command.",
    "internal_error": "This is a fault in describe-batch. Please report it, with the image.",
}
SCHEMA_REJECTED = "schema_rejected"
"""Never in a row: the request is made again without its schema."""
# The user has to change something before another try can get further.
SETUP_FAULTS = {"setup", "auth_failed", "model_not_found", "model_text_only", "bad_parameter"}
FOLDER_IN_USE = (
    "Another run is already using this output folder. "
    "Wait for it to end, or choose another with -o."
)

_URL_SECRETS = re.compile(r"(\b[a-z][a-z0-9+.-]*://)(?:[^\s/@]*@)?([^\s?#'\"]*)[^\s'\"]*", re.I)
_ABSOLUTE_FOLDERS = re.compile(r"(?<![\w:/.~-])(?:[A-Za-z]:\\|/)(?:[^\s/\\'\"]+[/\\])+")
_KEYS_AND_BLOBS = re.compile(r"\b(?:sk|org|proj|key)[-_][\w*.-]{8,}|AIza[\w-]+|[\w+/=*-]{64,}")
_MAX_MESSAGE_CHARS = 300


def scrub(message: str, *secrets: str | None) -> str:
    """Make another program's message fit to store: no key, URL query or absolute path."""
    for secret in filter(None, secrets):
        message = message.replace(secret, "[hidden]")
    message = _ABSOLUTE_FOLDERS.sub("", _URL_SECRETS.sub(r"\1\2", message))
    message = _KEYS_AND_BLOBS.sub("[hidden]", message)
    printable = "".join(char if char.isprintable() else " " for char in message[:2000])
    return " ".join(printable.split())[:_MAX_MESSAGE_CHARS]


class DescribeBatchError(Exception):
    """Base of every error that describe-batch raises on purpose."""


class SetupError(DescribeBatchError):
    """Wrong usage or set-up. The message names the cause and the next step."""


class StateError(SetupError):
    """The state is missing, damaged, or not the one that the folder's tables came from."""

    def __init__(self, cause: str, remedy: str | None = None) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy or (
            "Restore it from a copy, without any state.db-wal that lies beside it now. Or pass "
            "--accept-state once, to pay again for whatever is lost and rebuild the index."
        )

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


class CodedError(DescribeBatchError):
    """An error with a code from `NOTES`."""

    billed: Reply | None = None
    """What the provider counted, if it billed for the call all the same."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message

    def with_next_step(self, notes: Mapping[str, str] = NOTES) -> str:
        stop = "" if self.message.endswith((".", "!", "?")) else "."
        return f"{self.message}{stop} {notes.get(self.code, '')}".strip()


class ImageError(CodedError):
    """This image cannot be read or answered; others are not affected."""


class TransientError(ImageError):
    """A fault that may pass. `retry_after` is the server's own advice, in seconds."""

    def __init__(self, code: str, message: str, retry_after: float | None = None) -> None:
        super().__init__(code, message)
        self.retry_after = retry_after


class BackendError(CodedError):
    """Every further call to this backend would fail in the same way."""


class Postponed(DescribeBatchError):
    """The job waits for a batch, or for its turn in one."""


class Stopped(CodedError):
    """The run cannot go on, and what it has not reached stays pending."""

    @property
    def is_setup_fault(self) -> bool:
        return self.code in SETUP_FAULTS
