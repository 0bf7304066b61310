"""What release 1b769b1 offered keeps working, and what it stored opens whole and costs nothing."""

import importlib
import json
import shutil
from pathlib import Path

import pytest

import describe_batch
from helpers import DATA, run, table
from surface import surface

FIXTURE = DATA / "format-1"
RECORDED = json.loads((FIXTURE / "recorded.json").read_text("utf-8"))
RELEASED = json.loads((FIXTURE / "surface.json").read_text("utf-8"))
LAST_RUN = 5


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
    assert differences(RELEASED, surface()) == []


def test_every_released_name_is_still_where_it_was_defined():
    for name, released in RELEASED["python"].items():
        public = getattr(describe_batch, name)
        # The blocking tools carry the name and module of the coroutine that they wrap.
        defined = getattr(public, "__wrapped__", public)
        assert getattr(importlib.import_module(released["module"]), defined.__name__) is defined


@pytest.fixture
def released_folder():
    shutil.copytree(FIXTURE, ".", dirs_exist_ok=True)


def run_each_input(provider, **settings):
    paid = provider.options() | settings
    return [
        run("local", **settings),
        run("paid", **paid),
        run("tickets.csv", ocr_backend="openai", **paid),
    ]


def test_a_released_folder_is_read_as_it_stands(released_folder):
    status = describe_batch.status("out")
    assert (status.run, status.unused_answers) == (LAST_RUN, RECORDED["unused"])
    assert status.total_cost_usd == pytest.approx(RECORDED["total_cost_usd"])
    assert describe_batch.search("ERR_FORMAT_0001", "out")[0].source == "local/note copy.png"
    for since, changes in RECORDED["feed"].items():
        assert list(describe_batch.changes(int(since), "out")) == changes
    assert "paid/pages.tiff" in describe_batch.report("out").read_text("utf-8")


@pytest.mark.parametrize("tables_kept", [True, False])
def test_an_upgrade_bills_nobody_and_changes_no_row_or_chunk(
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
            assert differences(released, row) == []
    assert table("chunks") == table("chunks", FIXTURE / "out")
    assert list(describe_batch.changes(LAST_RUN, "out")) == []
    assert describe_batch.status("out").total_cost_usd == pytest.approx(RECORDED["total_cost_usd"])
