"""The reader on the real screenshots that `make real` fetches. Thresholds were chosen on them."""

import json
from pathlib import Path

from helpers import run, table
from scoring import check
from training.real.__main__ import CORPUS

LEAST = {
    "must": 0.96,
    "rows": 0.85,
    "apart": 0.93,
    "ticks": 0.8,
    "unflipped": 0.98,
    "no phantom": 0.95,
}


def test_no_score_falls():
    run(CORPUS / "images", mode="ocr", secrets="warn")
    expected = map(json.loads, (CORPUS / "expected.jsonl").read_text("utf-8").splitlines())
    scores = check(expected, {Path(row["source"]).name: row["ocr_text"] for row in table()})
    assert {name: scores[name] for name in LEAST if scores[name] < LEAST[name]} == {}, scores
