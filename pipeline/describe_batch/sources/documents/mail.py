"""The pictures of a mail or a saved web page: those in its body, and its attachments."""

import email
import email.policy
from collections.abc import Callable, Iterator
from email.message import EmailMessage, MIMEPart
from urllib.parse import unquote, urljoin

from msgspec.structs import replace

from describe_batch.sources.documents import web
from describe_batch.sources.documents.flow import nearby
from describe_batch.sources.documents.found import Found, encrypted

_SEALED = "multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"


def pictures(data: bytes, attached: Callable[[str, bytes], Iterator[Found]]) -> Iterator[Found]:
    message = email.message_from_bytes(data, EmailMessage, policy=email.policy.default)
    if message.get_content_type() in _SEALED:
        raise encrypted()
    parts, subject = list(_leaves(message)), str(message.get("Subject", ""))
    by_address = {address: part for part in parts for address in _addresses(part)}
    bodies = [p for p in parts if p.get_content_type() == "text/html" and not p.is_attachment()]
    pages = [(str(body.get("Content-Location", "")), _text(body)) for body in bodies]
    for base, html in pages:

        def resolve(address: str, base: str = base) -> Found | None:
            part = by_address.get(unquote(address)) or by_address.get(urljoin(base, address))
            return Found(_bytes(part)) if part is not None else None

        for found in web.of_html(html, resolve):
            yield replace(found, nearby=nearby(*found.nearby.split("\n"), subject))
    plain = message.get_body(("plain",))
    said = _text(plain) if plain is not None else " ".join(web.words_of(html) for _, html in pages)
    for part in parts:
        # What a saved page holds besides its pictures is style, or was not shown.
        is_used = "Content-Location" in part and not part.is_attachment()
        is_used |= any(a in html for a in _addresses(part) for _, html in pages)
        if not (is_used or part is plain or part in bodies):
            is_mail = part.get_content_type() == "message/rfc822"
            name = part.get_filename() or "message.eml" * is_mail
            for found in attached(name, _bytes(part)):
                yield replace(found, nearby=found.nearby or nearby(subject, said))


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
        return _bytes(part).decode(part.get_content_charset() or "undeclared", "replace")
    except LookupError:
        return web.decoded(_bytes(part))
