"""The report of many rows, written and then used in Chromium: `report.py ROWS`.

The rows are copies of the generated pages' readings, without pictures.
"""

import shutil
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from measuring import COMMAND, HERE, measured, print_header, print_row

CHANGED = {"sha256": "printf('%06d', n) || substr(sha256, 7)", "location": "NULL"}
CHANGED |= {name: f"printf('copy%06d/', n) || {name}" for name in ("id", "source", "position")}


def multiply(state, rows):
    with closing(sqlite3.connect(state)) as database, database:
        copies = rows // database.execute("SELECT count(*) FROM inputs").fetchone()[0] - 1
        for table in "contents", "answers", "inputs":
            names = [column[1] for column in database.execute(f"PRAGMA table_info({table})")]
            database.execute(
                f"""WITH RECURSIVE copy(n) AS (SELECT 1 UNION SELECT n + 1 FROM copy LIMIT {copies})
                    INSERT INTO {table} SELECT {", ".join(CHANGED.get(n, n) for n in names)}
                    FROM copy, {table}"""
            )
    return f"copy{copies:06}"


def use(page, address, rare):
    def step(name, action, shown):
        started = time.monotonic()
        action()
        expect(page.locator(shown).first).to_be_visible(timeout=300_000)
        heap = page.evaluate("performance.memory.usedJSHeapSize") / 2**20
        print_row(name, f"{time.monotonic() - started:.1f}", f"{heap:.0f}")

    step("Open the page", lambda: page.goto(address), "article")
    step("Open a row", lambda: page.locator("article a").first.click(), "dialog[open]")
    page.keyboard.press("Escape")
    step("Find a common word", lambda: page.fill("#search", "the"), "article mark")
    step(
        "Find one of the last rows",
        lambda: page.fill("#search", rare),
        f"article:has-text('{rare}')",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        measured(COMMAND, HERE / "corpus/tune/images/*-0.png", "-o", scratch)
        rare = multiply(Path(scratch, "state.db"), int(sys.argv[1]))
        cost = measured(COMMAND, "report", "-o", scratch)
        print_header("Step", "Seconds", "MiB")
        print_row("Write the report", f"{cost.seconds:.0f}", f"{cost.peak_mib:.0f}")
        options = ["--enable-precise-memory-info"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=options)
        page = browser.new_context(offline=True).new_page()
        use(page, Path(scratch, "report/index.html").as_uri(), rare)
