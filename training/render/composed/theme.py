"""One screen's look, and the small parts that all its widgets are made of."""

import re
from functools import cache

from training.gather import MATERIAL
from training.render.browser import families
from training.render.composed import controls
from training.render.composed.kits import Kit
from training.render.composed.markup import NOWRAP, Child, Html, across, div, h
from training.render.wording import Dice, Wording
from training.texts import material

_USUAL_FONTS = (
    "LiberationSans roboto open-sans noto-sans inter tahoma DejaVuSans lato carlito".split()
)
_LIKE_A_CONTROL_OR_LETTER = re.compile(
    r"check|toggle|radio|switch|alpha|numeric|roman|^\d|^\w$|-\d|size|math|times|close|xmark|^x\b"
    r"|^(square|circle|app|stop|record|crop)(-(outline|rounded|square|full|dot|medium|circle))*$"
    r"|dot-circle|currency|sign$|percent|hashtag|^ab|^(zero|one|two|three|four|five|six|seven)"
)
_GLYPHS = {
    "tick": r"check(-bold|-lg|2|-circle|-circle-fill|-circle-outline)?|circle-check",
    "cross": r"close(-thick|-circle)?|xmark|x(-lg|-circle-fill)?|circle-xmark",
    "check on": r"checkbox-marked(-outline)?|square-check|check-square(-fill)?|checkbox-outline",
    "check off": r"checkbox-blank-outline",
    "radio on": r"radiobox-marked|circle-dot|record-circle",
    "radio off": r"radiobox-blank|checkbox-blank-circle-outline",
    "switch on": r"toggle-on|toggle-switch|toggle2-on",
    "switch off": r"toggle-off|toggle-switch-off(-outline)?|toggle2-off",
    "frame": r"window-.*|content-copy|copy|folder.*|file(-outline)?"
    r"|(plus|minus|dash)-(box|square).*"
    r"|information.*|info-circle.*|help-circle.*|question-circle|cog.*|gear|clock(-outline)?"
    r"|magnify|search|calendar(-blank)?(-outline)?|eye(-outline)?|monitor|tablet|circle-(info|question)",
}


@cache
def _glyphs(name: str) -> list[tuple[int, int]]:
    """Each as its font's number and its code."""
    found = []
    for number, font in enumerate(material()["icons"]):
        for glyph, code in font["names"].items():
            is_plain = not _LIKE_A_CONTROL_OR_LETTER.search(glyph)
            if re.fullmatch(_GLYPHS[name], glyph) if name else is_plain:
                found.append((number, code))
    return found


class Theme:
    def __init__(self, dice: Dice, kit: Kit | None, size: float, is_dark: bool) -> None:
        self.dice, self.kit, self.size, self.is_dark = dice, kit, size, is_dark
        self.say, hue = Wording(dice), dice.one(210, 215, 200, dice.randrange(360))
        light, tint = (
            dice.randint(7, 22) if is_dark else dice.one(100, 100, 100, 97, 94),
            dice.one(0, 0, 12),
        )

        def shade(step: int) -> str:
            return f"hsl({hue} {tint}% {light + (step if is_dark else -step)}%)"

        self.paper, self.backdrop, self.stripe = (
            shade(0),
            shade(dice.one(0, 0, 2, 4, 7)),
            shade(dice.randint(2, 7)),
        )
        self.line, self.soft, self.ink = (
            shade(dice.randint(7, 28)),
            shade(dice.randint(38, 58)),
            shade(dice.randint(66, 92)),
        )
        self.accent = (
            f"hsl({hue} {dice.randint(45, 95)}% "
            f"{dice.randint(50, 68) if is_dark else dice.randint(35, 55)}%)"
        )
        self.font = dice.choice(_USUAL_FONTS if dice.chance(0.6) else families("sans"))
        self.mono = dice.choice(families("mono"))
        self.radius, self.room = dice.one(0, 2, 4, 4, 8), dice.uniform(0.25, 1.1)
        self.leading = dice.uniform(1.15, 1.6)
        self.label = dice.one(
            "",
            "",
            "font-weight:700;",
            f"color:{self.soft};",
            "font-size:.87em;",
            f"color:{self.soft};font-size:.85em;",
        )
        self.colon = dice.one("", "", ":")
        self._field = dice.weighted({"framed": 7, "underlined": 2, "filled": 1.5})
        self._has_pictures = dice.chance(0.35)
        self._drawers, self._seed = (
            controls.drawers(dice, size, self.accent, is_dark),
            dice.random(),
        )
        self._controls = dice.weighted({"drawn": 7, "native": 1.5, "glyphs": 1.5})

    def colour(self) -> str:
        return (
            f"hsl({self.dice.randrange(360)} "
            f"{self.dice.randint(35, 85)}% {self.dice.randint(38, 62)}%)"
        )

    def glyph(
        self, name: str = "", style: str = "", mark: str = "", dice: Dice | None = None
    ) -> Html:
        font, code = (dice or self.dice).choice(_glyphs(name))
        own = f"font:normal 1.15em/1 icons-{font};display:inline-block;flex:none;{style}"
        return h("i", own, data_glyph=chr(code), data_mark=mark)

    def icon(self, style: str = "") -> Html:
        dice = self.dice
        if self._has_pictures and dice.chance(0.9):
            path = MATERIAL / "pictures" / dice.choice(material()["pictures"])
            return h(
                "img", f"width:1.25em;height:1.25em;flex:none;{style}", src=path.absolute().as_uri()
            )
        colour = dice.one("", "", f"color:{self.soft};", f"color:{self.accent};")
        return self.glyph("frame" if dice.chance(0.3) else "", colour + style)

    def swatch(self, rounding: str = "") -> Html:
        """As in a legend, or a light that shows a state."""
        dice, side = self.dice, self.dice.uniform(0.55, 1.1)
        shape = (
            f"width:{side}em;height:{side}em;border-radius:{rounding or dice.one(0, '2px', '50%')};"
        )
        edge = "border:1px solid #555;" if dice.chance(0.15) else ""
        return div(f"{shape}{edge}background:{self.colour()};flex:none")

    def verdict(self, is_good: bool) -> Html:
        name, dice = "tick" if is_good else "cross", Dice(self._seed)
        colour = dice.one("", f"color:{'#2a4' if is_good else '#d33'}")
        return self.glyph(name, colour, name, dice)

    def control(self, sort: str, of: Html | None, is_on: bool | None = None) -> Html:
        """`sort` is check, radio or switch."""
        is_on = self.dice.chance(0.5) if is_on is None else is_on
        faded = f"opacity:{self.dice.uniform(0.4, 0.7)};" if self.dice.chance(0.08) else ""
        style = (
            "display:inline-flex;flex:none;align-items:center;"
            f"position:relative;padding:1px;{faded}"
        )
        return h(
            "span", style, Html(self._drawn(sort, is_on)), of=of, data_mark="on" if is_on else "off"
        )

    def _drawn(self, sort: str, is_on: bool) -> str:
        kit = self.kit
        own = kit and {"check": kit.checks, "radio": kit.radios, "switch": kit.switches}[sort]
        if own:
            markup = Dice(self._seed).choice(own).replace("{id}", f"c{self.dice.getrandbits(40)}")
            return re.sub(r"\{on:([^}]*)\}", lambda match: match[1] if is_on else "", markup)
        if self._controls == "glyphs":
            colour = self.accent if is_on else self.soft
            style = f"color:{colour};font-size:{2 if sort == 'switch' else 1.35}em"
            return self.glyph(f"{sort} {'on' if is_on else 'off'}", style, dice=Dice(self._seed))
        if self._controls == "native" and sort != "switch" and not self.kit:
            type = "radio" if sort == "radio" else "checkbox"
            return f'<input type="{type}" style="margin:0" {"checked" if is_on else ""}>'
        return self._drawers[sort](is_on)

    def field(self, of: Html | None, style: str = "flex:1;") -> Html:
        dice = self.dice
        text = "" if dice.chance(0.12) else self.say.value()
        if self.kit and self.kit.field:
            own = f"margin:0;min-width:0;{style}"
            return h(
                "input", own, type="text", value=text, class_=self.kit.field, kind="value", of=of
            )
        looks = {
            "framed": (
                f"border:1px solid {self.line};"
                f"border-radius:{self.radius}px;background:{self.paper}"
            ),
            "underlined": f"border-bottom:1px solid {self.soft};padding-left:0",
            "filled": f"background:{self.stripe};border-radius:{self.radius}px",
        }
        frame = (
            f"padding:{self.room * 0.5}em .55em;overflow:hidden;"
            f"min-width:3em;{NOWRAP}{looks[self._field]};{style}"
        )
        arrow = Html(
            '<svg viewBox="0 0 10 6" style="width:.7em;margin-left:auto;flex:none">'
            f'<path d="M1 1 5 5 9 1" stroke="{self.ink}" '
            f'fill="{dice.one("none", self.ink)}"/></svg>'
        )
        content = div(f"min-height:{self.leading}em", text)
        return across(1, content, dice.chance(0.3) and arrow, style=frame, kind="value", of=of)

    def button(self) -> Html:
        dice = self.dice
        text = dice.one(
            "OK", "Cancel", "Apply", "Save", "Add", "Browse...", "Edit", "Delete", self.say.name()
        )
        if self.kit and self.kit.button:
            return h("button", f"flex:none;{NOWRAP}", text, class_=self.kit.button, kind="button")
        look = dice.one(
            f"background:{self.accent};color:#fff",
            f"border:1px solid {self.line};background:{self.stripe}",
            f"color:{self.accent}",
        )
        frame = (
            f"padding:{self.room * 0.45}em 1em;"
            f"border-radius:{self.radius}px;flex:none;{NOWRAP}{look}"
        )
        return across(
            0.4, dice.chance(0.2) and self.icon(), div("", text), style=frame, kind="button"
        )

    def badge(self, text: str) -> Html:
        look = f"background:{self.colour()};color:#fff;border-radius:{self.dice.one(3, 20)}px"
        return h(
            "span", f"display:inline-block;font-size:.82em;padding:.05em .6em;{NOWRAP}{look}", text
        )

    def heading(self, level: int = 1) -> Html:
        dice = self.dice
        size = dice.uniform(1.35, 2) if level == 0 else dice.uniform(1.1, 1.45)
        weight = dice.one(400, 700, 700) if size > 1.25 else 700
        text = dice.one(self.say.name, self.say.name, self.say.option)()
        return div(f"font-size:{size}em;font-weight:{weight};line-height:1.2", text, kind="heading")

    def note(self, style: str = "") -> Html:
        own = f"color:{self.soft};font-size:{self.dice.one(0.85, 0.9, 1)}em;{style}"
        return div(own, self.say.prose(self.dice.one(1, 1, 2)))

    def name(self, style: str = "") -> Html:
        """A label."""
        text = self.say.option() if self.dice.chance(0.15) else self.say.name()
        star = " *" if self.dice.chance(0.04) else ""
        return div(self.label + style, text + self.colon + star, kind="label")

    def card(self, *children: Child, style: str = "") -> Html:
        dice = Dice(self._seed)
        look = dice.weighted(
            {
                f"border:1px solid {self.line};background:{self.paper}": 5,
                f"box-shadow:0 1px 4px #0004;background:{self.paper}": 3,
                f"background:{self.stripe}": 2,
                "": 1.5,
            }
        )
        frame = (
            f"padding:{0.3 + self.room}em;border-radius:{self.radius}px;overflow:hidden;min-width:0"
        )
        column = f"display:flex;flex-direction:column;gap:{0.3 + self.room * 0.7}em"
        return div(f"{column};{frame};{look};{style}", *children, kind="panel")
