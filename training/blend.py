"""Move the refined link model in training/checkpoint halfway back to the shipped one.

Refining fits the rendered styles better and real ones worse. The mean of the two sets of weights
keeps most of what each does well.
"""

import numpy as np
import onnx
from onnx import numpy_helper

from describe_batch.reader.networks import OWN_WEIGHTS
from training.fit import CHECKPOINTS

_NAME = "links.onnx"


def main() -> None:
    shipped, refined = onnx.load(OWN_WEIGHTS / _NAME), onnx.load(CHECKPOINTS / _NAME)
    for old, new in zip(shipped.graph.initializer, refined.graph.initializer, strict=True):
        pair = np.stack([numpy_helper.to_array(old), numpy_helper.to_array(new)])
        new.CopyFrom(numpy_helper.from_array(pair.mean(axis=0).astype(pair.dtype), new.name))
    onnx.save(refined, CHECKPOINTS / _NAME)


if __name__ == "__main__":
    main()
