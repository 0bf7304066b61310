"""Make examples for the ring model. Run again, it goes on.

rings.tsv is model-labelled. For the screenshots of titles.tsv, it has the middle of every box or
oval that their authors drew. Those are mostly red, and their focus rings mostly blue, so both
kinds are made in other colours too. Real diagrams add boxes that point nothing out.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from describe_batch.reader.drawings.rings import ring_features, ringed
from describe_batch.reader.drawings.strokes import Ring, Strokes
from describe_batch.reader.geometry import letter_height
from describe_batch.reader.networks import Networks
from describe_batch.reader.shapes import Span
from training.dataset import SHARDS, store
from training.real.diagrams import diagrams_of
from training.real.manuals import MANUALS
from training.real.pictures import HASH, labels_in, pixels_of, rows_of, texts_in
from training.rings import Point, form, with_a_pen

HELD_OUT = (
    "FlowFuse+node-red-dashboard", "MicrosoftDocs+sysinternals", "apache+zeppelin",
    "argoproj+argo-cd", "inventree+inventree-docs", "kanboard+documentation",
)  # fmt: skip
_FORMS = 900
_DRAWN_ON = 0.8  # of the screenshots
_SAME_PLACE = 0.25  # of a ring's size


class LabelledRing(NamedTuple):
    features: np.ndarray
    is_drawn: bool


def _examples(page: np.ndarray, spans: list[Span], drawn: list[Point]) -> Iterator[LabelledRing]:
    """`drawn` has the middles of the rings that are. Of two around one, the larger is."""
    strokes = Strokes(page, letter_height(spans))
    found = (ringed(shape, spans) for shape in strokes.shapes() if isinstance(shape, Ring))
    rings = [own for own in found if own.inside]
    boxes, marks = sorted((own.ring.box for own in rings), key=lambda box: -box.width), set()
    for x, y in drawn:
        near = (
            b for b in boxes if math.dist((x, y), (b.centre_x, b.centre_y)) < _SAME_PLACE * b.height
        )
        marks.add(next(near, None))
    for own, features in zip(rings, ring_features(rings, spans, page, strokes), strict=True):
        yield LabelledRing(features, own.ring.box in marks)


def _of_a_manual(folder: Path, networks: Networks) -> tuple[list[LabelledRing], list[LabelledRing]]:
    """Its own rings, and those that are made from it."""
    labels, real, made = labels_in("rings.tsv"), list[LabelledRing](), list[LabelledRing]()
    for file, spans in texts_in(folder, labels_in("titles.tsv"), networks).items():
        page, name = pixels_of(folder / file), file[:HASH]
        drawn = [(float(x), float(y)) for x, y in map(str.split, labels.get(name, []))]
        real += (own := list(_examples(page, spans, drawn)))
        if own and not drawn:
            made += _examples(np.ascontiguousarray(page[..., ::-1]), spans, [])
        if not drawn and (dice := Random(name)).random() < _DRAWN_ON:
            marked, middles = with_a_pen(page, spans, dice)
            made += _examples(marked, spans, middles)
    return real, made


def main() -> None:
    cv2.setNumThreads(1)
    networks = Networks()
    for folder in sorted(MANUALS.iterdir()):
        split = "validation" if folder.name in HELD_OUT else "train"
        if not (shard := SHARDS / split / f"real-{folder.name}.rings").exists():
            real, made = _of_a_manual(folder, networks)
            store(shard.with_name(f"made-{folder.name}.rings"), made)
            store(shard, real)
    if not (shard := SHARDS / "train" / "forms.rings").exists():
        store(shard, (ring for seed in range(_FORMS) for ring in _examples(*form(Random(seed)))))
    if not (shard := SHARDS / "train" / "diagrams.rings").exists():
        diagrams = (own for row in rows_of("diagrams.tsv") for own in diagrams_of(row, networks))
        store(shard, (ring for own in diagrams for ring in _examples(own.pixels, own.spans, [])))


if __name__ == "__main__":
    main()
