"""Read a file of corrections, as an editor, a spreadsheet or the report has saved it."""

import csv
import difflib
import json
import os
import re
from collections.abc import Iterator
from typing import Any

from describe_batch.document.model import Box
from describe_batch.errors import SetupError, scrub
from describe_batch.records import Correction
from describe_batch.sources.cells import as_text
from describe_batch.sources.delimited import table_rows
from describe_batch.sources.manifests import lines_of
from describe_batch.text import printable

_TARGETS = {"sha256", "source"}
_KEYS = "sha256", "source", "find", "replace", "description", "hide", "page", "box", "remembered"
_FOR_PEOPLE = "note", "comment"
_TRUTH = re.compile(
    r"(true|yes|y|x|1(?:\.0)?|wahr|vrai|verdadero)|false|no|n|0(?:\.0)?|falsch|faux|falso|"
)


def read_corrections(path: str) -> list[Correction]:
    """Raises `SetupError` for any row that is not understood: half a file would mislead."""
    name = printable(os.path.basename(path))
    try:
        with open(path, "rb") as file:
            rows = _rows(list(lines_of(file)))
            return [_correction(number, row) for number, row in enumerate(rows, 1)]
    except OSError as error:
        raise SetupError(f"Cannot read the corrections {name}: {error.strerror}.") from None
    except UnicodeError:
        raise SetupError(
            f"The corrections {name} are in an unknown encoding. Save them as UTF-8."
        ) from None
    except (ValueError, csv.Error) as error:
        raise SetupError(f"In the corrections {name}, {scrub(str(error))}. Correct it.") from None


def _rows(lines: list[str]) -> Iterator[Any]:
    said = [(number, line) for number, line in enumerate(lines, 1) if line.strip()[:1] not in "#"]
    if said and said[0][1].lstrip().startswith("["):
        return iter(list(json.loads("".join(lines))))
    if not said or said[0][1].lstrip().startswith("{"):
        return (_json(number, line) for number, line in said)
    for number, line in said[:5]:
        for delimiter in ",;\t|":
            header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if _TARGETS & {cell.strip().lower() for cell in header}:
                return table_rows(lines[number:], header, delimiter, number + 1, is_exact=True)
    raise ValueError("no column is named sha256 or source")


def _json(number: int, line: str) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        raise ValueError(f"line {number} is not JSON") from None


def _correction(number: int, row: Any) -> Correction:
    given = {str(k).strip().lower(): v for k, v in row.items()} if isinstance(row, dict) else {}
    _refuse_unknown(number, given)
    sha256, source, find, replace, description, hide, page, box, remembered = (
        as_text(given.get(name)) for name in _KEYS
    )
    truth, edges = _TRUTH.fullmatch(hide.lower()), re.findall(r"[\d.]+(?:e-\d+)?", box)
    faults = {
        "has neither sha256 nor source": not (sha256 or source),
        "has a sha256 that is not 64 hexadecimal digits": sha256
        and not re.fullmatch(r"[\da-fA-F]{64}", sha256),
        "has an absolute path as its source, in place of the one in the results": (
            re.match(r"/|[A-Za-z]:[/\\]", source) and not sha256
        ),
        "has a hide that is neither true nor false": not truth,
        "has find without replace": find and "replace" not in given,
        "has replace without find": replace and not find,
        "has a page that is not a whole number": page and not re.fullmatch(r"\d+(\.0)?", page),
        "has a box that is not four numbers": box and len(edges) != len(Box._fields),
        "has a page or box without find": (page or box) and not (find or remembered),
        "has none of find, description and hide": not (find or description or hide or remembered),
    }
    if fault := next((fault for fault, holds in faults.items() if holds), None):
        raise ValueError(f"row {number} {fault}")
    source = source.replace("\\", "/").removeprefix("./") if "\\x" not in source else source
    is_hidden = bool(truth and truth[1])
    return Correction(
        number,
        sha256.lower() or None,
        source or None,
        find or None,
        replace if find else None,
        description or None,
        is_hidden,
        int(float(page)) if page else None,
        Box(*map(float, edges)) if edges else None,
        remembered or None,
    )


def _refuse_unknown(number: int, given: dict[str, Any]) -> None:
    """A misspelt `hide` must not pass for a row that has been applied."""
    for key, value in given.items():
        if key not in (*_KEYS, *_FOR_PEOPLE) and as_text(value):
            likely = difflib.get_close_matches(key, _KEYS, 1)
            advice = f"perhaps {likely[0]}" if likely else "a remark goes under note"
            raise ValueError(f"row {number} has the unknown key {key[:20]!r} ({advice})")
