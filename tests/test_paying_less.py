"""Files with equal pixels, and --sample."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from batch_provider import Batches
from helpers import chunks_by_id, cli, describe, drawn, many, run, save, table
from provider import GOOD, Say

PRICES = {"price_in": 1, "price_out": 10}  # $0.002 a call


@pytest.fixture
def twins():
    Path("in").mkdir()
    image = drawn("The upload failed with code 507")
    image.save("in/a.png")
    image.convert("RGBA").save("in/b.png", compress_level=1)
    image.save("in/c.webp", lossless=True)
    return image


@pytest.mark.parametrize("options", [{"mode": "both"}, {"secrets": "warn"}])
def test_equal_pixels_are_paid_for_and_indexed_once(provider, twins, options):
    twins.putpixel((600, 150), (254, 255, 255))
    twins.save("in/d.png")
    assert describe(provider, dry_run=True, **options).calls == 2
    summary, rows = describe(provider, **PRICES, **options), table()
    assert (summary.calls, summary.duplicates, summary.calls_saved) == (2, 2, 2)
    assert [row["duplicate_of"] for row in rows] == [None, "in/a.png", "in/a.png", None]
    assert len({row["sha256"] for row in rows}) == 4 and rows[2]["format"] == "WEBP"
    assert sorted(row["cost_usd"] for row in rows) == [0, 0, 0.002, 0.002]
    assert sum(chunk["text"] == GOOD for chunk in table("chunks")) == 2
    ids = set(chunks_by_id())
    Path("in/a.png").unlink()
    assert describe(provider, **options).calls == 0 and set(chunks_by_id()) == ids


def test_a_batch_has_one_request_for_them(provider, twins):
    vendor = Batches(provider)
    assert describe(provider, tier="batch").requests_out == 1
    vendor.end()
    assert (describe(provider, tier="batch").ok, len(vendor.billed)) == (3, 1)


def test_a_file_that_is_saved_again_keeps_its_paid_answer(provider, twins):
    describe(provider, mode="both")
    twins.save("in/a.png", compress_level=3)
    twins.save("in/0.bmp")
    run()
    assert {row["description"] for row in table()} == {GOOD}


def test_hiding_one_hides_its_twins(provider, twins):
    run()
    Path("c.jsonl").write_text(json.dumps({"source": "in/b.png", "hide": True}))
    twins.save("in/new.bmp")
    assert describe(provider, corrections="c.jsonl").calls == 0
    assert {row["status"] for row in table()} == {"empty"} and not table("chunks")


def test_the_twin_of_an_image_that_was_hidden_from_the_start_is_never_sent(provider, twins):
    Path("c.jsonl").write_text(json.dumps({"source": "in/c.webp", "hide": True}))
    assert describe(provider, corrections="c.jsonl").calls == 0 and not table("chunks")


def test_a_sample_with_another_prompt_replaces_the_chunks_of_its_rows(provider):
    many(3)
    describe(provider)
    describe(provider, sample=1, prompt="What is it?")
    assert len(table("chunks")) == 3


def test_a_sample_is_always_the_same_projects_the_cost_and_is_not_paid_for_again(provider):
    many(12)
    shutil.copy("in/00000.png", "in/copy.png")
    assert describe(provider, sample=3, dry_run=True, **PRICES).projected_cost_usd > 0
    for calls in 3, 0:
        summary = describe(provider, sample=3, **PRICES)
        assert (summary.calls, summary.exit_code, summary.sample_of) == (calls, 0, 12)
        assert summary.projected_cost_usd == 0.024
    describe(provider, sample=3, output="other")
    assert [row["id"] for row in table()] == [row["id"] for row in table(output="other")]
    assert describe(provider).calls == 9


def test_a_sample_touches_no_other_row_and_deletes_nothing(provider):
    many(8)
    describe(provider)
    Path("in/00003.png").unlink()
    provider.in_turn(Say("Another model has seen it."))
    flags = [*provider.flags(), "--model", "new", "--mode", "describe", "--sample", "2"]
    done = cli("in", "-o", "out", *flags, "--price-in", "1", "--price-out", "10")
    assert "A sample of 2 from 7 distinct images" in done.stdout and "$0.0140" in done.stdout
    assert sorted((row["model"], row["stale"]) for row in table()) == (
        [("new", False)] * 2 + [("seer", False)] * 6
    )
    assert len(table("chunks")) == 8


def test_a_sample_counts_the_pictures_in_documents(provider):
    for number in range(6):
        save(f"in/img/{number}.png", f"Picture {number}")
    Path("in/page.md").write_text("\n\n".join(f"![](img/{n}.png)" for n in range(6)))
    summary = describe(provider, "in/page.md", sample=2)
    assert (summary.calls, summary.images, summary.sample_of) == (2, 2, 6)
    assert (describe(provider, "in/page.md").calls, len(table())) == (4, 6)
    assert describe(provider, "in/page.md", sample=2).calls == 0 and len(table()) == 6


def test_a_sample_never_sends_the_copy_of_a_hidden_image(provider):
    Image.open(save("in/z.png", "Private")).save("in/a.png")
    Path("c.jsonl").write_text(json.dumps({"source": "in/z.png", "hide": True}))
    assert describe(provider, sample=1, corrections="c.jsonl").calls == 0


def test_the_summarys_counts_add_up(provider, twins):
    many(3)
    describe(provider)
    many(2, start=3)
    Path("in/broken.png").write_bytes(b"")
    s = describe(provider)
    assert s.images == s.ok + s.failed == s.duplicates + s.reused + s.calls + s.failed == 9
