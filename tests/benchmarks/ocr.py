"""Time, memory and scores of the local backend beside its peers: `ocr.py CORPUS`.

CORPUS has `images/`, and `truth.jsonl` or `expected.jsonl`. A plain folder gets no scores.
"""

import json
import sys
import tempfile
from pathlib import Path

from measuring import COMMAND, HERE, images_of, measured, print_header, print_row, read_jsonl
from peers import PEERS, is_installed
from scoring import check, score

SCORES = ["words", "order", "facts", "must", "values", "rows", "ticks", "right"]


def ours(images, *flags):
    with tempfile.TemporaryDirectory() as output:
        cost = measured(COMMAND, images, "-o", output, "--max-failures", "100%", *flags)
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


def main(corpus):
    images = images_of(corpus)
    results = {name: peer(name, images) for name in PEERS if is_installed(name)}
    results["describe-batch"] = ours(images)
    stock = results["RapidOCR"][0].seconds
    scores = {name: scores_of(corpus, texts) for name, (_, texts) in results.items()}
    kinds = [kind for kind in SCORES if kind in scores["describe-batch"]]
    print_header("Reader", "Seconds", "Speed", "Peak MiB", *kinds)
    for name, (cost, _) in results.items():
        print_row(
            name,
            f"{cost.seconds:.1f}",
            f"{stock / cost.seconds:.1f}×",
            f"{cost.peak_mib:.0f}",
            *(f"{scores[name][kind]:.3f}" for kind in kinds),
        )
    for name in PEERS.keys() - results.keys():
        print(f"{name} is not installed, so it was left out.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
