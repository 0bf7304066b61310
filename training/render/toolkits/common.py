"""What both toolkits' renderers need: their order, things to say, and the truth's form."""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import TypedDict


class _Strings(TypedDict):
    names: list[str]
    options: list[str]
    sentences: list[str]
    columns: list[list[str]]


_ATTEMPTS = 30
_FEWEST_WORDS = 12
_FONTS = ["LiberationSans-", "DejaVuSans.", "tahoma", "roboto-latin-[47]", "open-sans-latin-[47]",
          "noto-sans-latin-[47]", "cantarell", "ubuntu-latin", "inter-latin-[47]"]  # fmt: skip
PACKAGE, MATERIAL, OUTPUT = map(Path, sys.argv[1:4])
STRINGS: _Strings = json.loads((MATERIAL / "strings.json").read_text())
PICTURES = sorted((MATERIAL / "pictures").glob("*.png"))
FONT_FILES = [
    f for f in sorted((MATERIAL / "fonts").iterdir()) if re.match("|".join(_FONTS), f.name)
]
_Placed = tuple[str, float, float, float, float, int]


class Truth:
    """As `training/truth.py` describes it."""

    def __init__(self, scale: float) -> None:
        self.scale = scale
        self.nodes: list[tuple[int, str, int]] = []
        self.words: list[_Placed] = []
        self.marks: list[_Placed] = []

    def node(self, parent: int, kind: str = "", of: int = -1) -> int:
        self.nodes.append((parent, kind, of))
        return len(self.nodes) - 1

    def line(
        self,
        text: str,
        left: float,
        baseline: float,
        cap: float,
        width_of: Callable[[str], float],
        node: int,
        shows: Callable[[float, float], bool],
    ) -> None:
        """`shows` tells whether a point of this text can be seen."""
        for word in re.finditer(r"\S+", text):
            start, stop = (left + width_of(text[:edge]) for edge in word.span())
            if shows((start + stop) / 2, baseline - cap / 2):
                self.words.append((word[0], start, baseline - cap, stop, baseline, node))


def value(dice: Random) -> str:
    return dice.choice(dice.choice(STRINGS["columns"]))


def render_all(render: Callable[[Path, Random, Path], Truth], patterns: list[str]) -> None:
    """A form that cannot be built without its program, or that says too little, gives way."""
    forms = sorted(path for pattern in patterns for path in PACKAGE.rglob(pattern))
    weights = [min(path.stat().st_size, 40_000) for path in forms]
    for number in map(int, sys.argv[4:]):
        dice, picture = Random(f"{PACKAGE.name} {number}"), OUTPUT / f"{number:05}.png"
        for _ in range(_ATTEMPTS):
            try:
                truth = render(dice.choices(forms, weights)[0], dice, picture)
            except Exception as error:
                print(f"Passed over a form: {error!r}"[:160], file=sys.stderr)
                continue
            if len(truth.words) >= _FEWEST_WORDS:
                draft = picture.with_suffix(".tmp")
                draft.write_text(json.dumps(vars(truth) | {"is_exact": False}))
                draft.replace(picture.with_suffix(".json"))
                break
