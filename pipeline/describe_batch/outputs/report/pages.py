"""Write the report: one page, and its rows in parts that the page loads as it needs them."""

import heapq
import json
import shutil
from itertools import count, islice
from pathlib import Path
from string import Template
from typing import Any

import msgspec

from describe_batch.errors import NOTES
from describe_batch.outputs.drafts import replacing
from describe_batch.outputs.report.cards import Card, cards_of
from describe_batch.outputs.report.pictures import Pictures
from describe_batch.records import Correction
from describe_batch.store import history
from describe_batch.store.corrections import stored_corrections
from describe_batch.store.database import Database
from describe_batch.store.rows import count_distinct
from describe_batch.store.tally import routed, tally

PART_ROWS = 1000
_DETAILED_ROWS = 100
_ALL_COPIED = 2000  # rows; a larger report shows the originals where they lie
_SCRIPTS = "basics", "matching", "corrections", "corrector", "viewer", "list"
_FLAGS = "also", "warnings", "stale", "corrected", "missing"
_HERE = Path(__file__).parent


def write_report(database: Database, output: Path, images: Path | None) -> Path:
    folder, run, total = output / "report", history.last_run(database), count_distinct(database)
    pictures = Pictures(folder, total <= _ALL_COPIED)
    shutil.rmtree(folder / "data", ignore_errors=True)
    (folder / "data").mkdir()
    cards, parts = cards_of(database, run["run"], output, images), []
    first, worst = list[dict[str, Any]](), list[dict[str, Any]]()
    for number in count():
        if not (part := list(islice(cards, PART_ROWS))):
            break
        pictures.provide([card.picture for card in part if card.picture])
        rows = _write_part(folder, number, part)
        first = first or rows
        parts.append(sorted({tag for row in rows for tag in row["tags"]}))
        concerning = [*worst, *(row for row in rows if row["concern"])]
        worst = heapq.nlargest(PART_ROWS, concerning, key=lambda row: row["concern"])
    _write_script(folder, "review", worst)
    data = _overview(database) | {"run": run, "parts": parts, "first": first, "total": total}
    data |= {"worth_a_look": len(worst), "detailed": _DETAILED_ROWS}
    script = "\n".join((_HERE / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    style, page = ((_HERE / f"report.{end}").read_text("utf-8") for end in ("css", "html"))
    with replacing(folder / "index.html") as file:
        file.write(Template(page).substitute(css=style, js=script, data=_inert(data)).encode())
    pictures.drop_the_rest()
    for leftover in folder.glob("page-*.html"):
        leftover.unlink()
    return folder / "index.html"


def _write_part(folder: Path, number: int, cards: list[Card]) -> list[dict[str, Any]]:
    for place, (fields, *_) in enumerate(cards):
        tags = [fields["status"], fields.get("error_code"), *(f for f in _FLAGS if f in fields)]
        fields |= {"number": number * PART_ROWS + place, "tags": list(filter(None, tags))}
    for start in range(0, len(cards), _DETAILED_ROWS):
        name = f"blocks-{(number * PART_ROWS + start) // _DETAILED_ROWS}"
        detailed = cards[start : start + _DETAILED_ROWS]
        _write_script(folder, name, [card.blocks for card in detailed])
    _write_script(folder, f"rows-{number}", rows := [card.fields for card in cards])
    return rows


def _overview(database: Database) -> dict[str, Any]:
    (statuses, causes), routes = tally(database), routed(database)
    corrections = stored_corrections(database)
    unmatched = {correction.line for correction in stored_corrections(database, True)}
    return {
        "store": history.position(database).store_id,
        "ended": history.last_ending(database),
        "statuses": statuses,
        "causes": [(code, n, NOTES.get(code, "")) for code, n in causes.most_common()],
        "cost": history.total_cost(database),
        "routes": routes._asdict(),
        "has_unpriced_calls": history.has_unpriced_calls(database),
        "corrections": [_shown(c, c.line not in unmatched) for c in corrections],
        "unmatched": sorted(unmatched),
        "part_rows": PART_ROWS,
    }


def _shown(correction: Correction, has_matched: bool) -> dict[str, Any]:
    """A `find` that matches nothing may quote a secret, so it is only referred to."""
    shown: dict[str, Any] = msgspec.to_builtins(correction)
    if correction.find and not has_matched:
        shown = {name: shown[name] for name in ("line", "sha256", "source") if name in shown}
        return shown | {"remembered": correction.reference}
    shown.pop("remembered", None)
    return shown


def _write_script(folder: Path, name: str, value: object) -> None:
    """A page that is opened from disk may load scripts, but may not fetch data."""
    (folder / "data" / f"{name}.js").write_text(f'arrived("{name}", {_inert(value)});\n')


def _inert(value: object) -> str:
    """With no "<" in it, the data cannot close its element or open another."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
