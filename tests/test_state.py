"""Dedupe, reruns, and what survives when a run is killed."""

import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from random import Random

import duckdb
import pandas
import pyarrow.parquet as pq
import pytest

from describe_batch import SetupError
from helpers import DATA, cli, describe, many, only_row, run, save, start, table, wait_until
from provider import RESET, STALL, Say, error


def test_reruns_renames_copies_and_checkouts_redo_nothing(provider):
    many(3)
    describe(provider)
    os.rename("in/00000.png", "in/renamed.png")
    shutil.copy("in/00001.png", "in/copy.png")
    summary = describe(provider, price_in=1, price_out=1)
    assert (summary.calls, summary.duplicates, summary.reused, summary.removed) == (0, 1, 3, 1)
    assert sum(row["input_tokens"] for row in table()) == 3000
    before = table()
    shutil.copytree("in", "checkout/in")
    assert describe(provider, "checkout/in").calls == 0
    assert table() == before
    save("in/00002.png", "Edited")
    assert describe(provider).calls == 1


def test_an_unchanged_rerun_opens_no_image_loads_no_model_and_rewrites_no_table():
    save("in/a.png", "Disk full")
    time.sleep(0.05)
    run()
    tables = [*Path("out").glob("*.jsonl"), *Path("out").glob("*.parquet")]
    written = [path.stat().st_mtime_ns for path in tables]
    watch = (
        "import sys, describe_batch\n"
        "sys.addaudithook(lambda event, args: "
        "event == 'open' and str(args[0]).endswith('a.png') and print('opened'))\n"
        "print(describe_batch.run('in', 'out').reused, "
        "{'onnxruntime', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", watch], text=True) == "1 set()\n"
    assert [path.stat().st_mtime_ns for path in tables] == written


def test_an_edit_that_keeps_size_and_mtime_is_noticed(provider):
    path = save("in/a.bmp", "Code 1111")
    time.sleep(0.05)
    describe(provider)
    status = path.stat()
    os.utime(save(path, "Code 2222"), ns=(status.st_atime_ns, status.st_mtime_ns))
    assert describe(provider).calls == 1


def test_every_file_is_rebuilt_from_the_state_alone(provider):
    many(3)
    describe(provider)
    Path("moved").mkdir()
    shutil.copy("out/state.db", "moved")
    assert not list(Path("out").glob("state.db-*"))
    assert describe(provider, output="moved").calls == 0
    for name in "results.jsonl", "chunks.jsonl", "results.parquet":
        assert Path("moved", name).read_bytes() == Path("out", name).read_bytes()


def test_rows_of_other_inputs_stay_until_pruned(provider):
    describe(provider, many(2))
    assert describe(provider, many(1, "more", start=2)).other_rows == 2
    assert len(table()) == 3
    describe(provider, "more", prune=True)
    assert only_row()["source"] == "more/00002.png"


def test_a_mass_disappearance_stops_the_run(provider):
    many(130)
    describe(provider)
    for path in sorted(Path("in").iterdir())[5:]:
        path.unlink()
    summary = describe(provider)
    assert (summary.exit_code, len(table()), len(table("chunks"))) == (2, 130, 130)
    assert "--prune" in summary.message
    assert describe(provider, prune=True).removed == 125


def test_parquet_has_one_schema_with_rows_and_without(provider):
    describe(provider, many(1), output="clean")
    Path("in/bad.png").write_text("no")
    describe(provider)
    for name in "results", "failures", "chunks":
        assert pq.read_schema(f"clean/{name}.parquet") == pq.read_schema(f"out/{name}.parquet")
        assert list(pandas.read_parquet(f"clean/{name}.parquet")) == list(table(name)[0])
    assert duckdb.sql("SELECT count(note) FROM 'clean/failures.parquet'").fetchall() == [(0,)]


@pytest.mark.parametrize(("allowed", "exit_code"), [(0, 1), (1, 0), ("20%", 1), ("25%", 0)])
def test_max_failures_decides_the_exit_code(provider, allowed, exit_code):
    many(3)
    Path("in/bad.png").write_text("no")
    assert describe(provider, max_failures=allowed).exit_code == exit_code


@pytest.mark.parametrize(
    ("number", "exit_code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_a_killed_run_keeps_finished_work_and_resumes(provider, number, exit_code):
    many(12)
    provider.script = lambda seen: Say() if len(provider.seen) <= 5 else STALL
    command = ["in", "-o", "out", "--mode", "describe", "--concurrency", "2", *provider.flags()]
    process = start(*command)
    wait_until(lambda: len(provider.seen) == 7)
    second = cli(*command)
    assert (second.returncode, "Another run" in second.stderr) == (2, True)
    process.send_signal(number)
    assert process.wait(30) == exit_code
    if number != signal.SIGKILL:
        assert Counter(row["status"] for row in table()) == {"ok": 5, "pending": 7}
    provider.script = lambda seen: Say()
    assert cli(*command).returncode == 0
    assert ([row["status"] for row in table()], len(provider.seen)) == (["ok"] * 12, 14)


def test_local_ocr_is_interrupted_in_the_middle_of_a_page():
    Path("in").mkdir()
    shutil.copy(DATA / "awkward" / "very-tall.png", "in")
    process = start("in", "-o", "out")
    wait_until(
        lambda: (
            "onnxruntime" in Path(f"/proc/{process.pid}/maps").read_text()
            if sys.platform == "linux"
            else Path("out/state.db-wal").exists()
        )
    )
    process.terminate()
    assert (process.wait(60), only_row()["status"]) == (143, "pending")


@pytest.mark.chaos
def test_faults_and_three_kills_leave_one_row_each_and_little_paid_twice(provider):
    count, concurrency = int(os.environ.get("CHAOS_IMAGES", 300)), 16
    many(count)
    dice, paid = Random(7), Counter()
    faults = [error(429, headers={"retry-after-ms": 20}), error(500), error(503), RESET, STALL]

    def script(seen):
        if dice.random() < 0.3:
            return dice.choice(faults)
        paid[seen.sha256] += 1
        return Say(delay=0.01)

    provider.script = script
    command = [
        "in",
        "-o",
        "out",
        "--mode",
        "describe",
        "--timeout",
        "1",
        "--concurrency",
        concurrency,
        *provider.flags(),
    ]
    for kill in 1, 2, 3:
        process = start(*command)
        wait_until(lambda kill=kill: len(paid) >= kill * count / 5)
        process.kill()
        process.wait()
    assert any(cli(*command).returncode == 0 for _ in range(5))
    assert [(row["id"], row["status"]) for row in table()] == [
        (f"in/{n:05}.png", "ok") for n in range(count)
    ]
    assert paid.total() - count <= 3 * concurrency


def test_a_full_disk_tears_nothing(provider):
    command = ["in", "-o", "out", "--mode", "describe", *provider.flags()]
    many(3)
    cli(*command)
    many(60, start=3)
    limit = 150_000
    full = cli(
        *command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert (full.returncode, "Traceback" in full.stderr) == (2, False)
    assert len(table()) == pq.read_table("out/results.parquet").num_rows
    assert cli(*command).returncode == 0
    assert [row["status"] for row in table()] == ["ok"] * 63


def test_answers_of_an_older_revision_are_stale_until_refreshed(provider):
    describe(provider, many(1))
    with sqlite3.connect("out/state.db") as state:
        state.execute(
            "UPDATE answers SET revision = 'old', body = json_set(body, '$.revision', 'old')"
        )
        state.execute("UPDATE meta SET value = 'before the upgrade' WHERE name = 'exported'")
    state.close()
    assert (describe(provider).calls, only_row()["stale"], only_row()["status"]) == (0, True, "ok")
    assert (describe(provider, refresh=True).calls, only_row()["stale"]) == (1, False)
    assert describe(provider, refresh=True).calls == 0


@pytest.mark.parametrize(
    ("damage", "message"), [("newer", "newer describe-batch"), ("garbage", "Restore it")]
)
def test_a_state_that_cannot_be_used_is_refused_untouched(damage, message):
    many(1)
    Path("out").mkdir()
    if damage == "newer":
        sqlite3.connect("out/state.db").execute("PRAGMA user_version = 999").connection.close()
    else:
        Path("out/state.db").write_text("not a database" * 100)
    before = Path("out/state.db").read_bytes()
    with pytest.raises(SetupError, match=message):
        run()
    assert Path("out/state.db").read_bytes() == before
