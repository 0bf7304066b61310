"""Open the output folder: for a run, for a dry run, or only to read it."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import anyio
import filelock

from describe_batch.errors import FOLDER_IN_USE, SetupError
from describe_batch.outputs.drafts import RUN_FILE, Drafts
from describe_batch.outputs.tables import TABLE_FILES
from describe_batch.runs.output import lineage
from describe_batch.runs.output.mirror import Mirror, download, working_copy
from describe_batch.storage.objects import is_object
from describe_batch.store import history
from describe_batch.store.database import Database
from describe_batch.store.exports import LastExport
from describe_batch.store.file import STATE_FILE, copy_state, reading, writing


@dataclass(frozen=True)
class OutputFolder:
    path: Path
    database: Database
    check: Callable[[], None] = lambda: None
    """Raises if the folder is no longer ours."""
    publish_state: Callable[[], None] = lambda: None

    async def publish(self) -> None:
        """Have the state as it is now outlast this machine."""
        await anyio.to_thread.run_sync(self.publish_state)


@contextmanager
def opened_for_a_run(output: str, accept_state: bool = False) -> Iterator[OutputFolder]:
    """Raises `StateError`, with nothing touched, rather than go on from a worse state."""
    with ExitStack() as stack:
        path = working_copy(output) if is_object(output) else Path(output).absolute()
        stack.enter_context(_locked(path))
        if not is_object(output):
            yield OutputFolder(path, stack.enter_context(_ready(path, accept_state)))
            return
        mirror = Mirror(output, path)
        stack.enter_context(mirror.leased())
        mirror.update(accept_state)
        database = stack.enter_context(_ready(path, accept_state))
        stack.enter_context(mirror.publishing())
        yield OutputFolder(path, database, mirror.check, mirror.publish_state)


@contextmanager
def opened_for_a_dry_run(output: str, accept_state: bool) -> Iterator[OutputFolder]:
    """A throwaway copy."""
    with _on_this_machine(output) as real, tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        with suppress(FileNotFoundError):
            shutil.copyfile(real / RUN_FILE, scratch / RUN_FILE)
        if (real / STATE_FILE).exists() and (not accept_state or lineage.sound_position(real)):
            copy_state(real, scratch)
        with _ready(scratch, accept_state) as database:
            yield OutputFolder(scratch, database)


@contextmanager
def opened_to_read(output: str) -> Iterator[Database]:
    with _on_this_machine(output) as folder, reading(folder) as database:
        yield database


@contextmanager
def opened_for_the_feed(output: str) -> Iterator[Database]:
    """The state, if its chunks are those of the folder's tables."""
    with _on_this_machine(output) as folder:
        witness = lineage.witness_in(folder)
        with reading(folder) as database:
            lineage.refuse_older(database, witness)
            store_id, run = history.position(database)
            is_behind = is_object(output) and witness and witness.position.run < run
            if is_behind or (witness and witness.position.store_id != store_id):
                raise SetupError(
                    "The last run has not written all of its tables yet. Wait for it to end or, "
                    "if it was killed, run it again."
                )
            with suppress(OSError):
                Drafts(folder, run).put_in_place()
            yield database


@contextmanager
def _ready(folder: Path, accept_state: bool) -> Iterator[Database]:
    lost = lineage.make_sure_of(folder, accept_state)
    with writing(folder) as database:
        if lost:
            history.give_up(database, lost)
        else:
            Drafts(folder, history.position(database).run).put_in_place()
        witness = lineage.witness_in(folder)
        if not witness or witness.position != history.position(database):
            LastExport(database).distrust()
        for leftover in folder.glob(".*.tmp"):
            if leftover.name[1:].startswith((RUN_FILE, *TABLE_FILES)):
                leftover.unlink(missing_ok=True)
        yield database


@contextmanager
def _on_this_machine(output: str) -> Iterator[Path]:
    if not is_object(output):
        yield Path(output).absolute()
        return
    with tempfile.TemporaryDirectory() as scratch:
        download(output, Path(scratch))
        yield Path(scratch)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(path / ".lock", thread_local=False).acquire(blocking=False)
    except filelock.Timeout:
        raise SetupError(FOLDER_IN_USE) from None
    with lock:
        yield
