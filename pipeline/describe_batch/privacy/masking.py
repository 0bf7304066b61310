"""What is to be masked, and the masking of plain text."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from msgspec import Struct

from describe_batch.privacy.codes import code_secrets_in
from describe_batch.privacy.contacts import FINDERS
from describe_batch.privacy.credentials import credentials_in
from describe_batch.privacy.labels import under_headings
from describe_batch.privacy.numbers import numbers_in
from describe_batch.privacy.second_factor import second_factors_in
from describe_batch.privacy.secret import (
    MARK,
    SHORTEST_QUOTED,
    Secret,
    mark_of,
    merged,
    near_repeats_of,
    repeats_of,
)
from describe_batch.settings import PrivacySettings

REVISION = 3
"""Raise it when more is found, so that what is stored is searched again."""


class Masking(Struct, frozen=True):
    """It is false if it masks nothing."""

    secrets: bool = False
    """Credentials, cards, IBANs and national numbers."""
    kinds: tuple[str, ...] = ()
    """Of `--mask`."""
    patterns: tuple[str, ...] = ()
    """Each as NAME=REGEX."""
    revision: int = REVISION

    @classmethod
    def of(cls, settings: PrivacySettings) -> "Masking":
        return cls(settings.secrets == "mask", settings.mask or (), settings.mask_pattern or ())

    def __bool__(self) -> bool:
        return bool(self.secrets or self.kinds or self.patterns)

    def covers(self, other: "Masking") -> bool:
        """Whether it masks all that the other does."""
        added = {*self.kinds, *self.patterns}
        return self.secrets >= other.secrets and added >= {*other.kinds, *other.patterns}

    def masks(self, kind: str) -> bool:
        """Of a kind that has been found."""
        is_own = any(pattern.startswith(f"{kind}=") for pattern in self.patterns)
        return is_own or kind in self.kinds or (self.secrets and kind not in FINDERS)

    def found_in(self, text: str, also: Collection[str] = ()) -> list[Secret]:
        """In order, and without overlaps. `also` has secrets that are known from elsewhere."""
        found = list[Secret]()
        if self.secrets:
            for start, stop, kind in code_secrets_in(text):
                found.append(Secret(start, stop, kind))
                if stop - start >= SHORTEST_QUOTED:  # it is often printed beside its code
                    found += repeats_of(text[start:stop], kind, text)
            found += [*under_headings(text), *credentials_in(text), *numbers_in(text)]
            found += second_factors_in(text)
        for kind in self.kinds:
            found += FINDERS[kind](text)
        for pattern in self.patterns:
            name, _, regex = pattern.partition("=")
            matches = re.finditer(regex, text, re.M)
            found += (Secret(*match.span(), name) for match in matches if match[0].strip())
        for value in also:
            found += repeats_of(value, "password", text) + near_repeats_of(value, "password", text)
        marks = [mark.span() for mark in MARK.finditer(text)]
        return merged([s for s in found if not any(a <= s.start and s.stop <= b for a, b in marks)])

    def text(self, text: str, also: Collection[str] = ()) -> str:
        return _marked(text, self.found_in(text, also))

    def json(self, text: str, also: Collection[str] = ()) -> str:
        """A key is taken for its value's label. Text without a secret stays as it was written."""
        value = json.loads(text)
        if not any(self._found_in_value(leaf, key, also) for key, leaf in _leaves(value)):
            return text
        masked = self._value(value, "", {*also, *self.quotable_in_json(text)})
        return text if masked == value else json.dumps(masked, ensure_ascii=False)

    def quotable_in_json(self, text: str) -> set[str]:
        """The parts of its secrets by which they can be known where they stand without a label."""
        return {
            piece
            for key, value in _leaves(json.loads(text))
            for start, stop, _ in self._found_in_value(value, key)
            for piece in value[start:stop].split()
            if len(piece) >= SHORTEST_QUOTED
        }

    def reply(self, text: str) -> str:
        """Of a model. If it is or holds one JSON object, that stays one."""
        start, stop = text.find("{"), text.rfind("}") + 1
        try:
            inner = json.dumps(json.loads(text[start:stop], strict=False), ensure_ascii=False)
            masked = self.json(inner)
        except (ValueError, RecursionError):
            return self.text(text)
        kept = text[start:stop] if masked == inner else masked
        return self.text(text[:start]) + kept + self.text(text[stop:])

    def _value(self, value: Any, key: str, also: Collection[str]) -> Any:
        if isinstance(value, dict):
            return {name: self._value(item, name, also) for name, item in value.items()}
        if isinstance(value, list):
            return [self._value(item, key, also) for item in value]
        if type(value) not in (str, int):
            return value
        found = self._found_in_value(str(value), key, also)
        return _marked(str(value), found) if found else value

    def _found_in_value(self, value: str, key: str, also: Collection[str] = ()) -> list[Secret]:
        label = f"{key}: "
        found = [
            Secret(max(start - len(label), 0), stop - len(label), kind)
            for start, stop, kind in self.found_in(f"{label}{value}", also)
            if stop > len(label)
        ]
        found += Masking(patterns=self.patterns).found_in(value)  # one may start with ^
        return merged(found)


SECRETS = Masking(secrets=True)


def _marked(text: str, found: list[Secret]) -> str:
    for start, stop, kind in reversed(found):
        text = f"{text[:start]}{mark_of(kind)}{text[stop:]}"
    return text


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, key)
    elif type(value) in (str, int):
        yield key, str(value)
