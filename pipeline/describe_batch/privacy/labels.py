"""A label that announces a secret which does not follow it directly, as in a form or a table."""

import re
from collections.abc import Iterator

from describe_batch.privacy import credentials, numbers
from describe_batch.privacy.secret import Secret

_MARKDOWN_TABLE = re.compile(r"^(\|.*)\n\|[-:| ]+\n((?:\|.*\n?)+)", re.M)


def has_label(text: str) -> bool:
    return bool(credentials.LABEL.search(text) or numbers.LABEL.search(text))


def label_ending(text: str) -> re.Match[str] | None:
    text = text.rstrip(":;：* ")
    labels = (*credentials.LABEL.finditer(text), *numbers.LABEL.finditer(text))
    return next((label for label in labels if label.end() == len(text)), None)


def value_at(text: str, start: int, label: re.Match[str]) -> Secret | None:
    """What stands at `start`, if it looks like the secret that the label announces."""
    if label.re is numbers.LABEL:
        return numbers.value_at(text, start, label)
    return credentials.value_at(text, start, str(label.lastgroup))


def under_headings(text: str) -> Iterator[Secret]:
    """In a Markdown table, the cells of a column that a label heads."""
    for table in _MARKDOWN_TABLE.finditer(text):
        labels = [label_ending(cell) for cell in table[1].split("|")[1:]]
        for row in re.finditer(".+", table[2]):
            for cell, label in zip(re.finditer(r"\|[ `]*", row[0]), labels, strict=False):
                start = table.start(2) + row.start() + cell.end()
                if label and (secret := value_at(text, start, label)):
                    yield secret
