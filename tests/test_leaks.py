"""Nothing leaves the machine unasked, no signature is stored, and the host is left as it was."""

import json
from pathlib import Path

import pytest
from PIL import Image

from describe_batch.urls import without_signatures
from helpers import DATA, describe, drawn, everything_stored, many, python, run, save, table
from provider import Raw

SIGNED = "https://cdn.test/a.png?v=2&X-Amz-Signature=SECRET"


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (f"See {SIGNED}, please.", "See https://cdn.test/a.png?v=2, please."),
        (f"[shot]({SIGNED})", "[shot](https://cdn.test/a.png?v=2)"),
        (f"{SIGNED}\n{SIGNED}", "https://cdn.test/a.png?v=2\nhttps://cdn.test/a.png?v=2"),
        ('<a href="https://c.test/a?v=2&amp;sig=SECRET">', '<a href="https://c.test/a?v=2">'),
        (f"原图见{SIGNED}", "原图见https://cdn.test/a.png?v=2"),
        ("at cdn.test/o'neil 1.png?X-Amz-Signature=SECRET now", "at cdn.test/o'neil 1.png now"),
        (
            "https://c.test/?policy=refunds&page_token=2",
            "https://c.test/?policy=refunds&page_token=2",
        ),
        ("https://c.test/#access_token=SECRET", "https://c.test/"),
        (
            "at https://c.test/?u=https%3A%2F%2Fd%3Fsig%3DSECRET",
            "at https://c.test/?u=https%3A%2F%2Fd",
        ),
        ("db is postgres://ada:SECRET@db.test/app", "db is postgres://db.test/app"),
        ("Why https://c.test/a?&b=1#top? Unclear.", "Why https://c.test/a?&b=1#top? Unclear."),
    ],
)
def test_a_url_in_text_loses_its_signature_and_nothing_else(text, kept):
    assert without_signatures(text) == kept


def test_no_cell_brings_a_signature_into_an_output_or_a_prompt(provider):
    many(1)
    for signed in SIGNED, f"{SIGNED}2":
        row = {"path": "in/00000.png", "id": signed, "context": f"From {signed}", signed: [signed]}
        rows = [row, {"path": "ftp://ada:SECRET@files.test/a.png"}]
        Path("m.jsonl").write_text("\n".join(map(json.dumps, rows)))
        describe(provider, "m.jsonl")
    (seen,) = provider.seen
    assert b"SECRET" not in everything_stored() + seen.data


@pytest.mark.parametrize("change", ["another url", "another redirect", "another file"])
def test_an_older_image_is_not_taken_for_the_one_that_was_read(provider, other_provider, change):
    files = {
        "/new.png": (save("a.png", "New").read_bytes(), "Tue, 02 Jun 2026 00:00:00 GMT"),
        "/old.png": (save("b.png", "Old").read_bytes(), "Mon, 01 Jun 2026 00:00:00 GMT"),
    }
    redirect = {"Location": "/new.png"}

    def serve(seen):
        if seen.path == "/latest":
            return Raw(302, b"", redirect)
        data, modified = files[seen.path]
        if "if-modified-since" in seen.headers:
            return Raw(304, b"", {"Last-Modified": modified} if change == "another file" else {})
        return Raw(200, data, {"Last-Modified": modified})

    def hash_of(path):
        Path("m.csv").write_text(f"id,url\nT-1,{other_provider.url}{path}\n")
        describe(provider, "m.csv", allow_private_urls=True)
        return table()[0]["sha256"]

    other_provider.script = serve
    first = hash_of("/latest")
    if change == "another redirect":
        redirect["Location"] = "/old.png"
    if change == "another file":
        files["/new.png"] = files["/old.png"]
    assert hash_of("/old.png" if change == "another url" else "/latest") != first


def test_onnx_runtime_is_never_loaded_with_its_telemetry_on():
    script = """
        import os, sys

        def watch(event, details):
            if event == "import" and details[0] == "onnxruntime":
                print(os.environ.get("ORT_DISABLE_TELEMETRY"))
                # Even a failing test must not load it so.
                os.environ["ORT_DISABLE_TELEMETRY"] = "1"

        del os.environ["ORT_DISABLE_TELEMETRY"]
        sys.addaudithook(watch)
        import describe_batch
        describe_batch.run("in", "out")
    """
    many(1)
    assert python(script).stdout == "1\n"


def test_a_run_changes_no_safety_setting_of_its_host():
    script = """
        import csv, sys, warnings
        from PIL import Image

        def settings():
            quiet = [f for f in warnings.filters if "PIL" in str(f)]
            return Image.MAX_IMAGE_PIXELS, csv.field_size_limit(), quiet, "HEIF" in Image.OPEN

        before = settings()
        import describe_batch
        print(describe_batch.run("m.csv", "out").ok, settings() == before)
    """
    Path("m.csv").write_text(f"path,notes\n{DATA}/awkward/phone.heic,{'x' * 200_000}\n")
    assert python(script).stdout == "1 True\n"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", ["png", "jpg", "tiff", "gif", "webp"])
def test_our_own_limit_decides_what_is_too_large_whatever_pillows_is(provider, monkeypatch, suffix):
    pages = {"save_all": True, "append_images": [drawn("Two", size=(400, 3500))]}
    drawn("One", size=(400, 3500)).save(f"a.{suffix}", **(pages if suffix != "jpg" else {}))
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    assert describe(provider, f"a.{suffix}").ok == 1
    assert Image.MAX_IMAGE_PIXELS == 1000


def test_a_gpu_that_cannot_start_is_not_passed_over_in_silence(monkeypatch):
    from describe_batch.reader import networks

    monkeypatch.setattr(networks, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    with pytest.warns(UserWarning, match="CUDA"):
        summary = run(many(1), gpu=True)
    assert (summary.exit_code, "--gpu cannot start" in summary.message) == (2, True)
