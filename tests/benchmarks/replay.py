"""What a vision model's replies make of our reading: `replay.py record|score CORPUS FOLDER`.

`record` writes our requests for 30 pictures into FOLDER, each as NAME.KIND.txt with its images.
Have a model answer each in NAME.KIND.json, without sight of the labels. `score` replays those.
KIND is `fix` for a description with fixes, and `both` for one with a transcription.
"""

import json
import re
import sys
import tempfile
from pathlib import Path
from random import Random

import describe_batch
from describe_batch import Settings
from measuring import images_of, print_header, print_row, read_jsonl
from provider import Provider, Say
from scoring import check

PICTURES = 30
MODEL = "claude-haiku-4-5"  # for counting tokens
KINDS = {"fix": {}, "both": {"ocr_backend": "openai"}}
IDENTIFIER = re.compile(r"[\w./:-]{4,}")


def run(image, script=None, **options):
    """Its row, and the summary."""
    provider = Provider()
    provider.script = script or provider.script
    named = provider.options() | {"model": MODEL} if script or options else {}
    with tempfile.TemporaryDirectory() as output:
        summary = describe_batch.run(image, output, Settings(**named, **options))
        provider.close()
        return next(describe_batch.results(output), None) if not summary.dry_run else None, summary


def record(images, folder):
    folder.mkdir(exist_ok=True)
    for image in images:
        for kind, options in KINDS.items():
            seen = []
            run(image, lambda request, seen=seen: seen.append(request) or Say(), **options)
            system = seen[0].body["messages"][0]["content"]
            (folder / f"{image.stem}.{kind}.txt").write_text(f"{system}\n\n{seen[0].prompt}\n")
            for number, part in enumerate(seen[0].images, 1):
                part.save(folder / f"{image.stem}.{number}.png")


def slipped(reply, kind, known, dice):
    """With one digit changed in a listed identifier that the reply or our reading has."""
    words = (word for text in known for word in text.split() if IDENTIFIER.fullmatch(word))
    candidates = sorted({w for w in words if re.search(r"\d", w) and w in reply["text"].split()})
    if not candidates:
        return None
    word = dice.choice(candidates)
    place = dice.choice([match.start() for match in re.finditer(r"\d", word)])
    wrong = f"{word[:place]}{(int(word[place]) + dice.randint(1, 9)) % 10}{word[place + 1 :]}"
    if kind == "fix":
        return reply | {"fixes": [{"find": word, "replace": wrong}]}, wrong
    text = re.sub(rf"(?<!\S){re.escape(word)}(?!\S)", wrong, reply["text"], count=1)
    return reply | {"transcription": text}, wrong


def score(images, folder, expected):
    local = {image.name: run(image)[0] for image in images}
    print_header(
        "Text",
        "must",
        "rows",
        "ticks",
        "right",
        "Rejected",
        "Disputes",
        "Slips caught",
        "Input tokens",
    )
    print_row("Our reading", *scores(expected, local), *[""] * 4)
    for kind, options in KINDS.items():
        rows, caught, tokens = {}, [], 0
        for image, listed in zip(images, expected, strict=True):
            text = (folder / f"{image.stem}.{kind}.json").read_text()
            rows[image.name] = run(image, lambda _, text=text: Say(text), **options)[0]
            tokens += run(image, dry_run=True, **options)[1].input_tokens
            reply = json.loads(text)
            reply["text"] = reply.get("transcription") or local[image.name]["ocr_text"]
            cells = (cell for row in listed.get("rows", []) for cell in row)
            known = [*listed.get("must", []), *cells]
            if slip := slipped(reply, kind, known, Random(image.name)):
                said = json.dumps({key: slip[0][key] for key in slip[0] if key != "text"})
                row = run(image, lambda _, said=said: Say(said), **options)[0]
                caught.append(slip[1] not in row["ocr_text"] or slip[1] in row["doubtful_words"])
        rejected = sum(row["status"] != "ok" for row in rows.values())
        disputes = [(n, w) for n, row in rows.items() for w in row["warnings"] if "_differ" in w]
        counts = rejected, len(disputes), f"{sum(caught)} of {len(caught)}", tokens // len(images)
        print_row(kind, *scores(expected, rows), *counts)
        (folder / f"{kind}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in rows.values()))


def scores(expected, rows):
    found = check(expected, {name: row["ocr_text"] for name, row in rows.items()})
    return (f"{found[name]:.3f}" for name in ("must", "rows", "ticks", "right"))


def main(step, corpus, folder):
    listed = sorted(read_jsonl(Path(corpus, "expected.jsonl")), key=lambda row: row["file"])
    expected = Random(0).sample(listed, PICTURES)
    images = [images_of(Path(corpus)) / row["file"] for row in expected]
    if step == "record":
        record(images, Path(folder))
    else:
        score(images, Path(folder), expected)


if __name__ == "__main__":
    main(*sys.argv[1:])
