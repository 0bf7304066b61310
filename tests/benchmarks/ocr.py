"""Time, memory and scores of the local backend beside its peers: `ocr.py CORPUS`.

CORPUS has `images/` and `truth.jsonl`. A plain folder of images gets no scores.
"""

import json
import sys
import tempfile
from pathlib import Path

from measuring import COMMAND, HERE, measured, print_header, print_row, read_jsonl
from peers import PEERS, is_installed
from scoring import score

SCORES = ["words", "order", "facts", "rows"]


def images_of(corpus):
    return corpus / "images" if (corpus / "images").is_dir() else corpus


def ours(images, *flags):
    with tempfile.TemporaryDirectory() as output:
        cost = measured(COMMAND, images, "-o", output, "--max-failures", "100%", *flags)
        rows = read_jsonl(f"{output}/results.jsonl")
    return cost, {Path(row["source"]).name: row["ocr_text"] for row in rows}


def peer(name, images):
    with tempfile.NamedTemporaryFile() as output:
        cost = measured(sys.executable, HERE / "peers.py", name, images, output.name)
        return cost, json.load(output)


def main(corpus):
    images, truth = images_of(corpus), corpus / "truth.jsonl"
    truths = read_jsonl(truth) if truth.exists() else []
    results = {name: peer(name, images) for name in PEERS if is_installed(name)}
    results["describe-batch"] = ours(images)
    results["describe-batch --line-cache 0"] = ours(images, "--line-cache", "0")
    stock = results["RapidOCR"][0].seconds
    print_header("Reader", "Seconds", "Speed", "Peak MiB", *SCORES)
    for name, (cost, texts) in results.items():
        scores = score(truths, texts)
        print_row(
            name,
            f"{cost.seconds:.1f}",
            f"{stock / cost.seconds:.1f}×",
            f"{cost.peak_mib:.0f}",
            *(f"{scores[kind]:.3f}" if kind in scores else "-" for kind in SCORES),
        )
    for name in PEERS.keys() - results.keys():
        print(f"{name} is not installed, so it was left out.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
