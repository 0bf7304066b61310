"""Train the network that finds a diagram's nodes, connectors and arrowheads."""

import math
from collections import deque
from collections.abc import Iterator
from random import Random

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from describe_batch.reader.drawings.maps import CAP, STEP, Map
from training.dataset import examples
from training.diagrams.truth import COUNTS, DIAGRAMS, HELD_OUT, Diagram
from training.fit import Network, fit, layer

STEPS = 14_000
CUTS = 8
_SIDE = 288  # pixels
_WIDTHS = 24, 40, 56, 64  # at 4, 8, 16 and 32 pixels to a cell
_BLOCKS = 1, 1, 2, 3
_FINER = 4 // STEP
_HELD = 200
_CUTS_TO_A_PICTURE = 4
_SCREENSHOTS = 0.14  # of the cuts
_WEIGHTS = 6, 30, 1  # of each map
_HEAD_BEHIND_TIP = 4  # pixels
_FRACTION = 4  # bits, of the coordinates that are drawn


class Tracer(Network):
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

    def example(self) -> dict:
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

    def loss(self, batch: tuple, device: str) -> Tensor:
        pixels, truth = (part.to(device).float() for part in batch)
        weights = truth.new_tensor(_WEIGHTS)[:, None, None]
        scores, truth = self.scores(pixels), truth / 255
        return 10 * functional.binary_cross_entropy_with_logits(scores, truth, weights)


def _labelled(diagram: Diagram, dice: Random) -> tuple[np.ndarray, np.ndarray]:
    """Its pixels at about the scale that the reader gives them, and its maps."""
    scale = CAP / diagram.cap * math.exp(dice.gauss(0, 0.25))
    pixels = cv2.imdecode(np.frombuffer(diagram.png, np.uint8), cv2.IMREAD_COLOR)
    how = dice.choice([cv2.INTER_AREA, cv2.INTER_LINEAR])
    pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=how)
    maps = np.zeros((len(Map), *(side // STEP for side in pixels.shape[:2])), np.uint8)

    def fixed(points: np.ndarray) -> np.ndarray:
        return np.round((points / STEP - 0.5) * 2**_FRACTION).astype(np.int32)

    for outline in diagram.nodes:
        hull = cv2.convexHull(fixed(np.array(outline) * scale))
        cv2.fillConvexPoly(maps[Map.NODE], hull, 255, cv2.LINE_8, _FRACTION)
        cv2.polylines(maps[Map.NODE], [hull], True, 0, 1, cv2.LINE_4, _FRACTION)
    for points, *has_heads in diagram.connectors:
        line = np.array(points) * scale
        cv2.polylines(maps[Map.LINE], [fixed(line)], False, 255, 2, cv2.LINE_8, _FRACTION)
        for has_head, inward in zip(has_heads, (line, line[::-1]), strict=True):
            back = (
                inward[np.argmax(np.hypot(*(inward - inward[0]).T) > _HEAD_BEHIND_TIP)] - inward[0]
            )
            if has_head and back.any():
                centre = fixed(inward[0] + back / np.hypot(*back) * _HEAD_BEHIND_TIP).tolist()
                cv2.circle(maps[Map.HEAD], centre, 40, 255, -1, cv2.LINE_8, _FRACTION)
    return pixels, maps


def _cut(
    pixels: np.ndarray, maps: np.ndarray | None, dice: Random
) -> tuple[np.ndarray, np.ndarray]:
    """Without `maps` it is of a screenshot, which has neither nodes nor connectors."""
    side = _SIDE // STEP
    top, left = (dice.randint(0, max(n // STEP - side, 0)) for n in pixels.shape[:2])
    cut = pixels[STEP * top :, STEP * left :][:_SIDE, :_SIDE]
    cut = cv2.copyMakeBorder(
        cut, 0, _SIDE - len(cut), 0, _SIDE - cut.shape[1], cv2.BORDER_REPLICATE
    )
    truth = np.zeros((len(Map), side, side), np.uint8)
    if maps is not None:
        own = maps[:, top : top + side, left : left + side]
        truth[:, : own.shape[1], : own.shape[2]] = own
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
    return cut, truth


def batches(seed: int, size: int, is_validation: bool) -> Iterator[tuple]:
    cv2.setNumThreads(1)
    sources = [HELD_OUT] if is_validation else [name for name in COUNTS if name != HELD_OUT]
    paths = [path for name in sources for path in sorted((DIAGRAMS / name).glob("*.json"))]
    split = "validation" if is_validation else "train"
    screens = [png for png, _ in examples("detector", split, "(?!diagram-).*")]
    dice, held = Random(seed), deque[tuple](maxlen=_HELD)
    while True:
        for _ in range(size // _CUTS_TO_A_PICTURE if held else 30):
            if dice.random() < _SCREENSHOTS:
                png = np.frombuffer(dice.choice(screens), np.uint8)
                held.append((cv2.imdecode(png, cv2.IMREAD_COLOR), None))
            else:
                held.append(_labelled(Diagram.load(dice.choice(paths)), dice))
        cuts = [_cut(*picture, dice) for picture in dice.choices(held, k=size)]
        yield tuple(torch.from_numpy(np.stack(parts)) for parts in zip(*cuts, strict=True))


if __name__ == "__main__":
    fit(Tracer, batches, STEPS, CUTS)
