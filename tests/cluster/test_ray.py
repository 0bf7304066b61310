"""The Ray runner, on a real cluster of two nodes."""

import json
import os
import shutil
import signal
from collections import Counter
from pathlib import Path

import describe_batch
from helpers import DATA, SAMPLES, cli, everything_stored, many, start, table, wait_until
from provider import Say

RAY = ["--runner", "ray"]


def describing(provider, *more):
    return ["in", "-o", "out", "--mode", "describe", *provider.flags(), *more]


def test_the_rows_equal_the_local_runners(cluster, provider):
    shutil.copytree(SAMPLES / "screens", "in")
    for name in "cut-short.png", "three-pages.tiff", "blank.png":
        shutil.copy(DATA / "awkward" / name, "in")
    assert cli("in", "-o", "local", *provider.flags()).returncode == 1
    calls = len(provider.seen)
    assert cli("in", "-o", "ray", *provider.flags(), *RAY).returncode == 1
    assert len(provider.seen) == 2 * calls
    for name in "results", "failures", "chunks":
        assert table(name, "ray") == table(name, "local")


def test_without_an_address_it_starts_a_cluster_of_its_own():
    done = cli(SAMPLES / "screens" / "terminal-error.png", "-o", "out", *RAY)
    assert done.returncode == 0
    assert str(Path.home()) not in done.stderr
    assert "ERR_TOKEN_8843" in table()[0]["ocr_text"]


def test_a_killed_worker_and_then_a_killed_driver_lose_and_double_nothing(cluster, provider):
    many(120)
    provider.script = lambda seen: Say(delay=0.2)
    driver = start(*describing(provider, "--concurrency", "4", *RAY))
    wait_until(lambda: len(provider.seen) > 20)
    assert len(cluster.workers()) == 2
    os.kill(cluster.workers()[0], signal.SIGKILL)
    wait_until(lambda: len(provider.seen) > 70)
    driver.kill()
    driver.wait()
    assert cli(*describing(provider, "--concurrency", "4", *RAY)).returncode == 0
    assert Counter(row["status"] for row in table()) == {"ok": 120}
    assert len({row["id"] for row in table()}) == 120
    assert len(provider.seen) <= 120 + 2 * 4


def test_reading_goes_on_when_a_worker_is_killed(cluster):
    driver = start(many(150), "-o", "out", *RAY)
    wait_until(lambda: len(cluster.workers()) == 2 and Path("out/state.db-wal").exists())
    wait_until(lambda: Path("out/state.db-wal").stat().st_size > 1_000_000)
    os.kill(cluster.workers()[0], signal.SIGKILL)
    assert driver.wait(120) == 0
    assert [row["ocr_text"] for row in table()] == [str(number) for number in range(150)]


def test_limits_hold_for_the_whole_cluster_and_the_local_runner_resumes(cluster, provider):
    many(40)
    provider.script = lambda seen: Say(delay=0.2)
    money = ["--price-in", "10", "--price-out", "10", "--max-cost", "0.25"]
    assert cli(*describing(provider, "--concurrency", "3", *money, *RAY)).returncode == 3
    assert provider.most_in_flight == 3
    assert 0.15 < json.loads(Path("out/run.json").read_text())["cost_usd"] <= 0.25
    assert cli(*describing(provider)).returncode == 0
    assert len(provider.seen) == 40


def test_the_deadline_stops_the_cluster_with_an_export(cluster, provider):
    many(40)
    provider.script = lambda seen: Say(delay=1)
    done = cli(*describing(provider, "--concurrency", "1", "--deadline", "15s", *RAY))
    assert done.returncode == 3
    assert {row["status"] for row in table()} == {"ok", "pending"}


def test_keys_reach_the_workers_and_no_log(cluster, provider, bucket, monkeypatch):
    monkeypatch.setenv("MY_KEY", "model-key-that-must-stay-out-of-logs")
    arguments = describing(provider, "--api-key-env", "MY_KEY", *RAY)[1:]
    done = cli(bucket.put_folder(many(4)), *arguments)
    assert [row["status"] for row in table()] == ["ok"] * 4
    assert provider.seen[0].headers["authorization"] == f"Bearer {os.environ['MY_KEY']}"
    written = everything_stored(cluster.logs) + everything_stored()
    assert b"must-stay-out-of-logs" not in written + (done.stdout + done.stderr).encode()


def test_inputs_and_output_in_a_bucket(cluster, bucket):
    assert cli(bucket.put_folder(many(3)), "-o", f"{bucket.url}/out", *RAY).returncode == 0
    rows = describe_batch.results(f"{bucket.url}/out")
    assert [row["ocr_text"] for row in rows] == ["0", "1", "2"]
