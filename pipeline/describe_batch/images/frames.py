"""Choose which frames of a recording to read, by what changed. Memory stays flat."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from cv2.typing import MatLike

from describe_batch.images.changes import (
    Change,
    centre_of_change,
    change_between,
    differ,
    goes_on_a_line,
    only_adds,
    overwrites,
    own_ink,
    thumbnail_of,
)

# In seconds:
_LEGIBLE = 0.2  # what is shown for less is a step of a transition
_IN_MOTION = 0.45  # between the frames that are taken while nothing stands still
_PAUSE = 1.5  # what is added after a longer one has a time of its own

_BLANK = 6  # shades
_A_STEP = 3  # pixels of a thumbnail
_RECENT = 4  # frames that a screen may go back to
_OF_A_TRANSITION = 0.1  # times its worth


class Sample(NamedTuple):
    number: int
    """From 1."""
    seconds: float
    grey: MatLike


class Frame(NamedTuple):
    number: int
    seconds: float
    """When what it shows appeared."""
    worth: float
    """How much of it no frame beside it has."""
    twins: tuple[int, ...] = ()
    """Two later frames that show the same with the pointer elsewhere, or none."""


@dataclass(eq=False)
class _Scene:
    number: int
    seconds: float
    thumbnail: MatLike
    centre: tuple[float, float] | None
    """Of the change that led to it, if that was a minor one."""
    is_brief: bool = False
    worth: float = math.inf
    moves: list[int] = field(default_factory=list)
    """The later frames in which only a pointer has moved."""

    def as_frame(self) -> Frame:
        twins = (self.moves[(len(self.moves) - 1) // 2], self.moves[-1]) if self.moves[1:] else ()
        return Frame(self.number, self.seconds, self.worth, twins)


def chosen_frames(samples: Iterable[Sample], limit: int) -> tuple[list[Frame], int]:
    """At most `limit` in order, and how many more there would be.

    The last is always among them: a recording of a fault tends to end on the error.
    """
    kept, dropped, latest = list[_Scene](), 0, 0.0
    for scene in _news(_scenes(samples)):
        is_soon = kept and scene.seconds - latest <= _PAUSE
        latest = scene.seconds
        if is_soon and _is_typing(kept[-1].thumbnail, scene.thumbnail):
            scene.seconds, scene.is_brief = kept[-1].seconds, kept.pop().is_brief
        kept.append(scene)
        _weigh(kept, len(kept) - 2)
        if len(kept) > limit:
            place = min(range(len(kept)), key=lambda place: kept[place].worth)
            del kept[place]
            dropped += 1
            _weigh(kept, place - 1)
            _weigh(kept, place)
    return [scene.as_frame() for scene in kept] or [Frame(1, 0, 0)], dropped


def _news(scenes: Iterable[_Scene]) -> Iterator[_Scene]:
    """Without blank scenes and those that were just seen, as in a loop.

    A return counts if it undoes a change and then stays, or the state between would stand as true.
    """
    recent, returned = deque[_Scene](maxlen=_RECENT), list[_Scene]()
    for scene in (scene for scene in scenes if np.ptp(scene.thumbnail) > _BLANK):
        changes = [change_between(own.thumbnail, scene.thumbnail) for own in recent]
        if Change.NONE not in changes:
            yield from [*returned, scene]
            recent.append(scene)
            returned = []
        elif not scene.is_brief:
            last = recent[-1].thumbnail
            is_comparable = changes[-1] and last.shape == scene.thumbnail.shape
            returned = [scene] if is_comparable and overwrites(last, scene.thumbnail) else []
    yield from returned


def _is_typing(before: MatLike, after: MatLike) -> bool:
    is_minor = change_between(before, after) is Change.MINOR
    return is_minor and only_adds(before, after) and goes_on_a_line(before, after)


def _weigh(kept: list[_Scene], place: int) -> None:
    if 0 <= place < len(kept) - 1:
        scene, beside = kept[place], [*kept[max(place - 1, 0) : place], kept[place + 1]]
        ink = own_ink(scene.thumbnail, [other.thumbnail for other in beside])
        scene.worth = ink * _OF_A_TRANSITION if scene.is_brief else ink


def _scenes(samples: Iterable[Sample]) -> Iterator[_Scene]:
    """Each state that stays long enough to be read, and some of those between them."""
    last_given, has_rested, latest = -math.inf, False, None
    for (scene, entry), (following, exit) in pairwise(chain(_states(samples), [(None, None)])):
        assert scene
        shown = following.seconds - scene.seconds if following else math.inf
        if following and shown < _LEGIBLE and _travels(scene, following):
            if latest and _differs_by_a_pointer(latest.thumbnail, scene.thumbnail):
                latest.moves += scene.number, *scene.moves
            continue
        # A spinner or a counter does not end the screen that it is on.
        scene.is_brief = shown < _LEGIBLE and (entry, exit) != (Change.MAJOR, Change.MINOR)
        if not (scene.is_brief and has_rested) or scene.seconds - last_given >= _IN_MOTION:
            last_given = following.seconds if following and not scene.is_brief else scene.seconds
            yield (latest := scene)
        has_rested |= shown >= _LEGIBLE


def _differs_by_a_pointer(before: MatLike, after: MatLike) -> bool:
    """Fast typing travels too, but it only adds."""
    return change_between(before, after) is not Change.MAJOR and not only_adds(before, after)


def _travels(scene: _Scene, following: _Scene) -> bool:
    """As a pointer does over text, where it hides what it passes. A digit changes in its place."""
    a, b = scene.centre, following.centre
    return bool(a and b and math.dist(a, b) > _A_STEP)


def _states(samples: Iterable[Sample]) -> Iterator[tuple[_Scene | None, Change | None]]:
    """With how each differs from the one before."""
    scene: _Scene | None = None
    previous = None
    for number, seconds, grey in samples:
        thumbnail = thumbnail_of(grey)
        change = change_between(scene.thumbnail, thumbnail) if scene else Change.MAJOR
        if change:
            is_minor = change is Change.MINOR
            centre = centre_of_change(scene.thumbnail, thumbnail) if scene and is_minor else None
            yield (scene := _Scene(number, seconds, thumbnail, centre)), change
        elif scene and previous is not None and differ(previous, thumbnail):
            scene.moves.append(number)
        previous = thumbnail
