"""Make of a stored picture what a reader sees: cropped, covered by later shapes, and turned."""

import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from describe_batch.errors import ImageError
from describe_batch.images.colour import is_opaque
from describe_batch.images.decode import Picture
from describe_batch.images.guard import cropped
from describe_batch.records import Failure
from describe_batch.settings import ImageLimits
from describe_batch.sources.documents import libreoffice
from describe_batch.sources.documents.found import TINY, Allowance, Found

Matrix = NDArray[np.float64]
Outline = Sequence[tuple[float, float]]
"""In the square from (0, 0) to (1, 1)."""

RECTANGLE: Outline = (0, 0), (1, 0), (1, 1), (0, 1)
ELLIPSE: Outline = [
    ((1 + math.cos(n * math.tau / 48)) / 2, (1 + math.sin(n * math.tau / 48)) / 2)
    for n in range(48)
]
_A_BULLET = 18  # points
_NEARLY_ALL = 0.98


@dataclass
class Shape:
    """A picture, or anything opaque."""

    place: Matrix | None
    """From its square to the page, in points."""
    outline: Outline = RECTANGLE
    data: bytes | None = None
    crop: tuple[float, ...] = (0, 0, 0, 0)
    """The shares that are cut from the left, top, right and bottom."""
    texts: list[str] = field(default_factory=list)
    is_placed: bool = True
    """Whether `place` has its position, besides its size and turn."""
    source: Found | None = None
    """Of a picture: the link that it came by, or the reason that it has no bytes."""

    def show(self, found: Found) -> None:
        """`found` has the picture's bytes, or else stands in their place."""
        self.data, self.source = found.data, replace(found, data=None)


def placed(
    x: float,
    y: float,
    width: float,
    height: float,
    degrees: float = 0,
    flips: tuple[bool, bool] = (False, False),
) -> Matrix:
    """Flipped and then turned clockwise, about its middle."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    sides = [-side if flip else side for side, flip in zip((width, height), flips, strict=True)]
    linear = np.array([[cos, -sin], [sin, cos]]) * sides
    origin = np.array([x + width / 2, y + height / 2]) - linear @ [0.5, 0.5]
    return np.vstack([np.column_stack([linear, origin]), [0, 0, 1]])


def seen(
    shapes: list[Shape], allowance: Allowance, page: Matrix | None = None
) -> Iterator[tuple[Found, list[str]]]:
    """Each picture that shows, with its own texts. Later shapes lie over earlier ones."""
    for number, shape in enumerate(shapes):
        if not shape.source and shape.data is None:
            continue
        source = shape.source or Found()
        if _is_a_bullet(shape) or shape.data is None:
            yield TINY if _is_a_bullet(shape) else source, shape.texts
            continue
        try:
            if libreoffice.is_metafile(shape.data):
                shape.data = as_png(libreoffice.drawn(shape.data))
            if data := _shown(shape, shapes[number + 1 :], page, allowance):
                yield replace(source, data=data), shape.texts
        except ImageError as error:
            yield Found(failure=Failure.of(error)), shape.texts


def as_png(image: Image.Image) -> bytes:
    image.info, file = {}, io.BytesIO()
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()


def _is_a_bullet(shape: Shape) -> bool:
    return shape.place is not None and np.hypot(*shape.place[:2, :2]).max() < _A_BULLET


def _shown(
    shape: Shape, later: list[Shape], page: Matrix | None, allowance: Allowance
) -> bytes | None:
    """The stored bytes, wherever nothing is done to them, so that copies are known as such."""
    picture = Picture(shape.data or b"", ImageLimits(max_megapixels=allowance.most_pixels / 1e6))
    is_known = shape.place is not None and abs(np.linalg.det(shape.place)) > 1e-9
    place = shape.place if shape.place is not None and is_known else np.eye(3)
    covers = [
        corners
        for other in (later if is_known and shape.is_placed else ())
        if other.place is not None and other.is_placed
        if other.data is not None or not other.source
        for corners in [_within(place, other.place, other.outline)]
        if (corners.max(axis=0) > 0.01).all()
        and (corners.min(axis=0) < 0.99).all()
        and _is_opaque(other.data)
    ]
    windows = [] if shape.outline is RECTANGLE else [np.array(shape.outline)]
    if page is not None and is_known and shape.is_placed:
        is_on_page = abs(_within(page, place, RECTANGLE) - 0.5).max() < 0.505
        if not is_on_page:
            windows.append(_within(place, page, RECTANGLE))
    is_mirrored = np.linalg.det(place) < 0
    degrees = round(math.degrees(math.atan2(-place[0, 1], place[1, 1])), 1)
    if not (covers or windows or is_mirrored or degrees or max(shape.crop) > 0):
        return shape.data
    if not (image := _cut(picture.first_page(), shape.crop, covers, windows)):
        return None
    image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if is_mirrored else image
    return as_png(image.rotate(-degrees, Image.Resampling.BICUBIC, True, fillcolor="white"))


def _cut(
    image: Image.Image, crop: tuple[float, ...], covers: list[Matrix], windows: list[Matrix]
) -> Image.Image | None:
    left, top, right, bottom = (
        round(side * (share if n < 2 else 1 - share))
        for n, (share, side) in enumerate(zip(crop, image.size * 2, strict=True))
    )
    box = max(left, 0), max(top, 0), min(right, image.width), min(bottom, image.height)
    if box[0] >= box[2] or box[1] >= box[3]:
        return None
    image = cropped(image, box)

    def mask(outline: Matrix) -> NDArray[np.bool_]:
        points = outline * [right - left, bottom - top] + [left - box[0], top - box[1]]
        ImageDraw.Draw(drawn := Image.new("1", image.size)).polygon(points.ravel().tolist(), 1, 1)
        return np.asarray(drawn)

    shows = np.ones(image.size[::-1], bool)
    for outline in windows:
        shows &= mask(outline)
    for outline in covers:
        shows &= ~mask(outline)
    if shows.mean() < 1 - _NEARLY_ALL:
        return None
    image.paste("white", mask=Image.fromarray(~shows))
    return cropped(image, Image.fromarray(shows).getbbox() or box)


def _within(own: Matrix, other: Matrix, outline: Outline) -> Matrix:
    """An outline in the other's square, as points of one's own."""
    return np.asarray((np.linalg.solve(own, other) @ np.c_[outline, np.ones(len(outline))].T)[:2].T)


@lru_cache(4)  # one picture may cover many
def _is_opaque(data: bytes | None) -> bool:
    if data is None:
        return True
    try:
        return not Picture(data, ImageLimits()).has_transparency or is_opaque(
            Image.open(io.BytesIO(data)).convert("RGBA")
        )
    except (ImageError, OSError):
        return False
