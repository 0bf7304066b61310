"""Give a reading its title: what the picture calls itself."""

import re
from collections.abc import Sequence

from describe_batch.document.markdown import cell_text
from describe_batch.document.model import Block, Word

LONGEST_TITLE = 100
"""In characters. A title is never cut to fit, since part of a secret could not be masked later."""
_MOST_WORDS = 16
_FEWEST_LETTERS = 2
_PROSE = re.compile(r"(?:\S+ ){4,}\S*\w\.")


def own_title(blocks: Sequence[Block]) -> str | None:
    """The words that the reader took for the title, unless they are doubted or are prose."""
    words = [word for block in blocks for word in block.words if word.is_in_title]
    words = [word for word in words if any(map(str.isalnum, word.text)) or not word.is_doubtful]
    words = _without_icons(words)
    text = cell_text(words).removesuffix(":")
    if len(words) > _MOST_WORDS or len(text) > LONGEST_TITLE or any(w.is_doubtful for w in words):
        return None
    return None if _PROSE.fullmatch(text) or sum(map(str.isalpha, text)) < _FEWEST_LETTERS else text


def _without_icons(words: list[Word]) -> list[Word]:
    """At either end, a lone sign is one, and so is a lone letter that is not sure."""
    places = [
        place
        for place, word in enumerate(words)
        if len(word.text) > 1 or (word.text.isalnum() and word.is_sure)
    ]
    return words[places[0] : places[-1] + 1] if places else []
