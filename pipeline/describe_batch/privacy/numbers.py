"""Find card numbers and their codes, IBANs, and labelled national numbers.

Without a label, a number has to pass its check, so that order numbers stay. After a label that
can mean nothing else, its shape is enough: one misread digit must not set the others free.
"""

import re
from collections.abc import Iterator
from importlib import import_module
from itertools import pairwise

from describe_batch.privacy.secret import Secret

_AS_DIGITS = str.maketrans("OoØ@lI|", "0000111")
_DIGIT = r"[\dOoØ@lI]"
_GAP = r"[ \u00a0–-]{1,3}"

_ISSUED = re.compile(
    r"4\d{15}(?:\d{3})?"  # Visa
    r"|(?:5[0-8]|2[2-7]|35)\d{14}"  # Mastercard, Maestro, JCB
    r"|3[47]\d{13}"  # American Express
    r"|3[068]\d{12}"  # Diners Club
    r"|6\d{15,18}"  # Discover, UnionPay, RuPay
)
_DIGIT_GROUPS = re.compile(
    rf"(?<![\da-fA-Z_.,/#+-])\d{_DIGIT}*(?:{_GAP}{_DIGIT}+)*(?![\w-]|[.,]\d)"
)
_CARD_GROUPINGS = [(4, 4, 4, 4), (4, 4, 4, 4, 3), (4, 6, 5), (4, 6, 4), (14,), (15,), (16,), (19,)]
_SHORTEST_CARD = 14
_OF_SOMETHING_ELSE = re.compile(
    r"(?:order|invoice|tracking|shipment|parcel|serial|imei|iccid|ref(?:erence)?|ticket|request"
    r"|transaction|trace|span|size|bytes|(?<![a-z])id)s?(?:[ _-]?(?:number|no|nr|id))?\W{0,5}$",
    re.I,
)
_LABEL_REACH = 32  # characters
_CODE_AFTER_EXPIRY = re.compile(r"[ |,;]+\d\d ?/ ?\d\d(?:\d\d)?[ |,;]+(\d{3,4})(?![\w.,/-]\w)")

_IBAN_START = re.compile(rf"(?<![A-Za-z\d])[A-Z]{{2}} ?{_DIGIT}{{2}}(?=(?:[ -]?[\dA-Z]){{6}})")
_IBAN_GROUP = re.compile(r"[ \n-]{0,3}([\dA-ZØl]+)(?![a-z])")
_SHORTEST_IBAN = 15
_LONGEST_IBAN = 34

# Each of these can be something else too, so its number is checked, by these modules of stdnum.
_NATIONAL_CHECKS = {
    "sin": ["ca.sin"],
    "tin": ["us.tin", "de.idnr"],
    "tfn": ["au.tfn"],
    "nir": ["fr.nir"],
    "nif": ["es.nif", "pt.nif"],
    "nie": ["es.nie"],
    "pan": ["in_.pan"],
    "pps": ["ie.pps"],
    "cpr": ["dk.cpr"],
    "cnp": ["ro.cnp"],
    "ahv": ["ch.ssn"],
    "id number": ["za.idnr", "cn.ric", "kr.rrn"],
}
_NUMBER = r"(?:[ _-]?(?:number|num\b|no\b\.?|nr\b\.?|#))"
_LABELS = {
    "card": rf"(?:credit|debit|payment)[ _-]?card{_NUMBER}?|(?:card|cc){_NUMBER}|kartennummer",
    "card_code": (
        r"c(?:v[vc]|w|vw|wv)2?|csc|cid(?=:? \d{4}\b)"
        r"|(?:card )?security code|card(?: verification)? code"
    ),
    "iban": rf"[il1]ban{_NUMBER}?",
    "national_id": (
        r"(?:ssn|itin|social[ _-]?(?:security|insurance)|national[ _-]?(?:insurance|id(?:entity)?)"
        r"|nino|tax[ _-]?(?:payer )?id(?:entification)?|passport|bsn|dni|cpf|curp|aadhaa?r|pesel"
        rf"|nric|codice fiscale|personnummer|steuer-?id|sécurité sociale|身份证号?码?){_NUMBER}?"
        rf"|(?:ni|nhs|tax file){_NUMBER}"
    ),
    "checked_id": rf"(?:{'|'.join(_NATIONAL_CHECKS)}){_NUMBER}?",
}
LABEL = re.compile(
    r"(?<![A-Za-z])(?<!\[SECRET:)(?:"
    + "|".join(f"(?P<{kind}>{label})" for kind, label in _LABELS.items())
    + r")(?![A-Za-z_])(?: ?\([\w/ ]{2,12}\))?",
    re.I,
)
_SEPARATOR = re.compile(r"[\s:;：=#.,*|\"'`]{0,8}(?:is\s)?")
_SHAPES = {
    "card": re.compile(rf"\d(?:(?:{_GAP})?{_DIGIT}){{12,18}}(?![\w/])"),
    "card_code": re.compile(rf"(?=\w?\w?\d){_DIGIT}{{3,4}}(?![\w/%-]|[.,]\d)"),
    "iban": re.compile(
        r"[A-Za-z]{2} ?\w?\d(?:[\dA-ZØ@lo]|[ -](?=\w{0,3}\d|[A-Z]{4}\b)){10,42}(?<![ -])"
    ),
    "national_id": re.compile(
        r"(?!\d{4}-\d\d-\d\d\b|\d\d?[./-]\d\d?[./-]\d{4}\b)"  # a date
        rf"(?:[A-Z]{{1,6}}[ -]?)?\d(?:[\dA-ZØ@lo]|[ .–-]{{1,3}}(?={_DIGIT}*\d)){{5,22}}"
        r"(?:[ -]?[A-Z](?!\w))?(?![a-z])"
    ),
}


def numbers_in(text: str) -> Iterator[Secret]:
    """They may overlap."""
    for label in LABEL.finditer(text):
        between = _SEPARATOR.match(text, label.end())
        assert between
        if secret := value_at(text, between.end(), label):
            yield secret
    for card in _cards(text):
        yield card
        if code := _CODE_AFTER_EXPIRY.match(text, card.stop):
            yield Secret(*code.span(1), "card_code")
    yield from _ibans(text)


def value_at(text: str, start: int, label: re.Match[str]) -> Secret | None:
    """What stands at `start`, if it is the number that a match of `LABEL` announces."""
    kind = str(label.lastgroup)
    if kind != "checked_id":
        match = _SHAPES[kind].match(text, start)
        return Secret(*match.span(), kind) if match else None
    match = _SHAPES["national_id"].match(text, start)
    name = next(name for name in _NATIONAL_CHECKS if label[0].casefold().startswith(name))
    if match and any(_passes(check, match[0]) for check in _NATIONAL_CHECKS[name]):
        return Secret(*match.span(), "national_id")
    return None


def _cards(text: str) -> Iterator[Secret]:
    for run in _DIGIT_GROUPS.finditer(text):
        if len(run[0]) < _SHORTEST_CARD:
            continue
        if _OF_SOMETHING_ELSE.search(text, max(run.start() - _LABEL_REACH, 0), run.start()):
            continue
        groups = list(re.compile(f"{_DIGIT}+").finditer(text, *run.span()))
        for window in _card_windows(groups):
            numbers = [group[0].translate(_AS_DIGITS) for group in window]
            digits = "".join(numbers)
            if _ISSUED.fullmatch(digits) and _passes("luhn", digits) and not _is_a_scale(numbers):
                yield Secret(window[0].start(), window[-1].end(), "card")


def _card_windows(groups: list[re.Match[str]]) -> Iterator[list[re.Match[str]]]:
    """Groups as cards are printed, at either end of the run; or all, if a space was misread."""
    for grouping in _CARD_GROUPINGS:
        for window in groups[: len(grouping)], groups[-len(grouping) :]:
            is_nearly_all = len(groups) <= len(grouping) + 1
            if is_nearly_all and tuple(len(group[0]) for group in window) == grouping:
                yield window
    if len(groups) <= 5 and sum(len(group[0]) % 4 != 0 for group in groups) <= 2:
        yield groups


def _is_a_scale(numbers: list[str]) -> bool:
    """Such as the ticks of an axis, which pass Luhn's check one time in ten."""
    steps = {int(b) - int(a) for a, b in pairwise(numbers)}
    return len(numbers) > 2 and len(steps) == 1 and steps != {0}


def _ibans(text: str) -> Iterator[Secret]:
    for start in _IBAN_START.finditer(text):
        country, check = start[0][:2], start[0][-2:].translate(_AS_DIGITS)
        account, stop = "", start.end()
        while len(account) < _LONGEST_IBAN and (group := _IBAN_GROUP.match(text, stop)):
            account, stop = account + group[1], group.end()
            # A bank's code may have letters, and the rest seldom has.
            digits = account.translate(_AS_DIGITS)
            spellings = {account, digits, account[:4].replace("l", "I") + digits[4:]}
            if len(account) + 4 >= _SHORTEST_IBAN and any(
                _is_an_iban(country + check + spelt) for spelt in spellings
            ):
                yield Secret(start.start(), stop, "iban")
                break


def _is_an_iban(number: str) -> bool:
    from stdnum import iban

    return iban.is_valid(number, check_country=False)


def _passes(check: str, number: str) -> bool:
    return bool(import_module(f"stdnum.{check}").is_valid(number))
