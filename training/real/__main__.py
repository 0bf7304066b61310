"""Fetch the screenshots into training/material/real, as a corpus for `make bench`. It needs git."""

import csv
from itertools import groupby
from pathlib import Path

from training.real.git import fetched

_HERE = Path(__file__).parent
CORPUS = _HERE.with_name("material") / "real"


def main() -> None:
    (images := CORPUS / "images").mkdir(parents=True, exist_ok=True)
    lists = (path.read_text("utf-8") for path in sorted(_HERE.glob("*/expected.jsonl")))
    (CORPUS / "expected.jsonl").write_text("".join(lists), "utf-8")
    rows = [
        row
        for path in _HERE.glob("*/SOURCES.tsv")
        for row in csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t")
        if not (images / row["file"]).exists()
    ]
    for (repository, commit), own in groupby(sorted(rows, key=_origin), _origin):
        with fetched(repository, commit, "--filter=blob:none") as git:
            for row in own:
                (images / row["file"]).write_bytes(git("show", f"{commit}:{row['path']}"))


def _origin(row: dict[str, str]) -> tuple[str, str]:
    return row["repo"], row["commit"]


if __name__ == "__main__":
    main()
