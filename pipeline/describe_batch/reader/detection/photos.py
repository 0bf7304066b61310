"""Find the texts of a scan or a photo, with PP-OCR's detector."""

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.detection.cores import Core, cores_of
from describe_batch.reader.detection.sheet import Sheet
from describe_batch.reader.detection.tiles import paste, tiles_of
from describe_batch.reader.runtime import InferenceSession
from describe_batch.reader.shapes import TextBox

# In the pixels that the detector is shown:
_GLYPH_HEIGHT = 13
_MOST_SHOWN = 5e6  # specks make letters seem smaller than they are
_TILE = 960
_TILE_MARGIN = 64
_EDGE = 4  # text that touches the border is often missed
_MULTIPLE = 32
_THINNEST = 2

_IN_A_CORE = 0.25
_LIKELY_TEXT = 0.6
_UNCLIP = 0.45  # times a core's area over its perimeter, which it has lost on each side
_UPRIGHT = 2.5  # times as tall as wide


def detect(network: InferenceSession, sheet: Sheet) -> dict[TextBox, float]:
    """With the chance that each is one. It cannot tell a text's start from its end."""
    view = sheet.view(_GLYPH_HEIGHT, _MOST_SHOWN)
    height, width = view.pixels.shape[:2]
    chances = np.zeros((height, width), np.float32)
    for tile in tiles_of(np.s_[0:height, 0:width], _TILE, _TILE_MARGIN):
        paste(tile, _run(network, view.pixels[tile.shown]), chances)
    cores = cores_of(chances, _IN_A_CORE)
    return {
        view.on_page(_text(c)): c.peak
        for c in cores
        if c.peak > _LIKELY_TEXT and c.thickness > _THINNEST
    }


def _text(core: Core) -> TextBox:
    length, thickness = core.length, core.thickness
    lost = _UNCLIP * length * thickness / (length + thickness)
    if length > _UPRIGHT * thickness:
        return TextBox(
            core.x, core.y, length + 2 * lost, thickness + lost, core.angle(thickness, core.axis)
        )
    if abs(core.axis) > 45:
        length, thickness = thickness, length
    return TextBox(core.x, core.y, length + 2 * lost, thickness + lost)


def _run(network: InferenceSession, tile: MatLike) -> MatLike:
    below, right = (_EDGE + -(side + 2 * _EDGE) % _MULTIPLE for side in tile.shape[:2])
    padded = cv2.copyMakeBorder(tile, _EDGE, below, _EDGE, right, cv2.BORDER_REPLICATE)
    blob = cv2.dnn.blobFromImage(padded, 1 / 127.5, mean=(127.5,) * 3, swapRB=True)
    return np.asarray(network.run(None, {"x": blob})[0][0, 0, _EDGE:, _EDGE:])
