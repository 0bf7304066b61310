"""Any number of small, distinct images."""

import random

from PIL import Image

PER_FOLDER = 1000


def write_tiny_images(root, count):
    noise = random.Random(0)
    for number in range(count):
        folder = root / f"{number // PER_FOLDER:04}"
        if number % PER_FOLDER == 0:
            folder.mkdir(parents=True)
        Image.frombytes("L", (32, 32), noise.randbytes(32 * 32)).save(folder / f"{number:07}.png")
    return root
