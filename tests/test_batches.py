"""--tier batch: across runs, through faults, and never paid twice."""

import itertools
import json
import os
import shutil
from collections import Counter
from pathlib import Path

import pytest

import describe_batch
from batch_provider import EXPIRED, FORMATS, Batches
from describe_batch import SetupError
from describe_batch.calls import inbox
from describe_batch.providers.batches.api import BatchApi
from helpers import cli, describe, drawn, many, run, save, start, table
from provider import GOOD, RESET, Raw, Say, error

PRICES = {"price_in": 1, "price_out": 10}
HALF = (1000 * 1 + 100 * 10) / 1e6 / 2
every_format = pytest.mark.parametrize("format", FORMATS)


@pytest.fixture
def vendor(provider, monkeypatch):
    monkeypatch.setattr(inbox, "_SHOWS_WITHIN", 0.5)
    return Batches(provider)


def night(vendor, format="openai", **settings):
    return describe(vendor.provider, format=format, **{"tier": "batch", **PRICES, **settings})


def paid_once(vendor):
    return set(Counter(seen.sha256 for seen in vendor.billed).values()) == {1}


@every_format
def test_one_night_submits_and_the_next_collects_at_half_price(vendor, format):
    many(3)
    shutil.copy("in/00000.png", "in/copy.png")
    vendor.answer = lambda seen: Say(f"{GOOD} {seen.sha256}")
    first = night(vendor, format)
    assert (first.exit_code, first.stopped, first.pending, first.requests_out) == (3, "batch", 4, 3)
    (out,) = describe_batch.status("out").batches
    assert (out["requests"], out["backend"]) == (3, format) and out["at_most_usd"] > 3 * HALF
    assert (
        night(vendor, format).exit_code == describe(vendor.provider, format=format).exit_code == 3
    )
    vendor.end()
    last = night(vendor, format)
    assert (last.exit_code, last.ok, last.calls) == (0, 4, 3)
    assert last.cost_usd == describe_batch.status("out").total_cost_usd == pytest.approx(3 * HALF)
    assert all(row["description"].endswith(row["sha256"]) for row in table())
    assert sum(row["cost_usd"] for row in table()) == pytest.approx(3 * HALF)
    assert len(vendor.submitted) == len(vendor.billed) == 3 and not vendor.files


@every_format
def test_only_failed_and_expired_requests_are_sent_again(vendor, format):
    many(6)
    first = [Say(), EXPIRED, error(500), error(400), Say(finish="refused"), Say(finish="length")]
    actions = itertools.chain(first, itertools.repeat(Say()))
    vendor.answer, vendor.ends_at_once = lambda seen: next(actions), True
    summary = night(vendor, format, wait=True)
    assert (summary.ok, summary.failures_by_cause) == (4, {"refused": 1, "request_rejected": 1})
    assert sorted(seen.max_tokens for seen in vendor.submitted[6:]) == [1024, 1024, 3072]
    assert night(vendor, format).calls == 0 and len(vendor.submitted) == 9


def test_an_image_that_waits_with_its_local_text_saves_no_call(vendor):
    save("in/a.png", "The upload failed.")
    run(mode="describe")
    assert night(vendor).calls_saved == night(vendor).reused == 0
    assert table()[0]["status"] == "ok" and len(vendor.submitted) == 1


def test_a_request_that_always_fails_ends_the_wait(vendor):
    many(1)
    vendor.answer, vendor.ends_at_once = lambda seen: error(500), True
    assert night(vendor, wait=True, retries=1).failures_by_cause == {"server_error": 1}
    assert len(vendor.submitted) == 2


def test_a_refusal_goes_to_the_fallback(vendor, other_provider):
    many(1)
    vendor.answer, vendor.ends_at_once = lambda seen: Say("I'm sorry, I can't help."), True
    spare = {"spare": describe_batch.BackendEntry(base_url=other_provider.url, model="m")}
    assert night(vendor, wait=True, fallback=("spare",), backends=spare).ok == 1
    assert (table()[0]["backend"], len(other_provider.seen), len(vendor.billed)) == ("spare", 1, 1)


def test_answers_are_kept_for_files_that_changed_or_went(vendor):
    many(3)
    night(vendor)
    shutil.copytree("in", "before")
    Path("in/00000.png").unlink()
    save("in/00001.png", "Other words")
    vendor.end()
    assert night(vendor).pending == 1
    shutil.copytree("before", "in", dirs_exist_ok=True)
    vendor.end()
    assert night(vendor).ok == 3 and len(vendor.billed) == 4


def test_the_tiles_of_an_image_share_a_batch(vendor):
    Path("in").mkdir()
    drawn(*((20, y, f"Line {y}") for y in range(0, 9000, 200)), size=(600, 9000)).save("in/a.png")
    night(vendor, mode="ocr", ocr_backend="openai")
    vendor.end()
    assert night(vendor, mode="ocr", ocr_backend="openai").ok == 1 and len(vendor.batches) == 1
    assert table()[0]["attempts"] == len(vendor.billed) > 2


@every_format
@pytest.mark.parametrize("arrives", [True, False])
def test_a_lost_reply_to_a_submission_is_looked_into(vendor, format, arrives):
    many(2)

    def losing(seen):
        if not vendor.is_creation(seen):
            return vendor(seen)
        if arrives:
            vendor(seen)
        return RESET

    vendor.provider.script = losing
    assert night(vendor, format).exit_code == 3
    vendor.provider.script, vendor.ends_at_once = vendor, True
    assert night(vendor, format, wait=True).ok == 2
    assert len(vendor.submitted) == 2 and not vendor.files


@every_format
def test_a_batch_that_is_listed_late_is_adopted_by_a_later_run(vendor, format, monkeypatch):
    monkeypatch.setattr(inbox, "_SHOWS_WITHIN", 600)
    many(4)
    vendor.provider.script = lambda seen: [vendor(seen), RESET][vendor.is_creation(seen)]
    vendor.is_list_lagging = True
    for _ in range(2):
        assert night(vendor, format).requests_out == 4
    vendor.is_list_lagging = False
    vendor.end()
    assert night(vendor, format).ok == len(vendor.submitted) == 4
    assert describe_batch.status("out").total_cost_usd == pytest.approx(4 * HALF)


def test_cancelling_gives_up_on_a_batch_that_never_arrived(vendor, monkeypatch):
    monkeypatch.setattr(inbox, "_SHOWS_WITHIN", 600)
    many(1)
    vendor.provider.script = lambda seen: RESET if vendor.is_creation(seen) else vendor(seen)
    night(vendor)
    describe_batch.cancel_batches("out")
    assert describe(vendor.provider).ok == 1 and paid_once(vendor)


def test_a_batch_over_the_queues_quota_is_halved_until_one_is_taken(vendor):
    many(8)

    def with_room_for_three(seen):
        if vendor.is_creation(seen):
            waiting = sum(len(b.requests) for b in vendor.batches.values() if b.results is None)
            file = seen.body["batch"]["inputConfig"]["fileName"].removeprefix("files/")
            if waiting + len(vendor.files[file][1].splitlines()) > 3:
                return error(429, "You exceeded your current quota.")
        return vendor(seen)

    vendor.provider.script = with_room_for_three
    assert night(vendor, "gemini").requests_out == 2
    vendor.ends_at_once = True
    assert night(vendor, "gemini", wait=True).ok == 8 and paid_once(vendor)


def test_a_batch_that_has_succeeded_is_polled_until_it_names_its_results(vendor):
    many(2)
    night(vendor, "gemini")
    vendor.end()
    stats = {"requestCount": "2", "successfulRequestCount": "2"}
    early = {
        "name": "batches/b3",
        "metadata": {"state": "BATCH_STATE_SUCCEEDED", "batchStats": stats},
    }
    vendor.provider.script = lambda seen: (
        Raw(200, early) if "/batches/" in seen.path else vendor(seen)
    )
    assert night(vendor, "gemini").requests_out == 2
    vendor.provider.script = vendor
    assert night(vendor, "gemini").ok == len(vendor.submitted) == 2
    assert any(
        seen.method == "DELETE" and "/batches/" in seen.path for seen in vendor.provider.seen
    )


@pytest.mark.parametrize("format", FORMATS if os.environ.get("HISTORIES") else FORMATS[:1])
@pytest.mark.chaos
def test_a_kill_at_any_request_pays_nothing_twice(vendor, format):
    vendor.ends_at_once = True
    flags = *vendor.provider.flags(format), "--mode", "describe", "--tier", "batch", "--wait"
    for step in itertools.count():
        many(2, f"in{step}", 2 * step)
        requests, running = itertools.count(), []

        def killing(seen, step=step, requests=requests, running=running):
            reply = vendor(seen)
            if next(requests) == step:
                running[0].kill()
                return RESET
            return reply

        vendor.provider.script = killing
        running.append(start(f"in{step}", "-o", f"out{step}", *flags))
        was_killed = running[0].wait() != 0
        vendor.provider.script = vendor
        assert night(vendor, format, inputs=f"in{step}", output=f"out{step}", wait=True).ok == 2
        assert paid_once(vendor) and not vendor.files
        if not was_killed:
            break
    assert step > 3


def test_what_is_out_counts_against_the_cap(vendor):
    many(10)
    first = night(vendor, max_cost=0.025)
    (out,) = describe_batch.status("out").batches
    assert first.stopped == "budget" and 0 < out["requests"] < 10 and out["at_most_usd"] <= 0.025
    night(vendor, max_cost=0.025)
    assert len(vendor.submitted) == out["requests"]


def test_batches_are_split_by_the_limits_and_by_a_refusal_of_their_size(vendor, monkeypatch):
    many(9)
    for api in BatchApi.__subclasses__():
        monkeypatch.setattr(api, "most_requests", 4)
    too_large = lambda seen: vendor.is_creation(seen) and len(seen.body["requests"]) > 2  # noqa: E731
    vendor.provider.script = lambda seen: error(413) if too_large(seen) else vendor(seen)
    assert night(vendor, "anthropic").requests_out == 9
    assert {len(batch.requests) for batch in vendor.batches.values()} <= {1, 2}


def test_a_full_queue_waits_for_the_next_run(vendor):
    many(2)
    vendor.provider.script = lambda seen: error(429) if vendor.is_creation(seen) else vendor(seen)
    summary = night(vendor, wait=True)
    assert (summary.exit_code, summary.failed, vendor.files) == (3, 0, {})
    vendor.provider.script = vendor
    night(vendor)
    vendor.end(failure="token_limit_exceeded")
    assert night(vendor).requests_out == 2
    vendor.end()
    assert night(vendor).ok == 2 and paid_once(vendor)


def test_a_wrong_model_stops_the_run_instead_of_being_sent_again(vendor):
    many(2)
    vendor.answer, vendor.ends_at_once = lambda seen: error(404, code="model_not_found"), True
    summary = night(vendor, wait=True)
    assert (summary.exit_code, summary.stopped, len(vendor.batches)) == (2, "model_not_found", 1)


@every_format
def test_cancelling_keeps_what_was_answered(vendor, format):
    many(3)
    night(vendor, format)
    assert "3 requests, at most $" in cli("status", "-o", "out").stdout
    status = json.loads(cli("status", "-o", "out", "--cancel-batches", "--json").stdout)
    assert (status["batches"], status["total_cost_usd"]) == ([], pytest.approx(HALF))
    assert describe(vendor.provider, format=format).ok == 3 and paid_once(vendor)


def test_requests_that_expire_again_and_again_leave_the_run_unfinished(vendor):
    many(1)
    vendor.answer, vendor.ends_at_once = lambda seen: EXPIRED, True
    summary = night(vendor, wait=True)
    assert (summary.exit_code, summary.pending) == (3, 1)


def test_results_that_are_short_of_the_vendors_count_are_fetched_again(vendor):
    many(2)
    night(vendor, "anthropic")
    vendor.end()
    vendor.provider.script = lambda seen: Raw(200, b"") if "results" in seen.path else vendor(seen)
    assert night(vendor, "anthropic", retries=0).requests_out == 2
    vendor.provider.script = vendor
    assert night(vendor, "anthropic").ok == 2 and paid_once(vendor)


def test_a_fallback_on_the_same_server_takes_over_from_a_wrong_model(vendor):
    many(1)
    wrong = error(404, code="model_not_found")
    vendor.answer = lambda seen: wrong if seen.body["model"] == "seer" else Say()
    vendor.ends_at_once = True
    spare = {"spare": describe_batch.BackendEntry(base_url=vendor.provider.url, model="m")}
    assert night(vendor, wait=True, fallback=("spare",), backends=spare).ok == 1


def test_a_dry_run_halves_the_estimate_and_sends_nothing(vendor):
    many(2)
    full = describe(vendor.provider, dry_run=True, **PRICES).cost_usd
    assert night(vendor, dry_run=True).cost_usd == pytest.approx(full / 2)
    assert not vendor.provider.seen


def test_a_backend_without_a_batch_api_is_refused(provider):
    many(1)
    for settings in {}, provider.options("ollama"):
        with pytest.raises(SetupError, match="no batch API"):
            run(tier="batch", **settings)
    provider.script = lambda seen: error(404, "Not Found")
    summary = describe(provider, tier="batch")
    assert summary.exit_code == 2 and "no batch API" in summary.message
