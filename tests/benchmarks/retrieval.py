"""Questions that only a site's pictures answer: `retrieval.py SITES [COMMAND]`.

SITES has a checkout of each site of `SITES` below, in a folder named OWNER+NAME. Its pages and our
chunks go into one index. A question is answered if one of the five best chunks has its answer, and
cited if that chunk also names a page that shows the picture. COMMAND is another release's.
"""

import re
import runpy
import sqlite3
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import fmean

import numpy as np

from describe_batch import Settings
from describe_batch.document.parse import parsed, unparsed
from describe_batch.document.pieces import pieces_of
from measuring import COMMAND, HERE, measured, print_header, print_row, read_jsonl

embed = runpy.run_path(HERE.parents[1] / "docs" / "indexer.py")["embed"]
SITES = {
    "goharbor/website": "docs",  # at 9f010ab1c800
    "gitextensions/GitExtensionsDoc": "source",  # at 9a93a38099ef
}
BEST = 5
CANDIDATES = 50
RANK_OFFSET = 60  # as is usual in reciprocal rank fusion


def page_chunks(site):
    for path in sorted(p for p in site.rglob("*") if p.suffix in (".md", ".rst")):
        page = parsed(unparsed(path.read_text("utf-8", "replace")))
        for piece in pieces_of(page, Settings().chunk_size, None):
            yield piece.text, f"{site.name}/{path.relative_to(site).as_posix()}"


def picture_chunks(site, command):
    with tempfile.TemporaryDirectory() as output:
        measured(command, site, "--documents", "--max-failures", "100%", "-o", output)
        chunks = read_jsonl(f"{output}/chunks.jsonl")
    return [(chunk["text"], chunk["metadata"].get("document")) for chunk in chunks]


def by_vector(texts, questions):
    order = np.argsort([len(text) for text in texts])  # so that little is padding
    batches = ([texts[n] for n in order[at : at + 16]] for at in range(0, len(texts), 16))
    vectors = np.concatenate(list(map(embed, batches)))
    return order[np.argsort(-embed(questions) @ vectors.T)[:, :CANDIDATES]].tolist()


def by_keyword(texts, questions):
    index = sqlite3.connect(":memory:")
    index.execute("CREATE VIRTUAL TABLE chunks USING fts5(text, tokenize = porter)")
    index.executemany("INSERT INTO chunks(rowid, text) VALUES (?, ?)", enumerate(texts))
    best = f"SELECT rowid FROM chunks(?) ORDER BY rank LIMIT {CANDIDATES}"
    queries = (" OR ".join(f'"{word}"' for word in re.findall(r"\w+", q)) for q in questions)
    return [[row for (row,) in index.execute(best, [query])] for query in queries]


def fused(*rankings):
    scores = Counter()
    for ranking in rankings:
        scores.update({chunk: 1 / (RANK_OFFSET + rank) for rank, chunk in enumerate(ranking)})
    return [chunk for chunk, _ in scores.most_common(BEST)]


def plain(text):
    return " ".join(text.casefold().split())


def outcomes(site, questions, command):
    chunks = [*page_chunks(site), *picture_chunks(site, command)]
    texts, asked = [text for text, _ in chunks], [question["question"] for question in questions]
    rankings = zip(by_vector(texts, asked), by_keyword(texts, asked), strict=True)
    for question, best in zip(questions, (fused(*own) for own in rankings), strict=True):
        cited = {chunks[n][1] for n in best if plain(question["answer"]) in plain(texts[n])}
        yield bool(cited), any(f"{site.name}/{page}" in cited for page in question["pages"])


def main(sites, command=COMMAND):
    questions, found = read_jsonl(HERE / "questions.jsonl"), {}
    for name, folder in SITES.items():
        own = [question for question in questions if question["site"] == name]
        found[name] = list(outcomes(Path(sites, name.replace("/", "+"), folder), own, command))
    found["Both"] = [outcome for own in found.values() for outcome in own]
    print_header("Site", "Questions", "Answered", "Answered and cited")
    for name, own in found.items():
        print_row(name, len(own), *(f"{fmean(column):.3f}" for column in zip(*own, strict=True)))


if __name__ == "__main__":
    main(*sys.argv[1:])
