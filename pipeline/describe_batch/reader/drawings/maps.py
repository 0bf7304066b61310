"""What the tracer sees and says. Training shares it."""

from enum import IntEnum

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
