"""Mask the source of a page by what it shows, so that no tag hides a secret or is lost with one."""

import html
import re
from collections.abc import Iterator

from describe_batch.privacy.masking import Masking
from describe_batch.privacy.secret import mark_of

_MARKUP = re.compile(
    r"(?P<tag></?(?P<name>[A-Za-z][\w-]*)(?:\s[^<>]*)?/?>)|(?P<entity>&#?\w{1,31};)|`+|\*\*"
)
_WITHIN_A_LINE = re.compile("[abisu]|code|em|font|kbd|mark|samp|small|span|strong|tt|var", re.I)
_CELLS = {"td", "th", "dt", "dd"}


def masked_markup(masking: Masking, source: str) -> str:
    if not masking:
        return source
    pieces = list(_pieces(source))
    secrets = masking.found_in("".join(shown for _, shown, _ in pieces))[::-1]
    written, position = [], 0
    for text, shown, is_markup in pieces:
        start, position = position, position + len(shown)
        if is_markup:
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
    end = 0
    for match in _MARKUP.finditer(source):
        yield source[end : match.start()], source[end : match.start()], False
        if match["entity"]:
            yield match[0], html.unescape(match[0])[:1].replace("\xa0", " "), False
        elif match["tag"] and not _WITHIN_A_LINE.fullmatch(match["name"]):
            yield match[0], " " if match["name"].lower() in _CELLS else "\n", True
        else:
            yield match[0], "", True
        end = match.end()
    yield source[end:], source[end:], False
