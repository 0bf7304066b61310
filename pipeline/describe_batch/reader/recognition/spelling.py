"""What is known of characters and words beside their shapes."""

import re

ALIKE = str.maketrans(
    "‘’“”–—−·●，：；（）！？［］｛｝｜µΩ∆⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "''\"\"---••,:;()!?[]{}|μΩΔ0123456789-"
)
"""The differences that PP-OCR does not see. Where the recognisers differ only so, ours stands."""
COMMAS_BELOW = str.maketrans("şţŞŢ", "șțȘȚ")

_WIDE_PUNCTUATION = str.maketrans("，：；（）！？［］｛｝｜", ",:;()!?[]{}|")
_STRAIGHT_QUOTES = str.maketrans("“”", '""')
_CJK = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_BRACKETS = {"(": ")", "[": "]", "{": "}"}


def has_cjk(text: str) -> bool:
    return bool(_CJK.search(text))


def consistent(line: str) -> str:
    """Wide punctuation is for Chinese and Japanese, Romanian has no cedillas, and quotes match."""
    if '"' in line and not {"“", "”"} <= set(line):
        line = line.translate(_STRAIGHT_QUOTES)
    line = line if has_cjk(line) else line.translate(_WIDE_PUNCTUATION)
    return line.translate(COMMAS_BELOW) if {"ș", "ț"} & set(line) else line


def unpaired_brackets(words: list[str]) -> set[int]:
    """Which of them close a bracket with one of another kind, as a misreading does."""
    found, opened = set(), []
    for place, word in enumerate(words):
        for sign in word:
            if sign in _BRACKETS:
                opened.append(sign)
            elif sign in _BRACKETS.values() and opened and _BRACKETS[opened.pop()] != sign:
                found.add(place)
    return found
