"""Turn the bytes of an image file into upright RGB pages."""

import hashlib
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from typing import TYPE_CHECKING

from PIL import Image, ImageChops, ImageDraw, ImageOps

from describe_batch.document.model import Box, Cover, Notice
from describe_batch.errors import ImageError, TransientError, scrub
from describe_batch.images.colour import flatten
from describe_batch.images.guard import cropped, opened, room_for
from describe_batch.images.opencv import load_opencv
from describe_batch.images.svg import is_svg, rasterise
from describe_batch.records import ImageFacts
from describe_batch.settings import ImageLimits

if TYPE_CHECKING:
    from describe_batch.images.frames import Frame, Sample

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "JPEG2000")
_ANIMATED_FORMATS = {"GIF", "PNG", "WEBP", "AVIF"}
_VIDEOS = {
    "MOV": rb"....(ftypqt  |moov|wide|mdat)",
    "MP4": rb"....ftyp(iso|mp4|avc1|M4V|dash|MSNV|3gp)",
    "WEBM": rb"\x1aE\xdf\xa3",
}
RECORDING_FORMATS = {*_ANIMATED_FORMATS, *_VIDEOS}
_USUAL_DELAY = 100  # milliseconds, as browsers show a frame that names none
_HEIC_BRANDS = {b"heic", b"heix", b"hevc", b"heim", b"heis", b"mif1", b"msf1"}
_TIFF_SUBFILE_TYPE = 254
_ORIENTATION = 274
_MOST_COVERED_BESIDE = 48  # pixels
_PIXELS_HASHED_AT_ONCE = 100_000


class Picture:
    """An image file whose header has been read and checked. Pixels are decoded page by page."""

    def __init__(self, data: bytes, limits: ImageLimits) -> None:
        load_opencv()
        self.data = data
        self.warnings: list[Notice] = []
        self.is_upright = False
        """Known once a page has been decoded."""
        self.covers: Sequence[Cover] = ()
        """These are painted out of its pages."""
        self._limits, self._pixel_hash = limits, ""
        self.mode, self.has_transparency = "RGB", False
        self._frames: list[Frame] = []
        with _as_image_error():
            if kind := next((k for k, start in _VIDEOS.items() if re.match(start, data, re.S)), ""):
                from describe_batch.images import video

                self.facts = video.facts_of(data, kind)
                return
            self._raster = rasterise(data) if is_svg(data) else data
            image = self._open()
            self._check_pixels(image)
            self.mode = image.mode
            self.has_transparency = image.has_transparency_data
            kind = {"MPO": "JPEG", "HEIF": "HEIC"}.get(str(image.format), str(image.format))
            width, height = image.size
            # A PNG may keep its EXIF after the pixels, and looking for it there would decode them.
            is_cheap = kind not in {"PNG", "TIFF"} or "exif" in image.info
            if is_cheap and image.getexif().get(_ORIENTATION) in (5, 6, 7, 8):
                width, height = height, width
            kind = "SVG" if self._raster is not data else kind
            self.facts = ImageFacts(width, height, kind, self._count_pages(image), len(data))

    @property
    def is_animation(self) -> bool:
        """A video is one too."""
        return self._is_video or (self.facts.format in _ANIMATED_FORMATS and self.facts.pages > 1)

    @property
    def _is_video(self) -> bool:
        return self.facts.format in _VIDEOS

    @property
    def times(self) -> dict[int, float]:
        """When each frame that is read appears, once `pages` has chosen them."""
        return {frame.number: frame.seconds for frame in self._frames}

    def first_page(self) -> Image.Image:
        return next(self.pages())[1]

    def pixel_hash(self) -> str:
        """Equal for files that differ only in format or metadata, if they have one page."""
        if self.facts.pages > 1 or self._is_video:
            return hashlib.sha256(self.data).hexdigest()
        if not self._pixel_hash:
            self.first_page()
        return self._pixel_hash

    def hash_as(self, bare_png: bytes) -> None:
        """Take its `pixel_hash` from a plain PNG of the same pixels, which takes half the time."""
        import cv2
        import numpy as np

        if self._pixel_hash:
            return
        pixels = cv2.imdecode(np.frombuffer(bare_png, np.uint8), cv2.IMREAD_COLOR_RGB)
        if pixels is not None:  # otherwise `pixel_hash` finds out what is wrong
            self._pixel_hash = _hash_of(pixels.shape[1::-1], [pixels.data])

    def pages(self, most_frames: int | None = None) -> Iterator[tuple[int, Image.Image]]:
        """Every page of a document, or the frames of a recording that show most, numbered."""
        with _as_image_error():
            found = self._chosen(most_frames) if self.is_animation else self._decoded([])
            for number, page in found:
                yield number, _covered(page, [box for n, box in self.covers if n == number])

    def _decoded(self, frames: list[int]) -> Iterator[tuple[int, Image.Image]]:
        """These frames of a recording, or every page of anything else."""
        if self._is_video:
            from describe_batch.images import video

            yield from video.frames_at(self.data, frames)
        else:
            image = self._open()
            for count, index in enumerate([n - 1 for n in frames] or self._page_indexes(image), 1):
                with self._room():
                    image.seek(index)
                self._check_pixels(image)
                with room_for(image.width * image.height if image.format == "TIFF" else 0):
                    image.load()
                # Later seeks reuse the decoder's buffer, so each of several pages needs its own.
                page = image.copy() if self.facts.pages > 1 else image
                self.is_upright = page.getexif().get(_ORIENTATION, 1) == 1
                ImageOps.exif_transpose(page, in_place=True)
                number = index + 1 if self.is_animation else count
                if (flat := flatten(page)) is not page:
                    page.close()  # or its pixels would be held for as long as the page is read
                if self.facts.pages == 1 and not self._pixel_hash:
                    self._pixel_hash = _hash_of(flat.size, _bands_of(flat))
                yield number, flat

    def _room(self) -> AbstractContextManager[None]:
        return room_for(self.facts.width * self.facts.height if self.is_animation else 0)

    def _chosen(self, most: int | None) -> Iterator[tuple[int, Image.Image]]:
        """The frames that show most, without a pointer that moves over them."""
        from describe_batch.images.frames import chosen_frames

        if not self._frames:
            self._frames, dropped = chosen_frames(self._samples(), self._limits.most_frames)
            if dropped:
                counts = f"{len(self._frames)} of {len(self._frames) + dropped}"
                self.warnings = [Notice("frames_skipped", f"read {counts} distinct frames")]
        best = sorted(self._frames, key=lambda frame: -frame.worth)[:most]
        groups = sorted((frame.number, *frame.twins) for frame in best)
        decoded = self._decoded([number for group in groups for number in group])
        for group in groups:
            if alike := [page for _, page in islice(decoded, len(group))]:
                yield group[0], _median(*alike) if len(alike) == 3 else alike[0]

    def _samples(self) -> Iterator["Sample"]:
        import numpy as np

        from describe_batch.images import frames, video

        if self._is_video:
            yield from video.samples_of(self.data, self.facts)
            return
        image, milliseconds = self._open(), 0
        for index in range(self.facts.pages):
            with self._room():
                image.seek(index)
                grey = np.asarray(flatten(image).convert("L"))
            yield frames.Sample(index + 1, milliseconds / 1000, grey)
            milliseconds += image.info.get("duration") or _USUAL_DELAY

    def _page_indexes(self, image: Image.Image) -> Iterator[int]:
        for index in range(self.facts.pages):
            image.seek(index)
            is_thumbnail = getattr(image, "tag_v2", {}).get(_TIFF_SUBFILE_TYPE, 0) & 1
            if index == 0 or not is_thumbnail:
                yield index

    def _open(self) -> Image.Image:
        if not self.data:
            raise ImageError("empty_file", "The file is empty.")
        is_heic = self.data[4:8] == b"ftyp" and self.data[8:12] in _HEIC_BRANDS
        if is_heic and b"avif" not in self.data[:64]:
            return _opened_heic(self.data)
        try:
            image = opened(self._raster, _FORMATS)
        except Image.DecompressionBombError:  # WebP and GIF consult the guard as they open
            with room_for(round(self._limits.max_megapixels * 1e6)):
                image = opened(self._raster, _FORMATS)
        if not image:
            raise _not_an_image(self.data)
        return image

    def _count_pages(self, image: Image.Image) -> int:
        # The further frames of a camera JPEG or HEIC are previews and depth maps, not pages.
        if image.format not in {"TIFF", *_ANIMATED_FORMATS}:
            return 1
        pages: int = getattr(image, "n_frames", 1)
        if pages > self._limits.max_pages:
            limit = f"--max-pages is {self._limits.max_pages:,}"
            raise ImageError("too_large", f"The file has {pages:,} pages or frames; {limit}.")
        return pages

    def _check_pixels(self, image: Image.Image) -> None:
        if image.width * image.height > self._limits.max_megapixels * 1e6:
            limit = f"--max-megapixels is {self._limits.max_megapixels:g}"
            raise ImageError("too_large", f"The image is {image.width} x {image.height}; {limit}.")


def _hash_of(size: tuple[int, ...], bands: Iterable[bytes | memoryview]) -> str:
    total = hashlib.sha256(repr(size).encode())
    for band in bands:
        total.update(band)
    return total.hexdigest()


def _bands_of(page: Image.Image) -> Iterator[bytes]:
    rows = max(_PIXELS_HASHED_AT_ONCE // page.width, 1)
    for top in range(0, page.height, rows):
        yield cropped(page, (0, top, page.width, min(top + rows, page.height))).tobytes()


def _median(a: Image.Image, b: Image.Image, c: Image.Image) -> Image.Image:
    """Of each pixel, so that what only one of the three shows is gone."""
    return ImageChops.lighter(
        ImageChops.darker(a, b), ImageChops.darker(ImageChops.lighter(a, b), c)
    )


def _covered(page: Image.Image, boxes: list[Box]) -> Image.Image:
    for box in boxes:
        left, top, right, bottom = (
            edge * side for edge, side in zip(box, page.size * 2, strict=True)
        )
        # A letter at the end of a word may not have been read.
        room = min(bottom - top, right - left, _MOST_COVERED_BESIDE)
        corners = left - room, top - room / 3, right + room, bottom + room / 3
        ImageDraw.Draw(page).rectangle(corners, "black")
    return page


@contextmanager
def _as_image_error() -> Iterator[None]:
    try:
        yield
    except (ImageError, ImportError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise ImageError("too_large", "The image is larger than --max-megapixels.") from None
    except Exception as error:  # Pillow's decoders raise a dozen unrelated types on damaged data
        message = f"The image cannot be decoded: {scrub(str(error))}"
        raise ImageError("corrupt_image", message) from error


def _opened_heic(data: bytes) -> Image.Image:
    try:
        import pillow_heif
    except ImportError:
        message = "HEIC needs the heic extra, which is one package: pip install pillow-heif"
        raise TransientError("missing_extra", message) from None
    # Registering it with Pillow would have the host process open HEIC files too.
    image: Image.Image = pillow_heif.HeifImageFile(io.BytesIO(data))
    return image


def _not_an_image(data: bytes) -> ImageError:
    start = data[:1024].lstrip().lower()
    if start.startswith((b"\x89png", b"\xff\xd8\xff", b"gif8", b"ii*\0", b"mm\0*")):
        return ImageError("corrupt_image", "The image's header is damaged.")
    if start.startswith(b"%pdf"):
        message = "This is a PDF. To have its pictures read, give it a name that ends in .pdf."
    elif b"<html" in start or start.startswith(b"<!doctype html"):
        message = "This is a web page, not an image; perhaps a login page was saved instead."
    elif start.startswith(b"version https://git-lfs"):
        message = "This is a Git LFS pointer, not the image. Run `git lfs pull`."
    else:
        message = "The bytes are not those of a supported image format."
    return ImageError("unsupported_format", message)
