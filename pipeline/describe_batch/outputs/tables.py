"""Write a table as Parquet and JSONL at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from describe_batch.outputs.drafts import Drafts
from describe_batch.outputs.rows import SCHEMA_VERSION

COLUMNS = {
    "results": [
        "schema_version", "id", "source", "sha256", "duplicate_of", "status",
        "description", "ocr_text", "text", "width", "height", "format", "pages", "size_bytes",
        "task", "backend", "model", "ocr_backend",
        "input_tokens", "output_tokens", "cost_usd", "attempts",
        "stale", "warnings", "error_code", "error_message", "note", "metadata", "doubtful_words",
        "route_reason", "corrected", "document", "document_page", "nearby_text", "document_title",
        "title", "fields",
    ],
    "failures": [
        "schema_version", "id", "source", "status", "stage",
        "error_code", "error_message", "retryable", "attempts", "note",
    ],
    "chunks": ["id", "text", "metadata"],
    "blocks": ["sha256", "page", "position", "kind", "text", "box"],
}  # fmt: skip
TABLE_FILES = [f"{table}.{suffix}" for table in COLUMNS for suffix in ("parquet", "jsonl")]
_INTEGERS = [
    "schema_version", "width", "height", "pages", "size_bytes",
    "input_tokens", "output_tokens", "attempts", "page", "position", "document_page",
]  # fmt: skip
_GROUP_ROWS = 5000
_GROUP_BYTES = 8 * 2**20


@contextmanager
def table_writer(drafts: Drafts, table: str) -> Iterator[Callable[[dict[str, Any]], None]]:
    """Rows give `metadata` and `fields` as JSON text, which Parquet keeps and JSONL nests."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    types = dict.fromkeys(_INTEGERS, pa.int64())
    types |= dict.fromkeys(["stale", "retryable", "corrected"], pa.bool_())
    types |= {
        "cost_usd": pa.float64(),
        "box": pa.list_(pa.float64()),
    }
    types |= dict.fromkeys(["warnings", "doubtful_words"], pa.list_(pa.string()))
    fields = [(name, types.get(name, pa.string())) for name in COLUMNS[table]]
    schema = pa.schema(fields, {"schema_version": str(SCHEMA_VERSION)})
    group: list[dict[str, Any]] = []
    held_bytes = 0

    def flush() -> None:
        nonlocal held_bytes
        parquet.write_table(pa.Table.from_pylist(group, schema))
        group.clear()
        held_bytes = 0

    def write(row: dict[str, Any]) -> None:
        nonlocal held_bytes
        nested = {name: row[name] for name in COLUMNS[table]}
        if "metadata" in nested:
            nested["metadata"] = msgspec.Raw(row["metadata"] or "{}")
        if nested.get("fields"):
            nested["fields"] = msgspec.Raw(row["fields"])
        held_bytes += jsonl.write(json_line(nested))
        group.append(row)
        if len(group) >= _GROUP_ROWS or held_bytes > _GROUP_BYTES:
            flush()

    with (
        drafts.open(f"{table}.jsonl") as jsonl,
        drafts.open(f"{table}.parquet") as file,
        ParquetWriter(file, schema, compression="zstd") as parquet,
    ):
        yield write
        if group:
            flush()


def json_line(value: Any) -> bytes:
    """Readable in any script, yet one line to readers that also split at Unicode's line breaks."""
    line = msgspec.json.format(msgspec.json.encode(value), indent=0)
    if not line.isascii():
        for separator in "\u0085\u2028\u2029":
            line = line.replace(separator.encode(), b"\\u%04x" % ord(separator))
    return line + b"\n"
