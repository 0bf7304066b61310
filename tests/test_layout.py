"""Layout, controls and sifting, given spans whose places are known."""

from dataclasses import replace

import pytest
from describe_batch.reader.controls import with_marks

from describe_batch.document.description import description_of
from describe_batch.document.model import text_of
from describe_batch.reader.lines import PageText
from describe_batch.reader.shapes import Box, Mark, Ruling, Span, Token
from describe_batch.reader.transcript import transcribe
from describe_batch.records import Answer
from describe_batch.store.bodies import decode_answer, encode_answer

SIZE = 800, 600


def span(x, y, text, size=10, doubt=0, foreign=0):
    box = Box(x, y, x + 0.7 * size * len(text), y + size)
    tokens = tuple(Token(word, box, doubt, 1, foreign) for word in text.split())
    return Span(box, box, text, tokens, stroke=1, foreign=foreign)


def grid(*rows, top=20, step=30):
    return [
        span(20 + 160 * column, top + step * line, text)
        for line, row in enumerate(rows)
        for column, text in enumerate(row)
        if text
    ]


def mark(kind, x, y):
    return Mark(kind, Box(x, y - 2, x + 14, y + 12), 0.99)


def reading(spans, marks=(), **ruling):
    return transcribe([(1, PageText(with_marks(spans, list(marks)), Ruling(**ruling), SIZE, SIZE))])


def text(*arguments, **ruling):
    return text_of(reading(*arguments, **ruling).pages)


def test_neighbours_are_no_pair_without_evidence():
    assert ":" not in text(grid(["GPU Utilization", "GPU Temperature"], ["Fan speed", "Power"]))


def test_labels_and_figures_are_pairs():
    assert text(grid(["Uptime", "43 min"], ["Peers", "12"])) == "Uptime: 43 min\nPeers: 12"


def test_scattered_figures_are_no_table():
    places = [
        (20, 20),
        (150, 25),
        (300, 16),
        (20, 60),
        (170, 55),
        (330, 66),
        (20, 100),
        (130, 105),
        (310, 95),
    ]
    assert "|" not in text([span(x, y, str(x + y)) for x, y in places])


def test_heads_above_a_framed_body_belong_to_its_table():
    body = grid(["GET", "445", "19.2"], ["PUT", "444", "19.3"], ["POST", "12", "0.4"], top=70)
    written = text(grid(["Type", "Requests", "Rate"]) + body, areas=(Box(5, 55, 500, 160),))
    assert written.startswith(
        "| Type | Requests | Rate |\n| --- | --- | --- |\n| GET | 445 | 19.2 |"
    )


def test_stacked_bars_give_each_category_its_values_from_the_bottom_up():
    fills, spans = [], []
    for x, year, lower in (100, "2015", 60), (200, "2030", 140):
        fills += [Box(x, 300 - lower, x + 60, 300), Box(x, 100, x + 60, 299 - lower)]
        spans += [
            span(x + 16, 310, year),
            span(x + 23, 280, str(lower // 2)),
            span(x + 23, 120, str(100 - lower // 2)),
        ]
    found = reading(spans, fills=tuple(fills))
    assert text_of(found.pages) == "2015 30 70\n2030 70 30"
    assert "from 30 (2015) to 70 (2030)" in description_of(found.pages)


def test_a_control_is_written_before_its_label_wherever_it_stands():
    spans = [span(40, 20, "Send a summary"), span(20, 80, "Dark mode")]
    written = text(spans, [mark("off", 20, 20), mark("on", 400, 80)])
    assert written.split("\n\n") == ["[ ] Send a summary", "[x] Dark mode"]


def test_a_switch_belongs_to_the_title_and_not_to_its_explanation():
    spans = [span(20, 20, "Use mobile data", 13), span(20, 42, "It may cost you money")]
    assert text(spans, [mark("on", 400, 38)]).startswith("[x] Use mobile data\n")


def test_a_row_of_boxes_under_heads_stays_in_its_cells():
    spans = grid(["Role", "Read", "Write"], ["Admin"], ["Guest"])
    marks = [mark("on", 180, 50), mark("on", 340, 50), mark("on", 180, 80), mark("off", 340, 80)]
    assert text(spans, marks).endswith("| Admin | [x] | [x] |\n| Guest | [x] | [ ] |")


@pytest.mark.parametrize(("first", "is_data"), [("tick", True), ("cross", False)])
def test_crosses_are_data_only_among_ticks(first, is_data):
    spans = grid(["Feature", "Included"], ["Export"], ["Audit log"])
    assert ("✗" in text(spans, [mark(first, 180, 50), mark("cross", 180, 80)])) == is_data


def test_a_doubted_word_is_listed_and_warned_of():
    found = reading([span(20, 20, "Order"), span(20, 80, "A7O4", doubt=0.8)])
    assert [str(warning) for warning in found.warnings] == ["doubtful_text: A7O4"]


def test_one_stray_sign_is_not_taken_for_another_script():
    found = reading([span(20, 20, "Settings"), span(20, 80, "Qo", foreign=0.95)])
    assert not found.is_incomplete


def test_code_whose_pieces_touch_can_be_stored_and_loaded():
    pieces = [span(20, 20, "total_amount_due"), span(132, 20, "= price * quantity")]
    found = reading([replace(piece, pitch=7) for piece in pieces])
    assert found.pages[0].blocks[0].kind == "code"
    assert decode_answer(*encode_answer(Answer(found.pages))).pages == found.pages
