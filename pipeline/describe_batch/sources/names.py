"""Name an image in a way that is safe to store and the same from any checkout."""

import os
from pathlib import PurePath

from describe_batch.text import printable

IMAGE_SUFFIXES = {
    ".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".jif", ".pjpeg", ".pjp", ".mpo", ".webp",
    ".gif", ".bmp", ".dib", ".tif", ".tiff", ".avif", ".heic", ".heif", ".hif", ".svg",
    ".jp2", ".j2k", ".jpf", ".jpx",
}  # fmt: skip


def path_source(path: str, base: str) -> str:
    """The path from `base` if it lies within, else its last folder and name."""
    full = PurePath(os.path.abspath(path))
    if full.is_relative_to(base):
        return printable(full.relative_to(base).as_posix())
    return printable("/".join(full.parts[1:][-2:]))


def suffix_of(name: str) -> str:
    stem, dot, suffix = name.rpartition(".")
    return f".{suffix.lower()}" if dot and stem and "/" not in suffix else ""
