"""Replace files whole, and a run's files together with the record of that run."""

import filecmp
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

RUN_FILE = "run.json"


class Drafts:
    """A run's new files. They count from the moment that the state records the run.

    So whoever finds drafts of a recorded run may put them in place, however that run ended.
    """

    def __init__(self, folder: Path, run: int) -> None:
        self._folder, self._suffix = folder, f".{run}.tmp"

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        with _drafted(self._draft(name), self._folder / name) as file:
            yield file

    def latest(self, name: str) -> Path:
        """The draft, or the file itself if it stays as it is."""
        return self._draft(name) if self._draft(name).exists() else self._folder / name

    def put_in_place(self) -> None:
        names = [draft.name[1:].removesuffix(self._suffix) for draft in self._all()]
        for name in sorted(names, key=lambda name: (name == RUN_FILE, name)):
            with suppress(FileNotFoundError):  # a reader was first
                self._draft(name).replace(self._folder / name)

    def discard(self) -> None:
        for draft in self._all():
            draft.unlink()

    def _draft(self, name: str) -> Path:
        return self._folder / f".{name}{self._suffix}"

    def _all(self) -> list[Path]:
        return list(self._folder.glob(f".*{self._suffix}"))


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is whole, unless it is just the same."""
    draft = path.with_name(f".{path.name}.tmp")
    with _drafted(draft, path) as file:
        yield file
    if draft.exists():
        draft.replace(path)


@contextmanager
def _drafted(draft: Path, current: Path) -> Iterator[IO[bytes]]:
    """The draft stays only if it is whole, and differs from the current file."""
    is_kept = False
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        filecmp.clear_cache()
        is_kept = not (current.exists() and filecmp.cmp(draft, current, shallow=False))
    finally:
        if not is_kept:
            draft.unlink(missing_ok=True)
