"""The forms of PP-OCR's networks that we run. Deriving them takes a second, so they are kept."""

import os
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from describe_batch.reader.runtime import (
    CPU,
    GraphOptimizationLevel,
    InferenceSession,
    one_core,
    ort_version,
)
from describe_batch.settings import cache_folder
from describe_batch.text import digest

Model = Path | bytes
"""A file is better, as a session holds on to the bytes that it was made from."""


def detector(original: Path) -> Model:
    return _kept("detector", lambda: _detector(original))


def recogniser(original: Path, in_8_bits: bool, with_cjk: bool = True) -> Model:
    name = f"recogniser {in_8_bits} {with_cjk}"
    return _kept(name, lambda: _recogniser(original, in_8_bits, with_cjk))


def _kept(name: str, derive: Callable[[], bytes]) -> Model:
    recipes = [Path(__file__).with_name(f"{file}.py").read_text() for file in ("rewrite", "stem")]
    key = digest(version("rapidocr"), ort_version, recipes, name)
    folder = cache_folder() / "models"
    for kept in folder.glob(f"{key}-*.onnx"):
        with suppress(OSError):
            if kept.stem.endswith(_checksum(kept.read_bytes())):
                return kept
    model = derive()
    kept = folder / f"{key}-{_checksum(model)}.onnx"
    with suppress(OSError):  # a read-only home only costs that second again
        kept.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=kept.parent, delete=False) as draft:
            draft.write(model)
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).replace(kept)
    return model


def _checksum(model: bytes) -> str:
    """It is part of the file's name, so that one that is cut short or damaged is made again."""
    return f"{zlib.crc32(model):08x}"


def _detector(original: Path) -> bytes:
    import onnx

    from describe_batch.reader import rewrite

    rewrite.zero_dead_weights(model := onnx.load(original))
    return bytes(model.SerializeToString())


def _recogniser(original: Path, in_8_bits: bool, with_cjk: bool) -> bytes:
    import onnx

    from describe_batch.reader import rewrite, stem

    # With its constants folded, it has the form that `rewrite` knows.
    options = one_core()
    options.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_BASIC
    with tempfile.TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(Path(folder, original.name))
        InferenceSession(original, options, providers=[CPU])
        model = onnx.load(options.optimized_model_filepath)
    rewrite.zero_dead_weights(model)
    rewrite.accept_any_height(model)
    rewrite.accept_grey(model)
    if not with_cjk:
        rewrite.forget_cjk(model)
    if in_8_bits:
        rewrite.quantise(model)
        stem.quantise_stem(model, one_core())
    return bytes(model.SerializeToString())
