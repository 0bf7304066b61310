"""Terminals, editors and diffs."""

from training.render.composed.markup import Child, Html, across, div, down, grid, h
from training.render.composed.theme import Theme


def _listing(t: Theme, *children: Child, style: str = "") -> Html:
    own = (
        f"font-family:'{t.mono}';white-space:pre;line-height:{1.1 + t.room * 0.35};overflow:hidden;"
    )
    return div(own + style, *children, kind="code")


def _coloured(t: Theme, text: str) -> list[str]:
    return [
        h("span", f"color:{t.colour()}", f"{word} ") if t.dice.chance(0.2) else f"{word} "
        for word in text.split(" ")
    ]


def _columns(t: Theme, width: float) -> list[Html]:
    dice = t.dice
    makers = [t.say.column() for _ in range(max(min(dice.randint(2, 8), int(width / 9)), 2))]
    rows = [[t.say.word().upper() for _ in makers]] if dice.chance(0.75) else []
    rows += ([make()[:26] for make in makers] for _ in range(dice.randint(2, 10)))
    sizes = [max(map(len, column)) for column in zip(*rows, strict=True)]
    gap, sides = (
        dice.one(" ", "  ", "   ", "   ", " | ", " │ "),
        [dice.one(*"<<<>") for _ in makers],
    )
    return [
        div(
            "",
            gap.join(
                f"{cell:{side}{size}}" for cell, side, size in zip(row, sides, sizes, strict=True)
            ),
        )
        for row in rows
    ]


def _settings(t: Theme, width: float) -> list[Html]:
    indent, sign = t.dice.one(0, 18, 26), t.dice.one(":", ":", " =", "")
    return [
        div("", f"{t.say.name() + sign:{indent}} {t.say.value()}")
        for _ in range(t.dice.randint(2, 8))
    ]


def _log(t: Theme, width: float) -> list[Html]:
    dice, stamp = t.dice, t.say.column()
    lines = (
        f"{stamp()} {dice.one('INFO ', 'WARN ', 'ERROR')} {t.say.prose()}"
        for _ in range(dice.randint(2, 7))
    )
    return [div("", _coloured(t, line)) for line in lines]


def _source(t: Theme, width: float) -> list[Html]:
    lines, depth = [], 0
    for _ in range(t.dice.randint(3, 14)):
        depth = max(depth + t.dice.one(-1, 0, 0, 1), 0)
        text = " " if t.dice.chance(0.12) else "    " * depth + t.say.code()
        lines.append(div("", _coloured(t, text)))
    return lines


def session(t: Theme, width: float) -> Html:
    dice, lines = t.dice, list[Child]()
    prompt = dice.one("$", f"{t.say.word().lower()}@host:~$", "PS C:\\>", ">>>", "#")
    for _ in range(dice.randint(1, 4)):
        lines.append(div("", _coloured(t, f"{prompt} {t.say.word().lower()} {t.say.identifier()}")))
        lines += dice.weighted({_columns: 5, _settings: 3, _log: 3, _source: 2})(t, width)
        lines.append(dice.chance(0.3) and div("", " "))
    return _listing(t, lines)


def editor(t: Theme, width: float) -> Html:
    dice = t.dice
    first, is_diff = dice.randint(1, 300), dice.chance(0.3)
    gutter = f"color:{t.soft};width:2.6em;flex:none;text-align:right;padding-right:.6em;"
    gutter += dice.one("", f"border-right:1px solid {t.line}", f"background:{t.stripe}")
    rows = []
    for number, line in enumerate(_source(t, width) + _source(t, width), first):
        sign = dice.one("+", "-", " ", " ") if is_diff else ""
        tint = {"+": "background:#2a43", "-": "background:#d333"}.get(sign, "")
        numbers = [div(gutter, str(number + n)) for n in range(2 if is_diff and first % 2 else 1)]
        rows.append(
            across(0.6, first % 5 and numbers, sign and div("", sign), line, style=tint, kind="row")
        )
    return _listing(t, rows)


def snippet(t: Theme, width: float) -> Html:
    lines = t.dice.one(_source, _log, _settings)(t, width)
    return _listing(t, lines, style=f"background:{t.stripe};padding:.7em;flex:none")


def panes(t: Theme, width: float) -> Html:
    """A terminal's or an editor's, side by side."""
    dice, count = t.dice, t.dice.one(2, 2, 3)
    frame = dice.one(
        f"border:1px solid {t.soft}",
        f"border-right:1px solid {t.soft}",
        f"border-right:1px solid {t.line}",
    )
    make = dice.one(editor, session, None)

    def pane() -> Html:
        body = (
            make(t, width / count)
            if make
            else _listing(t, dice.one(_columns, _settings, _log)(t, width / count))
        )
        return div(f"{frame};padding:.3em;overflow:hidden", body, kind="panel")

    return grid(count, 0.3, [down(0.3, pane(), not make and pane()) for _ in range(count)])


def dashboard(t: Theme, width: float) -> Html:
    """As system monitors draw one: blocks of text side by side, parted by nothing but space."""
    dice = t.dice

    def block(room: float) -> Html:
        lines = dice.weighted({_columns: 4, _settings: 5})(t, room)
        bar = f"background:{t.ink};color:{t.paper}" if dice.chance(0.3) else "font-weight:700"
        return div(
            "overflow:hidden;min-width:0", _listing(t, div(bar, lines[0]), lines[1:]), kind="panel"
        )

    def band() -> Html:
        shares = dice.one([1], [1], [1, 1], [1, 3], [1, 1, 1], [2, 1, 1])
        tracks = " ".join(f"minmax(0,{share}fr)" for share in shares)
        frame = dice.one("", "", f"border:1px solid {t.soft};padding:.4em")
        blocks = [block(width * share / sum(shares)) for share in shares]
        return div(f"display:grid;grid-template-columns:{tracks};gap:2em;flex:none;{frame}", blocks)

    return down(1, [band() for _ in range(5)])
