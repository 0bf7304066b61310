"""A folder of format 2: paid answers, a batch that is out, documents, corrections, secrets."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import describe_batch
from batch_provider import Batch, Batches
from helpers import DATA, chunks_by_id, followed, run, table
from provider import Seen
from test_secrets import BODY, PASSWORD, leaks

FIXTURE = DATA / "format-2"
RECORDED = json.loads((FIXTURE / "recorded.json").read_text("utf-8"))


@pytest.fixture(autouse=True)
def vendor(provider):
    """It has the folder's batch, at another port than the one that was recorded."""
    shutil.copytree(FIXTURE, ".", dirs_exist_ok=True)
    batch, vendor = RECORDED["batch"], Batches(provider)
    with closing(sqlite3.connect("out/state.db")) as state, state:
        state.execute(
            "UPDATE batches SET backend = replace(backend, ?, ?)", (batch["server"], provider.url)
        )
    requests = {
        id: Seen("POST", "/v1/chat/completions", {}, json.dumps(body).encode(), 0)
        for id, body in batch["requests"].items()
    }
    vendor.batches[batch["id"]] = Batch(batch["id"], "openai", requests, batch["file"])
    return vendor


def run_each_input(vendor, **settings):
    paid = vendor.provider.options() | {"price_in": 1, "price_out": 5} | settings
    return [
        run("local", **settings),
        run("tickets.csv", **paid),
        run("wiki", documents=True, **paid),
    ]


def texts(output="out"):
    return {row["id"]: row["text"] for row in table(output=output)}


def test_it_is_read_as_it_stands():
    before, status = Path("out/state.db").read_bytes(), describe_batch.status("out")
    assert (status.total_cost_usd, status.unused_answers) == (
        RECORDED["total_cost_usd"],
        RECORDED["unused"],
    )
    for since, changes in RECORDED["feed"].items():
        assert list(describe_batch.changes(int(since), "out")) == changes
    assert "Heron" in describe_batch.report("out").read_text("utf-8")
    assert Path("out/state.db").read_bytes() == before


def test_with_warn_the_upgrade_changes_no_text_and_remembers_the_corrections(vendor):
    run_each_input(vendor, secrets="warn")
    assert texts() == texts(FIXTURE / "out") and vendor.billed == []


def test_its_batch_is_collected_and_not_sent_again(vendor):
    vendor.end()
    summary = run("batched", tier="batch", price_in=1, price_out=5, **vendor.provider.options())
    assert (summary.ok, len(vendor.batches), len(vendor.billed)) == (2, 1, 2)


def test_its_secrets_leave_every_view_at_once_and_come_back_until_they_are_erased(vendor):
    describe_batch.report("out")
    at = followed(index := {}, 0)
    first = run("local/note.png")
    assert not Path("out/report").exists()
    describe_batch.report("out")
    followed(index, at)
    shutil.copytree("out", "views", ignore=shutil.ignore_patterns("state.db*"))
    assert not leaks("views") and index == chunks_by_id()
    assert not any(describe_batch.search(word, "out") for word in (PASSWORD, BODY))
    assert all(
        "--secrets mask erases" in " ".join(s.notes) for s in (first, *run_each_input(vendor))
    )

    run_each_input(vendor, secrets="warn")
    assert texts() == texts(FIXTURE / "out")
    last = run_each_input(vendor, secrets="mask")[-1]
    assert not leaks() and "erases" not in " ".join(last.notes) and vendor.billed == []
