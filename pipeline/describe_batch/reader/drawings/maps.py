"""What the tracer sees and says. Training shares it."""

from enum import IntEnum

import numpy as np
from cv2.typing import MatLike

CAP = 9
"""The height of capitals in the pixels that it is shown."""
STEP = 2
"""Pixels to a cell of its maps."""
THUMBNAIL = 288
"""The longer side of a page that it is shown whole, in pixels."""


class Map(IntEnum):
    LINE = 0
    """A connector, also across its dashes and its label."""
    HEAD = 1
    NODE = 2
    """The inside of a shape, or an icon with its caption. A container of nodes is none."""
    TAIL = 3
    """An end of a connector that has no head."""
    FRAME = 4
    """The outline of a shape or a container."""
    TITLE = 5
    """The name of a container."""
    DIAGRAM = 6
    """All of a diagram, at any size, and none of a screenshot."""


def values_at(maps: MatLike, points: MatLike) -> MatLike:
    """Of one map or several, at points whose last axis is x and y."""
    cells = np.maximum(points + 0.5, 0).astype(np.int32)
    cells = np.minimum(cells, (maps.shape[-1] - 1, maps.shape[-2] - 1))
    return np.asarray(maps[..., cells[..., 1], cells[..., 0]])
