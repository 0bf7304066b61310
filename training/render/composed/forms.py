"""Fields, options, details and lists of preferences. `width` is the room that each has, in ems."""

from training.render.composed.markup import (
    NOWRAP,
    SPRING,
    Child,
    Html,
    Maker,
    across,
    div,
    down,
    grid,
    h,
)
from training.render.composed.theme import Theme


def form(t: Theme, width: float) -> Html:
    dice = t.dice
    side = (
        dice.weighted({"left": 3, "right": 2, "above": 4, "floating": 1}) if width > 22 else "above"
    )
    columns = dice.one(1, 1, 2, 3 if side == "above" else 2) if width > 48 else 1
    indent, notes = dice.uniform(8, min(17, width / columns / 2 + 3)), dice.one(0, 0, 0.3, 0.8)
    size = dice.one("", "", f"max-width:{dice.randint(10, 30)}em;")
    sort, middle = dice.one("check", "check", "switch"), dice.one("center", "baseline")

    def beside() -> Html:
        label = t.name(f"width:{indent}em;flex:none;text-align:{side}")
        roll = dice.random()
        if roll < 0.13:
            rest: list[Child] = [t.control(sort, label)]
        elif roll < 0.22:
            rest = [
                option(t, dice.one(sort, "radio"), t.say.name()) for _ in range(dice.randint(1, 3))
            ]
        elif roll < 0.3:
            rest = [div("", t.say.value(), kind="value", of=label)]
        elif roll < 0.38:
            second = t.name(NOWRAP)
            rest = [t.field(label), second, t.field(second, "width:6em;")]
        else:
            extras: dict[Maker, float] = {
                t.button: 1.5,
                t.icon: 1,
                lambda: div("", t.say.word().lower()): 1,
                str: 9,
            }
            extra = dice.weighted(extras)
            rest = [t.field(label, f"flex:1;{size}"), extra()]
        line = across(
            0.8,
            label,
            *rest,
            style=f"align-items:{'center' if roll < 0.22 else middle}",
            kind="row",
        )
        return down(0.2, line, dice.chance(notes) and t.note(f"margin-left:{indent + 1}em"))

    def above() -> Html:
        label = t.name()
        if dice.chance(0.12):
            return option(t, sort, t.say.option())
        if dice.chance(0.08):
            return down(0.3, label, across(1, t.control("switch", label)))
        if side == "floating":
            lift = (
                "position:absolute;top:-.75em;left:.5em;"
                f"font-size:.78em;padding:0 .3em;background:{t.paper}"
            )
            label = t.name(lift)
            frame = (
                f"border:1px solid {t.soft};border-radius:4px;padding:.8em;overflow:hidden;{NOWRAP}"
            )
            return div(
                "position:relative;margin-top:.5em",
                div(frame, t.say.value(), kind="value", of=label),
                label,
            )
        top = across(0.4, label, dice.chance(0.15) and t.glyph("frame"))
        line = across(
            0.6, t.field(label, f"flex:1;{size}"), dice.chance(0.12) and t.button(), kind="row"
        )
        note = dice.chance(notes) and t.note()
        parts = (top, note, line) if dice.chance(0.1) else (top, line, note)
        return down(0.1 + t.room * 0.35, *parts)

    make = beside if side in ("left", "right") else above
    items = [make() for _ in range(dice.randint(2, 7) * columns)]
    gap = t.room * (1 if make is beside else 1.3) + 0.2
    return grid(columns, gap, items, style="column-gap:2.5em;align-items:start", kind="fields")


def option(t: Theme, sort: str, text: str, is_on: bool | None = None) -> Html:
    label = div("", text)
    return across(0.2 + t.room * 0.5, t.control(sort, label, is_on), label, kind="option")


def options(t: Theme, width: float) -> Html:
    dice = t.dice
    sort = dice.weighted({"check": 5, "radio": 3, "switch": 3})
    layout = dice.weighted(
        {"before": 9, "after": 1.5, "far": 5 if sort == "switch" else 2, "inline": 1.5}
    )
    count, notes, indent = dice.randint(1, 7), dice.one(0, 0, 0.4, 1), dice.uniform(12, 22)
    chosen, has_icons = dice.randrange(count), dice.chance(0.12)
    rule = (
        f"border-bottom:1px solid {t.line};padding-bottom:{t.room}em;" if dice.chance(0.4) else ""
    )
    if layout == "inline":
        labels = [div(NOWRAP, t.say.name()) for _ in range(dice.randint(2, 4))]
        order = -1 if dice.chance(0.3) else 1
        pairs = [
            across(0.4, [t.control(sort, label), label][::order], kind="option") for label in labels
        ]
        return across(dice.uniform(1.4, 4), pairs, style="flex-wrap:wrap", kind="row")

    def entry(number: int) -> Html:
        colon = t.colon if layout == "after" else ""
        label = div(
            f"width:{indent}em;flex:none" if layout == "after" else "", t.say.option() + colon
        )
        control = t.control(sort, label, number == chosen if sort == "radio" else None)
        text = down(0.1, label, dice.chance(notes) and layout != "after" and t.note())
        if layout == "after":
            return across(1, label, control, kind="option")
        if layout == "far":
            state = dice.chance(0.1) and div("", dice.one("On", "Off"))
            return across(1, has_icons and t.icon(), text, SPRING, state, control, style=rule)
        tails: dict[Maker, float] = {str: 12, lambda: t.field(None, "width:7em;"): 1, t.icon: 1}
        tail = dice.weighted(tails)()
        style = (
            f"align-items:{'flex-start' if notes else 'center'};"
            f"margin-left:{dice.one(0, 0, 0, 0, 1.5)}em"
        )
        return across(0.2 + t.room * 0.5, control, has_icons and t.icon(), text, tail, style=style)

    columns = 2 if width > 44 and dice.chance(0.25) else 1
    title = dice.chance(0.5) and div(dice.one("font-weight:700", t.label), t.say.name() + t.colon)
    entries = [entry(number) for number in range(count * columns)]
    return down(t.room * 0.6, title, grid(columns, t.room * 0.8, entries, style="column-gap:3em"))


def details(t: Theme, width: float) -> Html:
    """Labels with values that cannot be edited."""
    dice = t.dice
    look = dice.one(
        "font-weight:700;",
        f"color:{t.soft};",
        f"color:{t.soft};font-size:.82em;text-transform:uppercase;",
        t.label,
    )

    def value(label: Html, style: str = "") -> Html:
        text = t.say.prose() if dice.chance(0.1) else t.say.value()
        shown = t.badge(text[:20]) if dice.chance(0.08) else text
        return div(f"overflow-wrap:anywhere;{style}", shown, kind="value", of=label)

    if dice.chance(0.4):
        columns, tight = max(min(dice.randint(1, 5), int(width / 12)), 1), dice.uniform(0, 0.5)
        labels = [
            div(look or "font-weight:700", t.say.name() + t.colon, kind="label")
            for _ in range(columns * dice.randint(1, 4))
        ]
        return grid(
            columns, tight + 0.7 + t.room, [down(tight, label, value(label)) for label in labels]
        )
    indent = dice.one(
        "",
        f"width:{dice.uniform(7, min(20, max(width / 2, 8)))}em;",
        f"width:{dice.randint(25, 45)}%;",
    )
    side, spread = (
        dice.one("left", "left", "right"),
        "flex:1;text-align:right" if dice.chance(0.2) else "",
    )
    rule = f"border-bottom:1px solid {t.line};" if dice.chance(0.4) else ""
    colon = t.colon if indent or spread else ":"

    def line() -> Html:
        label = div(
            f"{look}{indent}flex:none;text-align:{side}", t.say.name() + colon, kind="label"
        )
        frame = f"align-items:baseline;padding:{t.room * 0.45}em 0;{rule}"
        return across(1 if indent else 0.5, label, value(label, spread), style=frame, kind="row")

    columns = dice.one(1, 1, 2) if width > 44 else 1
    lists = [
        down(
            0,
            [line() for _ in range(dice.randint(2, 9))],
            kind="panel" if columns > 1 else "fields",
        )
        for _ in range(columns)
    ]
    return grid(columns, 3, lists)


def preferences(t: Theme, width: float) -> Html:
    """As on a phone: a title with its summary or value, and perhaps a control."""
    dice = t.dice
    has_icons, is_ios = dice.chance(0.35), dice.chance(0.3)
    sort, controlled = (
        dice.one("switch", "switch", "switch", "check", "check"),
        dice.one(0, 0.3, 0.5, 0.9),
    )
    frame = f"padding:{0.35 + t.room * 0.7}em 0;" + (
        f"border-bottom:1px solid {t.line}" if dice.chance(0.45) else ""
    )
    summary = f"color:{t.soft};font-size:{dice.uniform(0.76, 0.92)}em"

    def entry() -> Html:
        icon, title = has_icons and t.icon("font-size:1.4em"), div("", t.say.option(), kind="label")
        if dice.chance(0.1):
            return div(
                f"color:{t.accent};font-weight:700;font-size:.87em;padding-top:1em", t.say.name()
            )
        if dice.chance(controlled):
            title = div("", t.say.option())
            text = down(0.1, title, dice.chance(0.6) and div(summary, t.say.prose()))
            return across(1.2, icon, text, SPRING, t.control(sort, title), style=frame)
        if is_ios:
            shown = dice.chance(0.8) and div(
                f"color:{t.soft};{NOWRAP}", t.say.value()[:18], kind="value", of=title
            )
            return across(
                0.8,
                icon,
                title,
                SPRING,
                shown,
                t.glyph("", f"color:{t.soft}"),
                style=frame,
                kind="row",
            )
        said = dice.one(t.say.value, t.say.value, t.say.option, t.say.prose)()
        shown = dice.chance(0.85) and div(summary, said, kind="value", of=title)
        return across(1.2, icon, down(0.1, title, shown), style=frame)

    return down(0, [entry() for _ in range(dice.randint(4, 12))])


def entries(t: Theme, width: float) -> Html:
    """A list of messages, files or results."""
    dice, meta = t.dice, t.say.column()
    leads: list[Maker] = [t.icon, str, lambda: t.swatch("50%"), lambda: t.control("check", None)]
    lead = dice.choice(leads)
    has_second, weight = dice.chance(0.5), dice.one(400, 700)
    frame = f"padding:{t.room * 0.7}em 0;align-items:baseline;" + (
        f"border-bottom:1px solid {t.line}" if dice.chance(0.7) else ""
    )

    def entry() -> Html:
        top = across(
            1,
            div(f"font-weight:{weight}", t.say.option()),
            SPRING,
            div(f"color:{t.soft};{NOWRAP}", meta()),
            kind="row",
        )
        return across(
            0.8, lead(), down(0.15, top, has_second and t.note(), style="flex:1"), style=frame
        )

    return down(0, [entry() for _ in range(dice.randint(3, 8))])


def prose(t: Theme, width: float) -> Html:
    dice = t.dice

    def paragraph() -> Html:
        link = h(
            "span",
            f"color:{t.accent};text-decoration:{dice.one('none', 'underline')}",
            t.say.name(),
        )
        return div(
            "",
            t.say.prose(dice.randint(1, 4)),
            dice.chance(0.3) and [" ", link, " ", t.say.prose()],
        )

    def bullets() -> Html:
        marker = dice.one("•", "•", "-", "1.")
        items = [
            across(
                0.6,
                div("", f"{n + 1}." if marker == "1." else marker),
                div("", dice.one(t.say.option, t.say.prose)()),
                style="align-items:baseline",
                kind="row",
            )
            for n in range(dice.randint(2, 5))
        ]
        return down(dice.one(0, 0.3), items, style="margin-left:1em")

    def address() -> Html:
        return down(
            0,
            [
                div("", dice.one(t.say.name, t.say.value, t.say.option)())
                for _ in range(dice.randint(2, 5))
            ],
        )

    makers = {paragraph: 6, bullets: 2, t.heading: 1.5, address: 1.5}
    return down(
        dice.uniform(0.5, 1.3), [dice.weighted(makers)() for _ in range(dice.randint(1, 4))]
    )


def buttons(t: Theme, width: float) -> Html:
    side = t.dice.one("flex-start", "flex-end", "flex-end")
    return across(
        0.7, [t.button() for _ in range(t.dice.randint(1, 4))], style=f"justify-content:{side}"
    )
