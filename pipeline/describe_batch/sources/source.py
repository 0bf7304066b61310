"""What every kind of input is to a run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from describe_batch.records import Part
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


def order_of(path: str) -> str:
    """Sorts as a walk does, with a folder's contents ahead of longer names that start like it."""
    return printable(path).replace("/", _SEPARATOR)


def path_at(order: str) -> str:
    return order.replace(_SEPARATOR, "/")
