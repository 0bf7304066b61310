"""Take a model's reply apart: one JSON object with our keys, or else plain text."""

import json
import re
import textwrap
from typing import Any, NamedTuple

from describe_batch.document.model import Fix
from describe_batch.text import clean

_LONGEST_TITLE = 120  # characters
_MOST_FIXES = 100
_KEYS = {"title", "description", "fixes", "transcription", "fields"}
_OUR_OBJECT = re.compile(rf"""\{{\s*["']?(?:{"|".join(_KEYS)})["']?\s*:""", re.I)
# With a fence, it may follow a few words such as "Here it is:", but nothing may follow it.
_ANY_JSON = re.compile(
    r"""(?:```(?:json)?\s*)?(\{\s*(?:["']|\}|$)|\[\s*[{"])
    | [^`]{0,40}```json\s*()(?=[^`]*(?:```\s*)?$)""",
    re.VERBOSE,
)
_OUR_TRANSCRIPTION = re.compile(r"""[^{]{0,40}(\{)(?:[^{]*,)?\s*["']transcription["']\s*:""")
_OUR_DESCRIPTION = re.compile(r"""[{,]\s*["']?description["']?\s*:""", re.I)
_OPENING = re.compile(r'\{\s*"')
_DECODER = json.JSONDecoder(strict=False)


class Content(NamedTuple):
    text: str
    """The description; or the transcription, if nothing else was asked for."""
    title: str | None = None
    fixes: tuple[Fix, ...] = ()
    transcription: str | None = None
    fields: Any = None
    is_whole_object: bool = False


class BrokenJson(Exception):
    pass


def description_in(reply: str, has_own_prompt: bool) -> Content:
    """Raises `BrokenJson`. The user's own prompt may ask for JSON of another shape."""
    if has_own_prompt and _ends_inside_json(reply):
        raise BrokenJson
    ours, other = _OUR_OBJECT.search(reply), _ANY_JSON.match(reply)
    if other:
        value = _decoded(reply, other.start(other.lastindex or 0))
    elif ours and not _is_quoted(reply, ours.start()):
        value = _decoded(reply, ours.start())
    else:
        return Content(reply)
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    if type(value) is dict and len(value) == 1 and not has_own_prompt:
        (inner,) = value.values()  # as in {"response": {...}}
        value = inner if type(inner) is dict and "description" in inner else value
    named = {str(key).lower(): item for key, item in value.items()} if type(value) is dict else {}
    is_ours = "description" in named and not (has_own_prompt and named.keys() - _KEYS)
    if not is_ours:
        return Content(reply if has_own_prompt else "", is_whole_object=True)
    return Content(
        _description(named["description"], has_own_prompt),
        _title(named.get("title")),
        _fixes(named.get("fixes")),
        clean(text) if isinstance(text := named.get("transcription"), str) else None,
        _cleaned(named.get("fields")),
        is_whole_object=True,
    )


def transcription_in(reply: str) -> Content:
    """Raises `BrokenJson`. Plain text was asked for, and may be JSON that the picture shows."""
    ours = _OUR_TRANSCRIPTION.match(reply)
    try:
        value = _decoded(reply, ours.start(1)) if ours else json.loads(reply, strict=False)
    except (ValueError, RecursionError):
        return Content(reply)
    if (
        type(value) is dict
        and value.keys() <= _KEYS
        and isinstance(value.get("transcription"), str)
    ):
        return Content(clean(value["transcription"]), is_whole_object=True)
    return Content(reply)


def _is_quoted(reply: str, start: int) -> bool:
    """Whether the object is one that a description in prose quotes from the picture."""
    try:
        value, _ = _DECODER.raw_decode(reply, start)
    except (ValueError, RecursionError):
        return not (_ends_inside_json(reply) or _OUR_DESCRIPTION.search(reply, start))
    return "description" not in value or not value.keys() <= _KEYS


def _ends_inside_json(reply: str) -> bool:
    """Whether an object is sound as far as it goes, and the reply ends before it does."""
    text, place = reply.rstrip("`. \n"), 0
    while opening := _OPENING.search(text, place):
        try:
            place = _DECODER.raw_decode(text, opening.start())[1]
        except json.JSONDecodeError as error:
            if error.msg.startswith("Unterminated") or re.fullmatch(r"\w*", text[error.pos :]):
                return True
            place = max(error.pos, opening.end())
        except (ValueError, RecursionError):
            return True
    return False


def _decoded(text: str, start: int) -> Any:
    try:
        return _DECODER.raw_decode(text, start)[0]
    except (ValueError, RecursionError):
        raise BrokenJson from None


def _description(value: Any, has_own_prompt: bool) -> str:
    if isinstance(value, str):
        if inner := _ANY_JSON.match(text := clean(value).strip()):
            _decoded(text, inner.start(inner.lastindex or 0))
        return text
    if has_own_prompt and value is not None:
        return json.dumps(_cleaned(value), ensure_ascii=False)
    is_prose = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return clean("\n".join(value)) if is_prose else ""


def _title(value: Any) -> str | None:
    line = " ".join(clean(value).split()) if isinstance(value, str) else ""
    shortened = textwrap.shorten(line, _LONGEST_TITLE, placeholder="…")
    return (shortened if shortened != "…" else line[:_LONGEST_TITLE]) or None


def _fixes(value: Any) -> tuple[Fix, ...]:
    items = (item for item in value if isinstance(item, dict)) if isinstance(value, list) else ()
    pairs = ((item.get("find"), item.get("replace")) for item in items)
    fixes = (
        Fix(clean(find).strip(), clean(new).strip())
        for find, new in pairs
        if isinstance(find, str) and isinstance(new, str)
    )
    return tuple(dict.fromkeys(fixes))[:_MOST_FIXES]


def _cleaned(value: Any) -> Any:
    if isinstance(value, dict):
        return {clean(name): _cleaned(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_cleaned, value))
    return clean(value) if isinstance(value, str) else value
