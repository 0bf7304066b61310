"""Pages that are dense with hard text: small, in any font, and full of signs and identifiers."""

import string
from collections.abc import Callable

from training.render.browser import families
from training.render.composed.markup import Child, Html, across, div, grid, h
from training.render.composed.theme import Theme
from training.texts import Texts

_HEXADECIMAL = "0123456789abcdef"
_SAME_SHAPES = "cosuvwxzk"
_NO_WORDS = "symbols"  # the truth leaves out a text whose first font has this name


def specimen(t: Theme, width: float) -> list[Html]:
    columns = t.dice.one(2, 3)
    return [grid(columns, 2.2, [_column(t) for _ in range(columns)], style="padding:.6em")]


def _column(t: Theme) -> Html:
    return div("", [t.dice.weighted(_BLOCKS)(t) for _ in range(12)], kind="panel")


def _lines(t: Theme) -> Html:
    dice = t.dice
    texts, group = Texts(dice), dice.weighted({"sans": 6.5, "mono": 3, "serif": 1})
    family = t.font if group == "sans" and dice.chance(0.4) else dice.choice(families(group))
    look = (
        f"font-family:'{family}';font-size:{dice.uniform(0.72, 1.15):.2f}em;"
        f"line-height:{dice.uniform(1.15, 1.7):.2f};"
    )
    look += dice.weighted(
        {"": 7, "font-weight:700;": 2, "font-weight:300;": 0.6, "font-style:italic;": 0.6}
    )
    look += dice.weighted(
        {
            "": 6,
            f"color:{t.soft};": 2,
            f"color:{t.colour()};": 1.2,
            f"background:hsl({dice.randint(190, 250)} 70% 45%);color:#fff;line-height:1;": 0.8,
        }
    )
    makers: dict[Callable[[], str], float] = {
        texts.prose: 2,
        texts.code: 3,
        t.say.prose: 1.5,
        lambda: _values(t, texts): 5,
        lambda: _confusable(t): 5,
    }
    look += dice.weighted({"": 12, "text-decoration:underline;": 1, "letter-spacing:-.03em;": 1})
    lines = [div("", _styled(t, dice.weighted(makers)())) for _ in range(dice.randint(2, 5))]
    return div(f"{look}overflow-wrap:anywhere", lines, kind="code" if group == "mono" else "")


def _styled(t: Theme, text: str) -> Child:
    looks = {
        "": 30,
        "text-decoration:underline": 1.5,
        f"color:{t.accent}": 1,
        "background:#8884": 0.6,
        f"background:#8883;padding:0 .25em;border-radius:3px;font-family:'{t.mono}'": 0.6,
        "text-decoration:underline dotted": 0.3,
    }
    return [
        [h("span", look, word) if (look := t.dice.weighted(looks)) else word, " "]
        for word in text.split()
    ]


def _values(t: Theme, texts: Texts) -> str:
    makers = texts.value, texts.value, texts.label, t.say.value, t.say.name
    parts = (t.dice.choice(makers)() for _ in range(t.dice.randint(1, 4)))
    return t.dice.one(" ", " ", " / ", " - ", ", ", ": ", " | ", " = ").join(parts)


def _confusable(t: Theme) -> str:
    """Where `0` and `O`, `l` and `I`, `$` and `S`, or one bracket and another really stand."""
    dice, say = t.dice, t.say

    def of(characters: str, least: int, most: int) -> str:
        return "".join(dice.choices(characters, k=dice.randint(least, most)))

    def one() -> str:
        a, b, small = say.word(), say.word(), dice.one(0, 0, 0, 1, 10, dice.randrange(100))
        capitals = dice.one(
            "IO",
            "ISO",
            "API",
            "KPI",
            "CPU",
            "ID",
            "IP",
            "OS",
            "URL",
            of(string.ascii_uppercase, 2, 4),
        )
        return dice.one(
            f"{small} {a.lower()}s,",
            f"({small})",
            f'"{small}"',
            f"{a}: {small}",
            f"{small}",
            f"{capitals}{small}",
            f"{a}{capitals}s",
            f"{a}{b}",
            f"{a.lower()}{small}",
            f"0x{of(_HEXADECIMAL, 2, 8).upper()}",
            of(_HEXADECIMAL, 7, 14),
            f"${{{a.upper()}_{b.upper()}}}",
            f"${a.upper()}",
            f"~/{a.lower()}$",
            "$",
            f"{{{a.lower()}}}",
            f"[{a.lower()}, {small}]",
            f"<{a}>",
            f"{a.lower()}_{b.lower()}_{small}",
            f"{a}.{b}",
            f"{a.lower()}=={small}.{dice.randrange(9)}.*",
            f"--{a.lower()}={dice.one('+', '-')}{small}",
            (
                f"{small}.{dice.randrange(99)}"
                f"{dice.one('G', 'M', 'K', 'B', ' B/s', ' KiB', ' GiB', 's', '°C', ' °C')}"
            ),
            f"{dice.one('⌘', '⇧⌘', '⌥⌘', '⌥', '^', 'Ctrl+')}{of(string.ascii_uppercase, 1, 1)}",
            f"{dice.one('Ctrl+', 'Ctrl+Shift+', 'Alt+')}{dice.one(*'OOIISCVXZ01')}",
            # The first letters of these have the same shape in both cases.
            dice.one(str.lower, str.title)(dice.choice(_SAME_SHAPES) + a.lower()[1:]),
            f"{a}I{b.lower()[1:]}",
            f"{a.lower()}{dice.one('ctl', '.yml', '.html', '.dll', '_url', '.sql')}",
            f"{small} / {dice.randrange(2000)}",
            (f"{dice.one('', 1, 2, small)}{dice.one(*'½¼¾⅓')} {a.lower()}"),
            f"~{small}",
            f"~/.{b.lower()}",
            f'{a.lower()} ? "{b}" : {small}',
            f"{a} › {b}",
            f"-{small}.{dice.randrange(99)}",
            f"{dice.one('+', '-')} {a.lower()}:",
            f"{dice.one(*string.ascii_uppercase)} {a}",
        )

    return " ".join(one() for _ in range(dice.randint(1, 4)))


def _entries(t: Theme) -> Html:
    """Words between things that pass for letters: icons, dashed lines and dot leaders."""
    dice = t.dice

    def between() -> Html:
        stroke = f"{dice.one(1, 1, 2)}px {dice.one('dashed', 'dotted')} {dice.one(t.ink, t.soft)}"
        dots = (
            f"flex:1;width:0;overflow:hidden;white-space:nowrap;font-family:{_NO_WORDS},'{t.font}'"
        )
        return dice.one(
            t.icon(),
            t.icon(),
            div(f"flex:1;border-top:{stroke}"),
            div(f"height:1.4em;border-left:{stroke}"),
            div(dots, dice.one(".", ". ") * 200),
        )

    def entry() -> Html:
        label, value = div("white-space:nowrap", t.say.name()), div("", _sign_or_number(t))
        return across(
            dice.uniform(0.15, 0.7), dice.chance(0.5) and t.icon(), label, between(), value
        )

    return div("overflow:hidden", [entry() for _ in range(dice.randint(2, 5))])


def _sign_or_number(t: Theme) -> str:
    return t.dice.one(t.dice.choice(string.ascii_uppercase + "$#+-{}01"), str(t.dice.randrange(99)))


def _display(t: Theme) -> Html:
    """Digits of seven or fourteen segments."""
    dice = t.dice
    look = (
        f"font:{dice.one('', 'italic')} {dice.uniform(1.2, 3):.1f}em/1.4 "
        f"'{dice.choice(families('segments'))}';"
    )
    look += dice.one(
        "", f"color:{t.colour()}", "color:#f32;background:#100", "background:#aba;color:#111"
    )
    return div(look, f"{dice.uniform(-20, 200) / dice.one(1, 10):.{dice.randint(0, 3)}f}")


_BLOCKS = {_lines: 10, _entries: 1.6, _display: 0.3}
