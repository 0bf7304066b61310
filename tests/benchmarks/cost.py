"""What routing sends, and what 200,000 such images would cost: `cost.py CORPUS...`."""

import sys
import tempfile
from itertools import product
from pathlib import Path

import describe_batch
from describe_batch import Settings
from measuring import images_of, print_header, print_row, read_jsonl
from provider import Provider

MODELS = {"openai": "gpt-6-luna", "anthropic": "claude-haiku-4-5"}
IMAGES = 200_000


def routing(corpus, output):
    provider, listed = Provider(record=False), corpus / "expected.jsonl"
    describe_batch.run(images_of(corpus), output, Settings(route="auto", **provider.options()))
    provider.close()
    needed = (
        {row["file"] for row in read_jsonl(listed) if row.get("needs_model")}
        if listed.exists()
        else ()
    )
    rows = list(describe_batch.results(output))
    for name, is_needed in ("need a model", True), ("need none", False):
        own = [row for row in rows if (Path(row["source"]).name in needed) == is_needed]
        sent = sum(row["route_reason"] != "text_is_enough" for row in own)
        print(f"{corpus.name}: of {len(own)} that {name}, {sent} are sent")


def costs(corpus, output):
    print_header("Route", "Tier", "Calls", *MODELS.values())
    for route, tier in product(["all", "auto"], ["standard", "batch"]):
        chosen = {"route": route, "tier": tier, "dry_run": True}
        runs = [
            describe_batch.run(images_of(corpus), output, Settings(backend=b, model=m, **chosen))
            for b, m in MODELS.items()
        ]
        scale = IMAGES / runs[0].images
        dollars = (f"${run.cost_usd * scale:,.0f}" for run in runs)
        print_row(f"`{route}`", f"`{tier}`", f"{round(runs[0].calls * scale, -3):,.0f}", *dollars)


if __name__ == "__main__":
    for corpus in map(Path, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as output:
            routing(corpus, output)
            costs(corpus, output)
