"""What the tracer sees and says. Training shares it."""

from enum import IntEnum

CAP = 9
"""The height of capitals in the pixels that it is shown."""
STEP = 2
"""Pixels to a cell of its maps."""


class Map(IntEnum):
    LINE = 0
    """A connector, also across its dashes and its label."""
    HEAD = 1
    NODE = 2
    """The inside of a shape, or an icon with its caption. A container of nodes is none."""
