"""The reader's accuracy on rendered applications that its training never saw."""

import json
from pathlib import Path

import pytest
from PIL import Image

from helpers import DATA, run, table
from scoring import check

RENDERED = DATA / "rendered"
LEAST = {
    "must": 0.97,
    "rows": 0.8,
    "apart": 0.9,
    "ticks": 0.8,
    "unflipped": 0.98,
    "no phantom": 0.9,
}


@pytest.mark.parametrize("scale", [0.9, 1, 1.25])
def test_it_holds_at_any_scale(scale):
    Path("in").mkdir()
    for path in (RENDERED / "images").iterdir():
        with Image.open(path) as image:
            size = round(image.width * scale), round(image.height * scale)
            image.resize(size, Image.Resampling.LANCZOS).save(f"in/{path.name}", compress_level=1)
    run(mode="ocr", secrets="warn")
    expected = map(json.loads, (RENDERED / "expected.jsonl").read_text("utf-8").splitlines())
    scores = check(expected, {Path(row["source"]).name: row["ocr_text"] for row in table()})
    assert {name: scores[name] for name in LEAST if scores[name] < LEAST[name]} == {}
