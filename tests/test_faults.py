"""A fault of ours, or of the machine, costs one image for one run and shows its cause."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path, PureWindowsPath

import anyio
import pytest

from describe_batch.children import Children
from describe_batch.errors import TransientError
from describe_batch.runs.runners import reading
from describe_batch.store.file import uri_of
from helpers import (
    COMMAND,
    cli,
    describe,
    drawn,
    many,
    only_row,
    python,
    run,
    save,
    table,
    wait_until,
)


def in_a_child(function, *arguments):
    async def call():
        children = Children()
        try:
            return [item async for item in children.call(function, *arguments)]
        finally:
            await children.aclose()

    return anyio.run(call)


def test_a_fault_of_the_reader_fails_one_image_once_and_is_never_paid_for(
    provider, monkeypatch, caplog
):
    save("in/a.png", "The upload failed.")
    with monkeypatch.context() as patch, caplog.at_level("INFO", "describe_batch"):
        patch.setattr(reading, "_reader", lambda *_: [][1])
        assert describe(provider, mode="both", route="auto").failed == 1
    assert "IndexError: list index out of range" in only_row()["error_message"]
    assert "runners/reading.py" in caplog.text and provider.seen == []
    assert describe(provider, mode="both", route="auto").ok == 1


def test_a_child_does_not_get_a_path_that_another_thread_has_added(monkeypatch):
    Path("opencv").mkdir()
    Path("opencv/typing.py").write_text("raise ImportError")
    monkeypatch.syspath_prepend(Path("opencv").absolute())
    assert in_a_child(range, 2) == [0, 1]


def test_the_last_words_of_a_child_that_dies_are_its_cause():
    with pytest.raises(TransientError, match=r"exit code 3\. No such model"):
        in_a_child(exec, "import os; os.write(2, b'No such model'); os._exit(3)")


def test_a_busy_child_ends_with_its_parent():
    busy = "import os; open('pid', 'w').write(str(os.getpid()))\nwhile True: pass"
    script = f"from test_faults import in_a_child; in_a_child(exec, {busy!r})"
    parent = subprocess.Popen(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    )
    wait_until(lambda: Path("pid").exists() and Path("pid").read_text())
    parent.kill()
    parent.wait()

    def has_ended():
        with suppress(FileNotFoundError, ProcessLookupError):
            return Path("/proc", Path("pid").read_text(), "stat").read_text().split()[2] == "Z"
        return True

    try:
        wait_until(has_ended, 20)
    finally:
        if not has_ended():
            os.kill(int(Path("pid").read_text()), signal.SIGKILL)


def test_a_run_finishes_when_nobody_reads_its_output():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen([COMMAND, many(2), "-o", "out", "--verbose"], **pipes)
    process.stdout.close()
    process.stderr.close()
    assert process.wait(120) == 0 and len(table()) == 2


def test_a_cached_model_that_is_cut_short_is_made_again():
    script = """
        from describe_batch.reader.networks import Networks
        print(Networks().ppocr_detector.get_inputs()[0].name)
    """
    own = {"DESCRIBE_BATCH_CACHE": str(Path("own").absolute())}
    python(script, **own)
    (model,) = Path("own/models").iterdir()
    os.truncate(model, 5000)
    assert python(script, **own).stdout == "x\n" and model.stat().st_size > 5000


def test_one_damaged_answer_is_redone_and_the_others_are_not(provider):
    describe(provider, many(5))
    with closing(sqlite3.connect("out/state.db")) as state, state:
        state.execute("UPDATE answers SET body = substr(body, 1, 20) WHERE rowid = 2")
    summary = describe(provider)
    assert (summary.exit_code, summary.ok, summary.calls) == (0, 5, 1)


def test_files_that_cannot_be_opened_are_not_counted_as_reused(provider):
    many(1)
    Path("in/a.png").write_text("no image")
    Path("in/b.png").write_text("nor this")
    describe(provider)
    summary = describe(provider)
    assert (summary.reused, summary.calls_saved, summary.failed) == (1, 1, 2)


def test_a_very_long_strip_is_read_in_bounded_memory():
    Path("in").mkdir()
    words = " ".join(f"word{number}" for number in range(700))
    drawn((4, 6, words), size=(70_000, 40)).save("in/a.png")
    script = """
        import describe_batch
        describe_batch.run("in", "out")
        # Unlike ru_maxrss, this does not start at the parent's peak.
        print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) // 1024)
    """
    assert int(python(script).stdout) < 500
    assert len(set(only_row()["ocr_text"].split()) & set(words.split())) > 680


def test_the_state_on_a_windows_share_has_no_host_in_its_address():
    assert (
        uri_of(PureWindowsPath(r"\\server\share\out\state.db"))
        == "file:////server/share/out/state.db"
    )


def test_captions_are_off_whatever_is_installed(monkeypatch):
    for name in "torch", "torchvision", "transformers":
        Path(f"site/{name}").mkdir(parents=True)
        Path(f"site/{name}/__init__.py").write_text("raise SystemExit('loaded')")
    Path("in").mkdir()
    drawn(paper="teal").save("in/a.png")
    run(output="plain")
    assert (
        cli("in", "-o", "plain", env=os.environ | {"PYTHONPATH": "site"}).stdout.count("1 reused")
        == 1
    )
