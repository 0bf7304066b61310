"""Ship the trained networks that score better on the validation split than the shipped ones."""

import argparse
import hashlib
import json
import shutil
import tempfile
from pathlib import Path
from statistics import fmean

from describe_batch.reader.networks import OWN_WEIGHTS
from describe_batch.reader.runtime import InvalidArgument
from training.evaluate import scores

CHECKPOINTS = Path(__file__).with_name("checkpoint")
MANIFEST = OWN_WEIGHTS / "manifest.json"
_STAGE_OF = {
    "detector": "detection",
    "controls": "detection",
    "recogniser": "recognition",
    "links": "layout",
    "tracer": "tracing",
    "titles": "titling",
}
_PICTURES = 300


def ship(name: str) -> str:
    trained, shipped = CHECKPOINTS / f"{name}.onnx", OWN_WEIGHTS / f"{name}.onnx"
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(OWN_WEIGHTS, folder, dirs_exist_ok=True)
        shutil.copy(trained, folder)
        new = scores(_STAGE_OF[name], Path(folder), "validation", _PICTURES)
    try:
        is_same = trained.read_bytes() == shipped.read_bytes()
        old = new if is_same else scores(_STAGE_OF[name], OWN_WEIGHTS, "validation", _PICTURES)
    except (FileNotFoundError, InvalidArgument, ValueError):  # it is new, or takes another input
        old = {"": 0}
    if fmean(new.values()) < fmean(old.values()):
        return f"Kept {name}: {old}, against {new}"
    shutil.copy(trained, shipped)
    manifest = json.loads(MANIFEST.read_text()) if MANIFEST.exists() else {}
    manifest[shipped.name] = {
        "sha256": hashlib.sha256(shipped.read_bytes()).hexdigest(),
        "validation": new,
    }
    MANIFEST.write_text(json.dumps(manifest, indent=2, sort_keys=True) + "\n")
    return f"Shipped {name}: {new}, against {old}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(_STAGE_OF), help=", ".join(_STAGE_OF))
    for name in parser.parse_args().names:
        if (CHECKPOINTS / f"{name}.onnx").exists():
            print(ship(name), flush=True)


if __name__ == "__main__":
    main()
