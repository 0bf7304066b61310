"""Run a whole process and report what it took."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

COMMAND = str(Path(sys.executable).with_name("describe-batch"))
HERE = Path(__file__).parent


class Cost(NamedTuple):
    started: float
    seconds: float
    peak_mib: float
    """Of the largest process, if there are several."""


def measured(*command, **environment):
    started = time.monotonic()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, env=os.environ | environment
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(started, seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def images_of(corpus):
    return corpus / "images" if (corpus / "images").is_dir() else corpus


def read_jsonl(path):
    with open(path, encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def print_row(*cells):
    """A row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names):
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


@contextmanager
def provider_process(latency):
    """The flags that describe through a mock in a process of its own, and what it has seen."""
    command = [sys.executable, HERE.parent / "provider.py", str(latency)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        url, seen = process.stdout.readline().strip(), {}
        backend = ["--backend", "openai", "--model", "m", "--base-url", url]
        yield ["--mode", "describe", "--secrets", "warn", *backend], seen
        requests, first, last = process.communicate()[0].split()
        seen.update(requests=int(requests), first=float(first), last=float(last))
