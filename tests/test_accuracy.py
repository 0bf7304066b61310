"""The reader's accuracy on rendered applications that its training never saw."""

import hashlib
import json
from pathlib import Path
from random import Random
from statistics import fmean

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageFont

import describe_batch
from describe_batch.reader import derived
from describe_batch.reader.networks import OWN_WEIGHTS, Networks, model_file
from describe_batch.reader.recognition.ctc import spelt
from describe_batch.reader.recognition.ppocr import CLOSE_LOOK, PPOCR
from describe_batch.reader.runtime import InferenceSession
from describe_batch.reader.shapes import TextBox
from helpers import DATA, drawn, run, table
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


def test_words_are_wrong_about_as_often_as_they_are_doubted():
    """Small, blurred identifiers give it errors enough to tell."""
    dice, truth = Random(1), set()
    for number in range(8):
        codes = ["".join(dice.choices("abcdefghkmnprstuvxyz23456789", k=8)) for _ in range(48)]
        placed = [(10 + 110 * (n % 4), 10 + 22 * (n // 4), code) for n, code in enumerate(codes)]
        image = drawn(*placed, size=(460, 290), font_size=9 + number % 4)
        Path("in").mkdir(exist_ok=True)
        image.filter(ImageFilter.GaussianBlur(0.7)).save(f"in/{number}.png")
        truth.update(codes)
    run(mode="ocr", secrets="ignore")
    pages = (page for row in table() for page in describe_batch.reading(row["id"], "out"))
    words = [word for page in pages for block in page.blocks for word in block.words]
    sure = [word.text not in truth for word in words if word.is_sure]
    doubted = [word.text not in truth for word in words if word.is_doubtful]
    assert fmean(sure) < 0.1 and fmean(doubted) > 0.35


def test_the_8_bit_form_of_pp_ocr_reads_as_the_original_does():
    networks = Networks()
    plain = InferenceSession(derived.recogniser(model_file("rec"), in_8_bits=False))
    lines = (
        "Upload failed with ERR_TOKEN_8843",
        "10.2.3.4:5432 refused /var/log/app",
        "Total due 1,280.00",
    )
    for line in lines:
        page, length = np.asarray(drawn(line)), ImageFont.load_default(22).getlength(line)
        box = TextBox(20 + length / 2, 34, length, 16)
        for session in plain, networks.ppocr_recogniser:
            read = PPOCR(lambda own=session: own).read(
                page, box, -length / 2 - 8, length / 2 + 8, CLOSE_LOOK
            )
            assert spelt(read.best()).strip() == line


def test_the_manifest_has_the_hashes_of_the_shipped_weights():
    listed = json.loads((OWN_WEIGHTS / "manifest.json").read_text())
    assert {name: entry["sha256"] for name, entry in listed.items()} == {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest()
        for path in OWN_WEIGHTS.glob("*.onnx")
    }
