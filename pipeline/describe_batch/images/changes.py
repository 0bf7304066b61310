"""Tell how much two frames of a recording differ. A pointer that has moved is no change."""

from enum import IntEnum
from itertools import permutations

import cv2
import numpy as np
from cv2.typing import MatLike

_SIDE = 960  # pixels, of a thumbnail
_CHANGED = 28  # shades
_EDGE = 40  # shades
_PAIR = np.ones((2, 2), np.uint8)
_TOGETHER = np.ones((5, 5), np.uint8)
_FEWEST_PIXELS = 4
_FEW_PLACES = 3
# In the thumbnail's pixels:
_CARET = 2
_A_SPACE = 16
_POINTER = 44
_ALIKE_SIZE = 8

_SAME_INK = 0.75
_SAME_PATCH = 0.15  # of the difference that there is without a shift

_Place = tuple[int, int, int, int]  # left, top, width and height


class Change(IntEnum):
    NONE = 0
    MINOR = 1
    """A few small places, as in typing or counting."""
    MAJOR = 2


def thumbnail_of(grey: MatLike) -> MatLike:
    step = -(-max(grey.shape) // _SIDE)
    if step == 1 or min(grey.shape) < step:
        return grey
    return cv2.resize(grey, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)


def change_between(before: MatLike, after: MatLike) -> Change:
    if before.shape != after.shape:
        return Change.MAJOR
    changed = _changed(before, after)
    if cv2.countNonZero(changed) < _FEWEST_PIXELS:
        return Change.NONE
    outlines, _ = cv2.findContours(
        cv2.dilate(changed, _TOGETHER), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    places = [
        (x, y, width, height)
        for x, y, width, height in map(cv2.boundingRect, outlines)
        if width - len(_TOGETHER) >= _CARET or height > _POINTER
        if cv2.countNonZero(changed[y : y + height, x : x + width]) >= _FEWEST_PIXELS
    ]
    if len(places) > _FEW_PLACES or any(max(place[2:]) > 2 * _POINTER for place in places):
        return Change.MAJOR
    return Change.NONE if not places or _is_a_move(places, before, after) else Change.MINOR


def differ(a: MatLike, b: MatLike) -> bool:
    """Whether anything at all has changed, if only the pointer's place."""
    return bool(cv2.countNonZero(_changed(a, b)) >= _FEWEST_PIXELS)


def own_ink(frame: MatLike, others: list[MatLike]) -> int:
    """How many pixels of its edges none of the others has."""
    own = _edges(frame)
    for other in others:
        if other.shape == frame.shape:
            own &= _changed(frame, other) > 0
    return int(np.count_nonzero(own))


def only_adds(before: MatLike, after: MatLike) -> bool:
    """Whether what is new stands where there was nothing, but for a caret."""
    left, top, width, height = cv2.boundingRect(_changed(before, after))
    old = _edges(before)[top : top + height, left : left + width]
    return bool(old.any(axis=0).sum() <= min(_CARET + 1, width / 2))


def overwrites(before: MatLike, after: MatLike) -> bool:
    """Whether something new stands where something else has gone."""
    changed = _changed(before, after)
    old, new = (cv2.dilate(_edges(frame) & changed, _TOGETHER) for frame in (before, after))
    return bool(cv2.countNonZero(old & new) >= _FEWEST_PIXELS)


def goes_on_a_line(before: MatLike, after: MatLike) -> bool:
    """Whether what is new starts where something else ends, as a typed letter does."""
    left, top, _, height = cv2.boundingRect(_changed(before, after))
    return bool(_edges(before)[top : top + height, max(left - _A_SPACE, 0) : left + 1].any())


def centre_of_change(before: MatLike, after: MatLike) -> tuple[float, float]:
    left, top, width, height = cv2.boundingRect(_changed(before, after))
    return left + width / 2, top + height / 2


def _edges(frame: MatLike) -> MatLike:
    return np.asarray(cv2.morphologyEx(frame, cv2.MORPH_GRADIENT, _PAIR) > _EDGE)


def _changed(a: MatLike, b: MatLike) -> MatLike:
    return np.asarray(cv2.absdiff(a, b) > _CHANGED).view(np.uint8)


def _is_a_move(places: list[_Place], before: MatLike, after: MatLike) -> bool:
    """Of one small thing: it has left one place for another, or has shifted within one."""
    corners, sizes = np.array(places)[:, :2], np.array(places)[:, 2:]
    (x, y), (right, bottom) = corners.min(axis=0), (corners + sizes).max(axis=0)
    extent, own = max(right - x, bottom - y), np.s_[y:bottom, x:right]
    if extent > _POINTER and len(places) == 2:
        is_alike = sizes.max() <= _POINTER and np.ptp(sizes, axis=0).max() <= _ALIKE_SIZE
        ways = permutations(places)
        return bool(is_alike) and any(_has_gone_to(a, b, before, after) for a, b in ways)
    inks = sorted(np.count_nonzero(_edges(frame[own])) for frame in (before, after))
    if extent > 2 * _POINTER or inks[0] < _SAME_INK * inks[1]:
        return False
    near = np.s_[max(y - _POINTER, 0) : bottom + _POINTER, max(x - _POINTER, 0) : right + _POINTER]
    most = _SAME_PATCH * cv2.norm(before[own], after[own], cv2.NORM_L2SQR)
    return all(
        cv2.matchTemplate(other[near], frame[own], cv2.TM_SQDIFF).min() < most
        for frame, other in ((before, after), (after, before))
    )


def _has_gone_to(start: _Place, end: _Place, before: MatLike, after: MatLike) -> bool:
    """Whether the pixels that have changed at one place now stand at the other."""
    (x, y, width, height), (left, top, *_) = start, end
    own = np.s_[y : y + height, x : x + width]
    mask = _changed(before[own], after[own])
    padded = cv2.copyMakeBorder(after, *[_POINTER] * 4, cv2.BORDER_REPLICATE)
    left, top = left + _POINTER - _ALIKE_SIZE, top + _POINTER - _ALIKE_SIZE
    near = padded[top : top + height + 2 * _ALIKE_SIZE, left : left + width + 2 * _ALIKE_SIZE]
    difference = cv2.matchTemplate(near, before[own], cv2.TM_SQDIFF, mask=mask).min()
    return bool(difference < _SAME_PATCH * cv2.norm(before[own], after[own], cv2.NORM_L2SQR))
