"""Chunks, the change feed, search and status."""

import hashlib
import json
import os
import shutil
import uuid
from pathlib import Path
from random import Random

import anyio
import pytest

import describe_batch
from describe_batch import Settings
from describe_batch.document.parse import parsed, unparsed
from describe_batch.document.pieces import pieces_of
from helpers import cli, describe, many, only_row, save, table
from provider import STALL, Say, error


def changes(since):
    return list(describe_batch.changes(since, "out"))


def split(text, size):
    return [piece.text for piece in pieces_of(parsed(unparsed(text)), size, None)]


def test_metadata_is_flat_non_null_and_bounded(provider):
    many(1)
    row = {
        "path": "in/00000.png",
        "tags": ["a", "b"],
        "owner": None,
        "source": "web",
        "notes": "x" * 90_000,
    }
    provider.in_turn(Say("A company's logo, in blue on white."))
    copies = [{"path": row["path"], "id": n} for n in range(1999)]
    Path("m.jsonl").write_text("\n".join(map(json.dumps, [row, *copies])))
    describe(provider, "m.jsonl")
    (chunk,) = table("chunks")
    metadata = chunk["metadata"]
    assert uuid.UUID(chunk["id"])
    assert {type(value) for value in metadata.values()} == {str, int}
    assert (metadata["copies"], metadata["tags"], metadata["manifest_source"]) == (
        2000,
        '["a", "b"]',
        "web",
    )
    assert "owner" not in metadata and len(json.dumps(metadata)) < 2000


def test_a_split_table_repeats_its_header_under_the_heading():
    header, rows = "| Key | Total |\n| --- | --- |", [f"| inv_{n:04} | {n}.00 |" for n in range(60)]
    chunks = split("\n".join(["# Invoices\n", header, *rows]), 300)
    assert all(
        len(chunk) <= 300 and chunk.startswith(f"# Invoices\n\n{header}\n| inv_")
        for chunk in chunks
    )
    assert [line for chunk in chunks for line in chunk.splitlines() if "inv_" in line] == rows


@pytest.mark.parametrize("seed", range(20))
def test_splitting_loses_nothing_and_keeps_to_the_size(seed):
    dice = Random(seed)
    pieces = ["word ", "A sentence. ", "\n", "\n\n", "x" * 250, "中文。", "    code\n"]
    text, size = "".join(dice.choices(pieces, k=300)), dice.randint(100, 600)
    chunks = split(text, size)
    assert max(map(len, chunks)) <= size
    assert "".join("".join(chunks).split()) == "".join(text.split())


def test_ids_depend_on_neither_path_nor_store(provider):
    describe(provider, many(2))
    shutil.copytree("in", "elsewhere/renamed")
    describe(provider, "elsewhere/renamed", output="second")
    assert [c["id"] for c in table("chunks")] == [c["id"] for c in table("chunks", "second")]


def test_content_is_deleted_only_with_its_last_path(provider):
    many(2)
    shutil.copy("in/00000.png", "in/copy.png")
    describe(provider)
    os.remove("in/00000.png")
    describe(provider)
    assert [(c["op"], c["metadata"]["source"], c["run"]) for c in changes(1)] == [
        ("upsert", "in/copy.png", 2)
    ]
    os.remove("in/copy.png")
    describe(provider)
    assert [c["op"] for c in changes(2)] == [c["op"] for c in changes(1)] == ["delete"]
    assert [c["op"] for c in changes(0)] == ["upsert"]
    assert cli("status", "-o", "out", "--drop-unused").stdout.startswith("Dropped 1 unused")
    assert describe(provider).calls == 0


def test_a_shorter_answer_deletes_its_extra_chunks(provider):
    def paragraphs(count):
        return Say("\n\n".join(f"Paragraph {n} " + "abcdefghij"[n] * 70 for n in range(count)))

    provider.in_turn(paragraphs(5), paragraphs(2))
    describe(provider, many(1), chunk_size=100)
    old = [chunk["id"] for chunk in table("chunks")]
    describe(provider, model="terser", chunk_size=100)
    assert [(c["op"], c["id"]) for c in changes(1)] == [("delete", id) for id in old[2:]]


def test_a_half_finished_change_of_model_deletes_nothing(provider):
    describe(provider, many(6))
    provider.in_turn(Say("A newer description."), error(402))
    assert describe(provider, model="newer").exit_code == 3
    assert [c["op"] for c in changes(1)] == ["upsert"]
    assert sum(row["stale"] for row in table()) == 5
    assert describe_batch.drop_unused("out") == 1


def test_an_empty_mount_under_a_manifest_deletes_nothing(provider):
    many(1)
    Path("m.txt").write_text("in/00000.png")
    describe(provider, "m.txt")
    os.remove("in/00000.png")
    describe(provider, "m.txt")
    assert (changes(1), only_row()["error_code"]) == ([], "file_not_found")


def test_the_feed_on_the_command_line(provider):
    store_id = describe(provider, many(1)).store_id
    line = json.loads(cli("changes", "--since", "0", "-o", "out").stdout)
    assert line == {"op": "upsert", "run": 1, "store_id": store_id, **table("chunks")[0]}
    assert cli("changes", "--since", "1", "-o", "out").stdout == ""
    assert cli("changes", "--since", "2", "-o", "out").returncode == 2


async def interrupted(provider, settings, after):
    provider.script = lambda seen: (
        STALL if len(provider.seen) > after else Say(f"Picture {seen.sha256}.")
    )
    with anyio.CancelScope() as scope:
        await describe_batch.arun(
            "in",
            "out",
            settings,
            on_progress=lambda progress: progress.done >= after % 3 and scope.cancel(),
        )


@pytest.mark.parametrize("seed", range(8))
def test_any_history_replayed_through_the_feed_equals_the_chunks(provider, seed):
    dice, index, cursor, fresh = Random(seed), {}, 0, iter(range(1000))
    settings = Settings(mode="describe", timeout=1, **provider.options())
    save("in/anchor.png", "anchor")
    for _ in range(12):
        for _ in range(dice.randint(1, 4)):
            source, target = (Path(f"in/{dice.randrange(6)}.png") for _ in range(2))
            if not source.exists() or dice.random() < 0.3:
                save(source, f"Version {next(fresh)}", size=(200, 60))
            elif source != target:
                dice.choice([shutil.copy, os.rename, lambda a, _: a.unlink()])(source, target)
        indexed = (
            {chunk["metadata"]["sha256"] for chunk in table("chunks")}
            if Path("out").exists()
            else set()
        )
        on_disk = {hashlib.sha256(path.read_bytes()).hexdigest() for path in Path("in").iterdir()}
        if dice.random() < 0.35:
            anyio.run(interrupted, provider, settings, len(provider.seen) + dice.randrange(3))
            assert indexed & on_disk <= {chunk["metadata"]["sha256"] for chunk in table("chunks")}
        else:
            provider.script = lambda seen: Say(f"Picture {seen.sha256}.")
            describe_batch.run("in", "out", settings)
            assert {chunk["metadata"]["sha256"] for chunk in table("chunks")} == on_disk
        if dice.random() < 0.6:
            for change in changes(cursor):
                index[change["id"]] = change["op"] == "upsert" and (
                    change["text"],
                    change["metadata"],
                )
                cursor = change["run"]
            current = {chunk["id"]: (chunk["text"], chunk["metadata"]) for chunk in table("chunks")}
            assert {id: chunk for id, chunk in index.items() if chunk} == current


def test_search_passes_over_the_wording_of_the_local_description():
    save("in/a.png", "Payment declined")
    describe_batch.run("in", "out")
    assert "image" in table()[0]["description"]
    assert [len(describe_batch.search(word, "out")) for word in ("declined", "image")] == [1, 0]


def test_search_takes_queries_as_typed(provider):
    texts = [
        "Failed with ERR_TOKEN_8843 at 10.2.3.4:5432 in /srv/app/main.py",
        "Failed with ERR_TOKEN_8844 at 10.2.3.5:5432, it's said",
        "订单同步失败，请检查网络连接 in Zürich",
    ]
    for number, text in enumerate(texts):
        provider.in_turn(Say(text))
        describe(provider, many(1, start=number))
    queries = {
        "ERR_TOKEN_8843": [0],
        "10.2.3.4:5432": [0],
        "/srv/app/main.py": [0],
        '"said': [1],
        "it's": [1],
        "网络": [2],
        "zurich": [2],
        "failed 5432": [0, 1],
        "NOT (": [],
        '"': [],
        "络网": [],
    }
    for query, expected in queries.items():
        assert (
            sorted(int(hit.source[3:8]) for hit in describe_batch.search(query, "out")) == expected
        ), query
    assert json.loads(cli("search", "网络", "-o", "out", "--json").stdout)[0]["snippet"] == texts[2]
