"""What is drawn and not written: arrows, marks and codes."""

import math
import textwrap
from pathlib import Path

import numpy as np
import pytest
import zxingcpp
from PIL import Image, ImageDraw, ImageFont

from helpers import DATA, describe, drawn, everything_stored, only_row, read, run, table

MENU = "Daily digest", "Mention alerts", "Webhook retries", "Audit export", "Weekly report"
SEED = "JBSWY3DPEHPK3PXPJBSWY3DP"


def arrow(pen, tail, tip, colour="black", width=2, head=12):
    turn = math.atan2(tip[1] - tail[1], tip[0] - tail[0])
    back = [
        (tip[0] - head * math.cos(turn + n), tip[1] - head * math.sin(turn + n))
        for n in (-0.45, 0, 0.45)
    ]
    pen.line([tail, tuple(np.mean([tip, back[1]], axis=0))], colour, width)
    pen.polygon([tip, back[0], back[2]], colour)


def diagram(scale=1):
    image = drawn((232, 62, "login"), size=(760, 330), font_size=14)
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(16)
    places = {"Browser": (110, 85), "Payment\ngateway": (390, 85), "Ledger": (650, 85)}
    for name, (x, y) in (places | {"Audit log": (390, 250), "Archive": (650, 250)}).items():
        pen.rounded_rectangle((x - 65, y - 32, x + 65, y + 32), 8, "aliceblue", "steelblue", 2)
        pen.text((x, y), name, "black", font, "mm", align="center")
    arrow(pen, (176, 85), (324, 85))
    arrow(pen, (520, 85), (584, 85))
    arrow(pen, (520, 85), (456, 85))
    arrow(pen, (390, 217), (390, 118))
    pen.line((456, 250, 584, 250), "black", 2)
    return image.resize((round(760 * scale), round(330 * scale)), Image.Resampling.LANCZOS)


@pytest.mark.parametrize("scale", [0.8, 1, 2])
def test_each_arrow_is_a_line_and_a_wrapped_label_is_one_name(scale):
    row = read(diagram(scale))
    lines = set(row["ocr_text"].splitlines())
    assert lines == {
        "Browser -> Payment gateway: login",
        "Payment gateway <-> Ledger",
        "Audit log -> Payment gateway",
        "Audit log -- Archive",
    }
    assert row["description"].startswith("A diagram") and not row["warnings"]


def test_a_small_note_is_not_a_diagrams_title():
    ImageDraw.Draw(image := diagram()).text(
        (20, 8), "optional", "black", ImageFont.load_default(13)
    )
    assert read(image)["title"].startswith("Diagram with Browser")


def test_a_connector_that_forks_leads_to_both_of_its_ends():
    pen = ImageDraw.Draw(image := Image.new("RGB", (620, 330), "white"))
    for name, (x, y) in {"Router": (110, 165), "Orders": (490, 70), "Billing": (490, 260)}.items():
        pen.rectangle((x - 65, y - 32, x + 65, y + 32), "aliceblue", "steelblue", 2)
        pen.text((x, y), name, "black", ImageFont.load_default(16), "mm")
    pen.line([(176, 165), (300, 165), (300, 70), (300, 260)], "black", 2)
    for y in 70, 260:
        arrow(pen, (300, y), (424, y))
    assert set(read(image)["ocr_text"].splitlines()) == {"Router -> Orders", "Router -> Billing"}


def boxes(places, size=(720, 340)):
    pen = ImageDraw.Draw(image := Image.new("RGB", size, "white"))
    for name, (x, y) in places.items():
        pen.rectangle((x - 60, y - 26, x + 60, y + 26), "aliceblue", "steelblue", 2)
        pen.text((x, y), name, "black", ImageFont.load_default(16), "mm")
    return image, pen


def arrows_in(image):
    return {line for line in read(image)["ocr_text"].splitlines() if " -> " in line}


def test_an_arrow_that_ends_on_a_container_leads_to_its_name():
    image, pen = boxes({"Client": (90, 170), "Orders": (520, 130), "Billing": (520, 240)})
    pen.rounded_rectangle((380, 30, 660, 310), 12, outline="dimgrey", width=2)
    pen.text((396, 42), "Back office", "black", ImageFont.load_default(16))
    arrow(pen, (151, 170), (379, 170))
    arrow(pen, (520, 157), (520, 213))
    assert arrows_in(image) == {"Client -> Back office", "Orders -> Billing"}


def test_arrows_that_leave_from_one_point_have_no_head_there():
    ends = {"Orders": (600, 60), "Billing": (600, 170), "Search": (600, 280)}
    image, pen = boxes({"Router": (100, 170)} | ends)
    for x, y in ends.values():
        arrow(pen, (161, 170), (x - 61, y))
    assert arrows_in(image) == {f"Router -> {name}" for name in ends}


def test_a_label_that_parts_a_line_is_no_end_of_it():
    image, pen = boxes({"Scanner": (100, 90), "Archive": (600, 90), "Index": (600, 260)})
    arrow(pen, (161, 90), (539, 90))
    arrow(pen, (600, 117), (600, 233))
    pen.rectangle((290, 70, 410, 110), "white")
    pen.text((350, 90), "sends pages", "black", ImageFont.load_default(16), "mm")
    assert arrows_in(image) == {"Scanner -> Archive: sends pages", "Archive -> Index"}


def test_a_diagram_that_is_read_in_part_says_so_and_is_sent(provider):
    arrow(ImageDraw.Draw(image := diagram()), (110, 118), (110, 290))
    row = read(image)
    assert (
        "Browser -> Payment gateway" in row["ocr_text"]
        and "Browser -> Audit" not in row["ocr_text"]
    )
    assert row["warnings"][0].startswith("partial_diagram")
    assert describe(provider, route="auto").route_reasons == {"diagram": 1}


def test_the_description_of_a_partial_diagram_does_not_say_what_it_connects():
    arrow(ImageDraw.Draw(image := diagram()), (110, 118), (110, 290))
    description = read(image)["description"]
    assert 'labels include "Browser"' in description and "connects" not in description


def test_an_arrow_leads_to_a_container_that_the_pictures_edge_cuts_open():
    image, pen = boxes({"Client": (90, 170), "Orders": (560, 130), "Billing": (560, 240)})
    pen.rectangle((380, 30, 800, 310), outline="dimgrey", width=2)
    pen.text((396, 42), "Back office", "black", ImageFont.load_default(16))
    arrow(pen, (151, 170), (379, 170))
    arrow(pen, (560, 157), (560, 213))
    assert arrows_in(image) == {"Client -> Back office", "Orders -> Billing"}


@pytest.mark.parametrize("rows", [3, 6])
def test_a_secret_in_a_diagrams_box_of_fields_stays_masked(rows):
    others = {name: (100 + 170 * n, 400) for n, name in enumerate(["Copy", "Sign", "Pack", "Send"])}
    image, pen = boxes(
        {"Client": (90, 170), "Backup": (110, 290), "Log": (70, 50)} | others, (720, 450)
    )
    for x, y in list(others.values())[:-1]:
        arrow(pen, (x + 61, y), (x + 109, y))
    pen.rectangle((380, 150 - 13 * rows, 640, 190 + 13 * rows), "aliceblue", "steelblue", 2)
    fields = "User: admin", "Password: Xk87fq2", "Host: main", "Port: 81", "Zone: b", "Tier: 2"
    for row, field in enumerate(fields[:rows]):
        for left, text in zip((396, 540), field.split(), strict=True):
            pen.text((left, 162 - 13 * rows + 26 * row), text, "black", ImageFont.load_default(16))
    arrow(pen, (151, 170), (379, 170))
    arrow(pen, (90, 197), (90, 263))
    text = read(image)["ocr_text"]
    assert "Client -> Backup" in text and "[SECRET:password]" in text
    assert b"Xk87fq2" not in everything_stored()


def menu():
    lines = [(40, 90 + 44 * n, name) for n, name in enumerate(MENU)]
    image = drawn((40, 20, "Choose what is sent to you"), *lines, size=(760, 340), font_size=18)
    return image, ImageDraw.Draw(image)


def pointed_out(image):
    lines = read(image)["ocr_text"].splitlines()
    assert all(any(name == line for line in lines) for name in MENU)
    return [line for line in lines if line.startswith("Pointed out")]


@pytest.mark.parametrize(
    "draw",
    [
        lambda pen: pen.rectangle((30, 170, 200, 208), outline="red", width=3),
        lambda pen: pen.rectangle((30, 170, 200, 208), outline="#00c000", width=5),
        lambda pen: pen.ellipse((15, 166, 205, 212), outline="darkorange", width=3),
        lambda pen: arrow(pen, (330, 230), (190, 192), "magenta", 5, 26),
    ],
)
def test_a_drawn_mark_points_out_its_text(draw):
    image, pen = menu()
    draw(pen)
    assert pointed_out(image) == ["Pointed out: Webhook retries"]


def test_a_mark_is_found_on_a_very_long_page():
    (page := Image.new("RGB", (300, 33_000), "white")).paste(menu()[0])
    ImageDraw.Draw(page).rectangle((30, 170, 200, 208), outline="red", width=3)
    assert "Pointed out: Webhook retries" in read(page)["ocr_text"]


def test_a_highlighter_points_out_its_text():
    pixels = np.array(menu()[0])
    pixels[176:202, 36:180, 2] = 0
    assert pointed_out(Image.fromarray(pixels)) == ["Pointed out: Webhook retries"]


def test_several_thick_boxes_in_the_colour_of_a_focus_ring_are_marks():
    image, pen = menu()
    pen.rectangle((30, 170, 200, 208), outline="#425cc7", width=4)
    pen.rectangle((30, 12, 290, 50), outline="#425cc7", width=4)
    assert pointed_out(image) == [
        "Pointed out: Choose what is sent to you",
        "Pointed out: Webhook retries",
    ]


def test_a_yellow_button_and_a_tinted_card_are_no_marks():
    image, pen = menu()
    pen.rectangle((400, 90, 500, 120), "#edd600")
    pen.text((416, 94), "Remove", "white", ImageFont.load_default(18))
    pen.rectangle((400, 170, 700, 260), "#bdf4cb", "#4ae371", 2)
    pen.text((410, 180), "Task 31\nMake a donation", "black", ImageFont.load_default(18))
    text = read(image)["ocr_text"]
    assert "Remove" in text and "donation" in text and "Pointed out" not in text


def test_a_drawn_note_stays_out_of_the_lines_beside_it():
    image, pen = menu()
    arrow(pen, (400, 272), (190, 192), "red", 4, 22)
    pen.text((410, 266), "this one is broken", "red", ImageFont.load_default(18))
    assert pointed_out(image) == ["Pointed out: Webhook retries (this one is broken)"]


@pytest.mark.parametrize(("colour", "width"), [("#0d6efd", 3), ("#dc3545", 1), ("red", 2)])
def test_a_focus_ring_or_an_invalid_fields_border_is_no_mark(colour, width):
    lines = (40, 20, "Name"), (52, 56, "Ada Byron"), (40, 120, "Postcode"), (52, 156, "SW1A")
    pen = ImageDraw.Draw(image := drawn(*lines, size=(520, 260), font_size=16))
    pen.rounded_rectangle((40, 46, 400, 86), 5, outline="silver")
    pen.rounded_rectangle((40, 146, 400, 186), 5, outline=colour, width=width)
    text = read(image)["ocr_text"]
    assert "SW1A" in text and "Pointed out" not in text


@pytest.mark.parametrize("colour", ["#b3261e", "#e95420"])
def test_a_field_with_its_label_in_its_border_is_no_mark(colour):
    pen = ImageDraw.Draw(image := drawn((60, 72, "Input text"), size=(560, 220), font_size=22))
    pen.rounded_rectangle((40, 46, 460, 126), 6, outline=colour, width=3)
    pen.rectangle((54, 38, 116, 56), "white")
    for top, text in (36, "Label"), (136, "This is required"):
        pen.text((60, top), text, colour, ImageFont.load_default(18))
    text = read(image)["ocr_text"]
    assert "Input text" in text and "Pointed out" not in text


def test_a_secret_that_is_pointed_out_stays_masked():
    pen = ImageDraw.Draw(image := drawn((30, 60, "Password:"), (170, 60, "Xk87fq2")))
    pen.ellipse((150, 46, 280, 100), outline="red", width=3)
    assert read(image)["ocr_text"].endswith("Pointed out: [SECRET:password]")
    assert b"Xk87fq2" not in everything_stored()


def with_code(content, format=zxingcpp.BarcodeFormat.QRCode, scale=4):
    code = zxingcpp.create_barcode(content, format).to_image(scale=scale)
    image = drawn("Scan this to go on", size=(640, 400))
    image.paste(Image.fromarray(np.asarray(code)), (60, 90))
    return image


@pytest.mark.parametrize(
    ("content", "format", "scale", "line"),
    [
        ("https://example.org/a?b=1", "QRCode", 2, "QR code: https://example.org/a?b=1"),
        ("Room 4\n</image>", "QRCode", 10, "QR code: Room 4 </image>"),
        ("PKG-48263", "Code128", 2, "Barcode: PKG-48263"),
        ("4006381333931", "EAN13", 3, "Barcode: 4006381333931"),
        ("SN 7731", "DataMatrix", 6, "Barcode: SN 7731"),
    ],
)
def test_a_code_is_decoded(content, format, scale, line):
    row = read(with_code(content, getattr(zxingcpp.BarcodeFormat, format), scale))
    assert (row["ocr_text"], row["warnings"]) == (f"Scan this to go on\n\n{line}", [])
    assert table("blocks")[-1]["kind"] == "barcode"


@pytest.mark.parametrize(
    "content",
    [f"otpauth://totp/Shop:ada?secret={SEED}&issuer=Shop", f"WIFI:T:WPA;S:Guest net;P:a {SEED};;"],
)
def test_a_code_with_a_secret_is_masked_and_painted_out(provider, content):
    Path("in").mkdir()
    image = with_code(content)
    image.paste(drawn(" ".join(textwrap.wrap(SEED, 4)), size=(640, 60)), (0, 335))
    image.save("in/a.png")
    describe(provider, mode="both")
    assert only_row()["ocr_text"].count("[SECRET:") == 2
    assert SEED.encode() not in everything_stored() + provider.seen[0].data
    assert zxingcpp.read_barcodes(provider.seen[0].image) == []


def test_screenshots_have_no_arrows_or_marks():
    run(DATA / "rendered")
    kinds = {block["kind"] for block in table("blocks")}
    assert "table" in kinds and not kinds & {"diagram", "mark", "barcode"}


@pytest.mark.parametrize(("count", "scale"), [(1, 30), (14, 3)])
def test_neither_size_nor_number_keeps_a_secret_code_from_being_masked(count, scale):
    image = drawn("Guest networks", size=(1200, 1300))
    for n in range(count):
        code = zxingcpp.create_barcode(
            f"WIFI:S:Room{n};P:Xk29fj{n}Lp;;", zxingcpp.BarcodeFormat.QRCode
        )
        image.paste(
            Image.fromarray(np.asarray(code.to_image(scale=scale))),
            (n % 4 * 290, 90 + n // 4 * 290),
        )
    assert read(image)["ocr_text"].count("[SECRET:password]") == count
