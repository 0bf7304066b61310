"""Make up what screens say. Much of it is random, so that the reader trusts shapes over guesses."""

import json
import string
from collections.abc import Callable
from functools import cache
from random import Random

from training.alphabet import ALPHABET, CURRENCIES, GREEK, LETTERS, SIGNS
from training.gather import LANGUAGES, MATERIAL, Index

_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "June", "July", "Aug", "Sept", "Oct", "Nov", "Dec"]
_UNITS = """
    KB MB GB GiB kB/s Mb/s ms s min h px °C °F kΩ μs dB Hz K M B million pts W V kg
""".split()
_ACRONYMS = """
    ID IP DNS API URL CPU GPU IPv4 IPv6 HTTP TLS SSL OK UI I/O iOS macOS SQL JSON PDF AI CI
    VPN LAN UID U.S. UK Wi-Fi OAuth XML CLI FAQ I II III IO N/A
""".split()
_OPERATORS = """
    || && | -> => == != <= >= :: := ++ -- // /* */ << >> === >>> ... {} [] () __ $ # ~ \\
""".split()
_CONFUSABLE = "Il1|iO0oQ5S8B2Zrnmvwuy"
_KNOWN = set(ALPHABET)


@cache
def material() -> Index:
    index: Index = json.loads((MATERIAL / "index.json").read_text("utf-8"))
    return index


class Texts:
    def __init__(self, dice: Random) -> None:
        self._dice, self._corpus = dice, material()["texts"]
        self.language = dice.choice([*LANGUAGES, "vi", "vi"]) if dice.random() < 0.16 else None

    def word(self) -> str:
        dice, roll = self._dice, self._dice.random()
        if roll < 0.5 or (self.language and roll < 0.9):
            return dice.choice(self._sentence().split() or ["a"]).strip(".,()") or "a"
        return dice.choice(self._corpus["words"] if roll < 0.93 else _ACRONYMS)

    def label(self) -> str:
        dice = self._dice
        if dice.random() < 0.25:
            words = dice.choice(self._corpus[self.language or "labels"]).split()[:5]
        else:
            words = [self.word() for _ in range(dice.choice([1, 1, 1, 2, 2, 3, 4]))]
        text, roll = " ".join(words), dice.random()
        text = text.upper() if roll < 0.13 else text.title() if roll < 0.4 else text
        text = text[:1].upper() + text[1:] if roll < 0.85 else text
        return text + dice.choice([*[""] * 24, ":", ":", "...", "?", " *", f" ({self.number()})"])

    def prose(self) -> str:
        dice, words = self._dice, list[str]()
        while len(words) < 16:
            words += self._sentence().split()[dice.randrange(3) :]
        for place in range(len(words)):
            roll = dice.random()
            if roll < 0.25:
                words[place] = self.word()
            elif roll < 0.33:
                words[place] = self.value()
            elif roll < 0.38:
                words[place] = words[place].title()
            elif roll < 0.44:
                shape = dice.choice(
                    """“_” "_" (_) _’s _, _. _; _! _? ‘_’ [_] _: _- «_» _'t _...""".split()
                )
                words[place] = shape.replace("_", words[place])
            elif roll < 0.46:
                words[place] = dice.choice([*"&|/-–—•·+=>I", "a", "I"])
        return " ".join(words)

    def code(self) -> str:
        dice, roll = self._dice, self._dice.random()
        if roll < 0.55:
            return dice.choice(self._corpus["code"])
        makers: list[Callable[[], str]] = [
            self.identifier,
            self.word,
            self.value,
            lambda: dice.choice(_OPERATORS),
        ]
        joints = [" ", " ", " ", "", ".", "(", ") ", "=", ", ", ": ", '"', "; ", " |", "| ", "  "]
        return "".join(
            dice.choice(makers)() + dice.choice(joints) for _ in range(dice.randint(1, 9))
        )

    def number(self) -> str:
        dice = self._dice
        size = dice.choice([10, 10, 100, 100, 100, 1000, 10**4, 10**6]) * dice.random()
        text = format(size, dice.choice([".0f", ".0f", ".0f", ".1f", ",.2f", ",.0f"]))
        shapes = [*"________", "_%", "_%", "_%", "-_", "-_%", "+_", "$_", "(_)", "_ %", "<_", "_+"]
        shapes += [f"{dice.choice(CURRENCIES)}_"] * 2 + [
            f"_{dice.choice(['', ' '])}{dice.choice(_UNITS)}"
        ] * 3
        return dice.choice(shapes).replace("_", text)

    def identifier(self) -> str:
        dice, (a, b, c) = self._dice, (self.word().lower() for _ in range(3))

        def of(characters: str, least: int, most: int) -> str:
            return "".join(dice.choices(characters, k=dice.randint(least, most)))

        digits, hexadecimal = of(string.digits, 1, 5), of("0123456789abcdef", 4, 16)
        return dice.choice(
            [
                f"{a}_{b}",
                f"{a}{b.title()}",
                f"{a}_{b}_{digits}".upper(),
                f"__{a}__",
                f"_{a}",
                f"{a}-{hexadecimal}",
                f"/{a}/{b}/{c}.{of(string.ascii_lowercase, 2, 3)}",
                f"C:\\{a.title()}\\{b}",
                f"https://{a}.{b}.com/{c}?id={digits}",
                f"{a}@{b}.org",
                hexadecimal,
                f"0x{hexadecimal.upper()}",
                f"{of(string.ascii_uppercase, 1, 4)}-{digits}",
                of(string.ascii_letters + string.digits, 3, 18),
                f"--{a}",
                f"{a}{digits}",
                f"#{digits}",
                of(string.ascii_uppercase + string.digits, 3, 12),
                f"{a}{dice.choice(_ACRONYMS)}",
                of(_CONFUSABLE + string.ascii_lowercase, 3, 9),
                f"{a}_{hexadecimal}",
                f"%{a.upper()}%",
            ]
        )

    def value(self) -> str:
        dice, roll = self._dice, self._dice.random()
        if roll < 0.4:
            return self.number()
        if roll < 0.65:
            return self.identifier()
        if roll < 0.77:
            rare = dice.choice([SIGNS, SIGNS, GREEK, LETTERS, string.punctuation, CURRENCIES])
            pair = [
                dice.choice(rare),
                dice.choice(["", " "]),
                dice.choice([self.number, self.word])(),
            ]
            return "".join(pair[:: dice.choice([1, -1])])
        n = dice.randrange
        time, year = f"{n(24):02}:{n(60):02}", n(1950, 2035)
        return dice.choice(
            [
                time,
                f"{time}:{n(60):02}",
                f"{year}-{n(1, 13):02}-{n(1, 32):02}",
                f"{year}",
                f"{n(1, 13)}/{n(1, 32)}/{year}",
                f"{dice.choice(_MONTHS)} {n(1, 32)}, {year}",
                ".".join(str(n(256)) for _ in range(4))
                + dice.choice(["", "", f":{n(9999)}", "/24"]),
                f"v{n(12)}.{n(30)}.{n(12)}",
                ":".join(f"{n(256):02X}" for _ in range(6)),
                f"{n(1, 13)}:{n(60):02} {dice.choice(['AM', 'PM', 'a.m.'])}",
                f"{n(70)}-{n(99)}",
                f"Ctrl+{dice.choice([*string.ascii_uppercase, f'F{n(1, 13)}'])}",
                f"({n(999)}) {n(9999)}",
            ]
        )

    def _sentence(self) -> str:
        return self._dice.choice(self._corpus[self.language or "prose"])


def is_known(character: str) -> bool:
    return character in _KNOWN
