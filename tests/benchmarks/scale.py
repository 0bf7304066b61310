"""Time and memory as the inputs grow in number, then in size: `scale.py COUNT[/DISTINCT]...`."""

import sys
import tempfile
from pathlib import Path

from PIL import Image

from measuring import COMMAND, HERE, measured, print_header, print_row, provider_process
from tiny import write_tiny_images

BARE_WALK = """
import os, sys
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        os.stat(os.path.join(folder, name))
"""
HUGE_IMAGES, HUGE_SIDE = 6, 10_000


def many_images(scratch, count, distinct=None):
    images = write_tiny_images(scratch / "in", count, distinct)
    with provider_process(0) as (flags, seen):
        command = [COMMAND, images, "-o", scratch / "out", "--concurrency", 32, *flags]
        first = measured(*command)
        rerun = measured(*command)
    assert seen["requests"] == (distinct or count)
    walk = measured(sys.executable, "-c", BARE_WALK, images)
    print_row(
        f"{count:,}" + (f", {distinct:,} distinct" if distinct else ""),
        f"{first.seconds:.0f}",
        f"{first.seconds / count * 1000:.2f}",
        f"{first.peak_mib:.0f}",
        f"{(scratch / 'out' / 'state.db').stat().st_size / count:.0f}",
        f"{seen['first'] - first.started:.1f}",
        f"{rerun.seconds:.1f}",
        f"{walk.seconds:.2f}",
        f"{rerun.seconds / walk.seconds:.1f}×",
    )


def huge_images(scratch):
    images = scratch / "in"
    images.mkdir()
    for number, path in enumerate(sorted(HERE.glob("corpus/tune/images/*-0.png"))[:HUGE_IMAGES]):
        canvas = Image.new(["RGB", "RGBA"][number % 2], (HUGE_SIDE, HUGE_SIDE), "white")
        for corner in range(0, HUGE_SIDE, HUGE_SIDE // 3):
            canvas.paste(Image.open(path), (corner, corner))
        canvas.save(images / path.name)
    print_header(f"{HUGE_IMAGES} images of 100 megapixels", "Concurrency", "Seconds", "Peak MiB")
    with provider_process(0) as (remote, _):
        for name, flags in {"Local": [], "Remote": remote}.items():
            for concurrency in 1, 256:
                output = scratch / f"{name}{concurrency}"
                cost = measured(COMMAND, images, "-o", output, "--concurrency", concurrency, *flags)
                print_row(name, concurrency, f"{cost.seconds:.0f}", f"{cost.peak_mib:.0f}")


if __name__ == "__main__":
    first_run = ["Seconds", "ms each", "Peak MiB", "State, bytes each", "First call at (s)"]
    print_header("Inputs", *first_run, "Rerun (s)", "Bare walk (s)", "Rerun / walk")
    for size in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            many_images(Path(scratch), *map(int, size.split("/")))
    with tempfile.TemporaryDirectory() as scratch:
        huge_images(Path(scratch))
