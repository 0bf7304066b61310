"""Have a single-image tool answer for each picture of a document."""

import os
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import Any

from describe_batch.errors import ImageError
from describe_batch.records import Failure
from describe_batch.sources.documents.opening import Opener
from describe_batch.sources.names import is_document
from describe_batch.tools.call import ToolCall
from describe_batch.tools.envelope import Envelope
from describe_batch.tools.sources import Source, permitted, recognised

_MOST_PICTURES = 40


def names_a_document(source: Source) -> bool:
    given = recognised(source)
    return given.type in ("file", "url") and is_document(str(given.value))


async def for_each_picture(
    call: ToolCall, source: Source, field: str, tool: Callable[[bytes], Awaitable[Envelope]]
) -> None:
    """The result has each picture's own under `pictures`, and their `field`s joined."""
    given, warnings, answered = (
        recognised(source),
        call.envelope["warnings"],
        list[dict[str, Any]](),
    )
    address, seen, left_out = str(given.value), set[str](), Counter[str]()
    async with (
        aclosing(Opener(call.settings)) as opener,
        opener.held(await given.load(call.settings)) as fetched,
    ):
        if given.type == "file":
            fetched = fetched._replace(path=(address := permitted(address, call.settings)))
        folder = os.path.dirname(address) if given.type == "file" else ""
        async with aclosing(opener.pictures(fetched, address, folder)) as pictures:
            async for name, content, found in pictures:
                left_out.update([found.left_out] if found.left_out else [])
                if isinstance(content, Failure):
                    warnings.append(f"{content.code}: {name}: {content.message}")
                if isinstance(content, Failure) or not content or content.sha256 in seen:
                    continue
                if len(seen) == _MOST_PICTURES:
                    warnings.append(f"pictures_skipped: only the first {len(seen)} are read here")
                    break
                seen.add(content.sha256)
                reply = await tool(content.data)
                if error := reply["error"]:
                    warnings.append(f"{error['code'].lower()}: {name}: {error['message']}")
                    continue
                place = {
                    "picture": name,
                    "document_page": found.page,
                    "nearby_text": found.nearby or None,
                }
                answered.append(place | (reply["result"] or {}))
                call.envelope["model"] = reply["model"]
                warnings += reply["warnings"]
    warnings += (f"pictures_skipped: {count} {kind}" for kind, count in left_out.items())
    if not answered:
        raise ImageError(
            "invalid_input", " ".join(["No picture in the document was read.", *warnings[:1]])
        )
    texts = (f"[{_label(picture)}]\n{picture[field]}" for picture in answered)
    lists = {
        name: [item for picture in answered for item in picture[name]]
        for name, value in answered[0].items()
        if isinstance(value, list)
    }
    call.envelope["result"] = lists | {field: "\n\n".join(texts), "pictures": answered}


def _label(picture: dict[str, Any]) -> str:
    page = picture["document_page"]
    return f"Picture {picture['picture']}" + (f", page {page}" if page else "")
