"""Get the pictures of a public repository, and read their texts once."""

import csv
import pickle
import re
from collections.abc import Callable, Container, Iterator
from pathlib import Path

import numpy as np

from describe_batch.images.decode import Picture
from describe_batch.reader.layout.cells import spans_of_marks
from describe_batch.reader.lines import LineReader
from describe_batch.reader.networks import Networks
from describe_batch.reader.recognition.sifting import sift
from describe_batch.reader.shapes import Span
from describe_batch.settings import Settings
from training.dataset import SHARDS, store
from training.real.git import fetched

HASH = 10  # characters of a picture's name that its labels give


def rows_of(name: str) -> Iterator[dict[str, str]]:
    """Of a table in this folder."""
    return csv.DictReader(_lines_of(name), delimiter="\t")


def labels_in(name: str) -> dict[str, list[str]]:
    """Each line of this file has the start of a picture's name, and then its labels."""
    return {picture: own for picture, *own in (line.split("\t") for line in _lines_of(name))}


def _lines_of(name: str) -> list[str]:
    return Path(__file__).with_name(name).read_text("utf-8").splitlines()


def folder_of(
    source: dict[str, str], parent: Path, choose: Callable[[dict[str, int]], list[str]]
) -> Path:
    """Pictures are named by their blobs in git. `choose` is given the size of each, in bytes."""
    if not (folder := parent / source["repo"].replace("/", "+")).exists():
        (draft := folder.with_name("draft")).mkdir(parents=True, exist_ok=True)
        with fetched(source["repo"], source["commit"]) as git:
            tree = git("ls-tree", "-rl", source["commit"]).decode()
            listed = re.findall(r"blob (\w+) +(\d+)\t.*\.(?:png|jpg)\n", tree)
            for name in choose({name: int(size) for name, size in sorted(listed)}):
                (draft / name).write_bytes(git("cat-file", "blob", name))
        draft.rename(folder)
    return folder


def pixels_of(path: Path) -> np.ndarray:
    return np.asarray(Picture(path.read_bytes(), Settings()).first_page())


def spans_in(folder: Path, labelled: Container[str], networks: Networks) -> dict[str, list[Span]]:
    """The texts and controls of each labelled picture that is level and has text."""
    if not (stored := SHARDS / f"{folder.name}.spans").exists():
        paths = (path for path in sorted(folder.iterdir()) if path.name[:HASH] in labelled)
        store(stored, _read(paths, LineReader(networks, 0)))
    return dict(pickle.loads(stored.read_bytes()))


def texts_in(folder: Path, labelled: Container[str], networks: Networks) -> dict[str, list[Span]]:
    """As `spans_in`, without the controls."""
    found = spans_in(folder, labelled, networks)
    return {name: [span for span in spans if not span.mark] for name, spans in found.items()}


def _read(paths: Iterator[Path], reader: LineReader) -> Iterator[tuple[str, list[Span]]]:
    for path in paths:
        page = reader.read(pixels_of(path), None, lambda: None)
        texts = [span for span in sift(page.spans).spans if span.tokens]
        if texts and page.to_original is None:
            yield path.name, [*texts, *spans_of_marks(page.marks)]
