"""Pick out the lines that the shipped recogniser gets slightly wrong. Run again, it goes on.

Most lines teach it nothing more, so `training.batches` shows it these more often.
"""

import pickle
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from describe_batch.cores import usable_cores
from describe_batch.reader.recognition import strips
from training.crops import shipped_networks
from training.dataset import SHARDS, store

_MOST_WRONG = 3  # letters; with more, the truth is likelier wrong than the network


def _is_hard(strip: np.ndarray, label: list[int], *_: object) -> bool:
    (scores,) = shipped_networks().recogniser.run(None, {"x": strips.as_input(strip)[None]})
    # `Lattice.best` would drop doubled and outer spaces, which are errors to learn from.
    best = scores[:, :-1].argmax(axis=1)
    read = best[(np.diff(best, prepend=0) != 0) & (best != 0)].tolist()
    missed, invented = Counter(label) - Counter(read), Counter(read) - Counter(label)
    return 0 < max(missed.total(), invented.total()) <= _MOST_WRONG


def _mine(shard: Path) -> None:
    if not (hard := shard.with_suffix(".hard")).exists():
        store(hard, (line for line in pickle.loads(shard.read_bytes()) if _is_hard(*line)))


if __name__ == "__main__":
    with ProcessPoolExecutor(usable_cores()) as pool:
        list(pool.map(_mine, sorted(SHARDS.glob("train/*.recogniser"))))
