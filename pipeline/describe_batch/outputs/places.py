"""Which places of a picture get chunks of their own, and what those say of where they are from."""

import json
import re
import textwrap
from typing import Any

from describe_batch.document.description import ERROR_LINE
from describe_batch.records import ROW_ID
from describe_batch.sources.attachments import title_of
from describe_batch.store.rows import StoredInput
from describe_batch.text import digest

# A picture may be a decoration with over so many places, if it has under so many words.
_DECORATIONS = (20, 8), (100, 16)
_A_FIGURE = re.compile(r"\b(?!(?:19|20)\d\d\b)\w*\d")  # a logo may have a year
_NAMES_A_DECORATION = re.compile(r"\b(?:logo|icon|banner|badge|avatar)", re.I)
_NUMBER_OF_A_USE = re.compile(r"~\d+$")
_NAMING_COLUMNS = 3
_LONGEST_NAMING_VALUE = 60  # characters
_SHARE_OF_A_CHUNK = 0.25
_BEFORE_THE_TITLE = " > "


def shared_set(stored: StoredInput) -> str:
    """The key of the chunks that a picture's bare copies share. Every other key starts with it."""
    return f"{stored.picture}/{stored.question}"


def chunk_set_of(stored: StoredInput, transcription: str, description: str) -> str | None:
    """The key of a place's chunks, or None if a page that shows its picture has them.

    It depends on no other place, unless the picture is a decoration, such as a logo.
    """
    origin = stored.origin
    has_own_words = bool(stored.context or stored.metadata)
    if not origin.is_shown and stored.times_shown and (origin.container or not has_own_words):
        return None
    is_decoration = _is_a_decoration(stored, transcription, description)
    if is_decoration or not (origin.is_shown or has_own_words):
        return shared_set(stored)
    return f"{shared_set(stored)}/{digest(_identity(stored))}"


def _is_a_decoration(stored: StoredInput, transcription: str, description: str) -> bool:
    """A short error message is in many tickets too, and has to be found for each."""
    count = len(transcription.split())
    if not any(stored.copies > places and count < words for places, words in _DECORATIONS):
        return False
    if "ocr" not in stored.jobs:
        is_everywhere = stored.copies > _DECORATIONS[-1][0] and not _reports(description)
        return is_everywhere or bool(_NAMES_A_DECORATION.search(description))
    return not _reports(transcription)


def _reports(text: str) -> bool:
    return bool(_A_FIGURE.search(text) or ERROR_LINE.search(text))


def _identity(stored: StoredInput) -> object:
    """A row's own id, if it has one. The ids that we give depend on the other rows.

    Two exports may number their tickets alike, so the image's source counts too. A page's uses
    of one picture are numbered, so they are told apart by their headings where they have any.
    """
    origin = stored.origin
    if origin.heading and not origin.page:
        return [_NUMBER_OF_A_USE.sub("", stored.id), origin.heading]
    if origin.container:
        return stored.id
    own = [stored.context, stored.metadata]
    if row_id := _columns(stored).get(ROW_ID):
        is_repeated = stored.id.rpartition("#")[2] != stored.source
        return [row_id, *own] if is_repeated else [row_id, stored.source]
    is_ours = stored.id == stored.source or stored.id.startswith(f"{stored.source}#")
    return own if is_ours else [stored.id, stored.source]


def place_of(stored: StoredInput) -> str:
    """Its page's title and its heading, or else what its manifest says of it."""
    row = stored.context or _named_by(_columns(stored))
    steps = dict.fromkeys(filter(None, [row, stored.origin.title, stored.origin.heading]))
    return " ".join(" > ".join(steps).split())


def first_line(place: str, title: str, chunk_size: int) -> str:
    """Where both are long, each gets half."""
    longest = int(_SHARE_OF_A_CHUNK * chunk_size)
    if not (place and title) or title in place:
        return _shortened(place or title, longest)
    longest -= len(_BEFORE_THE_TITLE)
    title = _shortened(title, max(longest - len(place), longest // 2))
    return _shortened(place, longest - len(title)) + _BEFORE_THE_TITLE + title


def _shortened(line: str, longest: int) -> str:
    shortened = textwrap.shorten(line, longest, placeholder="…")
    return shortened if shortened != "…" else line[:longest]


def _named_by(columns: dict[str, Any]) -> str:
    if title := title_of(columns):
        return title
    short = [
        f"{name}: {value}"
        for name, value in columns.items()
        if name != ROW_ID
        and isinstance(value, str | int)
        and 0 < len(str(value)) <= _LONGEST_NAMING_VALUE
    ]
    return ", ".join(short[:_NAMING_COLUMNS])


def _columns(stored: StoredInput) -> dict[str, Any]:
    return json.loads(stored.metadata) if stored.metadata else {}
