"""Name a URL without whatever grants access to it."""

import re

from describe_batch.text import digest, printable

_SIGNING = (
    r"x-(?:amz|goog|oss|ms)-[\w.-]*|[\w.-]*(?:signature|token|secret|password|credential"
    r"|accesskeyid|api[-_]?key)|sig|hmac|jwt|auth|expires|googleaccessid|key-pair-id|policy"
)
_ALWAYS_SIGNING = re.compile(_SIGNING.replace(r"[\w.-]*", ".*"), re.IGNORECASE)
_AZURE_SIGNING = re.compile(r"s(v|s|rt|p|e|t|pr|r|i|ip|koid|ktid|kt|ke|ks|kv)")
_URL_IN_TEXT = re.compile(
    r"(?<![a-z])[a-z][a-z\d+]{1,20}:(?:\\?/){2}[^\s<>\"]*[^\s<>\"'.,;:!?)\]]", re.I | re.A
)
# As HTML and JSON escape a query, in a fragment, and in a URL inside another's query.
_PAIR = r"(?:&amp;|\\u0026|%26|%3F|[?&#;])(?:{})(?:=|%3D)(?:(?!%26|\\u0026)[^&#\s\"'<>)])*"
_SIGNED_PAIR = re.compile(
    _PAIR.format(rf"(?!(?:policy|expires|\w*(?:page|next)_?token)\b)(?:{_SIGNING}|sign|__token__)"),
    re.I,
)
_SIGNED_ANYWHERE = re.compile(_PAIR.format(r"x-(?:amz|goog)-[\w-]+|signature|sig"), re.I)
_TOKEN_IN_A_PATH = re.compile(r"(?<=/token/)[\w-]{16,}(?=/)")  # as Zendesk's attachments have
_LOGIN = re.compile(r"(?<=://)[^/?#]*@")


def is_url(address: str) -> bool:
    return address[:8].lower().startswith(("http://", "https://"))


def url_source(url: str) -> str:
    """Without credentials, query and fragment."""
    return printable(_without_token(_LOGIN.sub("", url, count=1).split("?")[0].split("#")[0]))


def _without_token(text: str) -> str:
    """Its digest still tells one address from another."""
    return _TOKEN_IN_A_PATH.sub(lambda token: f"~{digest(token[0])}", text)


def url_id(url: str) -> str:
    """The same under a new signature, but different for any other change to the query."""
    unsigned = sorted(_unsigned_query(url))
    return f"{url_source(url)}#{digest(unsigned)}" if unsigned else url_source(url)


def without_signatures(text: str) -> str:
    """Each URL in the text loses its credentials and the signed part of its query."""
    text = _without_token(text)
    if "=" not in text and "%3" not in text and "@" not in text:
        return text

    def cleaned(url: re.Match[str]) -> str:
        is_signed = _SIGNED_PAIR.search(url[0]) or _LOGIN.search(url[0])
        return unsigned_url(url[0]) if is_signed else url[0]

    return _SIGNED_ANYWHERE.sub("", _URL_IN_TEXT.sub(cleaned, text))


def unsigned_url(url: str) -> str:
    query, (_, mark, fragment) = "&".join(_unsigned_query(url)), url.partition("#")
    return _SIGNED_PAIR.sub("", url_source(url) + (f"?{query}" if query else "") + mark + fragment)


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
