"""Ranked search among 200,000 texts, beside the command's start-up.

The texts are the generated pages' lines, mixed at random, so each word is in thousands of them.
"""

import json
import tempfile
from pathlib import Path
from random import Random

from describe_batch.store.file import writing
from describe_batch.store.index import Index
from measuring import COMMAND, HERE, measured, print_header, print_row, read_jsonl

TEXTS, LINES = 200_000, 8


def fill(folder, lines, dice):
    with writing(folder) as database, database.transaction():
        index = Index(database, 1)
        for number in range(TEXTS):
            text, name = "\n".join([*dice.sample(lines, LINES), f"ERR_{number}"]), f"{number}.png"
            row = """INSERT INTO inputs (id, root, position, source, question, sha256)
                     VALUES (?1, '', ?1, ?1, '', ?1)"""
            database.execute(row, (name,))
            index.put(f"{name}/", "", name, text, [(name, text, json.dumps({"page": 1}))])
        index.rank()


def seconds(*arguments):
    return min(measured(COMMAND, *arguments).seconds for _ in range(3))


if __name__ == "__main__":
    truths, dice = read_jsonl(HERE / "corpus/tune/truth.jsonl"), Random(1)
    lines = [line[:120] for truth in truths for line in truth["text"].splitlines()]
    sentence = max(lines, key=lambda line: len(set(line.split())))
    questions = ["why does ERR_123456 appear?", "which invoices failed to upload?", sentence]
    with tempfile.TemporaryDirectory() as scratch:
        fill(Path(scratch), lines, dice)
        start_up = seconds("--version")
        print_header("Question", "Seconds", "Times the start-up")
        for question in questions:
            taken = seconds("search", "--ranked", "-o", scratch, question)
            print_row(f"{len(question.split())} words", f"{taken:.2f}", f"{taken / start_up:.1f}×")
