"""Draw boxes and ovals on a screenshot, and forms whose coloured borders nobody drew."""

from random import Random

import cv2
import numpy as np

from describe_batch.reader.geometry import letter_height
from describe_batch.reader.shapes import Box, Span, Token

Point = tuple[float, float]
Colour = tuple[int, ...]
_PENS: dict[Colour, int] = {
    (255, 0, 0): 6, (237, 28, 36): 3, (220, 50, 47): 2, (192, 0, 0): 1, (255, 38, 0): 1,
    (255, 127, 39): 2, (255, 165, 0): 2, (255, 200, 0): 1, (0, 176, 80): 2, (34, 200, 20): 2,
    (255, 0, 255): 1, (252, 14, 120): 1, (150, 50, 200): 1, (0, 0, 255): 1, (60, 90, 200): 2,
    (0, 112, 192): 2, (0, 162, 232): 1, (68, 114, 196): 2, (237, 125, 49): 1, (112, 173, 71): 1,
    (192, 80, 77): 1, (106, 90, 205): 1,
}  # fmt: skip
_BORDERS: list[Colour] = [
    (255, 0, 0), (220, 53, 69), (211, 47, 47), (255, 77, 79), (176, 0, 32), (239, 68, 68),
    (13, 110, 253), (0, 95, 204), (103, 80, 164), (25, 135, 84), (250, 173, 20), (233, 84, 32),
]  # fmt: skip
_TEXTS = "Name", "Street and number", "ab12", "someone@example.org", "Enter a value", "2041"


def with_a_pen(page: np.ndarray, spans: list[Span], dice: Random) -> tuple[np.ndarray, list[Point]]:
    """With rings around some of its texts, and the middle of each."""
    page, cap, middles = page.copy(), letter_height(spans), []
    (pen, width), is_oval = _pen(dice, cap), dice.random() < 0.2
    for span in dice.sample(spans, min(dice.choice([1, 1, 2, 2, 3]), len(spans))):
        reach = span.box.grown(*(cap * dice.choice([0, 0, 0, 4, 12]) for _ in "xy"))
        box = Box.around(own.box for own in spans if own.box.touches(reach))
        box = _loosely_around(box, dice.choice([1.5, 2.5, 9]), dice.choice([1.2, 2]), cap, dice)
        middles.append(middle := (box.centre_x, box.centre_y))
        if is_oval:
            oval = middle, (1.15 * box.width, 1.3 * box.height), 0
            cv2.ellipse(page, oval, pen, width, cv2.LINE_AA)
        else:
            _draw_box(page, box, pen, width, dice.choice([0, 0, 0.3, 0.7]) * cap)
    return page, middles


def form(dice: Random) -> tuple[np.ndarray, list[Span], list[Point]]:
    """One field has the focus or is invalid, or has a box drawn around it. As `with_a_pen`."""
    cap, count = dice.uniform(8, 22), dice.randint(1, 5)
    paper, ink = dice.choice([(255, 40), (255, 40), (244, 20), (35, 225)])
    left, width, height = (
        round(cap * dice.uniform(*own)) for own in ((3, 14), (12, 45), (2.3, 4.5))
    )
    pitch, radius = height + round(cap * dice.uniform(4, 6)), dice.choice([0, 0.3, 0.5, 0.8]) * cap
    size = (count + 1) * pitch, left + width + round(cap * dice.uniform(4, 30)), 3
    page, spans, middles = np.full(size, paper, np.uint8), list[Span](), list[Point]()
    chosen, is_drawn, is_notched = dice.randrange(count), dice.random() < 0.3, dice.random() < 0.2

    def write(x: float, middle: float, colour: Colour) -> None:
        text, scale = dice.choice(_TEXTS[: round(width / cap / 3)]), cap / 21
        box = Box(
            x, middle - cap / 2, x + cv2.getTextSize(text, 0, scale, 1)[0][0], middle + cap / 2
        )
        page[box.grown(2, 1).pixels] = paper
        cv2.putText(page, text, (round(x), round(box.bottom)), 0, scale, colour, 1, cv2.LINE_AA)
        spans.append(Span(box, (Token(text, box),)))

    for number in range(count):
        top = round((number + 0.7) * pitch)
        field, text = Box(left, top, left + width, top + height), (ink,) * 3
        border: Colour = (175,) * 3
        if is_lit := number == chosen and not is_drawn:
            border = dice.choice(_BORDERS)
        thickness = max(round(cap * dice.uniform(0.08, 0.28 if is_lit else 0.12)), 1)
        _draw_box(page, field, border, thickness, radius)
        write(left + dice.uniform(0.6, 1.5) * cap, field.centre_y, text)
        if is_notched:
            write(left + cap, top, border)
        else:
            write(left, top - 1.5 * cap, dice.choice([text, text, border]))
        if is_lit and dice.random() < 0.5:
            write(left + dice.choice([0, cap]), field.bottom + 1.3 * cap, border)
        if number == chosen and is_drawn:
            drawn = _loosely_around(field, 1.5, dice.choice([0.9, 3]), cap, dice)
            middles.append((drawn.centre_x, drawn.centre_y))
    if is_drawn:
        _draw_box(page, drawn, *_pen(dice, cap), dice.choice([0, 0, 0.5]) * cap)
    return page, spans, middles


def _pen(dice: Random, cap: float) -> tuple[Colour, int]:
    """Its colour and width. A thin line in another colour than red would not stand out."""
    (usual,) = dice.choices(list(_PENS), list(_PENS.values()))
    red, *others = colour = tuple(int(np.clip(dice.gauss(own, 10), 0, 255)) for own in usual)
    return colour, max(round(cap * dice.uniform(0.13 if red > 2 * max(others) else 0.24, 0.45)), 2)


def _loosely_around(box: Box, across: float, down: float, cap: float, dice: Random) -> Box:
    """`across` and `down` are the widest margins, in cap heights."""
    left, right, top, bottom = (cap * dice.uniform(0.6, n) for n in (across, across, down, down))
    if dice.random() < 0.3:  # a program drew it around an element
        right, bottom = left, top
    return Box(box.left - left, box.top - top, box.right + right, box.bottom + bottom)


def _draw_box(page: np.ndarray, box: Box, colour: Colour, width: int, radius: float) -> None:
    """Its line lies outside the box."""
    inside = np.zeros(page.shape[:2], np.uint8)
    inside[box.grown(-radius, -radius).pixels] = 1
    around = box.grown(width + 2, width + 2).pixels
    distance = cv2.distanceTransform(1 - inside[around], cv2.DIST_L2 if radius else cv2.DIST_C, 0)
    ink = np.minimum(distance - radius, radius + width + 1 - distance).clip(0, 1)[..., None]
    page[around] = page[around] * (1 - ink) + ink * colour
