"""A label that announces a secret which does not follow it directly, as in a form or a table."""

import re
from collections.abc import Iterator

from describe_batch.privacy import credentials, numbers
from describe_batch.privacy.secret import Secret
from describe_batch.privacy.tables import rows_in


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
    return credentials.value_at(text, start, credentials.kind_of(label))


def under_headings(text: str) -> Iterator[Secret]:
    """The cells of a column that a label heads, in a table that is written in text."""
    if not any(sign in text for sign in ("|", "== ", "* -")) or not has_label(text):
        return
    labels: list[re.Match[str] | None] = []
    for cells in rows_in(text):
        for cell, label in zip(cells, labels, strict=False):
            if label and (secret := value_at(text, cell.start(1), label)):
                yield secret
        own = [label_ending(cell[1].strip()) for cell in cells]
        # In a table of settings, a label in the first column has its value beside it.
        if not (cells and labels) or any(own[1:]):
            labels = own
