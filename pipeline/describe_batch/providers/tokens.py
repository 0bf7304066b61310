"""How many input tokens a request will count as, by each model family's published formula."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

_BYTES_PER_TOKEN = 4
_FORMULA_DOUBT = 1.25


class InputTokens(NamedTuple):
    likely: int
    at_most: int


def input_tokens(
    model: str, detail: str | None, text: str, sizes: Iterable[tuple[int, int]]
) -> InputTokens:
    formula, text_bytes = _formula(model.lower(), detail), len(text.encode())
    images = sum(formula(*size) for size in sizes)
    # A page of digits can take a token for every byte.
    return InputTokens(
        text_bytes // _BYTES_PER_TOKEN + images, text_bytes + math.ceil(_FORMULA_DOUBT * images)
    )


@dataclass(frozen=True)
class _Patches:
    """The image is shrunk until it fits, then cut into squares."""

    side: int
    most: float = math.inf
    longest_edge: float = math.inf
    tokens_each: float = 1
    least: int = 1

    def __call__(self, width: int, height: int) -> int:
        scale = min(self.longest_edge / max(width, height), 1) / self.side
        patches = math.ceil(width * scale) * math.ceil(height * scale)
        return math.ceil(min(max(patches, self.least), self.most) * self.tokens_each)


@dataclass(frozen=True)
class _OpenAiTiles:
    base: int
    per_tile: int

    def __call__(self, width: int, height: int) -> int:
        scale = min(2048 / max(width, height), 768 / min(width, height), 1)
        across, down = (math.ceil(round(side * scale) / 512) for side in (width, height))
        return self.base + self.per_tile * across * down


def _gemini_tiles(width: int, height: int) -> int:
    if max(width, height) <= 384:
        return 258
    side = min(max(int(min(width, height) / 1.5), 256), 768)
    return 258 * math.ceil(width / side) * math.ceil(height / side)


_Formula = Callable[[int, int], int]

# The first pattern that is found in a model's name decides.
_FAMILIES: dict[str, _Formula] = {
    r"4o-mini": _OpenAiTiles(2833, 5667),
    r"gpt-(4\.1|5)-mini": _Patches(32, 1536, 2048, 1.62),
    r"gpt-(4\.1|5)-nano": _Patches(32, 1536, 2048, 2.46),
    r"o4-mini": _Patches(32, 1536, 2048, 1.72),
    r"gpt-4": _OpenAiTiles(85, 170),
    r"(^|/)o[13]\b": _OpenAiTiles(75, 150),
    r"gpt-5(\.1)?($|-)": _OpenAiTiles(70, 140),
    r"gpt-5\.([23]|4-(mini|nano))": _Patches(32, 1536, 2048, 1.2),
    r"gpt-5\.4": _Patches(32, 2500, 2048, 1.2),
    r"gpt-5\.5": _Patches(32, 10_000, 6000, 1.2),
    r"gpt-[5-9]": _Patches(32, tokens_each=1.2),
    r"claude-([234]|(haiku|sonnet)-4|opus-4($|[-.][0-6]))": _Patches(28, 1568, 1568),
    r"claude": _Patches(28, 4784, 2576),
    r"gemini-[12]": _gemini_tiles,
    r"gemini": lambda width, height: 1120,
    r"qwen-?[3-9]": _Patches(32, 2560),
    r"qwen": _Patches(28, 1280),
    r"": _Patches(28, least=260),
}


@lru_cache(64)
def _formula(model: str, detail: str | None) -> _Formula:
    formula = next(formula for name, formula in _FAMILIES.items() if re.search(name, model))
    if isinstance(formula, _OpenAiTiles) and detail == "low":
        return replace(formula, per_tile=0)
    if isinstance(formula, _Patches) and "gpt" in model and detail in ("low", "high"):
        edge = 512 if detail == "low" else 2048
        return replace(formula, most=min(formula.most, 2500), longest_edge=edge)
    return formula
