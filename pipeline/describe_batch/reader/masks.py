"""Small measurements of masks."""

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

_MOST_IN_16_BITS = 2**16 - 1


def runs(flags: NDArray[np.bool_] | np.bool_, bridge: float = 0) -> list[tuple[int, int]]:
    """The stretches where `flags` is set, joined over gaps no longer than `bridge`."""
    (on,) = np.nonzero(flags)
    if not len(on):
        return []
    is_break = on[1:] - on[:-1] > bridge + 1
    starts, ends = on[1:][is_break].tolist(), (on[:-1][is_break] + 1).tolist()
    return list(zip([int(on[0]), *starts], [*ends, int(on[-1]) + 1], strict=True))


def set_in(mask: MatLike) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows and columns of the ones in a mask, several times as fast as `np.nonzero`."""
    return np.divmod(np.flatnonzero(mask.view(bool)), mask.shape[1])


def components(mask: MatLike, connectivity: int = 8) -> tuple[MatLike, NDArray[np.intp]]:
    """As `cv2.connectedComponentsWithStats`, but faster, for measuring runs and not pixels."""
    framed = cv2.copyMakeBorder(mask, 0, 0, 1, 0, cv2.BORDER_CONSTANT).ravel()
    ends = np.flatnonzero(framed[1:] != framed[:-1])
    ends = np.append(ends, len(framed) - 1) if len(ends) % 2 else ends
    rows, starts = np.divmod(ends[::2], mask.shape[1] + 1)
    lengths = ends[1::2] - ends[::2]
    depth = cv2.CV_16U if len(rows) < _MOST_IN_16_BITS else cv2.CV_32S
    count, labels = cv2.connectedComponents(mask, connectivity=connectivity, ltype=depth)
    own, stats = labels[rows, starts].astype(np.intp), np.zeros((5, count), np.intp)
    stats[:2, 1:] = max(mask.shape)
    for axis, (first, extent) in enumerate([(starts, lengths), (rows, 1)]):
        np.minimum.at(stats[axis], own, first)
        np.maximum.at(stats[axis + 2], own, first + extent)
    stats[2:4] -= stats[:2]
    stats[4] = np.bincount(own, lengths, count)
    return labels, stats.T
