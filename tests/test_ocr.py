"""The local reader, with the real models."""

import json
import re
from collections import Counter
from itertools import product

import pytest
from PIL import Image, ImageDraw, ImageFont

from describe_batch.reader.recognition import lexicon
from describe_batch.runs.runners import local, readers
from helpers import (
    BOLD,
    CORPUS,
    DATA,
    FACES,
    SAMPLES,
    cli,
    drawn,
    font_of,
    kill_first_child,
    only_row,
    read,
    run,
    table,
)
from scoring import score

in_every_face = pytest.mark.parametrize("face", FACES)


def test_the_corpus_is_read_faithfully():
    truths = map(json.loads, (CORPUS.parent / "truth.jsonl").read_text("utf-8").splitlines())
    truths = [truth for truth in truths if re.search(r"-1\.", truth["file"])]
    run(f"{CORPUS}/*-1.*")
    scores = score(truths, {row["source"].split("/")[-1]: row["ocr_text"] for row in table()})
    assert scores["words"] >= 0.99
    assert scores["order"] >= 0.96
    assert scores["facts"] >= 0.98
    assert scores["rows"] >= 0.95


@pytest.fixture
def children(monkeypatch):
    """A second core, whose process starts at once."""
    monkeypatch.setattr(readers, "_WORTH_A_CHILD", 0)
    monkeypatch.setattr(local, "usable_cores", lambda: 2)


def test_the_text_is_the_same_whatever_the_batch_and_workers(children):
    images = [CORPUS / f"{name}.png" for name in ("table-0", "details-0", "editor-0")]
    run(images, "together")
    run(images[::-1], "one-by-one", concurrency=1, line_cache=0)
    assert table(output="together") == table(output="one-by-one")[::-1]


def test_a_reader_that_dies_costs_one_image_until_the_next_run(children, monkeypatch):
    kill_first_child(monkeypatch)
    images = [CORPUS / f"{name}.png" for name in ("table-0", "details-0")]
    assert run(images, mode="ocr").failures_by_cause == {"internal_error": 1}
    assert run(images, mode="ocr").ok == 2


@in_every_face
def test_a_number_that_fills_a_short_bar_is_no_icon(face):
    chart, font = drawn(size=(420, 200)), font_of(15, face)
    pen, shares = ImageDraw.Draw(chart), {"Email": 64, "Phone": 31, "Letter": 8, "Other": 7}
    for row, (name, share) in enumerate(shares.items()):
        top, right = 30 + 36 * row, 100 + max(4 * share - 12, 15)
        pen.text((30, top + 11), name, "black", font, "lm")
        pen.rectangle((100, top, right, top + 22), "#8a9a2c")
        pen.text((right - 3, top + 11), str(share), "white", font, "rm")
    assert re.findall(r"(\w+)\W+(\d+)", read(chart)["ocr_text"]) == [
        (name, str(share)) for name, share in shares.items()
    ]


LINKS = "Getting ready by going away", "Security policy", "Edit my_config today.", "Blog"


def underlined(size, face=None):
    page, font = drawn(size=(640, 260)), font_of(size, face)
    pen, thickness = ImageDraw.Draw(page), size // 13
    for row, link in enumerate(LINKS):
        y = 50 + 55 * row
        pen.rectangle((20, y + thickness, 20 + font.getlength(link), y + 2 * thickness - 1), "navy")
        outline = {"stroke_width": thickness, "stroke_fill": "white"}
        pen.text((20, y), link, "navy", font, anchor="ls", **outline)
    return page


@pytest.mark.parametrize("size", [14, 18, 26])
def test_an_underline_that_skips_tails_leaves_no_stops_or_underscores(size):
    assert read(underlined(size))["ocr_text"].split() == " ".join(LINKS).split()


@in_every_face
def test_nine_in_ten_hard_words_are_right_in_every_face(face):
    odd = "Set the userID on macOS", "Use iOS or getURL", "yes | no I think"
    cases = [(underlined(size, face), LINKS) for size in (14, 18, 26)]
    wanted, found = Counter(), Counter()
    for page, lines in [*cases, (drawn(*odd, face=face), odd)]:
        wanted.update(" ".join(lines).split())
        found.update(read(page)["ocr_text"].split())
    assert (wanted - found).total() <= wanted.total() / 10


@in_every_face
def test_a_capital_i_is_told_from_a_small_l_by_the_words_around_it(face):
    lines = (
        "Ask NodeInfo for the tenantId",
        "The IoT hub has a PCIe slot",
        "Deploy Helm on localhost",
    )
    assert read(drawn(*lines, face=face))["ocr_text"].split() == " ".join(lines).split()


@pytest.mark.parametrize(
    "text", ["Wilhelm Arnold", "Herold Bargeld Welt", "HCl", "x9lD4 a7Userld", "ldaps Impls"]
)
def test_names_codes_and_other_languages_keep_their_small_l(text):
    assert lexicon.with_capital_i(text) == text


def test_a_bracket_that_closes_another_kind_is_doubted():
    row = read(drawn("sizes = [120, 745, 702)", "(see list [4] on page 12)"))
    assert row["doubtful_words"] == ["702)"]


def test_a_table_becomes_markdown_apart_from_the_sidebar():
    run(CORPUS / "table-0.png")
    row = only_row()
    assert row["ocr_text"].startswith("Home\nInbox\nProjects\n")
    assert (
        "| Key | Office | Items | State | Total |\n| --- | --- | --- | --- | --- |\n"
        "| rou-bfbabff21 | Düsseldorf | 5 | Open | $5,763.79 |" in row["ocr_text"]
    )
    assert row["title"].endswith("Quota volumes") and row["title"] in row["description"]


def test_the_measured_description_is_a_chunk_only_when_there_is_no_transcription():
    run(SAMPLES / "screens" / "terminal-error.png")
    row = only_row()
    assert [chunk["text"] for chunk in table("chunks")] == [f"{row['title']}\n{row['ocr_text']}"]
    run(SAMPLES / "screens" / "terminal-error.png", mode="describe")
    [chunk] = table("chunks")
    assert chunk["text"].endswith(only_row()["description"])


def test_code_keeps_its_indentation():
    run(SAMPLES / "screens" / "terminal-error.png")
    assert (
        '\n  File "/srv/billing/sync.py", line 88, in push_invoices\n    reply = '
        in only_row()["ocr_text"]
    )


def test_quotation_marks_and_lone_brackets_survive():
    run(DATA / "screens" / "json.png")
    error = json.loads(only_row()["ocr_text"])["error"]
    assert error["details"][0] == {"limit": 1000, "used": 1000.5, "path": "/v1/a_b/__init__.py"}


def test_operators_and_flags_are_not_taken_for_letters_or_dropped():
    run([DATA / "screens" / "operators.png", DATA / "screens" / "shell.png"])
    code, shell = (row["ocr_text"] for row in table())
    assert "    if (p->next == NULL || q && !r) {\n        break;\n    }\n}" in code
    for piece in "-la | grep", " --field-selector=", "CrashLoopBackOff", "setup_x64.log":
        assert piece in shell


def test_links_badges_check_boxes_and_a_menu_bar_leave_a_table_clean():
    run(DATA / "screens" / "badges.png")
    assert (
        "\n\n| Job | Status | Started | Took |\n| --- | --- | --- | --- |\n"
        "| [ ] job_1011 | Passed | 2026-01-11 01:10 | 1m 11s |\n" in only_row()["ocr_text"]
    )


def test_dark_blue_on_a_dark_terminal_is_read():
    image = drawn("build_cache_2041", paper="#14171c", ink="#0000ee")
    assert read(image)["ocr_text"] == "build_cache_2041"


def test_labels_stay_with_their_values():
    run([SAMPLES / "screens" / "chart.png", SAMPLES / "screens" / "form.png"], secrets="warn")
    chart, form = (row["ocr_text"].splitlines() for row in table())
    assert {"Error rate: 3.2%", "Wed 412"} <= set(chart)
    assert "Signing key: whk_7f3a91c2e0" in form


def test_a_paragraph_beside_a_sidebar_stays_whole():
    lines = [
        "The export stopped because the disk",
        "was full, and it will start again as",
        "soon as there is room for it.",
    ]
    menu = [(20, 30 + 52 * n, word) for n, word in enumerate(["Home", "Orders", "Reports", "Help"])]
    prose = [(260, 30 + 30 * n, line) for n, line in enumerate(lines)]
    text = read(drawn(*menu, *prose, size=(700, 260)))["ocr_text"]
    assert " ".join(lines) in text


def test_a_value_set_slightly_higher_follows_its_label():
    image = drawn(
        (20, 45, "Error rate"), (300, 40, "3.2%"), (20, 95, "Latency"), (300, 90, "41 ms")
    )
    assert re.fullmatch("Error rate:? +3.2%\n+Latency:? +41 ms", read(image)["ocr_text"])


def test_a_dark_pane_in_a_light_page_is_read():
    image = drawn("Output of the last build", size=(640, 240))
    pen = ImageDraw.Draw(image)
    pen.rectangle((10, 90, 630, 220), "#101418")
    pen.text((30, 130), "exit code 137", "#cfe3cf", ImageFont.load_default(22))
    assert read(image)["ocr_text"].split("\n\n") == ["Output of the last build", "exit code 137"]


def test_small_labels_on_a_huge_page_are_found():
    labels = [(60 + 1200 * n, 100 + 650 * n, f"Sensor {4400 + n} offline") for n in range(5)]
    text = read(drawn(*labels, size=(5120, 2880), font_size=12))["ocr_text"]
    assert [line for line in text.splitlines() if line] == [label for _, _, label in labels]


@pytest.mark.parametrize("angle", [4, -11, 90, 180, 270])
def test_a_turned_page_is_read_upright(angle):
    lines = [
        "The parcel left the depot on Monday",
        "Its reference is E_PARCEL_5521",
        "Please keep this note for your records",
    ]
    image = drawn(*lines, size=(560, 200)).rotate(angle, 3, expand=True, fillcolor="white")
    assert read(image)["ocr_text"].split() == " ".join(lines).split()


def test_other_latin_languages_keep_their_spaces_and_accents():
    run(DATA / "scripts" / "german-italian.png")
    assert (
        only_row()["ocr_text"].split()
        == "Die Datei konnte nicht geöffnet werden. Prüfen Sie die Größe. "
        "La città non è più disponibile per la consegna.".split()
    )


@pytest.mark.parametrize(
    "script", ["russian", "greek", "arabic", "hebrew", "thai", "hindi", "korean"]
)
def test_a_script_that_the_model_lacks_is_flagged_not_stored_as_junk(script):
    run(DATA / "scripts" / f"{script}.png")
    row = only_row()
    assert any(warning.startswith("unreadable_script") for warning in row["warnings"])
    assert (row["status"], row["ocr_text"]) == ("partial", "Code E_DISK_4410")


def test_an_image_wholly_in_another_script_is_not_empty_in_silence():
    run(DATA / "scripts" / "russian-only.png")
    assert not only_row()["ocr_text"]
    assert only_row()["warnings"][0].startswith("unreadable_script")


def test_a_missing_language_model_is_refused_with_its_install_command():
    done = cli(DATA / "scripts" / "korean.png", "--ocr-languages", "ko", env={"PATH": ""})
    assert done.returncode == 2
    assert "apt-get install tesseract-ocr tesseract-ocr-kor" in done.stderr


@pytest.mark.parametrize(
    "line", ["Set the userID on macOS", "Use iOS or getURL", "yes | no I think"]
)
def test_odd_but_real_words_are_kept(line):
    row = read(drawn(line, "The eBay userID is in macOS"))
    assert (row["status"], row["ocr_text"].split()[: len(line.split())]) == ("ok", line.split())


def test_red_on_an_equally_bright_green_is_read():
    assert (
        read(drawn("Disk 4410 is full", paper="#009600", ink="#ff2828"))["ocr_text"]
        == "Disk 4410 is full"
    )


@in_every_face
def test_buttons_that_touch_are_not_one_word(face):
    image = drawn((32, 60, "Cancel"), (135, 60, "OK"), face=face)
    for left, right in (25, 115), (117, 185):
        ImageDraw.Draw(image).rectangle((left, 50, right, 96), outline="grey")
    assert read(image)["ocr_text"].split() == ["Cancel", "OK"]


@pytest.mark.parametrize("face", FACES[:4])
@pytest.mark.parametrize("scale", [0.9, 1, 1.25])
@pytest.mark.parametrize(("paper", "ink"), [("white", "black"), ("#20242c", "#d8dee9")])
def test_a_table_is_the_same_in_any_size_theme_and_face(scale, paper, ink, face):
    rows = ("Host", "Region", "Load"), ("db-2", "Frankfurt", "71%"), ("web-14", "Ohio", "8%")
    cells = [(30 + 190 * x, 24 + 36 * y, rows[y][x]) for y in range(3) for x in range(3)]
    page = drawn(*cells, paper=paper, ink=ink, font_size=16, face=face)
    page = page.resize([round(side * scale) for side in page.size], Image.Resampling.LANCZOS)
    lines = read(page)["ocr_text"].splitlines()
    assert [line for line in lines if "---" not in line] == [f"| {' | '.join(r)} |" for r in rows]


@pytest.mark.parametrize(("dash", "width"), [(8, 2), (12, 3), (14, 4)])
def test_a_dashed_frame_is_no_text(dash, width):
    page = drawn((120, 90, "Primary"), (120, 250, "Replica"), size=(420, 420), font_size=36)
    for along, side in product(range(30, 380, 2 * dash), (30, 390)):
        ImageDraw.Draw(page).line((side, along, side, along + dash), "black", width)
        ImageDraw.Draw(page).line((along, side, along + dash, side), "black", width)
    assert read(page)["ocr_text"].split() == ["Primary", "Replica"]


def test_a_sideways_tab_is_not_the_title():
    fields = (20, 90, "Workers run every night"), (20, 140, "Untagged files are deleted")
    page = drawn(*fields, (20, 190, "Last run on Monday"), size=(640, 300), font_size=16)
    page.paste(drawn((20, 10, "Clean Up"), size=(300, 60), font_size=28))
    page.paste(drawn((4, 4, "EVENT LOG"), size=(110, 26), font_size=15).rotate(90, 0, 1), (606, 20))
    assert read(page)["title"] == "Clean Up"


@pytest.mark.parametrize("line", ["a Filter is applied", "Size M or W", "Press Q to quit"])
@in_every_face
def test_a_lone_letter_that_is_text_is_not_taken_for_an_icon(line, face):
    assert read(drawn(line, font_size=16, face=face))["ocr_text"] == line


def test_a_line_of_lone_signs_is_kept_even_if_its_narrow_spaces_are_not():
    assert read(drawn("x + 1 > y", font_size=16))["ocr_text"].replace(" ", "") == "x+1>y"


def test_a_link_whose_underline_takes_in_a_space_gets_no_underscore():
    line, font = "If you have an account, sign in to use it here.", ImageFont.load_default(16)
    start, stop = (20 + font.getlength(line[: line.index(word)]) for word in ("sign", "to use"))
    ImageDraw.Draw(image := drawn((20, 20, line), font_size=16)).line(
        (start, 38, stop, 38), "black"
    )
    assert read(image)["ocr_text"] == line


def test_the_title_may_stand_in_the_middle_of_a_bar_of_buttons():
    left = (640 - ImageFont.load_default(22).getlength("Edit alarm type")) / 2
    bar = (20, 10, "Back"), (left, 10, "Edit alarm type"), (560, 10, "Done")
    page = drawn(*bar, (20, 120, "Name of the alarm"), (20, 190, "Sound"), size=(640, 420))
    assert read(page)["title"] == "Edit alarm type"


def test_a_dialog_in_front_of_a_dimmed_page_gives_the_title():
    rows = [(30, 110 + 40 * n, f"Invoice 204{n} is due on Friday") for n in range(9)]
    page = drawn(*rows, size=(900, 520), font_size=15)
    page.paste(drawn((30, 20, "Invoices"), size=(300, 70), font_size=26, face=BOLD))
    dialog = drawn(
        (24, 70, "This cannot be undone."), (330, 140, "Cancel"), size=(420, 190), font_size=15
    )
    dialog.paste(drawn((24, 18, "Delete invoice"), size=(300, 56), font_size=20, face=BOLD))
    page = page.point(lambda shade: shade // 2)
    page.paste(dialog, (270, 150))
    assert read(page)["title"] == "Delete invoice"


def headed(*heading, width=640):
    rows = [(20, 150 + 30 * n, f"Backups of volume {n + 1} run every night") for n in range(5)]
    page = drawn(*rows, size=(width, 320), font_size=14)
    lines = [(20, 14 + 30 * n, line) for n, line in enumerate(heading)]
    page.paste(drawn(*lines, size=(width, 120), font_size=24, face=BOLD))
    return page


def test_a_wrapped_title_keeps_every_line():
    lines = "Do you want to remove", "all of the selected users", "from this workspace?"
    assert read(headed(*lines))["title"] == " ".join(lines)


@pytest.mark.parametrize(
    ("heading", "part"),
    [
        (["Payment failed for card 4111 1111 1111", "1111 on Monday"], "4111 1111"),
        ([f"{'Administrators ' * 5}ghp_R8x2KmQ7vT4nB9wZ3cD6fH5jL2pS8aU4eY7t"], "R8x2KmQ7"),
    ],
)
def test_no_part_of_a_secret_stays_in_a_title_that_is_masked_later(heading, part):
    headed(*heading, width=1600).save("shot.png")
    run("shot.png", secrets="warn")
    assert part in only_row()["ocr_text"]
    run("shot.png", secrets="mask")
    assert part not in json.dumps([only_row(), table("chunks")])


def test_an_error_is_quoted_from_a_skewed_page():
    page = headed("Nightly backups")
    page.paste(
        drawn((20, 4, "The upload of the archive failed at noon."), size=(640, 30), font_size=14),
        (0, 110),
    )
    row = read(page.rotate(5, Image.Resampling.BICUBIC, True, fillcolor="white"))
    assert '"The upload of the archive failed at noon."' in row["description"]


def test_the_bars_of_a_group_are_written_from_the_top_down():
    groups = {"Sports": (70, 55), "Business": (55, 42), "Science": (51, 37), "Weather": (44, 62)}
    page = drawn(size=(520, 300))
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(14)
    for row, (name, values) in enumerate(groups.items()):
        top = 30 + 62 * row
        pen.text((110, top + 20), name, "black", font, anchor="rm")
        for place, (value, colour) in enumerate(zip(values, ["navy", "orange"], strict=True)):
            y, right = top + 20 * place, 120 + 4 * value
            pen.rectangle((120, y, right, y + 19), colour)
            pen.text((right + 6, y + 10), str(value), "black", font, anchor="lm")
    lines = [f"{name} {first} {second}" for name, (first, second) in groups.items()]
    assert list(filter(None, read(page)["ocr_text"].splitlines())) == lines
