"""Turn an Outlook message into a mail of the usual kind."""

import mimetypes
from email.message import EmailMessage
from typing import IO, TypeAlias

import olefile

# The properties of MAPI:
_SUBJECT = "0037"
_BODY = "1000"
_HTML_BODY = "1013"
_DATA = "3701"
_SHORT_NAME = "3704"
_LONG_NAME = "3707"
_CONTENT_ID = "3712"
_PREFIX = "__substg1.0_"
_ATTACHMENT = "__attach_version1.0_"

_Storage: TypeAlias = "olefile.OleFileIO[str]"


def as_mail(file: IO[bytes]) -> bytes:
    with olefile.OleFileIO(file) as storage:
        return bytes(_message(storage, []))


def _message(storage: _Storage, path: list[str]) -> EmailMessage:
    message = EmailMessage()
    message["Subject"] = " ".join(_text(storage, path, _SUBJECT).split())
    message.set_content(_text(storage, path, _BODY))
    if html := _binary(storage, path, _HTML_BODY):
        message.add_alternative(html, "text", "html")
    elif text := _text(storage, path, _HTML_BODY):
        message.add_alternative(text, "html")
    inner = (entry[len(path)] for entry in storage.listdir() if entry[: len(path)] == path)
    for name in sorted({name for name in inner if name.startswith(_ATTACHMENT)}):
        _attach(message, storage, [*path, name])
    return message


def _attach(message: EmailMessage, storage: _Storage, path: list[str]) -> None:
    name = " ".join((_text(storage, path, _LONG_NAME) or _text(storage, path, _SHORT_NAME)).split())
    if storage.exists(forwarded := [*path, f"{_PREFIX}{_DATA}000D"]):
        message.add_attachment(_message(storage, forwarded))
        return
    kind = (mimetypes.guess_type(name)[0] or "").partition("image/")[2]
    id = "".join(_text(storage, path, _CONTENT_ID).split())
    message.add_attachment(
        _binary(storage, path, _DATA),
        *(("image", kind) if kind else ("application", "octet-stream")),
        filename=name or None,
        cid=f"<{id}>" if id else None,
    )


def _binary(storage: _Storage, path: list[str], tag: str, kind: str = "0102") -> bytes:
    stream = [*path, f"{_PREFIX}{tag}{kind}"]
    return storage.openstream(stream).read() if storage.exists(stream) else b""


def _text(storage: _Storage, path: list[str], tag: str) -> str:
    wide = _binary(storage, path, tag, "001F").decode("utf-16-le", "replace")
    return (wide or _binary(storage, path, tag, "001E").decode("cp1252", "replace")).rstrip("\0")
