"""Find the kinds that `--mask` adds: mail addresses, phone numbers and IP addresses."""

import ipaddress
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from describe_batch.privacy.secret import Secret

# OCR may see a space beside the sign, or after a dot.
_EMAIL = re.compile(
    r"(?<![\w.+%-])[\w.+%-]{1,64}(?:@ ?| @ ?(?=[\w-]+\.))"
    r"[^\W_][\w-]*(?:\.[\w-]+)*(?:\.[^\W\d_]{2,}|\. (?:com|org|net)\b)"
)
_SCALED_IMAGE = re.compile(r"@\dx\.\w+$")
_IPV4 = re.compile(r"(?<![\w.])(?:\d{1,3} ?\. ?){3}\d{1,3}(?!\w|\.\d)")
_IPV6 = re.compile(r"(?<![\w:])(?:[\da-f]{0,4}:){2,7}[\da-f]{0,4}(?![\w:])", re.I)
_A_VERSION = re.compile(r"(?:version|build|release)\W{0,3}$", re.I)
_PHONE = re.compile(r"(?<![\w.,/#+-])(?:\(?\+ ?|\()?\d(?:[ ().\u00a0–-]{0,3}\d){6,16}(?![\w:/])")
_PHONE_LABEL = re.compile(
    r"(?:phone|tel|telefon|mobile?|cell|fax|whatsapp|call(?: me| us)?(?: at| on)?)"
    r"(?:[ _-]?(?:number|no|nr))?\W{0,5}$",
    re.I,
)
_A_DATE_OR_ADDRESS = re.compile(r"\d\d?[.-]\d\d?[.-]\d{4}\b|\d{4}-\d\d-\d\d\b|(?:\d+\.){3}\d+$")
_TRUNK_ZERO_REGIONS = ["GB", "DE", "FR", "NL", "AU", "IN", "JP"]
_SHORTEST_NATIONAL = 10  # digits
_LABEL_REACH = 24  # characters


def _emails(text: str) -> Iterator[Secret]:
    for match in _EMAIL.finditer(text):
        if not _SCALED_IMAGE.search(match[0]):
            yield Secret(*match.span(), "email")


def _ips(text: str) -> Iterator[Secret]:
    for match in *_IPV4.finditer(text), *_IPV6.finditer(text):
        if re.search(r"\d", match[0]) and not _follows(_A_VERSION, match):
            with suppress(ValueError):
                ipaddress.ip_address(match[0].replace(" ", ""))
                yield Secret(*match.span(), "ip")


def _phones(text: str) -> Iterator[Secret]:
    for match in _PHONE.finditer(text):
        if _A_DATE_OR_ADDRESS.match(match[0]):
            continue
        if _follows(_PHONE_LABEL, match):
            yield Secret(*match.span(), "phone")
            continue
        # Another number may stand after it, with only a space between.
        ends = [gap.start() for gap in re.finditer(r" |$", match[0])]
        if end := next((end for end in reversed(ends) if _is_dialled(match[0][:end])), None):
            yield Secret(match.start(), match.start() + end, "phone")


def _is_dialled(number: str) -> bool:
    """Bare digits could be any id, so it takes a country's code or a phone number's grouping."""
    import phonenumbers

    with suppress(phonenumbers.NumberParseException):
        if "+" in number:
            return phonenumbers.is_possible_number(phonenumbers.parse(number))
        if number.isdigit() or sum(map(str.isdigit, number)) < _SHORTEST_NATIONAL:
            return False
        if re.fullmatch(r"(?:1\W+)?\(?[2-9]\d\d\W+\d{3}\W+\d{4}", number):
            return phonenumbers.is_possible_number(phonenumbers.parse(number, "US"))
        return bool(re.match(r"\(?0\d", number)) and any(
            phonenumbers.is_valid_number(phonenumbers.parse(number, region))
            for region in _TRUNK_ZERO_REGIONS
        )
    return False


def _follows(label: re.Pattern[str], match: re.Match[str]) -> bool:
    return bool(label.search(match.string, max(match.start() - _LABEL_REACH, 0), match.start()))


FINDERS: dict[str, Callable[[str], Iterator[Secret]]] = {
    "email": _emails,
    "phone": _phones,
    "ip": _ips,
}
