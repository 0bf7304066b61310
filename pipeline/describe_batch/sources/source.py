"""What every kind of input is to a run."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from describe_batch.records import ROW_ID, Part
from describe_batch.sources.folders import Walk
from describe_batch.text import printable

_SEPARATOR = "\x01"


@dataclass
class Source:
    """One INPUT. Its name identifies it from run to run, and from checkout to checkout."""

    name: str
    address: str
    parts: Callable[[], Iterator[Part]]
    is_listing: bool = True
    """Whether it can tell that an image is gone, as a single file or standard input cannot."""
    walk: Walk | None = None
    """For a folder or glob."""
    is_manifest: bool = False
    ends_line: bool = True
    """False for a manifest whose last row could have been cut short."""
    has_changed: Callable[[], bool] = lambda: False
    """Whether it was written to while it was read."""
    skipped: Counter[str] = field(default_factory=Counter)
    """What gave no part in the latest pass, by kind."""


def as_one_of_several(part: Part) -> Part:
    """A row's id cannot be that of each of its images, so it gets the image's name after it."""
    metadata = json.dumps({ROW_ID: part.id} | json.loads(part.metadata or "{}"), ensure_ascii=False)
    return part._replace(id=f"{part.id}#{part.source}", has_own_id=False, metadata=metadata)


def order_of(path: str) -> str:
    """Sorts as a walk does, with a folder's contents ahead of longer names that start like it."""
    return printable(path).replace("/", _SEPARATOR)


def path_at(order: str) -> str:
    return order.replace(_SEPARATOR, "/")
