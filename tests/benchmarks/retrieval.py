"""Recall@5 of our chunks beside plain OCR text, through one index: `retrieval.py CORPUS`.

Queries come from the known text alone. One is answered if any of the five best chunks is from an
image whose known text has what the query was made from.
"""

import re
import runpy
import sqlite3
import sys
import tempfile
from pathlib import Path
from statistics import fmean

import numpy as np

from describe_batch import Settings
from describe_batch.document.model import Page
from describe_batch.document.parse import parsed, unparsed
from describe_batch.document.pieces import pieces_of
from measuring import COMMAND, HERE, measured, print_header, print_row, read_jsonl
from ocr import peer

embed = runpy.run_path(HERE.parents[1] / "docs" / "indexer.py")["embed"]
BEST, SIZE = 5, Settings().chunk_size
REWORDED = dict(
    pair.split(":")
    for pair in """
    approve:authorise ask:contact before:until check:verify closes:ends confirm:verify
    copied:duplicated dropped:discarded edit:modify each:every job:task limit:cap matches:equals
    moved:shifted nightly:overnight older:aged owner:holder queue:backlog raised:increased
    record:entry requests:calls restart:reboot retried:reattempted rotate:replace running:active
    saved:stored saw:noticed service:server slow:sluggish stale:outdated stays:remains team:staff
    traffic:load answer:respond office:branch returns:gives error:fault used:employed
    """.split()
)


def reworded(sentence):
    """Short words and numbers go, and common words give way to synonyms."""
    words = re.findall(r"[^\W\d_]{4,}", sentence.lower())
    return " ".join(REWORDED.get(word, word) for word in words)


def queries_of(truths):
    """For each kind of query, the files that answer each query."""
    identifiers, meanings = {}, {}
    for truth in truths:
        text = " ".join(truth["text"].split())
        for fact in truth["facts"]:
            identifiers.setdefault(fact, set()).add(truth["file"])
        for sentence in re.findall(r"\b[A-Z][a-z]+(?: [\w,'-]+){7,25}\.", text):
            meanings.setdefault(reworded(sentence), set()).add(truth["file"])
    return identifiers, meanings


def split(text):
    return [piece.text for piece in pieces_of(Page(1, ()), parsed(unparsed(text)), SIZE, None)]


def plain_chunks(texts):
    return [(file, piece) for file, text in texts.items() for piece in split(text)]


def our_chunks(images):
    """As they are written, and as they would be with the local backend's description in them."""
    with tempfile.TemporaryDirectory() as output:
        measured(COMMAND, images, "-o", output)
        chunks, rows = read_jsonl(f"{output}/chunks.jsonl"), read_jsonl(f"{output}/results.jsonl")
    return {
        "describe-batch": [(Path(c["metadata"]["source"]).name, c["text"]) for c in chunks],
        "With the local description": [
            (Path(row["source"]).name, piece) for row in rows for piece in split(row["text"] or "")
        ],
    }


def by_vector(texts, queries):
    def vectors(texts):
        return np.concatenate([embed(texts[at : at + 32]) for at in range(0, len(texts), 32)])

    return np.argsort(-vectors(queries) @ vectors(texts).T)[:, :BEST]


def by_keyword(texts, queries):
    index = sqlite3.connect(":memory:")
    index.execute("CREATE VIRTUAL TABLE chunks USING fts5(text)")
    index.executemany("INSERT INTO chunks(rowid, text) VALUES (?, ?)", enumerate(texts))
    best = f"SELECT rowid FROM chunks(?) ORDER BY rank LIMIT {BEST}"
    phrases = ['"{}"'.format(query.replace('"', '""')) for query in queries]
    return [[row for (row,) in index.execute(best, [phrase])] for phrase in phrases]


def recall(chunks, queries, search):
    files, texts = zip(*chunks, strict=True)
    found = search(list(texts), list(queries))
    return fmean(
        any(files[chunk] in wanted for chunk in best)
        for best, wanted in zip(found, queries.values(), strict=True)
    )


def main(corpus):
    images, truths = corpus / "images", read_jsonl(corpus / "truth.jsonl")
    identifiers, meanings = queries_of(truths)
    trials = {
        f"{len(identifiers)} identifiers, by keyword": (identifiers, by_keyword),
        "By vector": (identifiers, by_vector),
        f"{len(meanings)} meanings, by vector": (meanings, by_vector),
    }
    sources = {
        "The known text": plain_chunks({truth["file"]: truth["text"] for truth in truths}),
        **{name: plain_chunks(peer(name, images)[1]) for name in ("RapidOCR", "Tesseract")},
        **our_chunks(images),
    }
    print_header("Text", "Chunks", *trials)
    for name, chunks in sources.items():
        print_row(name, len(chunks), *(f"{recall(chunks, *t):.3f}" for t in trials.values()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
