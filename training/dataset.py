"""Cut the rendered screens into what each model learns from. Run again, it goes on."""

import argparse
import pickle
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple, replace
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, get_args

import cv2
import numpy as np

from describe_batch.cores import usable_cores
from describe_batch.reader.layout.features import graph_of
from describe_batch.reader.places import Places
from describe_batch.reader.shapes import Box
from training.crops import surroundings_on
from training.gather import MATERIAL
from training.pages import LabelledPage
from training.relations import Item, Tree, items_of
from training.render.catalogue import Split
from training.samples import drawn_page, samples_of, samples_on
from training.scenes import scene_of_page, scene_of_screen
from training.truth import Node, Screen, load, paths_of, worn

SHARDS = MATERIAL / "shards"
_TO_A_SHARD = 100  # pictures
_WEARINGS = 2  # of each picture
_LINES_KEPT = {
    "": 18,
    "specimen": 110,
    "listing": 60,
    "terminal": 36,
    "document": 30,
}  # of a picture, by its source
_MARKS_KEPT = {"": 3, "controls": 14}  # of each kind on a picture, by its source
_SCENES = {
    "": 1,
    "controls": 5,
    "listing": 4,
    "diagram": 2,
    "chart": 3,
}  # of a picture, by its source
_WITHOUT_LAYOUT = "specimen", "listing", "diagram"
_DRAWN_PAGES = 7500
_FROM_DRAWN_PAGES = "detector", "recogniser"
_SMALLEST_CAP = 5.4  # pixels, for the recogniser
_LOST = 0.015  # of the texts

Example = tuple[object, ...]


class LabelledGraph(NamedTuple):
    nodes: np.ndarray
    edges: np.ndarray
    ends: np.ndarray
    relations: np.ndarray
    roles: np.ndarray


def examples(model: str, split: Split, names: str = ".*") -> Iterator[tuple[Any, ...]]:
    """`names` is a pattern for the shards, which are named after their sources."""
    for path in sorted(SHARDS.glob(f"{split}/*.{model}")):
        if re.fullmatch(names, path.stem):
            yield from pickle.loads(path.read_bytes())


def store(shard: Path, found: Iterable[Example | None]) -> None:
    shard.parent.mkdir(parents=True, exist_ok=True)
    draft = shard.with_name(f"{shard.name}-draft")
    draft.write_bytes(pickle.dumps([tuple(example) for example in found if example]))
    draft.replace(shard)


def _as_read(item: Item, dice: Random, is_chinese: bool) -> Item:
    """With the reader's own inexactness."""
    if not item.text:
        return item
    box, text = item.box, item.text
    cap = box.height * dice.gauss(1, dice.choice([0.03, 0.03, 0.03, 0.07]))
    baseline = box.centre_y + cap * dice.gauss(0.5, 0.025)
    left, right = (edge + dice.gauss(0, 0.07) * cap for edge in (box.left, box.right))
    if is_chinese:
        text = re.sub(r"[A-Za-z][A-Za-z ]+", lambda word: "字" * -(-len(word[0]) // 2), text)
    return item._replace(text=text, box=Box(left, baseline - cap, max(right, left + 1), baseline))


def _with_scraps(screen: Screen, items: list[Item], dice: Random) -> tuple[Screen, list[Item]]:
    """The reader takes some icons and dashes for a sign or two. Nothing is known of those."""
    node, scraps, taken = len(screen.nodes), [], Places(items)
    for item in dice.choices(items, k=dice.choice([0, 0, 0, 0, 1, 3])):
        cap = item.box.height
        left = dice.choice(
            [item.box.left - dice.uniform(2.5, 5) * cap, item.box.right + dice.uniform(2, 20) * cap]
        )
        top = item.box.top + dice.gauss(0, 0.4) * cap
        box = Box(
            left, top, left + dice.uniform(0.3, 1.4) * cap, top + dice.uniform(0.7, 1.4) * cap
        )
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


def _of_screen(model: str, screen: Screen, name: str) -> Iterator[Example | None]:
    source = name.partition(" ")[0]
    for number in range(_WEARINGS):
        dice = Random(f"{name} {number}")
        if model == "links" and source not in _WITHOUT_LAYOUT:
            yield _graph_of(worn(screen, dice), dice)
        elif model == "detector" and not number:
            for _ in range(_SCENES.get(source, _SCENES[""])):
                yield scene_of_screen(worn(screen, dice), dice)
        elif model == "controls" and not number:
            yield from surroundings_on(
                worn(screen, dice), dice, _MARKS_KEPT.get(source, _MARKS_KEPT[""])
            )
        elif model == "recogniser" and (not number or source == "specimen"):
            most = _LINES_KEPT.get(source, _LINES_KEPT[""])
            yield from samples_on(worn(screen, dice, _SMALLEST_CAP), dice, most)


def _of_drawn(model: str, page: LabelledPage, dice: Random) -> Iterable[Example | None]:
    return [scene_of_page(page)] if model == "detector" else samples_of(page, dice)


def _cut(order: tuple[dict[str, Path], list[Path] | range]) -> None:
    """A range has the seeds of pages to draw."""
    cv2.setNumThreads(1)
    shards, sources = order
    made: dict[str, list[Example | None]] = {model: [] for model in shards}
    for source in sources:
        if isinstance(source, Path):
            screen = load(source)
            for model, found in made.items():
                found += _of_screen(model, screen, f"{source.parent.name} {source.stem}")
        else:
            page = drawn_page(source)
            for model, found in made.items():
                found += _of_drawn(model, page, Random(source))
    for model, shard in shards.items():
        store(shard, made[model])


def _sources_by_shard(split: Split) -> dict[str, list[Path] | range]:
    screens: dict[str, list[Path]] = {}
    for path in paths_of(split):
        screens.setdefault(f"{path.parent.name}-{int(path.stem) // _TO_A_SHARD}", []).append(path)
    found: dict[str, list[Path] | range] = {**screens}
    for start in range(0, _DRAWN_PAGES if split == "train" else 0, _TO_A_SHARD):
        found[f"drawn-{start // _TO_A_SHARD}"] = range(start, start + _TO_A_SHARD)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=[*_FROM_DRAWN_PAGES, "links", "controls"])
    parser.add_argument("--workers", type=int, default=usable_cores())
    given, orders = parser.parse_args(), []
    for split in get_args(Split):
        for name, sources in _sources_by_shard(split).items():
            models = [
                m for m in given.models if m in _FROM_DRAWN_PAGES or isinstance(sources, list)
            ]
            shards = {model: SHARDS / split / f"{name}.{model}" for model in models}
            if missing := {model: shard for model, shard in shards.items() if not shard.exists()}:
                orders.append((missing, sources))
    with ProcessPoolExecutor(given.workers) as pool:
        for number, _ in enumerate(pool.map(_cut, orders), 1):
            print(f"Shard {number} of {len(orders)}", flush=True)


if __name__ == "__main__":
    main()
