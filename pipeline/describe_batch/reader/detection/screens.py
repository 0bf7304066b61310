"""Find the texts and controls of a screenshot or a drawn page, with our own detector."""

import math
from collections.abc import Iterator
from typing import NamedTuple, get_args

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.detection import maps
from describe_batch.reader.detection.cores import Core, cores_of
from describe_batch.reader.detection.joining import joined
from describe_batch.reader.detection.maps import Trait
from describe_batch.reader.detection.sheet import Sheet, View
from describe_batch.reader.detection.tiles import Patch, paste, patches_of, tiles_of
from describe_batch.reader.runtime import InferenceSession
from describe_batch.reader.shapes import Box, Mark, MarkKind, TextBox

# In the pixels that the detector is shown:
_GLYPH_HEIGHT = 9
_LARGEST_CAP = 36
_ABOVE_INK = 10
_BESIDE_INK = 14
_A_CALL = 6000  # what one costs
_TILE = 640
_TILE_MARGIN = 32

_FOR_LARGE_PRINT = 0.25  # times the usual scale
_FROM_AFAR = 0.48  # times a text's chance, since bars and columns of a table pass for letters there
_CORNER = 10  # shades
_IN_A_CORE = 0.25
_IN_A_MARK = 0.12
_A_TRACE = 0.1
_OVERTURNED = 135  # degrees; only the recogniser can tell, so such a text starts out level
_KINDS: tuple[MarkKind, ...] = get_args(MarkKind)


class Found(NamedTuple):
    texts: dict[TextBox, float]
    """With the chance that each is one. Two may lie in one place."""
    marks: list[Mark]
    """As they are proposed. Many are icons."""


def detect(network: InferenceSession, sheet: Sheet) -> Found:
    """It looks at the scale that suits the page's small print, and from afar for large print."""
    near = sheet.view(_GLYPH_HEIGHT)
    texts, marks = _found_in(network, near)
    far = _found_in(network, near.shrunk(_FOR_LARGE_PRINT)).texts
    large = {
        box: _FROM_AFAR * chance
        for box, chance in far.items()
        if box.cap * near.scale > _LARGEST_CAP
    }
    return Found(texts | large, marks)


def _found_in(network: InferenceSession, view: View) -> Found:
    cores, traits = _maps_of(network, view.pixels)
    texts = {
        _text(core): core.peak
        for core in cores_of(cores[..., 0], _IN_A_CORE, traits[..., : Trait.KINDS])
    }
    marks = [_mark(core, view) for core in cores_of(cores[..., 1], _IN_A_MARK, traits)]

    def is_bridged(gap: TextBox) -> bool:
        near = cores[Box(*(edge / maps.FINE_STEP for edge in gap.box.edges)).pixels][..., 0]
        return bool(near.size and near.max(axis=1 if gap.angle else 0).min() > _A_TRACE)

    return Found(
        {view.on_page(box): chance for box, chance in joined(texts, is_bridged).items()}, marks
    )


def _maps_of(network: InferenceSession, pixels: MatLike) -> tuple[MatLike, MatLike]:
    fine, coarse = (
        [-(-side // step) for side in pixels.shape[:2]]
        for step in (maps.FINE_STEP, maps.COARSE_STEP)
    )
    cores = np.zeros((*fine, 2), np.float32)
    traits = np.zeros((*coarse, Trait.KINDS + len(_KINDS)), np.float32)
    for tile in (
        t for patch in _busy_patches(pixels) for t in tiles_of(patch, _TILE, _TILE_MARGIN)
    ):
        found = network.run(None, {"x": maps.as_input(_padded(pixels, tile.shown))[None]})
        paste(tile, found[0][0], cores, maps.FINE_STEP)
        paste(tile, found[1][0], traits, maps.COARSE_STEP)
    return cores, traits


def _busy_patches(pixels: MatLike) -> Iterator[Patch]:
    """Paper, fills and straight lines have no corners, and every letter has."""
    bend = cv2.filter2D(pixels, cv2.CV_16S, np.array([[1, -1], [-1, 1]]))
    corners = cv2.cvtColor(cv2.convertScaleAbs(bend), cv2.COLOR_RGB2GRAY) > _CORNER
    yield from patches_of(corners.view(np.uint8), _ABOVE_INK, _BESIDE_INK, _A_CALL)


def _padded(pixels: MatLike, patch: Patch) -> MatLike:
    (top, height), (left, width) = (
        (side.start, math.ceil((side.stop - side.start) / maps.MULTIPLE) * maps.MULTIPLE)
        for side in patch
    )
    part = pixels[top : top + height, left : left + width]
    return cv2.copyMakeBorder(
        part, 0, height - len(part), 0, width - part.shape[1], cv2.BORDER_REPLICATE
    )


def _whole(core: Core) -> TextBox:
    height = maps.USUAL_HEIGHT * math.exp(core.traits[Trait.HEIGHT])
    length = core.length * maps.FINE_STEP + 2 * maps.CORE_INSET * height
    return TextBox(core.x * maps.FINE_STEP, core.y * maps.FINE_STEP, length, height)


def _text(core: Core) -> TextBox:
    box = _whole(core)
    guess = math.degrees(math.atan2(core.traits[Trait.SINE], core.traits[Trait.COSINE]))
    box = box._replace(angle=core.angle(box.cap / maps.FINE_STEP, guess))
    return box.turned_over if abs(box.angle) > _OVERTURNED else box


def _mark(core: Core, view: View) -> Mark:
    odds = np.exp(np.array(core.traits[Trait.KINDS :]) - max(core.traits[Trait.KINDS :]))
    return Mark(
        _KINDS[odds.argmax()], view.on_page(_whole(core)).box, float(core.peak / odds.sum())
    )
