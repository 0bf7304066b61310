"""What stands around a screen's content: windows, bars, tabs, side panels, menus and dialogs."""

from training.render.composed.markup import NOWRAP, SPRING, Child, Html, Maker, across, div, down
from training.render.composed.theme import Theme


def _shape(path: str, colour: str = "currentColor", fill: str = "none", size: float = 0.85) -> Html:
    style = f"width:{size}em;height:{size}em;flex:none;overflow:visible"
    return Html(
        f'<svg viewBox="0 0 12 12" style="{style}"><path '
        f'd="{path}" fill="{fill}" stroke="{colour}"/></svg>'
    )


_SQUARE, _CIRCLE = "M.5 .5H11.5V11.5H.5Z", "M.5 6a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0"
_CLOSE = "M.5 .5 11.5 11.5M11.5 .5 .5 11.5"


def _close(size: float = 0.85) -> Html:
    return div("display:flex", _shape(_CLOSE, size=size), data_mark="cross")


def title_bar(t: Theme) -> Html:
    dice, title = t.dice, div(NOWRAP, t.say.option())
    frame = f"padding:.45em .8em;flex:none;background:{dice.one(t.paper, t.stripe, t.line)};"
    system = dice.weighted({"windows": 5, "mac": 3, "linux": 2})
    if system == "mac":
        colours = dice.one(
            ("#f55", "#fb3", "#2c4"), ("#f55", "#ccc", "#ccc"), ("#ddd",) * 3, ("#eee",) * 3
        )
        lights = [_shape(_CIRCLE, "#0003", colour, 0.95) for colour in colours]
        return across(0.6, lights, SPRING, title, SPRING, style=frame, kind="panel")
    restore = "M.5 3.5H8.5V11.5H.5ZM3.5 3.5V.5H11.5V8.5H8.5"
    signs = [_shape("M0 6.5H12"), _shape(dice.one(_SQUARE, _SQUARE, restore)), _close()][
        dice.one(0, 0, 0, 2) :
    ]
    if system == "linux":
        disc = f"padding:.35em;border-radius:{dice.one('50%', '3px')};display:flex;font-size:.75em;"
        signs = [
            div(disc + dice.one(f"border:1px solid {t.soft}", "background:#8884"), sign)
            for sign in signs
        ]
        return across(
            0.6,
            dice.chance(0.4) and t.icon(),
            SPRING,
            title,
            SPRING,
            signs,
            style=frame,
            kind="panel",
        )
    return across(
        0.5,
        dice.chance(0.8) and t.icon(),
        title,
        SPRING,
        across(2.8, signs),
        style=frame,
        kind="panel",
    )


def bar(t: Theme) -> Html:
    """Of menus, tools, links or states."""
    dice = t.dice
    makers: dict[Maker, float] = dice.one(
        {lambda: div(NOWRAP, t.say.word()): 1},
        {t.icon: 6, t.button: 1, lambda: t.field(None, "width:9em;"): 0.6},
        {lambda: across(0.4, t.icon(), div(NOWRAP, t.say.name())): 1},
        {
            lambda: down(
                0.2,
                t.icon("font-size:1.7em"),
                div(NOWRAP, t.say.word()),
                style="align-items:center",
            ): 1
        },
        {
            lambda: div(NOWRAP, t.say.name()): 3,
            t.icon: 2,
            lambda: div(NOWRAP, f"{t.say.word()}: {t.say.figure()}"): 2,
        },
    )
    items = [dice.weighted(makers)() for _ in range(dice.randint(2, 9))]
    items.insert(dice.randint(1, 12), SPRING)
    look = dice.one(
        "",
        f"background:{t.stripe};",
        f"border-bottom:1px solid {t.line};",
        "background:#234;color:#eee;",
        f"background:{t.accent};color:#fff;",
    )
    frame = f"padding:{t.room * 0.8}em 1em;overflow:hidden;flex:none;{look}"
    return across(dice.uniform(0.9, 2.4), items, style=frame, kind="panel")


def tabs(t: Theme, width: float = 0) -> Html:
    dice = t.dice
    count, is_boxed, has_icons, closes = (
        dice.randint(2, 6),
        dice.chance(0.45),
        dice.chance(0.3),
        dice.chance(0.15),
    )
    chosen, edge = dice.randrange(count), f"border:1px solid {t.line};" if is_boxed else ""

    def tab(number: int) -> Html:
        look = (
            f"background:{t.stripe}"
            if is_boxed
            else f"border-bottom:2px solid {t.accent};color:{t.accent}"
        )
        frame = (
            f"padding:{t.room * 0.5}em {0.5 + t.room * 0.7}em;"
            f"{edge}{look if number == chosen else ''}"
        )
        return across(
            0.4,
            has_icons and t.icon(),
            div(NOWRAP, t.say.name()),
            closes and _close(0.6),
            style=frame,
        )

    return across(
        0,
        list(map(tab, range(count))),
        style=f"border-bottom:1px solid {t.line};overflow:hidden;flex:none",
        kind="tabs",
    )


def _plain(text: str) -> Html:
    return div("", text)


def side_panel(t: Theme, width: float) -> Html:
    dice = t.dice
    is_tree, has_icons, counts = dice.chance(0.3), dice.chance(0.65), dice.one(0, 0, 0, 0.4)
    checks, boxed = dice.chance(0.08), dice.chance(0.4)
    chosen, depth, items = dice.randrange(8), 0, []
    for number in range(dice.randint(4, 26)):
        depth = min(max(depth + dice.one(-1, 0, 0, 0, 1), 0), 3) if is_tree else 0
        opener = (
            f"{_SQUARE}M3 6H9{dice.one('', 'M6 3V9')}"
            if boxed
            else dice.one("M4 1 9 6 4 11", "M1 4 6 9 11 4")
        )
        label = div(
            NOWRAP,
            dice.one(
                t.say.name, t.say.name, t.say.word, t.say.identifier if is_tree else t.say.name
            )(),
        )
        lead = [
            is_tree and _shape(opener if dice.chance(0.5) else "", size=0.72),
            checks and t.control("check", label),
            has_icons and t.icon(),
        ]
        tail = dice.chance(counts) and dice.one(t.badge, _plain)(str(dice.randint(1, 99)))
        look = (
            dice.one(f"background:{t.accent};color:#fff", "background:#8883")
            if number == chosen
            else ""
        )
        frame = (
            f"padding:{t.room * (0.25 if is_tree else 0.75)}em "
            f".8em;padding-left:{0.8 + depth * 1.2}em;{look}"
        )
        if not is_tree and dice.chance(0.1):
            items.append(
                div(
                    f"{frame};font-size:.8em;font-weight:700;text-transform:uppercase;margin-top:1em",
                    t.say.word(),
                )
            )
        items.append(across(0.5, lead, label, SPRING, tail, style=frame, kind="row"))
    look = dice.weighted(
        {
            f"border-right:1px solid {t.line}": 3,
            f"background:{t.stripe}": 3,
            "background:#223;color:#ccd": 2,
            f"border:1px solid {t.line};margin:.6em": 1.5,
            "": 1.5,
        }
    )
    return div(
        f"width:{width}em;flex:none;overflow:hidden;padding-top:{dice.random()}em;{look}",
        items,
        kind="panel",
    )


def menu(t: Theme) -> Html:
    dice, items = t.dice, []
    has_icons, keys = dice.chance(0.6), dice.one(0, 0.5, 0.8)
    for _ in range(dice.randint(3, 13)):
        label = div(NOWRAP, t.say.name() + dice.one("", "", "", "..."), kind="label")
        lead = has_icons and dice.chance(0.7) and t.icon()
        if dice.chance(0.07):
            lead = t.control("check", label)
        key = f"{dice.one('Ctrl+', 'Ctrl+Shift+', 'Alt+')}{dice.one(*'ACDEFNOPQSVXZ')}"
        shortcut = dice.chance(keys) and div(
            f"margin-left:2em;{NOWRAP}", key, kind="value", of=label
        )
        rule = f"border-top:1px solid {t.line};" if dice.chance(0.2) else ""
        items.append(
            across(
                0.5,
                across(0, lead, style="min-width:1.4em"),
                label,
                SPRING,
                shortcut,
                style=f"padding:{0.1 + t.room * 0.35}em .8em;{rule}",
                kind="row",
            )
        )
    place = f"position:fixed;left:{dice.randint(1, 65)}%;top:{dice.randint(4, 40)}%;z-index:9;"
    return div(
        f"{place}background:{t.paper};border:1px solid {t.line};box-shadow:1px 3px 8px #0005",
        items,
        kind="panel",
    )


def dialog(t: Theme, width: float, content: Child) -> Html:
    dice = t.dice
    is_dimmed = dice.chance(0.7)
    top = (
        across(1, t.heading(), SPRING, _close(), style="padding:1em 1em 0")
        if is_dimmed
        else title_bar(t)
    )
    frame = (
        f"width:{width}em;max-height:92%;overflow:hidden;background:{t.paper};"
        f"border-radius:{t.radius}px;box-shadow:0 2px 14px #0007"
    )
    window = div(frame, top, down(0.4 + t.room, content, style="padding:1em"), kind="panel")
    veil = f"background:rgba(0,0,0,{dice.uniform(0.25, 0.65)});" if is_dimmed else ""
    return div(
        f"position:fixed;inset:0;display:flex;align-items:center;justify-content:center;z-index:8;{veil}",
        window,
    )


def phone_bars(t: Theme) -> list[Html]:
    dice = t.dice
    look = dice.one("", f"background:{t.accent};color:#fff", f"background:{t.stripe}")
    status = across(
        0.4,
        div("", f"{dice.randint(1, 23)}:{dice.randint(10, 59)}"),
        SPRING,
        [t.glyph() for _ in range(3)],
        style="font-size:.8em;padding:.3em 1em",
    )
    top = across(
        1.4,
        t.glyph(),
        div(f"font-size:1.25em;{NOWRAP}", t.say.name(), kind="heading"),
        SPRING,
        t.glyph(),
        style="padding:.8em 1em",
    )
    return [div(f"flex:none;{look}", status, top, kind="panel")]


def phone_buttons(t: Theme) -> Html:
    """Android's back, home and recent, two of which look like controls."""
    shapes = [_shape(path, t.soft, size=1) for path in ("M11 .5V11.5L1 6Z", _CIRCLE, _SQUARE)]
    return across(
        0,
        shapes,
        style=f"justify-content:space-evenly;padding:.9em;flex:none;background:{t.stripe}",
    )
