"""English words. They are evidence in a dispute, and never change a reading by themselves."""

import gzip
import re
from functools import cache

from describe_batch.reader.networks import OWN_WEIGHTS

_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SHORT = "a i am an as at be by do go he id if in ip is it me my no of ok on or so to up us we"


@cache
def _words() -> frozenset[str]:
    listed = gzip.decompress((OWN_WEIGHTS / "words.txt.gz").read_bytes()).decode().split()
    return frozenset(word for word in listed if len(word) > 2) | {*_SHORT.split()}


def plausibility(text: str) -> float:
    """The share of its letters that are in known words. Identifiers are taken apart."""
    parts = _PART.findall(text)
    known = sum(
        len(part) for part in parts if part.lower() in _words() and (part[1:] or part == text)
    )
    return known / sum(map(len, parts)) if parts else 1 / 2


def is_known(word: str) -> bool:
    bare = word.strip("\"'()[].,:;!?").removesuffix("'s")
    return (bare[1:].islower() or bare.isupper() or len(bare) == 1) and bare.lower() in _words()
