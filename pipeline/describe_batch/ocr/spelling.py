"""Mend the few confusions that the shapes of letters cannot settle but their neighbours can."""

import re

_SHORT_LETTERS = re.compile(r"[acegmnopqrsuvwxyz\s.,:_=+-]*[acegmnopqrsuvwxyz][acegmnopqrsuvwxyz\s.,:_=+-]*")
_WIDE_PUNCTUATION = str.maketrans("，：；（）！？［］｛｝｜", ",:;()!?[]{}|")
_CJK = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_LOG_LEVEL = re.compile(r"\b(?:INF0|ERR0R)\b")


def is_all_short(text: str) -> bool:
    return bool(_SHORT_LETTERS.fullmatch(text))


def has_cjk(text: str) -> bool:
    return bool(_CJK.search(text))


def mend(text: str) -> str:
    if not has_cjk(text):
        text = text.translate(_WIDE_PUNCTUATION)
    return _LOG_LEVEL.sub(lambda level: level[0].replace("0", "O"), text)
