"""Score each stage of the reader alone, on sources that training never saw.

A stage is given the truth in place of what the stages before it would find.
"""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from random import Random
from statistics import fmean
from typing import TypedDict, get_args

import cv2
import numpy as np

from describe_batch.document.model import text_of
from describe_batch.reader.detection import controls, screens
from describe_batch.reader.detection.sheet import Sheet
from describe_batch.reader.drawings.diagrams import diagram_on
from describe_batch.reader.drawings.rings import are_drawn
from describe_batch.reader.layout.cells import spans_of_marks
from describe_batch.reader.layout.links import Relation
from describe_batch.reader.layout.neighbours import neighbours_of
from describe_batch.reader.layout.title import likeliest_title
from describe_batch.reader.lines import PageText
from describe_batch.reader.networks import OWN_WEIGHTS, Networks
from describe_batch.reader.places import Places
from describe_batch.reader.recognition.recognise import Recogniser
from describe_batch.reader.shapes import Mark, Span, TextBox, Token
from describe_batch.reader.transcript import transcribe
from training.dataset import examples
from training.real.diagrams import HELD_OUT, ListedDiagram, diagrams_of, fitting
from training.real.pictures import rows_of
from training.real.rings import LabelledRing
from training.real.titles import Titled
from training.relations import Item, Tree, items_of
from training.render.catalogue import Split
from training.truth import Screen, load, paths_of, worn

Outcomes = Iterator[tuple[str, bool]]
"""Each is a measure's name, and whether one case of it went well."""

_CONTROLS = "on", "off"


class Tick(TypedDict):
    label: str
    on: bool


class Expectations(TypedDict):
    rows: list[list[str]]
    apart: list[list[str]]
    ticks: list[Tick]
    controls: int


def _detection(networks: Networks, screen: Screen) -> Outcomes:
    chances, proposed = screens.detect(networks.detector, Sheet(screen.pixels))
    marks = controls.classified(networks, screen.pixels, proposed)
    texts = [box for box, chance in chances.items() if chance > 0.5]
    found, words, truth = Places(texts), Places(screen.words), Places(screen.marks)
    for word in screen.words:
        yield "words found", any(t.with_tails.box.holds(word.box) for t in found.touching(word.box))
    for text in texts:
        yield "lines that are text", bool(words.touching(text.box))
    written = Places(span for span in spans_of_marks(marks) if span.tokens[0].control)
    for kind, box, _ in screen.marks:
        if kind in _CONTROLS:
            states = [s.mark.kind for s in written.touching(box) if s.mark and box.holds(s.box)]
            yield "controls found", kind in states
    for span in written:
        kinds = {mark.text for mark in truth.touching(span.box)}
        if span.mark and "unknown" not in kinds:
            yield "controls that are right", span.mark.kind in kinds


def _recognition(networks: Networks, screen: Screen) -> Outcomes:
    recogniser = Recogniser(networks, 0)
    for text, box, *_ in filter(lambda item: item.text, items_of(screen, Random(0))):
        line = TextBox(box.centre_x, box.centre_y, box.width, box.height)
        read = {word.text for word in recogniser.read(screen.pixels, line, False).words}
        yield from (("words read", word in read) for word in text.split())


def _layout(networks: Networks, screen: Screen) -> Outcomes:
    items = items_of(screen, Random(0))
    spans = [Span(b, tuple(Token(w, b) for w in t.split())) for t, b, *_ in items if t]
    marks = [Mark(kind, box, 1) for kind, box, _ in screen.marks if kind in controls.KINDS]
    page = PageText(spans, marks, screen.pixels, screen.pixels.shape[1::-1])
    text, expected = text_of(transcribe([(1, page)], networks).pages), expectations(screen)
    for row in expected["rows"]:
        yield "rows", bool(re.search(r"[ |:]+".join(map(re.escape, row)), text))
    for a, b in expected["apart"]:
        yield "apart", not any(a in line and b in line for line in text.split("\n"))
    for tick in expected["ticks"]:
        yield "ticks", f"[{'x' if tick['on'] else ' '}] {tick['label']}" in text


def expectations(screen: Screen) -> Expectations:
    """As the lists of real screenshots have them. It names only unique, unwrapped texts."""
    items = items_of(screen, Random(0))
    states = {mark.box: mark.text for mark in screen.marks}
    count = sum(mark.text in _CONTROLS for mark in screen.marks)
    found = Expectations(rows=[], apart=[], ticks=[], controls=count)
    if sum(bool(item.text) for item in items) > 1:
        pairs = list(_related(screen, items))
        wrapped = {
            item for a, b, _, relation in pairs if relation == Relation.CELL for item in (a, b)
        }
        whole = " ".join(item.text for item in items)
        plain = {i for i in items if len(i.text) > 1 and whole.count(i.text) == 1} - wrapped
        for a, b, is_below, relation in pairs:
            control, label = sorted([a, b], key=lambda item: item.text)
            is_level = not is_below and abs(a.box.bottom - b.box.bottom) < a.box.height / 2
            if relation == Relation.CONTROL and label in plain and states[control.box] in _CONTROLS:
                found["ticks"].append({"label": label.text, "on": states[control.box] == "on"})
            elif {a, b} <= plain and (
                relation == Relation.LABEL or (is_level and relation == Relation.NEXT)
            ):
                found["rows"].append([a.text.rstrip(":"), b.text])
            elif {a, b} <= plain and is_level and relation == Relation.APART:
                found["apart"].append([a.text, b.text])
    return found


def _related(screen: Screen, items: list[Item]) -> Iterator[tuple[Item, Item, bool, int]]:
    boxes = np.array([item.box.edges for item in items], np.float32)
    neighbours = neighbours_of(
        boxes,
        np.array([not item.text for item in items]),
        float(np.median(boxes[:, 3] - boxes[:, 1])),
    )
    for a, b, is_below, relation in zip(
        *neighbours[:3], Tree(screen, items).relations(neighbours), strict=True
    ):
        yield items[a], items[b], is_below, relation


def _arrows(networks: Networks, diagram: ListedDiagram) -> Outcomes:
    found = diagram_on(networks, diagram.pixels, diagram.spans)
    written = [(own.start.text, own.sign, own.end.text) for own in found.arrows] if found else []
    texts = [text for arrow in written for text in arrow[::2]]
    matches = np.zeros((len(diagram.arrows), len(written)), bool)
    for own, (start, sign, end) in zip(matches, diagram.arrows, strict=True):
        starts, ends = (np.array(fitting(name, texts), bool) for name in (start, end))
        own[:] = starts[::2] & ends[1::2] | (ends[::2] & starts[1::2] & (sign != "->"))
        own &= np.array([arrow[1] == sign for arrow in written], bool)
    yield from (("arrows found", bool(own.any())) for own in matches)
    yield from (("arrows that are right", bool(own.any())) for own in matches.T)


def _rings(networks: Networks, ring: LabelledRing) -> Outcomes:
    is_written = bool(are_drawn(networks.rings, ring.features[None])[0])
    yield (
        "drawn rings found" if ring.is_drawn else "borders left alone",
        is_written == ring.is_drawn,
    )


def _ringed(split: Split, count: int) -> Iterator[LabelledRing]:
    """Six real manuals are left out of training, and serve for both splits."""
    return (LabelledRing(*own) for own in islice(examples("rings", "validation", "real-.*"), count))


def _titling(networks: Networks, page: Titled) -> Outcomes:
    chosen = likeliest_title(networks.titles, page.features)
    yield "titles that would do", bool(page.worth[-1 if chosen is None else chosen] > 0)


def _titled(split: Split, count: int) -> Iterator[Titled]:
    """Three real manuals are left out of training, and serve for both splits."""
    return (Titled(*own) for own in islice(examples("titles", "validation"), count))


def _screens(split: Split, count: int) -> Iterator[Screen]:
    paths = paths_of(split)
    chosen = Random(0).sample(paths, min(count, len(paths)))
    return (worn(load(path), Random(path.stem)) for path in chosen)


def _diagrams(split: Split, count: int) -> Iterator[ListedDiagram]:
    """Three real projects are left out of training, and serve for both splits."""
    sources = (source for source in rows_of("diagrams.tsv") if source["repo"] in HELD_OUT)
    networks = Networks()
    return islice((own for source in sources for own in diagrams_of(source, networks)), count)


STAGES: dict[str, tuple[Callable[..., Outcomes], Callable[[Split, int], Iterator[object]]]] = {
    "detection": (_detection, _screens),
    "recognition": (_recognition, _screens),
    "layout": (_layout, _screens),
    "arrows": (_arrows, _diagrams),
    "rings": (_rings, _ringed),
    "titling": (_titling, _titled),
}


def scores(stage: str, weights: Path, split: Split, pictures: int) -> dict[str, float]:
    cv2.setNumThreads(1)
    networks, outcomes = Networks(weights=weights), defaultdict(list)
    outcomes_of, material = STAGES[stage]
    for picture in material(split, pictures):
        for measure, is_good in outcomes_of(networks, picture):
            outcomes[measure].append(is_good)
    return {measure: round(fmean(own), 4) for measure, own in sorted(outcomes.items())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", nargs="*", default=list(STAGES), help=", ".join(STAGES))
    parser.add_argument("--split", choices=get_args(Split), default="test")
    parser.add_argument("--pictures", type=int, default=150)
    parser.add_argument("--weights", type=Path, default=OWN_WEIGHTS)
    given = parser.parse_args()
    for stage in given.stages:
        print(
            stage, json.dumps(scores(stage, given.weights, given.split, given.pictures)), flush=True
        )


if __name__ == "__main__":
    main()
