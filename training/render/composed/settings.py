"""Roomy pages of settings: tall fields, help beside labels, and switches that name their state."""

from training.render.composed.markup import NOWRAP, SPRING, Html, Maker, across, div, down, grid
from training.render.composed.theme import Theme


def _help(t: Theme) -> Html:
    disc = (
        "width:1.3em;height:1.3em;border-radius:50%;"
        f"background:{t.stripe};display:grid;place-items:center;flex:none"
    )
    return t.dice.one(t.glyph("frame"), div(disc, t.glyph("", "font-size:.7em")))


def tall_fields(t: Theme, width: float) -> Html:
    dice = t.dice
    gap, padding, helps = dice.uniform(0.2, 1.3), dice.uniform(0.3, 1.1), dice.one(0, 0.3, 0.9)
    look = dice.one(
        f"border:{dice.one(1, 1, 2)}px solid {t.line}",
        f"background:{t.stripe}",
        f"border-bottom:1px solid {t.soft};background:{t.stripe}",
    )
    notes, ink = dice.one(0, 0, 0.5), dice.one(t.ink, t.soft)
    values: list[Maker] = [t.say.value, t.say.value, t.say.figure, str]

    def field() -> Html:
        label = div(t.label, dice.one(t.say.name, t.say.option)() + t.colon, kind="label")
        is_long = dice.chance(0.15)
        said = dice.one(t.say.prose, t.say.option)() if is_long else dice.choice(values)()
        frame = f"{look};border-radius:{t.radius}px;padding:{padding}em .8em;color:{ink};"
        frame += (
            f"min-height:{dice.uniform(4, 7)}em"
            if is_long
            else f"min-height:{2 * padding + t.leading}em;overflow:hidden;{NOWRAP}"
        )
        top = across(
            0.5, dice.chance(0.1) and div("color:#d33", "*"), label, dice.chance(helps) and _help(t)
        )
        return down(
            gap, top, div(frame, said, kind="value", of=label), dice.chance(notes) and t.note()
        )

    columns = dice.one(1, 1, 2) if width > 40 else 1
    return grid(
        columns,
        gap + dice.uniform(0.6, 1.6),
        [field() for _ in range(dice.randint(2, 5) * columns)],
    )


def switch_rows(t: Theme, width: float) -> Html:
    dice = t.dice
    sort, states = (
        dice.weighted({"switch": 6, "check": 4}),
        dice.one(None, None, ("On", "Off"), ("Enabled", "Disabled"), ("Yes", "No")),
    )
    layout, helps, look = (
        dice.weighted({"beside": 5, "far": 4, "under": 2}),
        dice.one(0, 0, 0.7),
        dice.randrange(2),
    )
    indent, notes = dice.uniform(9, max(min(24, width / 2), 10)), dice.one(0, 0, 0.6)
    frame = dice.one(
        "",
        f"border-bottom:1px solid {t.line};",
        f"border:1px solid {t.line};background:{t.stripe};margin-bottom:3px;",
    )
    frame += f"padding:{t.room * 0.7}em .6em"

    def entry() -> Html:
        label, is_on = (
            div(t.label, dice.one(t.say.name, t.say.option)() + t.colon, kind="label"),
            dice.chance(0.5),
        )
        control = t.control(sort, label, is_on)
        state = sort == "switch" and states and div("", states[0 if is_on else 1])
        named = [label, dice.chance(helps) and _help(t)][:: 1 if look else -1]
        if dice.chance(0.25):
            control, state = t.field(label, "width:12em;"), None
        if layout == "under":
            return down(0.5, across(0.4, named), across(0.7, control, state), style=frame)
        if layout == "far":
            return across(
                0.8,
                down(0.1, across(0.4, named), dice.chance(notes) and t.note()),
                SPRING,
                state,
                control,
                style=frame,
            )
        return across(
            0.8,
            across(0.4, named, style=f"width:{indent}em;flex:none"),
            control,
            state,
            style=frame,
            kind="row",
        )

    return down(0, [entry() for _ in range(dice.randint(3, 8))])


def colours(t: Theme, width: float) -> Html:
    """Squares and discs of a control's size, which are none: colours to choose, or of a series."""
    dice = t.dice
    rounding, side = dice.one(0, "2px", "50%"), dice.uniform(0.9, 1.4)
    edge = dice.one("", "border:1px solid #444;", f"outline:1px solid {t.line};outline-offset:1px;")

    wide = dice.uniform(1.4, 2.5) if "outline" in edge else 1  # a square one is a check box in KDE

    def patch() -> Html:
        fill = dice.one(t.colour(), t.colour(), t.colour(), "#111", "#666", "#aaa")
        return div(
            f"width:{wide * side}em;height:{side}em;flex:none;"
            f"border-radius:{rounding};{edge}background:{fill}"
        )

    count, order = dice.one(1, 1, 3), dice.one(1, 1, -1)
    lines = [
        across(
            0.6,
            [across(1, [patch() for _ in range(count)]), div("min-width:11em", t.say.name())][
                ::order
            ],
        )
        for _ in range(dice.randint(2, 6))
    ]
    return down(t.room * 0.6, lines)
