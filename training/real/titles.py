"""Make examples for the title model from the screenshots in real manuals. Run again, it goes on.

Each line of titles.tsv is model-labelled. It has the start of a picture's name, its best title or
`-`, and any other texts that would do.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from describe_batch.reader.layout.links import links_of
from describe_batch.reader.layout.title import title_features
from describe_batch.reader.networks import Networks
from describe_batch.reader.shapes import Box, Span
from training.dataset import SHARDS, store
from training.real.manuals import MANUALS
from training.real.pictures import HASH, labels_in, pixels_of, spans_in

HELD_OUT = "apache+nifi-registry", "duplicati+documentation", "thunderbird+thunderbird-android"
_PASSABLE = 0.16  # the worth of a title that is not the best
_NONE = "-"
_ALIKE = 0.8
_VIEWS = 3  # of each picture


class Titled(NamedTuple):
    features: np.ndarray
    worth: np.ndarray
    """Of each text as the title, and last of having none."""


def worth_of(spans: list[Span], titles: list[str]) -> np.ndarray:
    worth = np.zeros(len(spans) + 1, np.float32)
    for title, value in reversed(list(zip(titles, [1, *[_PASSABLE] * len(titles)], strict=False))):
        worth[[*(_is_start_of(span.text, title) for span in spans), title == _NONE]] = value
    return worth


def _is_start_of(text: str, title: str) -> bool:
    """A long title is wrapped, or was labelled only in part."""
    a, b = (re.sub(r"\W+", "", own.lower()) for own in (text, title))
    shorter, longer = sorted([a, b], key=len)
    if not shorter:
        return False
    is_a_part = longer.startswith(shorter) and len(shorter) > min(len(longer) / 2, 20)
    return is_a_part or SequenceMatcher(None, a, b).ratio() > _ALIKE


def _examples(folder: Path, networks: Networks) -> Iterator[Titled]:
    labels = labels_in("titles.tsv")
    for name, spans in spans_in(folder, labels, networks).items():
        page, titles, dice = pixels_of(folder / name), labels[name[:HASH]], Random(name)
        for view in range(1 if folder.name in HELD_OUT else _VIEWS):
            pixels, own = _reframed(page, spans, dice) if view else (page, spans)
            if (worth := worth_of(own, titles)).max() == 1 and not all(span.mark for span in own):
                links = links_of(networks.links, pixels, own)
                yield Titled(title_features(pixels, links), worth)


def _reframed(page: np.ndarray, spans: list[Span], dice: Random) -> tuple[np.ndarray, list[Span]]:
    """Cut off below, with a margin around it, and perhaps in other colours."""
    height = round(len(page) * dice.uniform(0.6, 1))
    margin = dice.choice([0, dice.randint(4, 60)])
    page = page[:height, :, dice.sample(range(3), 3)]
    ground = [dice.choice([255, 255, dice.randrange(256)])] * 3
    page = cv2.copyMakeBorder(page, *[margin] * 4, cv2.BORDER_CONSTANT, value=ground)
    kept = [span for span in spans if span.box.bottom < height]
    moved = [replace(span, box=Box(*(edge + margin for edge in span.box.edges))) for span in kept]
    return 255 - page if dice.random() < 0.15 else page, moved


def main() -> None:
    cv2.setNumThreads(1)
    networks = Networks()
    for folder in sorted(MANUALS.iterdir()):
        split = "validation" if folder.name in HELD_OUT else "train"
        if not (shard := SHARDS / split / f"real-{folder.name}.titles").exists():
            store(shard, _examples(folder, networks))


if __name__ == "__main__":
    main()
