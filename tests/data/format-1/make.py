"""How this folder was written. It must be run with release 1b769b1 installed:

cd tests/data/format-1 && PYTHONPATH=../.. python make.py && python ../../surface.py > surface.json
"""

import json
import shutil
from pathlib import Path

from PIL import Image

import describe_batch
from helpers import DATA, SAMPLES, drawn, run, save
from provider import Provider, Say

provider = Provider()
PAID = {**provider.options(), "price_in": 1, "price_out": 5, "concurrency": 1}
REFUSED, CUT_OFF = (333, 90), (334, 90)


def answer(seen):
    if seen.image.size == REFUSED:
        return Say("", "refused")
    finish = "length" if seen.image.size == CUT_OFF else "stop"
    return Say(f"A paid description of picture {seen.sha256[:8]}.", finish)


def several(path, *texts, **options):
    first, *rest = (drawn(*lines, size=(420, 120)) for lines in texts)
    first.save(path, save_all=True, append_images=rest, **options)


def table(path):
    rows = [("Invoice", "Customer", "Total")]
    rows += [(f"inv_{n:04}", f"Customer {n}", f"{n * 37}.50") for n in range(1, 27)]
    cells = [
        (20 + 190 * x, 20 + 30 * y, cell)
        for y, row in enumerate(rows)
        for x, cell in enumerate(row)
    ]
    save(path, *cells, size=(560, 850), font_size=17)


provider.script = answer
save("local/note.png", "Stored as ERR_FORMAT_0001")
save("local/gone.png", "This one is deleted in run 4")
table("local/table.png")
several("local/frames.gif", ["Uploading report"], ["Uploading report", "Upload failed"])
Image.new("RGB", (64, 64), "white").save("local/blank.png")
Path("local/broken.png").write_text("not an image")
shutil.copy(DATA / "scripts" / "russian.png", "local")
shutil.copy(DATA / "awkward" / "sideways-scan.png", "local")
shutil.copy("local/note.png", "local/note copy.png")
run("local")

shutil.copytree(SAMPLES / "screens", "paid", ignore=shutil.ignore_patterns("*.jpg"))
several("paid/pages.tiff", ["First page"], ["Second page"], compression="tiff_deflate")
save("paid/tall.png", (20, 20, "Top of the page"), (20, 3400, "End of the page"), size=(400, 3500))
save("paid/refused.png", "Refused by the model", size=REFUSED)
save("paid/cut.png", "Cut off by the limit", size=CUT_OFF)
save("paid/edited.png", "Before the edit")
run("paid", **PAID)

save("listed/ticket.png", "Webhook rejected with 422")
Path("tickets.csv").write_text(
    "path,id,context,team,box\n"
    "listed/ticket.png,T-1,A webhook fails,platform,inbox\n"
    "listed/ticket.png,T-2,,billing,\n"
    "listed/missing.png,T-3,,web,\n"
)
run("tickets.csv", **PAID, ocr_backend="openai")

Path("local/gone.png").unlink()
run("local")

save("paid/edited.png", "After the edit")
run("paid", **PAID)
provider.close()

Path("out/.lock").unlink(missing_ok=True)
status = describe_batch.status("out")
feed = {since: list(describe_batch.changes(since, "out")) for since in range(status.run + 1)}
recorded = {"total_cost_usd": status.total_cost_usd, "unused": status.unused_answers, "feed": feed}
Path("recorded.json").write_text(json.dumps(recorded, ensure_ascii=False) + "\n")
