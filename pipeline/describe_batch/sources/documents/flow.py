"""Give each picture in running text the words that stand near it."""

import re
from collections.abc import Iterator
from contextvars import ContextVar
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from describe_batch.privacy.labels import label_ending, value_at
from describe_batch.privacy.masking import Masking
from describe_batch.privacy.secret import mark_of
from describe_batch.sources.documents.found import Found
from describe_batch.text import clean
from describe_batch.urls import without_signatures

_LONGEST_PIECE = 240  # characters
_LONGEST_NEARBY = 1000  # characters
_LONGEST_SEARCHED = 10_000  # at each end of a text; only less than that is ever kept
MASKING = ContextVar("MASKING", default=Masking())  # noqa: B039 - it is frozen
"""It comes first, as a cut could part a secret from its label."""


class _Placed(NamedTuple):
    found: Found
    own: list[str]
    heading: str
    before: int
    """How many paragraphs."""


class Flow:
    def __init__(self) -> None:
        self._paragraphs: list[str] = []
        self._pictures: list[_Placed] = []
        self._heading = ""
        self._labels = dict[str, re.Match[str]]()  # of secrets, since the last heading
        self._marks = dict[str, str]()  # for each word of the secrets that those have announced
        self.title = ""
        """Unless one is given, it is the heading that the text opens with."""

    def paragraph(self, text: str, is_heading: bool = False) -> None:
        if text := text.strip() and _flat(text):
            text = self._without_announced(text) if MASKING.get().secrets else text
            if is_heading:
                self._labels.clear()
                self._heading = text
                self.title = self.title or ("" if self._paragraphs else text)
            is_long = len(text) > 2 * _LONGEST_PIECE
            self._paragraphs.append(
                text[:_LONGEST_PIECE] + text[-_LONGEST_PIECE:] if is_long else text
            )

    def picture(self, found: Found, own: list[str]) -> None:
        """`own` has its alt text, caption and row. It may still be added to."""
        self._pictures.append(_Placed(found, own, self._heading, len(self._paragraphs)))

    def __iter__(self) -> Iterator[Found]:
        for found, own, heading, before in self._pictures:
            above, below = (self._paragraphs[max(n, 0) : n + 1] for n in (before - 1, before))
            own = [_with_marks(text, self._marks) for text in own] if self._marks else own
            words = nearby(*own, heading, *map(ending, above), *below)
            yield replace(found, nearby=words, title=nearby(self.title), heading=nearby(heading))

    def _without_announced(self, text: str) -> str:
        """In a table or a form, a secret is a paragraph of its own, and so is its label."""
        if len(text) > _LONGEST_PIECE:
            return text
        for label in self._labels.values():
            if (secret := value_at(text, 0, label)) and secret.stop == len(text):
                self._marks |= dict.fromkeys(text.split(), mark := mark_of(secret.kind))
                return mark
        if ending_label := label_ending(text):
            self._labels[ending_label[0].lower()] = ending_label
        return text


def _with_marks(text: str, marks: dict[str, str]) -> str:
    return re.sub(r"\S+", lambda word: marks.get(word[0], word[0]), text[: 2 * _LONGEST_SEARCHED])


def nearby(*texts: str | None) -> str:
    pieces: list[str] = []
    for text in filter(None, texts):
        piece = _opening(_flat(text))
        if not any(piece in other for other in pieces):
            pieces.append(piece)
    return "\n".join(filter(None, pieces))[:_LONGEST_NEARBY]


def ending(text: str) -> str:
    cut = (text := _flat(text))[-_LONGEST_PIECE:]
    return text if cut == text else cut.partition(" ")[2] or cut


def _flat(text: str) -> str:
    return _flat_under(MASKING.get(), text)


@lru_cache(64)  # the pictures of one row or paragraph all have its text
def _flat_under(masking: Masking, text: str) -> str:
    if len(text := text.strip()) > 2 * _LONGEST_SEARCHED:
        text = f"{text[:_LONGEST_SEARCHED]} {text[-_LONGEST_SEARCHED:]}"
    return " ".join(masking.text(without_signatures(clean(text))).split())


def _opening(text: str) -> str:
    cut = text[:_LONGEST_PIECE]
    return text if cut == text else cut.rpartition(" ")[0] or cut
