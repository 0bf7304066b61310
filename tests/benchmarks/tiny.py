"""Any number of small images."""

import random

from PIL import Image

PER_FOLDER = 1000


def write_tiny_images(root, count, distinct=None):
    """All differ, unless only the first `distinct` are to, and the rest to be copies of them."""
    noise = random.Random(0)
    for number in range(count):
        path = _path(root, number)
        if number % PER_FOLDER == 0:
            path.parent.mkdir(parents=True)
        if distinct and number >= distinct:
            path.write_bytes(_path(root, number % distinct).read_bytes())
        else:
            Image.frombytes("L", (32, 32), noise.randbytes(32 * 32)).save(path)
    return root


def _path(root, number):
    return root / f"{number // PER_FOLDER:04}/{number:07}.png"
