"""Look closely at each control or tick that the detector proposes, in the page's own pixels.

The detector sees a checkbox at about ten pixels, where many an icon looks the same.
"""

import math
from typing import get_args

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.detection import maps
from describe_batch.reader.detection.twins import as_their_twins
from describe_batch.reader.networks import Networks
from describe_batch.reader.shapes import Box, Mark, MarkKind

KINDS: tuple[MarkKind, ...] = get_args(MarkKind)
"""The classifier has one more class after these, for all that is no mark."""
# Of a crop, in pixels:
CROP_WIDTH = 96
CROP_HEIGHT = 40
MARK_HEIGHT = 16
_CENTRE = 36, 20  # more is shown on the right, where a label mostly stands

_AT_A_TIME = 64  # crops
_DETECTOR_WEIGHT = 0.4  # of its log odds, beside the classifier's
_IF_IT_SAW_ANOTHER = 0.2  # the most that the detector's chance of a kind can then be
_NEAR_CERTAIN = 1e-4


def crop_of(page: MatLike, box: Box) -> MatLike:
    scale = MARK_HEIGHT / max(box.height, 1)
    rows, columns = box.grown(CROP_WIDTH / scale, CROP_HEIGHT / scale).pixels
    near = page[rows, columns]
    if scale < 1:
        near = cv2.GaussianBlur(near, (0, 0), 0.4 * math.sqrt(1 / scale**2 - 1) + 0.01)
    # OpenCV counts from the middle of a pixel, and boxes from its corner.
    x, y = box.centre_x - columns.start - 0.5, box.centre_y - rows.start - 0.5
    matrix = np.array([[scale, 0, _CENTRE[0] - scale * x], [0, scale, _CENTRE[1] - scale * y]])
    return cv2.warpAffine(near, matrix, (CROP_WIDTH, CROP_HEIGHT), borderMode=cv2.BORDER_REPLICATE)


def classified(networks: Networks, page: MatLike, proposed: list[Mark]) -> list[Mark]:
    """Each with the kind and the chance that the detector and the classifier give it together."""
    found = []
    for start in range(0, len(proposed), _AT_A_TIME):
        marks = proposed[start : start + _AT_A_TIME]
        crops = np.stack([maps.as_input(crop_of(page, mark.box)) for mark in marks])
        (chances,) = networks.controls.run(None, {"x": crops})
        found += [_combined(mark, own[:-1]) for mark, own in zip(marks, chances, strict=True)]
    return list(as_their_twins(found, page))


def _combined(proposed: Mark, chances: MatLike) -> Mark:
    kind, chance = KINDS[int(chances.argmax())], float(chances.max())
    earlier = proposed.certainty
    if (kind, proposed.kind) == ("on", "tick"):  # only the wider view tells a status from a box
        kind, chance = "tick", chance + float(chances[KINDS.index("tick")])
    if kind != proposed.kind:
        earlier = min(1 - earlier, _IF_IT_SAW_ANOTHER)
    odds = _log_odds(chance) + _DETECTOR_WEIGHT * _log_odds(earlier)
    return Mark(kind, proposed.box, 1 / (1 + math.exp(-odds)))


def _log_odds(chance: float) -> float:
    chance = min(max(chance, _NEAR_CERTAIN), 1 - _NEAR_CERTAIN)
    return math.log(chance / (1 - chance))
