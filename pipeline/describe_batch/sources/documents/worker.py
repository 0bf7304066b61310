"""Parse one document. It is done in a child process, so a crash or a hang costs only that one."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from describe_batch.errors import TransientError
from describe_batch.privacy.markup import masked_copy
from describe_batch.privacy.masking import Masking
from describe_batch.records import PageCopy
from describe_batch.sources.documents.found import (
    MOST_PICTURES,
    OUT_OF_REACH,
    Allowance,
    Found,
    PastLimit,
    too_many_pictures,
)
from describe_batch.sources.documents.links import linked_file
from describe_batch.urls import without_signatures

REVISION = 2
"""Raise it when documents are worth opening again."""

_MOST_MEMORY = 8 * 2**30
_EMBEDDED_PIXELS = re.compile(r"(data:image/[\w.+-]+;base64,)[A-Za-z\d+/=%]{100,}")


class Order(NamedTuple):
    path: str
    name: str
    folder: str | None
    """On this machine, which links may not leave."""
    has_neighbours: bool
    """Whether links are wanted as they are written, for a document in a bucket."""
    most_pixels: float
    masking: Masking
    wants_copies: bool
    """Of its text pages."""


def pictures(order: Order) -> Iterator[Found]:
    """It limits the memory of the process that it runs in."""
    # The parent only names this function, and need not load the parsers.
    from describe_batch.sources.documents.flow import MASKING
    from describe_batch.sources.documents.formats import pictures_in

    def resolve(link: str, with_data: bool = False) -> Found:
        if order.folder:
            return linked_file(order.folder, order.path, link, with_data)
        # Without its bytes, a picture could not be cropped or covered as the document shows it.
        is_wanted = order.has_neighbours and not with_data
        return Found(link=link, name=link) if is_wanted else OUT_OF_REACH

    _limit_memory()
    warnings.simplefilter("ignore")
    MASKING.set(order.masking)
    try:
        with open(order.path, "rb") as file:
            count = 0
            for found in pictures_in(file, order.name, resolve, Allowance(order.most_pixels)):
                if not (found.left_out or found.copy) and (count := count + 1) > MOST_PICTURES:
                    raise too_many_pictures()
                if not found.copy:
                    yield found
                elif order.wants_copies:
                    yield replace(found, copy=_kept_back(found.copy, order.masking))
    except MemoryError:
        raise PastLimit(f"takes over {_MOST_MEMORY // 2**30} GiB of memory to open") from None
    except OSError as error:
        raise TransientError("file_unreadable", f"{error.strerror}.") from None


def _kept_back(copy: PageCopy, masking: Masking) -> PageCopy:
    """Without secrets, the signatures of addresses, and pixels, which may be hidden or secret."""

    def bare(text: str) -> str:
        return without_signatures(_EMBEDDED_PIXELS.sub(r"\1", text))

    parts = [
        bare(part)
        if isinstance(part, str)
        else replace(part, written=bare(part.written), caption=bare(part.caption))
        for part in copy.parts
    ]
    return masked_copy(masking, replace(copy, parts=parts))


def _limit_memory() -> None:
    with suppress(ImportError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY, _MOST_MEMORY))
