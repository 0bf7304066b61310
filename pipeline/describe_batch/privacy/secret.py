"""A stretch of text that is kept back, and the mark that stands in its place."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

MARK = re.compile(r"\[SECRET:([\w-]+)\]")
SHORTEST_QUOTED = 6
"""In characters, of a secret that is sought in other texts about its picture."""

_WORD = re.compile(r"\w\S*\w")
_ALIKE = 0.85
_SHORTEST_MISREAD = 8  # characters
_SHORTEST_RETYPED = 12  # characters
_LOOK_ALIKES = {
    sign: f"[{group}]" for group in ("O0o", "Il1", "S5s", "B8", "Z2z") for sign in group
}


class Secret(NamedTuple):
    start: int
    stop: int
    kind: str


def mark_of(kind: str) -> str:
    return f"[SECRET:{kind}]"


def merged(secrets: list[Secret]) -> list[Secret]:
    """In order, with those that overlap joined under the kind of the first."""
    kept: list[Secret] = []
    for secret in sorted(secrets, key=lambda secret: secret.start):
        if kept and secret.start < kept[-1].stop:
            kept[-1] = kept[-1]._replace(stop=max(kept[-1].stop, secret.stop))
        else:
            kept.append(secret)
    return kept


def repeats_of(value: str, kind: str, text: str) -> list[Secret]:
    """A long one counts however it is grouped or misread, as a key that is there to be typed."""
    signs = "".join(value.split())
    pattern = re.escape(value)
    if len(signs) >= _SHORTEST_RETYPED:
        pattern = "(?i)" + r"[\s-]?".join(_LOOK_ALIKES.get(s, re.escape(s)) for s in signs)
    return [Secret(*match.span(), kind) for match in re.finditer(pattern, text)]


def near_repeats_of(value: str, kind: str, text: str) -> list[Secret]:
    """The words that another reader would make of it, with a slip or two."""
    return [
        Secret(*word.span(), kind)
        for word in _WORD.finditer(text)
        if len(value) >= _SHORTEST_MISREAD and abs(len(word[0]) - len(value)) <= 2
        if not word[0].isalpha() and SequenceMatcher(None, value, word[0]).ratio() >= _ALIKE
    ]
