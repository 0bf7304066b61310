"""English words. They are evidence in a dispute, and never change a reading by themselves."""

import gzip
import re
from functools import cache, lru_cache
from string import ascii_lowercase

from describe_batch.reader.networks import OWN_WEIGHTS

_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|(?<=[a-z])\d(?=[a-z])")
_SHORT = "a i am an as at be by do go he id if in ip is it me my no of ok on or so to up us we"


@cache
def _words() -> frozenset[str]:
    listed = gzip.decompress((OWN_WEIGHTS / "words.txt.gz").read_bytes()).decode().split()
    return frozenset(word for word in listed if len(word) > 2) | {*_SHORT.split()}


def plausibility(text: str) -> float:
    """The share of its letters that are in known words. Identifiers are taken apart.

    A digit between small letters counts as one of them.
    """
    parts = _PART.findall(text)
    known = sum(
        len(part) for part in parts if part.lower() in _words() and (part[1:] or part == text)
    )
    return known / sum(map(len, parts)) if parts else 1 / 2


def is_known(word: str) -> bool:
    bare = word.strip("\"'()[].,:;!?").removesuffix("'s")
    return (bare[1:].islower() or bare.isupper() or len(bare) == 1) and bare.lower() in _words()


def is_a_slip(text: str) -> bool:
    """Whether some part of it is no word, but would be one with a letter more or less."""
    parts = (part.lower() for part in _PART.findall(text) if part[1:].islower())
    return any(_is_nearly_a_word(part) for part in parts if part not in _words())


@lru_cache(4096)
def _is_nearly_a_word(part: str) -> bool:
    cuts = [(part[:n], part[n:]) for n in range(len(part) + 1)]
    longer = (start + letter + end for start, end in cuts for letter in ascii_lowercase)
    return not _words().isdisjoint([*longer, *(start + end[1:] for start, end in cuts)])
