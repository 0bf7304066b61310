"""Fit an image to what a provider takes: upright, without metadata, in tiles if it must be."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import cast

from PIL import Image, ImageChops

from describe_batch.document.model import WHOLE_PAGE, Box
from describe_batch.errors import ImageError
from describe_batch.images import jpeg, png
from describe_batch.images.colour import is_blank
from describe_batch.images.decode import Picture
from describe_batch.images.guard import cropped, opened
from describe_batch.protocol import EncodedImage

_READABLE_SCALE, _MILD_SHRINKING = 0.66, 0.65
_TILE_HEIGHT = 1568  # providers shrink anything taller
_MAX_TILES = 40
_MIN_SIDE = 28
_CLEARANCE = 3


@dataclass(frozen=True, slots=True)
class UploadLimits:
    max_side: int = 2048
    max_bytes: int = 5_000_000
    """Of the base64 text."""


@dataclass(frozen=True, slots=True)
class Tile:
    """Where one request's image comes from."""

    page_index: int
    """Among the pages that are read."""
    page_number: int
    box: Box
    width: int
    height: int

    @property
    def name(self) -> str:
        """Stored keys depend on it: never change it."""
        place = f"page={self.page_index}, top={self.box.top}, bottom={self.box.bottom}"
        return f"Tile({place}, width={self.width}, height={self.height})"


def as_it_is(picture: Picture, limits: UploadLimits) -> tuple[Tile, EncodedImage] | None:
    """The file's own pixels, if that can be decided without decoding them."""
    is_png = picture.facts.format == "PNG" and _fits(picture, limits)
    return _original(picture, data) if is_png and (data := png.bare(picture.data)) else None


def tiles_of(picture: Picture, limits: UploadLimits) -> list[tuple[Tile, EncodedImage]]:
    """Everything that is not blank, in reading order."""
    tiles = []
    for index, (number, page) in enumerate(picture.pages()):
        if is_blank(page):
            continue
        is_plain = picture.facts.format == "JPEG" and picture.mode in ("RGB", "L")
        needs_no_change = is_plain and picture.is_upright and _fits(picture, limits)
        if needs_no_change and (data := jpeg.bare(picture.data)):
            return [_original(picture, data)]
        lossless = _is_rendered(page)
        scale, boxes = _plan(page, limits, may_tile=lossless or _is_long(page))
        for box in boxes:
            size = (
                max(round((box[2] - box[0]) * scale), 1),
                max(round((box[3] - box[1]) * scale), 1),
            )
            part = page if len(boxes) == 1 else cropped(page, box)
            part = _shrunk(part, size) if scale < 1 else part
            if not is_blank(part):
                image = encode(part, limits.max_bytes, lossless)
                shares = Box(*(edge / side for edge, side in zip(box, page.size * 2, strict=True)))
                tiles.append((Tile(index, number, shares, image.width, image.height), image))
    return tiles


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


def _plan(
    page: Image.Image, limits: UploadLimits, may_tile: bool
) -> tuple[float, list[tuple[int, int, int, int]]]:
    whole = min(limits.max_side / max(page.size), 1)
    if whole >= _READABLE_SCALE or not may_tile:
        return whole, [(0, 0, *page.size)]
    tallest = min(limits.max_side, _TILE_HEIGHT)
    affordable = math.sqrt(
        0.6 * _MAX_TILES * limits.max_side * tallest / (page.width * page.height)
    )
    scale = min(max(limits.max_side / page.width, _READABLE_SCALE), affordable, 1)
    # A narrow page fills little of each tile, so it takes more of them than its area suggests.
    while (
        len(boxes := _boxes(page, int(limits.max_side / scale + 0.01), int(tallest / scale)))
        > _MAX_TILES
    ):
        scale *= min(math.sqrt(_MAX_TILES / len(boxes)), 0.95)
    return scale, boxes


def _boxes(page: Image.Image, widest: int, tallest: int) -> list[tuple[int, int, int, int]]:
    boxes = []
    for top, bottom in pairwise(_cuts(page, tallest, across=False)):
        columns = _cuts(cropped(page, (0, top, page.width, bottom)), widest, across=True)
        boxes += [(left, top, right, bottom) for left, right in pairwise(columns)]
    return boxes


def _cuts(page: Image.Image, longest: int, across: bool) -> list[int]:
    """Edges at most `longest` apart, each in the emptiest place of the quarter before its limit."""
    length = page.width if across else page.height
    cuts = [0]
    while length - cuts[-1] > longest:
        stop = cuts[-1] + longest
        start = stop - longest // 4
        box = (start, 0, stop, page.height) if across else (0, start, page.width, stop)
        strip = cropped(page, box).convert("L")
        strip = strip.transpose(Image.Transpose.TRANSPOSE) if across else strip
        edges = ImageChops.difference(strip, ImageChops.offset(strip, 1, 0)).convert("F")
        means = edges.resize((1, strip.height), Image.Resampling.BOX)
        busy = memoryview(means.tobytes()).cast("f")
        around = [
            sum(busy[row : row + 2 * _CLEARANCE]) for row in range(len(busy) - 2 * _CLEARANCE)
        ]
        emptiest = min(reversed(range(len(around))), key=around.__getitem__, default=0)
        cuts.append(start + emptiest + _CLEARANCE)
    return [*cuts, length]
