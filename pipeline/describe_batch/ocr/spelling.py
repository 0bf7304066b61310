"""Mend the few confusions that the shapes of letters cannot settle but their neighbours can."""

import re

_SHORT_LETTERS = re.compile(
    r"[acegmnopqrsuvwxyz\s.,:_=+-]*[acegmnopqrsuvwxyz][acegmnopqrsuvwxyz\s.,:_=+-]*"
)
_WIDE_PUNCTUATION = str.maketrans("，：；（）！？［］｛｝｜", ",:;()!?[]{}|")
_CJK = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_BARS = re.compile(r"(?<= )[Il|]{2}(?= )")


def is_all_short(text: str) -> bool:
    return bool(_SHORT_LETTERS.fullmatch(text))


def is_identifier(word: str) -> bool:
    return any(char.isdigit() or char == "_" for char in word)


def may_be_capitals(word: str, doubtful: bool = False) -> bool:
    capitals = sum(map(str.isupper, word))
    return not word.isupper() and (
        bool(re.search(r"[a-z][A-Z]", word)) or (doubtful and capitals > 0)
    )


def has_cjk(text: str) -> bool:
    return bool(_CJK.search(text))


def is_icon(first: str, certainty: float, second: str) -> bool:
    """Whether a line's first word is a picture: a magnifier reads as Q, others as anything."""
    if len(first) > 1 or not first.isalnum() or has_cjk(second):
        return False
    return certainty < 0.6 or has_cjk(first) or (first == "Q" and second.istitle())


def mend(text: str, is_code: bool = False) -> str:
    if not has_cjk(text):
        text = text.translate(_WIDE_PUNCTUATION)
    if is_code and "(" in text:
        text = _BARS.sub("||", text)
    return text.replace(" I ", " | ") if " | " in text else text
