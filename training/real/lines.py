"""Label lines of real screenshots for the recogniser. Run again, it goes on.

A line is kept where our recogniser and PP-OCR agree, or where PP-OCR reads it alike at two sizes
and the judge is sure. The manuals are those of manuals.tsv, which no score is taken on.
"""

import argparse
import csv
import pickle
import re
from collections.abc import Iterator
from pathlib import Path
from random import Random

import cv2
import numpy as np

from describe_batch.reader.detection import screens
from describe_batch.reader.detection.sheet import Sheet
from describe_batch.reader.networks import OWN_WEIGHTS, Networks
from describe_batch.reader.recognition import ctc, judge
from describe_batch.reader.recognition.own import MARGIN, OwnRecogniser
from describe_batch.reader.recognition.ppocr import CLOSE_LOOK, GLANCE, PPOCR
from describe_batch.reader.recognition.signs import CJK, FOREIGN, UPSIDE_DOWN
from describe_batch.reader.recognition.spelling import ALIKE
from describe_batch.reader.recognition.strips import strip_of
from describe_batch.reader.shapes import TextBox
from training.dataset import SHARDS
from training.gather import MATERIAL
from training.real.git import fetched
from training.samples import Sample, spelt

MANUALS = MATERIAL / "manuals"
_PICTURES = 110  # of a manual
_BYTES = range(15_000, 1_200_001)
_LONGEST = 60  # cap heights
_TIMES_SEEN = 2  # at most, for one text in a manual
_PLAIN = 0.97  # our recogniser's certainty, from which a line has little to teach it
_PLAIN_KEPT = 0.35
_SURE = 0.5
_COPIES_OF_A_CORRECTION = 3


class Labeller:
    def __init__(self, networks: Networks) -> None:
        self._detector = networks.detector
        self._own = OwnRecogniser(networks.recogniser)
        self._other = PPOCR(lambda: networks.ppocr_western)

    def samples(self, folder: Path) -> Iterator[Sample]:
        dice, seen = Random(folder.name), list[str]()
        for path in sorted(folder.iterdir()):
            page = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
            if page is None or (sheet := Sheet(page)).is_photo:
                continue
            for box in screens.detect(self._detector, sheet).texts:
                if box.angle or box.length > _LONGEST * box.cap:
                    continue
                own = self._own.read(page, box)
                ours = own.lattice.best()
                text = ctc.spelt(ours)
                is_odd = own.struck.any() or {CJK, FOREIGN, UPSIDE_DOWN} & set(text)
                if not text or is_odd or seen.count(text) >= _TIMES_SEEN:
                    continue
                seen.append(text)
                if min(letter.certainty for letter in ours) < _PLAIN:
                    label = self._label(page, box, own.lattice)
                else:
                    label = text if dice.random() < _PLAIN_KEPT else ""
                if spelt(label):
                    shown = box._replace(length=box.length + 2 * MARGIN * box.cap)
                    sample = Sample(strip_of(page, shown), spelt(label))
                    yield from [sample] * (1 if label == text else _COPIES_OF_A_CORRECTION)

    def _label(self, page: np.ndarray, box: TextBox, own: ctc.Lattice) -> str:
        """Empty if it is in doubt."""
        end, ours = box.length / 2 + MARGIN * box.cap, own.best()
        glance = self._other.read(page, box, -end, end, GLANCE)
        if _plain(glance.best()) == _plain(ours):
            return ctc.spelt(ours)
        close = self._other.read(page, box, -end, end, CLOSE_LOOK)
        if _plain(close.best()) == _plain(ours):
            return ctc.spelt(ours)
        judged = judge.judged(ours, own, close, judge.ON_PHOTOS)
        is_sure = min((letter.certainty for letter in judged), default=0) > _SURE
        is_agreed = _plain(glance.best()) == _plain(close.best()) == _plain(judged)
        return ctc.spelt(judged) if is_sure and is_agreed else ""


def _plain(letters: ctc.Letters) -> str:
    return ctc.spelt(letters).translate(ALIKE)


def _pictures_of(repository: str, commit: str) -> Path:
    if not (folder := MANUALS / repository.replace("/", "+")).exists():
        (draft := folder.with_name("draft")).mkdir(parents=True, exist_ok=True)
        with fetched(repository, commit) as git:
            listed = re.findall(
                r"blob (\w+) +(\d+)\t.*\.(?:png|jpg)\n", git("ls-tree", "-rl", commit).decode()
            )
            for name in sorted({name for name, size in listed if int(size) in _BYTES})[:_PICTURES]:
                (draft / name).write_bytes(git("cat-file", "blob", name))
        draft.rename(folder)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", type=Path, default=OWN_WEIGHTS)
    cv2.setNumThreads(1)
    labeller = Labeller(Networks(weights=parser.parse_args().weights))
    listed = Path(__file__).with_name("manuals.tsv").read_text("utf-8").splitlines()
    for row in csv.DictReader(listed, delimiter="\t"):
        folder = _pictures_of(row["repo"], row["commit"])
        if not (shard := SHARDS / "train" / f"real-{folder.name}.recogniser").exists():
            samples = [tuple(sample) for sample in labeller.samples(folder)]
            (draft := shard.with_suffix(".draft")).write_bytes(pickle.dumps(samples))
            draft.replace(shard)
            print(f"{row['repo']}: {len(samples)} lines", flush=True)


if __name__ == "__main__":
    main()
