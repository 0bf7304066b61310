"""A reading as data: blocks, boxes, and the chunks that are cut from it."""

from pathlib import Path
from random import Random

import pyarrow.parquet as pq
import pytest
from PIL import Image, ImageChops, ImageDraw, ImageFont

import describe_batch
from describe_batch import SetupError
from describe_batch.document.parse import parsed, unparsed
from helpers import DATA, describe, drawn, many, only_row, run, save, table
from provider import GOOD, Say

LINES = ["The parcel left the depot on Monday", "Its reference is E_PARCEL_5521"]


def box_of(chunk):
    return [float(edge) for edge in chunk["metadata"]["box"].split(",")]


def ink_of(image):
    left, top, right, bottom = ImageChops.invert(image.convert("L")).getbbox()
    return [left / image.width, top / image.height, right / image.width, bottom / image.height]


def several(path, *pages, **options):
    Path(path).parent.mkdir(exist_ok=True)
    pages[0].save(path, save_all=True, append_images=pages[1:], **options)


def test_blocks_are_written_once_for_each_distinct_image():
    save("in/a.png", (20, 20, "Disk full"), (20, 300, "Try again later"), size=(400, 400))
    Path("in/copy.png").write_bytes(Path("in/a.png").read_bytes())
    run()
    blocks = table("blocks")
    assert [(b["page"], b["position"], b["kind"], b["text"]) for b in blocks] == [
        (1, 0, "text", "Disk full"),
        (1, 1, "text", "Try again later"),
    ]
    assert pq.read_table("out/blocks.parquet").to_pylist() == blocks


@pytest.mark.parametrize("angle", [0, 6, 90, 180, 270])
def test_boxes_are_true_on_a_turned_page(angle):
    image = drawn(*LINES, size=(700, 400)).rotate(angle, 3, expand=True, fillcolor="white")
    Path("in").mkdir()
    image.save("in/a.png")
    run()
    (chunk,) = table("chunks")
    assert box_of(chunk) == pytest.approx(ink_of(image), abs=0.02)


def test_boxes_are_of_the_page_as_exif_turns_it():
    image, exif = drawn(*LINES, size=(700, 400)), Image.Exif()
    exif[274] = 6
    image.rotate(90, expand=True).save("a.jpg", exif=exif, quality=95)
    run("a.jpg")
    assert box_of(table("chunks")[0]) == pytest.approx(ink_of(image), abs=0.02)


def test_each_word_has_its_own_box():
    run(save("in/a.png", "Upload failed again").parent)
    (page,) = describe_batch.reading("in/a.png", "out")
    font = ImageFont.load_default(22)
    for word, before in zip(
        page.blocks[0].lines[0].words, ["", "Upload ", "Upload failed "], strict=True
    ):
        edges = [(20 + font.getlength(text)) / 640 for text in (before, before + word.text)]
        assert [word.box.left, word.box.right] == pytest.approx(edges, abs=0.006)
    assert describe_batch.reading(only_row()["sha256"], "out") == (page,)
    with pytest.raises(SetupError, match="No row"):
        describe_batch.reading("in/b.png", "out")


def test_each_piece_of_a_long_table_has_its_header_and_its_own_box():
    run(DATA / "format-1" / "local" / "table.png", chunk_size=300)
    chunks = table("chunks")
    header = "| Invoice | Customer | Total |\n| ---"
    assert all(header in chunk["text"][:80] for chunk in chunks)
    for chunk in chunks[1:]:
        rows = [int(line[6:10]) for line in chunk["text"].splitlines()[3:]]
        expected = [(22 + 30 * rows[0]) / 850, (40 + 30 * rows[-1]) / 850]
        assert box_of(chunk)[1::2] == pytest.approx(expected, abs=0.01)


def test_several_pages_have_one_description_and_each_text_cites_its_page(provider):
    several("in/a.tiff", drawn("First page"), drawn(), drawn("Third page"))
    describe(provider, mode="both")
    assert [(chunk["metadata"]["page"], chunk["text"]) for chunk in table("chunks")] == [
        (1, GOOD),
        (1, "First page"),
        (3, "Third page"),
    ]
    assert "page 1; page 3" in provider.seen[0].prompt


@pytest.mark.parametrize(("large", "is_heading"), [("Delivery terms", True), ("98.25%", False)])
def test_only_a_real_heading_prefixes_a_chunk(large, is_heading):
    lines = [
        (20, 120 + 80 * n, f"Clause {n} is about the pallets and their return") for n in range(5)
    ]
    image = drawn(*lines, size=(640, 560))
    ImageDraw.Draw(image).text((20, 20), large, "black", ImageFont.load_default(44))
    image.save("a.png")
    run("a.png", chunk_size=120)
    assert {chunk["text"].startswith(large) for chunk in table("chunks")[1:]} == {is_heading}


def test_a_chunk_says_how_far_to_trust_it_and_a_manifests_column_wins():
    Path("m.csv").write_text(f"path,box\n{DATA}/scripts/russian.png,\n{many(1)}/00000.png,inbox\n")
    run("m.csv")
    partial, whole = (chunk["metadata"] for chunk in table("chunks"))
    assert (partial["read_status"], partial["read_warnings"]) == ("partial", "unreadable_script")
    assert (whole["read_status"], whole["read_warnings"], whole["box"]) == ("ok", "", "inbox")


def test_a_models_transcription_is_kept_to_the_letter_and_offered_as_blocks(provider):
    text = "# Totals\n\n|Item|Sum|\n|-|-:|\n|Tea|4|\n\n\n```\n  a\n\n  b\n```\nEnd"
    provider.in_turn(Say(text))
    run(many(1), mode="ocr", ocr_backend="openai", base_url=provider.url, model="seer")
    (page,) = describe_batch.reading("in/00000.png", "out")
    assert (only_row()["ocr_text"], len(table("blocks"))) == (text, 4)
    assert [block.kind for block in page.blocks] == ["heading", "table", "code", "text"]
    assert [[word.text for word in cell] for cell in page.blocks[1].lines[1].cells] == [
        ["Tea"],
        ["4"],
    ]


@pytest.mark.parametrize("seed", range(30))
def test_parsing_loses_no_character(seed):
    pieces = [
        "word",
        " ",
        "\n",
        "\n\n",
        "# ",
        "|a|b|\n",
        "|-|-|\n",
        "```",
        "    ",
        "> ",
        "- ",
        "\t",
        "\r",
    ]
    text = "x" + "".join(Random(seed).choices(pieces, k=80)) + "x"
    assert parsed(unparsed(text)).text == text
