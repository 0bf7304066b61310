"""Tell the pixels of letters from those of frames, icons and charts, with a network of our own."""

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from describe_batch.reader.runtime import InferenceSession
from describe_batch.reader.sheet import Sheet
from describe_batch.reader.tiles import in_tiles

# In pixels:
_MULTIPLE, _TILE, _TILE_MARGIN = 16, 768, 32
_SURROUNDINGS, _LARGEST_GLYPH = 17, 16
_PAPER_REACHES, _FULL_STRENGTH_WITHIN = (4, 12, 48), (7, 15)
_ENOUGH_PAPER, _NEIGHBOURHOOD = 12, (7, 21)
_SURE, _BENEFIT_OF_DOUBT = 2, 1.3  # logarithms of odds
# In shades, or in likelihoods from 0 to 255:
_FAINTEST, _FAINTEST_LETTER, _MAYBE, _LIKELY = 6, 16, 24, 128


def letters_of(network: InferenceSession, sheet: Sheet) -> MatLike:
    """The page with only its letters on it, black on white."""
    shrink = max(sheet.glyph_height / _LARGEST_GLYPH, 1)
    shades = in_tiles(
        lambda tile: _shades(tile, _likelihood(network, tile, shrink)),
        sheet.squeezed(sheet.page),
        round(_TILE * shrink),
        round(_TILE_MARGIN * shrink),
    )
    return cv2.cvtColor(255 - sheet.spread(shades), cv2.COLOR_GRAY2RGB)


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
    rows, columns = np.nonzero(likely > _MAYBE)
    paper = _paper_around(tile, rows, columns)
    distance = np.zeros_like(likely)
    distance[rows, columns] = np.abs(tile[rows, columns] - paper).mean(axis=1)
    certain = distance * (likely > _LIKELY)
    strongest = cv2.dilate(certain, np.ones(_FULL_STRENGTH_WITHIN, np.uint8))[rows, columns]
    shade = distance[rows, columns] / np.maximum(strongest, _FAINTEST_LETTER)
    trust = np.minimum(likely[rows, columns] / _LIKELY, 1) * (strongest > 0)
    distance[rows, columns] = 255 * np.minimum(shade, 1) * trust
    return distance


def _paper_around(tile: MatLike, rows: MatLike, columns: MatLike) -> MatLike:
    """For each of some pixels, the mean colour of the nearest that are not among them."""
    weighed = cv2.cvtColor(tile, cv2.COLOR_RGB2RGBA)
    weighed[rows, columns] = 0
    sums, (height, width) = cv2.integral(weighed), tile.shape[:2]
    paper, left_over = np.zeros((len(rows), 3), np.float32), np.arange(len(rows))
    for reach in _PAPER_REACHES:
        y, x = rows[left_over], columns[left_over]
        top, bottom = np.maximum(y - reach, 0), np.minimum(y + reach + 1, height)
        left, right = np.maximum(x - reach, 0), np.minimum(x + reach + 1, width)
        total = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        count = total[:, 3:] / 255
        paper[left_over] = total[:, :3] / np.maximum(count, 1)
        left_over = left_over[count[:, 0] < _ENOUGH_PAPER]
    return paper
