"""Write the report's pages: each holds its rows as data, which a script shows a few at a time."""

import json
import math
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from string import Template
from typing import Any, NamedTuple
from urllib.parse import quote

from describe_batch.cores import usable_cores
from describe_batch.errors import NOTES
from describe_batch.outputs.drafts import replacing
from describe_batch.outputs.report.thumbnails import write_thumbnail
from describe_batch.outputs.rows import compose
from describe_batch.storage.objects import is_object
from describe_batch.store.database import Database
from describe_batch.store.history import last_run
from describe_batch.store.rows import count_distinct, is_first_copy, other_sources, stored_inputs
from describe_batch.store.tally import tally

PAGE_ROWS = 10_000
_SHOWN = [
    "source", "status", "description", "ocr_text", "width", "height", "format", "backend", "model",
    "stale", "warnings", "error_code", "error_message", "note",
]  # fmt: skip
_LISTED_COPIES = 50
_HERE = Path(__file__).parent


class _Card(NamedTuple):
    fields: dict[str, Any]
    sha256: str | None
    original: Path | str | None


def write_report(database: Database, output: Path, images: Path | None) -> Path:
    folder = output / "report"
    (folder / "thumbnails").mkdir(parents=True, exist_ok=True)
    statuses, causes = tally(database)
    run = last_run(database)
    cards = _cards(database, run["run"], output, images)
    page_count = math.ceil(count_distinct(database) / PAGE_ROWS) or 1
    pages = [_page_name(number) for number in range(page_count)]
    overview = {
        "run": run,
        "statuses": statuses,
        "causes": [
            {"code": code, "count": n, "note": NOTES.get(code, "")}
            for code, n in causes.most_common()
        ],
        "pages": pages,
    }
    assets = {name: (_HERE / f"report.{name}").read_text("utf-8") for name in ("html", "css", "js")}
    with ThreadPoolExecutor(usable_cores()) as pool:
        for number, name in enumerate(pages):
            rows = list(pool.map(partial(_with_thumbnail, folder), islice(cards, PAGE_ROWS)))
            # With no "<" in it, the data cannot close its element or open another.
            data = json.dumps(overview | {"page": number, "rows": rows}).replace("<", "\\u003c")
            with replacing(folder / name) as file:
                file.write(Template(assets["html"]).substitute(assets, data=data).encode())
    for leftover in folder.glob("page-*.html"):
        if leftover.name not in pages:
            leftover.unlink()
    return folder / pages[0]


def _page_name(number: int) -> str:
    return f"page-{number + 1}.html" if number else "index.html"


def _cards(database: Database, run: int, output: Path, images: Path | None) -> Iterator[_Card]:
    """One for each distinct content and question."""
    for stored in stored_inputs(database, run):
        if stored.copies > 1 and not is_first_copy(database, stored):
            continue
        row = compose(stored).result
        fields = {name: row[name] for name in _SHOWN if row[name]}
        if stored.copies > 1:
            fields["copies"] = stored.copies
            fields["also"] = other_sources(database, stored, _LISTED_COPIES)
        original = output / os.fsdecode(stored.location) if stored.location else None
        original = images / stored.source if images else original
        in_bucket = stored.source if is_object(stored.source) else None
        yield _Card(fields, stored.sha256, original or in_bucket)


def _with_thumbnail(folder: Path, card: _Card) -> dict[str, Any]:
    fields, sha256, original = card
    if sha256:
        name = f"thumbnails/{sha256[:24]}.jpg"
        if (folder / name).exists() or (
            original and write_thumbnail(original, sha256, folder / name)
        ):
            fields["thumbnail"] = name
    if isinstance(original, Path) and original.is_file():
        fields["original"] = quote(os.fsencode(Path(os.path.relpath(original, folder)).as_posix()))
    return fields
