"""English words. They are evidence in a dispute, and never change a reading by themselves."""

import gzip
import re
from functools import cache

from describe_batch.reader.networks import OWN_WEIGHTS

_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_A_FEW_LETTERS = 3
_SHORT = "a i am an as at be by do go he id if in ip is it me my no of ok on or so to up us we"


@cache
def _words() -> frozenset[str]:
    listed = gzip.decompress((OWN_WEIGHTS / "words.txt.gz").read_bytes()).decode().split()
    return frozenset(word for word in listed if len(word) > 2) | {*_SHORT.split()}


def known_share(text: str) -> float:
    """Of its letters, those in known words. Identifiers are taken apart first."""
    parts = _PART.findall(text)
    known = sum(len(part) for part in parts if part.lower() in _words())
    return known / max(sum(map(len, parts)), 1)


def is_known(word: str) -> bool:
    bare = word.strip("\"'()[].,:;!?").removesuffix("'s")
    return (bare[1:].islower() or bare.isupper() or len(bare) == 1) and bare.lower() in _words()


def is_a_slip(text: str) -> bool:
    """Whether some part is no word, but would be one with a letter doubled or made single."""
    parts = (part for part in map(str.lower, _PART.findall(text)) if part not in _words())
    return any(
        part[: n + 1] + part[n:] in _words()
        or (part[n] == part[n - 1 : n] and part[:n] + part[n + 1 :] in _words())
        for part in parts
        if len(part) > _A_FEW_LETTERS
        for n in range(len(part))
    )
