"""What a nightly run spends besides its ten new images: `night.py CORPUS`."""

import shutil
import sys
import tempfile
from pathlib import Path

from helpers import save
from measuring import COMMAND, images_of, measured, print_header, print_row

if __name__ == "__main__":
    originals = sorted(images_of(Path(sys.argv[1])).iterdir())
    print_header("Run", "Seconds")
    print_row("`--version`", f"{measured(COMMAND, '--version').seconds:.2f}")
    with tempfile.TemporaryDirectory() as scratch:
        images = Path(scratch, "in")

        def night(name):
            command = COMMAND, images, "-o", Path(scratch, "out")
            print_row(name, f"{measured(*command, DESCRIBE_BATCH_CACHE=scratch).seconds:.2f}")

        for number, cache in enumerate(["empty", "filled"]):
            save(images / f"{number}.png", "Setings: Il1O0", size=(640 + number, 160))
            night(f"One new line that needs both recognisers, cache {cache}")
        night("Nothing new")
        for path in originals[:: len(originals) // 10][:10]:
            shutil.copy(path, images)
        night("Ten new images")
