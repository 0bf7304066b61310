"""Copy a few screens of the test split, with what they show, to where the tests hold accuracy."""

import json
import shutil
from pathlib import Path
from random import Random

from PIL import Image

from training.evaluate import expectations
from training.render.catalogue import SOURCES
from training.truth import SCREENS, load

_FOLDER = Path(__file__).parents[1] / "tests" / "data" / "rendered"
_OF_A_SOURCE = 4  # pictures
_MOST_PIXELS = 1.1e6
_LEAST_FACTS = 6
_SHORTEST_WORD = 4


def main() -> None:
    shutil.rmtree(_FOLDER, ignore_errors=True)
    (_FOLDER / "images").mkdir(parents=True)
    lines = []
    for source in (source for source in SOURCES if source.split == "test"):
        paths, taken = sorted(SCREENS.glob(f"{source.name}/*.json")), 0
        for path in Random(0).sample(paths, len(paths)):
            screen = load(path)
            expected, image = expectations(screen), Image.fromarray(screen.pixels)
            facts = len(expected["rows"]) + len(expected["ticks"])
            if (
                taken < _OF_A_SOURCE
                and image.width * image.height < _MOST_PIXELS
                and facts >= _LEAST_FACTS
            ):
                name, taken = f"{source.name}-{path.stem}.png", taken + 1
                image.save(_FOLDER / "images" / name, optimize=True)
                words = sorted({w.text for w in screen.words if len(w.text) >= _SHORTEST_WORD})
                lines.append(
                    json.dumps({"file": name, "must": words, **expected}, ensure_ascii=False)
                )
    (_FOLDER / "expected.jsonl").write_text("".join(f"{line}\n" for line in lines), "utf-8")


if __name__ == "__main__":
    main()
