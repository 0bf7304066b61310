"""--ocr-languages, with Tesseract and its makers' models."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from helpers import DATA, cli, only_row, run
from make_samples import SCRIPTS

CODES = {
    "russian": "ru",
    "greek": "el",
    "arabic": "ar",
    "hebrew": "he",
    "thai": "th",
    "hindi": "hi",
    "korean": "ko",
}


@pytest.mark.parametrize("script", CODES)
def test_a_named_script_is_read_beside_latin_identifiers(script):
    run(DATA / "scripts" / f"{script}.png", ocr_languages=[CODES[script]])
    row = only_row()
    assert row["status"] == "ok"
    assert row["ocr_text"].split() == SCRIPTS[script].replace("<p>", " ").split()


@pytest.mark.parametrize(
    ("kind", "codes"), [("vietnamese", "vi"), ("hungarian-romanian", "hu,ro"), ("korean", "ko")]
)
def test_letters_keep_their_marks(kind, codes):
    listed = map(json.loads, (DATA / "reported" / "expected.jsonl").read_text("utf-8").splitlines())
    expected = next(row for row in listed if row["kind"] == kind)
    run(DATA / "reported" / "images" / expected["file"], ocr_languages=codes)
    text = " ".join(only_row()["ocr_text"].split())
    assert [line for line in expected["must"] if line not in text] == []


def test_naming_languages_leaves_an_english_screen_as_it_is():
    run(DATA / "screens" / "shell.png")
    plain = only_row()["ocr_text"]
    run(DATA / "screens" / "shell.png", ocr_languages="ru,ko,vi")
    assert only_row()["ocr_text"] == plain


def test_naming_a_language_reads_an_image_again():
    run(DATA / "scripts" / "russian.png")
    assert only_row()["status"] == "partial"
    run(DATA / "scripts" / "russian.png", ocr_languages="ru")
    assert "Ошибка" in only_row()["ocr_text"]


def test_a_folder_remembers_its_languages():
    run(DATA / "scripts" / "russian.png", ocr_languages=["ru"])
    before = only_row()
    run(DATA / "scripts" / "russian.png")
    assert only_row() == before


def test_a_pack_that_does_not_load_is_named_before_any_work():
    listing = subprocess.check_output(["tesseract", "--list-langs"], text=True)
    Path("packs").mkdir()
    Path("packs/rus.traineddata").symlink_to(Path(listing.split('"')[1], "rus.traineddata"))
    Path("packs/kor.traineddata").write_text("Not Found")
    flags = DATA / "scripts" / "russian.png", "--ocr-languages", "ru,ko"
    done = cli(*flags, env=os.environ | {"TESSDATA_PREFIX": "packs"})
    assert done.returncode == 2 and "cannot load its model for kor." in done.stderr
