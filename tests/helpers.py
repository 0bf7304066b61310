"""Draw test images, and run the product as its users do."""

import json
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import anyio
from PIL import Image, ImageDraw, ImageFont

import describe_batch
from describe_batch import Settings

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
SAMPLES = ROOT / "sample_data"
CORPUS = ROOT / "tests" / "benchmarks" / "corpus" / "tune" / "images"
BOLD = "fira-sans-700"
FACES = None, "fira-sans-400", BOLD, "noto-serif-400", "jetbrains-mono-400"
COMMAND = str(Path(sys.executable).with_name("describe-batch"))


def font_of(size, face=None):
    """`face` is one of `FACES`. Without one it is Pillow's own."""
    if face:
        return ImageFont.truetype(DATA / "fonts" / f"{face}.woff", size)
    return ImageFont.load_default(size)


def drawn(*texts, size=(640, 160), mode="RGB", paper="white", ink="black", font_size=22, face=None):
    """Each of `texts` is a line, or an (x, y, text)."""
    image = Image.new(mode, size, paper)
    pen, font = ImageDraw.Draw(image), font_of(font_size, face)
    for number, text in enumerate(texts):
        x, y, text = text if isinstance(text, tuple) else (20, 20 + number * 2 * font_size, text)
        pen.text((x, y), text, ink, font)
    return image


def save(path, *texts, **drawing):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    drawn(*texts, **drawing).save(path)
    return path


def many(count, folder="in", start=0):
    for number in range(start, start + count):
        save(f"{folder}/{number:05}.png", (2, 4, f"{number}"), size=(72, 32), font_size=18)
    return folder


def run(inputs="in", output="out", **settings):
    return describe_batch.run(inputs, output, Settings(**settings))


def describe(provider, inputs="in", format="openai", **settings):
    return run(inputs, **{"mode": "describe", **provider.options(format), **settings})


def table(name="results", output="out"):
    return [
        json.loads(line) for line in Path(output, f"{name}.jsonl").read_text("utf-8").splitlines()
    ]


def only_row():
    (row,) = table()
    return row


def read(image, name="image.png", **options):
    """The row that the local backend makes of an image."""
    Path("in").mkdir(exist_ok=True)
    image.save(f"in/{name}", **options)
    run()
    return only_row()


def cli(*arguments, stdin=b"", **options):
    done = subprocess.run(
        [COMMAND, *map(str, arguments)], input=stdin, capture_output=True, timeout=240, **options
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def start(*arguments):
    return subprocess.Popen(
        [COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def wait_until(condition, seconds=120):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, "the condition never came true"
        time.sleep(0.01)


def everything_stored(output="out"):
    return b"".join(path.read_bytes() for path in Path(output).rglob("*") if path.is_file())


def followed(index, since, output="out"):
    """Apply the feed to a dict of chunks, and return the run that it is at."""
    for change in describe_batch.changes(since, output):
        index.pop(change["id"], None)
        if change["op"] == "upsert":
            index[change["id"]] = {name: change[name] for name in ("id", "text", "metadata")}
    return describe_batch.status(output).run


def chunks_by_id(output="out"):
    return {chunk["id"]: chunk for chunk in table("chunks", output)}


def tables_of(output="out"):
    names = ("*.jsonl", "*.parquet", "run.json")
    return {path.name: path.read_bytes() for name in names for path in Path(output).glob(name)}


def python(script, *arguments, **environment):
    """Run a script in a process of its own."""
    command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=240, env=os.environ | environment
    )


def signalled_at(event, pattern, number, *arguments):
    """Run the command, which sends itself a signal at the first such audit event on such a path."""
    script = """
        import os, re, sys
        from describe_batch.cli import main

        event, pattern, number, *arguments = sys.argv[1:]
        waiting = [number]

        def watch(name, details):
            if waiting and name == event and re.search(pattern, str(details[0])):
                os.kill(os.getpid(), int(waiting.pop()))

        sys.addaudithook(watch)
        main(arguments)
    """
    return python(script, event, pattern, int(number), *arguments)


def kill_first_child(monkeypatch):
    start, killed = anyio.open_process, []

    async def started(command, **options):
        process = await start(command, **options)
        if not killed:
            killed.append(process.kill())
        return process

    monkeypatch.setattr(anyio, "open_process", started)
