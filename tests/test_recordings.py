"""Animations and videos: which frames are read, and how their text is written."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import ImageDraw

from helpers import describe, drawn, only_row, read, run, save, table

CODECS = {"mp4": "mp4v", "mov": "mp4v", "webm": "VP80"}
RATE = 20  # frames a second


def screen(seconds, message_at=3):
    is_shown = message_at <= seconds < message_at + 0.5
    message = [(60, 250, "Sync failed with E_QUOTA_7731")] if is_shown else []
    image = drawn((20, 20, "Uploading the monthly report"), *message, size=(640, 360))
    x, y = 380 + 30 * seconds, 130 + 40 * np.sin(3 * seconds)
    ImageDraw.Draw(image).polygon([(x, y), (x, y + 18), (x + 12, y + 13)], "black")
    return image


def record(name, frames):
    Path(name).parent.mkdir(exist_ok=True)
    if name.endswith("gif"):
        frames[0].save(name, save_all=True, append_images=frames[1:], duration=1000 // RATE)
        return
    codec = cv2.VideoWriter.fourcc(*CODECS[name.rpartition(".")[2]])
    writer = cv2.VideoWriter(name, codec, RATE, frames[0].size)
    for frame in frames:
        writer.write(np.asarray(frame)[..., ::-1].copy())
    writer.release()


@pytest.mark.parametrize("suffix", ["gif", *CODECS])
def test_a_brief_message_is_read_and_a_moving_pointer_costs_nothing(provider, suffix):
    record(f"in/a.{suffix}", [screen(n / RATE) for n in range(6 * RATE)])
    assert describe(provider, f"in/a.{suffix}", mode="both").calls == 1
    assert only_row()["ocr_text"].split("\n\n") == [
        "At 0:00.0:",
        "Uploading the monthly report",
        "At 0:03.0:",
        "Sync failed with E_QUOTA_7731",
    ]
    assert (only_row()["format"], only_row()["warnings"]) == (suffix.upper(), [])
    assert len(provider.seen[0].images) == 2 and "frame at 3.0 s" in provider.seen[0].prompt
    assert [chunk["metadata"]["page"] for chunk in table("chunks")] == [1, 1, 61]


def test_typing_is_read_once_it_is_done():
    typed = "restart the mail queue"
    record("in/a.gif", [drawn(typed[: 1 + n // 5]) for n in range(5 * len(typed))])
    run()
    assert only_row()["ocr_text"] == typed


def test_past_the_limit_the_frames_that_show_most_stay():
    frames = [drawn(f"Copied file {number}") for number in range(12)]
    frames[4] = drawn("Copied file 4", "The disk refused the write")
    Path("in").mkdir()
    frames[0].save("in/a.gif", save_all=True, append_images=frames[1:], duration=500)
    run(max_frames=3)
    text = only_row()["ocr_text"]
    assert "The disk refused the write" in text and text.endswith("Copied file 11")
    assert only_row()["warnings"][0].startswith("frames_skipped: read 3 of 1")


def test_a_digit_that_changes_is_a_new_frame():
    frames = [drawn(f"Frame number {number}") for number in range(2, 9)]
    text = read(frames[0], "a.gif", save_all=True, append_images=frames[1:])["ocr_text"]
    assert all(f"Frame number {number}" in text for number in range(2, 9))


def slides(*frames, duration=1000):
    return read(frames[0], "a.gif", save_all=True, append_images=frames[1:], duration=duration)


def test_two_values_that_change_at_once_are_no_pointer_and_one_that_comes_back_is_written():
    counts = (0, 0), (7, 3), (0, 5)
    frames = [
        drawn((20, 100, f"Errors: {a}"), (20, 200, f"Warnings: {b}"), size=(640, 360))
        for a, b in counts
    ]
    lines = slides(*frames)["ocr_text"].split("\n\n")
    assert [line[-1] for line in lines if "Errors" in line] == ["0", "7", "0"]


def test_a_state_that_comes_back_is_the_last():
    frames = [drawn(f"Status: {state}") for state in ("Connected", "Offline since noon") * 3]
    lines = slides(*frames, frames[0])["ocr_text"].split("\n\n")
    assert lines[1::2] == ["Status: Connected", "Status: Offline since noon", "Status: Connected"]


def test_a_small_digit_that_changes_is_not_taken_for_typing():
    frames = [drawn(f"Failed jobs: {n}", size=(1920, 1080), font_size=14) for n in (0, 8)]
    assert slides(*frames)["ocr_text"].split("\n\n")[1::2] == ["Failed jobs: 0", "Failed jobs: 8"]


def test_a_pointer_that_moves_over_text_takes_no_more_frames(provider):
    frames = [drawn((20, 20, "Choose a month to export the report")) for _ in range(40)]
    for number, frame in enumerate(frames):
        x, y = 20 + 9 * number, 25
        ImageDraw.Draw(frame).polygon([(x, y), (x, y + 18), (x + 12, y + 13)], "white", "black")
    record("in/a.gif", frames)
    describe(provider)
    assert len(provider.seen[0].images) <= 2


@pytest.mark.parametrize("suffix", ["gif", "mp4"])
@pytest.mark.parametrize("start", [130, 160, 190])
def test_a_pointer_that_leaves_a_number_does_not_spoil_it(suffix, start):
    frames = [drawn((20, 20, "Total amount: 18,450.00 EUR"), size=(640, 360)) for _ in range(40)]
    for number, frame in enumerate(frames):
        x, y = start + 9 * number, 22
        ImageDraw.Draw(frame).polygon([(x, y), (x, y + 20), (x + 14, y + 15)], "white", "black")
    record(f"in/a.{suffix}", frames)
    run(f"in/a.{suffix}")
    assert only_row()["ocr_text"] == "Total amount: 18,450.00 EUR"


@pytest.mark.parametrize("pause", [1000, 30_000])
def test_what_is_added_after_a_pause_has_its_own_time(pause):
    frames = [drawn("Deploy status", *more, size=(1920, 1080)) for more in ([], ["Denied"])]
    assert slides(*frames, duration=[pause, 1000])["ocr_text"].split()[-2:] == [
        f"0:{pause / 1000:04.1f}:",
        "Denied",
    ]


def test_a_secret_in_one_frame_is_masked_in_every_other():
    frames = drawn("Password: Tr7ub4dor9x"), drawn((20, 90, "Copied Tr7ub4dor9x to the clipboard"))
    assert slides(*frames)["ocr_text"].endswith("Copied [SECRET:password] to the clipboard")


def test_a_video_that_is_cut_short_does_not_pass_for_a_whole_one():
    record("in/a.webm", [screen(n / RATE) for n in range(RATE)])
    Path("in/a.webm").write_bytes(Path("in/a.webm").read_bytes()[:-400])
    run("in/a.webm")
    assert only_row()["error_code"] == "corrupt_image"


def test_in_a_folder_videos_are_opened_with_documents_and_their_rows_stay():
    save("in/a.png", "Disk full")
    record("in/b.mp4", [screen(0)] * 3)
    Path("in/cut.mp4").write_bytes(Path("in/b.mp4").read_bytes()[:400])
    assert run().skipped == {".mp4": 2}
    assert run(documents=True).failures_by_cause == {"corrupt_image": 1}
    run()
    assert [row["status"] for row in table()] == ["ok", "ok", "failed"]


def test_a_recording_past_the_limit_is_refused_from_its_header():
    Path("in").mkdir()
    writer = cv2.VideoWriter("in/a.mp4", cv2.VideoWriter.fourcc(*"mp4v"), 1, (64, 64))
    for _ in range(700):
        writer.write(np.zeros((64, 64, 3), np.uint8))
    writer.release()
    run("in/a.mp4")
    assert only_row()["error_code"] == "too_large" and "10 minutes" in only_row()["error_message"]
