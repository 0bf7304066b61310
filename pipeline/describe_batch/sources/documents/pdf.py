"""The pictures of a PDF, drawn as the page shows them, so that clips and covers hold."""

import ctypes
import math
from collections.abc import Iterator
from contextlib import closing
from typing import IO, Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium
from PIL import Image
from pypdfium2 import raw

from describe_batch.images.colour import is_blank
from describe_batch.sources.documents.canvas import as_png
from describe_batch.sources.documents.flow import ending, nearby
from describe_batch.sources.documents.found import Allowance, Found, encrypted

Edges = tuple[float, float, float, float]
"""Left, bottom, right and top, in the page's own points."""

_PAGES_AT_A_TIME = 25  # an open document keeps all that it has parsed
_TOUCHING, _A_BULLET, _THINNEST, _AROUND = 1.5, 18, 5, 100  # points
_MOST_PIXELS, _A_BACKGROUND = 36e6, 0.8  # the second is a share of the page
_INSET = 0.02  # pixels; without it, rounding would stretch a picture by one at some positions
_LOOK, _INK = 2, 24  # pixels to a point, and shades, to tell which letters show


class _Region(NamedTuple):
    edges: Edges
    scale: float
    """Its own pixels to a point."""


def pictures(file: IO[bytes], allowance: Allowance) -> Iterator[Found]:
    start, count = 0, 1
    while start < count:
        with closing(_opened(file)) as document:
            count = len(document)
            allowance.take(members=count * (not start))
            for index in range(start, start := min(start + _PAGES_AT_A_TIME, count)):
                with closing(document[index]) as page:
                    yield from _on(page, index + 1, min(allowance.most_pixels, _MOST_PIXELS))


def _opened(file: IO[bytes]) -> Any:
    try:
        return pdfium.PdfDocument(file)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise encrypted() from None
        raise


def _on(page: Any, number: int, most_pixels: float) -> Iterator[Found]:
    whole = page.get_bbox()
    images = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
    regions = [
        region
        for region in _joined(list(filter(None, (_region(image, whole) for image in images))))
        if max(sides := _sides(region.edges)) >= _A_BULLET and min(sides) >= _THINNEST
    ]
    regions.sort(key=lambda region: _shown_at(page, region.edges)[1::-1])
    texts = [_text_around(page, region.edges) for region in regions]
    for region, around in zip(regions, texts, strict=True):
        area = math.prod(_sides(region.edges))
        # The words over a background are the document's own, and without them it repeats.
        is_background = area > _A_BACKGROUND * math.prod(_sides(whole))
        words = list(page.get_objects([raw.FPDF_PAGEOBJ_TEXT])) if is_background else []
        for word in words:
            raw.FPDFPageObj_SetIsActive(word, False)
        image = _drawn(page, region.edges, min(region.scale, math.sqrt(most_pixels / area)))
        for word in words:
            raw.FPDFPageObj_SetIsActive(word, True)
        if not is_blank(image):
            yield Found(as_png(image), page=number, nearby=nearby(*around))


def _region(image: Any, whole: Edges) -> _Region | None:
    matrix, edges, shown = image.get_matrix(), image.get_bounds(), image
    while True:
        for clip in _clips(shown):
            edges = _common(edges, clip)
        if min(_sides(edges)) <= 0 or not (shown := shown.container):
            break
        matrix, edges = matrix.multiply(outer := shown.get_matrix()), outer.on_rect(*edges)
    if min(_sides(edges := _common(edges, whole))) <= 0:
        return None
    lengths = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
    return _Region(
        edges, max(p / (n or 1) for p, n in zip(image.get_px_size(), lengths, strict=True))
    )


def _clips(shown: Any) -> Iterator[Edges]:
    clip, x, y = raw.FPDFPageObj_GetClipPath(shown), ctypes.c_float(), ctypes.c_float()
    for path in range(raw.FPDFClipPath_CountPaths(clip)):
        points = [
            (x.value, y.value)
            for n in range(raw.FPDFClipPath_CountPathSegments(clip, path))
            if raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, path, n), x, y)
        ]
        if points:
            xs, ys = zip(*points, strict=True)
            yield min(xs), min(ys), max(xs), max(ys)


def _joined(regions: list[_Region]) -> list[_Region]:
    """Strips and tiles share a whole edge, and the layers of a scan share all four."""
    for axis in 0, 1, 0:
        across = 1 - axis
        regions.sort(
            key=lambda r: (round(r.edges[across]), round(r.edges[across + 2]), r.edges[axis])
        )
        joined = regions[:1]
        for region in regions[1:]:
            a, b = joined[-1].edges, region.edges
            is_in_line = all(abs(a[n] - b[n]) < _TOUCHING for n in (across, across + 2))
            if (
                is_in_line
                and b[axis] < a[axis + 2] + _TOUCHING
                and a[axis] < b[axis + 2] + _TOUCHING
            ):
                edges = min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])
                joined[-1] = _Region(edges, max(joined[-1].scale, region.scale))
            else:
                joined.append(region)
        regions = joined
    return regions


def _drawn(page: Any, edges: Edges, scale: float) -> Image.Image:
    left, top, right, bottom = _shown_at(page, edges)
    width, height = (max(round(side * scale), 1) for side in (right - left, bottom - top))
    across, down = (width - 2 * _INSET) / (right - left), (height - 2 * _INSET) / (bottom - top)
    matrix = raw.FS_MATRIX(across, 0, 0, down, _INSET - left * across, _INSET - top * down)
    with closing(pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGRx)) as bitmap:
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
        window = raw.FS_RECTF(0, 0, width, height)
        raw.FPDF_RenderPageBitmapWithMatrix(bitmap, page, matrix, window, raw.FPDF_ANNOT)
        image: Image.Image = bitmap.to_pil().convert("RGB")
    for marked in _redactions(page):
        x0, y0, x1, y1 = _shown_at(page, marked)
        corners = (x0 - left) * across, (y0 - top) * down, (x1 - left) * across, (y1 - top) * down
        image.paste(
            "black", (round(corners[0]), round(corners[1]), round(corners[2]), round(corners[3]))
        )
    return image


def _redactions(page: Any) -> Iterator[Edges]:
    """Those that were marked and never applied."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note, box = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        if raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_REDACT and raw.FPDFAnnot_GetRect(
            note, box
        ):
            yield box.left, box.bottom, box.right, box.top
        raw.FPDFPage_CloseAnnot(note)


def _shown_at(page: Any, edges: Edges) -> Edges:
    """Left, top, right and bottom, on the page as it is turned for the reader."""
    left, bottom, right, top = page.get_bbox()
    margins = [edges[0] - left, top - edges[3], right - edges[2], edges[1] - bottom]
    turns, (width, height) = page.get_rotation() // 90, page.get_size()
    left, top, right, bottom = (margins[(n - turns) % 4] for n in range(4))
    return left, top, width - right, height - bottom


def _text_around(page: Any, edges: Edges) -> list[str]:
    """Below, above and beside a picture. Letters that something covers are left out."""
    left, top, right, bottom = _shown_at(page, edges)
    band = edges[0] - _AROUND, edges[1] - 2 * _AROUND, edges[2] + _AROUND, edges[3] + 2 * _AROUND
    whole = page.get_bbox()
    if page.get_rotation() % 180:
        band = band[0] - _AROUND, whole[1], band[2] + _AROUND, whole[3]
    else:
        band = whole[0], band[1], whole[2], band[3]
    band, below, above, beside = _common(band, whole), list[str](), list[str](), list[str]()
    with closing(page.get_textpage()) as text:
        if not text.get_text_bounded(*band).strip():
            return []
        shades, (x, y, *_) = (
            np.asarray(_drawn(page, band, _LOOK).convert("L")),
            _shown_at(page, band),
        )
        side = list[str]()
        for index in range(text.count_chars()):
            letter = chr(raw.FPDFText_GetUnicode(text, index))
            if letter.isspace():
                side.append(letter)
            elif min(_sides(_common(box := text.get_charbox(index), band))) >= 0:
                x0, y0, x1, y1 = _shown_at(page, box)
                rows = slice(max(int((y0 - y) * _LOOK) - 1, 0), int((y1 - y) * _LOOK) + 2)
                ink = shades[rows, max(int((x0 - x) * _LOOK), 0) : int((x1 - x) * _LOOK) + 1]
                side = below if y0 > bottom else above if y1 < top else beside
                is_outside = side is not beside or x1 < left or x0 > right
                side += [letter] * bool(is_outside and ink.size and np.ptp(ink) > _INK)
    return ["".join(below), ending("".join(above)), "".join(beside)]


def _common(a: Edges, b: Edges) -> Edges:
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


def _sides(edges: Edges) -> tuple[float, float]:
    return edges[2] - edges[0], edges[3] - edges[1]
