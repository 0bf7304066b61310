"""Fit the models that settle disputes between the two recognisers, and that doubt words."""

import multiprocessing
import pickle
import zlib
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import torch
from rapidfuzz.distance.Levenshtein import distance
from torch import nn

from describe_batch.reader.detection.crops import Crop, cut_out
from describe_batch.reader.detection.plain import find_plain_lines
from describe_batch.reader.detection.scene import Scene
from describe_batch.reader.detection.sheet import Sheet
from describe_batch.reader.networks import OWN_WEIGHTS, Networks
from describe_batch.reader.recognition import judge
from describe_batch.reader.recognition.disputes import Readings, comparable, compare
from describe_batch.reader.recognition.opinion import Glimpse, Opinion, SecondReader, glimpse_of
from describe_batch.reader.recognition.recognise import Recogniser
from describe_batch.reader.recognition.signs import FOREIGN
from describe_batch.reader.recognition.strikes import without_strikes
from describe_batch.reader.recognition.strips import ink_of
from training import pages
from training.canvas import TrueLine
from training.fit import CHECKPOINTS, SEED

SHARDS, PAGES_IN_A_SHARD, HIDDEN = 20, 20, 16
_HANDICAPPED = 0.3
_FILLINGS = pages.FILLINGS | {"prose": 24, "code": 20, "picture": 2, "columns_of_japanese": 0}

Case = tuple[Readings, str]
"""With the truth."""


class _Handicapped(SecondReader):
    """It knows drawn pages better than real ones, so it sees some lines too large, or grainy."""

    def read(self, glimpse: Glimpse) -> Opinion:
        band, dice = glimpse.band, np.random.default_rng(zlib.crc32(glimpse.band.tobytes()))
        if dice.random() < _HANDICAPPED:
            above, below = (dice.normal(0, 0.09, 2).clip(-0.2, 0.2) * len(band)).round().astype(int)
            band = band[np.arange(above, len(band) - below).clip(0, len(band) - 1)]
            grain = dice.normal(0, dice.choice([0, 0.15, 0.4]) * band.std(), (*band.shape[:2], 1))
            band = (band + grain).clip(0, 255).astype(np.uint8)
        return super().read(glimpse._replace(band=band))


@cache
def _reader() -> tuple[Networks, Recogniser]:
    cv2.setNumThreads(1)
    recogniser = Recogniser(networks := Networks(), 0)
    recogniser.second = _Handicapped(networks.own)
    return networks, recogniser


def read_shard(number: int) -> Path:
    if (path := CHECKPOINTS / f"judge-{number}.pickle").exists():
        return path
    (networks, recogniser), cases = _reader(), []
    for seed in range(number * PAGES_IN_A_SHARD, (number + 1) * PAGES_IN_A_SHARD):
        page = pages.page(SEED * 10**15 + seed, _FILLINGS)
        if any(abs(line.angle) > 170 for line in page.lines):
            continue
        if (scene := Scene(page.pixels, networks)).letters is None:
            continue
        for streak in find_plain_lines(Sheet(scene.letters)):
            for crop in cut_out(scene.letters, streak, 0, page.pixels):
                if (truth := _truth_of(crop, page.lines)) is not None:
                    glimpse = glimpse_of(scene.page, crop)
                    crop, glimpse, _ = without_strikes(crop, glimpse, ink_of(glimpse.band))
                    second = recogniser.second.read(glimpse)
                    cases.append((recogniser.readings(crop.ink, crop.rise, glimpse, second), truth))
    path.with_suffix(".tmp").write_bytes(pickle.dumps(cases))
    return path.with_suffix(".tmp").replace(path)


def _truth_of(crop: Crop, lines: list[TrueLine]) -> str | None:
    """None, if the crop has only part of a line, or another script."""
    box, met = crop.box, []
    for line in sorted(lines, key=lambda line: line.x):
        left, right = line.x - line.length / 2, line.x + line.length / 2
        if abs(line.y - box.centre_y) < line.cap and left < box.right and box.left < right:
            is_whole = box.left - line.cap < left and right < box.right + line.cap
            if not is_whole or abs(line.angle) > 3 or FOREIGN in line.label:
                return None
            met.append(line.label)
    return comparable(" ".join(met))


def _text(words: list[list[judge.Settled]]) -> str:
    return comparable(" ".join("".join(entry.letter.text for entry in word) for word in words))


def fitted(evidence: list[list[float]], labels: list[bool]) -> nn.Module:
    x, y = torch.tensor(evidence), torch.tensor(labels).float()
    model = nn.Sequential(nn.Linear(x.shape[1], HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, 1))
    optimiser, fit = torch.optim.Adam(model.parameters(), 0.01), slice(len(y) // 10, None)
    for _ in range(1200):
        optimiser.zero_grad()
        loss = nn.functional.binary_cross_entropy_with_logits(model(x[fit])[:, 0], y[fit])
        (loss + sum(layer.weight.square().sum() for layer in model[::2]) / len(y)).backward()
        optimiser.step()
    is_right = ((model(x)[:, 0] > 0) == y)[: fit.start].float().mean()
    print(f"{len(y)} cases, {y.mean():.3f} true; right on {is_right:.3f} of those held out")
    return model


def dispute_model(cases: list[Case]) -> nn.Module:
    evidence, labels = [], []
    for readings, truth in cases:
        comparison = compare(readings)
        verdicts = np.eye(len(comparison.disputes))
        as_read = distance(_text(judge.settled(comparison, [0] * len(verdicts))), truth)
        for dispute, only_this in zip(comparison.disputes, verdicts, strict=True):
            evidence.append(dispute.evidence)
            labels.append(distance(_text(judge.settled(comparison, only_this)), truth) < as_read)
    return fitted(evidence, labels)


def word_model(cases: list[Case], disputes: nn.Module) -> nn.Module:
    evidence, labels = [], []
    for readings, truth in cases:
        comparison = compare(readings)
        verdicts = [
            disputes(torch.tensor(d.evidence)).sigmoid().item() for d in comparison.disputes
        ]
        for word in judge.settled(comparison, verdicts):
            evidence.append(list(map(float, judge.evidence_of(word, readings, comparison))))
            labels.append(_text([word]) in truth.split())
    return fitted(evidence, labels)


def main() -> None:
    CHECKPOINTS.mkdir(exist_ok=True)
    with multiprocessing.Pool() as pool:
        paths = pool.map(read_shard, range(SHARDS), 1)
    cases = [case for path in paths for case in pickle.loads(path.read_bytes())]
    torch.manual_seed(SEED)
    disputes, weights = dispute_model(cases), {}
    for name, model in {"dispute": disputes, "word": word_model(cases, disputes)}.items():
        inner, outer = (torch.vstack([part.weight.T, part.bias]).detach() for part in model[::2])
        weights |= {f"{name}_inner": inner.numpy(), f"{name}_outer": outer[:, 0].numpy()}
    np.savez(OWN_WEIGHTS / "judge.npz", **weights)


if __name__ == "__main__":
    main()
