"""Write each text page with its pictures' text in their place."""

import html
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from describe_batch.outputs.correcting import Corrector
from describe_batch.outputs.drafts import replacing
from describe_batch.outputs.rows import compose, indexed_text
from describe_batch.records import Gap, PageCopy
from describe_batch.store.database import Database
from describe_batch.store.pages import PageCopies, StoredCopy
from describe_batch.store.rows import stored_in
from describe_batch.text import digest, fenced

PAGES = "pages"

_LONGEST_STEP = 200  # bytes of a file's name
# What any of the pages' languages would take for a tag, template, link, code or directive.
_MARKUP = re.compile(
    r"""[<{`] | &(?=\#?\w+;) | (?<=\])[(\[] | (?<=\[)\[ | (?<=image): | :(?=:)
    | ^[#>=] | ^[-+*~_./^](?=[-+*~_./^]|$)""",
    re.MULTILINE | re.VERBOSE,
)
_LINE_END = re.compile(r"\r?\n")


def write_pages(database: Database, output: Path) -> None:
    """Bring pages/ in line with the state. Only files that it has written are ever removed."""
    copies, folder = PageCopies(database), output / PAGES
    written, current = copies.files(), set[str]()
    if copies.are_wanted:
        folder.mkdir(exist_ok=True)
    corrector = Corrector(database)
    for stored in copies.current():
        path = _path_of(stored, current)
        current.add(path)
        text = _filled(stored.copy, dict(_texts_in(database, corrector, stored.container)))
        if written.get(path) != digest(text) or not (folder / path).exists():
            # It is noted first, so that a kill cannot leave a file that nobody would remove.
            copies.note_file(path, "begun")
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            with replacing(folder / path) as file:
                file.write(text.encode(errors="surrogateescape"))
            copies.note_file(path, digest(text))
    for path in (path for path, content in written.items() if content and path not in current):
        (folder / path).unlink(missing_ok=True)
        copies.note_file(path, None)
        with suppress(OSError):
            for parent in Path(path).parents[:-1]:
                (folder / parent).rmdir()


def _path_of(stored: StoredCopy, taken: set[str]) -> str:
    """The page's source, in a form that cannot lead out of the folder."""
    steps = re.split(r"[/\\]", f"{stored.source.replace('://', '/')}/{stored.copy.member}")
    safe = ("__" if step == ".." else _shortened(step) for step in steps if step not in ("", "."))
    if (path := "/".join(safe)) not in taken:
        return path
    stem, suffix = os.path.splitext(path)
    return f"{stem}~{digest(stored.container, stored.copy.member)}{suffix}"


def _shortened(step: str) -> str:
    return step if len(step.encode()) <= _LONGEST_STEP else digest(step) + Path(step).suffix[:10]


def _texts_in(
    database: Database, corrector: Corrector, container: str
) -> Iterator[tuple[str, str]]:
    """By each picture's name within the document. A hidden one has an empty text."""
    for stored in map(corrector.corrected, stored_in(database, container)):
        if (text := indexed_text(compose(stored))) or stored.is_hidden:
            yield stored.id.removeprefix(f"{container}#"), text


def _filled(copy: PageCopy, texts: dict[str, str]) -> str:
    pieces: list[str] = []
    line = ""
    ending = next(
        (m[0] for p in copy.parts if isinstance(p, str) and (m := _LINE_END.search(p))), "\n"
    )
    for part, following in zip(copy.parts, [*copy.parts[1:], "\n"], strict=True):
        if isinstance(part, Gap):
            ends_line = isinstance(following, str) and not following.partition("\n")[0].strip()
            break_ = ending + line if ends_line and not line.strip() else None
            blocks = [
                _block(path, texts[name], break_, copy.is_html)
                for name, path in part.pictures
                if name in texts
            ]
            if blocks and part.caption:
                blocks.append(part.caption)
            part = (break_ or " ").join(blocks) or part.written
        pieces.append(part)
        line = (line + part).rpartition("\n")[2]
    return "".join(pieces)


def _block(path: str, text: str, line_break: str | None, is_html: bool) -> str:
    """Without a line break, it is written on one line, as in a table's cell or a heading."""
    lines = (line.rstrip() for line in text.splitlines() if line.strip())
    inert = _MARKUP.sub(lambda sign: _reference(sign[0]), "\n".join(lines))
    block = fenced("image", inert, attributes=f' path="{html.escape(path)}"')
    if line_break is None and not is_html:
        block = block.replace("|", _reference("|")).replace("\n", " ")
    block = block.replace("\n\n", "\n").replace("\n", line_break or "\n")
    # An HTML page may be in any encoding.
    return block.encode("ascii", "xmlcharrefreplace").decode() if is_html else block


def _reference(sign: str) -> str:
    return {"<": "&lt;", "&": "&amp;"}.get(sign, f"&#{ord(sign)};")
