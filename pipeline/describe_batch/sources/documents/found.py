"""What a document yields, and the limits on looking for it."""

from collections.abc import Callable
from dataclasses import dataclass

from msgspec import Struct

from describe_batch.errors import ImageError
from describe_batch.records import Failure

# For one outer file, with all that is nested in it:
MOST_MEMBERS, MOST_PICTURES, DEEPEST = 100_000, 50_000, 6
MOST_UNPACKED_BYTES, LARGEST_MEMBER_BYTES = 4 * 2**30, 256 * 2**20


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


Resolve = Callable[[str], Found | None]
"""Gives what an address in a document leads to."""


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


def encrypted() -> ImageError:
    return ImageError("encrypted_document", "The document is encrypted.")


def missing(name: str) -> Found:
    failure = Failure("file_not_found", "The document links to a picture that is not beside it.")
    return Found(failure=failure, name=name)
