"""How close a run comes to the ideal request rate: `request_rate.py CORPUS`."""

import sys
import tempfile
import zlib
from pathlib import Path

from PIL import Image

from describe_batch.images.upload import UploadLimits
from measuring import COMMAND, images_of, measured, print_header, print_row, provider_process

IMAGES, LATENCY, CONCURRENCY = 2560, 2, 128


def write_screenshots(originals, folder):
    """As they were saved, each made distinct by a comment."""
    files = [(path.suffix, path.read_bytes()) for path in originals]
    for number in range(IMAGES):
        suffix, data = files[number % len(files)]
        text = b"Comment\0%06d" % number
        if data.startswith(b"\x89PNG"):
            chunk = b"tEXt" + text
            chunk = len(text).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
            data = data[:33] + chunk + data[33:]
        else:
            data = data[:2] + b"\xff\xfe" + (len(text) + 2).to_bytes(2) + text + data[2:]
        (folder / f"{number}{suffix}").write_bytes(data)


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
