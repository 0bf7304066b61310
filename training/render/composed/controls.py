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
    "M3.5 7 7.5 11.5 18 0",
    "M3 6.5Q6 9 7.5 12Q11 5 17 1",
]
_CROSS = "M4 4 12 12M12 4 4 12"
_STATE_WORDS = ("ON", "OFF"), ("ON", "OFF"), ("On", "Off"), ("YES", "NO"), ("Yes", "No"), ("I", "O")
_SHADING = (
    '<linearGradient id="shading" x2="0" y2="1"><stop stop-color="#fff" stop-opacity=".25"/>'
    '<stop offset="1" stop-opacity=".18"/></linearGradient>'
)


def _svg(width: float, height: float, box: str, inner: str) -> str:
    style = f"display:block;overflow:visible;width:{width:.0f}px;height:{height:.0f}px"
    return f'<svg viewBox="0 0 {box}" style="{style}">{inner}</svg>'


def drawers(dice: Dice, size: float, accent: str, is_dark: bool) -> dict[str, Drawer]:
    """`size` is the text's, in pixels."""
    side = size * dice.triangular(0.55, 1.7, 1.1)
    paper = (
        dice.one("none", "#222", "#3c3c3c", "#555", "#777", "#fff")
        if is_dark
        else dice.one("#fff", "#fff", "none", "#eee", "#dadada")
    )
    ink = "#ddd" if is_dark and paper != "#fff" else dice.one("#111", "#333", "#555")
    edge = dice.one(
        ink, "#777", "#888", "#999", "#666" if is_dark else "#bbb", "#555" if is_dark else "#ccc"
    )
    if dice.chance(0.1):
        edge = "#444" if is_dark else "#e0e0e0"
    stroke, radius = dice.one(1, 1, 1, 1.5, 2) * 16 / side, dice.one(0, 0, 1, 2, 2, 3, 4)
    fill = dice.one(None, None, accent, accent, accent, ink)
    sign = (
        dice.one(
            "#fff", "#fff", "#111" if is_dark else "#fff", "#123" if fill == accent else "#fff"
        )
        if fill
        else dice.one(ink, ink, accent)
    )
    if fill == ink:
        sign = "#111" if ink == "#ddd" else "#fff"
    on_edge = fill or dice.one(edge, accent)
    tick, weight = _CROSS if dice.chance(0.06) else dice.choice(_TICKS), dice.uniform(1.1, 3.6)
    if dice.chance(0.08):  # a box that hardly stands out from a dark page
        fill, on_edge, sign = "#1c3a38" if is_dark else "#e4eef8", edge, ink
    dot, is_ringed = dice.uniform(2.5, 6.2), dice.chance(0.4)
    is_shaded, inset = dice.chance(0.2), dice.chance(0.14) and dice.uniform(2.4, 4)

    def frame(rounding: float, is_on: bool, is_filled: bool) -> str:
        colours = (fill if is_filled else paper), (on_edge if is_on else edge)
        shape = (
            f'<rect x="{stroke / 2}" y="{stroke / 2}" width="{16 - stroke}" height="{16 - stroke}" '
            f'rx="{rounding}"'
        )
        plain = f'{shape} fill="{colours[0]}" stroke="{colours[1]}" stroke-width="{stroke}"/>'
        return f'{plain}{_SHADING}{shape} fill="url(#shading)"/>' if is_shaded else plain

    def check(is_on: bool) -> str:
        if inset and is_on:  # a smaller square in place of a tick, as KDE draws it
            mark = f'<path d="M{inset} {inset}H{16 - inset}V{16 - inset}H{inset}Z"'
            inner = f'{frame(radius, True, False)}{mark} fill="{fill or sign}"/>'
            return _svg(side, side, "16 16", inner)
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

    switch = (_worded_switch if dice.chance(0.4) else _switch)(dice, size, accent, is_dark)
    return {"check": check, "radio": radio, "switch": switch}


def _worded_switch(dice: Dice, size: float, accent: str, is_dark: bool) -> Drawer:
    """It names its state beside its knob, or on it. That word is part of the control."""
    words, is_on_knob = dice.choice(_STATE_WORDS), dice.chance(0.25)
    is_round = not is_on_knob and dice.chance(0.45)
    height, length = size * dice.uniform(1.2, 2.4), dice.uniform(34, 44 if is_round else 60)
    knob = 16 if is_round else length * dice.one(0.5, 0.5, 0.4, 0.3)
    rounding, margin = 8 if is_round else dice.one(0, 1, 2), dice.one(0, 0.5, 1.2)
    grey = dice.one("#333", "#555") if is_dark else dice.one("#ccc", "#ddd", "#eee", "#aaa")
    off_fill = dice.one(grey, grey, grey, "#d9534f")
    off_ink = dice.one("#333", "#666") if off_fill in ("#ccc", "#ddd", "#eee") else "#fff"
    knob_fill = dice.one("#fff", "#f4f4f4", "#666" if is_dark else "#fafafa")
    font = f"font:{dice.one(400, 700)} {dice.uniform(6, 8.5)}px {dice.one('roboto', 'DejaVuSans')}"
    edge = dice.one("none", "#0004")

    def switch(is_on: bool) -> str:
        own = length / 2 if is_on_knob else knob
        left, colour = (length - own, accent) if is_on else (0, off_fill)
        middle = (length - own) / 2 + (0 if is_on else own)
        track, thumb, ink = colour, knob_fill, "#fff" if is_on else off_ink
        if is_on_knob:
            track, thumb, ink, middle = grey, accent if is_on else "#888", "#fff", left + own / 2
        inner = (
            f'<rect width="{length}" height="16" rx="{rounding}" fill="{track}" stroke="{edge}" '
            f'stroke-width=".6"/><rect x="{left + margin}" y="{margin}" width="{own - 2 * margin}" '
            f'height="{16 - 2 * margin}" rx="{rounding}" fill="{thumb}" stroke="{edge}" '
            f'stroke-width=".6"/><text x="{middle}" y="8" fill="{ink}" style="{font}" '
            f'text-anchor="middle" dominant-baseline="central">{words[0 if is_on else 1]}</text>'
        )
        return _svg(height * length / 16, height, f"{length} 16", inner)

    return switch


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
