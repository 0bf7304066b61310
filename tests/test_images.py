"""Image files as they come: formats, orientation, colour, size and damage."""

import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from describe_batch import Settings
from describe_batch.images import png
from describe_batch.images.decode import Picture
from describe_batch.images.upload import UploadLimits, as_it_is
from helpers import DATA, describe, drawn, only_row, read, run, save, table

LINE = "Parcel 4100 was returned"


def test_every_awkward_file_gives_its_expected_result():
    run(DATA / "awkward")
    rows = {Path(row["source"]).name: row for row in table()}
    expectations = (DATA / "awkward" / "expected.jsonl").read_text().splitlines()
    assert len(rows) == len(expectations)
    for expected in map(json.loads, expectations):
        row = rows[expected["file"]]
        assert row["status"] == expected["status"], expected["file"]
        text = row["ocr_text"] or ""
        assert [text.count(line) for line in expected["contains"]] == [1] * len(
            expected["contains"]
        )
        places = [text.index(line) for line in expected["contains"]]
        assert places == sorted(places)
    assert {row["stage"] for row in table("failures")} == {"decode"}


def test_all_exif_orientations_read_alike():
    turn = Image.Transpose
    stored = [
        None,
        None,
        turn.FLIP_LEFT_RIGHT,
        turn.ROTATE_180,
        turn.FLIP_TOP_BOTTOM,
        turn.TRANSPOSE,
        turn.ROTATE_90,
        turn.TRANSVERSE,
        turn.ROTATE_270,
    ]
    Path("in").mkdir()
    for orientation, method in enumerate(stored):
        exif = Image.Exif()
        exif[274] = orientation
        image = drawn(LINE) if method is None else drawn(LINE).transpose(method)
        image.save(f"in/{orientation}.jpg", exif=exif)
    run()
    assert [(row["ocr_text"], row["width"]) for row in table()] == [(LINE, 640)] * 9


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize("shade", [0, 255])
def test_text_on_a_clear_background_is_found(mode, shade):
    image = drawn(LINE, mode="RGBA", paper=(0, 0, 0, 0), ink=(shade, shade, shade, 255))
    assert read(image.convert(mode))["ocr_text"] == LINE


@pytest.mark.parametrize(("name", "order"), [("a.png", "<u2"), ("a.tiff", ">u2")])
def test_16_bit_grey_is_stretched_not_clipped(name, order):
    values = 10_000 + np.asarray(drawn(LINE, mode="L")).astype(int) * 40_000 // 255
    assert read(Image.fromarray(values.astype(order)), name)["ocr_text"] == LINE


def test_heic_is_told_by_its_bytes():
    Path("in").mkdir()
    shutil.copy(DATA / "awkward" / "phone.heic", "in/phone.jpg")
    run()
    assert only_row()["format"] == "HEIC"


def test_svg_is_drawn_without_outside_resources():
    secret = save("secret.png", "Leaked from another file").absolute()
    Path("in").mkdir()
    Path("in/a.svg").write_text(
        '<?xml version="1.0"?><!-- a comment -->'
        '<svg xmlns="http://www.w3.org/2000/svg" width="640" height="320">'
        f'<rect width="640" height="320" fill="white"/>'
        f'<image href="{secret}" width="640" height="160"/>'
        '<rect x="20" y="200" width="90" height="60" fill="teal"/></svg>'
    )
    run()
    row = only_row()
    assert (row["format"], row["status"], row["width"], row["height"]) == (
        "SVG",
        "empty",
        2048,
        1024,
    )


@pytest.mark.parametrize(
    ("limit", "flag"),
    [
        ({"max_megapixels": 0.01}, "--max-megapixels"),
        ({"max_pages": 2}, "--max-pages"),
        ({"max_file_mb": 0.001}, "--max-file-mb"),
    ],
)
def test_an_image_past_a_limit_fails_until_the_limit_is_raised(limit, flag):
    source = DATA / "awkward" / "three-pages.tiff"
    assert run(source, **limit).exit_code == 1
    assert only_row()["error_code"] == "too_large"
    assert flag in only_row()["error_message"]
    assert run(source).ok == 1


def test_a_picture_without_text_is_empty_and_says_what_to_do():
    noise = np.random.default_rng(1).integers(0, 255, (12, 16, 3), np.uint8)
    row = read(Image.fromarray(noise).resize((800, 600), Image.Resampling.BICUBIC), "photo.jpg")
    assert (row["status"], row["text"]) == ("empty", None)
    assert "--backend" in row["note"]


@pytest.mark.parametrize(("mode", "name"), [("RGBA", "a.png"), ("P", "a.png"), ("RGB", "a.jpg")])
def test_a_capture_is_sent_with_its_own_pixels_and_none_of_its_metadata(provider, mode, name):
    (notes := PngImagePlugin.PngInfo()).add_text("Author", "Ann Example")
    (exif := Image.Exif())[315] = "Ann Example"
    Path("in").mkdir()
    image = drawn("Some words", "and more words").convert(mode)
    image.save(
        f"in/{name}", pnginfo=notes, exif=exif, comment="Ann Example", icc_profile=b"Ann Example"
    )
    describe(provider)
    sent, saved = provider.seen[0], Path("in", name).read_bytes()
    assert b"Ann Example" not in sent.image_bytes and sent.image_bytes[-300:] == saved[-300:]
    assert sent.image.convert("RGB").tobytes() == Image.open(f"in/{name}").convert("RGB").tobytes()


def test_one_clear_pixel_is_noticed_without_decoding():
    for place in (0, 0), (639, 159), (300, 70):
        (image := drawn("Some words", mode="RGBA")).putpixel(place, (0, 0, 0, 254))
        image.save(file := io.BytesIO(), "PNG")
        assert png.bare(file.getvalue()) is None


def test_no_picture_is_opened_while_another_thread_has_loaded_half_of_opencv():
    """In a process of its own, since this one has loaded it already."""
    save("large.jpg", "A large page", size=(3000, 2000))
    script = """
import sys, threading, time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from describe_batch import Settings
from describe_batch.images.decode import Picture
from describe_batch.images.upload import UploadLimits, tiles_of

class SlowLoading:
    def find_spec(self, name, *_):
        if name == "cv2.load_config_py3":  # the package has begun, and its library comes next
            is_loading.set()
            time.sleep(0.5)

data, is_loading = Path("large.jpg").read_bytes(), threading.Event()
sys.meta_path.insert(0, SlowLoading())
other = ThreadPoolExecutor().submit(lambda: tiles_of(Picture(data, Settings()), UploadLimits()))
assert is_loading.wait(30)
Picture(data, Settings())
assert hasattr(sys.modules["cv2"], "resize") and other.result()
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA"])
def test_a_png_that_is_sent_as_it_is_has_the_hash_of_its_decoded_pixels(mode):
    drawn("Quota exceeded").convert(mode).save("a.png")
    quick, decoded = (Picture(Path("a.png").read_bytes(), Settings()) for _ in range(2))
    assert as_it_is(quick, UploadLimits())
    assert quick.pixel_hash() == decoded.pixel_hash()
