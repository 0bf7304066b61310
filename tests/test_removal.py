"""Only a source that was read to its end deletes anything."""

import os
import shutil
from pathlib import Path

import pytest

import describe_batch
from describe_batch import SetupError
from helpers import chunks_by_id, describe, many, python, save, table
from provider import Say


def sources():
    return [row["source"] for row in table()]


def lose_the_link():
    os.rename("mount", "away")


def leave_the_mount_point_empty():
    os.rename("mount", "away")
    os.mkdir("mount")
    Path("mount/.gitkeep").touch()


@pytest.mark.parametrize("given", ["in", "in/**/*.png"])
@pytest.mark.parametrize("lose", [lose_the_link, leave_the_mount_point_empty])
@pytest.mark.parametrize("prune", [False, True])
def test_a_lost_mount_keeps_its_rows(provider, given, lose, prune):
    many(2)
    many(2, "mount/deep", start=2)
    os.symlink("../mount", "in/shared")
    describe(provider, given)
    lose()
    os.remove("in/00000.png")
    summary = describe(provider, given, prune=prune)
    assert (summary.removed, len(table("chunks")), "shared" in summary.notes[0]) == (1, 3, True)
    os.remove("in/shared")
    assert describe(provider, given).removed == 2


def test_a_folder_emptied_by_hand_loses_its_rows(provider):
    many(1)
    describe(provider, os.path.dirname(many(1, "in/old", start=1)))
    os.remove("in/old/00001.png")
    assert (describe(provider).notes, sources()) == ([], ["in/00000.png"])


def test_a_link_to_an_image_on_a_lost_mount_keeps_its_chunk(provider):
    many(1)
    os.symlink(Path(many(1, "mount", start=1), "00001.png").absolute(), "in/linked.png")
    describe(provider)
    before = chunks_by_id()
    lose_the_link()
    describe(provider)
    assert chunks_by_id() == before


@pytest.mark.parametrize("mode", [0o444, 0o000])
@pytest.mark.parametrize("given", ["in", "in/**/*.png"])
def test_a_folder_that_cannot_be_entered_keeps_its_rows(provider, given, mode):
    many(1)
    many(1, "in/locked/deep", start=1)
    describe(provider, given)
    before = table()
    os.chmod("in/locked", mode)
    script = """
        import ctypes, os, sys
        from describe_batch.cli import main

        if not os.geteuid():  # root passes every permission until it gives up its capabilities
            ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)())
        main(sys.argv[1:])
    """
    done = python(script, given, "-o", "out", "--mode", "describe", *provider.flags())
    os.chmod("in/locked", 0o755)
    assert (done.returncode, "locked cannot be read" in done.stdout) == (0, True)
    assert table() == before


ROWS = [f"in/{n:05}.png,T-{n},About ticket number {n}" for n in range(4)]


@pytest.mark.parametrize("ending", ["\n", ""])
@pytest.mark.parametrize("kept", [2, 8, 11, 12, 15, 17, 25])
def test_a_manifest_cut_short_keeps_its_rows(provider, ending, kept):
    many(4)
    Path("m.csv").write_text("\n".join(["path,id,context", *ROWS]) + ending)
    describe(provider, "m.csv")
    before = table(), chunks_by_id()
    Path("m.csv").write_text("\n".join(["path,id,context", ROWS[0], ROWS[1][:kept]]))
    summary = describe(provider, "m.csv", prune=True)
    assert (summary.calls, "middle of a line" in summary.notes[0]) == (0, True)
    assert (table(), chunks_by_id()) == before


def test_a_manifest_cut_in_its_last_row_keeps_that_row(provider):
    Path("m.csv").write_text(text := f"id,path\na,{many(2)}/00000.png\nb,in/00001.png\n")
    describe(provider, "m.csv")
    Path("m.csv").write_text(text[:-6])
    assert (describe(provider, "m.csv").exit_code, len(table("chunks"))) == (0, 2)


def test_one_bad_byte_does_not_change_every_accent(provider):
    rows = f"path,context\n{many(2)}/00000.png,Größe\nin/00001.png,Tür\n"
    Path("m.csv").write_text(rows, "utf-8")
    describe(provider, "m.csv")
    Path("m.csv").write_bytes(rows.encode().replace("ü".encode(), "ü".encode("cp1252")))
    assert describe(provider, "m.csv").calls == 0


@pytest.mark.parametrize("ending", ["\n", ""])
@pytest.mark.parametrize("rows", [ROWS[:2], ROWS[1:], [ROWS[0], "in/00004.png,T-4,New"]])
def test_rows_taken_out_of_a_whole_manifest_go(provider, ending, rows):
    many(5)
    for listed in ROWS, rows:
        Path("m.csv").write_text("\n".join(["path,id,context", *listed]) + ending)
        summary = describe(provider, "m.csv")
    assert (summary.notes, len(table("chunks"))) == ([], len(rows))


def test_a_manifest_that_is_rewritten_during_the_run_deletes_nothing(provider):
    many(1)
    rows = [f"in/00000.png,{n},{'x' * 200}\n" for n in range(3000)]
    Path("m.csv").write_text("".join(["path,id,notes\n", *rows]))
    describe(provider, "m.csv")

    summary = describe_batch.run(
        "m.csv",
        "out",
        describe_batch.Settings(mode="describe", **provider.options()),
        on_progress=lambda _: os.truncate("m.csv", len("".join(["path,id,notes\n", *rows[:2000]]))),
    )
    assert (len(table()), "changed while it was read" in summary.notes[0]) == (3000, True)


@pytest.mark.parametrize("delimiter", ["\t", ","])
@pytest.mark.parametrize("later_mark", ["", ' 12"', ' a "b" c'])
def test_a_quotation_mark_that_is_never_closed_swallows_no_row(provider, delimiter, later_mark):
    notes = ["fine", '"opens', "plain", f"more{later_mark}", "last"]
    rows = [f"{many(5)}/{n:05}.png{delimiter}{note}\n" for n, note in enumerate(notes)]
    Path("m.txt").write_text("".join([f"path{delimiter}note\n", *rows[:2], "\n", *rows[2:]]))
    with pytest.raises(SetupError, match="line 3 has a quotation mark"):
        describe(provider, "m.txt")


def test_a_quoted_cell_of_several_lines_and_a_stray_mark_are_read(provider):
    many(2)
    Path("m.tsv").write_text('path\tnote\nin/00000.png\t"one\ntwo"\nin/00001.png\t12" wide\n')
    describe(provider, "m.tsv")
    assert [row["metadata"]["note"] for row in table()] == ["one\ntwo", '12" wide']


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "utf-8"])
def test_a_large_manifest_is_read_as_a_small_one_is(provider, encoding):
    many(1)
    rows = [f"in/00000.png,{n},{'x' * 20_000}\n" for n in range(600)]
    Path("m.csv").write_text(
        "".join(["path,id,notes\n", *rows, "in/00000.png,z,Zürich\n"]), encoding
    )
    assert describe(provider, "m.csv", secrets="warn").ok == 601
    assert table()[-1]["metadata"] == {"notes": "Zürich"}


@pytest.mark.parametrize("given", ["in", "in/**/*.png", "m.txt"])
def test_an_image_that_is_newly_excluded_leaves_the_index(provider, given):
    many(1)
    many(120, "in/private", start=1)
    Path("m.txt").write_text("".join(f"{path}\n" for path in sorted(Path("in").rglob("*.png"))))
    describe(provider, given)
    assert describe(provider, given, exclude=("private",)).removed == 120
    assert [chunk["metadata"]["source"] for chunk in table("chunks")] == ["in/00000.png"]


def test_a_lowered_limit_says_nothing_of_an_image_and_keeps_its_chunk(provider):
    provider.in_turn(Say())
    save("in/a.bmp", "Large")
    describe(provider)
    before = chunks_by_id()
    shutil.copytree("in", "checkout/in")
    describe(provider, "checkout/in", max_file_mb=0.001)
    assert (table()[0]["error_code"], chunks_by_id()) == ("too_large", before)
