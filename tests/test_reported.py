"""Kinds of misreading that users of OCR tools report, one image for each."""

import json
from pathlib import Path

import pytest

import describe_batch
from helpers import DATA, table
from scoring import findings

EXPECTED = {
    row["kind"]: row
    for row in map(
        json.loads, (DATA / "reported" / "expected.jsonl").read_text("utf-8").splitlines()
    )
}
OTHER_LANGUAGES = ["hungarian-romanian", "korean", "vietnamese"]


def row_of(kind):
    describe_batch.run(DATA / "reported" / "images" / EXPECTED[kind]["file"], Path("out"))
    return table()[0]


@pytest.mark.parametrize("kind", sorted(EXPECTED.keys() - OTHER_LANGUAGES))
def test_it_is_read_right(kind):
    found = findings(EXPECTED[kind], row_of(kind)["ocr_text"])
    assert [wanted for _, wanted, holds in found if not holds] == []


@pytest.mark.parametrize("kind", OTHER_LANGUAGES)
def test_a_language_that_was_not_named_is_not_mangled_in_silence(kind):
    assert row_of(kind)["warnings"]
