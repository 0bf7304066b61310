"""From a map of the cores of texts to boxes: each blob's middle, direction and length."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from describe_batch.reader.masks import set_in

_LEVEL_DEGREES = 12  # within which a short text is taken to be level or upright
_DRIFT = 0.3  # of its height, over the length of a long text that is taken to be so
_LONG = 4  # times its height; from here on a core's shape tells its angle best


class Core(NamedTuple):
    """In cells of the map."""

    x: float
    y: float
    axis: float
    """Of its longest extent, in degrees clockwise."""
    length: float
    thickness: float
    peak: float
    """The highest chance in it."""
    traits: list[float]
    """Their means over it."""

    def angle(self, height: float, guess: float) -> float:
        """The way that it reads, given a rough guess of that."""
        is_long = self.length > _LONG * height
        angle = guess + (self.axis - guess + 90) % 180 - 90 if is_long else guess
        square = round(angle / 90) * 90
        off = abs(angle - square)
        if is_long and self.length * math.sin(math.radians(off)) > _DRIFT * height:
            return angle
        return square if off < _LEVEL_DEGREES else angle


def cores_of(chances: MatLike, least: float, traits: MatLike | None = None) -> Iterator[Core]:
    """The blobs of chances over `least`. `traits` has a cell for every two by two of them."""
    is_core = (chances > least).view(np.uint8)
    count, labels = cv2.connectedComponents(is_core, connectivity=4)
    if count == 1:
        return
    # The cells around a blob say by how much it overlaps them, which places it within a cell.
    around = cv2.dilate(labels.astype(np.float32), np.ones((3, 3), np.uint8))
    rows, columns = set_in((around > 0).view(np.uint8))
    is_inside, weights = is_core[rows, columns] > 0, chances[rows, columns]
    own = np.where(is_inside, labels[rows, columns], around[rows, columns]).astype(np.intp) - 1

    def means(values: NDArray[np.floating], by: NDArray[np.floating]) -> NDArray[np.floating]:
        return np.bincount(own, values * by) / np.bincount(own, by)

    x, y = means(columns + 0.5, weights), means(rows + 0.5, weights)
    across, down = columns + 0.5 - x[own], rows + 0.5 - y[own]
    spread = means(across**2 - down**2, weights)
    axis = np.arctan2(2 * means(across * down, weights), spread) / 2
    along = (across * np.cos(axis)[own] + down * np.sin(axis)[own])[is_inside]
    start, stop, peak = np.zeros((3, count - 1))
    np.minimum.at(start, own[is_inside], along)
    np.maximum.at(stop, own[is_inside], along)
    np.maximum.at(peak, own, weights.astype(float))
    length, middle = stop - start + 1, (start + stop) / 2
    x, y = x + middle * np.cos(axis), y + middle * np.sin(axis)
    found = [x, y, np.degrees(axis), length, np.bincount(own, is_inside) / length, peak]
    if traits is not None:
        found += (means(trait, weights**3) for trait in traits[rows // 2, columns // 2].T)
    for x, y, axis, length, thickness, peak, *rest in np.column_stack(found).tolist():
        yield Core(x, y, axis, length, thickness, peak, rest)
