"""State is never replaced by something worse, and the feed never misleads."""

import os
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import describe_batch
from describe_batch import SetupError
from helpers import (
    chunks_by_id,
    cli,
    describe,
    followed,
    many,
    run,
    signalled_at,
    table,
    tables_of,
)
from provider import Say

STATE = Path("out/state.db")


def overwrite_a_page_of_answers():
    with closing(sqlite3.connect(STATE)) as state:
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'answers'"
        (page,), (size,) = (
            state.execute(query).fetchone(),
            state.execute("PRAGMA page_size").fetchone(),
        )
    with STATE.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


DAMAGE = {
    "empty": lambda: STATE.write_bytes(b""),
    "halved": lambda: os.truncate(STATE, STATE.stat().st_size // 2),
    "one page": overwrite_a_page_of_answers,
    "missing": STATE.unlink,
    "older": lambda: shutil.copy("older.db", STATE),
    "another folder's": lambda: shutil.copy("other/state.db", STATE),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_worse_state_is_refused_until_it_is_accepted(provider, damage):
    describe(provider, many(1), output="other")
    describe(provider)
    shutil.copy(STATE, "older.db")
    store_id = describe(provider, many(3)).store_id
    DAMAGE[damage]()
    tables, calls = tables_of(), len(provider.seen)
    for settings in {}, {}, {"dry_run": True}:
        with pytest.raises(SetupError, match=r"Restore it from a copy.*--accept-state"):
            describe(provider, **settings)
    assert (tables_of(), len(provider.seen)) == (tables, calls)

    summary = describe(provider, accept_state=True)
    assert (summary.ok, summary.run, summary.store_id != store_id) == (3, 3, True)
    with pytest.raises(SetupError, match="--since 0"):
        followed({}, 2)
    followed(index := {}, 0)
    assert (index, describe(provider).calls) == (chunks_by_id(), 0)


def test_no_reader_takes_an_empty_state_for_a_new_one(provider):
    describe(provider, many(1))
    STATE.write_bytes(b"")
    for command in ["status"], ["changes", "--since", "0"], ["search", "retry"], ["report"]:
        done = cli(*command, "-o", "out")
        assert (done.returncode, "is empty" in done.stderr) == (2, True)
    assert STATE.read_bytes() == b""


def test_a_state_that_cost_nothing_may_be_removed_to_start_afresh():
    store_id = run(many(1)).store_id
    STATE.unlink()
    assert run().store_id != store_id


def test_a_missing_state_is_refused_even_if_the_last_run_was_free(provider):
    describe(provider, many(1))
    run(many(1, "more", start=1), mode="ocr")
    STATE.unlink()
    with pytest.raises(SetupError, match="is missing"):
        describe(provider)


def test_the_feed_refuses_a_state_older_than_the_tables(provider):
    describe(provider, many(1))
    shutil.copy(STATE, "older.db")
    describe(provider, many(2))
    shutil.copy("older.db", STATE)
    with pytest.raises(SetupError, match="older copy"):
        followed({}, 0)


@pytest.mark.parametrize("knows_it_by", ["this machine's memory", "its cursor"])
def test_an_index_is_told_when_a_whole_folder_was_restored(provider, monkeypatch, knows_it_by):
    describe(provider, many(1))
    shutil.copytree("out", "saved")
    describe(provider, many(1, start=1))
    since = followed({}, 0)
    if knows_it_by == "its cursor":
        since = describe_batch.status("out").cursor
        monkeypatch.setenv("DESCRIBE_BATCH_CACHE", "a-fresh-machine")
    shutil.rmtree("out")
    shutil.copytree("saved", "out")
    os.remove("in/00001.png")
    assert describe(provider, many(1, start=2)).run == 2
    followed({}, 0)
    with pytest.raises(SetupError, match="restored from an older copy"):
        followed({}, since)
    assert followed({}, 1) == 2


def test_a_slow_reader_and_a_run_do_not_wait_for_each_other(provider):
    describe(provider, many(3))
    feed = describe_batch.changes(0, "out")
    first = next(feed)
    with closing(sqlite3.connect(STATE, isolation_level=None)) as other_reader:
        other_reader.execute("BEGIN")
        other_reader.execute("SELECT * FROM chunks").fetchone()
        provider.script = lambda seen: Say(f"It follows {len(table('chunks'))} chunks.")
        assert describe(provider, many(2, start=3)).ok == 5
    assert [change["run"] for change in (first, *feed)] == [1, 1, 1]


@pytest.mark.parametrize(("number", "exit_code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_lets_the_export_finish(provider, number, exit_code):
    command = [many(3), "-o", "out", "--mode", "describe", *provider.flags()]
    assert signalled_at("open", r"results\.parquet", number, *command).returncode == exit_code
    assert ([row["status"] for row in table()], len(table("chunks"))) == (["ok"] * 3, 3)
    assert not list(Path("out").glob(".*.tmp"))


@pytest.mark.parametrize(
    ("event", "name"),
    [("open", r"\.chunks\.parquet"), ("os.rename", r"\.chunks\.jsonl"), ("os.rename", r"\.run\.")],
)
def test_after_a_kill_in_the_export_the_feed_equals_the_chunks(provider, event, name):
    describe(provider, many(2))
    since = followed(index := {}, 0)
    os.remove("in/00000.png")
    command = [many(1, start=2), "-o", "out", "--mode", "describe", *provider.flags()]
    assert signalled_at(event, name, signal.SIGKILL, *command).returncode == -9
    since = followed(index, since)
    assert index == chunks_by_id()
    assert {row["sha256"] for row in table()} == {c["metadata"]["sha256"] for c in index.values()}
    assert describe(provider).calls == 0
    followed(index, since)
    assert (index, list(Path("out").glob(".*.tmp"))) == (chunks_by_id(), [])
