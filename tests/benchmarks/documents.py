"""Finding the pictures of the sample documents, beside peers; then memory on a long PDF.

The peers are looked for in the Python that `PEERS` names. All pictures are read by our reader.
"""

import os
import subprocess
import sys
import tempfile

from document_peers import FINDERS
from helpers import DATA, drawn
from measuring import COMMAND, HERE, measured, print_header, print_row, provider_process, read_jsonl

CASES = read_jsonl(DATA / "documents/expected.jsonl")


def finding(name, python, cases):
    paths = sorted({DATA / "documents/files" / case["document"] for case in cases})
    with tempfile.TemporaryDirectory() as scratch:
        cost = measured(python, HERE / "document_peers.py", name, scratch, *paths)
        measured(COMMAND, scratch, "-o", f"{scratch}/out", "--max-failures", "100%")
        said = " ".join(row["ocr_text"] or "" for row in read_jsonl(f"{scratch}/out/results.jsonl"))
    shown, hidden = (
        [c["code"] in said for c in cases if "code" in c and ("hidden" in c) == h]
        for h in (False, True)
    )
    return f"{sum(shown)} of {len(shown)}", f"{sum(hidden)} of {len(hidden)}", f"{cost.seconds:.1f}"


def long_pdf(pages):
    with tempfile.TemporaryDirectory() as scratch, provider_process(0) as (flags, _):
        # In a process of its own, since a child's peak starts from its parent's size.
        subprocess.run(
            [sys.executable, __file__, path := f"{scratch}/a.pdf", str(pages)], check=True
        )
        cost = measured(COMMAND, path, "-o", f"{scratch}/out", *flags)
    print_row(pages, f"{cost.seconds:.0f}", f"{cost.peak_mib:.0f}")


if __name__ == "__main__" and sys.argv[1:]:
    first, *rest = (drawn(f"Page {n}", size=(620, 870), mode="L") for n in range(int(sys.argv[2])))
    first.save(sys.argv[1], save_all=True, append_images=rest)
elif __name__ == "__main__":
    print_header(
        "Finder",
        "Pictures found",
        "Hidden ones shown",
        "Seconds",
        "Without PDFs: found",
        "Hidden",
        "Seconds",
    )
    for name in FINDERS:
        python = (
            sys.executable if name == "describe_batch" else os.environ.get("PEERS", sys.executable)
        )
        if not subprocess.run([python, "-c", f"import {name}"], capture_output=True).returncode:
            others = [case for case in CASES if not case["document"].endswith(".pdf")]
            print_row(name, *finding(name, python, CASES), *finding(name, python, others))
    print_header("Scanned pages", "Seconds", "Peak MiB")
    for count in 100, 1000:
        long_pdf(count)
