"""The report, opened from disk in headless Chromium."""

import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from helpers import SAMPLES, cli, describe, drawn, many, only_row, run, save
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

    page.fill("#search", "err_token_8843 TRÁCEBACK")
    expect(cards).to_contain_text(["2 copies"])
    expect(cards.locator("mark.match").first).to_be_in_viewport()
    page.reload()
    expect(cards).to_have_count(1)
    page.fill("#search", "no such words")
    expect(page.locator("#nothing")).to_be_visible()
    page.go_back()
    expect(cards).to_have_count(6)

    page.select_option("#filter", "review")
    expect(cards.first).to_contain_text("broken.png")
    page.click("#notices button")
    expect(page.locator("#count")).to_have_text("1 of 6")


def test_a_row_opens_beside_its_picture_and_blocks_light_their_boxes(opened):
    run(SAMPLES / "screens/table.png")
    page = opened()
    page.fill("#search", "overdue")
    page.locator("article a").press("Enter")
    expect(page.locator("#text th").first).to_be_visible()
    expect(page.locator(".sheet .match").first).to_be_visible()
    page.locator("#text .table").hover()
    expect(page.locator(".sheet .lit")).to_have_count(1)
    page.locator(".sheet .box").first.hover()
    expect(page.locator("#text .block").first).to_have_class(re.compile("lit"))
    width = page.locator(".sheet img").bounding_box()["width"]
    page.keyboard.press("+")
    assert page.locator(".sheet img").bounding_box()["width"] > 1.4 * width
    page.keyboard.press("Escape")
    expect(page.locator("#viewer")).to_be_hidden()


def test_every_page_shows_and_lost_originals_are_flagged(opened):
    save("in/gone.png", "Gone")
    save("in/replaced.png", "Before")
    drawn("One").save("in/a.tiff", save_all=True, append_images=[drawn("Two")])
    run()
    opened()
    Path("in/gone.png").unlink()
    save("in/replaced.png", "After")
    page = opened()
    expect(page.locator("article .missing")).to_contain_text(["gone", "replaced"])
    assert len(list(Path("out/report/thumbnails").iterdir())) == 1
    page.locator("article").first.click()
    expect(page.locator(".sheet img").nth(1)).to_have_js_property("naturalWidth", 640)


def test_corrections_are_made_and_downloaded(opened):
    save("in/a.png", "The Falcon has landed.")
    run()
    page = opened()
    page.click("article a")
    page.fill("[name=find]", "Falcon")
    page.fill("[name=replace]", "Heron")
    page.click("[name=mend]")
    page.reload()
    with page.expect_download() as download:
        page.click("[name=download]")
    download.value.save_as("fixes.jsonl")
    run(corrections="fixes.jsonl")
    assert only_row()["ocr_text"] == "The Heron has landed."


def test_markup_in_a_name_or_an_answer_stays_text(opened, provider):
    provider.script = lambda seen: Say(f"The page's source reads {MARKUP} in a grey box.")
    save("in/<i onclick=x>#?.png", "Source")
    describe(provider, mode="both", ocr_fallback=("openai",))
    page = opened()
    expect(page.locator("article")).to_contain_text(MARKUP)
    page.click("article a")
    expect(page.locator("#name")).to_contain_text("<i onclick=x>#?.png")
    expect(page.locator("b, i, [onerror]")).to_have_count(0)
    page.click("#about a")
    expect(page.locator("img")).to_have_js_property("naturalWidth", 640)


def test_it_fits_a_phone_and_follows_a_dark_theme(opened):
    run(SAMPLES / "screens/table.png")
    page, backgrounds = opened(), set()
    page.set_viewport_size({"width": 390, "height": 800})
    for scheme in "light", "dark":
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.click("article a")
    expect(page.locator("#close")).to_be_in_viewport(ratio=1)


def test_a_long_list_is_drawn_on_demand_and_searched_whole(opened, provider):
    describe(provider, many(2100), concurrency=32)
    page = opened()
    expect(page.locator("article")).to_have_count(40)
    page.keyboard.press("End")
    expect(page.locator("article").nth(79)).to_be_attached()
    page.fill("#search", "0209")
    expect(page.locator("article").first).to_be_in_viewport()
    expect(page.locator("#count")).to_have_text("11 of 2,100")
    page.locator("article").last.click()
    expect(page.locator(".sheet img")).to_have_js_property("naturalWidth", 72)
