"""Keep a local working copy of an output folder in step with its s3:// or gs:// address."""

import os
import secrets
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from describe_batch.errors import FOLDER_IN_USE, SetupError, scrub
from describe_batch.outputs.export import RUN_FILE
from describe_batch.outputs.tables import TABLE_FILES
from describe_batch.settings import cache_folder
from describe_batch.sources import objects
from describe_batch.store.database import STATE_FILE, copy_state
from describe_batch.text import digest

_LEASE = ".lease"
_BEAT_SECONDS, _BEATS_TO_PUBLISH, _BEATS_TO_EXPIRE = 3, 20, 5


def working_copy(address: str) -> Path:
    return (
        cache_folder() / "outputs" / digest(address.rstrip("/"), os.environ.get("AWS_ENDPOINT_URL"))
    )


class Mirror:
    """A lease keeps other runs out. The state's version shows it if one got in all the same."""

    def __init__(self, address: str, local: Path) -> None:
        self._address, self._local = address.rstrip("/"), local
        self._base = local / ".published-version"
        self._token = secrets.token_hex(8)
        self._conflict: SetupError | None = None

    def check(self) -> None:
        if self._conflict:
            raise self._conflict

    def download(self) -> None:
        """Fetch the state, unless the working copy grew from it and so may hold more."""
        try:
            version = self._version()
            if version and self._base.exists() and self._base.read_text() == version:
                return
            if version or self._base.exists():
                for name in (
                    STATE_FILE,
                    f"{STATE_FILE}-wal",
                    f"{STATE_FILE}-shm",
                    self._base.name,
                    *TABLE_FILES,
                ):
                    (self._local / name).unlink(missing_ok=True)
            if version:
                with (
                    objects.open_object(f"{self._address}/{STATE_FILE}") as source,
                    (self._local / STATE_FILE).open("wb") as target,
                ):
                    shutil.copyfileobj(source, target, 8 * 2**20)
                self._base.write_text(version)
        except OSError as error:
            raise SetupError(f"The output folder cannot be read: {scrub(str(error))}") from error

    @contextmanager
    def kept_in_step(self) -> Iterator["Mirror"]:
        started = time.time() - 1
        self._take_lease()
        finished = threading.Event()
        # Threads, because an export or an upload can hold the event loop for minutes.
        beating = threading.Thread(
            target=self._every, args=(1, self._renew_lease, finished), daemon=True
        )
        worked = threading.Event()
        publishing = threading.Thread(
            target=self._every, args=(_BEATS_TO_PUBLISH, self._publish_state, worked), daemon=True
        )
        beating.start()
        try:
            self.download()
            publishing.start()
            try:
                yield self
            finally:
                worked.set()
                publishing.join()
                self.check()
                self._publish_all(since=started)
        finally:
            finished.set()
            beating.join()
            with suppress(OSError):
                if self._lease().startswith(self._token):
                    system, path = objects.locate(f"{self._address}/{_LEASE}")
                    system.delete_file(path)

    def _every(self, beats: int, action: Callable[[], None], until: threading.Event) -> None:
        while not until.wait(beats * _BEAT_SECONDS) and not self._conflict:
            try:
                action()
            except OSError:  # tried again at the next beat; only the last publication must succeed
                continue
            except SetupError as error:
                self._conflict = error

    def _take_lease(self) -> None:
        # Clocks differ between machines, so a lease is live if it is seen to change.
        if found := self._lease():
            for _ in range(_BEATS_TO_EXPIRE * _BEAT_SECONDS):
                time.sleep(1)
                if not (now := self._lease()):
                    break
                if now != found:
                    raise SetupError(FOLDER_IN_USE)
        self._write_lease()

    def _renew_lease(self) -> None:
        if not self._lease().startswith(self._token):
            raise SetupError(FOLDER_IN_USE)
        self._write_lease()

    def _write_lease(self) -> None:
        with objects.create_object(f"{self._address}/{_LEASE}") as file:
            file.write(f"{self._token} {time.time()}".encode())

    def _lease(self) -> str:
        try:
            with objects.open_object(f"{self._address}/{_LEASE}") as file:
                return file.read().decode()
        except FileNotFoundError:
            return ""

    def _publish_all(self, since: float) -> None:
        self._publish_state()
        for name in (*TABLE_FILES, RUN_FILE):
            path = self._local / name
            if path.exists() and (
                path.stat().st_mtime >= since or not self._has(name, path.stat().st_size)
            ):
                self._upload(path, name)

    def _publish_state(self) -> None:
        snapshot = self._local / ".snapshot"
        snapshot.unlink(missing_ok=True)
        copy_state(self._local, snapshot)
        expected = self._base.read_text() if self._base.exists() else None
        if not self._lease().startswith(self._token) or self._version() != expected:
            raise SetupError(
                "Another run has taken over this output folder, so this one's results were not "
                "published. Let that run end, then run the same command."
            )
        self._upload(snapshot, STATE_FILE)
        self._base.write_text(self._version() or "")
        snapshot.unlink()

    def _has(self, name: str, size: int) -> bool:
        system, path = objects.locate(f"{self._address}/{name}")
        return bool(system.get_file_info(path).size == size)

    def _upload(self, path: Path, name: str) -> None:
        with path.open("rb") as source, objects.create_object(f"{self._address}/{name}") as target:
            shutil.copyfileobj(source, target, 8 * 2**20)

    def _version(self) -> str | None:
        try:
            with objects.open_object(f"{self._address}/{STATE_FILE}") as file:
                return objects.version_of(file)
        except FileNotFoundError:
            return None
