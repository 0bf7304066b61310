"""Join the pieces of a text that a detector has broken, as it may at an underscore or a comma."""

import math
from collections.abc import Callable

from describe_batch.reader.places import Places
from describe_batch.reader.shapes import TextBox

# In cap heights:
_WIDEST_BREAK = 0.55
_WIDEST_BRIDGE = 2.2
_OFF_LINE = 0.4

_LARGER = 1.35  # times, which a piece may be than the one before it
_SQUARE = 0, 90, -90


def joined(
    texts: dict[TextBox, float], is_bridged: Callable[[TextBox], bool]
) -> dict[TextBox, float]:
    """Each text has its chance, and a joined one that of its likeliest piece.

    `is_bridged` says of a gap whether the detector sees a trace of text all through it.
    """
    places, chances = Places[TextBox](), dict(texts)
    for text in sorted(texts, key=lambda text: -text.length):
        reach = _WIDEST_BRIDGE * text.cap
        for other in places.touching(text.box.grown(reach, reach)):
            longer, shorter = sorted([other, text], key=lambda box: -box.length)
            if whole := _as_one(longer, shorter, is_bridged):
                places.remove(other)
                chances[whole], text = max(chances[other], chances[text]), whole
        places.add(text)
    return {text: chances[text] for text in places}


def _as_one(
    longer: TextBox, shorter: TextBox, is_bridged: Callable[[TextBox], bool]
) -> TextBox | None:
    if longer.angle not in _SQUARE or not 1 / _LARGER < shorter.cap / longer.cap < _LARGER:
        return None
    right, down = shorter.x - longer.x, shorter.y - longer.y
    along, aside = (down * longer.angle / 90, right) if longer.angle else (right, down)
    gap = abs(along) - (longer.length + shorter.length) / 2
    if gap > _WIDEST_BRIDGE * longer.cap or abs(aside) > _OFF_LINE * longer.cap:
        return None
    between = sorted(math.copysign(longer.length / 2 + far, along) for far in (0, gap))
    if gap > _WIDEST_BREAK * longer.cap and not is_bridged(longer.part(*between)):
        return None
    start = min(-longer.length / 2, along - shorter.length / 2)
    return longer.part(start, max(longer.length / 2, along + shorter.length / 2))
