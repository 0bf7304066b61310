"""The warnings about words that may be wrong."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from describe_batch.document.model import Block, Notice, Page

DOUBTFUL_TEXT = "doubtful_text"
READERS_DIFFER = "readers_differ"
QUOTE_DIFFERS = "quote_differs"
PARTIAL_DIAGRAM = "partial_diagram"
DISPUTED = 0.5
"""The doubt of a word on which two readers differ."""

_MOST_NAMED = 12
_SHORTEST_MISLEADING = 3  # letters and digits


class Dispute(NamedTuple):
    """Two readings of one word."""

    ours: str
    theirs: str


def doubt_warnings(pages: Iterable[Page]) -> list[Notice]:
    """One that names the doubtful words, or none."""
    doubted = ((word, b) for page in pages for b in page.blocks for word in b.doubtful_words)
    words = list(dict.fromkeys(word for word, block in doubted if _misleads(word, block)))
    if len(words) > _MOST_NAMED:
        words[_MOST_NAMED:] = [f"and {len(words) - _MOST_NAMED} more"]
    return [Notice(DOUBTFUL_TEXT, " ".join(words))] if words else []


def dispute_warnings(disputes: Sequence[Dispute]) -> list[Notice]:
    return [
        Notice(
            READERS_DIFFER,
            f"the local reader has {ours or 'nothing'}, the model {theirs or 'nothing'}",
        )
        for ours, theirs in list(dict.fromkeys(disputes))[:_MOST_NAMED]
    ]


def _misleads(word: str, block: Block) -> bool:
    """Nobody takes a stray sign or two for a fact, unless it stands where a value would."""
    is_a_value = block.kind in ("chart", "table", "fields") and word.isdigit()
    return is_a_value or sum(map(str.isalnum, word)) >= _SHORTEST_MISLEADING
