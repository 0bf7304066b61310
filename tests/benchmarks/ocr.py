"""Time, memory and scores of the local backend beside its peers: `ocr.py CORPUS ROUNDS [COMMAND]`.

CORPUS has `images/`, and `truth.jsonl` or `expected.jsonl`. A plain folder gets no scores.
COMMAND is that of another release, to be measured with the peers.
"""

import json
import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

from measuring import COMMAND, HERE, images_of, measured, print_header, print_row, read_jsonl
from peers import PEERS, is_installed
from scoring import check, score

SCORES = [
    "words",
    "order",
    "facts",
    "must",
    "values",
    "rows",
    "apart",
    "ticks",
    "no phantom",
    "right",
]


def ours(images, command=COMMAND):
    with tempfile.TemporaryDirectory() as output:
        cost = measured(command, images, "-o", output, "--max-failures", "100%")
        rows = read_jsonl(f"{output}/results.jsonl")
    return cost, {Path(row["source"]).name: row["ocr_text"] for row in rows}


def peer(name, images):
    with tempfile.NamedTemporaryFile() as output:
        cost = measured(sys.executable, HERE / "peers.py", name, images, output.name)
        return cost, json.load(output)


def scores_of(corpus, texts):
    for name, scorer in {"truth.jsonl": score, "expected.jsonl": check}.items():
        if (corpus / name).exists():
            return scorer(read_jsonl(corpus / name), texts)
    return {}


def main(corpus, rounds, other=None):
    images = images_of(corpus)
    readers = {name: partial(peer, name) for name in PEERS if is_installed(name)}
    if other:
        readers["The other release"] = partial(ours, command=other)
    readers["describe-batch"] = ours
    costs, scores = {name: [] for name in readers}, {}
    # They take turns, so a slow spell of the machine falls on all of them.
    for _, (name, read) in product(range(rounds), readers.items()):
        cost, texts = read(images)
        costs[name].append(cost)
        scores[name] = scores_of(corpus, texts)
    stock = median(cost.seconds for cost in costs["RapidOCR"])
    kinds = [kind for kind in SCORES if kind in scores["describe-batch"]]
    print_header("Reader", "Median seconds", "Range", "Speed", "Peak MiB", *kinds)
    for name, runs in costs.items():
        seconds = [cost.seconds for cost in runs]
        print_row(
            name,
            f"{median(seconds):.1f}",
            f"{min(seconds):.1f}–{max(seconds):.1f}",
            f"{stock / median(seconds):.1f}×",
            f"{max(cost.peak_mib for cost in runs):.0f}",
            *(f"{scores[name][kind]:.3f}" for kind in kinds),
        )
    for name in PEERS.keys() - readers.keys():
        print(f"{name} is not installed, so it was left out.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), *sys.argv[3:])
