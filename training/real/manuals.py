"""Make examples of the screenshots in real manuals. Run again, it goes on.

For the recogniser, a line is kept where it and PP-OCR agree, or where PP-OCR reads it alike at two
sizes and the judge is sure. For the detector, a text is what the recogniser can read. marks.tsv has
model-labelled controls, with the icons that were taken for them.
No score is taken on these manuals.
"""

import argparse
import pickle
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from random import Random
from statistics import fmean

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
from describe_batch.reader.shapes import Box, TextBox
from training.crops import Surroundings, surroundings_of
from training.dataset import SHARDS, store
from training.gather import MATERIAL
from training.real.pictures import HASH, folder_of, rows_of
from training.samples import Sample, spelt
from training.scenes import Scene, scene_of_screenshot

MANUALS = MATERIAL / "manuals"
_PICTURES = {"all": 110, "lines": 330, "titles": 45}  # of a manual, by its use
_BYTES = range(15_000, 1_200_001)
_LONGEST = 60  # cap heights

_WIDEST_ICON = 2  # cap heights
_LIKELY_TEXT = 0.55
_LEGIBLE = 0.8
_PLAIN = 0.8  # our recogniser's certainty, from which a line has little to teach it
_PLAIN_KEPT = 0.8
_SURE = 0.5
_COPIES = 2
_COPIES_OF_A_CORRECTION = 8
_WEARINGS = 6  # of a screenshot, for the detector

Texts = list[tuple[TextBox, str]]


class Labeller:
    def __init__(self, networks: Networks) -> None:
        self._detector = networks.detector
        self._own = OwnRecogniser(networks.recogniser)
        self._other = PPOCR(lambda: networks.ppocr_western)

    def examples(self, folder: Path) -> tuple[list[Sample], dict[str, Texts]]:
        """With the texts of each screenshot."""
        dice, seen = Random(folder.name), Counter[str]()
        samples, texts = list[Sample](), dict[str, Texts]()
        for path in sorted(folder.iterdir()):
            page = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
            if page is None or (sheet := Sheet(page)).is_photo:
                continue
            texts[path.name] = []
            found = screens.detect(self._detector, sheet).texts
            for box in (box for box, chance in found.items() if chance > _LIKELY_TEXT):
                own = self._own.read(page, box)
                ours = own.lattice.best()
                seen[text := ctc.spelt(ours)] += 1
                texts[path.name] += [(box, kind) for kind in _kind_of(ours, box)]
                is_odd = box.angle or own.struck.any() or {CJK, FOREIGN, UPSIDE_DOWN} & set(text)
                if text and not is_odd and seen[text] == 1 and box.length < _LONGEST * box.cap:
                    samples += self._samples(page, box, own.lattice, dice)
        return samples, texts

    def _samples(
        self, page: np.ndarray, box: TextBox, own: ctc.Lattice, dice: Random
    ) -> list[Sample]:
        text = ctc.spelt(ours := own.best())
        if min(letter.certainty for letter in ours) < _PLAIN:
            label = self._label(page, box, own)
        else:
            label = text if dice.random() < _PLAIN_KEPT else ""
        if not spelt(label):
            return []
        shown = box._replace(length=box.length + 2 * MARGIN * box.cap)
        sample = Sample(strip_of(page, shown), spelt(label))
        return [sample] * (_COPIES if label == text else _COPIES_OF_A_CORRECTION)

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


def _kind_of(letters: ctc.Letters, box: TextBox) -> list[str]:
    """None for what is plainly no text."""
    if not letters and box.length < _WIDEST_ICON * box.cap:
        return []
    is_text = len(letters) > 1 and fmean(letter.certainty for letter in letters) > _LEGIBLE
    return ["text" if is_text else "unknown"]


def _plain(letters: ctc.Letters) -> str:
    return ctc.spelt(letters).translate(ALIKE)


def _chosen(count: int, sizes: dict[str, int]) -> list[str]:
    return [name for name, size in sizes.items() if size in _BYTES][:count]


@cache
def _marks() -> dict[str, Texts]:
    marks = defaultdict[str, Texts](list)
    for row in rows_of("marks.tsv"):
        box = Box(*map(float, row["box"].split()))
        marks[row["picture"]].append(
            (TextBox(box.centre_x, box.centre_y, box.width, box.height), row["kind"])
        )
    return marks


def _surroundings(folder: Path) -> Iterator[Surroundings]:
    for path in sorted(folder.iterdir()):
        if known := [mark for mark in _marks()[path.name[:HASH]] if mark[1] != "unknown"]:
            page = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
            yield from (surroundings_of(page, box.box, kind) for box, kind in known)


def _scenes(folder: Path, texts: dict[str, Texts]) -> Iterator[Scene | None]:
    for name, own in texts.items():
        page, things = (
            cv2.imread(str(folder / name), cv2.IMREAD_COLOR_RGB),
            own + _marks()[name[:HASH]],
        )
        yield from (
            scene_of_screenshot(page, things, Random(f"{name} {n}")) for n in range(_WEARINGS)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", type=Path, default=OWN_WEIGHTS)
    cv2.setNumThreads(1)
    labeller = Labeller(Networks(weights=parser.parse_args().weights))
    for row in rows_of("manuals.tsv"):
        folder = folder_of(row, MANUALS, partial(_chosen, _PICTURES[row["use"]]))
        if row["use"] == "titles":
            continue
        lines, found, scenes, controls = (
            SHARDS / "train" / f"real-{folder.name}.{kind}"
            for kind in ("recogniser", "texts", "detector", "real-controls")
        )
        if not controls.exists():
            store(controls, _surroundings(folder))
        if not found.exists():
            samples, texts = labeller.examples(folder)
            store(lines, samples)
            store(found, texts.items())
            print(f"{row['repo']}: {len(samples)} lines", flush=True)
        if row["use"] == "all" and not scenes.exists():
            store(scenes, _scenes(folder, dict(pickle.loads(found.read_bytes()))))


if __name__ == "__main__":
    main()
