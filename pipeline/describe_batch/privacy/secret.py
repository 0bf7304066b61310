"""A stretch of text that is kept back, and the mark that stands in its place."""

import re
from typing import NamedTuple

MARK = re.compile(r"\[SECRET:([\w-]+)\]")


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
