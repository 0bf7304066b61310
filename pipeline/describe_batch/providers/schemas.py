"""The JSON Schema of a reply, in the form that every vendor's structured output takes.

That form has only closed objects whose properties are all required, no references, and no bounds.
"""

from collections.abc import Sequence
from typing import Any, Literal
from urllib.parse import unquote

from describe_batch.providers.wire import Json

Key = Literal["title", "description", "fixes", "transcription", "fields"]

_TEXT = {"type": "string"}
_NULL = {"type": "null"}
_NOT_PORTABLE = {"patternProperties", "prefixItems", "$dynamicRef", "$recursiveRef"}
_DEEPEST = 8  # levels; a schema that refers to itself ends here too


class _NotPortable(Exception):
    pass


def reply_schema(keys: Sequence[Key], fields: Json | None) -> Json | None:
    """None if the user's schema of `fields` has no such form. The prompt then has to do."""
    properties: Json = dict.fromkeys(keys, _TEXT)
    if "fixes" in keys:
        fix = _closed({"find": _TEXT, "replace": _TEXT})
        properties["fixes"] = {"type": "array", "items": fix}
    if "fields" in keys and fields is not None:
        try:
            properties["fields"] = _portable({"type": "object"} | fields, fields, 0)
        except _NotPortable:
            return None
    return _closed(properties)


def _closed(properties: Json) -> Json:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _portable(schema: Any, root: Json, depth: int) -> Json:
    """It allows what `schema` allows, without its bounds, and null for what is optional."""
    if not isinstance(schema, dict) or depth > _DEEPEST or schema.keys() & _NOT_PORTABLE:
        raise _NotPortable
    if "$ref" in schema:
        return _portable(_referred(schema["$ref"], root), root, depth + 1)
    if "const" in schema or "enum" in schema:
        return _one_of(schema["enum"] if "enum" in schema else [schema["const"]])
    if "type" not in schema and "properties" not in schema:
        options = schema.get("anyOf") or schema.get("oneOf")
        if not options:
            raise _NotPortable
        return _any_of([_portable(option, root, depth + 1) for option in options])
    kinds = schema.get("type", "object")
    kinds = [kinds] if isinstance(kinds, str) else kinds
    return _any_of([_of_kind(kind, schema, root, depth + 1) for kind in kinds])


def _of_kind(kind: str, schema: Json, root: Json, depth: int) -> Json:
    if kind == "array":
        return {"type": kind, "items": _portable(schema.get("items"), root, depth)}
    if kind != "object":
        return {"type": kind}
    required, properties = schema.get("required", ()), schema.get("properties", {})
    is_open = isinstance(schema.get("additionalProperties"), dict) or "allOf" in schema
    if not properties or is_open or set(required) - properties.keys():
        raise _NotPortable
    portable = {name: _portable(own, root, depth) for name, own in properties.items()}
    return _closed(
        {n: own if n in required else _any_of([own, _NULL]) for n, own in portable.items()}
    )


def _one_of(values: list[Any]) -> Json:
    kinds = {str: "string", int: "integer", float: "number", bool: "boolean"}
    if any(type(value) not in kinds and value is not None for value in values):
        raise _NotPortable
    options: list[Json] = [
        {"type": name, "enum": own}
        for kind, name in kinds.items()
        if (own := [value for value in values if type(value) is kind])
    ]
    return _any_of([*options, _NULL] if None in values else options)


def _any_of(options: list[Json]) -> Json:
    flat = [inner for option in options for inner in option.get("anyOf", [option])]
    distinct = [option for place, option in enumerate(flat) if option not in flat[:place]]
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def _referred(reference: str, root: Json) -> Any:
    if not reference.startswith("#/"):
        raise _NotPortable
    found: Any = root
    for step in unquote(reference).split("/")[1:]:
        name = step.replace("~1", "/").replace("~0", "~")
        found = found.get(name) if isinstance(found, dict) else None
    return found
