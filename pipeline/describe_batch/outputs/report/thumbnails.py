"""Small copies that let the report travel without the originals."""

import hashlib
from pathlib import Path

from describe_batch.errors import ImageError
from describe_batch.images.decode import Picture
from describe_batch.images.guard import cropped
from describe_batch.outputs.drafts import replacing
from describe_batch.settings import ImageLimits
from describe_batch.storage import objects

_SIZE = (560, 560)


def write_thumbnail(original: Path | str, sha256: str, target: Path) -> bool:
    """False if the original is gone, unreadable, or no longer what was described."""
    try:
        data = original.read_bytes() if isinstance(original, Path) else objects.read(original)[0]
        if hashlib.sha256(data).hexdigest() != sha256:
            return False
        page = Picture(data, ImageLimits()).first_page()
        top_of_a_long_page = (0, 0, page.width, min(page.height, 2 * page.width))
        page = cropped(page, top_of_a_long_page)
        page.thumbnail(_SIZE)
        with replacing(target) as file:
            page.save(file, "JPEG", quality=78)
    except (OSError, ImageError):
        return False
    return True
