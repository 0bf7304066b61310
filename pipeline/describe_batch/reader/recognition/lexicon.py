"""English words. They settle only what the recognisers dispute, or what pixels cannot show."""

import gzip
import re
from functools import cache, lru_cache
from string import ascii_lowercase

from describe_batch.reader.networks import OWN_WEIGHTS

_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|(?<=[a-z])\d(?=[a-z])")
_LETTERS = re.compile(r"(?<![^\W_])[A-Za-z]{3,}(?![^\W\d_])")
_FORMULA = re.compile("[A-Z][a-z]?Cl")  # such as HCl
_TELLING = 4  # letters, of a word that is unlikely to turn up by chance
_SHORT = "a i am an as at be by do go he id if in ip is it me my no of ok on or so to up us we"


@cache
def _words() -> frozenset[str]:
    listed = gzip.decompress((OWN_WEIGHTS / "words.txt.gz").read_bytes()).decode().split()
    return frozenset(word for word in listed if len(word) > 2) | {*_SHORT.split()}


@cache
def _terms() -> frozenset[str]:
    """Those with a capital I, such as `IoT` and `UserId`."""
    return frozenset((OWN_WEIGHTS / "terms.txt").read_text().split())


def with_capital_i(text: str) -> str:
    """Most sans-serif fonts draw I like l, so `Nodelnfo` is `NodeInfo`, and `loT` is `IoT`.

    Letters that follow a digit are a code, and stay as they are.
    """
    return _LETTERS.sub(lambda letters: _likeliest(letters[0]), text)


@lru_cache(4096)
def _likeliest(letters: str) -> str:
    if "l" not in letters or letters in _terms() or _FORMULA.fullmatch(letters):
        return letters
    is_known_as_read = is_english(letters)
    is_a_plain_word = letters[1:].islower() and (letters.islower() or is_known_as_read)
    for place in (n for n, letter in enumerate(letters) if letter == "l"):
        other = f"{letters[:place]}I{letters[place + 1 :]}"
        if other in _terms() and not is_a_plain_word:
            return other
        if not is_known_as_read and _joins_words(other, place):
            return other
    return letters


def _joins_words(identifier: str, place: int) -> bool:
    """Whether a known word ends before the I at this place, and another starts with it."""
    before = "".join(_PART.findall(identifier[:place])[-1:])
    after = _PART.findall(identifier[place:])[0]
    if after in ("Id", "ID"):  # many names end in "ld", so it must be a term as a whole
        return f"{before.title()}Id" in _terms() and not is_english(f"{before}l")
    are_words = before.lower() in _words() and (after.lower() in _words() or after in _terms())
    is_telling = min(len(before), len(after)) >= _TELLING
    return are_words and is_telling and not is_english(f"{before}l{after[1:]}")


def is_english(letters: str) -> bool:
    """Whether they are a word, or an identifier that is made of words."""
    return letters.lower() in _words() or plausibility(letters) == 1


def plausibility(text: str) -> float:
    """The share of its letters that are in known words. Identifiers are taken apart.

    A digit between small letters counts as one of them.
    """
    parts = _PART.findall(text)
    known = sum(
        len(part) for part in parts if part.lower() in _words() and (part[1:] or part == text)
    )
    return known / sum(map(len, parts)) if parts else 1 / 2


def is_known(word: str) -> bool:
    bare = word.strip("\"'()[].,:;!?").removesuffix("'s")
    return (bare[1:].islower() or bare.isupper() or len(bare) == 1) and bare.lower() in _words()


def is_a_slip(text: str) -> bool:
    """Whether some part of it is no word, but would be one with a letter more or less."""
    parts = (part.lower() for part in _PART.findall(text) if part[1:].islower())
    return any(_is_nearly_a_word(part) for part in parts if part not in _words())


@lru_cache(4096)
def _is_nearly_a_word(part: str) -> bool:
    cuts = [(part[:n], part[n:]) for n in range(len(part) + 1)]
    longer = (start + letter + end for start, end in cuts for letter in ascii_lowercase)
    return not _words().isdisjoint([*longer, *(start + end[1:] for start, end in cuts)])
