"""CPU time of one image as its cells, lines and pages grow tenfold."""

import tempfile
import time
from pathlib import Path
from random import Random

import describe_batch
from helpers import drawn
from measuring import print_header, print_row


def cells(count):
    dice, across = Random(count), round(count**0.5 * 0.7)
    texts = [
        (20 + n % across * 80, 20 + n // across * 26, str(dice.randrange(100, 10**5)))
        for n in range(count)
    ]
    return [drawn(*texts, size=(across * 80 + 40, count // across * 26 + 70), font_size=14)]


def lines(count):
    texts = [f"Parcel {Random(count + n).randrange(10**6)} left the depot" for n in range(count)]
    return [drawn(*texts, size=(400, 28 * count + 40), font_size=14)]


def pages(count):
    return [lines(20 + n % 2)[0].crop((0, n, 400, 600)) for n in range(count)]


def seconds(images):
    with tempfile.TemporaryDirectory() as folder:
        images[0].save(path := Path(folder, "a.tiff"), save_all=True, append_images=images[1:])
        settings = describe_batch.Settings(mode="ocr", line_cache=0)
        started = time.process_time()
        assert describe_batch.run(path, Path(folder, "out"), settings).ok == 1
        return time.process_time() - started


if __name__ == "__main__":
    seconds(lines(5))  # loads the networks
    print_header("One image with", "Few", "CPU (s)", "Many", "CPU (s)", "Ratio")
    for draw, few in (cells, 300), (lines, 100), (pages, 3):
        small, large = seconds(draw(few)), seconds(draw(10 * few))
        figures = few, f"{small:.1f}", 10 * few, f"{large:.1f}", f"{large / small:.1f}×"
        print_row(draw.__name__, *figures)
