"""Boards of monitoring panels, and grids of cards."""

from training.render.composed import charts, tables
from training.render.composed.markup import NOWRAP, SPRING, Html, Maker, across, div, down, grid
from training.render.composed.theme import Theme


def statistics(t: Theme, width: float) -> Html:
    """A row of panels of unequal width, each with its title above its value."""
    dice = t.dice
    shares = [
        dice.one(1, 1, 1, 2, 3) for _ in range(max(min(dice.randint(2, 8), int(width / 11)), 1))
    ]
    height, size = dice.uniform(2.2, 11), dice.one(1, 1.1, dice.uniform(1.2, 2), dice.uniform(2, 4))
    side, weight, is_gauge = (
        dice.one("left", "left", "center"),
        dice.one(400, 500, 700),
        dice.chance(0.3),
    )
    frame = (
        f"background:{t.paper};border:1px solid {dice.one(t.line, t.stripe, t.paper)};"
        "padding:.4em .6em;min-width:0;overflow:hidden"
    )
    has_unit = dice.chance(0.25)

    def panel(share: int) -> Html:
        title = div(f"text-align:{side};font-weight:{weight};{NOWRAP}", t.say.name(), kind="label")
        text = (
            t.say.figure()
            if is_gauge or dice.chance(0.6)
            else dice.one("No data", "N/A", t.say.value()[: 14 * share], t.say.word())
        )
        own = min(size, width * share / sum(shares) / (0.7 * len(text) + 1), height * 0.7)
        colour = dice.one("", f"color:{t.colour()}")
        figure = div(
            f"font-size:{max(own, 0.9)}em;line-height:1.1;{NOWRAP}{colour}",
            text,
            kind="value",
            of=title,
        )
        middle = down(
            0.1,
            figure,
            has_unit and div(f"font-size:.8em;color:{t.soft}", t.say.word().lower()),
            style="align-items:center",
        )
        fill = dice.weighted(
            {
                "": 6,
                f"background:{t.colour()}": 1,
                f"background:linear-gradient(transparent 75%,{t.stripe} 75%)": 1,
            }
        )
        body = div(f"height:{height}em;display:grid;place-items:center;{fill}", middle)
        return down(
            0.3,
            title,
            tables.gauge(t, middle, max(height, 6)) if is_gauge else body,
            style=f"flex:{share};{frame}",
            kind="panel",
        )

    return across(
        dice.uniform(0.3, 0.8), list(map(panel, shares)), style="align-items:stretch;flex:none"
    )


def plots(t: Theme, width: float) -> Html:
    """Each with a legend that is a table."""
    dice, count = t.dice, max(min(t.dice.randint(1, 3), int(width / 26)), 1)

    def legend() -> Html:
        value = t.say.column()
        lines = [
            across(
                1,
                t.swatch(),
                div(NOWRAP, t.say.name()),
                SPRING,
                div("", t.say.figure()),
                dice.chance(0.5) and div(NOWRAP, value()[:9]),
                kind="row",
            )
            for _ in range(dice.randint(1, 4))
        ]
        return down(0.1, lines, style="font-size:.88em")

    return grid(
        count,
        0.5,
        [
            t.card(
                div("font-weight:700", t.say.name()),
                charts.time_series(t, width / count - 3),
                legend(),
            )
            for _ in range(count)
        ],
        style="flex:none",
    )


def cards(t: Theme, width: float) -> Html:
    """All of one pattern, so that their lines are level with their neighbours'."""
    dice = t.dice
    columns = max(min(dice.randint(2, 5), int(width / dice.uniform(13, 24))), 1)
    state, detail = t.say.column(), t.say.column()

    def pair() -> Html:
        label = div(f"color:{t.soft}", t.say.name()[:16] + t.colon, kind="label")
        return across(
            1, label, SPRING, div(NOWRAP, detail()[:14], kind="value", of=label), kind="row"
        )

    def title() -> Html:
        return div("font-weight:700", t.say.name())

    tops: list[Maker] = [
        lambda: across(0.6, title(), SPRING, t.badge(state()[:10]), kind="row"),
        lambda: across(
            0.8,
            t.icon("font-size:2em"),
            down(0, title(), div(f"color:{t.soft};font-size:.88em", detail())),
            SPRING,
            t.icon(),
        ),
        lambda: across(0.8, t.icon("font-size:1.6em"), title(), SPRING, t.button(), kind="row"),
        title,
    ]
    others: list[Maker] = [
        t.note, pair, pair,
        lambda: div(f"color:{t.soft}", detail()),
        lambda: div(f"height:1.6em;background:repeating-linear-gradient(90deg,{t.colour()} "
        "0 4px,transparent 4px 6px)"),
        lambda: across(
            1, div("", detail()[:12]), SPRING, div("", t.say.figure()),
            style=f"font-size:.82em;color:{t.soft}", kind="row",
        ),
    ]  # fmt: skip
    pattern = [dice.choice(tops), *dice.choices(others, k=dice.randint(1, 4))]
    own = [t.card([make() for make in pattern]) for _ in range(columns * dice.randint(1, 3))]
    return grid(columns, 0.4 + t.room, own, style="flex:none")
