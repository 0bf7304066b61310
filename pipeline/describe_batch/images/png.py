"""Vet a PNG and take its metadata out, in a small part of the time that decoding takes."""

import re
import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from PIL import ExifTags, Image

from describe_batch.errors import ImageError

_SIGNATURE = 8
_PIXEL_CHUNKS = {b"IHDR", b"PLTE", b"IDAT", b"IEND", b"sRGB", b"gAMA", b"cHRM", b"pHYs", b"sBIT"}
_PALETTE = 3  # a colour type
_RGBA = 6  # another
_CHANNELS = {0: 1, 2: 3, 3: 1, 6: 4}  # by colour type
_BLANK_COMPRESSION = 60
_BLANK_ROW_VARIANTS = 6  # a first row, and one for each of the five filters
_BAND_ROWS = 64
_TURNED = re.compile(rb'tiff:Orientation(?:="|>)[2-8]')
# What each filter stores for an alpha of 255: in a row's first pixel, and in the rest.
_OPAQUE_FIRST_ROW = [(255, 255), (255, 0), (255, 255), (255, 128), (255, 0)]
_OPAQUE_BELOW_OPAQUE = [(255, 255), (255, 0), (0, 0), (128, 0), (0, 0)]


class _Chunk(NamedTuple):
    name: bytes
    body: memoryview
    whole: memoryview


def bare(data: bytes) -> bytes | None:
    """Its pixels alone, if it is whole, upright, opaque and certainly not blank."""
    chunks = _verified_chunks(memoryview(data))
    width, height, depth, colour, _, _, interlaced = struct.unpack(">IIBBBBB", chunks[0].body)
    is_changed = any(_changes_pixels(chunk, colour == _PALETTE) for chunk in chunks)
    if colour not in _CHANNELS or depth > 8 or interlaced or is_changed:
        return None
    kept = [chunk for chunk in chunks if chunk.name in _PIXEL_CHUNKS]
    pixels = b"".join(chunk.body for chunk in kept if chunk.name == b"IDAT")
    row_bytes = -(-width * _CHANNELS[colour] * depth // 8) + 1
    is_busy = len(pixels) > 2000 and len(pixels) * _BLANK_COMPRESSION > row_bytes * height
    try:
        if not (is_busy or _has_varied_rows(_bands(pixels, row_bytes, height), row_bytes)):
            return None
        if colour == _RGBA and not _is_opaque(_bands(pixels, row_bytes, height), row_bytes):
            return None
    except zlib.error:
        return None
    return b"".join([data[:_SIGNATURE], *(chunk.whole for chunk in kept)])


def _verified_chunks(data: memoryview) -> list[_Chunk]:
    chunks: list[_Chunk] = []
    start = _SIGNATURE
    while not chunks or chunks[-1].name != b"IEND":
        end = start + 8 + int.from_bytes(data[start : start + 4])
        if data[end : end + 4] != zlib.crc32(data[start + 4 : end]).to_bytes(4):
            raise ImageError("corrupt_image", "The PNG is cut short or fails its checksum.")
        name = bytes(data[start + 4 : start + 8])
        chunks.append(_Chunk(name, data[start + 8 : end], data[start : end + 4]))
        start = end + 4
    return chunks


def _changes_pixels(chunk: _Chunk, has_palette: bool) -> bool:
    """By clearing some, or by turning them."""
    if chunk.name == b"eXIf":
        (exif := Image.Exif()).load(bytes(chunk.body))
        return bool(exif.get(ExifTags.Base.Orientation, 1) != 1)
    if chunk.name == b"tRNS":
        return not has_palette or min(chunk.body, default=255) < 255
    start = bytes(chunk.body[:32]) if chunk.name in (b"tEXt", b"zTXt", b"iTXt") else b""
    is_turned = start.startswith(b"XML:") and _TURNED.search(chunk.body)
    return start.startswith(b"Raw profile type exif") or bool(is_turned)


def _bands(pixels: bytes, row_bytes: int, height: int) -> Iterator[bytes]:
    stream = zlib.decompressobj()
    for top in range(0, height, _BAND_ROWS):
        size = min(_BAND_ROWS, height - top) * row_bytes
        if len(band := stream.decompress(stream.unconsumed_tail if top else pixels, size)) < size:
            raise zlib.error("There are too few rows.")
        yield band


def _has_varied_rows(bands: Iterator[bytes], row_bytes: int) -> bool:
    variants = set[bytes]()
    for band in bands:
        variants.update(band[start : start + row_bytes] for start in range(0, len(band), row_bytes))
        if len(variants) > _BLANK_ROW_VARIANTS:
            return True
    return False


def _is_opaque(bands: Iterator[bytes], row_bytes: int) -> bool:
    """Filters work on each channel alone, so an opaque one shows without undoing them."""
    import numpy as np

    for number, band in enumerate(bands):
        rows = np.frombuffer(band, np.uint8).reshape(-1, row_bytes)
        expected = np.array(_OPAQUE_BELOW_OPAQUE, np.uint32).take(rows[:, 0], axis=0, mode="clip")
        if not number:
            expected[0] = _OPAQUE_FIRST_ROW[min(rows[0, 0], 4)]
        # Alpha is a pixel's highest byte, so a row's extremes bound it.
        rest = rows[:, 5:].view("<u4")
        extremes = [rows[:, 4], rest.min(axis=1) >> 24, rest.max(axis=1) >> 24]
        if not np.array_equal(extremes, expected.T[[0, 1, 1]]):
            return False
    return True
