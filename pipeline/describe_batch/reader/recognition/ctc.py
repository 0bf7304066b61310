"""What a recogniser says of a strip: its likeliest words, and how likely any other text is."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_IMPOSSIBLE = 1e-30


class Letter(NamedTuple):
    text: str
    certainty: float
    """That of its best step, or of the worst blank beside it, which may hide another letter."""
    place: float
    """In pixels of the page, along the text's box from its middle."""


Letters = list[Letter]


class Alphabet:
    def __init__(self, characters: Sequence[str], alike: dict[int, int]) -> None:
        """Class 0 is the blank. `alike` says which characters count as another in a comparison."""
        self.characters = ["", *characters]
        self.space = self.characters.index(" ")
        self._alike = alike

    @cached_property
    def _classes(self) -> dict[str, list[int]]:
        classes: dict[str, list[int]] = {}
        for number, character in enumerate(self.characters):
            classes.setdefault(character.translate(self._alike), []).append(number)
        return classes

    def classes_like(self, character: str) -> list[int]:
        return self._classes.get(character.translate(self._alike), [])


class Lattice(NamedTuple):
    chances: NDArray[np.float32]
    """Of each class, at each step."""
    alphabet: Alphabet
    start: float
    step: float
    """The place of the first step, and the way to the next."""

    def best(self) -> Letters:
        """With single spaces between its words."""
        best = self.chances.argmax(axis=1)
        steps = np.arange(len(best))
        certainty = self.chances[steps, best]
        is_letter = best != 0
        # Whether a step is blank or repeats its neighbour makes no difference to the text.
        before, after = best[steps - 1], best[steps + 1 - len(best)]
        for neighbour in before, np.where(after == before, 0, after):
            certainty += np.where(~is_letter & (neighbour != 0), self.chances[steps, neighbour], 0)
        starts = np.flatnonzero(np.diff(best, prepend=-1))
        peaks, dips = np.maximum.reduceat(certainty, starts), np.minimum.reduceat(certainty, starts)
        blanks = np.concatenate([[1], np.where(is_letter[starts], 1, dips), [1]])
        certainties = np.minimum(peaks, np.minimum(blanks[:-2], blanks[2:])).tolist()
        places = self.start + self.step * (starts + (np.diff(starts, append=len(best)) - 1) / 2)
        found = zip(best[starts].tolist(), certainties, places.tolist(), strict=True)
        return _single_spaced(
            [
                Letter(text, min(certainty, 1), place)
                for number, certainty, place in found
                for text in self.alphabet.characters[number]
            ]
        )

    def between(self, start: float, stop: float) -> "Lattice":
        """The steps between two places."""
        first, last = (max(round((place - self.start) / self.step), 0) for place in (start, stop))
        return self._replace(
            chances=self.chances[first : last + 1], start=self.start + first * self.step
        )

    def log_likelihood(self, text: str) -> float:
        """Over all the ways in which the steps can spell it, with any spaces at its ends."""
        spelt = np.zeros((len(self.chances), 2 * len(text) + 1))
        spelt[:, ::2] = self.chances[:, :1]
        for number, character in enumerate(text):
            spelt[:, 2 * number + 1] = self.chances[:, self.alphabet.classes_like(character)].sum(
                axis=1
            )
        spelt[:, [0, -1]] += self.chances[:, self.alphabet.space, None]
        may_skip = np.zeros(spelt.shape[1])
        may_skip[3::2] = [a != b for a, b in pairwise(text)]
        reached = np.zeros(spelt.shape[1] + 2)
        reached[2] = 1
        for step in spelt:
            reached[2:] = (reached[2:] + reached[1:-1] + may_skip * reached[:-2]) * step
        return math.log(reached[-2:].sum() + _IMPOSSIBLE)


def spelt(letters: Letters) -> str:
    return "".join(letter.text for letter in letters)


def split(letters: Letters) -> list[Letters]:
    """Into words."""
    return [
        list(run) for is_space, run in groupby(letters, lambda c: c.text == " ") if not is_space
    ]


def _single_spaced(letters: Letters) -> Letters:
    kept: Letters = []
    for is_space, run in groupby(letters, lambda letter: letter.text == " "):
        own = list(run)
        kept += [max(own, key=lambda letter: letter.certainty)] if is_space else own
    if spelt(kept[:1]) == " ":
        del kept[0]
    return kept[:-1] if spelt(kept[-1:]) == " " else kept
