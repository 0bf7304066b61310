"""Measure how two images differ, in their text and in their pixels."""

import difflib
from collections.abc import Iterator
from typing import Any

from PIL import Image, ImageChops

from describe_batch.document.model import Block, Reading

_VISIBLE_CHANGE = 16
_SOME_DOUBT = 0.2
_CELL = 16
_MAX_REGIONS = 10


def confidence_word(block: Block) -> str:
    doubt = max((word.doubt for line in block.lines for word in line.words), default=0)
    return "low" if block.doubtful_words else "medium" if doubt > _SOME_DOUBT else "high"


def lines_of(reading: Reading) -> list[tuple[str, Block]]:
    blocks = (block for page in reading.pages for block in page.blocks)
    lines = ((line.strip(), block) for block in blocks for line in block.text.splitlines())
    return [(line, block) for line, block in lines if line.strip("|- ")]


def text_differences(before: Reading, after: Reading) -> Iterator[dict[str, Any]]:
    old, new = lines_of(before), lines_of(after)
    old_texts, new_texts = [text for text, _ in old], [text for text, _ in new]
    opcodes = difflib.SequenceMatcher(None, old_texts, new_texts, autojunk=False).get_opcodes()
    gone = [old[n] for tag, a, b, _, _ in opcodes if tag != "equal" for n in range(a, b)]
    come = [new[n] for tag, _, _, a, b in opcodes if tag != "equal" for n in range(a, b)]
    for text, block in come:
        candidates = [line for line, _ in gone]
        if match := difflib.get_close_matches(text, candidates, 1):
            del gone[candidates.index(match[0])]
            moved = match[0] == text
            yield _of_text(
                "moved" if moved else "modified",
                block,
                f'"{text}" moved' if moved else f'"{match[0]}" became "{text}"',
            )
        else:
            yield _of_text("added", block, f'"{text}" was added')
    for text, block in gone:
        yield _of_text("removed", block, f'"{text}" was removed')


def pixel_differences(before: Image.Image, after: Image.Image) -> Iterator[dict[str, Any]]:
    import cv2
    import numpy as np

    if before.size != after.size:
        sizes = [f"{page.width} x {page.height}" for page in (before, after)]
        yield _difference("modified", None, f"The size changed from {sizes[0]} to {sizes[1]}")
        return
    changed = np.asarray(ImageChops.difference(before, after)).max(axis=2) > _VISIBLE_CHANGE
    near = cv2.dilate(changed.view(np.uint8), np.ones((_CELL, _CELL), np.uint8))
    regions = sorted(
        cv2.connectedComponentsWithStats(near)[2][1:].tolist(), key=lambda stats: -stats[4]
    )
    for left, top, width, height, _ in regions[:_MAX_REGIONS]:
        box = (
            left / after.width,
            top / after.height,
            (left + width) / after.width,
            (top + height) / after.height,
        )
        yield _difference(
            "modified", box, f"Pixels changed in a region of about {width} x {height}"
        )


def _of_text(kind: str, block: Block, description: str) -> dict[str, Any]:
    return _difference(kind, block.box, description) | {"confidence": confidence_word(block)}


def _difference(
    kind: str, box: tuple[float, float, float, float] | None, description: str
) -> dict[str, Any]:
    area = box and f"x {box[0]:.2f} to {box[2]:.2f}, y {box[1]:.2f} to {box[3]:.2f}"
    return {"type": kind, "area": area, "description": description, "confidence": "high"}
