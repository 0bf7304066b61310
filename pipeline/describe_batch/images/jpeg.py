"""Take a JPEG's metadata out, and leave its pixels as they are."""

import re

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_END = 0xD9
_SCAN = 0xDA
_COMMENT = 0xFE
# These name the colour space, and have no room for anything else.
_HEADERS = re.compile(rb"\xff\xe0..JFIF.{10}|\xff\xee..Adobe.{7}", re.S)
_APPLICATIONS = range(0xE0, 0xF0)


def bare(data: bytes) -> bytes | None:
    """None if it has no end. Whatever follows the end, such as a preview, goes too."""
    kept, start, is_in_scan = [data[:2]], 2, False
    while marker := _MARKER.search(data, start):
        if is_in_scan:
            kept.append(data[start : marker.start()])
        if (kind := marker[0][1]) == _END:
            return b"".join([*kept, marker[0]])
        start = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2])
        segment, is_in_scan = data[marker.start() : start], kind == _SCAN
        if _HEADERS.fullmatch(segment) or not (kind in _APPLICATIONS or kind == _COMMENT):
            kept.append(segment)
    return None
