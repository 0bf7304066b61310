"""Leave out what could not be read, and count it."""

import re
from typing import NamedTuple

from describe_batch.reader.shapes import Span, Token

_HARD_ACCENTS = re.compile("[őűŐŰơư\u1ea0-\u1ef9]")
_LEGIBLE = 0.6
_SURE_ALONE = 0.97
_MAYBE_FOREIGN = 0.5
_SURELY_FOREIGN = 0.8
# In letters:
_LETTERS_OF_A_WORD = 3.5
_LOSS_WORTH_A_WARNING = 6
_A_SENTENCE = 40

_WIDEST_LETTER = 4  # cap heights
_SHARE_OF_A_PAGE = 0.1


class Sifted(NamedTuple):
    spans: list[Span]
    foreign: int
    illegible: int
    """Both count lines."""


def sift(spans: list[Span], has_pictures: bool = False) -> Sifted:
    has_other_script = _has_other_script(spans)
    kept, foreign, lost = [], 0, []
    for span in spans:
        tokens = [t for t in span.tokens if not (has_other_script and t.foreign > _MAYBE_FOREIGN)]
        is_foreign = len(tokens) < len(span.tokens) or span.foreign > _MAYBE_FOREIGN
        if has_other_script and (is_foreign or _is_illegible(span)):
            foreign += 1
            rest = span.with_tokens(filter(_stands_alone, tokens))
            if rest.tokens:
                kept.append(rest)
        elif _is_illegible(span) or span.foreign > _SURELY_FOREIGN > span.confidence:
            lost.append(_letters_in(span))
        else:
            kept.append(span.with_tokens(token for token in span.tokens if token.text))
    # An icon, or a patch of a photo, passes for a letter when it is all that a page has.
    sure = (span for span in kept if len(span.text) > 1 or not has_pictures)
    is_a_sign = any(span.confidence > _SURE_ALONE for span in sure)
    if not (is_a_sign or any(len(span.text) > 2 for span in kept)):
        kept = []
    lost = [letters for letters in lost if letters > _LETTERS_OF_A_WORD]
    return Sifted(kept, foreign, len(lost) if sum(lost) >= _LOSS_WORTH_A_WARNING else 0)


def doubting_accents(spans: list[Span]) -> list[Span]:
    """Hungarian and Vietnamese are read with confidence, and with the wrong marks."""
    if sum(len(_HARD_ACCENTS.findall(span.text)) for span in spans) < 2:
        return spans

    def doubted(token: Token) -> Token:
        return token if token.text.isascii() else token._replace(doubt=max(token.doubt, 1 / 2))

    return [span.with_tokens(map(doubted, span.tokens)) for span in spans]


def _has_other_script(spans: list[Span]) -> bool:
    """A row of icons or a logo can pass for a word or two of it."""
    surely = [
        span
        for span in spans
        if span.foreign > (_MAYBE_FOREIGN if _is_illegible(span) else _SURELY_FOREIGN)
    ]
    letters = sum(map(_letters_in, surely))
    return letters >= max(
        _LOSS_WORTH_A_WARNING, min(_SHARE_OF_A_PAGE * sum(map(_letters_in, spans)), _A_SENTENCE)
    )


def _stands_alone(token: Token) -> bool:
    """Among foreign words, a short one of look-alike letters is foreign too."""
    return (
        token.doubt < 0.5 and token.text.isascii() and (len(token.text) > 2 or token.text.isdigit())
    )


def _is_illegible(span: Span) -> bool:
    is_mostly_unread = _letters_in(span) > _WIDEST_LETTER * len(span.text)
    return is_mostly_unread or (len(span.text) > 2 and span.confidence < _LEGIBLE)


def _letters_in(span: Span) -> float:
    return max(span.box.width, span.box.height) / max(min(span.box.width, span.box.height), 1)
