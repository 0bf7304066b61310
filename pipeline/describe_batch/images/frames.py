"""Choose which frames of an animation to read."""

import zlib

from PIL import Image

from describe_batch.images.colour import flatten, is_blank


def distinct_frames(image: Image.Image, count: int, limit: int) -> tuple[list[int], int]:
    """Up to `limit` evenly spread distinct frames, and how many distinct frames there are.

    The last is always among them: a recording of a fault tends to end on the error.
    """
    first_with_checksum: dict[int, int] = {}
    for index in range(count):
        image.seek(index)
        frame = flatten(image)
        if not is_blank(frame):
            first_with_checksum.setdefault(zlib.crc32(frame.tobytes()), index)
    distinct = list(first_with_checksum.values()) or [0]
    if len(distinct) <= limit:
        return distinct, len(distinct)
    step = (len(distinct) - 1) / max(limit - 1, 1)
    return sorted(distinct[-1 - round(n * step)] for n in range(limit)), len(distinct)
