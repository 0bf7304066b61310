"""Mask the source of a page by what it shows, so that no tag hides a secret or is lost with one."""

import html
import re
from collections.abc import Iterator

from msgspec.structs import replace

from describe_batch.privacy.masking import Masking
from describe_batch.privacy.secret import mark_of
from describe_batch.records import PageCopy

_MARKUP = re.compile(
    r"(?P<tag></?(?P<name>[A-Za-z][\w-]*)(?:\s[^<>]*)?/?>)|(?P<entity>&#?\w{1,31};)|`+|\*\*"
)
_WITHIN_A_LINE = re.compile("[abisu]|code|em|font|kbd|mark|samp|small|span|strong|tt|var", re.I)
_OF_A_TABLE = {
    "td": "| ",
    "th": "| ",
    "/td": " ",
    "/th": " ",
    "tr": "\n",
    "/tr": "\n",
    "/table": "\n.\n",
}
_GAP = "<span \ufdd0>"  # it shows nothing, and no page has this character
_OF_A_LIST = {"dt", "dd"}
_PASSWORD_FIELD = re.compile(r"""\stype\s*=\s*["']?password""", re.I)
_VALUE = re.compile(r"""(\svalue\s*=\s*)(?:"[^"]+"|'[^']+'|[^\s"'>]+)""", re.I)


def masked_copy(masking: Masking, copy: PageCopy) -> PageCopy:
    """It is searched as one text, since a picture may stand between a secret and its label."""
    if not masking:
        return copy
    texts = _GAP.join(part for part in copy.parts if isinstance(part, str))
    masked = iter(_masked(masking, texts).split(_GAP))
    parts = [
        next(masked)
        if isinstance(part, str)
        else replace(part, written=masking.text(part.written), caption=masking.text(part.caption))
        for part in copy.parts
    ]
    return replace(copy, parts=parts)


def _masked(masking: Masking, source: str) -> str:
    pieces = list(_pieces(source))
    secrets = masking.found_in("".join(shown for _, shown, _ in pieces))[::-1]
    written, position = [], 0
    for text, shown, is_markup in pieces:
        start, position = position, position + len(shown)
        if is_markup:
            if masking.secrets and _PASSWORD_FIELD.search(text):
                text = _VALUE.sub(rf'\1"{mark_of("password")}"', text)
            written.append(masking.text(text))
            continue
        kept = start
        while secrets and secrets[-1].start < position:
            secret = secrets[-1]
            written.append(text[kept - start : max(secret.start - start, 0)])
            if secret.start >= start:
                written.append(mark_of(secret.kind))
            kept = secret.stop
            if secret.stop > position:
                break
            secrets.pop()
        if kept < position:
            written.append(text[kept - start :])
    return "".join(written)


def _pieces(source: str) -> Iterator[tuple[str, str, bool]]:
    """Each as it is written, as it shows, and whether it is markup that has to stay."""
    end, is_in_a_row = 0, False
    for match in _MARKUP.finditer(source):
        text = source[end : match.start()]
        yield text, text.replace("\n", " ") if is_in_a_row and not text.strip() else text, False
        name = (match["name"] or "").lower()
        tag = f"/{name}" if match[0].startswith("</") else name
        if name == "tr":
            is_in_a_row = tag == name
        if match["entity"]:
            yield match[0], html.unescape(match[0])[:1].replace("\xa0", " "), False
        elif name and not _WITHIN_A_LINE.fullmatch(name):
            is_a_space = name in _OF_A_LIST or (is_in_a_row and name != "br")
            yield match[0], _OF_A_TABLE.get(tag, " " if is_a_space else "\n"), True
        else:
            yield match[0], "", True
        end = match.end()
    yield source[end:], source[end:], False
