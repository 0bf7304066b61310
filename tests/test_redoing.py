"""What is current, stale or redone, and that a dry run knows it too."""

import json
import shutil
from dataclasses import asdict
from functools import partial
from pathlib import Path

import pytest
from PIL import Image

import describe_batch
from describe_batch import BackendEntry, Settings
from helpers import DATA, describe, drawn, many, only_row, python, run, table
from provider import Say


def after_an_upgrade(provider, **settings):
    """Run as a release would whose reader and prompts have both changed."""
    script = f"""
        from describe_batch import Settings, run, standing
        from describe_batch.answering import jobs, local_step
        from describe_batch.outputs import export
        from describe_batch.providers.prompts import Prompts

        for module in standing, jobs, local_step, export:
            module.READER_REVISION = "reader/next"
        Prompts.revision = lambda self, task: "next"
        print(run("in", "out", Settings(**{provider.options() | settings})).calls)
    """
    return int(python(script).stdout)


def test_reading_again_is_free_even_if_the_prompts_have_changed_too(provider):
    Path("in").mkdir()
    shutil.copy(DATA / "scripts" / "russian.png", "in")
    describe(provider, mode="both")
    assert (after_an_upgrade(provider), only_row()["stale"]) == (0, True)
    assert after_an_upgrade(provider, reread=True) == 0
    assert after_an_upgrade(provider, refresh=True, dry_run=True) == 1
    assert (after_an_upgrade(provider, refresh=True), only_row()["stale"]) == (1, False)


def with_a_paid_fallback(provider, **settings):

    spare = BackendEntry(base_url=provider.url, model="seer")
    return run(mode="ocr", ocr_fallback=("spare",), backends={"spare": spare}, **settings)


@pytest.fixture
def only_russian():
    Path("in").mkdir(exist_ok=True)
    image = Image.open(DATA / "scripts" / "russian.png")
    image.crop((0, 0, image.width, image.height * 0.36)).save("in/russian.png")


def test_an_image_wholly_in_another_script_is_flagged_and_reaches_the_fallback(
    provider, only_russian
):
    assert run(mode="ocr").exit_code == 0
    assert only_row()["warnings"][0].startswith("unreadable_script")
    provider.in_turn(Say("Ошибка подключения"))
    with_a_paid_fallback(provider, retry_failed=True)
    assert (only_row()["status"], only_row()["ocr_text"]) == ("ok", "Ошибка подключения")


def test_a_dry_run_counts_the_calls_of_a_fallback(provider, only_russian):
    many(2)
    assert with_a_paid_fallback(provider, dry_run=True).calls == 1
    assert with_a_paid_fallback(provider).calls == 1


def test_a_dry_run_counts_only_the_tiles_that_would_be_redone(provider):
    Path("in").mkdir()
    lines = ((20, y, f"Line {y}") for y in range(0, 4000, 200))
    drawn(*lines, size=(600, 4000), font_size=12).save("in/a.png")
    provider.in_turn(Say(), Say(), Say("", "refused"), Say("", "refused"), Say())
    transcribe = partial(describe, provider, mode="ocr", ocr_backend="openai")
    assert [transcribe().calls for _ in range(3)] == [3, 1, 0]
    assert transcribe(retry_failed=True, dry_run=True).calls == 1
    assert transcribe(retry_failed=True).calls == 1


@pytest.mark.parametrize("mode", ["both", "describe"])
def test_a_dry_run_tells_files_that_are_no_images_from_work(provider, mode):
    many(2)
    Path("in/page.png").write_text("<html>Log in</html>")
    dry, real = (describe(provider, mode=mode, dry_run=is_dry) for is_dry in (True, False))
    assert (dry.calls, dry.failures_by_cause) == (real.calls, real.failures_by_cause)
    assert (dry.failed, len(table("failures"))) == (1, 1)


def test_settings_that_went_through_json_still_keep_paid_answers(provider):
    many(1)
    describe(provider)
    paid = only_row()["description"]
    stored = json.loads(json.dumps(asdict(Settings(mode="describe"))))
    describe_batch.run("in", "out", Settings(**stored))
    assert only_row()["description"] == paid
    run(mode="describe", backend="local")
    assert only_row()["description"] != paid
