"""Give a reading its title: what the picture calls itself, or else what most of it is."""

from collections.abc import Sequence

from describe_batch.document.markdown import cell_text
from describe_batch.document.model import Block, Word

_MOST_WORDS = 16
_FEWEST_LETTERS = 2


def own_title(blocks: Sequence[Block]) -> str | None:
    """The words that the reader took for the title, unless it doubts one."""
    own = (block for block in blocks if block.kind != "mark")
    words = _without_icons([word for block in own for word in block.words if word.is_in_title])
    text = cell_text(words).removesuffix(":")
    if len(words) > _MOST_WORDS or any(word.is_doubtful for word in words):
        return None
    return text if sum(map(str.isalpha, text)) >= _FEWEST_LETTERS else None


def _without_icons(words: list[Word]) -> list[Word]:
    """At either end, a lone sign is one, and so is a lone letter that is not sure."""
    places = [
        place
        for place, word in enumerate(words)
        if len(word.text) > 1 or (word.text.isalnum() and word.is_sure)
    ]
    return words[places[0] : places[-1] + 1] if places else []
