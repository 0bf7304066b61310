"""Give each word of a line's final text its place on the page and its doubt."""

import re
from itertools import pairwise

import numpy as np

from describe_batch.reader import marks
from describe_batch.reader.crops import Crop
from describe_batch.reader.proofread import DOUBTFUL
from describe_batch.reader.shapes import Token
from describe_batch.reader.words import Word

_WORD = re.compile(r"( *)([^ ]+)")


def tokens_of(text: str, words: list[Word], crop: Crop, indent: int) -> tuple[Token, ...]:
    """`text` has the characters of `words`, but its spaces may stand elsewhere."""
    if not words:
        return ()
    ink = crop.ink[:, indent:]
    gaps = [marks.gap_between(ink, before.right, after.left) for before, after in pairwise(words)]
    starts = [1, *(stop for _, stop in gaps)]
    stops = [*(start for start, _ in gaps), ink.shape[1] - 1]
    characters = [
        (
            start + (stop - start) * n / len(word.text),
            start + (stop - start) * (n + 1) / len(word.text),
            word.certainty,
        )
        for word, start, stop in zip(words, starts, stops, strict=True)
        for n in range(len(word.text))
    ]
    tokens: list[Token] = []
    for spaces, spelt in _WORD.findall(text):
        own, characters = characters[: len(spelt)], characters[len(spelt) :]
        box = crop.box_of(indent + own[0][0], indent + own[-1][1])
        doubt = np.interp(min(certainty for *_, certainty in own), [0, DOUBTFUL, 1], [1, 0.5, 0])
        tokens.append(Token(spelt, box, float(doubt), len(spaces) or 1))
    return tuple(tokens)
