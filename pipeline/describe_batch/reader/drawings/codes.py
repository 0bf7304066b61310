"""Decode QR codes and barcodes. What they hold stays text, and is never fetched."""

from collections.abc import Iterator

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.detection.sheet import Sheet
from describe_batch.reader.layout.blocks import Block
from describe_batch.reader.shapes import Box, Span, Token
from describe_batch.text import clean

_CELL = 8  # pixels, in which edges are counted
_BUSY = 0.06  # of a cell's pixels
_SMALLEST = 3  # cells
_SAMPLES = 80  # the fewest across a place
_LEAST_SHARE = 0.1
_FEWEST_FLIPS = 7  # between dark and light, along a line of samples
_FEWEST_LINES = 8
_MOST_IN_VAIN = 12  # places that hold no code
_COARSE_STEP = 8  # pixels; a code whose modules are thrice as wide has too few edges to be noticed
_FEWEST_MODULES = 21
_QUIET_ZONE = 24  # pixels
_SURE_TEXT = 0.9
_LARGE = 240  # pixels; a smaller place is enlarged, for codes of one or two pixels to a module
_LONGEST = 2000  # characters


def codes_on(sheet: Sheet, spans: list[Span]) -> list[Block]:
    """The decoder is slow, so it is shown only places with many edges and no text."""
    found = list[Block]()
    for kind, content, box in _codes(sheet, spans):
        label, words = (tuple(Token(w, box) for w in text.split()) for text in (kind, content))
        if words and not any(known.box.holds(box) for known in found):
            found.append(Block("barcode", ((label, words),), (Span(box, words),)))
    return sorted(found, key=lambda block: (block.box.top, block.box.left))


def _codes(sheet: Sheet, spans: list[Span]) -> Iterator[tuple[str, str, Box]]:
    page, in_vain = sheet.page, 0
    for place in _busy_places(sheet, spans):
        place = place.grown(_QUIET_ZONE, _QUIET_ZONE)
        scale = 2 if max(place.width, place.height) < _LARGE else 1
        yield from (codes := list(_decoded(page, place, scale)))
        if not codes and (in_vain := in_vain + 1) == _MOST_IN_VAIN:
            break
    if min(page.shape[:2]) > 2 * _COARSE_STEP * _FEWEST_MODULES:
        yield from _decoded(page, Box(0, 0, page.shape[1], len(page)), 1 / _COARSE_STEP)


def _busy_places(sheet: Sheet, spans: list[Span]) -> Iterator[Box]:
    edges = sheet.edges.astype(np.uint8)
    for span in spans:
        if span.confidence > _SURE_TEXT and len(span.text) > 2:
            edges[sheet.region(span.ink)] = 0
    height, width = (side // _CELL for side in edges.shape)
    if min(height, width) < _SMALLEST:
        return
    bands = edges[: height * _CELL, : width * _CELL].reshape(height, _CELL, -1).sum(1, np.uint8)
    cells = cv2.resize(bands.astype(np.float32), (width, height), interpolation=cv2.INTER_AREA)
    square = np.ones((_SMALLEST, _SMALLEST), np.uint8)
    is_busy = cv2.morphologyEx((cells > _CELL * _BUSY).view(np.uint8), cv2.MORPH_CLOSE, square)
    stats = cv2.connectedComponentsWithStats(cv2.morphologyEx(is_busy, cv2.MORPH_OPEN, square))[2][
        1:
    ]
    for shape in stats[np.argsort(-stats[:, 4])]:
        box = sheet.box_of((shape[:4] * _CELL).tolist())
        if shape[4] > 2 * _SMALLEST**2 and _is_chequered(sheet.page[box.pixels]):
            yield box


def _is_chequered(pixels: MatLike) -> bool:
    """Whether dark and light each have a good share and often alternate, as in no icon or rule."""
    step = max(min(pixels.shape[:2]) // _SAMPLES, 1)
    grey = cv2.cvtColor(np.ascontiguousarray(pixels[::step, ::step]), cv2.COLOR_RGB2GRAY)
    is_light = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1]
    if not _LEAST_SHARE < cv2.mean(is_light)[0] < 1 - _LEAST_SHARE:
        return False
    flips = (np.count_nonzero(own[1:] != own[:-1], axis=0) for own in (is_light, is_light.T))
    return any(np.count_nonzero(own >= _FEWEST_FLIPS) >= _FEWEST_LINES for own in flips)


def _decoded(page: MatLike, place: Box, scale: float) -> Iterator[tuple[str, str, Box]]:
    import zxingcpp

    down, across = place.pixels
    shown = cv2.resize(page[down, across], None, fx=scale, fy=scale)
    kinds = zxingcpp.BarcodeFormat
    # From afar, any stripes could pass for a barcode.
    formats = zxingcpp.BarcodeFormats(kinds.QRCode if scale < 1 else kinds.All)
    for code in zxingcpp.read_barcodes(cv2.cvtColor(shown, cv2.COLOR_RGB2GRAY), formats):
        at = code.position
        corners = at.top_left, at.top_right, at.bottom_right, at.bottom_left
        x, y = (
            [corner.x / scale + across.start for corner in corners],
            [corner.y / scale + down.start for corner in corners],
        )
        box = Box(min(x), min(y), max(x), max(y))
        kind = "QR code" if "QR" in code.format.name.upper() else "Barcode"
        yield kind, clean(code.text)[:_LONGEST], box
