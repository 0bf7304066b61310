"""The pictures of a mail or a saved web page: those in its body, and its attachments."""

import email
import email.policy
import re
from collections.abc import Callable, Iterator
from email.message import EmailMessage, MIMEPart
from functools import partial
from urllib.parse import unquote, urljoin

from msgspec.structs import replace

from describe_batch.sources.documents import web
from describe_batch.sources.documents.flow import nearby
from describe_batch.sources.documents.found import ON_THE_NETWORK, Found, encrypted, missing
from describe_batch.sources.names import DOCUMENT_KINDS, suffix_of
from describe_batch.text import clean

_CID = re.compile(r"cid:[^\s\"'<>)]+")
_SEALED = "multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"


def pictures(data: bytes, attached: Callable[[str, bytes], Iterator[Found]]) -> Iterator[Found]:
    message = email.message_from_bytes(data, EmailMessage, policy=email.policy.default)
    if message.get_content_type() in _SEALED:
        raise encrypted()
    parts, subject = list(_leaves(message)), str(message.get("Subject", ""))
    by_address = {address: part for part in parts for address in _addresses(part)}
    bodies = [p for p in parts if p.get_content_type() == "text/html" and not p.is_attachment()]
    shown = set[int]()
    for body in bodies:
        resolve = partial(_part_at, by_address, str(body.get("Content-Location", "")), shown)
        for found in web.of_html(_html(body), resolve):
            words = nearby(*found.nearby.split("\n"), subject)
            yield replace(found, nearby=words, title=nearby(subject) or found.title)
    plain = message.get_body(("plain",))
    shown_words = (web.words_of(_html(body)) for body in bodies)
    said = _text(plain) if plain is not None else " ".join(shown_words)
    # What a body names and does not show is hidden, or is a background.
    named = {unquote(name) for body in bodies for name in _CID.findall(_text(body))}
    for part in parts:
        # What a saved page holds besides its pictures is style, or was not shown.
        is_used = "Content-Location" in part and not part.is_attachment()
        is_used |= id(part) in shown or not named.isdisjoint(_addresses(part))
        if not (is_used or part is plain or part in bodies):
            for found in attached(_name_of(part), _bytes(part)):
                words = found.nearby or nearby(subject, said)
                yield replace(found, nearby=words, title=found.title or nearby(subject))


def _part_at(
    parts: dict[str, MIMEPart], base: str, shown: set[int], address: str, with_data: bool = True
) -> Found:
    """It adds the part to `shown`."""
    part = parts.get(unquote(address), parts.get(urljoin(base, address)))
    if part is None:
        return missing(clean(address)) if address.lower().startswith("cid:") else ON_THE_NETWORK
    shown.add(id(part))
    return Found(_bytes(part))


def _name_of(part: MIMEPart) -> str:
    """Formats are told by their suffix, and a mail is one whatever its sender has called it."""
    name = part.get_filename() or ""
    if (
        part.get_content_type() == "message/rfc822"
        and DOCUMENT_KINDS.get(suffix_of(name)) != "mail"
    ):
        return f"{name or 'message'}.eml"
    return name


def _leaves(part: MIMEPart) -> Iterator[MIMEPart]:
    if part.get_content_maintype() == "multipart":
        yield from (leaf for inner in part.iter_parts() for leaf in _leaves(inner))
    else:
        yield part


def _addresses(part: MIMEPart) -> Iterator[str]:
    if id := str(part.get("Content-ID", "")).strip("<> "):
        yield f"cid:{id}"
    if location := str(part.get("Content-Location", "")):
        yield location


def _bytes(part: MIMEPart) -> bytes:
    if part.get_content_type() == "message/rfc822":
        return bytes(part.get_content())
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def _text(part: MIMEPart) -> str:
    try:
        return _bytes(part).decode(part.get_content_charset("utf-8"), "replace")
    except LookupError:  # a mailer's own name for a charset
        return _bytes(part).decode(errors="replace")


def _html(part: MIMEPart) -> str | bytes:
    """A charset in the part's header outranks the page's own."""
    return _text(part) if part.get_content_charset() else _bytes(part)
