"""The installed command, its settings, and the package's public face."""

import asyncio
import os
import pty
import re
import subprocess
import sys
import termios
import zipfile
from pathlib import Path

import pytest

import describe_batch
from describe_batch import SetupError, load_settings
from describe_batch.cli import options
from describe_batch.errors import NOTES
from describe_batch.outputs.tables import COLUMNS
from describe_batch.settings import flag
from helpers import COMMAND, ROOT, SAMPLES, cli, many, save, table


def test_the_demo_runs_and_the_readme_shows_its_real_output():
    done = cli(SAMPLES / "manifest.csv", "-o", "out")
    assert (done.returncode, done.stderr) == (0, "")
    assert "11 images: 11 ok; 1 duplicate, 0 reused" in done.stdout
    rows, readme = table(), (ROOT / "README.md").read_text("utf-8")
    assert all(text in readme for text in (rows[0]["description"], rows[0]["ocr_text"]))
    assert "Payment gateway -> Retry queue: timeout" in rows[-2]["ocr_text"]
    assert rows[-1]["ocr_text"].endswith("Pointed out: Webhook retries (turn this on)")


def test_help_loads_no_model():
    check = (
        "import sys; from describe_batch.cli import main; "
        "main(['--help'], standalone_mode=False); "
        "assert not {'onnxruntime', 'cv2', 'pyarrow'} & set(sys.modules)"
    )
    assert "--max-cost" in subprocess.check_output([sys.executable, "-c", check], text=True)


def test_a_terminal_gets_a_progress_bar(provider):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    subprocess.run(
        [COMMAND, many(2), "--mode", "describe", *provider.flags()],
        stderr=terminal,
        stdout=subprocess.DEVNULL,
        check=True,
    )
    assert b" images/s" in os.read(screen, 10_000)


def test_flags_beat_the_environment_which_beats_the_file(monkeypatch):
    Path("describe-batch.toml").write_text(
        'retries = 1\ntimeout = 1\nmax-cost = 1\ndeadline = "1h30m"', "utf-8-sig"
    )
    monkeypatch.setenv("DESCRIBE_BATCH_RETRIES", "2")
    monkeypatch.setenv("DESCRIBE_BATCH_TIMEOUT", "2")
    settings = load_settings(retries=3)
    assert (settings.retries, settings.timeout, settings.max_cost, settings.deadline) == (
        3,
        2,
        1,
        5400,
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("concurency = 4", "Did you mean concurrency"),
        ('retries = "many"', "retries must be a whole number"),
        ("retries = -1", "at least 0"),
        ("mode = “both”", "straight quotes"),
        ('output = "out"', "with -o"),
        ("[describe-batch]\nretries = 1", "need no"),
        ("[backends.a]\nurl = 1", "no setting named url"),
    ],
)
def test_a_wrong_configuration_names_its_fault(text, message):
    Path("describe-batch.toml").write_text(text)
    with pytest.raises(SetupError, match=message):
        load_settings()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--backend", "opnai"], "Choose from"),
        (["--backend", "openai"], "needs --model"),
        (["--backend", "openai", "--model", "m"], "OPENAI_API_KEY"),
        (["--deadline", "soon"], "such as 90s"),
        (["--gpu"], "GPU build"),
    ],
)
def test_wrong_usage_exits_2_with_the_next_step(flags, message):
    done = cli(many(1), *flags)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (2, True, False)


def test_a_mistyped_command_is_not_taken_for_a_folder():
    assert "Did you mean the command search?" in cli("serach", "invoice").stderr


def test_backends_lists_without_calling_and_checks_on_request(provider):
    assert re.search(r"^anthropic .* ANTHROPIC_API_KEY$", cli("backends").stdout, re.M)
    done = cli("backends", "--check", "vllm", "--base-url", provider.url, "--model", "seer")
    assert (done.returncode, len(provider.seen)) == (0, 1)


def test_a_wheel_runs_the_job_outside_the_checkout(provider):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", "dist", ROOT]
    subprocess.run(build, check=True, capture_output=True)
    zipfile.ZipFile(next(Path("dist").glob("*.whl"))).extractall("site")
    Path("site/describe_batch/prompts/describe.md").write_text("From the wheel.")
    environment = os.environ | {"PYTHONPATH": "site"}
    assert cli(many(1), *provider.flags(), env=environment).returncode == 0
    assert provider.seen[0].prompt.startswith("From the wheel.")
    assert cli("report", env=environment).returncode == 0


def test_the_public_names_are_these():
    promised = """Backend BackendEntry BackendError BackendInfo Block DescribeBatchError
        EncodedImage Envelope FolderStatus Hit ImageError Line Page Progress Reply Request Settings
        SetupError Summary TransientError Word
        aask acompare acrop aextract_text ainline ainspect arun ask cancel_batches changes
        check_backend compare crop drop_unused extract_text inline inspect list_backends
        load_settings reading report results run search status"""
    assert sorted(describe_batch.__all__) == promised.split()


def test_the_manual_has_every_flag_column_and_error_code():
    manual = "".join(path.read_text("utf-8") for path in (ROOT / "docs").glob("*.md"))
    names = [
        *map(flag, options.ALL),
        *NOTES,
        *COLUMNS["results"],
        *COLUMNS["failures"],
        *COLUMNS["blocks"],
    ]
    assert [name for name in names if f"`{name}" not in manual] == []


def test_the_blocking_functions_work_inside_a_running_event_loop():
    async def notebook_cell():
        return describe_batch.run(many(2), "out").ok, describe_batch.inspect("in/00000.png")["ok"]

    assert asyncio.run(notebook_cell()) == (2, True)


def test_the_summary_counts_warnings_and_says_how_to_use_a_manifest_that_it_skipped():
    save("in/sizes.png", "sizes = [120, 745, 702)")
    Path("in/tickets.csv").write_text("image\nsizes.png\n")
    for done in cli("in"), cli("in"):
        assert "Warnings, in rows: 1 doubtful_text." in done.stdout
        assert "Skipped: 1 .csv. To use a manifest, name it" in done.stdout
