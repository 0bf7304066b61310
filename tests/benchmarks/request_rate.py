"""How close a run comes to the ideal request rate, with a backend that takes 2 s to answer."""

import io
import tempfile
import zlib
from pathlib import Path

from PIL import Image

from measuring import COMMAND, HERE, measured, print_header, print_row, provider_process

IMAGES, LATENCY, CONCURRENCY = 3000, 2, 256


def write_screenshots(folder):
    """Real screenshots, each made distinct by the resolution that it declares."""
    originals = []
    for path in sorted(HERE.glob("corpus/tune/images/*.png")):
        image, file = Image.open(path), io.BytesIO()
        if max(image.size) <= 2048:
            image.save(file, "PNG")
            originals.append(file.getvalue())
    after_header = 33
    for number in range(IMAGES):
        chunk = b"pHYs" + (number + 1).to_bytes(4) * 2 + b"\1"
        chunk = (9).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
        data = originals[number % len(originals)]
        (folder / f"{number}.png").write_bytes(data[:after_header] + chunk + data[after_header:])


def main():
    with tempfile.TemporaryDirectory() as scratch, provider_process(LATENCY) as (flags, seen):
        images = Path(scratch, "in")
        images.mkdir()
        write_screenshots(images)
        output = Path(scratch, "out")
        cost = measured(COMMAND, images, "-o", output, "--concurrency", CONCURRENCY, *flags)
    assert seen["requests"] == IMAGES
    ideal = IMAGES * LATENCY / CONCURRENCY
    print_header(f"{IMAGES:,} calls", "Seconds", "Calls a second", "Share of ideal")
    for name, seconds in [
        ("Ideal", ideal),
        ("First request to last answer", seen["last"] - seen["first"] + LATENCY),
        ("Whole process", cost.seconds),
    ]:
        print_row(name, f"{seconds:.1f}", f"{IMAGES / seconds:.1f}", f"{ideal / seconds:.1%}")


if __name__ == "__main__":
    main()
