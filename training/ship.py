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
    "arrows": "arrows",
    "rings": "rings",
    "titles": "titling",
}
_LEARNT_FROM = {"arrows": ["tracer"]}  # those are scored and shipped with it
_PICTURES = 300


def _trained(name: str) -> list[Path]:
    files = (CHECKPOINTS / f"{own}.onnx" for own in (name, *_LEARNT_FROM.get(name, [])))
    return [path for path in files if path.exists()]


def ship(name: str) -> str:
    trained = _trained(name)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(OWN_WEIGHTS, folder, dirs_exist_ok=True)
        for path in trained:
            shutil.copy(path, folder)
        new = scores(_STAGE_OF[name], Path(folder), "validation", _PICTURES)
    try:
        is_same = all(own.read_bytes() == (OWN_WEIGHTS / own.name).read_bytes() for own in trained)
        old = new if is_same else scores(_STAGE_OF[name], OWN_WEIGHTS, "validation", _PICTURES)
    except (FileNotFoundError, InvalidArgument, ValueError):  # it is new, or takes another input
        old = {"": 0}
    if fmean(new.values()) < fmean(old.values()):
        return f"Kept {name}: {old}, against {new}"
    manifest = json.loads(MANIFEST.read_text()) if MANIFEST.exists() else {}
    for path in trained:
        shutil.copy(path, OWN_WEIGHTS)
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        manifest[path.name] = {"sha256": digest, "validation": new}
    MANIFEST.write_text(json.dumps(manifest, indent=2, sort_keys=True) + "\n")
    return f"Shipped {name}: {new}, against {old}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(_STAGE_OF), help=", ".join(_STAGE_OF))
    for name in parser.parse_args().names:
        if _trained(name):
            print(ship(name), flush=True)


if __name__ == "__main__":
    main()
