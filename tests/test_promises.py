"""What each release offered keeps working, and what it stored opens whole and costs nothing."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import describe_batch
from helpers import DATA, chunks_by_id, followed, python, run, table
from surface import surface

FIXTURE = DATA / "format-1"
RECORDED = json.loads((FIXTURE / "recorded.json").read_text("utf-8"))
LAST_RUN = 5
SECOND = DATA / "format-2"
# CHANGELOG.md has the upgrade step for these.
NOW_NONE_UNLESS_GIVEN = re.compile(
    r"/(secrets|ocr_languages|(ocr_)?backend|timeout|max_(file_mb|frames))/default: .* 'None'"
)


def differences(released, today, path=""):
    if not isinstance(released, dict):
        return [f"{path}: {released!r} became {today!r}"] * (released != today)
    return [
        difference
        for name, value in released.items()
        if name != "module"
        for difference in (
            differences(value, today[name], f"{path}/{name}")
            if name in today
            else [f"{path}/{name} has gone"]
        )
    ]


def test_every_released_name_argument_flag_and_tool_is_still_there():
    today = surface()
    for fixture in FIXTURE, SECOND:
        changed = differences(json.loads((fixture / "surface.json").read_text("utf-8")), today)
        assert [change for change in changed if not NOW_NONE_UNLESS_GIVEN.search(change)] == []


@pytest.fixture
def released_folder():
    shutil.copytree(FIXTURE, ".", dirs_exist_ok=True)


def run_each_input(provider, **settings):
    settings["secrets"] = "warn"
    paid = provider.options() | settings
    return [
        run("local", **settings),
        run("paid", **paid),
        run("tickets.csv", ocr_backend="openai", **paid),
    ]


def indexed_words(output):
    chunks = table("chunks", output)
    return {(c["metadata"]["sha256"], word) for c in chunks for word in c["text"].split()}


def test_a_released_folder_is_read_as_it_stands(released_folder):
    status = describe_batch.status("out")
    assert (status.run, status.unused_answers) == (LAST_RUN, RECORDED["unused"])
    assert status.total_cost_usd == pytest.approx(RECORDED["total_cost_usd"])
    assert describe_batch.search("ERR_FORMAT_0001", "out")[0].source == "local/note copy.png"
    for since, changes in RECORDED["feed"].items():
        assert list(describe_batch.changes(int(since), "out")) == changes
    assert "paid/pages.tiff" in describe_batch.report("out").read_text("utf-8")


@pytest.mark.parametrize("tables_kept", [True, False])
def test_an_upgrade_bills_nobody_and_changes_no_row_and_chunks_once(
    released_folder, provider, tables_kept
):
    if not tables_kept:
        for path in Path("out").glob("*.*"):
            if path.name != "state.db":
                path.unlink()
    summaries = run_each_input(provider)
    assert provider.seen == []
    assert {summary.store_id for summary in summaries} == {RECORDED["feed"]["0"][0]["store_id"]}
    for name in "results", "failures":
        for released, row in zip(table(name, FIXTURE / "out"), table(name), strict=True):
            released.pop("stale", None)
            released.pop("note")
            assert differences(released, row) == []
    index = chunks_by_id(FIXTURE / "out")
    upgraded = followed(index, LAST_RUN)
    assert index == chunks_by_id() and indexed_words("out") >= indexed_words(FIXTURE / "out")
    run_each_input(provider)
    assert list(describe_batch.changes(upgraded, "out")) == []
    assert describe_batch.status("out").total_cost_usd == pytest.approx(RECORDED["total_cost_usd"])


def test_reading_a_released_folder_does_not_upgrade_it(released_folder):
    assert describe_batch.reading("local/table.png", "out")[0].blocks[0].kind == "table"
    assert Path("out/state.db").read_bytes() == (FIXTURE / "out" / "state.db").read_bytes()


def test_old_readings_are_stale_until_they_are_read_again_for_free(released_folder, provider):
    run_each_input(provider)
    stale = {row["id"] for row in table() if row["stale"]}
    assert stale == {row["id"] for row in table() if row["text"]}
    paid = [row["id"] for row in table() if row["backend"] == "openai" and row["description"]]
    stale &= {row["id"] for row in table() if row["ocr_backend"] == "local"}
    assert table("blocks") == []
    descriptions = [row["description"] for row in table() if row["backend"] == "openai"]

    run_each_input(provider, reread=True)
    assert (provider.seen, [row["id"] for row in table() if row["stale"]]) == ([], paid)
    assert descriptions == [row["description"] for row in table() if row["backend"] == "openai"]
    read = {block["sha256"] for block in table("blocks")}
    assert read == {row["sha256"] for row in table() if row["id"] in stale}
    assert read <= {c["metadata"]["sha256"] for c in table("chunks") if "box" in c["metadata"]}


def test_a_rename_changes_only_the_labels_of_an_upgraded_chunk(released_folder):
    upgraded = run("local", secrets="warn").run
    before = chunks_by_id()
    Path("local/table.png").rename("local/renamed.png")
    run("local", secrets="warn")
    changed = list(describe_batch.changes(upgraded, "out"))
    assert {change["metadata"]["source"] for change in changed} == {"local/renamed.png"}
    assert [change["text"] for change in changed] == [before[c["id"]]["text"] for c in changed]


@pytest.mark.chaos
def test_the_upgrade_survives_a_kill_at_any_point(released_folder, provider):
    script = """
        import os, shutil, sqlite3
        from pathlib import Path
        from describe_batch.store.file import writing

        def dying_after(steps, connect=sqlite3.connect):
            def step():
                steps.pop() if steps else os.kill(os.getpid(), 9)

            def connected(*arguments, **options):
                connection = connect(*arguments, **options)
                connection.set_trace_callback(lambda statement: step())
                connection.set_progress_handler(step, 400)
                return connection

            return connected

        for count in range(1000):
            shutil.copytree("out", folder := Path(f"killed-{count}"))
            if not os.fork():
                sqlite3.connect = dying_after([None] * count)
                with writing(folder):
                    pass
                os._exit(0)
            if not os.wait()[1]:
                break
    """
    assert python(script).stderr == ""
    formats = set()
    run("paid", secrets="warn", **provider.options())
    for folder in Path().glob("killed-*"):
        with closing(sqlite3.connect(folder / "state.db")) as state:
            formats.add(state.execute("PRAGMA user_version").fetchone()[0])
        assert run("paid", folder, secrets="warn", **provider.options()).calls == 0
        assert table("chunks", folder) == table("chunks")
    assert formats == {1, 2, 3}
