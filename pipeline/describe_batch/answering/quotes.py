"""Compare the identifiers that a description quotes with those of the transcription."""

import difflib
import re

from describe_batch.document.doubts import QUOTE_DIFFERS
from describe_batch.document.model import Notice

_TOKEN = re.compile(r"[A-Za-z0-9][\w.,:/@-]*[A-Za-z0-9]", re.A)
_ESTIMATE = re.compile(r"(?:about|around|roughly|approximately|nearly|near|over|under|~|≈) ?\D?$")
# A model works these out, or reads them off an axis, as often as it copies them.
_AMOUNT = re.compile(r"(?:\d+[.,:-])+\d+[A-Za-z]{0,3}|\d+-?[A-Za-z]+(?:-[a-z]+)*|\d*00")
_DOTTED_NAME = re.compile(r"\d+(?:\.\d+){2,}")
_ALIKE = 0.74
_SHORTEST = 4  # characters
_LONGEST = 200
_MOST_WARNINGS = 10


def near_misses(description: str, transcription: str, has_plot: bool) -> list[Notice]:
    """Warnings for identifiers that are close to, but not, what was transcribed."""
    known = sorted({match[0] for match in _TOKEN.finditer(transcription) if _is_name(match[0])})
    plain = re.sub(r"[\s,]", "", transcription)
    warnings = {}
    for match in _TOKEN.finditer(description):
        quoted, before = match[0], description[max(match.start() - 20, 0) : match.start()]
        is_off_an_axis = has_plot and not re.search("[A-Za-z_]", quoted)
        if not _is_name(quoted) or is_off_an_axis or _ESTIMATE.search(before.lower()):
            continue
        if all(part.replace(",", "") in plain for part in quoted.split("/")):
            continue
        close = difflib.get_close_matches(quoted, known, 1, cutoff=_ALIKE)
        if close and close[0] not in re.split("[/:-]", quoted):
            warnings[quoted] = f"the description has {quoted}, the OCR text {close[0]}"
    return [Notice(QUOTE_DIFFERS, detail) for detail in warnings.values()][:_MOST_WARNINGS]


def _is_name(token: str) -> bool:
    is_an_amount = _AMOUNT.fullmatch(token) and not _DOTTED_NAME.fullmatch(token)
    has_size = _SHORTEST <= len(token) <= _LONGEST
    return has_size and not is_an_amount and bool(re.search(r"[\d_]", token))
