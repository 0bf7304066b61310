"""The output folder, held by one run at a time, on disk or in a bucket."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import filelock

from describe_batch.errors import FOLDER_IN_USE, SetupError
from describe_batch.runs.mirror import Mirror, working_copy
from describe_batch.sources.names import is_object
from describe_batch.store.database import STATE_FILE, copy_state


@dataclass(frozen=True)
class OutputFolder:
    path: Path
    check: Callable[[], None] = lambda: None
    """Raises if the folder is no longer ours."""


@contextmanager
def opened_for_a_run(output: str, dry_run: bool = False) -> Iterator[OutputFolder]:
    if dry_run:
        with opened_to_read(output) as real, tempfile.TemporaryDirectory() as scratch:
            if (real / STATE_FILE).exists():
                copy_state(real, Path(scratch, STATE_FILE))
            yield OutputFolder(Path(scratch))
    elif is_object(output):
        with _locked(working_copy(output)) as path, Mirror(output, path).kept_in_step() as mirror:
            yield OutputFolder(path, mirror.check)
    else:
        with _locked(Path(output).absolute()) as path:
            yield OutputFolder(path)


@contextmanager
def opened_to_read(output: str) -> Iterator[Path]:
    if not is_object(output):
        yield Path(output).absolute()
        return
    with tempfile.TemporaryDirectory() as scratch:
        Mirror(output, Path(scratch)).download()
        yield Path(scratch)


@contextmanager
def _locked(path: Path) -> Iterator[Path]:
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(path / ".lock", thread_local=False).acquire(blocking=False)
    except filelock.Timeout:
        raise SetupError(FOLDER_IN_USE) from None
    with lock:
        yield path
