"""The plain values that pass between the stages."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from describe_batch.document.model import Box, Fix, Notice, Page, Sight, text_of
from describe_batch.errors import ImageError, TransientError
from describe_batch.text import digest

AnswerKind = Literal["ocr", "describe"]
Status = Literal["ok", "partial", "empty", "failed", "pending"]
Outcome = Literal["good", "partial", "failed", "retry"]

LOCAL = "local"
ROW_ID = "row_id"
"""In the metadata of an image, the id of a manifest's row that has several."""
MASKED_REVISION = "reader/masked"
"""Of a local answer that was masked as it was made, under a masking that has since been eased."""
# These depend on limits that the user may have raised, and cost nothing to check again.
_ALWAYS_RETRIED = {"too_large"}


@dataclass(frozen=True, slots=True)
class ImageFacts:
    width: int
    height: int
    format: str
    pages: int
    size_bytes: int


class Question(NamedTuple):
    """What the user asks about an image."""

    task: str = "general"
    prompt: str | None = None
    context: str | None = None


class Job(NamedTuple):
    """One thing to be done for any content: to transcribe it, or to describe it in some way."""

    key: str
    """A digest of what the user chose that changes the answer, and of nothing else."""
    kind: AnswerKind
    question: str
    """A digest, or empty where the question makes no difference."""
    task: str | None = None
    is_part: bool = False
    """Whether it is a step of another job, such as one tile, and kept until that is answered."""

    def part(self, name: str) -> "Job":
        return self._replace(key=f"{self.key}/{name}", is_part=True)


class Part(NamedTuple):
    """One picture of a source. A file is one part; a folder or manifest yields many."""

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
    folder: str | None = None
    """Set for a document: the one that its links may not leave, or empty if there is none."""
    nearby: str = ""
    """What its ticket says. It guides a model, and is no part of the question."""

    def picture(self, name: str) -> "Part":
        """One that is in this document."""
        return self._replace(id=f"{self.id}#{name}", source=f"{self.source}#{name}", folder=None)


class Origin(NamedTuple):
    """Where in a document a picture is. The document's own row has only the first."""

    document: str | None = None
    """The outer file's source."""
    container: str | None = None
    """Its id."""
    page: int | None = None
    nearby_text: str | None = None
    title: str | None = None
    """Of the innermost page or file that shows it. An archive shows nothing."""
    heading: str | None = None
    """That it stands under."""

    @property
    def is_shown(self) -> bool:
        """By a page, and not merely held by an archive."""
        return bool(self.title or self.page or self.nearby_text)


class Gap(Struct, frozen=True, array_like=True):
    """The place of one or more pictures in the copy of a page."""

    written: str
    """What the page has there. It stays if no picture has a row."""
    pictures: list[tuple[str, str]]
    """The name of each within its document, and its path as the page gives it."""
    caption: str = ""
    """What the page shows under them. It follows their text."""


class PageCopy(Struct, frozen=True):
    """A text page, with its pictures' places still to be filled."""

    member: str
    """Its path in an archive, or empty."""
    is_html: bool
    parts: list[str | Gap]


class Correction(Struct, frozen=True, omit_defaults=True):
    """One row of the user's file."""

    line: int
    sha256: str | None = None
    source: str | None = None
    find: str | None = None
    replace: str | None = None
    description: str | None = None
    hide: bool = False
    page: int | None = None
    box: Box | None = None
    """With `page`, the one place at which `find` is replaced."""
    remembered: str | None = None
    """In a file, it stands for the stored correction with this `reference`."""

    @property
    def reference(self) -> str:
        """A name that tells nothing of `find`, which may quote a secret."""
        return self.remembered or digest(self.line, self.sha256, self.source, self.replace)


class Usage(Struct, frozen=True, array_like=True):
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

    @property
    def as_a_duplicate(self) -> "Usage":
        """0 for each figure that is known."""
        return Usage(*(figure and 0 for figure in astuple(self)))


def _known_sum(a: int | None, b: int | None) -> int | None:
    return None if a is None and b is None else (a or 0) + (b or 0)


class Failure(Struct, frozen=True, array_like=True):
    code: str
    message: str
    retryable: bool = False

    @classmethod
    def of(cls, error: ImageError) -> "Failure":
        return cls(error.code, error.message, isinstance(error, TransientError))


class AnswerState(NamedTuple):
    """What decides whether a stored answer stands. All is None if there is none."""

    outcome: Outcome | None = None
    revision: str | None = None
    is_spared: bool | None = None


class Answer(Struct, frozen=True, omit_defaults=True):
    """The state of one job on one content. Text and failure together mean a partial answer."""

    pages: tuple[Page, ...] | None = None
    """None until something has answered; without blocks if there was nothing to say."""
    failure: Failure | None = None
    backend: str | None = None
    model: str | None = None
    revision: str = ""
    """Of our reader or our prompts, whichever made it."""
    usage: Usage = Usage()
    warnings: tuple[Notice, ...] = ()
    stale: bool = False
    """Whether it stands in for a newer answer that failed."""
    sights: tuple[Sight, ...] = ()
    """What else the local reader saw."""
    route_reason: str | None = None
    is_spared: bool = False
    """Whether it is a local answer that routing has put in a model's place."""
    saved_usd: float | None = None
    """About what a model would have cost, if routing spared it."""
    title: str | None = None
    fields: str | None = None
    """As JSON text."""
    fixes: tuple[Fix, ...] = ()
    """Of a description, for the local reading that its model was shown."""
    is_anchored: bool = False
    """Whether a model's words have been given the boxes of the local reading."""
    transcription: "Answer | None" = None
    """One that came with a description. It is stored under its own job, and never here."""

    @property
    def text(self) -> str:
        return text_of(self.pages or ())

    @property
    def whole_text(self) -> str:
        """With its title, fields and fixes."""
        fixes = (text for fix in self.fixes for text in (fix.find, fix.replace))
        return "\n".join(filter(None, [self.text, self.title, self.fields, *fixes]))

    @property
    def has_text(self) -> bool:
        return any(page.blocks for page in self.pages or ())

    @property
    def state(self) -> AnswerState:
        return AnswerState(self.outcome, self.revision, self.is_spared)

    @property
    def outcome(self) -> Outcome:
        if not self.failure:
            return "retry" if self.pages is None else "good"
        if self.failure.retryable or self.failure.code in _ALWAYS_RETRIED:
            return "retry"
        return "partial" if self.has_text else "failed"
