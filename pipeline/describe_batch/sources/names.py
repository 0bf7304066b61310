"""Name an image in a way that is safe to store and the same from any checkout."""

import os
import re
from pathlib import PurePath

from describe_batch.text import digest

IMAGE_SUFFIXES = {
    ".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".jif", ".pjpeg", ".pjp", ".mpo", ".webp",
    ".gif", ".bmp", ".dib", ".tif", ".tiff", ".avif", ".heic", ".heif", ".hif", ".svg",
}  # fmt: skip
_ALWAYS_SIGNING = re.compile(
    r"x-(amz|goog|oss|ms)-.*|.*(signature|token|secret|password|credential|accesskeyid|api[-_]?key)"
    r"|sig|hmac|jwt|auth|expires|googleaccessid|key-pair-id|policy",
    re.IGNORECASE,
)
_AZURE_SIGNING = re.compile(r"s(v|s|rt|p|e|t|pr|r|i|ip|koid|ktid|kt|ke|ks|kv)")


def is_url(address: str) -> bool:
    return address[:8].lower().startswith(("http://", "https://"))


def is_object(address: str) -> bool:
    return address.startswith(("s3://", "gs://"))


def printable(name: str) -> str:
    r"""Bytes that are not UTF-8 become `\xNN`, from which the real name can be recovered."""
    if name.isascii():
        return name
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def url_source(url: str) -> str:
    """Without credentials, query and fragment."""
    return printable(re.sub(r"(?<=://)[^/?#]*@", "", url, count=1).split("?")[0].split("#")[0])


def url_id(url: str) -> str:
    """The same under a new signature, but different for any other change to the query."""
    unsigned = sorted(_unsigned_query(url))
    return f"{url_source(url)}#{digest(unsigned)}" if unsigned else url_source(url)


def without_signature(text: str) -> str:
    """Any other text as it is; a URL without its credentials and the signed part of its query."""
    if not is_url(text) or " " in text:
        return text
    query, (_, mark, fragment) = "&".join(_unsigned_query(text)), text.partition("#")
    return url_source(text) + "?" * bool(query) + query + mark + fragment


def _unsigned_query(url: str) -> list[str]:
    pairs = list(filter(None, url.partition("#")[0].partition("?")[2].split("&")))
    names = [pair.partition("=")[0] for pair in pairs]
    return [
        pair
        for pair, name in zip(pairs, names, strict=True)
        if not (
            _ALWAYS_SIGNING.fullmatch(name) or ("sig" in names and _AZURE_SIGNING.fullmatch(name))
        )
    ]


def path_source(path: str, base: str) -> str:
    """The path from `base` if it lies within, else its last folder and name."""
    full = PurePath(os.path.abspath(path))
    if full.is_relative_to(base):
        return printable(full.relative_to(base).as_posix())
    return printable("/".join(full.parts[1:][-2:]))


def suffix_of(name: str) -> str:
    stem, dot, suffix = name.rpartition(".")
    return f".{suffix.lower()}" if dot and stem and "/" not in suffix else ""
