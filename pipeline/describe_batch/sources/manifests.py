"""Read the rows of a manifest, in any of its formats and as people really save them."""

import codecs
import csv
import io
import json
import re
import warnings
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from functools import cached_property
from itertools import chain, islice, repeat
from typing import IO, Any

from describe_batch.errors import SetupError, scrub
from describe_batch.sources.attachments import (
    attachments_of,
    is_address,
    listed_in,
    names_a_picture,
    plain,
)
from describe_batch.sources.cells import as_text
from describe_batch.sources.delimited import table_rows
from describe_batch.sources.names import suffix_of

Row = dict[str, Any]
"""The manifest's columns, with ours under the names in `OWN_COLUMNS`.

Of a row that lists or nests its images, the path is a list of `Attachment`s.
"""

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm"}
OWN_COLUMNS = ("path", "id", "context", "task", "prompt")
_PATH_COLUMNS = [
    "path",
    "imagepath",
    "filepath",
    "image",
    "imageurl",
    "downloadlink",
    "imagefile",
    "file",
    "filename",
    "url",
    "uri",
    "imageuri",
    "source",
    "src",
    "screenshot",
    "img",
    "link",
    "fullname",  # as PowerShell lists files
    "fullpath",
    "attachment",
    "images",
    "attachments",
    "screenshots",
    "files",
    "paths",
    "imageurls",
]
_MAY_BE_THE_ROWS_OWN = {"url", "uri", "link", "source"}
_OF_A_TICKET = {"id", "key", "subject", "summary"}
_HOLD_ATTACHMENTS = {"attachments", "comments", "conversations"}
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_PREAMBLE_LINES = 30
_WRAPPER_KEYS = 6
_ROWS_TO_TELL = 1000  # whether they are tickets
_AS_WINDOWS = "describe_batch.cp1252"


class Manifest:
    """`name` is for messages and, by its suffix, the format; without one the content decides."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name = file, name
        self._suffix = suffix_of(name)

    @cached_property
    def ends_line(self) -> bool:
        """False if its last row could be the start of a longer one."""
        self._file.seek(max(self._file.seek(0, io.SEEK_END) - 2, 0))
        is_self_closing = self._suffix in {".parquet", *_JSON_SUFFIXES, *WORKBOOK_SUFFIXES}
        return is_self_closing or self._file.read().strip(b"\0")[-1:] in b"\r\n"

    def rows(self) -> Generator[Row, None, None]:
        """One pass at a time."""
        name = self._name
        try:
            if self._suffix == ".parquet":
                rows = _parquet_rows(self._file)
            elif self._suffix in WORKBOOK_SUFFIXES:
                rows = _workbook_rows(self._file, name)
            else:
                rows = _text_rows(lines_of(self._file), name)
            yield from _with_own_columns(rows, name)
        except UnicodeError:
            raise SetupError(
                f"The manifest {name} is cut short, or in an unknown encoding. Save it as UTF-8."
            ) from None
        except (ValueError, csv.Error, RecursionError) as error:
            raise SetupError(
                f"The manifest {name} is damaged: {scrub(str(error))}. Correct it."
            ) from None

    def has_images(self) -> bool:
        """Whether it is a manifest at all, as a workbook may as well be a document."""
        with suppress(SetupError), closing(self.rows()) as rows:
            first = islice(rows, _PREAMBLE_LINES)
            paths = (row.get("path") for row in first)
            return any(p if isinstance(p, list) else is_address(as_text(p)) for p in paths)
        return False


def lines_of(file: IO[bytes]) -> Iterator[str]:
    """Text as a spreadsheet or an editor saves it: UTF-8, UTF-16 or Windows-1252."""
    file.seek(0)
    encoding = "utf-16" if file.read(2) in (codecs.BOM_LE, codecs.BOM_BE) else "utf-8-sig"
    with open(
        file.fileno(), encoding=encoding, errors=_AS_WINDOWS, newline="", closefd=False
    ) as text:
        text.seek(0)
        yield from text


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    """Byte by byte, so that one stray byte changes no other row, which would be paid for again."""
    if not isinstance(error, UnicodeDecodeError) or error.encoding != "utf-8":
        raise error
    return error.object[error.start : error.end].decode("cp1252"), error.end


codecs.register_error(_AS_WINDOWS, _as_windows)


def _workbook_rows(file: IO[bytes], name: str) -> Iterator[Row]:
    """Of every sheet that shows and has a column of images."""
    import openpyxl

    with warnings.catch_warnings(action="ignore"):
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        except Exception as error:  # it raises a dozen unrelated types on damaged data
            raise ValueError(str(error)) from error
    has_a_list = False
    for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
        sheet.reset_dimensions()  # some programs record a wrong size
        rows = sheet.iter_rows(values_only=True)
        for cells in islice(rows, _PREAMBLE_LINES):
            if _path_column(header := list(map(as_text, cells))):
                padded = (zip(header, chain(row, repeat(None)), strict=False) for row in rows)
                yield from ({name: cell for name, cell in row if name} for row in padded)
                has_a_list = True
    if not has_a_list:
        raise _no_path_column(name)


def _parquet_rows(file: IO[bytes]) -> Iterator[Row]:
    import pyarrow.parquet

    for batch in pyarrow.parquet.ParquetFile(file).iter_batches(1000):
        yield from batch.to_pylist()


def _text_rows(lines: Iterator[str], name: str) -> Iterator[Row]:
    head = list(islice(lines, _PREAMBLE_LINES))
    lines = chain(head, lines)
    start = "".join(head).lstrip()
    if suffix_of(name) in _JSON_SUFFIXES or re.match(r'\{\s*"|\[\s*[{"\]]', start):
        return _json_rows(lines, start)
    for number, line in enumerate(head):
        for delimiter in ",;\t|":
            header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if _path_column(header) and not any(map(is_address, header)):
                return table_rows(islice(lines, number + 1, None), header, delimiter, number + 2)
    entries = (line.strip().strip('"') for line in lines)
    listed = (entry for entry in entries if entry and not entry.startswith("#"))
    first = list(islice(listed, _PREAMBLE_LINES))
    if (first and not any(map(is_address, first))) or (
        suffix_of(name) in {".csv", ".tsv"} and first and not is_address(first[0])
    ):
        raise _no_path_column(name)
    return ({"path": entry} for entry in chain(first, listed))


def _json_rows(lines: Iterator[str], start: str) -> Iterator[Row]:
    first_line = start.partition("\n")[0].strip()
    if not start or first_line[0] not in "[{" or (first_line[0], first_line[-1]) == ("{", "}"):
        values: Iterable[Any] = (
            _json_line(n, line) for n, line in enumerate(lines, 1) if line.strip()
        )
    else:
        values = [json.loads("".join(lines))]
    is_one_value = isinstance(values, list) or start.strip() == first_line
    for value in values:
        value = _unwrapped(value) if isinstance(value, dict) and is_one_value else value
        for row in value if isinstance(value, list) else [value]:
            yield row if isinstance(row, dict) else {"path": row}


def _unwrapped(value: Row) -> Any:
    """The list in a wrapper such as {"images": [...]}, or else the row that it is."""
    lists = [item for item in value.values() if isinstance(item, list)]
    has_own_image = isinstance(value.get(_path_column(value) or ""), str)
    is_wrapper = len(lists) == 1 and len(value) < _WRAPPER_KEYS and not has_own_image
    return lists[0] if is_wrapper and _OF_A_TICKET.isdisjoint(value) else value


def _json_line(number: int, line: str) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        raise ValueError(f"line {number} is not JSON") from None


def _with_own_columns(rows: Iterable[Row], name: str) -> Iterator[Row]:
    filled = (row for row in rows if any(map(as_text, row.values())))
    first = list(islice(filled, _ROWS_TO_TELL))
    are_tickets = any(_has_several(row, _path_column(row)) for row in first)
    if first and not (are_tickets or _path_column(first[0])):
        raise _no_path_column(name)
    columns: tuple[str, ...] = ()
    renamed: dict[str, str] = {}
    for row in chain(first, filled):
        if tuple(row) != columns:
            columns, path_column = tuple(row), _path_column(row)
            renamed = {column: plain(column) for column in row if plain(column) in OWN_COLUMNS}
        if _has_several(row, path_column) or (
            are_tickets and not _names_its_image(row, path_column)
        ):
            attachments = attachments_of(row) or attachments_of({"path": _listed(row, path_column)})
            used = {attachment.column for attachment in attachments}
            rest = {
                renamed.get(c, c): v for c, v in row.items() if c not in used and c != path_column
            }
            yield rest | {"path": attachments}
        else:
            own = renamed | {path_column or "path": "path"}
            yield {own.get(column, column): value for column, value in row.items()}


def _listed(row: Row, path_column: str | None) -> list[Any] | None:
    """A file's own name may have a comma or a semicolon, so only a plural column lists in text."""
    cell = row[path_column] if path_column else None
    entries = listed_in(cell)
    is_plural = plain(path_column or "").endswith(("s", "attachment"))
    return (
        entries
        if is_plural or cell is entries or all(is_address(as_text(e)) for e in entries or ())
        else None
    )


def _has_several(row: Row, path_column: str | None) -> bool:
    if _listed(row, path_column) is not None:
        return True
    if _names_its_image(row, path_column):
        return False
    is_a_ticket = any(isinstance(row.get(name), list) for name in _HOLD_ATTACHMENTS)
    own_address = as_text(row.get(path_column or ""))
    return is_a_ticket or own_address.endswith(".json") or bool(attachments_of(row))


def _names_its_image(row: Row, path_column: str | None) -> bool:
    """A ticket's `url` is that of the ticket."""
    if not path_column or not isinstance(path := row[path_column], str) or not path:
        return False
    return plain(path_column) not in _MAY_BE_THE_ROWS_OWN or names_a_picture(path)


def _path_column(names: Iterable[str]) -> str | None:
    by_plain_name = {plain(name): name for name in names}
    return next((by_plain_name[name] for name in _PATH_COLUMNS if name in by_plain_name), None)


def _no_path_column(name: str) -> SetupError:
    return SetupError(
        f"The manifest {name} has no column of images. "
        "Name one path, image, file or url, or list one image on each line."
    )
