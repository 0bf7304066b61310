"""Create, check, open and migrate the SQLite file."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from urllib.parse import quote

from describe_batch.errors import SetupError, StateError
from describe_batch.store.bodies import is_readable
from describe_batch.store.database import Database
from describe_batch.store.schema import MIGRATIONS

STATE_FILE = "state.db"
_SIDE_FILES = f"{STATE_FILE}-wal", f"{STATE_FILE}-shm"
_SEAL = ".state-checked"
_ALWAYS_CHECKED_BYTES = 32 * 2**20


@contextmanager
def writing(folder: Path) -> Iterator[Database]:
    """The caller holds the folder's lock, and has made sure of any state that is there."""
    path = folder / STATE_FILE
    if not path.exists():
        _create(folder)
    is_trusted = _is_as_we_left_it(folder)
    with _connected(path) as database:
        # With a write-ahead log, readers and the run never wait for each other, and a commit is
        # cheap enough to make for every answer.
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")
        if not is_trusted:
            _drop_damaged_answers(database)
        _migrate(database)
        try:
            yield database
        finally:
            with suppress(sqlite3.OperationalError):  # the disk is full
                database.execute("PRAGMA busy_timeout = 200")
                database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    with suppress(OSError):
        (folder / _SEAL).write_text(_fingerprint(path))


@contextmanager
def sharing(folder: Path | None) -> Iterator[Database]:
    """A store that many short-lived processes write to at once; without a folder, a throwaway."""
    if folder:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _connected(folder / STATE_FILE if folder else None) as database:
        _migrate(database)
        yield database


@contextmanager
def reading(folder: Path) -> Iterator[Database]:
    """One consistent view, even while a run is writing. Only a run upgrades the file itself."""
    if not (folder / STATE_FILE).exists():
        raise SetupError(
            f"There are no results in {folder.name}. Run describe-batch first, or check -o."
        )
    with _existing(folder) as database:
        if _format_of(database) == len(MIGRATIONS):
            database.execute("BEGIN")
            yield database
            return
    with tempfile.TemporaryDirectory() as scratch:
        copy_state(folder, Path(scratch))
        with writing(Path(scratch)) as database:
            yield database


@contextmanager
def checked(folder: Path) -> Iterator[Database]:
    """The state in whatever format it has. Raises `StateError` if the file is damaged."""
    is_trusted = _is_as_we_left_it(folder)
    with _existing(folder) as database:
        if not is_trusted and database.value("PRAGMA quick_check(1)") != "ok":
            raise StateError(f"{STATE_FILE} is damaged.")
        yield database


def copy_state(folder: Path, target: Path) -> None:
    """A consistent copy in another folder, which may be taken while a run is writing."""
    remove_state(target)
    with _existing(folder) as source, _connected(target / STATE_FILE) as copy:
        source.connection.backup(copy.connection)
        copy.execute("PRAGMA journal_mode = DELETE")


def remove_state(folder: Path) -> None:
    # The log goes first: applied to another file, it would damage that.
    for name in *_SIDE_FILES, STATE_FILE:
        (folder / name).unlink(missing_ok=True)


def take_damage_count(database: Database) -> int:
    """How many answers have been dropped as unreadable since this was last asked."""
    count: int = database.get("damaged_answers") or 0
    database.set("damaged_answers", 0)
    return count


def _drop_damaged_answers(database: Database) -> None:
    """So that each is redone, and the others are not."""
    database.connection.create_function("is_readable", 1, is_readable)
    test = "is_readable" if _format_of(database) > 1 else "json_valid"
    with database.transaction():
        if count := database.execute(f"DELETE FROM answers WHERE NOT {test}(body)").rowcount:
            database.set("damaged_answers", count)
            database.set("changed", 1)


def _is_as_we_left_it(folder: Path) -> bool:
    """Reading a large file through would double the time of a run that finds nothing new."""
    path, seal = folder / STATE_FILE, folder / _SEAL
    return (
        path.stat().st_size > _ALWAYS_CHECKED_BYTES
        and not (folder / _SIDE_FILES[0]).exists()
        and seal.exists()
        and seal.read_bytes() == _fingerprint(path).encode()
    )


def _create(folder: Path) -> None:
    """It appears whole, so an empty file is never one of ours."""
    remove_state(folder)
    draft = folder / f".{STATE_FILE}.tmp"
    draft.unlink(missing_ok=True)
    with _connected(None) as empty, _connected(draft) as database:
        _migrate(empty)
        empty.connection.backup(database.connection)
        database.execute("PRAGMA journal_mode = WAL")
    draft.replace(folder / STATE_FILE)


@contextmanager
def _existing(folder: Path) -> Iterator[Database]:
    path = folder / STATE_FILE
    if not path.stat().st_size:
        raise StateError(f"{STATE_FILE} is empty.")
    # Where the log cannot be created, as on a read-only mount, nobody is writing either.
    is_frozen = not os.access(folder, os.W_OK) and not (folder / _SIDE_FILES[0]).exists()
    with _connected(path, "?immutable=1" if is_frozen else "") as database:
        if not _format_of(database):
            raise StateError(f"{STATE_FILE} holds none of our tables.")
        yield database


@contextmanager
def _connected(path: Path | None, options: str = "") -> Iterator[Database]:
    address = uri_of(path.absolute()) + options if path else ":memory:"
    try:
        with closing(
            sqlite3.connect(
                address, timeout=30, isolation_level=None, check_same_thread=False, uri=True
            )
        ) as connection:
            connection.execute("PRAGMA temp_store = FILE")
            connection.execute("PRAGMA cache_size = -8000")
            yield Database(connection)
    except sqlite3.OperationalError as error:
        raise SetupError(
            f"{STATE_FILE} cannot be used: {error}. "
            "Check the disk's free space and permissions, then run the same command."
        ) from error
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:
            raise
        raise StateError(f"{STATE_FILE} is damaged: {error}.") from error


def uri_of(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so the server of a Windows share goes into its path."""
    slashed = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{slashed}" if slashed.startswith("/") else f"file:///{slashed}"


def _format_of(database: Database) -> int:
    version: int = database.value("PRAGMA user_version")
    if version > len(MIGRATIONS):
        raise SetupError(f"{STATE_FILE} was written by a newer describe-batch. Upgrade to open it.")
    return version


def _migrate(database: Database) -> None:
    """Each step is one transaction, so a kill leaves the format before it or after it."""
    while _format_of(database) < len(MIGRATIONS):
        with database.transaction():
            # Another process that shares the file may have been first.
            if (version := _format_of(database)) < len(MIGRATIONS):
                MIGRATIONS[version](database)
                database.execute(f"PRAGMA user_version = {version + 1}")


def _fingerprint(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"
