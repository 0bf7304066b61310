"""How close a run comes to the ideal request rate: `request_rate.py CORPUS`."""

import sys
import tempfile
import zlib
from pathlib import Path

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


def main(corpus):
    with tempfile.TemporaryDirectory() as scratch, provider_process(LATENCY) as (flags, seen):
        images = Path(scratch, "in")
        images.mkdir()
        write_screenshots(sorted(images_of(corpus).iterdir()), images)
        output = Path(scratch, "out")
        cost = measured(COMMAND, images, "-o", output, "--concurrency", CONCURRENCY, *flags)
    calls = seen["requests"]
    ideal = calls * LATENCY / CONCURRENCY
    print_header(f"{calls:,} calls", "Seconds", "Calls a second", "Share of ideal")
    for name, seconds in [
        ("Ideal", ideal),
        ("First request to last answer", seen["last"] - seen["first"] + LATENCY),
        ("Whole process", cost.seconds),
    ]:
        print_row(name, f"{seconds:.1f}", f"{calls / seconds:.1f}", f"{ideal / seconds:.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
