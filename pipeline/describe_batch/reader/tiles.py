"""Run a network over a page of any size, in tiles that leave no seam."""

from collections.abc import Callable

import numpy as np
from cv2.typing import MatLike


def in_tiles(
    work: Callable[[MatLike], MatLike], pixels: MatLike, side: int, margin: int
) -> MatLike:
    """`work` gives a result for each pixel of a tile, and may give more below and to the right."""
    height, width = pixels.shape[:2]

    def done(top: int, left: int) -> MatLike:
        above, beside, reach = min(top, margin), min(left, margin), side + margin
        whole = work(pixels[top - above : top + reach, left - beside : left + reach])
        return whole[above:, beside:][: min(side, height - top), : min(side, width - left)]

    rows = (
        np.hstack([done(top, left) for left in range(0, width, side)])
        for top in range(0, height, side)
    )
    return np.vstack(list(rows))
