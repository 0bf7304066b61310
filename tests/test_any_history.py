"""Runs, edits, losses, faults, kills and restores in any order, with the rules checked throughout.

`make test-histories` runs many more histories, and longer ones.
"""

import hashlib
import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import describe_batch
from batch_provider import Batches
from describe_batch import SetupError
from helpers import (
    chunks_by_id,
    describe,
    followed,
    save,
    signalled_at,
    start,
    tables_of,
    wait_until,
)
from provider import RESET, STALL, Say, error

HISTORIES, STEPS = map(int, os.environ.get("HISTORIES", "12x25").split("x"))
PRICES, EACH = {"price_in": 1, "price_out": 5}, 0.0015
STATE = Path("out/state.db")
MAIL = "ann@example.org"
PATHS = st.sampled_from([f"in/{folder}{n}.png" for folder in ("", "shared/") for n in range(3)])


class Nightly(RuleBasedStateMachine):
    provider = None

    def __init__(self):
        super().__init__()
        os.chdir(tempfile.mkdtemp(dir=self.home))
        self.versions, self.model = 0, "first"
        self.billed, self.answered = 0, set()
        """Calls whose replies the state has had, and what it holds a good answer for."""
        self.index, self.cursor = {}, 0
        self.is_worse, self.saved, self.on_lost_mount = False, None, set()
        save("in/anchor.png", "anchor", size=(120, 40))
        save("mount/anchor.png", "shared", size=(120, 40))
        os.symlink("../mount", "in/shared")
        self.hidden, self.masks_mail = set(), False
        """What the folder has been told, and has to remember."""
        self.run("none", None)

    def on_disk(self):
        paths = [*Path("in").glob("*.png"), *Path("in/shared").glob("*.png")]
        return {hashlib.sha256(path.read_bytes()).hexdigest() for path in paths} - self.hidden

    def indexed(self):
        return {chunk["metadata"]["sha256"] for chunk in chunks_by_id().values()}

    def is_reachable(self, *paths):
        return Path("mount/anchor.png").exists() or not any("shared" in path for path in paths)

    def answer(self, seen):
        assert (seen.sha256, self.model) not in self.answered, "an answer was paid for twice"
        assert seen.sha256 not in self.hidden, "a hidden image was sent"
        self.billed += 1
        self.answered.add((seen.sha256, self.model))
        return Say(f"Picture {seen.sha256[:12]} as the {self.model} model sees it, for {MAIL}.")

    def serve(self, script):
        def checked(seen):
            try:
                return script(seen)
            except AssertionError as broken:
                self.broken = broken
                return Say()

        self.broken, self.provider.script = None, checked

    def command(self):
        flags = ["--model", self.model, "--price-in", 1, "--price-out", 5, "--concurrency", 1]
        return ["in", "-o", "out", "--mode", "describe", *self.provider.flags(), *flags]

    @rule(path=PATHS)
    def edit(self, path):
        if self.is_reachable(path):
            self.versions += 1
            save(path, (2, 4, f"v{self.versions}"), size=(72, 32), font_size=18)

    @rule(path=PATHS, other=PATHS, action=st.sampled_from(["copy", "rename", "remove"]))
    def rearrange(self, path, other, action):
        if self.is_reachable(path, other) and Path(path).exists() and path != other:
            {"copy": shutil.copy, "rename": os.rename, "remove": lambda a, _: os.remove(a)}[action](
                path, other
            )

    @rule(leaves_a_folder=st.booleans())
    def lose_or_regain_the_mount(self, leaves_a_folder):
        if Path("away").exists():
            shutil.rmtree("mount", ignore_errors=True)
            os.rename("away", "mount")
            self.on_lost_mount = set()
            return
        rows = [row for row in describe_batch.results("out") if "shared/" in row["source"]]
        self.on_lost_mount = {row["source"] for row in rows if Path(row["source"]).exists()}
        os.rename("mount", "away")
        if leaves_a_folder:
            os.mkdir("mount")

    @rule()
    def change_the_model(self):
        self.model = "second" if self.model == "first" else "first"

    @rule(
        fault=st.sampled_from(["none", "none", "some fail", "key fails", "quota ends"]),
        cap=st.sampled_from([None, None, 0.011]),
    )
    def run(self, fault, cap):
        first, billed = len(self.provider.seen), self.billed

        def script(seen):
            count = len(self.provider.seen) - first
            if fault == "some fail" and count % 2:
                return error(500)
            if fault in ("key fails", "quota ends") and count > 1:
                return error(401 if fault == "key fails" else 402)
            return self.answer(seen)

        self.serve(script)
        options = {"model": self.model, "retries": 0, "max_cost": cap, "concurrency": 1, **PRICES}
        if self.is_worse:
            tables = tables_of()
            with pytest.raises(SetupError, match="--accept-state"):
                describe(self.provider, **options)
            assert (tables_of(), len(self.provider.seen)) == (tables, first)
            return
        before = self.indexed() if Path("out").exists() else set()
        summary = describe(self.provider, **options)
        assert not self.broken
        assert (self.billed - billed) * EACH <= (cap or 1)
        self.nothing_was_dropped(before)
        if not (summary.exit_code or Path("away").exists()):
            assert self.indexed() == self.on_disk()

    @precondition(lambda self: not self.is_worse)
    @rule(moment=st.sampled_from(["call", "export", "renaming"]))
    def killed_run(self, moment):
        self.edit("in/0.png")
        self.edit("in/1.png")
        first, before = len(self.provider.seen), self.indexed()
        if moment == "call":
            self.serve(lambda seen: STALL if self.provider.seen[first + 1 :] else self.answer(seen))
            process = start(*self.command())
            wait_until(lambda: self.provider.seen[first + 1 :])
            process.kill()
            process.wait()
            # The reply before the stalled call is counted by then, but may not be stored yet.
            self.answered.discard((self.provider.seen[first].sha256, self.model))
        else:
            self.serve(self.answer)
            event = "open" if moment == "export" else "os.rename"
            assert signalled_at(event, r"\.chunks\.jsonl", 9, *self.command()).returncode == -9
            self.follow_the_feed()
        assert not self.broken
        self.nothing_was_dropped(before)

    def is_sound(self):
        return not (self.is_worse or Path("away").exists())

    @precondition(is_sound)
    @rule(hides=st.booleans(), masks=st.booleans())
    def give_flags_that_later_runs_forget(self, hides, masks):
        self.edit("in/2.png")
        self.hidden = (
            {hashlib.sha256(Path("in/2.png").read_bytes()).hexdigest()} if hides else set()
        )
        Path("fixes.jsonl").write_text(
            "".join(json.dumps({"sha256": s, "hide": True}) for s in self.hidden)
        )
        self.masks_mail |= masks
        self.serve(self.answer)
        flags = {"corrections": "fixes.jsonl", "mask": ("email",) if masks else None}
        describe(self.provider, model=self.model, **flags, **PRICES)
        assert not self.broken and self.indexed() == self.on_disk()

    @precondition(is_sound)
    @rule(lagging_runs=st.integers(1, 2))
    def lose_the_reply_to_a_batch_that_is_listed_late(self, lagging_runs):
        self.edit("in/0.png")
        vendor = Batches(self.provider)
        vendor.answer, vendor.is_list_lagging = self.answer, True
        self.serve(lambda seen: [vendor(seen), RESET][vendor.is_creation(seen)])
        # At twice the price, a request in a batch costs what any other does.
        options = {"model": self.model, "tier": "batch"} | {k: 2 * v for k, v in PRICES.items()}
        for _ in range(lagging_runs):
            assert describe(self.provider, **options).exit_code == 3
        vendor.is_list_lagging = False
        vendor.end()
        assert (describe(self.provider, **options).exit_code, len(vendor.batches)) == (0, 1)

    @precondition(lambda self: not self.is_worse)
    @invariant()
    def what_was_kept_back_stays_back(self):
        assert not self.hidden & self.indexed()
        assert not (self.masks_mail and MAIL in json.dumps(chunks_by_id()))

    def nothing_was_dropped(self, before):
        assert before & self.on_disk() <= self.indexed()
        assert self.on_lost_mount <= {row["source"] for row in describe_batch.results("out")}

    @precondition(lambda self: not self.is_worse)
    @rule()
    def back_up(self):
        shutil.rmtree("backup", ignore_errors=True)
        shutil.copytree("out", "backup")
        self.saved = self.billed, set(self.answered), self.hidden, self.masks_mail

    @precondition(lambda self: self.saved)
    @rule(whole_folder=st.booleans())
    def restore(self, whole_folder):
        for path in Path("out").glob("*" if whole_folder else "state.db*"):
            path.unlink()
        for path in Path("backup").glob("*" if whole_folder else "state.db*"):
            shutil.copy(path, "out")
        ran = [json.loads(Path(f, "run.json").read_text()) for f in ("out", "backup")]
        self.is_worse = len({(summary["run"], summary["store_id"]) for summary in ran}) > 1
        self.billed, self.answered = self.saved[0], set(self.saved[1])
        self.hidden, self.masks_mail = self.saved[2:]
        self.on_lost_mount = set()

    @rule()
    def empty_the_state(self):
        for path in Path("out").glob("state.db-*"):
            path.unlink()
        STATE.write_bytes(b"")
        self.is_worse, self.billed, self.answered = True, 0, set()
        self.hidden, self.masks_mail = set(), False

    @precondition(lambda self: self.is_worse)
    @rule()
    def accept_the_state(self):
        self.serve(self.answer)
        # What the lost state remembered has to be said again.
        Path("fixes.jsonl").write_text(
            "".join(json.dumps({"sha256": s, "hide": True}) for s in self.hidden)
        )
        again = {"corrections": "fixes.jsonl", "mask": ("email",) if self.masks_mail else ()}
        summary = describe(self.provider, model=self.model, accept_state=True, **again, **PRICES)
        self.is_worse, self.on_lost_mount = False, set()
        assert (summary.exit_code, self.broken) == (0, None)

    @rule()
    def follow_the_feed(self):
        if self.is_worse:
            with pytest.raises(SetupError):
                followed(self.index, self.cursor)
            return
        try:
            self.cursor = followed(self.index, self.cursor)
        except SetupError as told:
            assert self.saved or self.cursor < describe_batch.status("out").run
            assert "--since 0" in str(told)
            self.index = {}
            self.cursor = followed(self.index, 0)
        assert self.index == chunks_by_id()

    @precondition(lambda self: not self.is_worse)
    @invariant()
    def the_total_has_every_call(self):
        total = describe_batch.status("out").total_cost_usd
        assert (total or 0) == pytest.approx(self.billed * EACH)


@pytest.mark.chaos
def test_the_rules_hold_after_every_step_of_any_history(provider, tmp_path):
    Nightly.provider, Nightly.home = provider, tmp_path
    seeded = settings(
        max_examples=HISTORIES,
        stateful_step_count=STEPS,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Nightly, settings=seeded)
