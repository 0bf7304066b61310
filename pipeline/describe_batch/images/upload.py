"""Fit an image to what a provider takes: upright, without metadata, in tiles if it must be."""

import math
from dataclasses import dataclass
from typing import cast

from PIL import Image

from describe_batch.document.model import WHOLE_PAGE, Box, Notice
from describe_batch.errors import ImageError
from describe_batch.images import jpeg, png, tiling
from describe_batch.images.colour import is_blank
from describe_batch.images.decode import Picture
from describe_batch.images.guard import cropped, opened
from describe_batch.protocol import EncodedImage

_MILD_SHRINKING = 0.65
_MAX_TILES = 40  # of a page
_MIN_SIDE = 28
_BYTES_OF_A_REQUEST = 18_000_000


@dataclass(frozen=True, slots=True)
class UploadLimits:
    max_side: int = 2048
    max_bytes: int = 5_000_000
    """Of the base64 text."""
    max_images: int | None = None
    """If all go into one request. A long page is then shrunk, and further pages are left out."""


@dataclass(frozen=True, slots=True)
class Tile:
    """Where one request's image comes from."""

    page_index: int
    """Among the pages that are read."""
    page_number: int
    box: Box
    width: int
    height: int
    seconds: float | None = None
    """When it appears, in a recording."""

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def name(self) -> str:
        """Stored keys depend on it: never change it."""
        place = f"page={self.page_index}, top={self.box.top}, bottom={self.box.bottom}"
        return f"Tile({place}, width={self.width}, height={self.height})"


def as_it_is(picture: Picture, limits: UploadLimits) -> tuple[Tile, EncodedImage] | None:
    """The file's own pixels, if they need not be encoded again."""
    is_png = picture.facts.format == "PNG" and _fits(picture, limits)
    if not (is_png and (data := png.bare(picture.data))):
        return None
    picture.hash_as(data)
    return _original(picture, data)


def tiles_of(picture: Picture, limits: UploadLimits) -> list[tuple[Tile, EncodedImage]]:
    """Everything that is not blank, in reading order."""
    tiles = list[tuple[Tile, EncodedImage]]()
    max_bytes = limits.max_bytes
    for index, (number, page) in enumerate(picture.pages(limits.max_images)):
        if len(tiles) == limits.max_images:
            break
        if is_blank(page):
            continue
        is_plain = picture.facts.format == "JPEG" and picture.mode in ("RGB", "L")
        needs_no_change = is_plain and picture.is_upright and _fits(picture, limits)
        if needs_no_change and (data := jpeg.bare(picture.data)):
            return [_original(picture, data)]
        pages = min(len(picture.times), limits.max_images or 0) or picture.facts.pages
        lossless, most = _is_rendered(page), _MAX_TILES
        if limits.max_images:
            pages_left = min(pages - index, limits.max_images)
            most = max((limits.max_images - len(tiles)) // pages_left, 1)
        boxes = tiling.cut(page, limits.max_side, most if lossless or _is_long(page) else 1)
        if limits.max_images:
            count = min(len(boxes) * pages, limits.max_images)
            max_bytes = min(limits.max_bytes, _BYTES_OF_A_REQUEST // count)
        for box in boxes:
            part = _fitted(page if len(boxes) == 1 else cropped(page, box), limits.max_side)
            if not is_blank(part):
                image = encode(part, max_bytes, lossless)
                shares = Box(*(edge / side for edge, side in zip(box, page.size * 2, strict=True)))
                seconds = picture.times.get(number)
                tiles.append(
                    (Tile(index, number, shares, image.width, image.height, seconds), image)
                )
    return tiles


def pages_left_out(picture: Picture, tiles: list[Tile], limits: UploadLimits) -> list[Notice]:
    if limits.max_images and len(picture.times) > limits.max_images:
        counts = f"{limits.max_images} of {len(picture.times)}"
        return [Notice("frames_skipped", f"the model saw {counts} distinct frames")]
    is_full = len(tiles) == limits.max_images and not picture.is_animation
    if not is_full or (last := tiles[-1].page_number) >= picture.facts.pages:
        return []
    return [Notice("pages_skipped", f"the model saw {last} of {picture.facts.pages} pages")]


def whole(picture: Picture, limits: UploadLimits) -> EncodedImage:
    """The first page as one image, however small that makes it."""
    page = picture.first_page()
    page.thumbnail((limits.max_side, limits.max_side), Image.Resampling.LANCZOS)
    return encode(page, limits.max_bytes, _is_rendered(page))


def encode(page: Image.Image, max_bytes: int, lossless: bool) -> EncodedImage:
    """The best encoding within `max_bytes` of base64. Each step down is smaller than the last."""
    if min(page.size) < _MIN_SIDE:  # some providers reject a sliver
        padded = Image.new(
            "RGB", (max(page.width, _MIN_SIDE), max(page.height, _MIN_SIDE)), page.getpixel((0, 0))
        )
        padded.paste(page)
        page = padded
    ladder = [(1.0, 0)] * lossless + [(1.0, 90), (1, 75), (0.75, 75), (0.5, 70), (0.3, 60)]
    for scale, quality in ladder:
        size = math.ceil(page.width * scale), math.ceil(page.height * scale)
        data = _encoded(_shrunk(page, size) if scale < 1 else page, quality)
        if len(data) * 4 / 3 + 4 <= max_bytes:
            return EncodedImage(data, "image/jpeg" if quality else "image/png", *size)
    raise ImageError("too_large", f"The image does not fit max_image_bytes ({max_bytes:,}).")


def halved(image: EncodedImage, times: int) -> EncodedImage:
    """For a server whose real limit turns out to be lower than the one we know."""
    page = cast(Image.Image, opened(image.data, ["PNG", "JPEG"])).convert("RGB")
    return encode(page, len(image.data) * 4 // 3 >> times, lossless=False)


def _original(picture: Picture, data: bytes) -> tuple[Tile, EncodedImage]:
    facts = picture.facts
    image = EncodedImage(data, f"image/{facts.format.lower()}", facts.width, facts.height)
    return Tile(0, 1, WHOLE_PAGE, facts.width, facts.height), image


def _fits(picture: Picture, limits: UploadLimits) -> bool:
    facts = picture.facts
    sides = (
        min(facts.width, facts.height) >= _MIN_SIDE
        and max(facts.width, facts.height) <= limits.max_side
    )
    is_whole = facts.pages == 1 and not picture.covers
    return sides and is_whole and facts.size_bytes * 4 / 3 + 4 <= limits.max_bytes


# OpenCV does both several times as fast as Pillow, and carries no metadata along.
def _shrunk(page: Image.Image, size: tuple[int, int]) -> Image.Image:
    import cv2
    import numpy as np

    # So mild a step still weighs every pixel, in a quarter of the time.
    how = cv2.INTER_LINEAR if size[0] > _MILD_SHRINKING * page.width else cv2.INTER_AREA
    return Image.fromarray(cv2.resize(np.asarray(page), size, interpolation=how))


def _encoded(page: Image.Image, quality: int) -> bytes:
    """A PNG if `quality` is 0."""
    import cv2
    import numpy as np

    # Letters repeat exactly, so a screen packs smaller and sooner with no filter.
    lossless = [cv2.IMWRITE_PNG_COMPRESSION, 1, cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE]
    how = (".jpg", [cv2.IMWRITE_JPEG_QUALITY, quality]) if quality else (".png", lossless)
    return bytes(cv2.imencode(how[0], cv2.cvtColor(np.asarray(page), cv2.COLOR_RGB2BGR), how[1])[1])


def _is_rendered(page: Image.Image) -> bool:
    """Screenshots and clean scans are mostly a few exact colours; photos are not."""
    sample = page.resize((128, 128), Image.Resampling.NEAREST)
    counts = sorted((count for count, _ in sample.getcolors(128 * 128) or []), reverse=True)
    return sum(counts[:6]) > 0.45 * 128 * 128


def _is_long(page: Image.Image) -> bool:
    return page.height > 3 * page.width


def _fitted(page: Image.Image, max_side: int) -> Image.Image:
    if (scale := max_side / max(page.size)) >= 1:
        return page
    return _shrunk(page, (max(round(page.width * scale), 1), max(round(page.height * scale), 1)))
