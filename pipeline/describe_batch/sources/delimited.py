"""Read the rows of a CSV or TSV file, and never let a stray quotation mark swallow some."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain

from describe_batch.sources.names import IMAGE_SUFFIXES, suffix_of

_REPEATED = "Attachment"  # Jira exports a column of this name for each
_LONGEST_CELL = 2**24


def table_rows(
    lines: Iterable[str], header: list[str], delimiter: str, first_line: int, is_exact: bool = False
) -> Iterator[dict[str, str | None]]:
    """Raises a `ValueError` that names the line where a bad row starts."""
    names = [name.strip() for name in header]
    for record in _records(lines, delimiter, len(names), first_line):
        cells = [cell.strip() for cell in record]
        if is_exact and any(cells[len(names) :]):
            raise ValueError("a row has more cells than the header; quote a cell that has a comma")
        if any(cells) and cells != names and not _is_a_comment(cells):
            padded = chain(cells, [""] * len(names))
            row = {name: cell or None for name, cell in zip(names, padded, strict=False) if name}
            if names.count(_REPEATED) > 1:
                own = (cell for name, cell in zip(names, cells, strict=False) if name == _REPEATED)
                row[_REPEATED] = "\n".join(filter(None, own)) or None
            yield row


def _is_a_comment(cells: list[str]) -> bool:
    """A ticket's number starts with the same sign."""
    is_an_image = suffix_of(cells[0]) in IMAGE_SUFFIXES
    return cells[0].startswith("#") and (
        not any(cells[1:]) or (cells[0][1:2] == " " and is_an_image)
    )


def _records(lines: Iterable[str], delimiter: str, width: int, number: int) -> Iterator[list[str]]:
    taken: list[str] = []

    def noted() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    # Most programs quote nothing in a TSV, so there a mark within one line is just a character.
    reader = csv.reader(
        noted(), delimiter=delimiter, skipinitialspace=True, strict=delimiter != "\t"
    )
    while True:
        host_limit = csv.field_size_limit(_LONGEST_CELL)  # it is one setting for the whole process
        try:
            if (record := next(reader, None)) is None:
                return
            if len(taken) > 1:
                _check_several_lines(taken, delimiter, width)
        except csv.Error:
            raise ValueError(
                f"line {number} has a quotation mark that is not closed within its cell"
            ) from None
        finally:
            csv.field_size_limit(host_limit)
        yield record
        number += len(taken)
        taken.clear()


def _check_several_lines(lines: list[str], delimiter: str, width: int) -> None:
    """Raises unless they are one row, with line breaks inside a properly quoted cell."""
    next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    least = 2 if delimiter == "\t" else width  # prose has commas, but seldom tabs
    rows_of_images = [
        cells
        for line in lines
        if len(cells := line.split(delimiter)) >= least
        and any(suffix_of(cell.strip().partition("?")[0]) in IMAGE_SUFFIXES for cell in cells)
    ]
    if len(rows_of_images) > 1:
        raise csv.Error
