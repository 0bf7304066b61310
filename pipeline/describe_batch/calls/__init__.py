"""One request's way out: health, pace and budget."""
