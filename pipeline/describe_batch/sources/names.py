"""Name an image in a way that is safe to store and the same from any checkout."""

import os
import re
from collections.abc import Collection
from pathlib import PurePath

from describe_batch.text import printable

IMAGE_SUFFIXES = {
    ".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".jif", ".pjpeg", ".pjp", ".mpo", ".webp",
    ".gif", ".bmp", ".dib", ".tif", ".tiff", ".avif", ".heic", ".heif", ".hif", ".svg",
    ".jp2", ".j2k", ".jpf", ".jpx",
}  # fmt: skip
VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".webm"}
MANIFEST_SUFFIXES = {
    ".csv",
    ".tsv",
    ".json",
    ".jsonl",
    ".ndjson",
    ".parquet",
    ".txt",
    ".list",
    ".lst",
}
_SELDOM_MANIFESTS = {".json", ".txt"}
_DOCUMENTS = {
    "pdf": "pdf",
    "package": "docx docm dotx pptx pptm ppsx potx xlsx xlsm xltx odt odp ods odg epub zip",
    "flat": "fodt fodp fods fodg",
    "html": "html htm xhtml",
    "markdown": "md markdown mdx",
    "restructured": "rst",
    "asciidoc": "adoc asciidoc",
    "outlook": "msg",
    "old": "doc ppt pps xls rtf",
    "metafile": "emf wmf",
    "notebook": "ipynb",
    "mail": "eml mht mhtml",
}
_SIGNATURES = {
    rb"\x89PNG": ".png",
    rb"\xff\xd8\xff": ".jpg",
    rb"GIF8[79]a": ".gif",
    rb"RIFF....WEBP": ".webp",
    rb"BM....\0\0\0\0": ".bmp",
    rb"II\*\0|MM\0\*": ".tif",
    rb"....ftyp(avi[fs]|hei[cx]|mif1)": ".heic",
    rb"....ftyp(iso|mp4|avc1|M4V|qt)": ".mp4",
    rb"\x1aE\xdf\xa3": ".webm",
    rb"%PDF-": ".pdf",
    rb"PK\x03\x04": ".zip",
}
SIGNATURE_BYTES = 16
DOCUMENT_KINDS = {f".{end}": kind for kind, ends in _DOCUMENTS.items() for end in ends.split()}
ONLY_WITH_DOCUMENTS = {*DOCUMENT_KINDS, *VIDEO_SUFFIXES}
"""In a folder, these are opened only with --documents."""


def suffix_by_content(head: bytes) -> str:
    """For a file that has none, such as an attachment that is stored under its number."""
    return next(
        (suffix for start, suffix in _SIGNATURES.items() if re.match(start, head, re.S)), ""
    )


def path_source(path: str, base: str) -> str:
    """The path from `base` if it lies within, else its last folder and name."""
    full = PurePath(os.path.abspath(path))
    if full.is_relative_to(base):
        return printable(full.relative_to(base).as_posix())
    return printable("/".join(full.parts[1:][-2:]))


def is_document(source: str) -> bool:
    return suffix_of(source.partition("?")[0] if "://" in source else source) in DOCUMENT_KINDS


def suffix_of(name: str) -> str:
    stem, dot, suffix = name.rpartition(".")
    return f".{suffix.lower()}" if dot and stem and "/" not in suffix else ""


def hint_for_skipped(kinds: Collection[str]) -> str:
    """How to have some of these read, in sentences that each follow a space."""
    hint = ""
    if not ONLY_WITH_DOCUMENTS.isdisjoint(kinds):
        hint += " With --documents, videos and the pictures inside documents are read."
    if not (MANIFEST_SUFFIXES - _SELDOM_MANIFESTS).isdisjoint(kinds):
        hint += " To use a manifest, name it in place of its folder."
    return hint
