"""The indexer in the docs, against a real Chroma collection and a real embedder."""

import shutil
import subprocess
import sys
from pathlib import Path

import chromadb

from helpers import ROOT, SAMPLES, run, save, table


def index(*questions):
    command = [sys.executable, ROOT / "docs" / "indexer.py", "out", "index", *questions]
    return subprocess.check_output(command, text=True).splitlines()


def assert_index_equals_chunks():
    with chromadb.PersistentClient(
        "index", chromadb.Settings(anonymized_telemetry=False)
    ) as client:
        stored = client.get_collection("images").get()
    held = zip(stored["ids"], stored["documents"], stored["metadatas"], strict=True)
    assert sorted(held) == sorted((c["id"], c["text"], c["metadata"]) for c in table("chunks"))


def test_a_question_finds_its_image_with_the_manifests_columns_intact():
    run(SAMPLES / "manifest.csv")
    assert "terminal-error" in index("a Python program crashed on a network error")[1]
    assert_index_equals_chunks()


def test_the_index_catches_up_over_missed_runs_and_after_a_rebuild():
    save("in/kept.png", "The printer is out of paper")
    save("in/edited.png", "Your password has expired")
    save("in/deleted.png", "The disk is nearly full")
    run()
    assert index() == ["3 chunks, at run 1"]

    save("in/edited.png", "The payment was declined")
    run()
    Path("in/deleted.png").unlink()
    Path("in/kept.png").rename("in/renamed.png")
    run()
    assert index() == index() == ["2 chunks, at run 3"]
    assert_index_equals_chunks()

    shutil.rmtree("out")
    Path("in/edited.png").unlink()
    run()
    assert index() == ["1 chunks, at run 1"]
    assert_index_equals_chunks()
