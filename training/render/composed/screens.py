"""Compose whole screens of each genre, and take their pictures."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from training.diagrams import composed, graphviz
from training.render.browser import STILL, Camera, families, font_faces
from training.render.catalogue import Source
from training.render.composed import (
    charts,
    code,
    forms,
    frames,
    listings,
    panels,
    settings,
    specimens,
    tables,
)
from training.render.composed.kits import KITS, Kit
from training.render.composed.markup import SPRING, Child, Html, across, div, down, grid
from training.render.composed.theme import Theme
from training.render.packages import PACKAGES, unpacked
from training.render.wording import Dice

Widget = Callable[[Theme, float], Html]
_Weights = dict[Widget, float]
_PICTURES_TO_A_SHEET = 16
_BASE = f"""{STILL} div,img{{box-sizing:border-box}}
i[data-glyph]::before{{content:attr(data-glyph)}}
    html,body{{margin:0!important;padding:0!important;overflow:hidden}}"""
_SETTINGS: _Weights = {
    forms.form: 7,
    forms.options: 6,
    forms.details: 3,
    tables.table: 3,
    forms.buttons: 1.5,
    forms.prose: 1,
}
_APPLICATION: _Weights = _SETTINGS | {
    tables.table: 8, forms.details: 5, forms.entries: 2, forms.preferences: 1, forms.prose: 2.5,
    tables.tiles: 2, charts.time_series: 0.5, code.snippet: 0.8, frames.tabs: 1.5,
}  # fmt: skip
_DASHBOARD: _Weights = {
    tables.tiles: 7,
    charts.time_series: 3,
    charts.chart: 2,
    tables.table: 2.5,
    forms.details: 1.5,
}
_PHONE: _Weights = {
    forms.preferences: 9,
    forms.form: 2,
    forms.options: 2,
    forms.entries: 2,
    forms.details: 2.5,
    tables.tiles: 0.7,
}
_DOCUMENT = {forms.prose: 8, tables.table: 3, forms.details: 2, code.snippet: 0.7}


class Genre(NamedTuple):
    compose: Callable[[Theme, float], Child]
    widths: tuple[int, int]
    heights: tuple[int, int]
    """These two are in ems."""
    sizes: tuple[float, ...]
    """Of text, in pixels."""
    dark: float
    """The share of dark themes."""


def _widgets(t: Theme, width: float, widgets: _Weights, count: int) -> list[Child]:
    """Each alone, under a heading, on a card, or beside others."""
    dice, parts = t.dice, list[Child]()
    for _ in range(count):
        widget = dice.weighted(widgets)
        columns = dice.one(1, 1, 2, 2, 3) if width > 56 and widget is not tables.tiles else 1
        if columns > 1:
            cards = [
                t.card(
                    dice.chance(0.8) and _title(t),
                    dice.one(widget, dice.weighted(widgets))(t, width / columns - 3),
                )
                for _ in range(columns)
            ]
            parts.append(
                grid(
                    columns,
                    0.5 + t.room,
                    cards,
                    style=f"flex:none;align-items:{dice.one('start', 'stretch')}",
                )
            )
        elif dice.chance(0.35) and widget is not tables.tiles:
            parts.append(
                t.card(dice.chance(0.7) and _title(t), widget(t, width - 3), style="flex:none")
            )
        else:
            parts += [dice.chance(0.35) and t.heading(), widget(t, width)]
    return parts


def _title(t: Theme) -> Html:
    return (
        t.heading() if t.dice.chance(0.5) else div(t.dice.one("font-weight:700", ""), t.say.name())
    )


def _with_sides(
    t: Theme, width: float, content: Callable[[float], list[Child]], chance: float
) -> Html:
    dice = t.dice
    left = dice.uniform(10, 18) if width > 42 and dice.chance(chance) else 0
    right = dice.uniform(14, 22) if width - left > 58 and dice.chance(0.2) else 0
    frame = f"flex:1;min-width:0;overflow:hidden;padding:{0.5 + t.room}em"
    middle = down(0.5 + t.room, content(width - left - right - 3), style=frame, kind="panel")
    inspector = right > 0 and t.card(
        _title(t),
        dice.one(forms.details, forms.options, forms.form, forms.prose)(t, right - 2),
        style=f"width:{right}em;flex:none",
    )
    return across(
        0,
        left > 0 and frames.side_panel(t, left),
        middle,
        inspector,
        style="flex:1;min-height:0;align-items:stretch",
    )


def _overlays(t: Theme, width: float) -> list[Child]:
    own = min(t.dice.uniform(24, 46), width * 0.86)
    if t.dice.chance(0.13):
        return [frames.dialog(t, own, [*_widgets(t, own - 2, _SETTINGS, 1), forms.buttons(t, own)])]
    return [frames.menu(t)] if t.dice.chance(0.1) else []


def _web(t: Theme, width: float) -> list[Child]:
    def content(room: float) -> list[Child]:
        top = across(1, t.heading(0), SPRING, t.dice.chance(0.5) and forms.buttons(t, room))
        return [
            t.dice.chance(0.6) and top,
            t.dice.chance(0.2) and t.note(),
            *_widgets(t, room, _APPLICATION, 4),
        ]

    bars = [t.dice.chance(0.1) and frames.title_bar(t), t.dice.chance(0.6) and frames.bar(t)]
    return [*bars, _with_sides(t, width, content, 0.6), *_overlays(t, width)]


def _desktop(t: Theme, width: float) -> list[Child]:
    def content(room: float) -> list[Child]:
        return [dice.chance(0.5) and frames.tabs(t), *_widgets(t, room, _SETTINGS, 4)]

    dice = t.dice
    t.room, t.colon = t.room * 0.55, dice.one("", ":", ":")
    bars = [frames.title_bar(t), *(frames.bar(t) for _ in range(dice.one(0, 0, 1, 2)))]
    bottom = dice.one(frames.bar(t), div("padding:.7em", forms.buttons(t, width)))
    return [*bars, _with_sides(t, width, content, 0.5), bottom, *_overlays(t, width)]


def _phone(t: Theme, width: float) -> list[Child]:
    body = down(
        0.8,
        _widgets(t, width - 2, _PHONE, 4),
        style="flex:1;min-height:0;overflow:hidden;padding:.5em 1em",
    )
    return [
        *frames.phone_bars(t),
        body,
        t.dice.chance(0.4) and frames.phone_buttons(t),
        *_overlays(t, width),
    ]


def _dashboard(t: Theme, width: float) -> list[Child]:
    body = _with_sides(t, width, lambda room: _widgets(t, room, _DASHBOARD, 5), 0.25)
    return [t.dice.chance(0.6) and frames.bar(t), body]


def _terminal(t: Theme, width: float) -> list[Child]:
    dice = t.dice
    make = dice.weighted({code.session: 5, code.editor: 3, code.panes: 2.5})

    def content(room: float) -> list[Child]:
        return [
            make is code.editor and dice.chance(0.6) and frames.tabs(t),
            make(t, room),
            make(t, room),
        ]

    body = _with_sides(t, width, content, 0.6 if make is code.editor else 0)
    return [dice.chance(0.5) and frames.title_bar(t), body, dice.chance(0.2) and frames.bar(t)]


def _chart(t: Theme, width: float) -> list[Child]:
    dice = t.dice
    t.backdrop = t.paper
    serif = f"font-family:'{dice.choice(families('serif'))}';font-style:italic;color:{t.soft}"
    title = div(
        f"font-size:{dice.uniform(1.15, 1.5)}em;font-weight:700;line-height:1.2",
        t.say.prose()[:-1],
        kind="heading",
    )
    notes = [
        div(f"font-size:.88em;color:{t.soft}", f"{word}: {t.say.prose()}")
        for word in ("Note", "Source")[dice.randrange(2) :]
    ]
    columns = 2 if width > 46 and dice.chance(0.4) else 1
    plots = [
        down(0.4, columns > 1 and _title(t), charts.chart(t, width / columns - 2), kind="panel")
        for _ in range(columns)
    ]
    parts = [
        title,
        dice.chance(0.7) and div(serif, f"% {t.say.prose()[:-1].lower()}"),
        grid(columns, 1, plots),
        down(0, notes),
    ]
    return [down(0.6, parts, style="padding:.6em;flex:none", id="fit")]


def _document(t: Theme, width: float) -> list[Child]:
    dice = t.dice
    t.font = dice.choice(families(dice.weighted({"serif": 4, "sans": 5, "mono": 0.5})))
    columns = dice.one(1, 1, 2, 3) if width > 48 else 1
    room = width / columns - 4
    bodies = [
        down(1, [dice.weighted(_DOCUMENT)(t, room) for _ in range(6)], kind="panel")
        for _ in range(columns)
    ]
    parts = [dice.chance(0.7) and t.heading(0), grid(columns, dice.uniform(1.3, 3.5), bodies)]
    return [
        dice.chance(0.4) and frames.bar(t),
        down(1, parts, style=f"padding:{dice.uniform(1, 3)}em"),
    ]


def _settings(t: Theme, width: float) -> list[Child]:
    widgets: _Weights = {
        settings.tall_fields: 5,
        settings.switch_rows: 6,
        settings.colours: 0.8,
        forms.options: 3,
        forms.details: 2,
    }
    t.room, t.leading = t.dice.uniform(0.4, 1.7), t.dice.uniform(1.2, 1.7)
    body = _with_sides(t, width, lambda room: _widgets(t, room, widgets, 4), 0.4)
    return [t.dice.chance(0.4) and frames.bar(t), body, *_overlays(t, width)]


def _controls(t: Theme, width: float) -> list[Child]:
    """Each panel has a look of its own, so that one screen shows many."""
    dice, columns = t.dice, int(width / 26)
    widgets: _Weights = {
        forms.options: 6,
        settings.switch_rows: 5,
        forms.preferences: 2,
        settings.colours: 1,
        frames.tabs: 0.5,
    }

    def panel() -> Html:
        own = Theme(dice, None, t.size, is_dark=dice.chance(0.25))
        look = f"font-family:'{own.font}';color:{own.ink};background:{own.paper};"
        look += f"color-scheme:{'dark' if own.is_dark else 'light'};accent-color:{own.accent};"
        content = dice.weighted(widgets)(own, width / columns - 2)
        return div(f"{look}padding:.8em;height:9.5em;overflow:hidden", content, kind="panel")

    return [grid(columns, 0, [panel() for _ in range(6 * columns)])]


def _board(t: Theme, width: float) -> list[Child]:
    def content(room: float) -> list[Child]:
        widgets = dice.one(
            {panels.statistics: 7, panels.plots: 2}, {panels.cards: 4, panels.statistics: 2}
        )
        return [
            [dice.chance(0.15) and t.heading(), dice.weighted(widgets)(t, room)] for _ in range(6)
        ]

    dice = t.dice
    t.backdrop, t.room = dice.one(t.backdrop, "#111217" if t.is_dark else "#f4f5f5"), t.room * 0.7
    return [dice.chance(0.6) and frames.bar(t), _with_sides(t, width, content, 0.25)]


def _monitor(t: Theme, width: float) -> list[Child]:
    return [
        t.dice.chance(0.3) and frames.title_bar(t),
        div("padding:.5em", code.dashboard(t, width)),
    ]


def _diagram(t: Theme, width: float) -> list[Child]:
    dice = t.dice
    svg = (dice.chance(0.2) and graphviz.markup(dice)) or composed.markup(dice, t.font)
    return [Html(f'<div id=fit style="width:max-content;line-height:0">{svg}</div>')]


GENRES = {
    "diagram": Genre(_diagram, (70, 70), (70, 70), (14,), 0),
    "listing": Genre(listings.listing, (70, 90), (44, 52), (11, 12, 13, 14, 15), 0.5),
    "controls": Genre(_controls, (56, 90), (48, 57), (12, 13, 14, 15), 0),
    "settings": Genre(_settings, (26, 84), (26, 54), (13, 14, 15, 16), 0.25),
    "board": Genre(_board, (46, 125), (24, 58), (12, 13, 14), 0.55),
    "monitor": Genre(_monitor, (64, 110), (22, 44), (12, 13, 14), 0.85),
    "web": Genre(_web, (34, 104), (24, 58), (12, 13, 14, 14, 15, 16), 0.22),
    "desktop": Genre(_desktop, (30, 84), (24, 52), (11, 12, 12, 13, 14), 0.22),
    "phone": Genre(_phone, (21, 27), (34, 50), (15, 16, 17), 0.35),
    "dashboard": Genre(_dashboard, (50, 115), (22, 56), (12, 13, 14), 0.55),
    "terminal": Genre(_terminal, (38, 92), (14, 44), (12, 13, 14, 16), 0.7),
    "chart": Genre(_chart, (19, 56), (70, 70), (11, 12, 12, 13, 15), 0.05),
    "specimen": Genre(specimens.specimen, (70, 90), (44, 52), (11, 12, 13, 14, 15), 0.3),
    "document": Genre(_document, (30, 84), (30, 64), (12, 14, 15, 16), 0.06),
}
_GENRE_OF_KIT = {
    "onsen": "phone",
    "windows-7": "desktop",
    "windows-xp": "desktop",
    "windows-98": "desktop",
}


def pictures(camera: Camera, source: Source, numbers: list[int]) -> Iterator[tuple[bytes, str]]:
    sheets: Sequence[Path | None] = (
        sorted(unpacked(source).glob(source.files)) if source.files else [None]
    )
    genre = GENRES.get(source.name) or GENRES[_GENRE_OF_KIT.get(source.name, "web")]
    shown: Path | Literal[False] | None = False
    for number in numbers:
        if shown != (sheet := sheets[number // _PICTURES_TO_A_SHEET % len(sheets)]):
            link = f'<link rel=stylesheet href="{sheet.absolute().as_uri()}">' if sheet else ""
            page = PACKAGES / f"{source.name}-{numbers[0]}.html"
            page.write_text(
                f"<!doctype html><meta charset=utf-8>{link}<style>"
                f"{_BASE}{font_faces()}</style><html data-theme=light><body class=light>"
            )
            camera.page.goto(page.absolute().as_uri())
            page.unlink()
            shown = sheet
        yield _picture(camera, genre, KITS.get(source.name), Dice(f"{source.name} {number}"))


def _picture(camera: Camera, genre: Genre, kit: Kit | None, dice: Dice) -> tuple[bytes, str]:
    size, width, height = (
        dice.choice(genre.sizes),
        dice.randint(*genre.widths),
        dice.randint(*genre.heights),
    )
    t = Theme(dice, kit, size, is_dark=not kit and dice.chance(genre.dark))
    parts = genre.compose(t, width)
    look = (
        f"font:{size}px/{t.leading} '{t.font}';"
        f"color-scheme:{'dark' if t.is_dark else 'light'};accent-color:{t.accent};"
    )
    look += "" if kit and "btn-sm" in kit.button else f"color:{t.ink};background:{t.backdrop};"
    scale = (
        dice.one(1.5, 2, 2.5)
        if genre.compose is _phone
        else dice.one(1, 1, 1, 1.25, 1.5, 2 if width < 60 else 1)
    )
    scale = dice.one(1, 1, 1, 1.25) if genre.compose is specimens.specimen else scale
    camera.set_screen(round(width * size), round(height * size), scale)
    screen = down(0, parts, style=f"{look}height:100vh;overflow:hidden")
    camera.page.evaluate("(html) => { document.body.innerHTML = html; }", screen)
    camera.settle()
    if genre.compose in (_chart, _diagram):
        wide, tall = camera.page.evaluate("[fit.offsetWidth, fit.offsetHeight]")
        camera.set_screen(wide, tall, scale)
    return camera.take(is_composed=True)
