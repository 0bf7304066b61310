"""What the screens say: real programs' own strings, with made-up values between them."""

import html
import json
import re
from collections.abc import Callable, Mapping
from functools import cache
from random import Random
from typing import TypeVar

from training.gather import MATERIAL
from training.render.catalogue import SOURCES
from training.render.packages import unpacked
from training.texts import Texts

STRINGS = MATERIAL / "strings.json"
_IN_A_FORM = re.compile(r"<string>([^<]+)<|translatable=\"yes\"[^>]*>([^<]+)<")
_PLAIN = re.compile(r"[A-Z][A-Za-z\d ,.'()/?-]+")
_STATES = """Active Running Enabled Disabled Pending Failed OK Healthy Stopped Ready Yes No None
    Default true false Completed Error Warning Online admin N/A -
    Never Unknown Open Closed""".split()
_UNITS = ["%", "%", " ms", " GiB", " MB", " s", "", "", "", "", " days", "K", " req/s", " °C"]
_T = TypeVar("_T")


class Dice(Random):
    def chance(self, share: float) -> bool:
        return self.random() < share

    def one(self, *options: _T) -> _T:
        return self.choice(options)

    def weighted(self, weights: Mapping[_T, float]) -> _T:
        return self.choices(list(weights), list(weights.values()))[0]


def gather_strings() -> None:
    """From the forms of the training split. It also lists values, for the toolkits' renderers."""
    found = set[str]()
    for source in SOURCES:
        if source.maker in ("qt", "gtk") and source.split == "train":
            for form in unpacked(source).rglob("*.ui"):
                for match in _IN_A_FORM.finditer(form.read_text("utf-8", "replace")):
                    found.add(
                        re.sub(r"[&_~]|[:…]$|\.\.\.$", "", html.unescape(match[1] or match[2]))
                    )
    plain = sorted(text.strip() for text in found if _PLAIN.fullmatch(text))
    phrases = [text for text in plain if not text.endswith((".", "?"))]
    strings = {
        "names": [text for text in phrases if text.count(" ") < 3 and len(text) < 24],
        "options": [text for text in phrases if 1 < text.count(" ") < 11],
        "sentences": [text for text in plain if text.endswith(".") and text.count(" ") > 3],
    }
    STRINGS.write_text(json.dumps(strings))
    wording = Wording(Dice(0))
    columns = [[make() for _ in range(20)] for make in map(wording.column, range(600))]
    STRINGS.write_text(json.dumps({**strings, "columns": columns}))


@cache
def _strings() -> dict[str, list[str]]:
    strings: dict[str, list[str]] = json.loads(STRINGS.read_text())
    return strings


class Wording:
    def __init__(self, dice: Dice) -> None:
        self._dice, self._texts = dice, Texts(dice)
        self._texts.language = None
        self.code, self.identifier = self._texts.code, self._texts.identifier

    def name(self) -> str:
        if self._dice.chance(0.1):
            return self._texts.label().rstrip(":")[:28] or "Name"
        return self._dice.choice(_strings()["names"])

    def word(self) -> str:
        return self._dice.choice(self.name().split())

    def option(self) -> str:
        return self._dice.choice(_strings()["options"]) if self._dice.chance(0.6) else self.name()

    def prose(self, sentences: int = 1) -> str:
        return " ".join(self._dice.choices(_strings()["sentences"], k=sentences))

    def figure(self, unit: str | None = None) -> str:
        dice = self._dice
        number = dice.one(10, 10, 100, 100, 100, 1000, 10**5) * dice.random()
        text = format(number, dice.one(".0f", ".0f", ",.0f", ".1f", ".2f"))
        unit = dice.choice(_UNITS) if unit is None else unit
        return f"${text}" if not unit and dice.chance(0.1) else text + unit

    def value(self) -> str:
        return self.column()()

    def column(self, _: object = None) -> Callable[[], str]:
        """A maker of values that are alike, as those of one column are."""
        dice, unit, seed = self._dice, self._dice.choice(_UNITS), self._dice.random()
        states, n = dice.sample(_STATES, dice.randint(1, 3)), dice.randrange

        def shaped(make_with: Callable[[Texts], str]) -> Callable[[], str]:
            sample = make_with(Texts(Dice(seed)))
            return lambda: re.sub(r"\d", lambda _: str(n(10)), sample)

        return dice.weighted(
            {
                self.name: 20,
                self.word: 8,
                self.option: 5,
                lambda: self.figure(unit): 20,
                lambda: dice.choice(states): 14,
                self.identifier: 14,
                lambda: "-".join(self.word().lower() for _ in range(n(1, 4))): 8,
                shaped(Texts.value): 14,
                shaped(Texts.identifier): 6,
                lambda: f"{n(2, 60)} {dice.one('days', 'hours', 'minutes')} ago": 3,
                lambda: f"20{n(10, 30)}-0{n(1, 10)}-{n(10, 29)} {n(10, 24)}:{n(10, 60)}": 5,
            }
        )
