"""Small measurements of masks."""

import cv2
import numpy as np
from cv2.typing import MatLike, Rect
from numpy.typing import NDArray


def runs(flags: NDArray[np.bool_] | np.bool_, bridge: float = 0) -> list[tuple[int, int]]:
    """The stretches where `flags` is set, joined over gaps no longer than `bridge`."""
    (on,) = np.nonzero(flags)
    if not len(on):
        return []
    is_break = on[1:] - on[:-1] > bridge + 1
    starts, ends = on[1:][is_break].tolist(), (on[:-1][is_break] + 1).tolist()
    return list(zip([int(on[0]), *starts], [*ends, int(on[-1]) + 1], strict=True))


def outlines(mask: MatLike) -> list[Rect]:
    """In a mask that is nearly empty, tracing is ten times as fast as labelling."""
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return [cv2.boundingRect(contour) for contour in reversed(contours)]


def set_in(mask: MatLike) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows and columns of the ones in a mask, several times as fast as `np.nonzero`."""
    return np.divmod(np.flatnonzero(mask.view(bool)), mask.shape[1])


def components(mask: MatLike) -> tuple[MatLike, NDArray[np.intp]]:
    """As `cv2.connectedComponentsWithStats`, but faster, for measuring only what is set."""
    count, labels = cv2.connectedComponents(mask)
    places = set_in(mask)
    own, stats = labels[places].astype(np.intp), np.zeros((5, count), np.intp)
    stats[:2, 1:] = max(mask.shape)
    for axis, values in enumerate(reversed(places)):
        np.minimum.at(stats[axis], own, values)
        np.maximum.at(stats[axis + 2], own, values + 1)
    stats[2:4] -= stats[:2]
    stats[4] = np.bincount(own, minlength=count)
    return labels, stats.T
