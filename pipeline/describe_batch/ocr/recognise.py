"""Read one cropped line: quickly first, and again with more care where that leaves doubt."""

import hashlib
import threading
from collections import OrderedDict
from dataclasses import dataclass

import cv2
import numpy as np
from cv2.typing import MatLike
from onnxruntime import InferenceSession

from describe_batch.ocr import spelling
from describe_batch.ocr.crops import Crop, runs
from describe_batch.ocr.networks import Networks
from describe_batch.ocr.pitch import on_grid
from describe_batch.ocr.shapes import Box, Span

_HEIGHT, _STEP = 48, 8  # the network's input height, and the pixels to one output step
_MAX_WIDTH = 2400  # attention costs the square of the width
_SURE = 0.9
import os
_QUICK = eval(os.environ.get("Q", "32, 0.9"))


@dataclass(frozen=True, slots=True)
class _Guess:
    text: str
    certainty: tuple[float, ...]
    """One probability for each character."""

    @property
    def mean(self) -> float:
        return sum(self.certainty) / max(len(self.certainty), 1)

    @property
    def weakest(self) -> float:
        pairs = zip(self.text, self.certainty, strict=True)
        return min((certainty for char, certainty in pairs if char != " "), default=0)


class Recogniser:
    def __init__(self, networks: Networks, cache_lines: int) -> None:
        self._networks = networks
        self._cache_lines = cache_lines
        # A reading depends on the key's pixels alone, so the order of a batch cannot change it.
        self._cache: OrderedDict[bytes, _Guess] = OrderedDict()
        self._lock = threading.Lock()

    def read(self, crop: Crop) -> Span:
        guess = self._remembered(crop)
        text, pitch = on_grid(guess.text, crop.ink, crop.rise)
        solid = cv2.threshold(crop.ink, 127, 1, cv2.THRESH_BINARY)[1]
        strokes = np.count_nonzero(solid[:, 1:] > solid[:, :-1])
        box = crop.box
        if box.height < 1.5 * len(crop.ink):
            # Layout compares letter sizes, so a word without tall letters counts as if it had them.
            rise = crop.rise * (1.35 if spelling.is_all_short(text) else 1)
            box = Box(box.left, box.top + crop.rise - rise, box.right, box.top + crop.rise)
        stroke = cv2.sumElems(crop.ink)[0] / 255 / max(int(strokes), 1)
        return Span(box, spelling.mend(text), guess.mean, guess.weakest, stroke, pitch)

    def legibility(self, crop: Crop, turned: bool) -> float:
        ink = cv2.rotate(crop.ink, cv2.ROTATE_180) if turned else crop.ink
        guess = self._guess(self._networks.quick, ink[:, : 12 * len(ink)], 0, 36)
        return sum(certainty**2 for certainty in guess.certainty)

    def _remembered(self, crop: Crop) -> _Guess:
        key = hashlib.blake2b(crop.ink.tobytes(), digest_size=16, salt=b"%d" % len(crop.ink)).digest()
        with self._lock:
            if guess := self._cache.get(key):
                self._cache.move_to_end(key)
                return guess
        guess = self._best_guess(crop)
        with self._lock:
            self._cache[key] = guess
            if len(self._cache) > self._cache_lines:
                self._cache.popitem(last=False)
        return guess

    def _best_guess(self, crop: Crop) -> _Guess:
        first = self._guess(self._networks.quick, crop.ink, crop.rise, *_QUICK)
        if first.weakest >= _SURE or first.mean < 0.4:
            return first
        second = self._guess(self._networks.quick, crop.ink, crop.rise, 38, 1.05)
        return max(first, second, key=lambda guess: np.prod(guess.certainty))

    def _guess(
        self, network: InferenceSession, ink: MatLike, rise: int, height: int, stretch: float = 1
    ) -> _Guess:
        scale = height / max(len(ink), rise * 1.25 + 2)
        if ink.shape[1] * scale > _MAX_WIDTH:
            left, right, gap = _halves(ink)
            a, b = (self._guess(network, half, rise, height, stretch) for half in (left, right))
            space = gap > 0.3 * rise
            return _Guess(a.text + " " * space + b.text, a.certainty + (1.0,) * space + b.certainty)
        best, certainty = network.run(None, {"x": _network_input(ink, scale, stretch, height)})
        starts = np.flatnonzero(np.diff(best[0], prepend=-1))
        peaks = np.maximum.reduceat(certainty[0], starts)
        letters = [
            (self._networks.characters[index], peak)
            for index, peak in zip(best[0][starts].tolist(), peaks.tolist(), strict=True)
            if index
        ]
        return _Guess("".join(char for char, _ in letters), tuple(peak for _, peak in letters))


def _halves(ink: MatLike) -> tuple[MatLike, MatLike, int]:
    """Split at the widest gap in the middle third, and say how wide that is."""
    third = ink.shape[1] // 3
    gaps = runs(ink[:, third:-third].max(axis=0) < 96) or [(third // 2, third // 2)]
    start, stop = max(gaps, key=lambda gap: gap[1] - gap[0])
    return ink[:, : third + start + 1], ink[:, third + stop - 1 :], stop - start


def _network_input(ink: MatLike, scale: float, stretch: float, height: int) -> MatLike:
    size = max(round(ink.shape[1] * scale * stretch), 1), max(round(len(ink) * scale), 1)
    scaled = cv2.resize(ink, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    top, side = (_HEIGHT - height) // 2, 6
    width = max(-(-(size[0] + 2 * side) // _STEP) * _STEP, 32)
    line = np.ones((1, 3, _HEIGHT, width), np.float32)
    line[0, :, top : top + size[1], side : side + size[0]] -= scaled / np.float32(127.5)
    return line
