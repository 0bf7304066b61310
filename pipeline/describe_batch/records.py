"""The plain values that pass between the stages."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from describe_batch.errors import ImageError, TransientError

AnswerKind = Literal["ocr", "describe"]
Status = Literal["ok", "partial", "empty", "failed", "pending"]


@dataclass(frozen=True, slots=True)
class ImageFacts:
    width: int
    height: int
    format: str
    pages: int
    size_bytes: int


@dataclass(frozen=True, slots=True)
class TextBlock:
    kind: str
    text: str
    confidence: float
    box: tuple[float, float, float, float]
    """Left, top, right and bottom, as shares of the upright page."""
    page: int


@dataclass(frozen=True, slots=True)
class Transcript:
    """What the local reader found in an image."""

    pages: tuple[str, ...]
    heading: str
    summary: str
    warnings: tuple[str, ...]
    incomplete: bool
    """Whether some lines could not be read."""
    blocks: tuple[TextBlock, ...]


class Question(NamedTuple):
    """What the user asks about an image."""

    task: str = "general"
    prompt: str | None = None
    context: str | None = None


class Part(NamedTuple):
    """One image as an input names it."""

    id: str
    source: str
    address: str
    """Where to read it. It may be an absolute path or a signed URL, so it is never stored."""
    location: bytes | None
    """The path from the output folder to a local file."""
    order: str
    fingerprint: str | None = None
    """Metadata that changes whenever the content does, if there is any to trust."""
    question: Question | None = None
    """Set if a manifest row has its own."""
    metadata: str | None = None
    has_own_id: bool = False


@dataclass(frozen=True, slots=True)
class Usage:
    """What calls took. None is unknown."""

    attempts: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None

    def __add__(self, other: "Usage") -> "Usage":
        costs = [usage.cost_usd for usage in (self, other) if usage.cost_usd is not None]
        return Usage(
            self.attempts + other.attempts,
            _known_sum(self.input_tokens, other.input_tokens),
            _known_sum(self.output_tokens, other.output_tokens),
            round(sum(costs), 12) if costs else None,
        )


def _known_sum(a: int | None, b: int | None) -> int | None:
    return None if a is None and b is None else (a or 0) + (b or 0)


@dataclass(frozen=True, slots=True)
class Failure:
    code: str
    message: str
    retryable: bool = False

    @classmethod
    def of(cls, error: ImageError) -> "Failure":
        return cls(error.code, error.message, isinstance(error, TransientError))


@dataclass(frozen=True, slots=True)
class Answer:
    """The state of one job on one content. Text and failure together mean a partial answer."""

    pages: tuple[str, ...] | None = None
    """None until something has answered; blank if there was nothing to say."""
    failure: Failure | None = None
    backend: str | None = None
    model: str | None = None
    revision: str = ""
    """Of our prompts or OCR engine when it was made."""
    usage: Usage = Usage()
    warnings: tuple[str, ...] = ()
    heading: str = ""
    summary: str = ""
    """The local reader's measured description."""
    stale: bool = False

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, self.pages or ()))
