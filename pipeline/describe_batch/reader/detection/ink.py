"""Tell the pixels of letters from those of frames, icons and charts, with a network of our own."""

from itertools import product

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from describe_batch.reader.detection.sheet import Sheet
from describe_batch.reader.detection.tiles import in_tiles, patches_of
from describe_batch.reader.runtime import InferenceSession

# In pixels:
_MULTIPLE, _TILE, _TILE_MARGIN = 16, 768, 24
_CONTEXT, _A_CALL = 12, 8000
_SURROUNDINGS, _LARGEST_GLYPH = 17, 12
_PAPER_REACHES, _FULL_STRENGTH_WITHIN = (4, 12, 48), (7, 15)
_ENOUGH_PAPER, _NEIGHBOURHOOD = 12, (7, 21)
_SURE, _BENEFIT_OF_DOUBT = 2, 1.3  # logarithms of odds
# In shades, or in likelihoods from 0 to 255:
_FAINTEST, _FAINTEST_LETTER, _MAYBE, _LIKELY = 6, 16, 24, 128


def letters_of(network: InferenceSession, sheet: Sheet) -> MatLike:
    """The page with only its letters on it, black on white."""
    shrink = max(sheet.glyph_height / _LARGEST_GLYPH, 1)
    page, shades = sheet.squeezed(sheet.page), np.zeros_like(sheet.grey)
    around = _CONTEXT * shrink
    for patch in patches_of(sheet.marked, around, around, _A_CALL * shrink**2):
        shades[patch] = in_tiles(
            lambda tile: _shades(tile, _likelihood(network, tile, shrink)),
            page[patch],
            round(_TILE * shrink),
            round(_TILE_MARGIN * shrink),
        )
    return cv2.bitwise_not(sheet.spread(shades))


def as_input(page: MatLike) -> NDArray[np.float32]:
    """Each pixel against its surroundings, so that faint and dark themes look like any other."""
    around = _SURROUNDINGS, _SURROUNDINGS
    mean = cv2.blur(page, around)
    spread = cv2.blur(cv2.cvtColor(cv2.absdiff(page, mean), cv2.COLOR_RGB2GRAY), around)
    spread = cv2.convertScaleAbs(spread, alpha=1.5, beta=_FAINTEST)
    difference = cv2.subtract(page, mean, dtype=cv2.CV_32F)
    return np.asarray(cv2.divide(difference, cv2.merge([spread] * 3), dtype=cv2.CV_32F))


def _likelihood(network: InferenceSession, tile: MatLike, shrink: float) -> MatLike:
    size = tile.shape[1::-1]
    width, height = (max(round(side / shrink), 1) for side in size)
    small = cv2.resize(tile, (width, height), interpolation=cv2.INTER_AREA)
    padded = cv2.copyMakeBorder(
        small, 0, -height % _MULTIPLE, 0, -width % _MULTIPLE, cv2.BORDER_REPLICATE
    )
    scores = network.run(None, {"x": as_input(padded)[None]})[0][0, 0, :height, :width]
    # A stroke that is lost misleads more than one that is left over, so neighbours speak for it.
    is_near = cv2.dilate((scores > _SURE).view(np.uint8), np.ones(_NEIGHBOURHOOD, np.uint8))
    scores = scores + np.float32(_BENEFIT_OF_DOUBT) * is_near
    return cv2.resize(cv2.divide(255, 1 + cv2.exp(-scores), dtype=cv2.CV_8U), size)


def _shades(tile: MatLike, likely: MatLike) -> MatLike:
    """The network says only where letters are. Their shapes come from the pixels themselves."""
    places, distance = np.flatnonzero(likely > _MAYBE), np.zeros_like(likely)
    weighed = cv2.cvtColor(tile, cv2.COLOR_RGB2RGBA)
    colours = weighed.reshape(-1, 4).take(places, axis=0)[:, :3]
    weighed.view(np.uint32).put(places, 0)
    apart = np.abs(colours - _paper_around(weighed, places)) @ np.full(3, 1 / 3, np.float32)
    odds = likely.take(places).astype(np.float32)
    distance.put(places, apart * (odds > _LIKELY))
    strongest = cv2.dilate(distance, np.ones(_FULL_STRENGTH_WITHIN, np.uint8)).take(places)
    shade = np.floor(apart) / np.maximum(strongest, _FAINTEST_LETTER)
    trust = np.minimum(odds / _LIKELY, 1) * (strongest > 0)
    distance.put(places, 255 * np.minimum(shade, 1) * trust)
    return distance


def _paper_around(paper: MatLike, places: MatLike) -> MatLike:
    """For each of some pixels, the mean colour of the nearest whose fourth channel is not zero."""
    sums, (height, width) = cv2.integral(paper).reshape(-1, 4), paper.shape[:2]
    found, left_over = np.zeros((len(places), 3), np.float32), np.arange(len(places))
    for reach in _PAPER_REACHES:
        y, x = np.divmod(places[left_over], width)
        top, bottom = np.maximum(y - reach, 0), np.minimum(y + reach + 1, height)
        left, right = np.maximum(x - reach, 0), np.minimum(x + reach + 1, width)
        a, b, c, d = (
            sums.take(row * (width + 1) + column, axis=0)
            for row, column in product((top, bottom), (left, right))
        )
        total = (a - b - c + d).astype(np.float32)
        count = total[:, 3:] / 255
        found[left_over] = total[:, :3] / np.maximum(count, 1)
        left_over = left_over[count[:, 0] < _ENOUGH_PAPER]
    return found
