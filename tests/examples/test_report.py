"""The report, opened from disk in headless Chromium."""

import json
import re
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect, sync_playwright

from describe_batch.document.markdown import written
from describe_batch.document.model import Line, Page
from describe_batch.store.bodies import decode_answer, encode_answer
from describe_batch.store.file import writing
from helpers import SAMPLES, cli, describe, drawn, many, only_row, run, save, table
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
    expect(cards).to_have_count(8)

    page.fill("#search", "err_token_8843 TRÁCEBACK")
    expect(cards).to_contain_text(["2 copies"])
    expect(cards.locator("mark.match").first).to_be_in_viewport()
    page.reload()
    expect(cards).to_have_count(1)
    page.fill("#search", "no such words")
    expect(page.locator("#nothing")).to_be_visible()
    page.go_back()
    expect(cards).to_have_count(8)

    page.select_option("#filter", "review")
    expect(cards.first).to_contain_text("broken.png")
    page.click("#notices button")
    expect(page.locator("#count")).to_have_text("1 of 8")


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
    page.goto(page.url.partition("#")[0] + "#row=1500")
    page.click("#next")
    expect(page.locator("#name")).to_contain_text("01501.png")


def fix(page, find, right):
    page.fill("[name=find]", find)
    page.fill("[name=replace]", right)


def downloaded(page):
    with page.expect_download() as download:
        page.click("[name=download]")
    download.value.save_as("fixes.jsonl")
    return {"corrections": "fixes.jsonl"}


def test_a_fix_is_previewed_refused_narrowed_and_replaced(opened):
    save("in/a.png", "Step 1 took 10.3 s.", "Bay 1 has 1,000 boxes.")
    run()
    page = opened()
    page.click("article a")
    fix(page, "000", "500")
    page.click("[name=mend]")
    expect(page.locator("#verdict")).to_contain_text("does not have")
    for right in "2", "3":
        fix(page, "1", right)
        expect(page.locator("#preview li")).to_contain_text(
            [f"Step 1{right} took", f"Bay 1{right} has", f"Step 1{right} took"]
        )
        page.locator("#preview input").first.uncheck()
        page.locator("#preview input").last.uncheck()  # the description quotes the first line
        page.click("[name=mend]")
    expect(page.locator("#made li")).to_have_count(1)
    run(**downloaded(page))
    assert only_row()["ocr_text"].split() == "Step 1 took 10.3 s. Bay 3 has 1,000 boxes.".split()


def test_the_preview_finds_the_places_that_a_run_changes(opened, provider):
    said = "Use (v1), v1.2, x-v1 and api_v1_old. Größe 10, 1,000 or 10.5; 添加执行器 ok . done"
    provider.script = lambda seen: Say(said)
    describe(provider, many(1))
    page = opened()
    page.click("article a")
    for find in "v1", "api", "old", "10", "1", ".", "执行", "Größe 10", "röß", "x-v1":
        fix(page, find, "@")
        count = page.locator("#preview li").count()
        Path("fixes.jsonl").write_text(
            json.dumps({"source": "in/00000.png", "find": find, "replace": "@"})
        )
        describe(provider, corrections="fixes.jsonl")
        assert only_row()["description"].count("@") == count, find


def test_corrections_outlast_a_new_report_and_another_tab(opened):
    save("in/a.png", "The Falcon has landed.")
    run()
    page = opened()
    (other := page.context.new_page()).goto(page.url + "#row=0")
    page.click("article a")
    for tab, find, right in (page, "Falcon", "Heron"), (other, "landed", "left"):
        fix(tab, find, right)
        tab.click("[name=mend]")
    save("in/b.png", "Another")
    run()
    page = opened()
    expect(page.locator("#download")).to_have_text("Download corrections (2, 2 not yet downloaded)")
    page.locator("article a").first.click()
    run(**downloaded(page))
    assert table()[0]["ocr_text"] == "The Heron has left."
    page.goto("about:blank")
    expect(opened().locator("#download")).to_have_text("Download corrections (2)")


def test_a_fix_that_matches_nothing_is_downloaded_without_its_words(opened):
    save("in/a.png", "The Falcon has landed.")
    Path("fixes.jsonl").write_text('{"source": "in/a.png", "find": "Eagle", "replace": "Owl"}')
    run(corrections="fixes.jsonl")
    page = opened()
    page.click("article a")
    fixes = downloaded(page)
    save("in/a.png", "The Eagle has landed.")
    run(**fixes)
    assert "Eagle" not in Path("fixes.jsonl").read_text() and "Owl" in only_row()["ocr_text"]


def test_every_place_of_a_picture_shows_and_is_found(opened):
    save("in/.img/a.png", "Gate 7 is closed")
    for name, words in ("a", "About gates"), ("b", "About walruses"):
        Path(f"in/{name}.md").write_text(f"{words}\n\n![](.img/a.png) ![](lost-{name}.png)")
    run(documents=True)
    page = opened()
    expect(page.locator("article").nth(1)).to_contain_text("Correct the link in the document")
    page.fill("#search", "walruses a.png")
    expect(page.locator("article").first.locator("mark.match", has_text="walruses")).to_be_visible()
    page.locator("article a").first.click()
    expect(page.locator("#about")).to_contain_text(re.compile("In in/a.md.*In in/b.md.*walruses"))


def test_a_model_without_a_price_has_an_unknown_cost(opened, provider):
    describe(provider, many(1))
    expect(opened().locator("#collection")).to_contain_text("Cost of all runsunknown")


def test_keys_focus_scrolling_and_history(opened):
    for number in range(12):
        save(f"in/{number:02}.png", f"Picture number {number}")
    run()
    page = opened()
    page.set_viewport_size({"width": 1366, "height": 650})
    page.locator("#search").press_sequentially("number 11")
    expect(page.locator("article").first).to_be_in_viewport(ratio=1)
    page.fill("#search", "")
    page.locator("article a").last.focus()
    for _ in range(5):
        page.keyboard.press("Shift+Tab")
        bar = page.locator("#controls").bounding_box()
        assert page.locator(":focus").bounding_box()["y"] >= bar["y"] + bar["height"]
    page.locator("article a").first.click()
    page.locator("#text .block").first.click()
    for name in "01.png", "02.png":
        page.keyboard.press("j")
        expect(page.locator("#name")).to_contain_text(name)
    page.click("#close")
    page.wait_for_function("!location.hash.includes('row')")
    page.go_back()
    expect(page.locator("#viewer")).to_be_hidden()


def test_only_the_doubted_one_of_two_equal_words_is_marked(opened):
    save("in/a.png", "Step 1 of bay 1 is done.")
    run()
    with writing(Path("out")) as state:
        ((body, words),) = state.execute("SELECT body, words FROM answers WHERE kind = 'ocr'")
        answer = decode_answer(body, words)
        own = list(answer.pages[0].blocks[0].lines[0].words)
        own[4] = replace(own[4], doubt=0.9)
        pages = (Page(1, (written("text", [Line((tuple(own),))]),)),)
        stored = encode_answer(replace(answer, pages=pages))
        state.execute("UPDATE answers SET body = ?, words = ? WHERE kind = 'ocr'", stored)
    page = opened()
    expect(page.locator("article mark.doubt")).to_have_count(1)
    page.click("article a")
    page.click("#text mark.doubt")
    assert [tick.is_checked() for tick in page.locator("#preview input").all()][:2] == [False, True]
