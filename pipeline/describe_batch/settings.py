"""Everything a user can choose. Each field is also a flag, a variable and a key of the file.

The fields are grouped by who needs them, and a part of the program takes only its own group.
Where a choice means more than the same value left unsaid, the field is None until it is given, and
a property has the value that applies.
"""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from describe_batch.errors import SetupError
from describe_batch.protocol import Backend

_T = TypeVar("_T")

TASKS = ("general", "qa", "ui", "chart", "document", "object", "screenshot", "code_screenshot")
Tier = Literal["standard", "flex", "batch"]
MASK_KINDS = ("email", "phone", "ip")
_NOTHING = "none"
_POSITIVE = 0.001
_USUAL_BACKEND = "local"
_USUAL_TIMEOUT = 120
_USUAL_FILE_MB = 256
_USUAL_FRAMES = 60


class Option(NamedTuple):
    """How a field is offered on the command line, and what it may hold."""

    help: str
    metavar: str | None
    least: float | None
    choices: tuple[str, ...]


def _option(
    default: _T,
    help: str,
    metavar: str | None = None,
    least: float | None = None,
    choices: tuple[str, ...] = (),
) -> _T:
    return field(default=default, metadata={"option": Option(help, metavar, least, choices)})


@dataclass(frozen=True, kw_only=True)
class BackendEntry:
    """A named backend, as a `[backends.NAME]` table gives it. None takes the provider's default."""

    provider: str = "openai"
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    max_tokens: int | None = None
    token_field: str | None = None
    detail: str | None = None
    max_image_side: int | None = None
    max_image_bytes: int | None = None
    max_images: int | None = None
    structured_output: bool | None = None
    price_in: float | None = None
    price_out: float | None = None
    vision: bool | None = None
    """Whether the model takes images, for the chat fallback."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Fields merged into every request body."""


@dataclass(frozen=True, kw_only=True)
class BackendSettings:
    mode: Literal["both", "describe", "ocr"] = _option(
        "both", "Describe, transcribe, or both.", choices=("both", "describe", "ocr")
    )
    backend: str | Backend | None = _option(
        None, f"Who describes; see `describe-batch backends`.  [default: {_USUAL_BACKEND}]", "NAME"
    )
    model: str | None = _option(None, "The backend's model.", "ID")
    base_url: str | None = _option(None, "The backend's address.", "URL")
    api_key_env: str | None = _option(None, "The variable that holds its key.", "VAR")
    ocr_backend: str | Backend | None = _option(
        None, f"Who transcribes.  [default: {_USUAL_BACKEND}]", "NAME"
    )
    fallback: tuple[str, ...] = ()
    ocr_fallback: tuple[str, ...] = ()
    backends: Mapping[str, BackendEntry] = field(default_factory=dict)
    max_tokens: int | None = _option(
        None, "The longest answer; one that is cut off gets three times as much.", "N", 1
    )
    price_in: float | None = _option(None, "Per million input tokens.", "USD", 0)
    price_out: float | None = _option(None, "Per million output tokens.", "USD", 0)
    no_upload: bool = _option(False, "Refuse any backend off this machine.")
    block_images: bool = False
    tier: Tier = _option(
        "standard", "The provider's price tier; flex and batch cost half.", choices=get_args(Tier)
    )

    @property
    def describer(self) -> str | Backend:
        return self.backend or _USUAL_BACKEND

    @property
    def transcriber(self) -> str | Backend:
        return self.ocr_backend or _USUAL_BACKEND


@dataclass(frozen=True, kw_only=True)
class QuestionSettings:
    task: str = _option("general", f"What to attend to: {', '.join(TASKS)}.", "NAME", choices=TASKS)
    prompt: str | None = _option(None, "Your own request, in place of a description.", "TEXT|@FILE")
    context: str | None = _option(None, "What the images are about.", "TEXT")
    language: str | None = _option(None, "The description's language.", "NAME")
    prompts_dir: str | None = _option(None, "A folder of files that replace our prompts.", "DIR")
    fields: str | None = _option(
        None, "A JSON Schema of an object, which the model fills for each image.", "FILE"
    )


@dataclass(frozen=True, kw_only=True)
class _Timeout:
    timeout: float | None = _option(
        None,
        f"For one whole attempt; 900 with --tier flex.  [default: {_USUAL_TIMEOUT}]",
        "SECONDS",
        _POSITIVE,
    )

    @property
    def attempt_seconds(self) -> float:
        return self.timeout or _USUAL_TIMEOUT


@dataclass(frozen=True, kw_only=True)
class CallSettings(_Timeout):
    concurrency: int | None = _option(
        None, "Calls at once (8), and the most cores for OCR (all).", "N", 1
    )
    retries: int = _option(3, "After a temporary failure.", "N", 0)
    rpm: float | None = _option(None, "Requests per minute.", "N", _POSITIVE)
    tpm: float | None = _option(None, "Tokens per minute.", "N", 1)
    max_cost: float | None = _option(None, "A hard cap on this run's cost.", "USD", 0)


@dataclass(frozen=True, kw_only=True)
class RedoSettings:
    retry_failed: bool = _option(False, "Also retry permanent failures, such as refusals.")
    refresh: bool = _option(False, "Redo answers made by an older prompt or reader.")
    reread: bool = _option(False, "Redo only what an older local reader made, which is free.")
    route: Literal["all", "auto"] = _option(
        "all", "With auto, pay only where the local reading is not enough.", choices=("all", "auto")
    )


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    deadline: float | None = _option(
        None, "Be done, export included, within this time (50m).", "DURATION", _POSITIVE
    )
    """In seconds."""
    wait: bool = _option(False, "With --tier batch, poll until every batch is back.")
    dry_run: bool = _option(False, "Count and estimate; send and store nothing.")
    sample: int | None = _option(
        None, "Work on only N images, always the same, and project the cost of all.", "N", 1
    )
    prune: bool = _option(False, "Drop every row that these inputs do not have.")
    accept_state: bool = _option(False, "Go on from a lost, damaged or older state.db.")
    max_failures: int | str = _option(0, "Failed rows allowed before exit 1.", "N|PERCENT")
    """A count, or a share such as "2%"."""
    runner: Literal["local", "ray"] = _option(
        "local", "Where the work runs.", choices=("local", "ray")
    )
    corrections: str | None = _option(
        None, "A JSONL or CSV file of corrections; the folder remembers them.", "FILE"
    )
    write_pages: bool = _option(
        False, "Keep each text page in pages/, with its pictures' text in their place."
    )
    verbose: bool = _option(False, "Log what is done, with the causes of failures.")
    chunk_size: int = _option(800, "The longest chunk.", "CHARS", 100)

    def allowed_failures(self, inputs: int) -> float:
        limit = str(self.max_failures)
        return float(limit[:-1]) * inputs / 100 if limit.endswith("%") else int(limit)


@dataclass(frozen=True, kw_only=True)
class ReaderSettings:
    ocr_languages: tuple[str, ...] | None = _option(
        None, "Also read these languages on this machine, such as ko,ru.", "CODES"
    )
    gpu: bool = _option(False, "Run OCR on a GPU build of ONNX Runtime.")
    line_cache: int = _option(20_000, "Lines whose reading is kept for reuse.", "N", 0)


@dataclass(frozen=True, kw_only=True)
class PrivacySettings:
    """None is not given: a batch run then takes what its folder remembers."""

    secrets: Literal["warn", "mask", "ignore"] | None = _option(
        None,
        "For keys, passwords, cards and the like.  [default: mask; for one image, warn]",
        choices=("warn", "mask", "ignore"),
    )
    mask: tuple[str, ...] | None = _option(
        None, f"Also mask these: {','.join(MASK_KINDS)}; or none.", "KINDS"
    )
    mask_pattern: tuple[str, ...] | None = _option(
        None, "Also mask this, as [SECRET:NAME]; repeatable; or none.", "NAME=REGEX"
    )


@dataclass(frozen=True, kw_only=True)
class SourceSettings(QuestionSettings):
    documents: bool = _option(False, "In a folder, also read videos and documents' pictures.")
    include: tuple[str, ...] = _option((), "Take only matching files; repeatable.", "PATTERN")
    exclude: tuple[str, ...] = _option(
        (), "Leave out matching files and folders; repeatable.", "PATTERN"
    )


@dataclass(frozen=True, kw_only=True)
class LoadSettings(_Timeout):
    allow_private_urls: bool = _option(False, "Fetch images from private addresses too.")
    max_file_mb: float | None = _option(
        None, f"Refuse larger files.  [default: {_USUAL_FILE_MB}]", "N", _POSITIVE
    )

    @property
    def largest_file_mb(self) -> float:
        return self.max_file_mb or _USUAL_FILE_MB


@dataclass(frozen=True, kw_only=True)
class ImageLimits:
    max_megapixels: float = _option(256, "Refuse larger images.", "N", _POSITIVE)
    max_pages: int = _option(1000, "Refuse files with more pages or frames.", "N", 1)
    max_frames: int | None = _option(
        None, f"The most frames that are read of a recording.  [default: {_USUAL_FRAMES}]", "N", 1
    )

    @property
    def most_frames(self) -> int:
        return self.max_frames or _USUAL_FRAMES


@dataclass(frozen=True, kw_only=True)
class ToolSettings(LoadSettings):
    """For the single-image tools and the chat fallback only."""

    allowed_paths: tuple[str, ...] | None = None
    """The folders that a tool may read files from; None is any."""
    max_compared: int = 4
    describe_images: bool = True


# A dataclass lists its last base's fields first, and `--help` follows that order.
@dataclass(frozen=True, kw_only=True)
class Settings(
    ToolSettings,
    ImageLimits,
    PrivacySettings,
    ReaderSettings,
    RunSettings,
    RedoSettings,
    CallSettings,
    SourceSettings,
    BackendSettings,
):
    """A field for each flag of `describe-batch run`. `load_settings` adds environment and file."""

    def __post_init__(self) -> None:
        for name, (_, _, least, choices) in OPTIONS.items():
            value = getattr(self, name)
            if choices and value not in (*choices, getattr(Settings, name)):
                raise SetupError(f"{flag(name)} must be one of: {', '.join(choices)}.")
            if least is None or value is None:
                continue
            if not (isinstance(value, Real) and float(value) >= least):
                raise SetupError(f"{flag(name)} must be at least {least:g}, not {value!r}.")
        for name, tidy in _TIDIED.items():
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, tidy([given] if isinstance(given, str) else given))
        if not re.fullmatch(r"\d+|\d+(\.\d+)?%", str(self.max_failures)):
            raise SetupError("--max-failures takes a count or a share, such as 20 or 0.5%.")
        if self.sample and self.prune:
            raise SetupError("--sample deletes nothing, so leave out either it or --prune.")
        if self.wait and self.tier != "batch":
            raise SetupError("--wait needs --tier batch: no other tier has anything to wait for.")
        if (self.price_in is None) != (self.price_out is None):
            raise SetupError("Give both --price-in and --price-out, in USD per million tokens.")


def _listed(given: Iterable[str]) -> tuple[str, ...]:
    return tuple(word for word in re.findall(r"[^\s,]+", ",".join(given)) if word != _NOTHING)


def _mask_kinds(given: Iterable[str]) -> tuple[str, ...]:
    kinds = _listed(map(str.lower, given))
    if unknown := sorted(set(kinds) - set(MASK_KINDS)):
        raise SetupError(
            f"--mask does not know {unknown[0]!r}. It takes {', '.join(MASK_KINDS)} or "
            f"{_NOTHING}; give any other shape with --mask-pattern NAME=REGEX."
        )
    return tuple(kind for kind in MASK_KINDS if kind in kinds)


def _mask_patterns(given: Iterable[str]) -> tuple[str, ...]:
    """A message never quotes a pattern, which may spell out what it is to keep back."""
    patterns = tuple(pattern for pattern in given if pattern not in ("", _NOTHING))
    for pattern in patterns:
        name, _, regex = pattern.partition("=")
        if not (regex and re.fullmatch(r"[\w-]{1,40}", name)):
            raise SetupError(r"--mask-pattern takes NAME=REGEX, such as 'customer=CU-\d{6}'.")
        try:
            re.compile(regex)
        except re.error as error:
            raise SetupError(
                f"--mask-pattern {name} is not a regular expression: {error}. Correct it."
            ) from None
    return patterns


_TIDIED = {"ocr_languages": _listed, "mask": _mask_kinds, "mask_pattern": _mask_patterns}
OPTIONS: dict[str, Option] = {f.name: f.metadata["option"] for f in fields(Settings) if f.metadata}


def cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("DESCRIBE_BATCH_CACHE") or Path(base, "describe-batch")).absolute()


def flag(field_name: str) -> str:
    return f"--{field_name.replace('_', '-')}"
