"""Cut the rendered screens into what each model learns from. Run again, it goes on."""

import argparse
import math
import pickle
import re
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple, replace
from pathlib import Path
from random import Random
from typing import NamedTuple, get_args

import cv2
import numpy as np

from describe_batch.cores import usable_cores
from describe_batch.reader.detection import symbols
from describe_batch.reader.detection.sheet import Sheet
from describe_batch.reader.layout.features import graph_of
from describe_batch.reader.places import Places
from describe_batch.reader.shapes import Box
from training.gather import MATERIAL
from training.pages import LabelledPage
from training.relations import Item, Tree, items_of
from training.render.catalogue import Split
from training.samples import drawn_page, samples_of, samples_on
from training.truth import Node, Placed, Screen, load, paths_of, worn

SHARDS = MATERIAL / "shards"
_TO_A_SHARD = 100  # pictures
_WEARINGS = 2  # of each picture
_WHOLE_CONTROL = 0.55  # the overlap, over the union, of a shape that is one
_LETTERS_KEPT = 8  # of a picture
_ICONS_KEPT = 11
_CONTROLS_KEPT = 7
_LINES_KEPT = {"": 22, "specimen": 90, "terminal": 40}  # of a picture, by its source
_DRAWN_PAGES = 1600
_SMALLEST_CAP = 5.4  # pixels, for the recogniser
_LOST = 0.015  # of the texts


class Shapes(NamedTuple):
    patches: np.ndarray
    sizes: np.ndarray
    labels: np.ndarray


class LabelledGraph(NamedTuple):
    nodes: np.ndarray
    edges: np.ndarray
    ends: np.ndarray
    relations: np.ndarray
    roles: np.ndarray


def examples(model: str, split: Split) -> Iterator[tuple]:
    for path in sorted(SHARDS.glob(f"{split}/*.{model}")):
        yield from pickle.loads(path.read_bytes())


def label_of(box: Box, marks: Places, words: Places) -> int | None:
    """0 for letters, else 1 and up for `symbols.KINDS`. None if it is not known."""
    for mark in marks.touching(box):
        shared = _shared_area(mark.box, box)
        if mark.text == "unknown" and shared > _area(box) / 2:
            return None
        if (
            shared > _WHOLE_CONTROL * (_area(box) + _area(mark.box) - shared)
            and mark.text != "unknown"
        ):
            return 1 + symbols.KINDS.index(mark.text)
        if shared > _area(box) / 2 or shared > 0.9 * _area(mark.box):
            return None  # a part of a control, or a control with whatever touches it
    is_lettered = any(
        _shared_area(word.box.grown(0, word.box.height / 4), box)
        > 0.3 * min(_area(box), _area(word.box))
        for word in words.touching(box)
    )
    return 0 if is_lettered else 1 + symbols.KINDS.index("icon")


def _area(box: Box) -> float:
    return box.width * box.height


def _shared_area(a: Box, b: Box) -> float:
    width, height = (
        min(a.right, b.right) - max(a.left, b.left),
        min(a.bottom, b.bottom) - max(a.top, b.top),
    )
    return max(width, 0) * max(height, 0)


def _shapes_of(screen: Screen, dice: Random) -> Shapes | None:
    sheet, marks, words = Sheet(screen.pixels), Places(screen.marks), Places(screen.words)
    boxes = symbols.shapes_on(sheet, sheet.faint_edges)
    dice.shuffle(boxes)
    # Letters pass for controls and icons if they are round or square, and most of all if alone.
    alone = Places(word for word in screen.words if len(word.text) < 3)
    boxes.sort(key=lambda box: dice.random() + abs(np.log(box.width / box.height)) / 2 - bool(alone.touching(box)) / 2)
    room, kept = {0: _LETTERS_KEPT, 1: _ICONS_KEPT}, []
    for box in boxes:
        label = label_of(box, marks, words)
        if label is not None and room.setdefault(label, _CONTROLS_KEPT):
            room[label] -= 1
            kept.append((box, label))
    if not kept:
        return None
    boxes, labels = zip(*kept, strict=True)
    patches = np.stack([symbols.patches_of(screen.pixels, box) for box in boxes])
    return Shapes(patches, symbols.sizes_of(boxes, sheet.glyph_height), np.array(labels))


def _as_read(item: Item, dice: Random, is_chinese: bool) -> Item:
    """With the reader's own inexactness."""
    if not item.text:
        return item
    box, text = item.box, item.text
    cap = box.height * dice.gauss(1.04, 0.05) * (1.2 if dice.random() < 0.04 else 1)
    baseline = (
        box.bottom + dice.gauss(0, 0.25) + (0.25 * box.height if dice.random() < 0.015 else 0)
    )
    left, right = box.left + dice.uniform(0, 0.14) * cap, box.right - dice.uniform(0, 0.1) * cap
    if is_chinese:
        text = re.sub(r"[A-Za-z][A-Za-z ]+", lambda word: "字" * -(-len(word[0]) // 2), text)
    return item._replace(text=text, box=Box(*map(round, (left, baseline - cap, right, baseline))))


def _with_scraps(screen: Screen, items: list[Item], dice: Random) -> tuple[Screen, list[Item]]:
    """The reader takes some icons and dashes for a sign or two. Nothing is known of those."""
    node, scraps, taken = len(screen.nodes), [], Places(items)
    for item in dice.choices(items, k=dice.choice([0, 0, 0, 1, 2, 5])):
        cap = item.box.height
        left = dice.choice([item.box.left - dice.uniform(2.5, 5) * cap, item.box.right + dice.uniform(2, 20) * cap])
        top = item.box.top + dice.gauss(0, 0.4) * cap
        box = Box(left, top, left + dice.uniform(0.3, 1.4) * cap, top + dice.uniform(0.7, 1.4) * cap)
        if not taken.touching(box):
            scraps.append(Item(dice.choice("1 I Q X v > O @ e - + 8".split()), box, node, node))
    return replace(screen, nodes=[*screen.nodes, Node(-1, "unknown", -1)]), items + scraps


def _graph_of(screen: Screen, dice: Random) -> LabelledGraph | None:
    is_chinese = dice.random() < 0.05
    items = [_as_read(i, dice, is_chinese) for i in items_of(screen, dice) if dice.random() > _LOST]
    if sum(bool(item.text) for item in items) < 2:
        return None
    screen, items = _with_scraps(screen, items, dice)
    boxes = np.array([astuple(item.box) for item in items], np.float32)
    nodes, edges, neighbours = graph_of(screen.pixels, boxes, [item.text for item in items])
    tree, ends = Tree(screen, items), np.stack(neighbours[:3]).astype(np.int32)
    labels = (np.array(own, np.int8) for own in (tree.relations(neighbours), tree.roles()))
    return LabelledGraph(nodes.astype(np.float16), edges.astype(np.float16), ends, *labels)


def _as_screen(page: LabelledPage) -> Screen:
    """A drawn page has no tree, but it has other scripts, turned text and rare signs."""
    words = []
    for line in page.lines:
        turn = math.radians(line.angle)
        across, down = abs(math.cos(turn)), abs(math.sin(turn))
        reach = across * line.length + down * line.cap, down * line.length + across * line.cap
        words.append(Placed(line.label, Box(line.x, line.y, line.x, line.y).grown(*(r / 2 for r in reach)), 0))
    marks = [Placed(kind, Box(*box), 0) for kind, box in page.marks if kind != "icon"]
    return Screen(page.pixels, [], words, marks, True)


def _of_screen(model: str, screen: Screen, name: str) -> Iterator[tuple | None]:
    source = name.partition(" ")[0]
    for number in range(_WEARINGS):
        dice = Random(f"{name} {number}")
        if model == "links" and source != "specimen":
            yield _graph_of(worn(screen, dice), dice)
        elif model == "symbols" and (not number or any(m.text == "on" for m in screen.marks)):
            yield _shapes_of(worn(screen, dice), dice)
        elif model == "recogniser" and (not number or source == "specimen"):
            most = _LINES_KEPT.get(source, _LINES_KEPT[""])
            yield from samples_on(worn(screen, dice, _SMALLEST_CAP), dice, most)


def _of_drawn(model: str, page: LabelledPage, dice: Random) -> list[tuple | None]:
    if model == "symbols":
        return [_shapes_of(_as_screen(page), dice)]
    return samples_of(page, dice) if model == "recogniser" else []


def _cut(order: tuple[dict[str, Path], list[Path] | range]) -> None:
    """A range has the seeds of pages to draw."""
    cv2.setNumThreads(1)
    shards, sources = order
    made = {model: [] for model in shards}
    for source in sources:
        own = load(source) if isinstance(source, Path) else drawn_page(source)
        for model, found in made.items():
            if isinstance(source, Path):
                found += _of_screen(model, own, f"{source.parent.name} {source.stem}")
            else:
                found += _of_drawn(model, own, Random(source))
    for model, shard in shards.items():
        shard.parent.mkdir(parents=True, exist_ok=True)
        draft = shard.with_suffix(f".{model}-draft")
        draft.write_bytes(pickle.dumps([tuple(example) for example in made[model] if example]))
        draft.replace(shard)


def _sources_by_shard(split: Split) -> dict[str, list[Path] | range]:
    found = {}
    for path in paths_of(split):
        found.setdefault(f"{path.parent.name}-{int(path.stem) // _TO_A_SHARD}", []).append(path)
    for start in range(0, _DRAWN_PAGES if split == "train" else 0, _TO_A_SHARD):
        found[f"drawn-{start // _TO_A_SHARD}"] = range(start, start + _TO_A_SHARD)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["links", "symbols", "recogniser"])
    parser.add_argument("--workers", type=int, default=usable_cores())
    given, orders = parser.parse_args(), []
    for split in get_args(Split):
        for name, sources in _sources_by_shard(split).items():
            models = [m for m in given.models if m != "links" or not isinstance(sources, range)]
            shards = {model: SHARDS / split / f"{name}.{model}" for model in models}
            if missing := {model: shard for model, shard in shards.items() if not shard.exists()}:
                orders.append((missing, sources))
    with ProcessPoolExecutor(given.workers) as pool:
        for number, _ in enumerate(pool.map(_cut, orders), 1):
            print(f"Shard {number} of {len(orders)}", flush=True)


if __name__ == "__main__":
    main()
