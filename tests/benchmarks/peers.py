"""Read a folder with another OCR tool, as its makers suggest: `peers.py NAME FOLDER OUTPUT`."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def rapidocr(paths):
    from rapidocr import RapidOCR

    engine = RapidOCR(params={"Global.log_level": "error"})
    return [result.to_markdown() if result.txts else "" for result in map(engine, paths)]


def tesseract(paths):
    def read(path):
        command = ["tesseract", path, "stdout"]
        one_thread = os.environ | {"OMP_THREAD_LIMIT": "1"}
        return subprocess.check_output(command, env=one_thread, stderr=subprocess.DEVNULL).decode()

    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    with ThreadPoolExecutor(cores) as pool:
        return list(pool.map(read, paths))


def faster_paddle(size, paths):
    from faster_paddle import OcrEngine

    engine = OcrEngine(model_size=size)
    return [engine.ocr(path.read_bytes())["text"] for path in paths]


PEERS = {
    "RapidOCR": rapidocr,
    "Tesseract": tesseract,
    "faster-paddle small": partial(faster_paddle, "small"),
    "faster-paddle tiny": partial(faster_paddle, "tiny"),
}


def is_installed(name):
    if name == "Tesseract":
        return bool(shutil.which("tesseract"))
    return bool(find_spec(name.split()[0].lower().replace("-", "_")))


if __name__ == "__main__":
    name, folder, output = sys.argv[1:]
    images = sorted(path for path in Path(folder).iterdir() if path.suffix != ".jsonl")
    texts = zip((image.name for image in images), PEERS[name](images), strict=True)
    Path(output).write_text(json.dumps(dict(texts)))
