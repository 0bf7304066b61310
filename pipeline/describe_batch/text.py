"""Keep text from users, images and models harmless as it moves through the product."""

import hashlib
import json
import re

_UNSTORABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")


def clean(text: str) -> str:
    """Without NULs, terminal controls and lone surrogates, which databases reject."""
    return _UNSTORABLE.sub("", text.replace("\r\n", "\n"))


def fenced(tag: str, text: str, *guarded: str, attributes: str = "") -> str:
    """Wrap text in a tag that the text itself can neither close nor open, nor any of `guarded`."""
    names = "|".join((tag, *guarded))
    inert = re.sub(rf"<(?=\s*/?\s*(?:{names})\b)", "&lt;", text, flags=re.IGNORECASE)
    return f"<{tag}{attributes}>\n{inert}\n</{tag}>"


def digest(*values: object) -> str:
    """A short, stable name for JSON-like values. Stored keys depend on it: never change it."""
    canonical = json.dumps(values, sort_keys=True, default=str)
    return hashlib.sha256(canonical.encode()).hexdigest()[:16]


def printable(name: str) -> str:
    r"""Bytes that are not UTF-8 become `\xNN`, from which the real name can be recovered."""
    if name.isascii():
        return name
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def amount(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
