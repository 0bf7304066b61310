"""The user's JSON Schema for --fields: read it, and check what a model has filled in."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from describe_batch.errors import SetupError
from describe_batch.privacy.secret import MARK
from describe_batch.providers.wire import Json
from describe_batch.text import digest

_LARGEST = 64 * 1024  # bytes
_LONGEST_PROBLEM = 200  # characters
_EXAMPLE = '{"type": "object", "properties": {"error_code": {"type": "string"}}}'


class InvalidFields(Exception):
    """Its message says which rule is broken and where, and quotes no value."""


class FieldSchema:
    def __init__(self, path: Path) -> None:
        """Raises `SetupError` unless the file holds a sound schema of an object."""
        import jsonschema
        import referencing

        self.schema = _loaded(path)
        self.name = digest(self.schema)
        if not isinstance(draft := self.schema.get("$schema", ""), str) or "draft-03" in draft:
            raise SetupError(f"$schema in {path.name} has to name draft 4 or a later one.")
        kind = jsonschema.validators.validator_for(self.schema, jsonschema.Draft202012Validator)
        try:
            kind.check_schema(self.schema)
        except jsonschema.SchemaError as error:
            raise SetupError(
                f"{path.name} is not a valid JSON Schema, at {error.json_path}: "
                f"{error.message[:_LONGEST_PROBLEM]}. Correct it."
            ) from None
        _check_references(self.schema, path.name)
        # With a registry of its own, it fetches nothing.
        self._validator = kind(
            self.schema, registry=referencing.Registry(), format_checker=kind.FORMAT_CHECKER
        )

    def checked(self, fields: Any) -> str:
        """As JSON text, without the nulls that stand for optional properties."""
        if not isinstance(fields, dict):
            raise InvalidFields("there is no such object")
        try:
            self._drop_misplaced_nulls(fields)
            # A batch's replies are masked before they are stored, and judged later.
            errors = self._validator.iter_errors(fields)
            error = next((error for error in errors if not _is_masked(error.instance)), None)
            text = json.dumps(fields, ensure_ascii=False, allow_nan=False)
        except (RecursionError, ValueError):
            raise InvalidFields("it has no end, or a number that is not finite") from None
        if error:
            rule = json.dumps({str(error.validator): error.validator_value}, default=str)
            raise InvalidFields(f"{error.json_path} breaks the rule {rule}"[:_LONGEST_PROBLEM])
        return text

    def _drop_misplaced_nulls(self, fields: Json) -> None:
        """Structured output has to give every property, and gives null for one that is absent."""
        errors = list(self._validator.iter_errors(fields))
        while errors:
            error = errors.pop()
            errors += error.context or ()
            path = list(error.absolute_path)
            if error.instance is None and path and isinstance(path[-1], str):
                holder: Any = fields
                for step in path[:-1]:
                    holder = holder[step]
                holder.pop(path[-1], None)


def _is_masked(value: Any) -> bool:
    return isinstance(value, str) and bool(MARK.search(value))


def _loaded(path: Path) -> Json:
    try:
        if path.stat().st_size > _LARGEST:
            raise SetupError(f"{path.name} is over 64 KiB, and goes with every call. Shorten it.")
        schema = json.loads(path.read_bytes())
    except OSError as error:
        raise SetupError(
            f"Cannot read {path.name}: {error.strerror}. Give --fields a JSON Schema's file."
        ) from None
    except (ValueError, RecursionError) as error:
        raise SetupError(f"{path.name} is not valid JSON: {error}. Correct it.") from None
    is_an_object = isinstance(schema, dict) and schema.get("type", "object") == "object"
    if not (is_an_object and schema.keys() & {"type", "properties", "$ref", "allOf", "anyOf"}):
        raise SetupError(f"{path.name} has to be a JSON Schema of an object, such as {_EXAMPLE}.")
    return dict(schema)


def _check_references(schema: Json, name: str) -> None:
    from referencing import Registry, exceptions
    from referencing.jsonschema import DRAFT202012

    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
    for reference in _references(schema):
        try:
            is_a_schema = isinstance(resolver.lookup(reference).contents, dict | bool)
        except exceptions.Unresolvable:
            is_a_schema = False
        if not is_a_schema:
            raise SetupError(
                f"{name} has a $ref that leads to no schema in the file. Nothing is fetched, so "
                "copy what it means into $defs."
            )


def _references(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if isinstance(reference := value.get("$ref"), str):
            yield reference
        value = list(value.values())
    for inner in value if isinstance(value, list) else ():
        yield from _references(inner)
