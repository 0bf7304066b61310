"""Drop what was read from icons and borders that came through with the letters."""

import re
from dataclasses import replace

from describe_batch.reader.geometry import ByHeight, letter_height
from describe_batch.reader.recognition.spelling import has_cjk
from describe_batch.reader.shapes import Span, Token

_LEGIBLE_ALONE, _SURE_ALONE, _LIKELY_WRONG = 0.7, 0.97, 0.65
# In heights of capital letters:
_ICON_TO_LABEL, _NARROWEST_ICON, _BORDER = 2.5, 0.9, 1.5
_SHAPES = re.compile(r"[\u25a0-\u25ff]+")  # what check boxes and dots are read as
_AFTER_A_MAGNIFIER = re.compile(
    r"[Qqa] +(Search|Filter|Find)\b|Q +(https?://|localhost\b|\d+(\.\d+){3})"
)


def without_icons(spans: list[Span]) -> list[Span]:
    usual_height, by_height = letter_height(spans), ByHeight(spans)
    is_cjk_page = any(has_cjk(t.text[1:]) and 2 * t.doubt < 1 for s in spans for t in s.tokens)

    def labels(icon: Span, text: Span) -> bool:
        a, b = icon.box, text.box
        beside = (
            0 < b.left - a.right < _ICON_TO_LABEL * b.height
            and a.top < b.centre_y < a.bottom + b.height / 2
        )
        return (
            beside
            and len(text.text) > 2
            and not text.pitch
            and a.width > _NARROWEST_ICON * b.height
        )

    def is_icon(span: Span) -> bool:
        if len(span.text) > 2 or span.unread > 2 or 2 * span.foreign > 1:
            return False
        is_picture = _SHAPES.fullmatch(span.text) or (has_cjk(span.text) and not is_cjk_page)
        is_sure = span.text.isalnum() and all(2 * token.doubt < 1 for token in span.tokens)
        is_border = not is_sure and span.box.height > _BORDER * usual_height
        is_a_speck = len(span.text) == 1 and span.tokens[0].doubt > _LIKELY_WRONG
        if span.confidence < _LEGIBLE_ALONE or is_a_speck or is_border or is_picture:
            return True
        passes_for_text = span.text.isdigit() and span.confidence > _SURE_ALONE
        lone = (len(span.text) == 1 and span.text.isalnum()) or span.confidence < _SURE_ALONE
        beside = by_height.level_with(span.box)
        return lone and not passes_for_text and any(labels(span, other) for other in beside)

    def is_word(token: Token) -> bool:
        return is_cjk_page or len(token.text) > 2 or not has_cjk(token.text)

    kept = (_without_magnifier(span) for span in spans if not is_icon(span))
    return [span.with_tokens(filter(is_word, span.tokens)) for span in kept]


def _without_magnifier(span: Span) -> Span:
    """In a search box or an address bar, it passes for a letter."""
    if not _AFTER_A_MAGNIFIER.match(span.text):
        return span
    box = replace(span.box, left=span.tokens[1].box.left)
    return replace(span, box=box).with_tokens(span.tokens[1:])
