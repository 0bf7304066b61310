"""Layout, controls and sifting: the real link model, given known texts and marks."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from PIL import Image, ImageDraw

from describe_batch.document.description import description_of
from describe_batch.document.model import text_of
from describe_batch.reader.lines import PageText
from describe_batch.reader.networks import Networks
from describe_batch.reader.shapes import Box, Mark, Span, Token
from describe_batch.reader.transcript import transcribe
from helpers import BOLD, font_of

SIZE = 640, 360
networks = cache(Networks)


class Page:
    def __init__(self):
        self.image, self.spans, self.marks = Image.new("RGB", SIZE, "white"), [], []
        self.pen = ImageDraw.Draw(self.image)

    def text(self, x, y, text, size=14, face=None, **doubts):
        """`y` is its baseline."""
        font = font_of(size, face)
        self.pen.text((x, y), text, "black", font, "ls")
        box = Box(x, y - 0.7 * size, x + font.getlength(text), y)
        edges = {
            m[0]: [x + font.getlength(text[:n]) for n in m.span()]
            for m in re.finditer(r"\S+", text)
        }
        tokens = (
            Token(word, replace(box, left=a, right=b), **doubts) for word, (a, b) in edges.items()
        )
        self.spans.append(Span(box, tuple(tokens)))
        return self

    def table(self, *rows):
        for line, row in enumerate(rows):
            self.pen.line((10, 52 + 34 * line, 500, 52 + 34 * line), "#bbb")
            for column, text in enumerate(row):
                self.text(20 + 160 * column, 40 + 34 * line, text)
        return self

    def mark(self, kind, x, y, certainty=1):
        box = Box(x, y - 12, x + 14, y + 2)
        self.pen.rectangle(box.edges, "#27c" if kind == "on" else None, "#555")
        self.marks.append(Mark(kind, box, certainty))
        return self

    def reading(self):
        page = PageText(self.spans, self.marks, np.asarray(self.image), SIZE)
        return transcribe([(1, page)], networks())

    def written(self):
        return text_of(self.reading().pages)


def test_a_ruled_grid_is_a_table_under_its_heads():
    rows = ["Type", "Requests", "Rate"], ["GET", "445", "19.2"], ["PUT", "444", "19.3"]
    assert Page().table(*rows, ["POST", "12", "0.4"]).written().splitlines()[:3] == [
        "| Type | Requests | Rate |",
        "| --- | --- | --- |",
        "| GET | 445 | 19.2 |",
    ]


def test_bold_print_makes_a_heading_of_a_line_and_a_label_of_a_word():
    page = Page().text(20, 30, "Delivery details", 16, BOLD)
    for line, (label, value) in enumerate([("Carrier", "Northwind Freight"), ("Route", "By sea")]):
        page.text(20, 80 + 60 * line, label, face=BOLD).text(20, 100 + 60 * line, value)
    heading, *rest = page.reading().pages[0].blocks
    assert (heading.kind, heading.text) == ("heading", "Delivery details")
    assert [block.text for block in rest] == ["Carrier: Northwind Freight", "Route: By sea"]


def test_tabs_are_no_pair():
    page = Page().text(20, 30, "Authentication").text(150, 30, "Security")
    written = page.text(240, 30, "System Settings").written()
    assert written.split() == ["Authentication", "Security", "System", "Settings"]


def test_tiles_keep_their_values():
    page = Page()
    for x, label, value in (20, "Uptime", "43 min"), (230, "Peers", "12"), (440, "Errors", "3"):
        page.pen.rectangle((x - 10, 10, x + 180, 100), "#eef", "#ccd")
        page.text(x, 35, label).text(x, 80, value, 30)
    assert page.written().splitlines() == ["Uptime: 43 min", "Peers: 12", "Errors: 3"]


def test_stacked_bars_give_each_category_its_values_from_the_bottom_up():
    page = Page()
    for x, year, lower in (100, "2015", 30), (200, "2020", 45), (300, "2030", 70):
        page.pen.rectangle((x, 300 - 2 * lower, x + 60, 300), "#8bd")
        page.pen.rectangle((x, 100, x + 60, 299 - 2 * lower), "#eb6")
        page.text(x + 14, 320, year).text(x + 22, 305 - lower, str(lower))
        page.text(x + 22, 205 - lower, str(100 - lower))
    found = page.reading()
    assert text_of(found.pages) == "2015 30 70\n2020 45 55\n2030 70 30"
    assert description_of(found) == "A chart."  # no range, which would mix two series


def test_a_control_is_written_before_its_label_wherever_it_stands():
    page = Page().mark("off", 20, 30).text(42, 30, "Send a summary")
    page.text(20, 110, "Email").mark("on", 62, 110).text(130, 110, "Phone").mark("off", 178, 110)
    written = page.text(20, 190, "Dark mode").mark("on", 400, 190).written()
    for control in "[ ] Send a summary", "[x] Email", "[ ] Phone", "[x] Dark mode":
        assert control in written


def test_options_that_stand_as_close_as_wrapped_lines_keep_their_own_controls():
    page = Page().text(10, 40, "On error", 12)
    for line, label in enumerate(["keep original", "set to blank", "store error"]):
        page.mark("off" if line else "on", 150, 40 + 16 * line).text(170, 40 + 16 * line, label, 12)
    wanted = "[x] keep original", "[ ] set to blank", "[ ] store error"
    assert all(option in page.written() for option in wanted)


def test_a_control_that_may_be_on_is_written_only_beside_a_sure_one():
    page = Page().mark("on", 20, 40, 0.6).text(44, 40, "Every day")
    assert page.written() == "Every day"
    page.mark("off", 20, 66).text(44, 66, "Every week")
    assert page.written() == "[x] Every day\n[ ] Every week"


def test_a_control_that_is_not_sure_is_not_written():
    assert Page().mark("off", 20, 30, 0.5).text(42, 30, "Replications").written() == "Replications"


def test_a_row_of_boxes_under_heads_stays_in_its_cells():
    page = Page().table(["Role", "Read", "Write"], ["Admin"], ["Guest"])
    page.mark("on", 180, 74).mark("on", 340, 74).mark("on", 180, 108).mark("off", 340, 108)
    assert page.written().endswith("| Admin | [x] | [x] |\n| Guest | [x] | [ ] |")


@pytest.mark.parametrize(("first", "is_data"), [("tick", True), ("cross", False)])
def test_crosses_are_data_only_among_ticks(first, is_data):
    page = Page().table(["Feature", "Plan", "Included"], ["Export", "Team"], ["Audit log", "Pro"])
    assert ("✗" in page.mark(first, 340, 74).mark("cross", 340, 108).written()) == is_data


def test_a_doubted_word_is_listed_and_warned_of():
    found = Page().text(20, 30, "Order").text(20, 90, "A7O4", doubt=0.8).reading()
    assert [str(warning) for warning in found.warnings] == ["doubtful_text: A7O4"]


def test_one_stray_sign_is_not_taken_for_another_script():
    page = Page().text(20, 30, "Settings").text(20, 90, "Qo", foreign=0.95)
    assert not page.reading().is_incomplete


def test_the_description_of_one_series_names_its_lowest_and_highest_value():
    page = Page()
    for x, year, value in (100, "2015", 30), (200, "2020", 45), (300, "2030", 70):
        page.pen.rectangle((x, 300 - 2 * value, x + 60, 300), "#8bd")
        page.text(x + 14, 320, year).text(x + 22, 285 - 2 * value, str(value))
    assert "from 30 (2015) to 70 (2030)" in description_of(page.reading())


def test_the_description_quotes_no_row_of_buttons_and_no_word_that_may_be_wrong():
    page = Page().text(10, 40, "Please enter the name of this netuork.", doubt=0.3)
    page.text(10, 140, "Choose where the files are kept...")
    page.text(10, 240, "The name may have up to forty letters.")
    quotes = re.findall(r'reads "(.*?)"', description_of(page.reading()))
    assert quotes == ["The name may have up to forty letters."]


def test_a_lone_sign_is_left_out_as_an_icon_but_stays_in_a_text():
    page = Page().text(20, 40, "Retry failed jobs").text(150, 40, "?").text(20, 90, "Load > 80 ?")
    assert page.written().split("\n\n") == ["Retry failed jobs", "Load > 80 ?"]
