"""Mend the few confusions that the shapes of letters cannot settle but their neighbours can."""

import re

_SHORT_LETTERS = re.compile(
    r"[acegmnopqrsuvwxyz\s.,:_=+-]*[acegmnopqrsuvwxyz][acegmnopqrsuvwxyz\s.,:_=+-]*"
)
_WIDE_PUNCTUATION = str.maketrans("，：；（）！？［］｛｝｜", ",:;()!?[]{}|")
_CJK = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_STRAY_DIGIT = re.compile(r"(?<![\dA-Za-z])(?=[A-Za-z01]{3})[A-Za-z]*[01][A-Za-z]*(?![\dA-Za-z])")
_SPACE_AFTER_KEY = re.compile(r'("\w+") :')
_UNLIKE_QUOTES = re.compile(r'"([^"“”\s]+)”|“([^"“”\s]+)"')
COMMAS_BELOW = str.maketrans("şţŞŢ", "șțȘȚ")
_HEXADECIMAL = re.compile(r"(?<![A-Za-z\d])(?=\w*\d)(?=\w*[a-f])[\da-fO]{6,}(?![A-Za-z\d])")
_ALIKE_IN_BOTH_CASES = set("copsuvwxz")
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_AS_DIGITS = str.maketrans("lOo", "100")


def is_all_short(text: str) -> bool:
    return bool(_SHORT_LETTERS.fullmatch(text))


def is_identifier(word: str) -> bool:
    return any(char.isdigit() or char == "_" for char in word)


def may_be_capitals(word: str, doubtful: bool = False) -> bool:
    capitals = sum(map(str.isupper, word))
    return not word.isupper() and (
        bool(re.search(r"[a-z][A-Z]", word)) or (doubtful and capitals > 0)
    )


def could_be_all_capitals(word: str) -> bool:
    lower = set(filter(str.islower, word))
    return bool(lower) and lower <= _ALIKE_IN_BOTH_CASES and any(map(str.isupper, word))


def has_cjk(text: str) -> bool:
    return bool(_CJK.search(text))


def is_unspaced(word: str) -> bool:
    """Whether it is all in a script whose wide gaps are punctuation and not spaces."""
    return has_cjk(word) and not any(map(str.isascii, word))


def has_stray_digit(word: str) -> bool:
    """Whether a lone 1 or 0 stands among letters, where it may well be an l or an O."""
    return bool(_STRAY_DIGIT.search(word))


def has_letter_for_digit(reading: str, earlier: str) -> bool:
    same_shapes = reading.translate(_AS_DIGITS) == earlier.translate(_AS_DIGITS)
    return same_shapes and sum(map(str.isdigit, reading)) < sum(map(str.isdigit, earlier))


def unpaired_brackets(text: str) -> set[int]:
    """Which of its words close a bracket with one of another kind, as a misreading does."""
    found, opened = set(), []
    for place, word in enumerate(text.split()):
        for sign in word:
            if sign in _BRACKETS:
                opened.append(sign)
            elif sign in _BRACKETS.values() and opened and _BRACKETS[opened.pop()] != sign:
                found.add(place)
    return found


def mend(text: str) -> str:
    text = text if has_cjk(text) else text.translate(_WIDE_PUNCTUATION)
    text = _HEXADECIMAL.sub(lambda found: found[0].replace("O", "0"), text.replace("°°", "°"))
    text = text.translate(COMMAS_BELOW) if {"ș", "ț"} & set(text) else text
    return _SPACE_AFTER_KEY.sub(r"\1:", _UNLIKE_QUOTES.sub(r'"\1\2"', text))
