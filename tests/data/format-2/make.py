"""How this folder was written. It must be run with release 7a62822 installed:

cd tests/data/format-2 && PYTHONPATH=../.. python make.py && python ../../surface.py > surface.json
"""

import json
import shutil
from pathlib import Path

import describe_batch
from batch_provider import Batches
from helpers import DATA, SAMPLES, run, save
from provider import Provider, Say

# Put together here, so that no scanner takes this file for a leak.
TOKEN = "ghp" + "_" + "7Kq2Zt9Xw4Rb8Nc3Vh6Md5Pf2Gs7Ty4Ue8Ja"
PASSWORD = "Tr7ub4dor9x"
LOGIN_SIZE = (900, 180)

vendor = Batches(provider := Provider())
PAID = {**provider.options(), "price_in": 1, "price_out": 5, "concurrency": 1}
CORRECTED = {"corrections": "corrections.jsonl"}


def answer(seen):
    if seen.image.size == LOGIN_SIZE:
        return Say(f"A form in which {PASSWORD} has been typed.")
    return Say(f"A paid description of picture {seen.sha256[:8]}.")


vendor.answer = answer
save("local/note.png", "Stored as ERR_FORMAT_0002")
save("local/falcon.png", "The Falcon has landed.")
save("local/private.png", "A private remark about walruses.")
save("local/push.png", "The push was refused.", f"remote: bad key {TOKEN}", size=(900, 130))
shutil.copy(SAMPLES / "screens" / "table.png", "local")
shutil.copy("local/note.png", "local/note copy.png")
Path("local/broken.png").write_text("not an image")
run("local")

save("paid/login.png", "Sign in", f"Password: {PASSWORD}", size=LOGIN_SIZE)
shutil.copy(SAMPLES / "screens" / "form.png", "paid")
Path("tickets.csv").write_text(
    "path,id,context,note\n"
    f"paid/login.png,T-1,The key {TOKEN} fails,key {TOKEN}\n"
    "paid/form.png,T-2,A webhook fails,plain\n"
)
run("tickets.csv", **PAID)

save("wiki/.img/gate.png", "Gate 7 is closed")
Path("wiki/gates.md").write_text(f"# Gates\n\nUse the key {TOKEN}.\n\n![Panel](.img/gate.png)\n")
shutil.copy(DATA / "documents" / "files" / "office" / "outage-review.docx", "wiki")
run("wiki", documents=True, **PAID)

corrections = [
    {"source": "local/falcon.png", "find": "Falcon", "replace": "Heron"},
    {"source": "local/private.png", "hide": True},
    {"source": "local/table.png", "description": "The invoices of one month."},
]
Path("corrections.jsonl").write_text("".join(json.dumps(row) + "\n" for row in corrections))
run("local", **CORRECTED)

save("batched/first.png", "Waiting in a batch")
save("batched/second.png", "Also waiting")
run("batched", tier="batch", **PAID, **CORRECTED)
provider.close()

for name in ".lock", ".state-checked":
    Path("out", name).unlink(missing_ok=True)
status = describe_batch.status("out")
(batch,) = vendor.batches.values()
recorded = {
    "total_cost_usd": status.total_cost_usd,
    "unused": status.unused_answers,
    "feed": {since: list(describe_batch.changes(since, "out")) for since in range(status.run + 1)},
    "batch": {
        "server": provider.url,
        "id": batch.id,
        "file": batch.label,
        "requests": {id: seen.body for id, seen in batch.requests.items()},
    },
}
Path("recorded.json").write_text(json.dumps(recorded, ensure_ascii=False) + "\n")
