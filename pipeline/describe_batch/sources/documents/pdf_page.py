"""A PDF's page as a reader sees it: its pixels, and the letters that show around a place."""

import math
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray
from PIL import Image
from pypdfium2 import raw

from describe_batch.sources.documents.flow import ending

Edges = tuple[float, float, float, float]
"""Left, bottom, right and top, in the page's own points."""

_REACH = 200  # points above and below a picture
_INSET = 0.02  # pixels; without it, rounding would stretch a picture by one at some positions
_LETTER_SCALE = 2  # pixels to a point, to tell which letters show
_LEAST_CONTRAST = 24  # shades


class Letters:
    """The page is drawn and measured once, however many pictures it has."""

    def __init__(self, page: Any, most_pixels: float) -> None:
        self._page, self._most_pixels = page, most_pixels

    def around(self, edges: Edges) -> list[str]:
        """The text below, above and beside a place. Letters that something covers are left out."""
        left, top, right, bottom = shown_at(self._page, edges)
        letters, (lefts, tops, rights, bottoms) = self._shown
        is_near = (bottoms >= top - _REACH) & (tops <= bottom + _REACH)
        is_below, is_above = tops > bottom, bottoms < top
        is_beside = ~is_below & ~is_above & ((rights < left) | (lefts > right))
        below, above, beside = (
            "".join(letters[is_near & side]) for side in (is_below, is_above, is_beside)
        )
        return [below, ending(above), beside]

    @cached_property
    def _shown(self) -> tuple[NDArray[np.object_], NDArray[np.float64]]:
        """Each letter with the spaces after it, and the four edges of them all."""
        letters, boxes = list[str](), list[Edges]()
        with closing(self._page.get_textpage()) as text:
            for index in range(text.count_chars()):
                letter = chr(raw.FPDFText_GetUnicode(text, index))
                if not letter.isspace():
                    letters.append(letter)
                    boxes.append(shown_at(self._page, text.get_charbox(index)))
                elif letters:
                    letters[-1] += letter
        if letters:
            whole = self._page.get_bbox()
            scale = min(_LETTER_SCALE, math.sqrt(self._most_pixels / math.prod(sides(whole))))
            shades = np.asarray(drawn(self._page, whole, scale).convert("L"))
            for index, box in enumerate(boxes):
                left, top, right, bottom = (max(int(edge * scale), 0) for edge in box)
                ink = shades[max(top - 1, 0) : bottom + 2, left : right + 1]
                if not ink.size or np.ptp(ink) <= _LEAST_CONTRAST:
                    letters[index] = letters[index][1:]
        return np.array(letters, object), np.array(boxes, float).reshape(-1, 4).T


def drawn(page: Any, edges: Edges, scale: float) -> Image.Image:
    """With its annotations, and with the redactions that were marked and never applied."""
    left, top, right, bottom = shown_at(page, edges)
    width, height = (max(round(side * scale), 1) for side in (right - left, bottom - top))
    across, down = (width - 2 * _INSET) / (right - left), (height - 2 * _INSET) / (bottom - top)
    matrix = raw.FS_MATRIX(across, 0, 0, down, _INSET - left * across, _INSET - top * down)
    with closing(pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGRx)) as bitmap:
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
        window = raw.FS_RECTF(0, 0, width, height)
        raw.FPDF_RenderPageBitmapWithMatrix(bitmap, page, matrix, window, raw.FPDF_ANNOT)
        image: Image.Image = bitmap.to_pil().convert("RGB")
    for note, marked in annotations(page):
        if raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_REDACT:
            x0, y0, x1, y1 = shown_at(page, marked)
            start = round((x0 - left) * across), round((y0 - top) * down)
            image.paste("black", (*start, round((x1 - left) * across), round((y1 - top) * down)))
    return image


def annotations(page: Any) -> Iterator[tuple[Any, Edges]]:
    """Each is valid until the next is asked for."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note, box = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        if raw.FPDFAnnot_GetRect(note, box):
            (left, right), (bottom, top) = (
                sorted([box.left, box.right]),
                sorted([box.bottom, box.top]),
            )
            yield note, (left, bottom, right, top)
        raw.FPDFPage_CloseAnnot(note)


def shown_at(page: Any, edges: Edges) -> Edges:
    """Left, top, right and bottom, on the page as it is turned for the reader."""
    left, bottom, right, top = page.get_bbox()
    margins = [edges[0] - left, top - edges[3], right - edges[2], edges[1] - bottom]
    turns, (width, height) = page.get_rotation() // 90, page.get_size()
    left, top, right, bottom = (margins[(n - turns) % 4] for n in range(4))
    return left, top, width - right, height - bottom


def common(a: Edges, b: Edges) -> Edges:
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


def sides(edges: Edges) -> tuple[float, float]:
    return edges[2] - edges[0], edges[3] - edges[1]
