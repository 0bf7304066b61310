"""Find what a page prints when two-factor sign-in is set up: the seed, and the recovery codes.

Neither has a shape of its own, so each counts only soon after words that announce it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from describe_batch.privacy.secret import Secret

_BEFORE_A_SEED = re.compile(
    r"(?:two|2|multi)[ -]?(?:factor|step)|\b(?:2FA|MFA|T?OTP)\b|authenticator|set-?up key"
    r"|(?:can.?t|cannot|unable to) scan",
    re.I,
)
# Base32, whole or in fours. OCR also makes other digits of its letters.
_SEED = re.compile(
    r"(?<![\w/=.-])(?:[A-Z\d]{4}(?:[ -]?[A-Z\d]{4}){3,}|[a-z\d]{4}(?: [a-z\d]{4}){3,})"
    r"\w{0,3}(?![\w-])"
)
_BEFORE_CODES = re.compile(r"(?:recovery|back-?up|scratch|emergency) codes\b", re.I)
_CODE = re.compile(r"(?<![\w./:-])(?:\w{4,6}(?:-\w{4,6})+|\d{4,5} \d{4,5}|\w{8,20})(?![\w/:-])")
_REACH = 900  # characters after the announcing words
_FEWEST_CODES = 3


def second_factors_in(text: str) -> Iterator[Secret]:
    for cue in _BEFORE_A_SEED.finditer(text):
        for seed in _SEED.finditer(text, cue.end(), cue.end() + _REACH):
            if _is_base32(seed[0]):
                yield Secret(*seed.span(), "otp_seed")
    for cue in _BEFORE_CODES.finditer(text):
        yield from _codes_after(text, cue.end())


def _is_base32(seed: str) -> bool:
    """Unlike words or numbers, it has digits among its letters, and fewer of them."""
    is_mixed = re.search("[a-z][2-7]|[2-7][a-z]", seed, re.I)
    return bool(is_mixed) and sum(map(str.isalpha, seed)) > sum(map(str.isdigit, seed))


def _codes_after(text: str, start: int) -> Iterator[Secret]:
    """Those of a length that several with digits share. A letter may be lost or doubled."""
    by_length = defaultdict[int, list[re.Match[str]]](list)
    for code in _CODE.finditer(text, start, start + _REACH):
        if re.search(r"\d", code[0]):
            by_length[len(code[0])].append(code)
    usual = [length for length, codes in by_length.items() if len(codes) >= _FEWEST_CODES]
    for length, codes in by_length.items():
        if any(abs(length - other) <= 1 for other in usual):
            yield from (Secret(*code.span(), "recovery_code") for code in codes)
