"""The truth that the networks learn from stays true to the pixels and to the page's tree."""

from random import Random

import numpy as np
import pytest

from describe_batch.reader.layout.features import graph_of
from describe_batch.reader.layout.links import Relation
from describe_batch.reader.shapes import Box
from training.relations import Tree, items_of
from training.truth import Node, Placed, Screen, worn


def form():
    """A label with its value, and under them a check box with its label. Ink is black."""
    nodes = [Node(-1, "panel", -1), Node(0, "label", -1), Node(0, "value", 1)]
    nodes += [Node(0, "", -1), Node(0, "", 3)]
    words = [
        Placed("Name", Box(100, 80, 150, 94), 1),
        Placed("Ada", Box(220, 80, 260, 94), 2),
        Placed("Active", Box(126, 130, 190, 144), 3),
    ]
    marks = [Placed("on", Box(100, 129, 116, 145), 4)]
    pixels = np.full((240, 360, 3), 255, np.uint8)
    for placed in words + marks:
        pixels[placed.box.pixels] = 0
    return Screen(pixels, nodes, words, marks, is_exact=True)


def test_the_tree_says_what_is_whose_label():
    items = items_of(screen := form(), Random(0))
    boxes = np.array([item.box.edges for item in items], np.float32)
    neighbours = graph_of(screen.pixels, boxes, [item.text for item in items]).neighbours
    pairs = [(items[a].text, items[b].text) for a, b in zip(*neighbours[:2], strict=True)]
    relations = dict(zip(pairs, Tree(screen, items).relations(neighbours), strict=True))
    assert relations["Name", "Ada"] == Relation.LABEL
    assert relations["", "Active"] == Relation.CONTROL


@pytest.mark.parametrize("seed", range(0, 40, 10))
def test_boxes_stay_on_their_ink_however_a_screen_is_worn(seed):
    for screen in (worn(form(), Random(seed + n)) for n in range(10)):
        paper = np.median(screen.pixels[screen.words[0].box.grown(0, 3 * 14).pixels])
        for word in screen.words:
            assert abs(screen.pixels[word.box.pixels].mean() - paper) > 180
