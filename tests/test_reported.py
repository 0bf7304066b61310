"""Kinds of misreading that users of OCR tools report, one image for each."""

import json
from pathlib import Path

import pytest
from PIL import Image

import describe_batch
from helpers import DATA, table
from scoring import findings

EXPECTED = {
    row["kind"]: row
    for row in map(
        json.loads, (DATA / "reported" / "expected.jsonl").read_text("utf-8").splitlines()
    )
}
WARNINGS = {
    "hungarian-romanian": "doubtful_text",
    "korean": "unreadable_script",
    "vietnamese": "doubtful_text",
}


def row_of(kind, scale=1):
    path = DATA / "reported" / "images" / EXPECTED[kind]["file"]
    if scale != 1:
        with Image.open(path) as image:
            size = round(image.width * scale), round(image.height * scale)
            image.resize(size, Image.Resampling.LANCZOS).save(path := Path("scaled.png"))
    describe_batch.run(path, kind)
    return table(output=kind)[0]


@pytest.mark.parametrize("kind", sorted(EXPECTED.keys() - WARNINGS))
def test_it_is_read_right(kind):
    found = findings(EXPECTED[kind], row_of(kind)["ocr_text"])
    assert [wanted for _, wanted, holds in found if not holds] == []


@pytest.mark.parametrize("scale", [0.85, 1.3])
def test_most_are_read_right_at_another_size(scale):
    kinds = sorted(EXPECTED.keys() - WARNINGS)
    texts = {kind: row_of(kind, scale)["ocr_text"] for kind in kinds}
    wrong = [k for k in kinds if not all(holds for *_, holds in findings(EXPECTED[k], texts[k]))]
    assert len(wrong) <= len(kinds) / 5, wrong


@pytest.mark.parametrize(("kind", "scale"), [("dot-leaders", 1.3), ("underscores", 1.5)])
def test_thin_strokes_and_dots_survive_enlarging(kind, scale):
    found = findings(EXPECTED[kind], row_of(kind, scale)["ocr_text"])
    assert [wanted for _, wanted, holds in found if not holds] == []


@pytest.mark.parametrize(("kind", "code"), WARNINGS.items())
def test_a_language_that_was_not_named_is_not_mangled_in_silence(kind, code):
    assert code in [warning.partition(":")[0] for warning in row_of(kind)["warnings"]]
