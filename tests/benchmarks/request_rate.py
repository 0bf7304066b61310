"""How close a run comes to the ideal request rate: `request_rate.py CORPUS`."""

import sys
import tempfile
from pathlib import Path

from PIL import Image

from describe_batch.images.upload import UploadLimits
from measuring import COMMAND, images_of, measured, print_header, print_row, provider_process

IMAGES = 1280
LATENCY = 2  # seconds
CONCURRENCY = 128


def write_screenshots(originals, folder):
    """In their own formats and modes, each made distinct by a few pixels."""
    for place, path in enumerate(originals):
        with Image.open(path) as image:
            copy, format = image.copy(), image.format
        for number in range(place, IMAGES, len(originals)):
            turn = number // len(originals)
            copy.paste(copy.crop((0, 0, 8, 8)).point(lambda shade: 255 - shade), (0, 0))
            copy.paste(copy.crop((0, 0, 8, 8)), (8 * (turn % 24), 8 * (turn // 24)))
            copy.save(folder / f"{number}{path.suffix}", format, compress_level=1, quality=90)


def fits(path):
    """Whether its pixels can be sent as they are: nothing to shrink, and nothing see-through."""
    with Image.open(path) as image:
        is_opaque = image.convert("RGBA").getextrema()[3][0] == 255
        return is_opaque and max(image.size) <= UploadLimits().max_side


def measure(originals):
    with tempfile.TemporaryDirectory() as scratch, provider_process(LATENCY) as (flags, seen):
        images = Path(scratch, "in")
        images.mkdir()
        write_screenshots(originals, images)
        output = Path(scratch, "out")
        cost = measured(COMMAND, images, "-o", output, "--concurrency", CONCURRENCY, *flags)
    calls = seen["requests"]
    ideal = calls * LATENCY / CONCURRENCY
    print_header(
        f"{len(originals)} images, {calls:,} calls", "Seconds", "Calls a second", "Share of ideal"
    )
    for name, seconds in [
        ("Ideal", ideal),
        ("First request to last answer", seen["last"] - seen["first"] + LATENCY),
        ("Whole process", cost.seconds),
    ]:
        print_row(name, f"{seconds:.1f}", f"{calls / seconds:.1f}", f"{ideal / seconds:.1%}")


if __name__ == "__main__":
    everything = sorted(images_of(Path(sys.argv[1])).iterdir())
    measure(everything)
    if 0 < len(fitting := list(filter(fits, everything))) < len(everything):
        measure(fitting)
