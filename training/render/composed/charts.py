"""Charts, whose printed values name their categories."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Unpack

from training.render.composed.markup import NOWRAP, Attributes, Child, Html, across, div, down
from training.render.composed.theme import Theme

_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()


def chart(t: Theme, width: float) -> Html:
    makers = {bars_across: 7, upright: 8, pie: 1, stacked_column: 0.7, headed_bars: 1.5}
    return t.dice.weighted(makers)(t, min(width, 60))


def _at(
    x: float,
    y: float,
    *children: Child,
    shift: str = "-50%,-50%",
    style: str = NOWRAP,
    **more: Unpack[Attributes],
) -> Html:
    return div(
        f"position:absolute;left:{x}em;top:{y}em;transform:translate({shift});{style}",
        *children,
        **more,
    )


def _bar(x: float, y: float, width: float, height: float, colour: str) -> Html:
    return _at(x, y, shift="0,0", style=f"width:{width}em;height:{height}em;background:{colour}")


def _drawing(width: float, height: float, inner: str) -> Html:
    style = f"position:absolute;overflow:visible;left:0;top:0;width:{width}em;height:{height}em"
    return Html(f'<svg viewBox="0 0 {width} {height}" style="{style}">{inner}</svg>')


def _categories(t: Theme, count: int, is_short: bool) -> list[str]:
    dice = t.dice
    year, step = dice.randint(1960, 2020), dice.one(1, 1, 2, 5)
    makers = {
        lambda n: str(year + n * step): 5 if is_short else 1.2,
        lambda n: f"'{(year + n * step) % 100:02}": 1 if is_short else 0,
        lambda n: _MONTHS[(year + n) % 12]: 2.5 if is_short else 0.2,
        lambda n: f"{_MONTHS[(year + n) % 12]} {year}": 1.5 if is_short else 0.2,
        lambda n: f"{18 + n * 12}-{29 + n * 12}": 1,
        lambda n: t.say.word(): 2.5,
        lambda n: t.say.name(): 2 if is_short else 6,
        lambda n: t.say.option(): 0 if is_short else 3,
    }
    return list(map(dice.weighted(makers), range(count)))


def _number_format(t: Theme) -> Callable[[float], str]:
    """Of a value from 1 to 100."""
    factor, currency = t.dice.one(37, 113, 2900), t.dice.one("", "", "$")
    return t.dice.weighted(
        {
            lambda value: f"{value:.0f}": 8,
            lambda value: f"{value * 0.37:.1f}": 1,
            lambda value: f"{currency}{value * factor:,.0f}": 1,
        }
    )


def _markers(t: Theme, points: list[tuple[float, float]], colour: str) -> str:
    """A hollow one looks like a nought."""
    dice = t.dice
    radius, fill = dice.uniform(0.16, 0.38), dice.one(colour, t.paper, t.paper)
    rounding, turn = dice.one((radius, 0), (radius, 0), (radius, 0), (0, 0), (0, 45))
    look = f'rx="{rounding}" fill="{fill}" stroke="{colour}" stroke-width="{radius / 2.5}"'
    return "".join(
        f'<rect x="{x - radius}" y="{y - radius}" width="{2 * radius}" height="{2 * radius}" {look}'
        f' transform="rotate({turn} {x} {y})"/>'
        for x, y in dice.one(points, points, points, [points[0], points[-1]], [])
    )


def _wavering(t: Theme, points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    between = [
        (x + (right - x) * share, y + (level - y) * share + t.dice.gauss(0, 0.4))
        for (x, y), (right, level) in pairwise(points)
        for share in (t.dice.random() for _ in range(t.dice.randrange(3)))
    ]
    return sorted(points + between)


def legend(t: Theme, count: int) -> Html:
    rounding = t.dice.one("0", "0", "50%")
    entries = [across(0.35, t.swatch(rounding), div(NOWRAP, t.say.name())) for _ in range(count)]
    return across(1.3, entries, style="justify-content:center;flex-wrap:wrap;row-gap:.2em")


def bars_across(t: Theme, width: float) -> Html:
    dice = t.dice
    series, layout = (
        dice.one(1, 1, 2, 2, 3, 3, 4, 5),
        dice.weighted({"stacked": 4, "apart": 4, "diverging": 2, "grouped": 2}),
    )
    series = {"diverging": 2, "grouped": min(series, 3)}.get(layout, series)
    indent, thickness = width * dice.uniform(0.24, 0.42), dice.uniform(1, dice.one(1.4, 2.6))
    pitch = thickness * (series if layout == "grouped" else 1) + dice.uniform(
        0.1, dice.one(0.5, 1.6)
    )
    gap, is_dense = 0.5, layout != "grouped" and dice.chance(0.3)
    if is_dense:  # its rows stand as close as the lines of one label do
        gap, thickness, pitch = 0, dice.uniform(0.8, 1.05), dice.uniform(1.1, 1.5)
    colours, unit, room = (
        [t.colour() for _ in range(series)],
        dice.one("", "", "%"),
        width - indent - dice.one(3, 3, 7, 12),
    )
    is_inside, side, y, parts = (
        dice.chance(0.5),
        dice.one("right", "right", "left"),
        0.0,
        list[Child](),
    )
    repeats_unit = dice.chance(0.5)
    has_total, written = dice.chance(0.35), _number_format(t)
    as_total = dice.one("{}", "{}", "+{}", "+{}*", "-{}", "R+{}").format
    shows_values = not has_total or dice.chance(0.8)
    small_ones, total_look = dice.one(0, 0.15, 0.4), dice.one("", "font-weight:700")
    names = _categories(t, dice.randint(2, 4 if layout == "grouped" else dice.one(8, 18)), False)
    if is_dense:
        names = [name[: int(indent / 0.62)] for name in names]
    for number, name in enumerate(names):
        if number and dice.chance(0.12):
            y += dice.uniform(0.8, 2.2)
            parts.append(
                dice.chance(0.5)
                and _at(0, y - 0.6, t.say.name(), shift="0,-50%", style=f"{NOWRAP}font-weight:700")
            )
        step = max(pitch, 1.15 * math.ceil(len(name) * 0.56 / indent) + gap)
        middle, own = y + step / 2, f"width:{indent - 0.5}em;text-align:{side};line-height:1.1"
        label, line, x = (
            _at(0, middle, name, shift="0,-50%", style=own, kind="category"),
            [],
            indent,
        )
        for index, colour in enumerate(colours):
            value = dice.randint(
                1, 99 if layout != "stacked" else 130 // series if series > 1 else 99
            )
            value = dice.randint(1, 9) if dice.chance(small_ones) else value
            length, level = value / 130 * room, middle
            if layout in ("apart", "diverging"):
                length, x = value / 130 * room / series, indent + index * room / series
            if layout == "diverging":
                x = indent + room / 2 - (length if index == 0 else 0)
            if layout == "grouped":
                x, level = indent, middle + (index - (series - 1) / 2) * thickness
            fits = length > 2.4 and (is_inside or layout == "stacked")
            place = (
                x + length / 2 if fits or (layout == "stacked" and series > 1) else x + length + 1.1
            )
            place = x - 1.1 if layout == "diverging" and not index and not fits else place
            text, look = (
                f"{written(value)}{unit if repeats_unit or not number else ''}",
                "color:#fff" if fits else "",
            )
            line += [_bar(x, level - thickness / 2, length, thickness, colour)]
            if shows_values and (length > 0.45 * len(text) or layout != "stacked"):
                line += [_at(place, level, text, style=NOWRAP + look, kind="figure", of=label)]
            x += length
        total = has_total and _at(
            width - 1.5,
            middle,
            as_total(written(dice.randint(2, 99))),
            style=total_look,
            kind="figure",
            of=label,
        )
        parts.append(div("", label, line, total, kind="row"))
        y += step
    heads = [
        div(
            f"width:{room / series}em;font-weight:700;line-height:1.1;padding-right:1em",
            t.say.name(),
        )
        for _ in colours
    ]
    key = (
        across(0, heads, style=f"margin-left:{indent}em;align-items:flex-end")
        if layout in ("apart", "diverging")
        else legend(t, series)
    )
    return down(
        0.5,
        series > 1 and key,
        div(f"position:relative;height:{y}em", parts, kind="chart"),
        style="flex:none",
    )


def _axis(t: Theme, left: float, ruled: float, height: float, unit: str) -> Iterator[Html]:
    """Its numbers, and a grid that is `ruled` ems wide."""
    ticks, step = t.dice.randint(2, 5), t.dice.one(5, 10, 20, 25, 100, 0.2)
    for tick in range(ticks + 1):
        level = height * (1 - tick / ticks * 0.93)
        yield _at(left - 0.5, level, f"{tick * step:g}{unit}", shift="-100%,-50%", kind="tick")
        yield _bar(left, level, ruled, 0.07, t.line)


def upright(t: Theme, width: float, has_values: bool = True) -> Html:
    """Columns or lines over an axis of categories."""
    dice = t.dice
    layout = dice.weighted({"grouped": 4, "stacked": 2, "lines": 6})
    series = dice.one(1, 1, 2, 2, 3)
    has_axis = dice.chance(0.45) or not has_values
    left, height = 3.2 if has_axis else 0.8, dice.uniform(7, 18)
    narrowest = 1.6 + 1.9 * series if layout == "grouped" else dice.one(2.4, 3.2, 3.2)
    count = max(min(dice.randint(2, 16), int(width / narrowest)), 2)
    written, ends_aside = _number_format(t), dice.chance(0.4)
    pitch, colours = (width - left - 1) / count, [t.colour() for _ in range(series)]
    unit, share, parts = dice.one("", "", "%"), dice.uniform(0.45, 0.85), list[Html]()
    is_headed, fill = layout != "lines" and dice.chance(0.15), dice.one(0.92, 0.99)
    names_ends = layout == "lines" and ends_aside and dice.chance(0.4)
    pitch *= 0.75 if names_ends else 1
    labels = [
        _at(
            left + (n + 0.5) * pitch,
            -0.6 if is_headed else height + 0.45,
            name,
            shift="-50%,-100%" if is_headed else "-50%,0",
            style=f"width:{pitch * fill}em;text-align:center;line-height:1.1",
            kind="column",
        )
        for n, name in enumerate(_categories(t, count, True))
    ]
    if has_axis:
        parts += _axis(t, left, width - left - 1 if share > 0.6 else 0, height, unit)
    printed, base = dice.one(1, 1, 1, 0.6, 0.2, 0, 0) if layout == "lines" else 1, [0.0] * count
    for index, colour in enumerate(colours):
        value, points = 100 * (index + 0.6) / (series + 0.3), []
        for n, label in enumerate(labels):
            value = (
                min(max(value + dice.gauss(0, 14 / series), 8), 92)
                if layout == "lines"
                else dice.uniform(6, 90)
            )
            tall, x = (
                value / 100 * height / (series if layout == "stacked" else 1),
                left + (n + 0.5) * pitch,
            )
            thickness, level, look = pitch * share, height - tall - 0.8, NOWRAP
            if layout == "grouped":
                thickness /= series
                x += (index - (series - 1) / 2) * thickness
            if layout == "lines":
                points.append((x, height - tall))
                level, look = (
                    level + dice.one(0, 0, -0.3, 1.7),
                    look + dice.one("", f"color:{colour};font-weight:700"),
                )
            else:
                parts.append(
                    _bar(x - thickness / 2, height - base[n] - tall, thickness, tall, colour)
                )
            if layout == "stacked":
                level, look, base[n] = (
                    height - base[n] - tall / 2,
                    f"{look}color:#fff",
                    base[n] + tall,
                )
            if layout == "lines" and ends_aside and n in (0, count - 1):
                x, level = x + (1.3 if n else -1.3), height - tall
            is_printed = n in (0, count - 1) or dice.chance(printed)
            if has_values and is_printed and (layout != "stacked" or tall > 1):
                parts.append(
                    _at(
                        x,
                        level,
                        f"{written(value)}{unit}",
                        style=f"{look};z-index:1",
                        kind="figure",
                        of=label,
                    )
                )
        if points:
            if printed < 1:  # it was measured more often than it is labelled
                points = _wavering(t, points)
            path = " ".join(f"{x},{y}" for x, y in points)
            line = (
                f'<polyline points="{path}" fill="none" stroke="{colour}" '
                f'stroke-width="{dice.uniform(0.08, 0.28)}"/>'
            )
            parts.insert(0, _drawing(width, height, line + _markers(t, points, colour)))
            if has_values and (names_ends or (series > 1 and share < 0.7)):
                parts.append(_series_name(t, points, colour, names_ends))
    parts.append(_bar(left, height, width - left - 1, 0.08, t.soft))
    plot = div(
        f"position:relative;height:{height + 3}em;margin-top:{3.5 if is_headed else 0.8}em",
        parts,
        labels,
        kind="chart",
    )
    return down(
        0.2,
        [series > 1 and share > 0.55 and legend(t, series), plot][:: dice.one(1, -1)],
        style="flex:none",
    )


def _series_name(t: Theme, points: list[tuple[float, float]], colour: str, is_last: bool) -> Html:
    """After the line's last value, or over its start."""
    look, (x, y) = f"{NOWRAP}color:{colour};font-weight:700", points[-1]
    if is_last:
        return _at(x + 3, y, t.say.word(), shift="0,-50%", style=look)
    return _at(points[1][0], y - 2.2, t.say.name(), style=look)


def pie(t: Theme, width: float) -> Html:
    dice = t.dice
    radius, shares = min(width * 0.33, 9), [dice.randint(8, 60) for _ in range(dice.randint(2, 5))]
    centre, angle, parts, stops = (width / 2, radius + 2.5), 0.0, [], []
    for share in (share / sum(shares) for share in shares):
        stops.append(f"{t.colour()} {angle}turn {angle + share}turn")
        middle, reach = (angle + share / 2) * math.tau, radius * (0.58 if share > 0.17 else 1.25)
        label = div("", t.say.name(), kind="label")
        own = (
            "width:6em;text-align:center;line-height:1.1;"
            f"font-weight:700;{'color:#fff' if share > 0.17 else ''}"
        )
        figure = div("font-weight:400", f"{share:.0%}", kind="value", of=label)
        parts.append(
            _at(
                centre[0] + reach * math.sin(middle),
                centre[1] - reach * math.cos(middle),
                label,
                figure,
                style=own,
                kind="panel",
            )
        )
        angle += share
    disc = (
        f"width:{2 * radius}em;height:{2 * radius}em;border-radius:50%;"
        f"background:conic-gradient({','.join(stops)})"
    )
    return div(
        f"position:relative;flex:none;height:{2 * radius + 5}em", _at(*centre, style=disc), parts
    )


def stacked_column(t: Theme, width: float) -> Html:
    """One column, with each part's name beside it."""
    parts, y = [], 0.0
    for _ in range(t.dice.randint(2, 5)):
        value = t.dice.randint(7, 55)
        tall = value / 5
        own = f"width:{max(width - 8, 6)}em;line-height:1.1"
        label = _at(7, y + tall / 2, t.say.name(), shift="0,-50%", style=own, kind="category")
        figure = _at(3.5, y + tall / 2, f"{value}", style="color:#fff", kind="figure", of=label)
        parts.append(div("", _bar(1, y, 5, tall, t.colour()), figure, label, kind="row"))
        y += tall
    return div(f"position:relative;flex:none;height:{y}em", parts, kind="chart")


def headed_bars(t: Theme, width: float) -> Html:
    """Each lying bar has its name over it. Several such charts may stand side by side."""
    dice, columns = t.dice, t.dice.one(1, 2, 3, 4, 6)
    room, colour, written = width / columns - 1, t.colour(), _number_format(t)
    track, gap, unit = dice.one(t.line, t.paper), dice.uniform(0.4, 1.6), dice.one("", "%")

    def bar() -> Html:
        value, name = dice.randint(8, 85), dice.one(t.say.word(), t.say.name())
        label, length = div(NOWRAP, name[: int(room / 0.6)], kind="label"), value / 100 * room
        x, look = (length / 2, "color:#fff") if length > 3 else (length + 1.4, "")
        figure = _at(x, 0.7, written(value) + unit, style=look, kind="value", of=label)
        bars = _bar(0, 0, room, 1.4, track), _bar(0, 0, length, 1.4, colour)
        return down(0.1, label, div(f"position:relative;width:{room}em;height:1.4em", bars, figure))

    charts = [down(gap, [bar() for _ in range(dice.randint(2, 6))]) for _ in range(columns)]
    return across(1, charts, style="flex:none;align-items:flex-start")


def time_series(t: Theme, width: float) -> Html:
    """As on a dashboard: axes and a legend, and no printed values."""
    return upright(t, width, has_values=False)
