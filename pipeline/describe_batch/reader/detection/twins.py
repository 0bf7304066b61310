"""A program draws each of its marks alike, so one that is in doubt is what its surer twin is."""

from collections.abc import Iterator

import cv2
from cv2.typing import MatLike

from describe_batch.reader.shapes import Mark

_MOST_MODELS = 12
_ALIKE = 0.95  # correlation
_SLACK = 0.3  # of a mark's height


def as_their_twins(marks: list[Mark], page: MatLike) -> Iterator[Mark]:
    models = list[tuple[Mark, MatLike]]()
    for mark in sorted(marks, key=lambda mark: -mark.certainty):
        slack = _SLACK * mark.box.height
        around = page[mark.box.grown(slack, slack).pixels]
        twins = (
            m
            for m, look in models
            if abs(m.box.width - mark.box.width) < 2 * slack and _shows(around, look)
        )
        if twin := next(twins, None):
            yield twin._replace(box=mark.box)
            continue
        if len(models) < _MOST_MODELS:
            models.append((mark, page[mark.box.pixels]))
        yield mark


def _shows(pixels: MatLike, look: MatLike) -> bool:
    fits = look.size and len(look) <= len(pixels) and look.shape[1] <= pixels.shape[1]
    return bool(fits and cv2.matchTemplate(pixels, look, cv2.TM_CCOEFF_NORMED).max() > _ALIKE)
