"""Ship the list of English words, with its makers' notice."""

import gzip
import shutil

from describe_batch.reader.networks import OWN_WEIGHTS
from training.gather import MATERIAL
from training.texts import material

if __name__ == "__main__":
    words = sorted({word.lower() for word in material()["texts"]["words"] if word.isascii()})
    (OWN_WEIGHTS / "words.txt.gz").write_bytes(gzip.compress("\n".join(words).encode(), mtime=0))
    shutil.copy(MATERIAL / "words-copyright.txt", OWN_WEIGHTS)
