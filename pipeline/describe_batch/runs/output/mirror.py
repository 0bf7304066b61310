"""Keep a local working copy of an output folder in step with its s3:// or gs:// address."""

import json
import os
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from describe_batch.errors import SetupError, StateError, scrub
from describe_batch.outputs.drafts import RUN_FILE, replacing
from describe_batch.outputs.pages import PAGES
from describe_batch.outputs.tables import TABLE_FILES
from describe_batch.runs.output import lineage
from describe_batch.runs.output.lease import BEAT_SECONDS, Lease
from describe_batch.settings import cache_folder
from describe_batch.storage import objects
from describe_batch.storage.bucket import ABSENT, ConflictError, Head
from describe_batch.store import history
from describe_batch.store.file import (
    STATE_FILE,
    checked,
    copy_state,
    reading,
    remove_state,
    writing,
)
from describe_batch.store.history import Position
from describe_batch.store.pages import PageCopies
from describe_batch.text import digest

_PUBLISH_SECONDS = 60
_TAKEN_OVER = (
    "Another run has taken over this output folder, so this one's results were not published. "
    "Let that run end, then run the same command."
)
_SOUND_COPY = "This machine has a sound copy: pass --accept-state once, to publish it and go on."


class _Base(NamedTuple):
    """The published state that the working copy grew from."""

    version: str = ABSENT
    store_id: str = ""
    run: int = 0


def working_copy(address: str) -> Path:
    endpoint = os.environ.get("AWS_ENDPOINT_URL")
    return cache_folder() / "outputs" / digest(address.rstrip("/"), endpoint)


def download(address: str, folder: Path) -> str:
    """Fetch `run.json` and then the state, if they exist, and return the state's version."""
    try:
        _download(address, RUN_FILE, folder)
        return _download(address, STATE_FILE, folder)
    except OSError as error:
        raise SetupError(f"The output folder cannot be read: {scrub(str(error))}") from error


def _download(address: str, name: str, folder: Path) -> str:
    try:
        with (folder / name).open("wb") as file:
            return objects.download(f"{address.rstrip('/')}/{name}", file).version
    except FileNotFoundError:
        (folder / name).unlink()
        return ABSENT


class Mirror:
    """A lease keeps other runs out. The state's version shows it if one got in all the same."""

    def __init__(self, address: str, local: Path) -> None:
        self._address, self._local = address.rstrip("/"), local
        self._lease = Lease(self._address)
        self._base_file = local / ".published-version"
        self._base = self._stored_base()
        self._publication = threading.Lock()
        self._sent: set[str] = set()
        self._fault: SetupError | None = None

    def check(self) -> None:
        if self._fault:
            raise self._fault

    @contextmanager
    def leased(self) -> Iterator[None]:
        self._lease.take()
        try:
            with self._every(BEAT_SECONDS, self._lease.renew):
                yield
        finally:
            self._lease.release()

    def update(self, accept_state: bool) -> None:
        """Take the published state, unless the working copy grew from it and so may hold more."""
        ours = lineage.sound_position(self._local)
        with self._scratch() as incoming:
            if ours and self._is_still_published(incoming, ours):
                return
            version = download(self._address, incoming)
            witness = lineage.witness_in(incoming)
            if not (version or witness or self._base.version):
                return  # nothing has been published yet
            try:
                lineage.refuse_worse(incoming, witness)
                if version and ours and self._base.store_id == ours.store_id:
                    self._refuse_rolled_back(incoming)
            except StateError as error:
                latest = witness.position if witness else ours
                if ours and latest and ours.store_id == latest.store_id and ours.run >= latest.run:
                    if not accept_state:
                        raise StateError(f"In the bucket, {error.cause}", _SOUND_COPY) from None
                    self._set_base(version, ours)
                    return
                if not accept_state:
                    raise
            self._adopt(incoming, version, ours)

    @contextmanager
    def publishing(self) -> Iterator[None]:
        """The state now and then, and everything at the end, with `run.json` last."""
        try:
            with self._every(_PUBLISH_SECONDS, self.publish_state):
                yield
        finally:
            self.check()
            self.publish_state()
            self._publish_pages()
            for name in *TABLE_FILES, RUN_FILE:
                self._publish(name)

    def _is_still_published(self, scratch: Path, ours: Position) -> bool:
        """A state that was put back has its old version again, but `run.json` has moved on."""
        _download(self._address, RUN_FILE, scratch)
        witness, state = lineage.witness_in(scratch), objects.head(f"{self._address}/{STATE_FILE}")
        known = self._base.run if self._base.store_id else ours.run
        is_overtaken = witness and witness.position.run > known
        return bool(state and state.version == self._base.version and not is_overtaken)

    def _refuse_rolled_back(self, incoming: Path) -> None:
        with checked(incoming) as database:
            if history.position(database).store_id == self._base.store_id:
                seen = Position(self._base.store_id, self._base.run)
                lineage.refuse_older(database, lineage.Witness(seen, True))

    def _adopt(self, incoming: Path, version: str, ours: Position | None) -> None:
        theirs = lineage.sound_position(incoming)
        if ours and theirs and ours.store_id == theirs.store_id and self._base.store_id:
            with writing(incoming) as database:
                history.take_unpublished(database, self._local / STATE_FILE, self._base.run)
        self._base_file.unlink(missing_ok=True)
        remove_state(self._local)
        for path in *self._local.glob(".*.tmp"), *map(self._local.joinpath, TABLE_FILES):
            path.unlink(missing_ok=True)
        (self._local / RUN_FILE).unlink(missing_ok=True)
        for name in RUN_FILE, STATE_FILE:
            with suppress(FileNotFoundError):
                (incoming / name).replace(self._local / name)
        self._set_base(version, theirs or Position("", 0))

    def publish_state(self) -> None:
        with self._publication:
            self._upload_state()

    def _upload_state(self) -> None:
        address = f"{self._address}/{STATE_FILE}"
        with self._scratch() as outgoing:
            copy_state(self._local, outgoing)
            with checked(outgoing) as database:
                position = history.position(database)
            with (outgoing / STATE_FILE).open("rb") as file:
                checksum = objects.checksum_of(file)
                # Not every server honours the upload's condition, so it is looked at first too.
                found = self._head_if_ours(address)
                version = found.version if found else ABSENT
                self._sent.add(checksum)
                try:
                    # A bucket may keep, and bill, every object that is overwritten.
                    if not found or found.checksum != checksum:
                        version = objects.upload(address, file, checksum, version)
                except ConflictError:
                    found = objects.head(address)
                    if not found or found.checksum != checksum:
                        raise SetupError(_TAKEN_OVER) from None
                    version = found.version
        self._set_base(version, position)

    def _head_if_ours(self, address: str) -> Head | None:
        """An upload of ours may have arrived although its reply did not."""
        found = objects.head(address)
        version = found.version if found else ABSENT
        is_ours = version == self._base.version or (found and found.checksum in self._sent)
        if not (is_ours and self._lease.is_ours()):
            raise SetupError(_TAKEN_OVER)
        return found

    def _publish_pages(self) -> None:
        with reading(self._local) as database:
            files = PageCopies(database).files()
        for path, content in files.items():
            if content:
                self._publish(f"{PAGES}/{path}")
            elif objects.head(address := f"{self._address}/{PAGES}/{path}"):
                objects.delete(address)

    def _publish(self, name: str) -> None:
        address, path = f"{self._address}/{name}", self._local / name
        if not path.exists():
            return
        with path.open("rb") as file:
            checksum, found = objects.checksum_of(file), objects.head(address)
            if not found or found.checksum != checksum:
                if not self._lease.is_ours():
                    raise SetupError(_TAKEN_OVER)
                objects.upload(address, file, checksum)

    @contextmanager
    def _every(self, seconds: float, action: Callable[[], None]) -> Iterator[None]:
        def repeat() -> None:
            while not ended.wait(seconds) and not self._fault:
                try:
                    action()
                except OSError:  # it is tried again; only the last publication must succeed
                    continue
                except SetupError as error:
                    self._fault = error

        # A thread, because an export or an upload can hold the event loop for minutes.
        ended, thread = threading.Event(), threading.Thread(target=repeat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        folder = self._local / ".scratch"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _stored_base(self) -> _Base:
        if not self._base_file.exists():
            return _Base()
        text = self._base_file.read_text()
        # Format 1 kept the version alone.
        return _Base(*json.loads(text)) if text.startswith("[") else _Base(text)

    def _set_base(self, version: str, position: Position) -> None:
        self._base = _Base(version, *position)
        with replacing(self._base_file) as file:
            file.write(json.dumps(self._base).encode())
