"""Check boxes, radio buttons and switches in a look that is made up for each screen."""

from collections.abc import Callable

from training.render.wording import Dice

Drawer = Callable[[bool], str]
"""Gives a control's markup, on or off."""

_TICKS = [
    "M4 8.5 7 11.5 12.5 5",
    "M3 8 6.5 12 13.5 3.5",
    "M4 8 7 11 12 5.5",
    "M3.5 7.5 7 12 16 1",
    "M4.5 8 7 11.5 11.5 4",
]
_CROSS = "M4 4 12 12M12 4 4 12"


def _svg(width: float, height: float, box: str, inner: str) -> str:
    style = f"display:block;overflow:visible;width:{width:.0f}px;height:{height:.0f}px"
    return f'<svg viewBox="0 0 {box}" style="{style}">{inner}</svg>'


def drawers(dice: Dice, size: float, accent: str, is_dark: bool) -> dict[str, Drawer]:
    """`size` is the text's, in pixels."""
    side = size * dice.uniform(0.9, 1.45)
    paper = (
        dice.one("none", "#222", "#3c3c3c", "#555", "#fff")
        if is_dark
        else dice.one("#fff", "#fff", "none", "#eee")
    )
    ink = "#ddd" if is_dark and paper != "#fff" else dice.one("#111", "#333", "#555")
    edge = dice.one(
        ink, "#777", "#888", "#999", "#666" if is_dark else "#bbb", "#555" if is_dark else "#ccc"
    )
    stroke, radius = dice.one(1, 1, 1, 1.5, 2) * 16 / side, dice.one(0, 0, 1, 2, 2, 3, 4)
    fill = dice.one(None, None, accent, accent, accent, ink)
    sign = (
        dice.one("#fff", "#fff", "#111" if is_dark else "#fff")
        if fill
        else dice.one(ink, ink, accent)
    )
    if fill == ink:
        sign = "#111" if ink == "#ddd" else "#fff"
    on_edge = fill or dice.one(edge, accent)
    tick, weight = _CROSS if dice.chance(0.06) else dice.choice(_TICKS), dice.uniform(1.1, 2.8)
    dot, is_ringed = dice.uniform(2.5, 5), dice.chance(0.4)

    def frame(rounding: float, is_on: bool, is_filled: bool) -> str:
        colours = (fill if is_filled else paper), (on_edge if is_on else edge)
        return (
            f'<rect x="{stroke / 2}" y="{stroke / 2}" width="{16 - stroke}" height="{16 - stroke}" '
            f'rx="{rounding}" fill="{colours[0]}" stroke="{colours[1]}" stroke-width="{stroke}"/>'
        )

    def check(is_on: bool) -> str:
        mark = f'<path d="{tick}" fill="none" stroke="{sign}" stroke-width="{weight}"/>'
        return _svg(
            side,
            side,
            "16 16",
            frame(radius, is_on, bool(is_on and fill)) + (mark if is_on else ""),
        )

    def radio(is_on: bool) -> str:
        is_filled = bool(is_on and fill and not is_ringed)
        mark = f'<circle cx="8" cy="8" r="{dot}" fill="{sign if is_filled else fill or sign}"/>'
        return _svg(side, side, "16 16", frame(8, is_on, is_filled) + (mark if is_on else ""))

    return {"check": check, "radio": radio, "switch": _switch(dice, size, accent, is_dark)}


def _switch(dice: Dice, size: float, accent: str, is_dark: bool) -> Drawer:
    look = dice.weighted({"filled": 5, "thin": 4, "outlined": 3, "square": 1, "signed": 1})
    height, length = size * dice.uniform(1, 1.9), dice.uniform(26, 36)
    grey = (
        dice.one("#555", "#444", "#777")
        if is_dark
        else dice.one("#ccc", "#ddd", "#aaa", "#888", "#e6e6e6")
    )
    knob, track = dice.uniform(5, 7.5), dice.uniform(6, 12)

    def switch(is_on: bool) -> str:
        x, colour = (length - 8, accent) if is_on else (8, grey)
        bar = (
            f'<rect width="{length}" height="16" '
            f'rx="{3 if look == "square" else 8}" fill="{colour}"/>'
        )
        thumb = f'<circle cx="{x}" cy="8" r="{knob}" fill="#fff"/>'
        if look == "thin":
            bar = (
                f'<rect x="2" y="{8 - track / 2}" width="{length - 4}" height="{track}" '
                f'rx="{track / 2}" fill="{colour}" opacity="{0.5 if is_on else 1}"/>'
            )
            shade = accent if is_on else "#bbb" if is_dark else "#f4f4f4"
            thumb = (
                f'<circle cx="{x}" cy="8" r="8" fill="{shade}" '
                'style="filter:drop-shadow(0 .7px .7px #0007)"/>'
            )
        elif look == "outlined" and not is_on:
            bar = (
                f'<rect x=".5" y=".5" width="{length - 1}" '
                'height="15" rx="7.5" fill="none" stroke="#888"/>'
            )
            thumb = f'<circle cx="{x}" cy="8" r="{knob - 1.5}" fill="#888"/>'
        elif look == "square":
            thumb = f'<rect x="{x - 7}" y="1" width="14" height="14" rx="2" fill="#fff"/>'
        elif look == "signed":
            sign = "M-3 0-1 2.5 3-2.5" if is_on else "M-2.5-2.5 2.5 2.5M2.5-2.5-2.5 2.5"
            thumb += (
                f'<path transform="translate({length - x} 8)" d="{sign}" '
                'fill="none" stroke="#fff" stroke-width="1.5"/>'
            )
        return _svg(height * length / 16, height, f"{length} 16", bar + thumb)

    return switch
