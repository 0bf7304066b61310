"""Give each word of a line's final text its place on the page and its doubt."""

import re
from itertools import pairwise

from describe_batch.reader.detection.crops import Crop
from describe_batch.reader.recognition import marks
from describe_batch.reader.recognition.raised import with_raised_digits
from describe_batch.reader.recognition.spelling import could_be_all_capitals, unpaired_brackets
from describe_batch.reader.recognition.strikes import Stretch
from describe_batch.reader.recognition.words import Word
from describe_batch.reader.shapes import Token

_WORD = re.compile(r"( *)([^ ]+)")
_OF_A_WRONG_BRACKET = 0.6


def tokens_of(
    text: str, words: list[Word], crop: Crop, strikes: list[Stretch]
) -> tuple[Token, ...]:
    """`text` has the characters of `words`, but its spaces and underscores may stand elsewhere."""
    if not words:
        return ()
    ink = crop.ink
    gaps = [marks.gap_between(ink, before.right, after.left) for before, after in pairwise(words)]
    starts = [1, *(stop for _, stop in gaps)]
    stops = [*(start for start, _ in gaps), ink.shape[1] - 1]
    characters = [
        (start + step * n, start + step * (n + 1), word)
        for word, start, stop in zip(words, starts, stops, strict=True)
        for count in [len(word.text.replace("_", ""))]
        for step in [(stop - start) / max(count, 1)]
        for n in range(count)
    ] or [(starts[0], stops[-1], words[0])]
    tokens, struck, done = list[Token](), [], 0
    unpaired = unpaired_brackets(text)
    for spaces, spelt in _WORD.findall(text):
        count = len(spelt.replace("_", ""))
        own = characters[done : (done := done + count)] or [characters[max(done - 1, 0)]]
        box = crop.box_of(own[0][0], own[-1][1])
        own_ink = ink[:, round(own[0][0]) : round(own[-1][1])]
        spelt = with_raised_digits(spelt, own_ink, crop.rise)
        if could_be_all_capitals(spelt) and marks.count_tall(own_ink, crop.rise) >= sum(
            map(str.isalnum, spelt)
        ):
            spelt = spelt.upper()
        doubt = 1 - min(word.certainty for *_, word in own)
        doubt = max(doubt, _OF_A_WRONG_BRACKET * (len(tokens) in unpaired))
        tokens.append(Token(spelt, box, doubt, len(spaces) or 1, own[0][2].foreign))
        middle, is_worded = (own[0][0] + own[-1][1]) / 2, any(map(str.isalnum, text))
        struck.append(is_worded and any(start < middle < stop for start, stop in strikes))
    return tuple(map(_marked, tokens, [False, *struck], struck, [*struck[1:], False]))


def _marked(token: Token, follows_struck: bool, is_struck: bool, leads_to_struck: bool) -> Token:
    if not is_struck:
        return token
    return token._replace(
        text="~~" * (not follows_struck) + token.text + "~~" * (not leads_to_struck)
    )
