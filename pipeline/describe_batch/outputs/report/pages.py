"""Write the report's pages: each holds its rows as data, which a script shows a few at a time."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import quote

from describe_batch.cores import usable_cores
from describe_batch.errors import NOTES
from describe_batch.inputs.names import is_object
from describe_batch.outputs.report.thumbnails import write_thumbnail
from describe_batch.outputs.rows import compose
from describe_batch.outputs.tables import replacing
from describe_batch.store.database import Database
from describe_batch.store.inputs import tally_all
from describe_batch.store.rows import count_distinct, is_first_copy, other_sources, stored_inputs

PAGE_ROWS = 10_000
_SHOWN = [
    "source", "status", "description", "ocr_text", "width", "height", "format", "backend", "model",
    "stale", "warnings", "error_code", "error_message", "note",
]  # fmt: skip
_LISTED_COPIES = 50
_HERE = Path(__file__).parent


def write_report(database: Database, output: Path, images: Path | None) -> Path:
    folder = output / "report"
    (folder / "thumbnails").mkdir(parents=True, exist_ok=True)
    statuses, causes = Counter[str](), Counter[str]()
    for status, cause, count in tally_all(database):
        statuses[status] += count
        causes.update({cause: count} if cause else {})
    run = database.last_run()
    cards = _cards(database, run["run"], output, images)
    pages = [
        _page_name(number) for number in range(max(-(-count_distinct(database) // PAGE_ROWS), 1))
    ]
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
            rows = list(
                pool.map(
                    lambda pair: _with_thumbnail(pair[0], pair[1], folder), islice(cards, PAGE_ROWS)
                )
            )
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


def _cards(
    database: Database, run: int, output: Path, images: Path | None
) -> Iterator[tuple[dict[str, Any], Path | str | None]]:
    """One for each distinct content and question, with the place of its original."""
    for stored in stored_inputs(database, run):
        if stored.copies > 1 and not is_first_copy(database, stored):
            continue
        row = compose(stored, None).result
        card = {name: row[name] for name in _SHOWN if row[name]} | {"sha256": stored.sha256}
        if stored.copies > 1:
            card |= {
                "copies": stored.copies,
                "also": other_sources(database, stored, _LISTED_COPIES),
            }
        original = output / os.fsdecode(stored.location) if stored.location else None
        original = images / stored.source if images else original
        yield card, original or (stored.source if is_object(stored.source) else None)


def _with_thumbnail(
    card: dict[str, Any], original: Path | str | None, folder: Path
) -> dict[str, Any]:
    sha256 = card.pop("sha256")
    name = f"thumbnails/{str(sha256)[:24]}.jpg"
    if sha256 and (
        (folder / name).exists() or (original and write_thumbnail(original, sha256, folder / name))
    ):
        card["thumbnail"] = name
    if isinstance(original, Path) and original.is_file():
        card["original"] = quote(os.fsencode(Path(os.path.relpath(original, folder)).as_posix()))
    return card
