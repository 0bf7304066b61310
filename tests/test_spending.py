"""Recorded spend is never lost, and the cap bounds what is really billed."""

from pathlib import Path

import pytest

import describe_batch
from describe_batch import BackendEntry
from helpers import describe, drawn, many, run, save, start, table, wait_until
from provider import GOOD, STALL, Raw, Say, error

PRICES = {"price_in": 1, "price_out": 5}
EACH = 0.0015


def billing(usage, **fields):
    choice = {"message": {"content": GOOD}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 1000, "completion_tokens": 100} | usage
    return Raw(200, {"choices": [choice], "usage": usage, **fields})


def total():
    return describe_batch.status("out").total_cost_usd


def test_the_total_has_what_a_killed_run_spent(provider):
    provider.script = lambda seen: Say() if len(provider.seen) <= 4 else STALL
    flags = ["--mode", "describe", "--concurrency", 1, "--price-in", 1, "--price-out", 5]
    process = start(many(6), "-o", "out", *flags, *provider.flags())
    wait_until(lambda: len(provider.seen) == 5)
    process.kill()
    process.wait()
    assert total() == pytest.approx(4 * EACH)
    provider.in_turn(Say())
    describe(provider, **PRICES)
    assert total() == pytest.approx(6 * EACH)


@pytest.mark.parametrize("first", [Say(), Say("", "refused")])
def test_the_total_has_what_was_paid_before_a_key_failed(provider, first):
    paid = {"mode": "ocr", "ocr_backend": "openai", "concurrency": 1, **PRICES}
    describe(provider, many(1), **paid)
    provider.in_turn(first, error(401))
    assert describe(provider, many(3), **paid).exit_code == 2
    assert total() == pytest.approx(2 * EACH)


def test_a_row_keeps_the_cost_of_its_text_when_a_redo_fails(provider):
    describe(provider, many(1), **PRICES)
    provider.in_turn(Say("", "refused"))
    describe(provider, model="newer", **PRICES)
    assert [(row["stale"], row["cost_usd"]) for row in table()] == [(True, 2 * EACH)]


@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        ({"cost": 0, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.01}}, 0.01),
        ({"cost": 0.01, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.01}}, 0.01),
    ],
)
def test_a_gateways_upstream_cost_counts_once_and_under_the_cap(provider, usage, cost):
    provider.in_turn(billing(usage))
    summary = describe(provider, many(12), "openrouter", model="openai/gpt-4o", max_cost=0.1)
    assert summary.cost_usd == pytest.approx(cost * len(provider.seen))
    assert (summary.stopped, 0 < summary.cost_usd <= 0.1) == ("budget", True)


@pytest.mark.parametrize(
    ("usage", "fields", "cost"),
    [
        ({}, {}, 150),
        ({"prompt_tokens_details": {"cache_write_tokens": 1000}}, {}, 175),
        ({"prompt_tokens_details": {"cached_tokens": 1000}}, {}, 60),
        ({}, {"service_tier": "priority"}, 300),
        ({}, {"service_tier": "flex"}, 75),
        ({"total_tokens": 1500}, {}, 350),
    ],
)
def test_caches_tiers_and_thinking_are_priced(provider, usage, fields, cost):
    provider.in_turn(billing(usage, **fields))
    assert describe(provider, many(1), model="gpt-6-luna").cost_usd == pytest.approx(cost / 1e6)


@pytest.mark.parametrize("cap", [0.001, 0.004, 0.01])
def test_the_cap_holds_at_the_dearest_tier(provider, cap):
    usage = {"completion_tokens": 1024, "prompt_tokens_details": {"cache_write_tokens": 1000}}
    provider.in_turn(billing(usage, service_tier="priority"))
    describe(provider, many(12), model="gpt-6-luna", max_cost=cap)
    assert len(provider.seen) * (1000 * 0.25 + 1024 * 1) / 1e6 <= cap


@pytest.mark.parametrize("extra", [{}, {"thinking_budget": 9000}, {"max_tokens": 8000, "n": 2}])
def test_the_cap_bounds_thinking_and_whatever_extra_asks_for(provider, extra):
    billed = []

    def think_all_that_is_allowed(seen):
        body = seen.body
        written = (body.get("thinking_budget", 30_000) + body["max_tokens"]) * body.get("n", 1)
        billed.append((1000 + 10 * written) / 1e6)
        return billing({"completion_tokens": written})

    provider.script = think_all_that_is_allowed
    entry = BackendEntry(provider="dashscope", base_url=provider.url, model="qwen3-vl", extra=extra)
    named = {"backend": "qwen", "backends": {"qwen": entry}, "price_in": 1, "price_out": 10}
    run(many(12), mode="describe", max_cost=0.2, **named)
    assert 0 < sum(billed) <= 0.2


def test_a_reply_that_is_an_error_and_was_billed_is_counted(provider):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100}
    provider.in_turn(Raw(200, {"error": {"code": 403, "message": "flagged"}, "usage": usage}))
    assert describe(provider, many(1), **PRICES).cost_usd == EACH


def test_a_model_that_thinks_gets_more_room_from_then_on(provider):
    provider.script = lambda seen: Say() if seen.max_tokens > 1500 else Say("", "length")
    assert describe(provider, many(24)).ok == 24
    assert len(provider.seen) <= 24 + 3
    assert describe(provider, many(4, start=24)).calls == 4


@pytest.mark.parametrize(
    ("model", "small", "large"),
    [
        ("gemini-3-flash-preview", 1120, 1120),
        ("gemini-2.5-pro", 4 * 258, 6 * 258),
        ("gpt-4o", 85 + 170, 85 + 4 * 170),
        ("gpt-4o-mini", 2833 + 5667, 2833 + 4 * 5667),
        ("gpt-4.1-mini", 130 * 1.62, 1452 * 1.62),
        ("gpt-6-luna", 130 * 1.2, 3072 * 1.2),
        ("claude-haiku-4-5", 400 * 300 / 750, 1568),
        ("claude-sonnet-5", 15 * 11, 74 * 55),
    ],
)
def test_a_dry_run_counts_images_as_their_vendor_does(provider, model, small, large):
    Path("prompts").mkdir()
    for name in "system", "transcribe":
        Path(f"prompts/{name}.md").write_text("x")
    options = {"mode": "ocr", "ocr_backend": "openai", "prompts_dir": "prompts"}
    for size, expected in ((400, 300), small), ((2048, 1536), large):
        drawn("Text", size=size).save("a.png")
        summary = describe(provider, "a.png", model=model, dry_run=True, **options)
        assert summary.input_tokens == pytest.approx(expected, rel=0.1)


def test_geminis_own_name_for_a_model_has_a_price(provider):
    assert (
        describe(provider, many(1), "gemini", model="models/gemini-2.5-flash", max_cost=1).ok == 1
    )


def test_geminis_free_limit_by_the_minute_is_waited_out(provider):
    quota = {"violations": [{"quotaId": "GenerateRequestsPerMinutePerProjectPerModel-FreeTier"}]}
    provider.in_turn(error(429, details=[quota, {"retryDelay": "0.1s"}]), Say())
    assert describe(provider, many(1), "gemini").ok == 1


@pytest.mark.parametrize(
    "rejection", [error(400, "Invalid API parameter", code="1210"), error(400, "No thinking here")]
)
def test_one_rejected_image_stops_no_other(provider, rejection):
    provider.in_turn(Say(), rejection, Say())
    summary = describe(provider, many(21), "zhipu", concurrency=1)
    assert (summary.ok, summary.failures_by_cause) == (20, {"request_rejected": 1})


def test_images_are_not_blamed_for_a_backend_that_rejects_them_all(provider):
    provider.in_turn(error(400, "Invalid API parameter", code="1210"))
    assert describe(provider, many(21), "zhipu").stopped == "bad_parameter"
    provider.in_turn(Say())
    assert describe(provider, format="zhipu").ok == 21


def test_a_403_shows_its_cause_and_no_part_of_the_key(provider, monkeypatch):
    monkeypatch.setenv("KEY", "abcd1234efgh5678")
    provider.in_turn(error(403, "Country not supported for abcd1234efgh5678, or ...5678"))
    message = describe(provider, many(1), api_key_env="KEY").message
    assert "Country not supported" in message and "5678" not in message


def test_a_very_tall_page_keeps_to_forty_tiles(provider):
    lines = [(10, y, f"Line {y}") for y in range(10, 70_000, 350)]
    save("in/tall.png", *lines, size=(390, 70_000))
    assert describe(provider, dry_run=True).calls == 1
    assert 30 < describe(provider, dry_run=True, mode="ocr", ocr_backend="openai").calls <= 40
