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
from describe_batch.text import amount

_MOST_NAMED = 10
_NO_LONGER_MASKED = (
    "This folder was masked, but this run is not: secrets in new images and in manifests are "
    'stored. Run again with --secrets mask, and put secrets = "mask" in describe-batch.toml.'
)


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
        database, report = folder.database, folder.path / "report"
        earlier = stored_corrections(database)
        hidden, was_hidden = (
            {c.sha256 or c.source for c in corrections if c.hide}
            for corrections in (self._corrections, earlier)
        )
        if earlier and not self._settings.corrections:
            undone = "Without --corrections, those of earlier runs no longer apply"
            self._notes.append(undone + ", and hidden images are back" * bool(was_hidden) + ".")
        put_corrections(database, self._corrections)
        if self._settings.secrets != "mask" and database.get("secrets") == "mask":
            self._notes.append(_NO_LONGER_MASKED)
        if self._settings.dry_run:
            return
        scrubbing.choose_mode(database, self._settings.secrets)
        if (scrubbing.needs_purging(database) or hidden - was_hidden) and report.exists():
            shutil.rmtree(report)
            self._notes.append("The report showed what is now masked or hidden, so it was removed.")

    def notes(self, folder: OutputFolder) -> Iterator[str]:
        yield from self._notes
        if self._settings.dry_run:
            return
        unmatched = stored_corrections(folder.database, only_unmatched=True)
        if self._corrections:
            applied = len(self._corrections) - len(unmatched)
            yield f"Applied {applied:,} of {amount(len(self._corrections), 'correction')}."
        for c in unmatched[:_MOST_NAMED]:
            target, word = c.source or str(c.sha256)[:12], f" ({c.find!r})" * bool(c.find)
            yield f"The correction in row {c.line} does not match: {target}{word}."
        if unmatched[_MOST_NAMED:]:
            yield f"{len(unmatched) - _MOST_NAMED:,} more do not match; see the report."
