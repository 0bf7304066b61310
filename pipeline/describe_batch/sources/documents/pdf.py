"""The pictures of a PDF, drawn as the page shows them, so that clips and covers hold."""

import ctypes
import math
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import IO, Any, NamedTuple

import pypdfium2 as pdfium
from msgspec.structs import replace
from pypdfium2 import raw

from describe_batch.images.colour import is_blank
from describe_batch.sources.documents.canvas import as_png
from describe_batch.sources.documents.flow import nearby
from describe_batch.sources.documents.found import NO_PICTURE, Allowance, Found, encrypted
from describe_batch.sources.documents.pdf_figures import Path, figures_among, overlaps
from describe_batch.sources.documents.pdf_page import (
    Edges,
    Letters,
    annotations,
    common,
    drawn,
    shown_at,
    sides,
)

Attached = Callable[[str, bytes], Iterator[Found]]
"""Gives the pictures of an attached file, by its name and bytes."""

_PAGES_AT_A_TIME = 25  # an open document keeps all that it has parsed
_TOUCHING = 1.5  # points
_A_BULLET = 18  # points
_THINNEST = 5  # points
_LARGEST_HATCHING = 36  # points, of a pattern's tile
_PATTERN_SCALE = 3  # pixels to a point; PDFium does not tell a pattern's own resolution
_FIGURE_SCALE = 2.5  # pixels to a point
_MOST_PATHS = 20_000  # of a page
_MOSTLY = 0.5
_MOST_PIXELS = 36e6
_A_BACKGROUND = 0.8  # of the page's area
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW


class _Region(NamedTuple):
    edges: Edges
    scale: float
    """Its own pixels to a point."""


def pictures(file: IO[bytes], allowance: Allowance, attached: Attached) -> Iterator[Found]:
    start, count = 0, 1
    while start < count:
        with closing(_opened(file)) as document:
            if not start:
                allowance.take(members=len(document))
            count = len(document)
            for index in range(start, start := min(start + _PAGES_AT_A_TIME, count)):
                with closing(document[index]) as page:
                    yield from _on(page, index + 1, min(allowance.most_pixels, _MOST_PIXELS))
                    for found in _pinned_to(page, allowance, attached):
                        yield replace(found, page=index + 1)
            for index in range(document.count_attachments() if start == count else 0):
                yield from _in_attachment(document.get_attachment(index), allowance, attached)


def _pinned_to(page: Any, allowance: Allowance, attached: Attached) -> Iterator[Found]:
    for note, _ in annotations(page):
        is_shown = not raw.FPDFAnnot_GetFlags(note) & _UNSEEN
        if is_shown and (file := raw.FPDFAnnot_GetFileAttachment(note)):
            yield from _in_attachment(pdfium.PdfAttachment(file, page.pdf), allowance, attached)


def _in_attachment(attachment: Any, allowance: Allowance, attached: Attached) -> Iterator[Found]:
    with suppress(pdfium.PdfiumError):  # it only refers to a file elsewhere
        name, data = attachment.get_name(), bytes(attachment.get_data())
        allowance.take(members=1, bytes=len(data))
        return attached(name.replace("\\", "/").rpartition("/")[2], data)
    return iter([NO_PICTURE])


def _opened(file: IO[bytes]) -> Any:
    try:
        return pdfium.PdfDocument(file)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise encrypted() from None
        raise


def _on(page: Any, number: int, most_pixels: float) -> Iterator[Found]:
    whole, letters = page.get_bbox(), Letters(page, most_pixels)
    regions = [
        region
        for region in _joined([*_painted(page), *_in_annotations(page)])
        if max(size := sides(region.edges)) >= _A_BULLET and min(size) >= _THINNEST
    ]
    regions = _as_one_scan(page, regions) or [*regions, *_figures(page, regions)]
    regions.sort(key=lambda region: shown_at(page, region.edges)[1::-1])
    for region in regions:
        area = math.prod(sides(region.edges))
        # The words over a background are the document's own, and without them it repeats.
        is_background = area > _A_BACKGROUND * math.prod(sides(whole))
        words = list(page.get_objects([raw.FPDF_PAGEOBJ_TEXT])) if is_background else []
        for word in words:
            raw.FPDFPageObj_SetIsActive(word, False)
        image = drawn(page, region.edges, min(region.scale, math.sqrt(most_pixels / area)))
        for word in words:
            raw.FPDFPageObj_SetIsActive(word, True)
        if not is_blank(image):
            yield Found(as_png(image), page=number, nearby=nearby(*letters.around(region.edges)))


def _as_one_scan(page: Any, regions: list[_Region]) -> list[_Region]:
    """A scanner may store a page as its paper, with each patch of print as a picture over it."""
    whole = page.get_bbox()
    if not (paper := [r.edges for r in regions if overlaps(whole, r.edges) > _A_BACKGROUND]):
        return []
    modes = map(raw.FPDFTextObj_GetTextRenderMode, page.get_objects([raw.FPDF_PAGEOBJ_TEXT]))
    if any(mode != raw.FPDF_TEXTRENDERMODE_INVISIBLE for mode in modes):
        return []
    return [_Region(paper[0], max(region.scale for region in regions))]


def _figures(page: Any, pictures: list[_Region]) -> Iterator[_Region]:
    """What is drawn over a picture is part of that."""
    whole = page.get_bbox()
    paths = [
        Path(region.edges, raw.FPDFPath_CountSegments(shown))
        for shown in islice(page.get_objects([raw.FPDF_PAGEOBJ_PATH]), _MOST_PATHS)
        if (region := _region(shown, whole))
    ]
    texts = (_region(shown, whole) for shown in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]))
    for edges in figures_among(paths, [r.edges for r in texts if r], whole) if paths else ():
        if not any(overlaps(edges, picture.edges) > _MOSTLY for picture in pictures):
            yield _Region(edges, _FIGURE_SCALE)


def _painted(page: Any) -> Iterator[_Region]:
    """Images, and the shapes that are filled with a picture as their pattern."""
    whole = page.get_bbox()
    for shown in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH]):
        is_an_image = shown.type == raw.FPDF_PAGEOBJ_IMAGE
        if (is_an_image or _has_large_pattern(shown)) and (region := _region(shown, whole)):
            yield region


def _has_large_pattern(path: Any) -> bool:
    if not (tile := raw.FPDFPageObj_GetRenderedFillPattern(path.pdf, path)):
        return False
    size = min(raw.FPDFBitmap_GetWidth(tile), raw.FPDFBitmap_GetHeight(tile))
    raw.FPDFBitmap_Destroy(tile)
    return bool(size > _LARGEST_HATCHING)


def _in_annotations(page: Any) -> Iterator[_Region]:
    """Such as a stamp, which is how a viewer pastes a picture onto a page."""
    for note, edges in annotations(page):
        if raw.FPDFAnnot_GetFlags(note) & _UNSEEN:
            continue
        count = raw.FPDFAnnot_GetObjectCount(note)
        own = [pdfium.PdfObject(raw.FPDFAnnot_GetObject(note, n), page) for n in range(count)]
        forms = [shown for shown in own if shown.type == raw.FPDF_PAGEOBJ_FORM]
        own += (shown for form in forms for shown in page.get_objects(form=form))
        sizes = [max(s.get_px_size()) for s in own if s.type == raw.FPDF_PAGEOBJ_IMAGE]
        if sizes and min(sides(on_page := common(edges, page.get_bbox()))) > 0:
            yield _Region(on_page, max(sizes) / max(sides(edges)))


def _region(own: Any, whole: Edges) -> _Region | None:
    matrix, edges, shown = own.get_matrix(), own.get_bounds(), own
    while True:
        for clip in _clips(shown):
            edges = common(edges, clip)
        if min(sides(edges)) <= 0 or not (shown := shown.container):
            break
        matrix, edges = matrix.multiply(outer := shown.get_matrix()), outer.on_rect(*edges)
    if min(sides(edges := common(edges, whole))) <= 0:
        return None
    if own.type != raw.FPDF_PAGEOBJ_IMAGE:
        return _Region(edges, _PATTERN_SCALE)
    lengths = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
    return _Region(
        edges, max(p / (n or 1) for p, n in zip(own.get_px_size(), lengths, strict=True))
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
