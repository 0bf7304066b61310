"""Train the network that finds a diagram's nodes, connectors and arrowheads."""

import math
from collections import deque
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from describe_batch.reader.drawings.maps import CAP, STEP, THUMBNAIL, Map
from training.diagrams.truth import COUNTS, DIAGRAMS, HELD_OUT, Diagram
from training.fit import Inputs, Network, Tensors, fit, layer
from training.render.catalogue import Split
from training.truth import paths_of

STEPS = 15_000
CUTS = 8
_SIDE = 288  # pixels
_WIDTHS = 24, 40, 56, 64  # at 4, 8, 16 and 32 pixels to a cell
_BLOCKS = 1, 1, 2, 3
_FINER = 4 // STEP
_HELD = 200  # pictures
_CUTS_TO_A_PICTURE = 8
_SCREENSHOTS = 0.09  # of the pictures
_THUMBNAILS = 0.125  # of the cuts
_SCREENS = 2000
_AT_A_CONNECTOR = 0.8  # of the cuts
_WEIGHTS = {
    Map.LINE: 6, Map.HEAD: 30, Map.NODE: 1, Map.TAIL: 12, Map.FRAME: 3, Map.TITLE: 3,
    Map.DIAGRAM: 0.15,
}  # fmt: skip
_BEHIND_THE_TIP = 4  # pixels
_FRACTION = 4  # bits, of the coordinates that are drawn


class _Picture(NamedTuple):
    pixels: np.ndarray
    maps: np.ndarray | None
    """None if only `is_a_diagram` is known."""
    is_a_diagram: bool
    places: list[tuple[float, float]]
    """Of its connectors, in pixels."""


class Tracer(Network[Tensors]):
    """The chances of each `Map`."""

    name = "tracer"

    def __init__(self) -> None:
        super().__init__()
        self.stem = layer(3, 16, 4, 2, 1)
        self.down = nn.ModuleList(
            layer(finer, width, 3, 2, 1)
            for finer, width in zip((16, *_WIDTHS), _WIDTHS, strict=False)
        )
        self.blocks = nn.ModuleList(
            nn.ModuleList(layer(width, width, 3, 1, 1) for _ in range(count))
            for width, count in zip(_WIDTHS, _BLOCKS, strict=True)
        )
        self.up = nn.ModuleList([layer(64, 56, 1), layer(56, 40, 3, 1, 1), layer(40, 24, 3, 1, 1)])
        self.head = nn.Sequential(layer(24, 24, 3, 1, 1), nn.Conv2d(24, len(Map) * _FINER**2, 1))
        nn.init.constant_(self.head[-1].bias, -3)

    def example(self) -> Inputs:
        return {"x": (torch.zeros(1, 64, 64, 3), {1: "height", 2: "width"})}

    def scores(self, x: Tensor) -> Tensor:
        x, levels = self.stem(x.permute(0, 3, 1, 2) / 64 - 3), []
        for down, blocks in zip(self.down, self.blocks, strict=True):
            x = down(x)
            for block in blocks:
                x = x + block(x)
            levels.append(x)
        for up, finer in zip(self.up, levels[-2::-1], strict=True):
            x = finer + functional.interpolate(up(x), scale_factor=2)
        return functional.pixel_shuffle(self.head(x).float(), _FINER)

    def forward(self, x: Tensor) -> Tensor:
        return self.scores(x).sigmoid()

    def loss(self, batch: Tensors, device: str) -> Tensor:
        pixels, truth, weights = (part.to(device).float() for part in batch)
        scores, weights = self.scores(pixels), weights[:, :, None, None]
        return 10 * functional.binary_cross_entropy_with_logits(scores, truth / 255, weights)


def _labelled(diagram: Diagram, dice: Random) -> _Picture:
    """At about the scale that the reader gives it."""
    scale = CAP / diagram.cap * math.exp(dice.gauss(0, 0.25))
    pixels = cv2.imdecode(np.frombuffer(diagram.png, np.uint8), cv2.IMREAD_COLOR)
    how = dice.choice([cv2.INTER_AREA, cv2.INTER_LINEAR])
    pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=how)
    maps = np.zeros((len(Map), *(side // STEP for side in pixels.shape[:2])), np.uint8)
    places = []

    def fixed(points: np.ndarray) -> np.ndarray:
        return np.asarray(np.round((points / STEP - 0.5) * 2**_FRACTION), np.int32)

    nodes, frames, titles = (
        [fixed(np.array(outline) * scale) for outline in outlines]
        for outlines in (diagram.nodes, diagram.frames, diagram.titles)
    )
    for node in nodes:
        cv2.fillPoly(maps[Map.NODE], [node], 255, cv2.LINE_8, _FRACTION)
        cv2.polylines(maps[Map.NODE], [node], True, 0, 1, cv2.LINE_4, _FRACTION)
    cv2.polylines(maps[Map.FRAME], frames, True, 255, 2, cv2.LINE_8, _FRACTION)
    cv2.fillPoly(maps[Map.TITLE], titles, 255, cv2.LINE_8, _FRACTION)
    for points, *has_heads in diagram.connectors:
        line = np.array(points) * scale
        places += line[[0, len(line) // 2, -1]].tolist()
        cv2.polylines(maps[Map.LINE], [fixed(line)], False, 255, 2, cv2.LINE_8, _FRACTION)
        for has_head, inward in zip(has_heads, (line, line[::-1]), strict=True):
            steps = inward - inward[0]
            if (back := steps[np.argmax(np.hypot(*steps.T) > _BEHIND_THE_TIP)]).any():
                centre = fixed(inward[0] + back / np.hypot(*back) * _BEHIND_THE_TIP).tolist()
                own = maps[Map.HEAD if has_head else Map.TAIL]
                cv2.circle(own, centre, 40, 255, -1, cv2.LINE_8, _FRACTION)
    return _Picture(pixels, maps, True, places)


def _marked(screen: np.ndarray, dice: Random) -> _Picture:
    """Arrows and boxes that are drawn on a screenshot do not make it a diagram."""
    screen, side = screen.copy(), max(screen.shape)
    colour = dice.choice([(20, 20, 230), (0, 140, 255), (60, 170, 30), (220, 110, 20)])
    for _ in range(dice.choice([0, 0, 1, 2, 5])):
        start = np.array([dice.randrange(n) for n in screen.shape[1::-1]])
        end = start + [round(dice.gauss(0, side / 9)) for _ in "xy"]
        draw = dice.choice([cv2.arrowedLine, cv2.rectangle])
        draw(screen, start.tolist(), end.tolist(), colour, 1 + side // 600, cv2.LINE_AA)
    return _Picture(screen, None, False, [])


@cache
def _thumbnail(path: Path) -> np.ndarray:
    """Of a screenshot's top left part, since those in manuals are mostly cropped."""
    pixels, dice = cv2.imread(str(path.with_suffix(".png"))), Random(path.name)
    if DIAGRAMS not in path.parents and dice.random() < 0.5:
        height, width = (round(side * dice.uniform(0.25, 1)) for side in pixels.shape[:2])
        pixels = pixels[:height, :width]
    scale = THUMBNAIL / max(pixels.shape)
    return np.asarray(cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))


def _cut(picture: _Picture, dice: Random) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Its pixels, its maps, and the weight of each map."""
    side, (pixels, maps, is_a_diagram, places) = _SIDE // STEP, picture
    room = [max(n // STEP - side, 0) for n in pixels.shape[1::-1]]
    left, top = (dice.randint(0, n) for n in room)
    if places and dice.random() < _AT_A_CONNECTOR:
        near = [n / STEP - side * dice.uniform(0.1, 0.9) for n in dice.choice(places)]
        left, top = np.clip(near, 0, room).astype(int)
    cut = pixels[STEP * top :, STEP * left :][:_SIDE, :_SIDE]
    cut = cv2.copyMakeBorder(
        cut, 0, _SIDE - len(cut), 0, _SIDE - cut.shape[1], cv2.BORDER_REPLICATE
    )
    truth, weights = np.zeros((len(Map), side, side), np.uint8), np.array([*_WEIGHTS.values()])
    if maps is None:
        weights[: Map.DIAGRAM] = 0
    else:
        own = maps[:, top : top + side, left : left + side]
        truth[:, : own.shape[1], : own.shape[2]] = own
    truth[Map.DIAGRAM] = 255 if is_a_diagram else 0
    cut = cut[..., dice.sample(range(3), 3)]
    if dice.random() < 0.3:  # faint lines
        cut = cv2.convertScaleAbs(cut, alpha=(kept := dice.uniform(0.35, 1)), beta=255 * (1 - kept))
    if dice.random() < 0.08:
        cut = 255 - cut
    if dice.random() < 0.15:
        quality = [cv2.IMWRITE_JPEG_QUALITY, dice.randint(50, 92)]
        cut = cv2.imdecode(cv2.imencode(".jpg", cut, quality)[1], cv2.IMREAD_COLOR)
    if dice.random() < 0.5:
        cut, truth = cut[:, ::-1], truth[..., ::-1]
    return cut, truth, weights


def batches(seed: int, size: int, is_validation: bool) -> Iterator[Tensors]:
    cv2.setNumThreads(1)
    sources = [HELD_OUT] if is_validation else [name for name in COUNTS if name != HELD_OUT]
    paths = [path for name in sources for path in sorted((DIAGRAMS / name).glob("*.json"))]
    split: Split = "validation" if is_validation else "train"
    screens = [path for path in paths_of(split) if path.parent.name != "diagram"]
    screens = Random(0).sample(screens, min(len(screens), _SCREENS))
    dice, held = Random(seed), deque[_Picture](maxlen=_HELD)

    def chosen() -> _Picture:
        if dice.random() > _THUMBNAILS:
            return dice.choices(held, [math.sqrt(len(own.places) or 20) for own in held])[0]
        if dice.random() < 0.5:
            return _marked(_thumbnail(dice.choice(screens)), dice)
        return _Picture(_thumbnail(dice.choice(paths)), None, True, [])

    while True:
        for _ in range(size // _CUTS_TO_A_PICTURE if held else 30):
            if dice.random() < _SCREENSHOTS:
                screen = cv2.imread(str(dice.choice(screens).with_suffix(".png")))
                held.append(_marked(screen, dice))
            else:
                held.append(_labelled(Diagram.load(dice.choice(paths)), dice))
        cuts = [_cut(chosen(), dice) for _ in range(size)]
        yield tuple(torch.from_numpy(np.stack(parts)) for parts in zip(*cuts, strict=True))


if __name__ == "__main__":
    fit(Tracer, batches, STEPS, CUTS)
