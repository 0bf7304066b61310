"""Inputs and output folders on a real S3-compatible server."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest

import describe_batch
from helpers import cli, many, save, start, table, wait_until
from provider import Say


def describing(provider, source, output="out"):
    return [source, "-o", output, "--mode", "describe", *provider.flags()]


def on_a_fresh_machine(name, *arguments):
    return cli(*arguments, env=os.environ | {"DESCRIBE_BATCH_CACHE": str(Path(name).absolute())})


def test_a_listing_of_several_pages_is_read_whole_and_in_order(bucket, provider):
    image = save("a.png", "Same again").read_bytes()
    keys = [f"in/{number:04}.png" for number in range(1050)] + ["in/sub dir/é+.png"]
    for key in keys:
        bucket.put(key, image)
    assert cli(*describing(provider, f"{bucket.url}/in")).returncode == 0
    assert [row["source"] for row in table()] == [f"{bucket.url}/{key}" for key in keys]
    assert len(provider.seen) == 1


def test_a_rerun_follows_edits_and_deletions(bucket, provider):
    arguments = describing(provider, bucket.put_folder(many(3)))
    cli(*arguments)
    bucket.put("in/00000.png", save("new.png", "Edited").read_bytes())
    bucket.files.delete_file(f"{bucket.name}/in/00001.png")
    assert cli(*arguments).returncode == 0
    assert (len(table()), len(provider.seen)) == (2, 4)


def test_an_unchanged_object_is_not_downloaded_again(bucket, provider):
    bucket.put_folder(many(2))
    bucket.put("list.csv", b"path,ticket\nin/00000.png,T-1\nin/00001.png,T-2\n")
    arguments = describing(provider, f"{bucket.url}/list.csv")
    cli(*arguments)
    # Any download would now be refused as too large.
    assert cli(*arguments, "--max-file-mb", "0.001").returncode == 0
    assert [row["metadata"] for row in table()] == [{"ticket": "T-1"}, {"ticket": "T-2"}]
    bucket.put("in/00000.png", save("new.png", "A larger image than before").read_bytes())
    cli(*arguments, "--max-file-mb", "0.001")
    assert [row["error_code"] for row in table()] == ["too_large", None]


def test_a_fresh_machine_resumes_from_a_remote_output_folder(bucket, provider):
    output = f"{bucket.url}/out"
    assert on_a_fresh_machine("one", *describing(provider, many(3), output)).returncode == 0
    assert on_a_fresh_machine("two", *describing(provider, many(5), output)).returncode == 0
    assert on_a_fresh_machine("one", *describing(provider, "in", output)).returncode == 0
    assert len(provider.seen) == len(list(describe_batch.results(output))) == 5
    changes = cli("changes", "--since", "1", "-o", output).stdout.splitlines()
    assert [json.loads(line)["run"] for line in changes] == [3, 3]
    assert "00004.png" in cli("search", "retry", "-o", output).stdout


def test_a_second_run_is_refused_and_a_killed_one_is_taken_over(bucket, provider):
    provider.script = lambda seen: Say(delay=0 if len(provider.seen) < 3 else 600)
    arguments = [*describing(provider, many(4), f"{bucket.url}/out"), "--concurrency", "1"]
    first = start(*arguments)
    wait_until(lambda: len(provider.seen) == 3)
    second = on_a_fresh_machine("other", *arguments)
    first.kill()
    assert (second.returncode, "Another run" in second.stderr) == (2, True)
    provider.script = lambda seen: Say()
    assert cli(*arguments).returncode == 0
    assert len(provider.seen) == 4 + 1


def test_a_state_that_another_run_published_is_never_overwritten(bucket, provider):
    def publish_first(seen):
        bucket.put("out/state.db", b"theirs")
        time.sleep(0.1)
        return Say()

    provider.script = publish_first
    done = cli(*describing(provider, many(1), f"{bucket.url}/out"))
    assert (done.returncode, "taken over" in done.stderr) == (2, True)
    assert bucket.files.open_input_file(f"{bucket.name}/out/state.db").read() == b"theirs"


def test_a_missing_bucket_exits_2_with_its_cause(bucket):
    done = cli("s3://no-such-bucket/folder")
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "no-such-bucket" in done.stderr


@pytest.mark.skipif(not shutil.which("weed"), reason="moto takes any key")
def test_an_output_bucket_that_refuses_the_key_exits_2_before_any_call(
    bucket, provider, monkeypatch
):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "somebody-else")
    done = cli(*describing(provider, many(1), f"{bucket.url}/out"))
    assert (done.returncode, "Traceback" in done.stderr, provider.seen) == (2, False, [])
