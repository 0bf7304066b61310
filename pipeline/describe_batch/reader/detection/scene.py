"""Take a page apart into its letters and everything else."""

from dataclasses import replace

import cv2
import numpy as np
from cv2.typing import MatLike

from describe_batch.reader.detection import ink, symbols
from describe_batch.reader.detection.crops import INKED
from describe_batch.reader.detection.leaders import leaders_on
from describe_batch.reader.detection.sheet import Sheet
from describe_batch.reader.detection.underscores import remove_underlines, restore_underscores
from describe_batch.reader.masks import outlines
from describe_batch.reader.networks import Networks
from describe_batch.reader.shapes import Box, Mark

_PLAINLY_AN_ICON = 0.9
_TALLER_THAN_A_CAPITAL = 1.4  # in glyph heights
_OUTLINE = 5  # pixels across, of the band in which a letter's edges lie
_SPACE, _WIDEST_SIGN, _IN_A_WORD, _APART = 0.5, 2.4, 0.4, 1.4  # in glyph heights


class Scene:
    """A photographed page is not taken apart: the networks that do it know only screens."""

    def __init__(self, page: MatLike, networks: Networks, is_sideways: bool = False) -> None:
        self.sheet = sheet = Sheet(page)
        self.page = sheet.evenly_lit if sheet.is_photo else page
        """In colour, without shadows, marks and dot leaders."""
        # On their sides, the strokes of Chinese characters pass for walls and check boxes.
        self.walls = None if is_sideways else page
        """What may part two texts that stand close together."""
        self.marks: list[Mark] = []
        self.letters: MatLike | None = None
        """Black on white, in one channel."""
        self.unexplained = np.ones_like(sheet.grey)
        """A mask of the sheet's ink that is neither letter nor mark."""
        if sheet.is_photo:
            return
        self.letters = ink.letters_of(networks.ink, sheet)
        remove_underlines(self.letters, sheet)
        restore_underscores(self.letters, sheet)
        is_letter = (sheet.squeezed(self.letters) < 255 - INKED).view(np.uint8)
        is_other = 1 - cv2.dilate(is_letter, np.ones((_OUTLINE, _OUTLINE), np.uint8))
        self.marks = [] if is_sideways else _marks_on(sheet, is_letter, is_other, networks)
        erased = [*(mark.box for mark in self.marks), *leaders_on(sheet)]
        self.page = symbols.without(page, erased)
        self.unexplained = sheet.ink & is_other
        for box in erased:
            self.unexplained[sheet.region(box)] = 0
            self.letters[box.pixels] = 255


def _marks_on(
    sheet: Sheet, is_letter: MatLike, is_other: MatLike, networks: Networks
) -> list[Mark]:
    def has_letters(place: Box) -> bool:
        return bool(is_letter[sheet.region(place.grown(-2, -2))].any())

    def is_no_letter(mark: Mark) -> bool:
        """Chinese characters and asterisks pass for marks, so it takes more than one's word."""
        box, place = mark.box, sheet.region(mark.box)
        reach = (_IN_A_WORD if mark.kind != "icon" else _APART) * max(
            box.height, sheet.glyph_height
        )
        before = has_letters(replace(box, left=box.left - reach, right=box.left))
        after = has_letters(replace(box, left=box.right + 1, right=box.right + reach))
        edges, size = sheet.faint_edges[place], box.height / sheet.glyph_height
        is_strange = 2 * (edges & is_other[place]).sum() > edges.sum()
        if mark.kind == "icon":
            is_apart = not (before or after) or (
                mark.certainty > _PLAINLY_AN_ICON and not (before and after)
            )
            return is_strange or (is_apart and size > _TALLER_THAN_A_CAPITAL)
        is_an_x = mark.kind == "cross" and not is_strange and size <= 1 and not has_ticks
        return not (is_an_x or (before and after))

    strange = sheet.faint_edges & (is_other | _standing_alone(is_letter, sheet.glyph_height))
    marks = symbols.find_marks(networks.symbols, sheet, strange)
    has_ticks = any(mark.kind == "tick" for mark in marks)
    return list(filter(is_no_letter, marks))


def _standing_alone(letters: MatLike, size: float) -> MatLike:
    """A tick passes for a letter more easily with no neighbour to be compared with."""
    words = cv2.dilate(letters, np.ones((round(_SPACE * size) | 1,) * 2, np.uint8))
    alone = np.zeros_like(letters)
    for left, top, width, height in outlines(words):
        alone[top : top + height, left : left + width] |= max(width, height) < _WIDEST_SIGN * size
    return alone
