"""Asking in one's own words, and correcting what was read."""

import json
import shutil
from pathlib import Path

import pytest

import describe_batch
from describe_batch import SetupError
from helpers import (
    chunks_by_id,
    cli,
    describe,
    drawn,
    everything_stored,
    followed,
    many,
    run,
    save,
    table,
)
from provider import Say

SAID = [
    "The printer jammed while printing labels at the café.",
    "Uploads fail with ERR_TOKEN_8843 after signing in.",
    "An error page about a token, error 8843, an err flag and a token error.",
    "添加执行器时请输入机器地址列表",
]


def first(question, ranked=True):
    return [Path(hit.source).stem for hit in describe_batch.search(question, "out", ranked=ranked)][
        :1
    ]


def test_questions_stems_accents_identifiers_and_chinese(provider):
    provider.in_turn(*map(Say, SAID))
    for number in range(4):
        describe(provider, many(1, start=number))
    assert first("why do printers jam in our cafe?") == ["00000"]
    assert first("what is the token error ERR_TOKEN_8843") == ["00001"]
    assert first("机器地址怎么分隔？") == ["00003"]
    assert first('"NEAR( * -') == first("zebra") == []
    plain = cli("search", "-o", "out", "why do printers jam")
    assert plain.stdout == "" and "--ranked" in plain.stderr and "00000.png" in plain.stderr


def test_names_context_and_metadata_are_searched_and_follow_edits(provider):
    many(2)
    for team in "logistics", "payroll":
        Path("list.csv").write_text(
            f"path,context,team\nin/00000.png,A slow kiosk,{team}\nin/00001.png,,\n"
        )
        describe(provider, "list.csv")
    assert first("kiosks") == first("payroll") == first("payroll", ranked=False) == ["00000"]
    assert first("00001") == ["00001"] and first("logistics") == []


def test_a_hit_has_the_page_and_passage_that_match():
    Path("in").mkdir()
    drawn("The first page greets you.").save(
        "in/a.tiff", save_all=True, append_images=[drawn("Refunds take five days.")]
    )
    run()
    (hit,) = json.loads(
        cli("search", "-o", "out", "--ranked", "--json", "how long is a refund").stdout
    )
    assert (hit["page"], hit["snippet"]) == (2, "Refunds take five days.")


def corrections(*rows):
    Path("fixes.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return {"corrections": "fixes.jsonl"}


def test_corrections_reach_every_view_and_go_with_their_rows():
    for name, text in {
        "a": "Return the Falcon to the Falconer.",
        "b": "Second.",
        "c": "Private.",
    }.items():
        save(f"in/{name}.png", text, "Ticket 4471 is open.")
    run()
    before, at = chunks_by_id(), followed(index := {}, 0)
    old_report = describe_batch.report("out")
    fixes = corrections(
        {"source": "in/a.png", "find": "Falcon", "replace": "Grey Heron"},
        {"sha256": table()[1]["sha256"], "description": "A note on walruses."},
        {"source": "in/c.png", "hide": True},
        {"source": "in/a.png", "find": "Eagle", "replace": "Owl"},
    )
    for more in {}, {"refresh": True}:
        assert "row 4 does not match" in " ".join(run(**fixes, **more).notes)
    assert not old_report.exists()
    a, b, c = table()
    assert a["ocr_text"].startswith("Return the Grey Heron to the Falconer.")
    assert (b["description"], c["text"], c["ocr_text"]) == ("A note on walruses.", None, None)
    assert a["corrected"] and b["corrected"] and c["corrected"]
    at = followed(index, at)
    views = json.dumps([index, table("blocks")]) + describe_batch.report("out").read_text()
    assert index == chunks_by_id() and "Private." not in views and "the Falcon to" not in views
    assert (first("herons"), first("walruses", False), first("private")) == (["a"], ["b"], [])
    words = describe_batch.reading("in/a.png", "out")[0].blocks[0].lines[0].words
    assert [word.text for word in words[2:4]] == ["Grey", "Heron"] and words[2].box
    assert "No longer hidden: in/c.png." in run(**corrections()).notes
    followed(index, at)
    assert index == before and not any(row["corrected"] for row in table())


def test_a_description_mends_a_refused_row(provider):
    provider.in_turn(Say(finish="refused"))
    assert describe(provider, many(1)).failed == 1
    summary = describe(
        provider, **corrections({"source": "in/00000.png", "description": "A zero."})
    )
    assert (summary.ok, summary.calls, table("chunks")[0]["text"]) == (1, 0, "A zero.")


@pytest.mark.parametrize(
    ("encoding", "mark"), [("utf-8-sig", ","), ("utf-16", "\t"), ("cp1252", ";")]
)
def test_a_file_as_a_spreadsheet_saves_it(provider, encoding, mark):
    rows = [
        ["Source", "Find", "Replace", "Hide"],
        ["in\\00000.png", "blue", "très bleu", "FALSE"],
        [""] * 4,
    ]
    Path("fixes.csv").write_bytes("".join(mark.join(row) + "\r\n" for row in rows).encode(encoding))
    describe(provider, many(1), corrections="fixes.csv")
    assert "a très bleu Retry" in table()[0]["description"]


@pytest.mark.parametrize(
    "row",
    [
        {"find": "a", "replace": "b"},
        {"source": "a", "find": "a"},
        {"source": "a"},
        {"source": "a", "description": "b", "hidden": True},
    ],
)
def test_a_row_that_is_not_understood_stops_the_run_first(row):
    with pytest.raises(SetupError, match="row 1 has"):
        run(many(1), **corrections(row))
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("find", "replace", "wanted"),
    [
        (".", "", "Took 10.3 s for 1,000 rows. Step 1 of 12 is ERR_T0KEN_88."),
        ("1", "2", "Took 10.3 s for 1,000 rows. Step 2 of 12 is ERR_T0KEN_88."),
        ("10", "11", "Took 10.3 s for 1,000 rows. Step 1 of 12 is ERR_T0KEN_88."),
        ("rows", "lines", "Took 10.3 s for 1,000 lines. Step 1 of 12 is ERR_T0KEN_88."),
        ("T0KEN", "TOKEN", "Took 10.3 s for 1,000 rows. Step 1 of 12 is ERR_TOKEN_88."),
    ],
)
def test_a_correction_changes_only_whole_words(provider, find, replace, wanted):
    provider.in_turn(Say("Took 10.3 s for 1,000 rows. Step 1 of 12 is ERR_T0KEN_88."))
    fix = {"source": "in/00000.png", "find": find, "replace": replace}
    describe(provider, many(1), **corrections(fix))
    assert table()[0]["description"] == wanted


def test_a_box_singles_out_one_place_and_the_last_fix_wins():
    save("in/a.png", "Gate 7 is open.", "Bay 7 is shut.")
    run()
    words = [
        w
        for b in describe_batch.reading("in/a.png", "out")[0].blocks
        for x in b.lines
        for w in x.words
    ]
    fix = {"source": "in/a.png", "find": "7"}
    second = {"page": 1, "box": [word.box for word in words if word.text == "7"][1]}
    run(
        **corrections(
            fix | {"replace": "8"}, fix | {"replace": "9"}, fix | second | {"replace": "1"}
        )
    )
    assert table()[0]["ocr_text"].split() == "Gate 9 is open. Bay 1 is shut.".split()


def test_a_hidden_image_is_never_sent_and_stays_hidden_without_the_flag_or_its_name(provider):
    save("in/b.png", "A private remark about walruses.")
    shutil.copy("in/b.png", "in/a copy.png")
    describe(provider, mode="both", **corrections({"source": "in/b.png", "hide": True}))
    Path("in/b.png").rename("in/renamed.png")
    summary = describe(provider, mode="both")
    assert (provider.seen, summary.empty) == ([], 2) and b"walruses" not in everything_stored()


def test_a_find_that_does_not_match_is_never_repeated():
    fixes = corrections({"source": "in/00000.png", "find": "hunter2000", "replace": "x"})
    done = cli(many(1), "-o", "out", "--corrections", fixes["corrections"], "--verbose")
    said = done.stdout + done.stderr + describe_batch.report("out").read_text()
    assert (
        "row 1 does not match" in said
        and "hunter2000" not in said + Path("out/run.json").read_text()
    )
