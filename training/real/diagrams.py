"""Make examples for the arrow model, mostly from real projects' diagrams. Run again, it goes on.

Each line of arrows.tsv is model-labelled. It has the start of a picture's name, and then every
connector between two named things, as the reader would write it. Rendered diagrams add what is rare
in real ones, such as plain lines and labels that part a line.
"""

import argparse
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from describe_batch.reader.drawings.arrows import SIGNS
from describe_batch.reader.drawings.features import proposals_on
from describe_batch.reader.drawings.looks import ZOOMS, maps_at, scale_for
from describe_batch.reader.drawings.maps import STEP
from describe_batch.reader.drawings.routes import Tangled
from describe_batch.reader.geometry import letter_height
from describe_batch.reader.networks import OWN_WEIGHTS, Networks
from describe_batch.reader.runtime import InferenceSession, one_core
from describe_batch.reader.shapes import Span
from training.dataset import SHARDS, store
from training.diagrams.listed import arrows_of
from training.diagrams.truth import DIAGRAMS, Diagram
from training.gather import MATERIAL
from training.real.pictures import HASH, folder_of, labels_in, pixels_of, rows_of, texts_in

HELD_OUT = "NVIDIA/NVFlare", "apache/gobblin", "gardener/gardener"
_FOLDER = MATERIAL / "real-diagrams"
_RENDERED = {"composed": 260, "graphviz": 70, "mermaid": 70}
_ARROW = re.compile(f"(.+?) ({'|'.join(SIGNS)}) (.+)")
# How well a text fits a name:
_HOLDS_IT = 0.95
_IS_MOST_OF_IT = 0.8
_ALIKE = 0.75
_AS_WELL = 0.08  # less than the best

Label = tuple[str, ...]
"""An arrow's start, sign and end."""


class ListedDiagram(NamedTuple):
    pixels: np.ndarray
    spans: list[Span]
    arrows: list[Label]


class LabelledProposals(NamedTuple):
    ends: np.ndarray
    passes: np.ndarray
    sides: np.ndarray
    things: np.ndarray
    named: np.ndarray
    signs: np.ndarray
    """Of each true arrow, by its place in `SIGNS`."""
    fitting: np.ndarray
    """For each true arrow's start and end, whether each name is it."""


def diagrams_of(source: dict[str, str], networks: Networks) -> Iterator[ListedDiagram]:
    labels = labels_in("arrows.tsv")
    folder = folder_of(source, _FOLDER, lambda names: [n for n in names if n[:HASH] in labels])
    for name, texts in texts_in(folder, labels, networks).items():
        arrows = [found.groups() for found in map(_ARROW.fullmatch, labels[name[:HASH]]) if found]
        yield ListedDiagram(pixels_of(folder / name), texts, arrows)


def _rendered(source: str, networks: Networks) -> Iterator[ListedDiagram]:
    names = {f"{number:05}.png" for number in range(_RENDERED[source])}
    for name, texts in texts_in(DIAGRAMS / source, names, networks).items():
        path = DIAGRAMS / source / name
        yield ListedDiagram(pixels_of(path), texts, list(arrows_of(Diagram.load(path), texts)))


def fitting(name: str, texts: list[str]) -> list[bool]:
    """Which texts are this name. It may be misread, or labelled only by its first words."""

    def fit_of(text: str) -> float:
        if wanted in text:
            return 1 if text == wanted else _HOLDS_IT - (len(text) - len(wanted)) / 1000
        if text in wanted and 2 * len(text) > len(wanted):
            return _IS_MOST_OF_IT
        return SequenceMatcher(None, wanted, text[: len(wanted) + 1]).ratio() * _HOLDS_IT

    wanted, *plain = (re.sub(r"\W+", "", own.lower()) or own for own in (name, *texts))
    fits = list(map(fit_of, plain))
    least = 1 if 1 in fits else max(_ALIKE, max(fits, default=0) - _AS_WELL)
    return [fit >= least for fit in fits]


def _examples(diagram: ListedDiagram, tracer: InferenceSession) -> Iterator[LabelledProposals]:
    """From the mean of the tracer's maps at all sizes, and from that without the smallest."""
    scale = scale_for(diagram.pixels, letter_height(diagram.spans))
    sizes = [maps_at(tracer, diagram.pixels, scale, zoom) for zoom in ZOOMS]
    for maps in np.mean(sizes, axis=0), np.mean(sizes[1:], axis=0):
        try:
            own = proposals_on(diagram.pixels, maps, diagram.spans, scale / STEP)
        except Tangled:
            continue
        if own:
            texts = [name.text for name in own.names]
            fits = [[fitting(name, texts) for name in arrow[::2]] for arrow in diagram.arrows]
            yield LabelledProposals(
                own.ends,
                own.passes,
                own.sides.astype(np.float16),
                own.things.astype(np.float16),
                own.named,
                np.array([SIGNS.index(sign) for _, sign, _ in diagram.arrows], int),
                np.array(fits, bool).reshape(-1, 2, len(texts)),
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tracer", type=Path, default=OWN_WEIGHTS / "tracer.onnx")
    cv2.setNumThreads(1)
    networks, tracer = Networks(), InferenceSession(parser.parse_args().tracer, one_core())
    shards = {SHARDS / "train" / f"{name}.arrows": _rendered(name, networks) for name in _RENDERED}
    for source in rows_of("diagrams.tsv"):
        split = "validation" if source["repo"] in HELD_OUT else "train"
        name = f"real-{source['repo'].replace('/', '+')}.arrows"
        shards[SHARDS / split / name] = diagrams_of(source, networks)
    for shard, diagrams in shards.items():
        if not shard.exists():
            store(shard, (own for diagram in diagrams for own in _examples(diagram, tracer)))


if __name__ == "__main__":
    main()
