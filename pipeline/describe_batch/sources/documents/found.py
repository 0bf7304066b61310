"""What a document yields, and the limits on looking for it."""

from dataclasses import dataclass
from typing import Protocol

from msgspec import Struct

from describe_batch.errors import ImageError
from describe_batch.records import Failure, PageCopy

# For one outer file, with all that is nested in it:
MOST_MEMBERS = 100_000
MOST_PICTURES = 50_000
DEEPEST = 6
MOST_UNPACKED_BYTES = 4 * 2**30
LARGEST_MEMBER_BYTES = 256 * 2**20

_ANY_FORMAT = ".png", ".jpg", ".svg", ".gif"


class Found(Struct, frozen=True):
    """A picture, a link to one beside the document, or the reason that there is neither."""

    data: bytes | None = None
    link: str | None = None
    failure: Failure | None = None
    name: str = ""
    """Its file's, if it has one that a person would know."""
    within: str = ""
    """The members that lead to it, each with a `#` after it."""
    page: int | None = None
    nearby: str = ""
    left_out: str = ""
    """If it is no picture of ours to read: what it is, as the summary counts it."""
    title: str = ""
    heading: str = ""
    """Of the page that shows it, and of its section."""
    passed_over: str | None = None
    """The path that its link would have led to first, had there been a file."""
    is_member: bool = False
    """Whether it is a file of its own, which a document holds and does not show."""
    gap: int | None = None
    """Which of its text page's gaps it fills."""
    copy: PageCopy | None = None
    """Set if it is no picture, but the text page whose pictures came just before."""


ON_THE_NETWORK = Found(left_out="linked from the network")
OUT_OF_REACH = Found(left_out="linked outside the input's folder")
IN_A_COMMENT = Found(left_out="in a comment")
EMBEDDED = Found(left_out="embedded document, but for its preview")
TINY = Found(left_out="as small as a bullet")
UNRESOLVED = Found(left_out="named by a page but not found")
NO_PICTURE = Found(left_out="attached but no picture or document")


class Resolve(Protocol):
    def __call__(self, address: str, /, with_data: bool = False) -> Found:
        """What an address leads to. A link has its bytes too if they are asked for."""


@dataclass
class Allowance:
    most_pixels: float
    members: int = MOST_MEMBERS
    bytes: int = MOST_UNPACKED_BYTES

    def take(self, members: int = 0, bytes: int = 0) -> None:
        self.members -= members
        self.bytes -= bytes
        if self.members < 0:
            raise PastLimit(f"has over {MOST_MEMBERS:,} members")
        if self.bytes < 0:
            raise PastLimit(f"unpacks to over {MOST_UNPACKED_BYTES // 2**30} GiB")


class PastLimit(ImageError):
    """It ends the outer document, wherever it is met."""

    def __init__(self, what: str) -> None:
        super().__init__("too_large", f"The document {what}. Split it.")
        self.args = (what,)  # so that it can be pickled


def too_many_pictures() -> PastLimit:
    return PastLimit(f"has over {MOST_PICTURES:,} pictures")


def encrypted() -> ImageError:
    return ImageError("encrypted_document", "The document is encrypted.")


def missing(name: str) -> Found:
    failure = Failure("file_not_found", "The document links to a picture that is not beside it.")
    return Found(failure=failure, name=name)


def resolved(address: str, resolve: Resolve) -> Found:
    """Sphinx takes an ending of `.*` for whichever format its output needs."""
    stem, is_any_format, _ = address.partition(".*")
    choices = [stem + end for end in _ANY_FORMAT] if is_any_format else [address]
    return min(map(resolve, choices), key=lambda found: bool(found.failure))
