"""Paying less: --route auto, --tier flex, and paid answers that stay."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

import describe_batch
from helpers import DATA, chunks_by_id, describe, drawn, many, run, save, table
from provider import GOOD, Raw, Say, _answer, error

PRICES = {"price_in": 1, "price_out": 10}
WORDS = "The upload failed with code 507.", "Free some space and try again."


def reasons():
    return {Path(row["source"]).stem: row["route_reason"] for row in table()}


def photo():
    noise = np.random.default_rng(1).integers(0, 255, (60, 80, 3), np.uint8)
    return Image.fromarray(noise).resize((480, 360)).filter(ImageFilter.GaussianBlur(2))


def plot():
    ticks = [(20, 40 + 50 * n, f"{80 - 20 * n}") for n in range(4)]
    image = drawn((60, 8, "Requests a second"), *ticks, size=(480, 260), font_size=14)
    ImageDraw.Draw(image).line([(60 + 40 * n, 200 - n * n - n % 2 * 30) for n in range(10)], "red")
    return image


def diagram():
    places = {"Client": (30, 30), "Gateway": (250, 60), "Queue": (120, 200), "Worker": (380, 230)}
    image = drawn(*((*at, name) for name, at in places.items()), size=(520, 300), font_size=16)
    pen = ImageDraw.Draw(image)
    for x, y in places.values():
        pen.ellipse((x - 20, y - 20, x + 85, y + 40), outline="black", width=2)
    pen.line((115, 45, 230, 70), "black", 2)
    return image


def test_only_what_needs_a_model_is_sent_and_no_switch_pays_twice(provider):
    save("in/text.png", *WORDS)
    shutil.copy(DATA / "scripts/russian.png", "in")
    for make in photo, plot, diagram:
        make().save(f"in/{make.__name__}.png")
    auto = {"mode": "both", "route": "auto", **PRICES}
    assert describe(provider, dry_run=True, **auto).calls == 4
    summary = describe(provider, **auto)
    expected = {"text": "text_is_enough", "russian": "unread_script", "photo": "no_text"}
    assert reasons() == expected | {"plot": "plot", "diagram": "diagram"}
    assert (summary.calls, summary.route_reasons["text_is_enough"]) == (4, 1)
    assert summary.route_saved_usd > 0
    assert [(r["backend"], r["stale"]) for r in table() if "text" in r["id"]] == [("local", False)]
    assert describe(provider, **auto).calls == 0
    assert describe(provider, mode="both").calls == 1 and set(reasons().values()) == {None}
    assert describe(provider, **auto).calls == 0 and reasons()["text"] == "already_answered"
    assert {row["description"] for row in table()} == {GOOD}


def test_a_transcriber_is_spared_what_was_read_well(provider):
    save("in/text.png", *WORDS)
    shutil.copy(DATA / "scripts/russian.png", "in")
    options = {"ocr_backend": "openai", "base_url": provider.url, "model": "seer"}
    assert run(mode="ocr", route="auto", **options).calls == 1
    assert [row["ocr_backend"] for row in table()] == ["openai", "local"]


def test_a_refusal_of_a_spared_image_is_not_paid_for_every_night(provider):
    save("in/text.png", *WORDS)
    describe(provider, route="auto")
    provider.script = lambda seen: Say(finish="refused")
    assert [describe(provider).calls for _ in range(2)] == [1, 0]


def test_a_run_that_names_no_backend_keeps_paid_descriptions(provider):
    for name in "abc":
        save(f"in/{name}.png", f"Ticket {name * 3} is closed.")
    describe(provider, mode="both", task="ui", context="Helpdesk")
    before = chunks_by_id()
    assert run().reused == 3 and not list(describe_batch.changes(1, "out"))
    assert not any(row["stale"] for row in table())
    Path("in/a.png").rename("in/moved.png")
    save("in/b.png", "It has been edited.")
    for _ in range(2):
        run()
        assert [row["backend"] for row in table()] == ["local", "openai", "openai"]
    assert len(before.keys() & chunks_by_id().keys()) == 4
    for settings in {"backend": "local"}, {}:
        run(**settings)
        assert {row["backend"] for row in table()} == {"local"}
    assert len(provider.seen) == 3


@pytest.mark.parametrize(
    ("format", "name"), [("openai", "service_tier"), ("gemini", "serviceTier")]
)
def test_flex_waits_for_capacity_and_costs_half(provider, format, name):
    many(1)
    busy = error(503 if format == "gemini" else 429, headers={"retry-after-ms": "1"})
    provider.in_turn(*[busy] * 6, Say())
    assert describe(provider, format=format, tier="flex", **PRICES).cost_usd == pytest.approx(0.001)
    assert provider.seen[-1].body[name] == "flex"
    assert describe(provider, format=format).calls == 0


def test_flex_is_priced_by_the_tier_that_served_it(provider):
    many(1)
    provider.in_turn(Raw(200, _answer("openai", Say()) | {"service_tier": "default"}))
    assert describe(provider, tier="flex", **PRICES).cost_usd == pytest.approx(0.002)
