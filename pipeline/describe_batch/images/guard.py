"""Work on very large images while Pillow's guard, one setting for the whole process, stays on.

`--max-megapixels` is our own guard, and is checked from the header before any pixel is decoded.
"""

import io
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar

from PIL import Image, ImageFile


def opened(data: bytes, formats: Sequence[str]) -> ImageFile.ImageFile | None:
    """As `Image.open`, which would apply the guard. None if the bytes have none of the formats."""
    for name in formats:
        if name not in Image.OPEN:
            Image.preinit()
        if name not in Image.OPEN:
            Image.init()
        factory, accepts = Image.OPEN.get(name, (None, None))
        if factory and accepts and accepts(data[:16]) is True:
            try:
                return factory(io.BytesIO(data), "")
            except SyntaxError:  # Pillow's word for "not this format after all"
                continue
    return None


def cropped(page: Image.Image, box: tuple[int, int, int, int]) -> Image.Image:
    """As `page.crop`, which would apply the guard."""
    part = Image.new(page.mode, (box[2] - box[0], box[3] - box[1]))
    part.paste(page, (-box[0], -box[1]))
    return part


class _Raised:
    lock = threading.Lock()
    needs: ClassVar[list[int]] = []
    hosts_own = 0


@contextmanager
def room_for(pixels: int) -> Iterator[None]:
    """Some decoders consult the guard themselves. For an image above it, it is raised meanwhile."""
    with _Raised.lock:
        limit = _Raised.hosts_own if _Raised.needs else Image.MAX_IMAGE_PIXELS
        if is_needed := limit is not None and pixels > limit:
            _Raised.hosts_own = limit or 0
            _Raised.needs.append(pixels)
            Image.MAX_IMAGE_PIXELS = max(_Raised.needs)
    try:
        yield
    finally:
        if is_needed:
            with _Raised.lock:
                _Raised.needs.remove(pixels)
                Image.MAX_IMAGE_PIXELS = max(_Raised.needs, default=_Raised.hosts_own)
