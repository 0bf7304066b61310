"""Tables, and the tiles of dashboards."""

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

_ROOM_IN_A_GAUGE = 11  # ems of its height, for a figure at full size


def table(t: Theme, width: float) -> Html:
    dice = t.dice
    count = max(min(dice.randint(2, 9), int(width / dice.uniform(7, 12))), 2)
    makers = [_column(t, number) for number in range(count)]
    if dice.chance(0.22):
        makers.insert(0, lambda: t.control("check", None, dice.chance(0.25)))
    classes = t.kit.table if t.kit and t.kit.table and dice.chance(0.7) else ""
    rules = dice.weighted({"rows": 5, "grid": 3, "none": 2, "head": 2, "columns": 0.6})
    edge, is_striped = f"1px solid {t.line}", dice.chance(0.3)
    padding = f"padding:{dice.uniform(0.05, 0.3 + t.room * 0.8)}em {dice.uniform(0.45, 1.3)}em;"
    borders = {
        "rows": f"border-bottom:{edge};",
        "grid": f"border:{edge};",
        "columns": f"border-right:{edge};",
    }
    own = "" if classes else padding + borders.get(rules, "")
    own += f"vertical-align:{dice.one('middle', 'middle', 'top')};" + dice.one(NOWRAP, "", "")
    sides = [
        f"text-align:{dice.one('left', 'left', 'left', 'left', 'right', 'center')};" for _ in makers
    ]
    head = dice.one(
        "font-weight:700;",
        "font-weight:700;",
        f"font-weight:400;color:{t.soft};",
        "font-weight:400;",
    )
    head += dice.one("", "", "text-transform:uppercase;font-size:.85em;") + dice.one(
        "", f"background:{t.stripe};"
    )
    head += f"border-bottom:{edge};" if rules != "none" else ""
    centred, sorts = dice.one("", "", "", "text-align:center;"), dice.chance(0.2)
    gaps = [dice.one(0, 0, 0, 0, 0.3, 0.8) if number > 1 else 0 for number in range(len(makers))]
    selected = dice.randrange(20)

    def title(number: int) -> Child:
        if number < len(makers) - count:
            return [dice.chance(0.7) and t.control("check", None, False)]
        return [dice.one(t.say.word, t.say.name)(), sorts and [" ", t.glyph("", "font-size:.8em")]]

    def row(number: int) -> Html:
        cells = [
            h("td", own + side, None if dice.chance(gap) else make())
            for make, side, gap in zip(makers, sides, gaps, strict=True)
        ]
        if number == selected:
            return h("tr", f"background:{t.accent};color:#fff", cells)
        return h("tr", f"background:{t.stripe}" if is_striped and number % 2 else "", cells)

    heads = [h("th", own + side + head + centred, title(n)) for n, side in enumerate(sides)]
    rows = [row(number) for number in range(dice.one(1, 2, 3, 4, 5, 6, 8, 10, 14))]
    top = (dice.chance(0.88) or len(rows) < 3) and h("thead", "", h("tr", "", heads))
    style = (
        "border-collapse:collapse;font-size:inherit;"
        f"color:inherit;width:{dice.one('100%', '100%', 'auto')}"
    )
    return div(
        "overflow:hidden;flex:none",
        h("table", style, top, h("tbody", "", rows), class_=classes),
    )


def _column(t: Theme, number: int) -> Maker:
    dice, plain, sort = t.dice, t.say.column(), t.dice.one("check", "switch")
    return dice.weighted(
        {
            plain: 14,
            lambda: h("span", f"color:{t.accent}", plain()): 2,
            lambda: across(0.4, t.icon(), div("", plain())): 1 if number else 5,
            lambda: across(0.4, t.swatch("50%"), div("", plain())): 0.8,
            lambda: t.badge(t.say.word()): 1.2,
            lambda: div("white-space:normal;min-width:9em", t.say.option()): 2,
            lambda: div("white-space:normal;min-width:12em", t.say.prose()): 1.5,
            lambda: [div("", plain()), div(f"color:{t.soft};font-size:.85em", t.say.value())]: 1,
            lambda: t.verdict(dice.chance(0.6)): 1 if number else 0,
            lambda: t.control(sort, None): 0.7 if number else 0,
            lambda: across(0.7, t.icon(), t.icon()): 0.8 if number > 2 else 0,
            t.button: 0.5 if number > 2 else 0,
        }
    )


def tiles(t: Theme, width: float) -> Html:
    dice = t.dice
    columns = max(min(dice.randint(2, 8), int(width / dice.uniform(8, 15))), 1)
    layout = dice.weighted({"title": 6, "figure": 3, "panel": 5, "gauge": 2.5})
    centred = dice.one("", "text-align:center;")
    size, weight = min(dice.uniform(1.25, 3.4), max(width / columns / 5.5, 1.3)), dice.one(400, 700)
    look = dice.one(
        "", f"color:{t.soft};", "font-size:.85em;text-transform:uppercase;", "font-weight:700;"
    )
    has_icon, has_change, is_filled = dice.chance(0.3), dice.chance(0.3), dice.chance(0.2)
    is_bare, height = dice.chance(0.2), dice.uniform(2.6, 8)

    def tile() -> Html:
        title = div(
            look + centred, dice.one(t.say.name, t.say.name, t.say.option)()[:34], kind="label"
        )
        text = t.say.figure() if dice.chance(0.85) else t.say.value()[:10]
        colour = "" if is_filled else dice.one("", f"color:{t.colour()};")
        style = f"font-size:{size}em;font-weight:{weight};line-height:1.15;{NOWRAP}{colour}"
        figure = div(style + centred, text, kind="value", of=title)
        change = has_change and div(
            f"font-size:.85em;color:{t.soft};{centred}",
            f"{t.say.figure('%')} {t.say.name().lower()}",
        )
        parts: Child
        if layout == "gauge":
            figure = div(f"{style}font-size:{min(size, 1.8)}em", text, kind="value", of=title)
            parts = [title, gauge(t, figure, max(height, 5))][
                :: 1 if weight == 400 or has_icon else -1
            ]
        elif layout == "panel":
            parts = [
                title,
                div(f"height:{max(height, size * 1.2)}em;display:grid;place-items:center", figure),
            ]
        else:
            parts = [title, figure, change] if layout == "title" else [figure, title, change]
            if has_icon:
                parts = [across(1, down(t.room * 0.4, parts), SPRING, t.icon("font-size:2em"))]
        fill = f"background:{t.colour()};color:#fff" if is_filled else ""
        return (
            down(t.room * 0.4, parts, kind="panel")
            if is_bare
            else t.card(down(t.room * 0.4, parts), style=fill)
        )

    return grid(
        columns,
        0.3 + t.room,
        [tile() for _ in range(columns * dice.one(1, 1, 2))],
        style="flex:none",
    )


def gauge(t: Theme, figure: Html, height: float) -> Html:
    arc = 'd="M18 78A42 42 0 1 1 82 78" fill="none" pathLength="100"'
    thickness, share = t.dice.randint(5, 14), t.dice.randint(3, 100)
    drawing = Html(
        '<svg viewBox="0 0 100 90" style="height:100%;'
        f'position:absolute" stroke-width="{thickness}">'
        f'<path {arc} stroke="{t.line}"/><path {arc} '
        f'stroke="{t.colour()}" stroke-dasharray="{share} 100"/></svg>'
    )
    frame = f"position:relative;height:{height}em;display:grid;place-items:center"
    fitted = min(height / _ROOM_IN_A_GAUGE, 1)
    return div(frame, drawing, div(f"position:relative;padding-top:1em;zoom:{fitted:.2f}", figure))
