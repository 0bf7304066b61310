"""The caption extra, with a real model."""

import shutil

from helpers import SAMPLES, only_row, run, table


def test_a_photo_gets_a_marked_caption_and_a_screenshot_gets_none(photo_of_a_cat, weights):
    shutil.copy(SAMPLES / "screens" / "terminal-error.png", "in")
    run(model="HuggingFaceTB/SmolVLM-256M-Instruct")
    photo, screenshot = table()
    assert (photo["status"], "cat" in photo["description"]) == ("ok", True)
    assert "small model" in photo["description"]
    assert "small model" not in screenshot["description"]
    assert "ERR_TOKEN_8843" in screenshot["ocr_text"]


def test_a_model_in_a_folder_leaves_no_path_in_the_row(photo_of_a_cat, weights):
    run(model=weights)
    assert "cat" in only_row()["description"]
    assert weights not in str(only_row())
