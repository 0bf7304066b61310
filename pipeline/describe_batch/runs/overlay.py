"""What a run lays over the stored answers, whatever its inputs: masks and corrections."""

import shutil
from collections.abc import Iterator

from msgspec.structs import replace

from describe_batch.privacy.secrets import masked
from describe_batch.runs.folder import OutputFolder
from describe_batch.settings import Settings
from describe_batch.sources.corrections import read_corrections
from describe_batch.store import scrubbing
from describe_batch.store.corrections import put_corrections, stored_corrections

_MOST_NAMED = 10


class Overlay:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._notes = settings, list[str]()
        self._corrections = read_corrections(settings.corrections) if settings.corrections else []
        if settings.secrets == "mask":
            self._corrections = [
                replace(
                    c,
                    **{
                        n: masked(t)
                        for n in ("find", "replace", "description")
                        if (t := getattr(c, n))
                    },
                )
                for c in self._corrections
            ]

    def apply(self, folder: OutputFolder) -> None:
        database = folder.database
        if not self._settings.corrections and (earlier := stored_corrections(database)):
            self._notes.append(f"Without --corrections, {len(earlier):,} no longer apply.")
        put_corrections(database, self._corrections)
        if not self._settings.dry_run:
            scrubbing.choose_mode(database, self._settings.secrets)
        if scrubbing.needs_purging(database) and (folder.path / "report").exists():
            shutil.rmtree(folder.path / "report")
            self._notes.append("The report was made without masking, so it was removed.")

    def notes(self, folder: OutputFolder) -> Iterator[str]:
        yield from self._notes
        if self._settings.dry_run:
            return
        unmatched = stored_corrections(folder.database, only_unmatched=True)
        for c in unmatched[:_MOST_NAMED]:
            target, word = c.source or str(c.sha256)[:12], f" ({c.find!r})" * bool(c.find)
            yield f"The correction in row {c.line} no longer matches: {target}{word}."
        if unmatched[_MOST_NAMED:]:
            yield f"{len(unmatched) - _MOST_NAMED:,} more no longer match; see the report."
