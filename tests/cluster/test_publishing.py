"""A bucket's state is replaced whole, by its own successor, or not at all."""

import io
import os
import re
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

import describe_batch
from describe_batch.runs.output import mirror
from describe_batch.storage import objects, s3
from describe_batch.storage.bucket import ABSENT, ConflictError
from front import in_front_of
from helpers import cli, describe, many, save, start, table, wait_until
from provider import STALL, Provider, Raw, Say
from servers import free_ports, serving
from test_object_storage import describing, on_a_fresh_machine

PRICES = ["--price-in", 1, "--price-out", 5]


@pytest.fixture
def interfere(_s3_port, bucket, monkeypatch):
    with ExitStack() as stack:
        yield lambda action: monkeypatch.setenv(
            "AWS_ENDPOINT_URL", stack.enter_context(in_front_of(_s3_port, action))
        )


def puts(request, name):
    return request.command == "PUT" and request.path.endswith(name)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_during_the_last_upload_costs_nothing(bucket, provider, interfere, number):
    running = []
    interfere(lambda r: running and puts(r, "state.db") and running[0].send_signal(number))
    output = f"{bucket.url}/out"
    cli(*describing(provider, many(2), output))
    running.append(process := start(*describing(provider, many(4), output)))
    assert process.wait(60) == (-9 if number == signal.SIGKILL else 128 + number)
    running.clear()
    assert describe_batch.status(output).rows["ok"] >= 2
    assert cli(*describing(provider, "in", output)).returncode == 0
    assert len(provider.seen) == len(list(describe_batch.results(output))) == 4


@pytest.mark.parametrize("damage", ["empty", "halved", "missing", "older"])
def test_a_worse_state_in_the_bucket_replaces_no_sound_copy(bucket, provider, damage):
    arguments = describing(provider, many(1), f"{bucket.url}/out")
    cli(*arguments)
    older = objects.read(f"{bucket.url}/out/state.db")[0]
    many(3)
    cli(*arguments)
    bucket.put("out/state.db", {"halved": older[:8192], "older": older}.get(damage, b""))
    if damage == "missing":
        objects.delete(f"{bucket.url}/out/state.db")
    elsewhere, here = on_a_fresh_machine("other", *arguments), cli(*arguments)
    assert (elsewhere.returncode, "Restore it" in elsewhere.stderr) == (2, True)
    assert (here.returncode, "has a sound copy" in here.stderr) == (2, True)
    assert cli(*arguments, "--accept-state").returncode == 0
    assert on_a_fresh_machine("other", *arguments).returncode == 0
    assert len(provider.seen) == 3


def test_a_state_put_back_is_noticed_by_the_machine_that_published_it(bucket, provider):
    arguments = describing(provider, many(1), f"{bucket.url}/out")
    cli(*arguments)
    older = objects.read(f"{bucket.url}/out/state.db")[0]
    many(3)
    on_a_fresh_machine("other", *arguments)
    bucket.put("out/state.db", older)
    assert (cli(*arguments).returncode, len(provider.seen)) == (2, 3)


def test_a_state_that_arrives_after_the_last_look_is_not_overwritten(bucket, provider, interfere):
    interfere(lambda request: puts(request, "state.db") and bucket.put("out/state.db", b"theirs"))
    done = cli(*describing(provider, many(1), f"{bucket.url}/out"))
    assert (done.returncode, "taken over" in done.stderr) == (2, True)
    assert objects.read(f"{bucket.url}/out/state.db")[0] == b"theirs"


def test_lost_replies_and_a_server_without_conditions_do_no_harm(bucket, provider, interfere):
    faults = {"state.db": ["no reply", (501, {})], ".lease": ["no reply"]}
    interfere(lambda r: next((f.pop(0) for name, f in faults.items() if f and puts(r, name)), None))
    for count in 1, 2:
        assert cli(*describing(provider, many(count), f"{bucket.url}/out")).returncode == 0
    assert not any(faults.values())


def test_the_feed_waits_for_tables_that_were_not_published(bucket, provider, interfere):
    refused = []
    interfere(lambda request: refused and puts(request, "chunks.jsonl") and (403, {}))
    output = f"{bucket.url}/out"
    cli(*describing(provider, many(1), output))
    refused.append(True)
    save("in/00000.png", "Edited")
    assert cli(*describing(provider, "in", output)).returncode == 2
    assert cli("changes", "--since", 1, "-o", output).returncode == 2
    refused.clear()
    cli(*describing(provider, "in", output))
    (chunk,) = describe_batch.changes(0, output)
    assert chunk["id"].encode() in objects.read(f"{output}/chunks.jsonl")[0]


def test_what_a_killed_run_paid_for_is_kept_after_another_machine_has_run(bucket, provider):
    output = f"{bucket.url}/out"
    cli(*describing(provider, many(1), output), *PRICES)
    provider.in_turn(Say(), Say(), STALL)
    process = start(*describing(provider, many(4), output), *PRICES, "--concurrency", 1)
    wait_until(lambda: len(provider.seen) == 4)
    process.kill()
    process.wait()
    objects.delete(f"{output}/.lease")
    provider.in_turn(Say())
    on_a_fresh_machine("other", *describing(provider, many(1, "more", 9), output), *PRICES)
    cli(*describing(provider, "in", output), *PRICES)
    assert len(provider.seen) <= 7
    assert describe_batch.status(output).total_cost_usd == pytest.approx(
        (len(provider.seen) - 1) * 0.0015
    )


def test_a_large_upload_is_whole_or_nothing_too(bucket, monkeypatch):
    class Interrupted(io.BytesIO):
        def read(self, size):
            if self.tell():
                raise KeyboardInterrupt
            return super().read(size)

    monkeypatch.setattr(s3, "_LARGEST_SINGLE_UPLOAD", 0)
    monkeypatch.setattr(s3, "_PART_BYTES", 5 * 2**20)
    address, data = f"{bucket.url}/large", os.urandom(6 * 2**20)
    version = objects.upload(address, io.BytesIO(data), "first", ABSENT)
    with pytest.raises(KeyboardInterrupt):
        objects.upload(address, Interrupted(data[::-1]), "second", version)
    with pytest.raises(ConflictError):
        objects.upload(address, io.BytesIO(data[::-1]), "third", ABSENT)
    assert objects.read(address)[0] == data


def test_a_bucket_in_another_region_is_followed_there(bucket, provider, interfere, monkeypatch):
    bucket.put_folder(many(1))
    moved = 301, {"x-amz-bucket-region": "eu-west-1"}
    interfere(lambda request: "/eu-west-1/" not in request.headers["Authorization"] and moved)
    monkeypatch.setenv("AWS_REGION", "us-east-2")
    assert cli(*describing(provider, f"{bucket.url}/in")).returncode == 0


def test_a_key_with_two_slashes_is_read(provider, monkeypatch):
    """SeaweedFS folds the slashes, so this small stand-in lists the key as Amazon does."""
    listings = {
        "in%2F": "<CommonPrefixes><Prefix>in//</Prefix></CommonPrefixes>",
        "in%2F%2F": "<Contents><Key>in//b.png</Key><Size>1</Size>"
        "<LastModified>2026-01-01T00:00:00Z</LastModified></Contents>",
    }
    image, store = save("b.png", "Two slashes").read_bytes(), Provider()

    def serve(seen):
        if prefix := re.search("prefix=([^&]*)", seen.path):
            return Raw(200, f"<ListBucketResult>{listings[prefix[1]]}</ListBucketResult>".encode())
        status = 200 if seen.path == "/odd/in//b.png" else 404
        return Raw(status, image if seen.method == "GET" else b"", {"ETag": '"1"'})

    store.script = serve
    monkeypatch.setenv("AWS_ENDPOINT_URL", store.url)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for given in "s3://odd/in", "s3://odd/in//b.png":
        assert cli(*describing(provider, given)).returncode == 0
        assert [(row["source"], row["status"]) for row in table()] == [("s3://odd/in//b.png", "ok")]
    store.close()


def test_google_cloud_storage_holds_inputs_and_the_output(provider, monkeypatch):
    (port,) = free_ports(1)
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", f"http://127.0.0.1:{port}")
    command = [sys.executable, "-m", "gcp_storage_emulator", "start", "--host=127.0.0.1"]
    with serving(
        [*command, f"--port={port}", "--in-memory", "--default-bucket=b"], port, Path("log")
    ):
        for path in Path(many(2)).iterdir():
            with path.open("rb") as file:
                objects.upload(f"gs://b/in/deep/{path.name}", file, objects.checksum_of(file))
        for machine in "one", "two":
            done = on_a_fresh_machine(machine, *describing(provider, "gs://b/in", "gs://b/out"))
            assert done.returncode == 0, done.stderr
        assert len(provider.seen) == len(list(describe_batch.results("gs://b/out"))) == 2


def test_a_server_that_takes_only_unquoted_etags(bucket, provider, interfere):
    def as_ceph(request):
        if '"' in (etag := request.headers.get("If-Match", "")):
            return 412, {}
        if etag:
            unquoted.append(etag)
        return None

    unquoted = []
    interfere(as_ceph)
    for count in 1, 2:
        assert cli(*describing(provider, many(count), f"{bucket.url}/out")).returncode == 0
    assert unquoted and len(list(describe_batch.results(f"{bucket.url}/out"))) == 2


@pytest.mark.parametrize("status", [409, 429])
def test_an_upload_that_is_told_to_try_again_does(bucket, provider, interfere, status):
    refusals = [(status, {})]
    interfere(lambda r: refusals.pop() if refusals and puts(r, "state.db") else None)
    assert cli(*describing(provider, many(1), f"{bucket.url}/out")).returncode == 0
    assert not refusals


def test_a_policy_that_grants_only_what_is_in_a_folder(bucket, provider, interfere):
    address = bucket.put_folder(many(1))
    interfere(lambda r: (403, {}) if r.command == "HEAD" and r.path.endswith("/in") else None)
    assert cli(*describing(provider, address, "out")).returncode == 0


def test_a_state_that_has_not_changed_is_not_uploaded_again(bucket, provider, monkeypatch):
    uploads, upload = [], objects.upload
    monkeypatch.setattr(mirror, "_PUBLISH_SECONDS", 0.1)
    monkeypatch.setattr(
        objects, "upload", lambda *given: uploads.append((given[0], given[2])) or upload(*given)
    )
    provider.script = lambda seen: Say(delay=2)
    describe(provider, many(1), output=f"{bucket.url}/out")
    states = [checksum for address, checksum in uploads if address.endswith("state.db")]
    assert 1 < len(states) == len(set(states))
