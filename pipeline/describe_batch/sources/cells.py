"""Turn a manifest's cells, whatever they hold, into values that can be stored."""

import math
from typing import Any

from describe_batch.text import clean
from describe_batch.urls import is_url, unsigned_url, without_signatures


def as_text(value: Any) -> str:
    """A data frame turns a column of whole numbers into floats, and its gaps into NaN."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return clean(str(value)).strip()


def storable(value: Any) -> Any:
    """Metadata as JSON can hold it, and without the signature of any URL in it."""
    if isinstance(value, dict):
        return {storable(str(key)): storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(storable, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, int):
        return value
    text = clean(str(value))
    return (
        unsigned_url(text) if is_url(text) and len(text.split()) == 1 else without_signatures(text)
    )
