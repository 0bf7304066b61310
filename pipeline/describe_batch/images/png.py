"""Vet a PNG for sending as it is, in a small part of the time that decoding takes."""

import struct
import zlib

from describe_batch.errors import ImageError

_PIXEL_CHUNKS = {b"IHDR", b"PLTE", b"IDAT", b"IEND", b"sRGB", b"gAMA", b"cHRM", b"pHYs", b"sBIT"}
_CHANNELS = {0: 1, 2: 3, 3: 1}  # the colour types without transparency
_BLANK_COMPRESSION = 60
_BLANK_ROW_VARIANTS = 6  # a first row, and one for each of the five filters


def is_plainly_sendable(data: bytes) -> bool:
    """Whether the PNG is whole, opaque, free of metadata and certainly not blank."""
    chunks = _verified_chunks(memoryview(data))
    width, height, depth, colour, _, _, interlaced = struct.unpack(">IIBBBBB", chunks[0][1])
    plain = _PIXEL_CHUNKS.issuperset(name for name, _ in chunks)
    if not plain or colour not in _CHANNELS or depth > 8 or interlaced:
        return False
    row_bytes = -(-width * _CHANNELS[colour] * depth // 8) + 1
    if len(data) > 2000 and len(data) * _BLANK_COMPRESSION > row_bytes * height:
        return True
    return _has_varied_rows(
        b"".join(body for name, body in chunks if name == b"IDAT"), row_bytes, height
    )


def _verified_chunks(data: memoryview) -> list[tuple[bytes, memoryview]]:
    chunks: list[tuple[bytes, memoryview]] = []
    start = 8
    while not chunks or chunks[-1][0] != b"IEND":
        end = start + 8 + int.from_bytes(data[start : start + 4])
        if data[end : end + 4] != zlib.crc32(data[start + 4 : end]).to_bytes(4):
            raise ImageError("corrupt_image", "The PNG is cut short or fails its checksum.")
        chunks.append((bytes(data[start + 4 : start + 8]), data[start + 8 : end]))
        start = end + 4
    return chunks if start == len(data) else [*chunks, (b"trailing bytes", data[start:])]


def _has_varied_rows(pixels: bytes, row_bytes: int, height: int) -> bool:
    stream, variants = zlib.decompressobj(), set[bytes]()
    for _ in range(0, height, 32):
        try:
            rows = stream.decompress(stream.unconsumed_tail or pixels, 32 * row_bytes)
        except zlib.error:
            return False
        pixels = b""
        variants.update(rows[start : start + row_bytes] for start in range(0, len(rows), row_bytes))
        if len(variants) > _BLANK_ROW_VARIANTS:
            return True
    return False
