"""Folders, globs, manifests and standard input."""

import json
import os
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from describe_batch import SetupError
from helpers import cli, describe, everything_stored, many, only_row, save, table


def sources():
    return [row["source"] for row in table()]


def test_a_walk_takes_images_in_order_and_counts_the_rest(provider):
    for name in (
        "b/shot.png",
        "a/shot.png",
        "b/shot.jpg",
        "a.b.PNG",
        ".hidden/x.png",
        "__MACOSX/x.png",
    ):
        save(f"in/{name}", name)
    shutil.copy("in/b/shot.jpg", "in/c.JFIF")
    for name in "._a.png", "notes.pdf", "a/more.pdf":
        Path("in", name).write_bytes(b"\0\5")
    os.symlink("..", "in/a/loop")
    summary = describe(provider)
    assert sources() == [
        "in/a/shot.png",
        "in/a.b.PNG",
        "in/b/shot.jpg",
        "in/b/shot.png",
        "in/c.JFIF",
    ]
    assert (summary.exit_code, summary.skipped, summary.duplicates) == (0, {".pdf": 2}, 1)
    assert table()[-1]["duplicate_of"] == "in/b/shot.jpg"


def test_our_own_report_is_not_an_input(provider):
    many(2)
    describe(provider, output="in/out")
    assert cli("report", "-o", "in/out").returncode == 0
    assert describe(provider, output="in/out").images == 2
    assert describe(provider, output="elsewhere").images == 2


def test_include_narrows_a_run_without_dropping_other_rows(provider):
    for name in "a.png", "b.jpg", "old/c.png":
        save(f"in/{name}", name)
    describe(provider, exclude=("old",), include=("*.png",))
    assert sources() == ["in/a.png"]
    describe(provider, include=("*.jpg",))
    assert sources() == ["in/a.png", "in/b.jpg"]


def test_a_glob_and_a_file_name_images_as_their_folder_does(provider, tmp_path):
    many(2, "in/deep")
    describe(provider, [f"{tmp_path}/in/**/*.png", tmp_path / "in/deep/00001.png"])
    assert sources() == ["in/deep/00000.png", "in/deep/00001.png"]
    assert str(tmp_path).encode() not in everything_stored()


def test_a_name_that_is_not_utf8_can_be_recovered(provider):
    save(os.fsdecode(b"in/caf\xe9.png"), "Menu")
    describe(provider)
    assert (
        pq.read_table("out/results.parquet")["source"].to_pylist()
        == sources()
        == [r"in/caf\xe9.png"]
    )


CLEAN = 'path,id,context,team\nin/00000.png,a,"Login, Zürich",web\nin/00001.png,b,,app\n'
RECORDS = [
    {"path": "in/00000.png", "id": "a", "context": "Login, Zürich", "team": "web"},
    {"path": "in/00001.png", "id": "b", "context": None, "team": "app"},
]
MANIFESTS = {
    "bom.csv": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "excel.csv": CLEAN.encode("cp1252"),
    "unicode.txt": CLEAN.replace(",", "\t").replace("\t Z", ", Z").encode("utf-16"),
    "titled.csv": (
        "Screens for March;;;\n\n" + CLEAN.replace(",", ";").replace("; Z", ", Z") + ";;;\n"
    ).encode(),
    "windows.csv": CLEAN.replace("path,id", "Path , ID").replace("in/", ".\\in\\").encode(),
    "column.csv": CLEAN.replace("path", "image_url").encode(),
    "powershell.csv": ("#TYPE System.IO.FileInfo\n" + CLEAN.replace("path", "FullName")).encode(),
    "commented.csv": (CLEAN + "# in/old.png,c,,web\n").encode(),
    "curly.csv": CLEAN.replace("in/00001.png", "“in/00001.png”").encode(),
    "list.json": json.dumps(RECORDS, indent=2).encode(),
    "wrapped.json": json.dumps({"images": RECORDS}).encode(),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)).encode(),
    "table.parquet": None,
}


@pytest.mark.parametrize("name", MANIFESTS)
def test_a_manifest_as_people_save_it_reads_like_a_clean_one(provider, name, monkeypatch):
    many(2, "lists/in")
    path = Path("lists", name)
    path.write_bytes(MANIFESTS[name]) if MANIFESTS[name] else pq.write_table(
        pa.Table.from_pylist(RECORDS), path
    )
    describe(provider, path)
    rows = [(row["id"], row["source"], row["status"], row["metadata"]) for row in table()]
    assert rows == [
        ("a", "in/00000.png", "ok", {"team": "web"}),
        ("b", "in/00001.png", "ok", {"team": "app"}),
    ]
    assert sum("<context>\nLogin, Zürich\n</context>" in seen.prompt for seen in provider.seen) == 1


def test_bad_rows_fail_alone(provider):
    many(1)
    Path("m.csv").write_text(
        "path,task\nin/gone.png,\n,ui\nin/00000.png,poetry\nin/00000.png,chart\n"
    )
    assert describe(provider, "m.csv").exit_code == 1
    assert [row["error_code"] for row in table()] == [
        "file_not_found",
        "invalid_row",
        "invalid_row",
        None,
    ]
    assert len({row["id"] for row in table()}) == 4
    assert "axes and units" in provider.seen[0].prompt


def test_standard_input_takes_a_list_or_an_image(provider):
    many(2)
    flags = ["-", "--mode", "describe", *provider.flags(), "-o"]
    assert cli(*flags, "out", stdin=b"# two\nin/00001.png\n\nin/00000.png\n").returncode == 0
    assert sources() == ["in/00001.png", "in/00000.png"]
    shutil.rmtree("out")
    assert cli(*flags, "out", stdin=Path("in/00000.png").read_bytes()).returncode == 0
    assert (only_row()["source"], only_row()["status"]) == ("stdin", "ok")


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ("missing", "no file or folder missing"),
        ("nothing", "no images in nothing/"),
        ("names.csv", "no column of images"),
        ("broken.jsonl", "line 2 is not JSON"),
        (["in", "other/in"], "both called in/"),
    ],
)
def test_a_wrong_input_is_refused_before_any_call(provider, inputs, message):
    many(1)
    many(1, "other/in", start=5)
    Path("nothing").mkdir()
    Path("names.csv").write_text("name,age\nAda,36\n")
    Path("broken.jsonl").write_text('{"path": "in/00000.png"}\n{"path": \n')
    with pytest.raises(SetupError, match=message):
        describe(provider, inputs)
    assert not provider.seen


@pytest.mark.parametrize("first_number", [1, 5])
def test_a_folder_with_the_name_of_an_earlier_one_is_refused(provider, first_number):
    describe(provider, many(2, "a/in"))
    with pytest.raises(SetupError, match="another input called in/"):
        describe(provider, many(2, "b/in", start=first_number))
    assert sources() == ["in/00000.png", "in/00001.png"]


def test_a_data_frames_float_ids_and_gaps_are_whole_numbers_and_empty(provider):
    import pyarrow.parquet

    gap = float("nan")
    columns = {
        "path": [f"{many(2)}/00000.png", "in/00001.png"],
        "id": [1041.0, gap],
        "context": [gap, gap],
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), "m.parquet")
    describe(provider, "m.parquet")
    assert [row["id"] for row in table()] == ["1041", "in/00001.png"]
    assert describe(provider, "in", output="other").calls == 2
    assert len({seen.prompt for seen in provider.seen}) == 1


def test_a_workbook_with_a_column_of_images_is_a_manifest(provider):
    import openpyxl

    book = openpyxl.Workbook()
    for row in ["Export"], [], ["Id", "Image", "Team"], [7, f"{many(1)}/00000.png", "Billing"], []:
        book.active.append(row)
    book.save("m.xlsx")
    describe(provider, "m.xlsx")
    assert [(row["id"], row["metadata"]) for row in table()] == [("7", {"Team": "Billing"})]
