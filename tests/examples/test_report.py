"""The report, opened from disk in headless Chromium."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from helpers import SAMPLES, cli, describe, many, run, save
from provider import Say

MARKUP = "</script><img src=x onerror=alert(1)><b>"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "These tests need chromium on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def opened(browser):
    """Opens the report, and fails the test on a script error or a request to any network."""
    context, faults = browser.new_context(offline=True), []
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("requestfailed", lambda request: faults.append(request.url))

    def open_report():
        assert cli("report", "-o", "out").returncode == 0
        page.goto(Path("out/report/index.html").absolute().as_uri())
        return page

    yield open_report
    context.close()
    assert faults == []


def test_images_duplicates_failures_filters_and_search(opened):
    shutil.copytree(SAMPLES / "screens", "in")
    Path("in/broken.png").write_bytes(b"")
    run()
    page = opened()
    cards = page.locator("article")
    expect(cards).to_have_count(6)

    page.fill("#search", "err_token_8843 TRACEBACK")
    expect(cards).to_contain_text(["2 copies"])
    expect(cards.locator("img")).not_to_have_js_property("naturalWidth", 0)
    assert Path("out/report", cards.locator("a").get_attribute("href")).is_file()

    page.fill("#search", "")
    page.click("#causes button")
    expect(cards).to_contain_text(["broken.png"])
    expect(page.locator("#count")).to_have_text("1 of 6")


def test_markup_in_a_name_or_an_answer_stays_text(opened, provider):
    provider.script = lambda seen: Say(f"The page's source reads {MARKUP} in a grey box.")
    save("in/<i onclick=x>#?.png", "Source")
    describe(provider)
    page = opened()
    expect(page.locator("article")).to_contain_text(MARKUP)
    expect(page.locator("article h2")).to_contain_text("<i onclick=x>#?.png")
    expect(page.locator("article b, article i, [onerror]")).to_have_count(0)
    page.click("article a")
    expect(page.locator("img")).to_have_js_property("naturalWidth", 640)


def test_it_follows_a_dark_theme(opened):
    run(many(1))
    page, backgrounds = opened(), set()
    for scheme in "light", "dark":
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_ten_thousand_images_are_drawn_on_demand_and_the_rest_get_a_page(opened, provider):
    describe(provider, many(10_001), concurrency=32)
    page = opened()
    expect(page.locator("#count")).to_have_text("10,000 of 10,000 on this page")
    expect(page.locator("article")).to_have_count(40)
    page.keyboard.press("End")
    expect(page.locator("article").nth(79)).to_be_attached()
    page.fill("#search", "09999")
    expect(page.locator("article")).to_contain_text(["09999.png"])
    page.click("#pages a")
    expect(page.locator("article")).to_contain_text(["10000.png"])
