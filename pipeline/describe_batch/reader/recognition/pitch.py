"""Tell monospaced text, and count its spaces from the character grid."""

import re
from itertools import accumulate

import numpy as np
from cv2.typing import MatLike

_MIN_CHARACTERS = 7
_NARROWEST_CELL, _WIDEST_CELL = 0.55, 1.25  # in capital heights
_BEARINGS, _HALF_MIDDLE = 0.7, 0.3  # of a cell
_SCORED = 0.7  # of a cell's middle
_INK_BETWEEN_CELLS = 0.42  # of the mean
_INKED_CELL, _INKED_PIXEL = 200, 80  # shades
_ZERO_AMONG_LETTERS = re.compile(
    r"(?<=[A-Z]{3})0(?!\d)|(?<!\d)0(?=[A-Z]{3})|(?<=[A-Z])0(?=[A-Z])|(?<=[A-Z][a-z]{3})0(?=[a-z])"
)


def on_grid(text: str, ink: MatLike, rise: int) -> tuple[str, float | None]:
    """The text and its character width, if its ink sits on a grid that has one cell a character."""
    text = " ".join(text.split())
    letters = text.replace(" ", "").replace("_", "")
    if len(text.replace(" ", "")) < _MIN_CHARACTERS or max(letters, default="\u3000") > "\u2e7f":
        return text, None
    profile = ink[: rise + 1].sum(axis=0, dtype=np.float32)
    samples = 1 << (16 * len(profile)).bit_length()
    spectrum = np.fft.rfft(profile, samples)
    widest = min(len(profile) / (len(letters) - _BEARINGS), _WIDEST_CELL * rise)
    low, high = int(samples / widest), min(int(samples / (_NARROWEST_CELL * rise)), len(spectrum))
    if low >= high:
        return text, None
    peak = low + int(np.abs(spectrum[low:high]).argmax())
    pitch = samples / peak
    # Ink is thinnest between cells, so fold the line onto one cell and cut at the thinnest place.
    position = np.arange(len(profile)) / pitch
    phase = (position % 1 * 8).astype(int)
    folded = np.bincount(phase, profile, 8) / np.maximum(np.bincount(phase, minlength=8), 1)
    if folded.min() > _INK_BETWEEN_CELLS * folded.mean():
        return text, None
    shifted = position - (folded.argmin() + 0.5) / 8 + 1
    middle = np.abs(shifted % 1 - 0.5) < _HALF_MIDDLE
    inked = np.bincount(shifted.astype(int), profile * middle) > _INKED_CELL
    if inked.sum() != len(letters):
        return text, None
    # Underscores are told by their cells too: the recogniser drops them, or sees one for two.
    cells, below = shifted.astype(int), ink[rise + 1 :].max(axis=0) > _INKED_PIXEL
    is_scored = np.bincount(cells, below & middle) > _SCORED * np.bincount(cells, middle)
    if (is_scored & inked).sum() > len(letters) / 2:  # it is underlined
        return text, pitch
    remaining = iter(letters)
    written = (
        next(remaining) if cell else " _"[scored]
        for cell, scored in zip(inked, is_scored.tolist(), strict=True)
    )
    spaced = "".join(written).strip()
    # A short proportional line can fit a grid by chance, but only by losing its spaces.
    lost = _word_ends(text) - _word_ends(spaced)
    if len(lost) > len(letters) // 25 or spaced.count("_") < text.count("_") / 2:
        return text, None
    first_centre = ((inked | is_scored).argmax() + 0.5 - shifted[0]) * pitch

    def settled(zero: re.Match[str]) -> str:
        # Monospaced fonts put a dot or slash in their zero, so an empty ring is the letter.
        x = round(first_centre + zero.start() * pitch)
        return "0" if ink[rise // 2 - 1 : rise // 2 + 3, x].max() > _INKED_PIXEL else "O"

    return _ZERO_AMONG_LETTERS.sub(settled, spaced), pitch


def _word_ends(text: str) -> set[int]:
    return set(accumulate(map(len, text.replace("_", " ").split())))
