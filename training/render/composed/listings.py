"""Pages of code that is dense with thin ink: underscores, lone brackets and the signs of a diff."""

from collections.abc import Callable

from training.render.browser import families
from training.render.composed.markup import Html, div, grid, h
from training.render.composed.theme import Theme

_LONE = [*"{}}}])([$>#*+-|", "};", "},", "],", "});", "})", "*/", "/**", "...", "---", "@@", '"""']
_OPERATORS = "= == != -> => && || | & ! * ** / % + - < > <= >= :: := ? : -- += ~ ^ \\".split()


def listing(t: Theme, width: float) -> list[Html]:
    columns = t.dice.one(2, 3)
    return [grid(columns, 2, [_column(t) for _ in range(columns)], style="padding:.6em")]


def _column(t: Theme) -> Html:
    blocks = [t.dice.weighted({_code: 5, _links: 1})(t) for _ in range(9)]
    return div("overflow:hidden", blocks, kind="panel")


def _code(t: Theme) -> Html:
    dice = t.dice
    family = dice.choice(families(dice.weighted({"mono": 5, "sans": 1})))
    look = (
        f"font:{dice.uniform(0.85, 1.25):.2f}em/{dice.uniform(1.15, 1.8):.2f} '{family}';"
        "white-space:pre-wrap;overflow-wrap:anywhere;padding:.4em;"
        + dice.one("", "", f"background:{t.stripe}")
    )
    is_diff, is_coloured, lines, depth = dice.chance(0.3), dice.chance(0.5), [], 0
    gap = dice.one("", " ", " ", "  ")
    for _ in range(dice.randint(3, 8)):
        depth = max(depth + dice.one(-1, 0, 0, 1), 0)
        words = dice.weighted({_statement: 5, _lone_sign: 2})(t)
        sign = dice.one("+", "-", "-", " ") if is_diff else ""
        tint = {"+": "background:#2a43", "-": "background:#d333"}.get(sign, "")
        shown = [
            h("span", f"color:{t.colour()}" if is_coloured and dice.chance(0.4) else "", f"{word} ")
            for word in words
        ]
        lines.append(div(tint, sign and sign + gap, dice.one("  ", "    ") * depth, shown))
    return div(look, lines, kind="code")


def _lone_sign(t: Theme) -> list[str]:
    return [t.dice.choice(_LONE)]


def _statement(t: Theme) -> list[str]:
    dice = t.dice
    makers: dict[Callable[[Theme], str], float] = {
        _underscored: 5,
        lambda t: dice.choice(_OPERATORS): 3,
        lambda t: t.say.word(): 2,
    }
    if dice.chance(0.25):
        return t.say.code().split()
    return [dice.weighted(makers)(t) for _ in range(dice.randint(1, 4))]


def _underscored(t: Theme) -> str:
    a, b = t.say.word().lower(), t.say.word().lower()
    return t.dice.one(
        f"__{a}__",
        f"__{a}__",
        f"__{a}__({b}):",
        f'"__{a}__"',
        f"{a}.__{b}__",
        f"self._{a}",
        f"_{a}",
        f"_{a}_{b}",
        f"{a}_",
        f"{a}__{b}",
        f"{a}_{b}".upper(),
        f"(!{a})",
        f"--{a}",
        f".{a}",
        f"{a};",
    )


def _links(t: Theme) -> Html:
    """Underlines and rules, which are no underscores."""
    dice = t.dice
    look = (
        f"font-family:'{dice.choice(families('sans'))}';color:{dice.one(t.ink, t.accent)};"
        f"text-underline-offset:{dice.one('auto', '1px', '3px')};padding:.25em 0;"
    )
    looks = "text-decoration:underline", f"border-bottom:1px solid {t.soft}"
    lines = [div(look, h("span", dice.choice(looks), t.say.option())) for _ in range(3)]
    return div("", lines)
